"""SciPy's dense and iterative solvers."""

# mypy: disable-error-code="import-untyped"

import numpy as np
from bench.programs.job import Inputs, Job, Results, sketch
from bench.programs.jobs.numpy_linalg import eigenpairs

SCIPY = Job("scipy")


@SCIPY
def symmetric_solve(inputs: Inputs) -> Results:
    """Recent releases of SciPy detect the symmetry."""
    from scipy import linalg

    n = inputs.size(7000)
    return {"x": linalg.solve(inputs.symmetric(n), inputs.rng.random(n))}


@SCIPY
def cho_solve(inputs: Inputs) -> Results:
    """Inverse iteration, which solves for one vector at a time."""
    from scipy import linalg

    n = inputs.size(9000)
    factor = linalg.cho_factor(inputs.covariance(n).T, overwrite_a=True)
    x = inputs.rng.random(n)
    for _ in range(25):
        x = linalg.cho_solve(factor, x / np.linalg.norm(x), check_finite=False)
    return {"x": x}


@SCIPY
def pivoted_qr(inputs: Inputs) -> Results:
    from scipy import linalg

    n = inputs.size(4000)
    q, r, order = linalg.qr(inputs.matrix(n, n), pivoting=True)
    return {"diagonal": np.abs(np.diag(r)), "matrix": q @ (r @ order)}


@SCIPY
def generalized_eigh(inputs: Inputs) -> Results:
    from scipy import linalg

    n = inputs.size(4200)
    return eigenpairs(*linalg.eigh(inputs.matrix(n, n), inputs.covariance(n)))


@SCIPY
def schur(inputs: Inputs) -> Results:
    from scipy import linalg

    n = inputs.size(2300)
    t, z = linalg.schur(inputs.matrix(n, n))
    return {"real": np.sort(np.diag(t)), "matrix": sketch(z, t, z.T)}


@SCIPY
def cg(inputs: Inputs) -> Results:
    from scipy.sparse import linalg

    n = inputs.size(11_000)
    x, status = linalg.cg(inputs.covariance(n), inputs.rng.uniform(-1, 1, n), rtol=1e-10)
    return {"x": x, "status": status}


@SCIPY
def eigsh(inputs: Inputs) -> Results:
    from scipy.sparse import linalg

    n = inputs.size(11_000)
    return eigenpairs(
        *linalg.eigsh(inputs.symmetric(n), k=min(6, n - 1), which="LA", tol=1e-9, v0=inputs.rng.random(n))
    )


@SCIPY
def gaussian_process(inputs: Inputs) -> Results:
    """Regression: a length scale by marginal likelihood, then the posterior."""
    from scipy import linalg
    from scipy.spatial.distance import cdist

    n, noise = inputs.size(5000), 0.1
    x, x_test = inputs.rng.uniform(-2, 2, (2, n, 6))
    y = np.sin(x).sum(axis=1) + noise * inputs.rng.standard_normal(n)
    distances = cdist(x, x, "sqeuclidean")
    fits = []
    for length in (1.0, 2.0, 3.0):
        covariance = np.exp(distances / (-2 * length**2))
        covariance[np.diag_indices(n)] += noise**2
        factor = linalg.cholesky(covariance, lower=True)
        weights = linalg.cho_solve((factor, True), y)
        fits.append((-0.5 * y @ weights - np.log(np.diag(factor)).sum(), length, factor, weights))
    likelihood, length, factor, weights = max(fits)
    cross = np.exp(cdist(x_test, x, "sqeuclidean") / (-2 * length**2))
    variance = 1 - (linalg.solve_triangular(factor, cross.T, lower=True) ** 2).sum(axis=0)
    return {"likelihood": likelihood, "mean": cross @ weights, "variance": variance}
