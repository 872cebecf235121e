import numpy as np
import scipy.linalg

n = 40
a = np.random.default_rng(1).standard_normal((n, n))
b = a.copy().T


def check(left, right, expected):
    """einsum has its own loops, so the check uses no BLAS."""
    assert np.allclose(np.einsum("ik,kj", left, right), expected, rtol=0, atol=1e-9)


check(a, b, a @ b)
check(a, b, scipy.linalg.blas.dgemm(1, a, b))
spd = a @ a.T + n * np.eye(n)
check(spd, np.linalg.solve(spd, b), b)
check(spd, scipy.linalg.lu_solve(scipy.linalg.lu_factor(spd), b), b)
for lower in [np.linalg.cholesky(spd), scipy.linalg.cholesky(spd, lower=True)]:
    check(lower, lower.T, spd)
for library in [np.linalg, scipy.linalg]:
    check(*library.qr(a), a)
    values, vectors = library.eigh(spd)
    check(vectors * values, vectors.T, spd)
    u, s, vt = library.svd(a)
    check(u * s, vt, a)
print("ok NumPy", np.__version__, "SciPy", scipy.__version__)
