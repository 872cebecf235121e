"""As lapack.py, for the solvers that factor in single precision and refine in double."""

import lapack
import numpy as np
from harness import in_triangle
from lapack import assert_is_cholesky, assert_is_lu
from lapack_calls import NON_FINITE, Operand, check, output
from matrices import needing_pivots, positive_definite
from testkit.lapack import REFINEMENT_SIGNATURES

# The values of `iter` that say why double precision took over. Rounding chooses between the last two.
FALL_BACKS = {"beyond single": [-2], "singular in single": [-3], "ill-conditioned": [-31, -3]}


def with_hazard(case, a):
    if case.hazard == "singular in single":  # The last two rows and columns differ only in double precision.
        a[-2:, :] = a[:, -2:] = 0
        a[-2:, -2:] = [[1, 1], [1, 1 + 2**-30]]
    return a * (2.0**130 if case.hazard == "beyond single" else 1)


def solve(case, operation, a, stored, triangle, **arguments):
    _, n, nrhs = case.sizes
    falls_back = case.hazard in FALL_BACKS
    has_answer = n > 0 and case.hazard not in (*NON_FINITE, "singular")
    b = case.values(n, nrhs)
    x = Operand(np.full((n, nrhs), case.nan), True, compared=case.hazard in ("none", "beyond single"), condition=4)
    corrections = output(1, int)
    corrections.compared = False
    matrix = Operand(stored, triangle & (falls_back or not has_answer), compared=False)
    got = check(case, operation, n=n, nrhs=nrhs, a=matrix, b=Operand(b), x=x, iter=corrections, **arguments)
    if not has_answer:
        return got
    expected = FALL_BACKS.get(case.hazard, range(got.expected.iter[0] + 3))
    assert got.iter[0] in expected, f"iter is {got.iter}, and LAPACK's {got.expected.iter}: {case.description}"
    # LAPACK's stopping rule, with room for this residual's rounding. A solve in double precision is less exact.
    allowed = (8 if falls_back else 2) * np.sqrt(n) * np.finfo(case.dtype).eps * np.linalg.norm(a, np.inf)
    residuals = np.abs(b - a @ got.x).max(axis=0)
    assert np.all(residuals <= allowed * np.abs(got.x).max(axis=0)), f"a large residual: {case.description}"
    return got


def sgesv(case):
    n = case.sizes[1]
    a, pivots = needing_pivots(case, n, n), output(n, int)
    if case.hazard == "singular in single":
        a = positive_definite(case, n)
    a, pivots.compared = with_hazard(case, a), case.hazard in ("none", "beyond single")
    got = solve(case, "sgesv", a, a, True, ipiv=pivots)
    if case.hazard in FALL_BACKS:
        assert_is_lu(case, a, got)


def sposv(case):
    n, uplo = case.sizes[1], case.flag("uplo")
    a = with_hazard(case, positive_definite(case, n))
    got = solve(case, "sposv", a, case.triangle(a, uplo), in_triangle(uplo, n), uplo=uplo)
    if case.hazard in FALL_BACKS:
        assert_is_cholesky(case, a, uplo, got)


FAMILIES = {name: globals()[name] for name in REFINEMENT_SIGNATURES}
flags_of = lapack.flags_of
