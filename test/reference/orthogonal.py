"""As lapack.py, for LQ, for QR with the triangles of its blocks, and for QR with column pivoting."""

import lapack
import numpy as np
from lapack import assert_is_qr, has_unique_factors, multiplied_by_q, qr_operand, reference_reflectors
from lapack_calls import NON_FINITE, Operand, check, on_reference, output, tolerance, unscaled
from matrices import general, needing_reflectors, of_lower_rank, scale_of
from testkit.lapack import ORTHOGONAL_SIGNATURES


def gelqf(case):
    m, n, _ = case.sizes
    adjoint, tau = needing_reflectors(case, n, m), output(min(m, n), case.dtype)
    tau.compared = has_unique_factors(case)
    got = check(case, "gelqf", m=m, n=n, a=qr_operand(case, adjoint).adjoint(), tau=tau)
    assert_is_qr(case, adjoint, got.a.conj().T, got.tau)


def orglq(case):
    m, n = sorted(case.sizes[:2])
    k = case.pick(m, (m + 1) // 2)
    reflectors, tau = reference_reflectors(case, n, k)
    a = Operand(np.hstack([reflectors, np.full((n, m - k), case.nan)]), written=True)
    check(case, "orglq", m=m, n=n, k=k, a=a.adjoint(), tau=tau)


def ormlq(case):
    order, arguments = multiplied_by_q(case)
    reflectors, tau = reference_reflectors(case, order, arguments["k"])
    check(case, "ormlq", a=Operand(reflectors).adjoint(), tau=tau, **arguments)


def triangles_of_blocks(case, count):
    """An output T, whose blocks are of a size that the case picks."""
    size = max(1, min(count, case.pick(1, 4, 36, count)))
    in_triangles = np.arange(size)[:, None] <= np.arange(count) % size
    return Operand(np.full((size, count), case.nan), in_triangles, compared=has_unique_factors(case))


def geqrt(case):
    m, n, _ = case.sizes
    a, t = needing_reflectors(case, m, n), triangles_of_blocks(case, min(m, n))
    got = check(case, "geqrt", m=m, n=n, nb=len(t.values), a=qr_operand(case, a), t=t)
    columns = np.arange(min(m, n))
    assert_is_qr(case, a, got.a, got.t[columns % len(got.t), columns])


def gemqrt(case):
    order, arguments = multiplied_by_q(case)
    k = arguments["k"]
    a, t = qr_operand(case, needing_reflectors(case, order, k)), triangles_of_blocks(case, k)
    qr = on_reference(case, "geqrt", m=order, n=k, nb=len(t.values), a=a, t=t)
    v = Operand(np.where(np.tri(order, k, -1, bool), qr.a, case.nan))
    check(case, "gemqrt", nb=len(t.values), v=v, t=Operand(qr.t), **arguments)


def needing_column_pivots(case, m, n):
    """Unless the hazard is of rank or condition, the norms leave rounding no say in the pivots."""
    rank = min(m, n)
    if case.hazard == "singular":
        return of_lower_rank(case, m, n)
    if case.hazard == "ties":  # Such reflectors only exchange rows, so equal norms stay equal.
        return (np.eye(m, n) * case.rng.choice([-2, -1, 1, 2], n)).astype(case.dtype)[case.rng.permutation(m)]
    a = general(case, m, n)
    if case.hazard != "ill-conditioned":
        np.fill_diagonal(a, np.linspace(8, 4, rank) * case.rng.choice([-1, 1], rank))
    return a[:, case.rng.permutation(n)] * scale_of(case) * (case.hazard != "zero")


def column_pivots(case, n):
    """Any value but zero fixes a column."""
    fixed = case.rng.choice([0, 0, 0, -1, 9], n) * (case.hazard == "fixed")
    return Operand(fixed, written=True, compared=case.hazard not in ("singular", "ill-conditioned"))


def geqp3(case):
    m, n, _ = case.sizes
    a, pivots, tau = needing_column_pivots(case, m, n), column_pivots(case, n), output(min(m, n), case.dtype)
    factors = qr_operand(case, a)
    factors.compared = tau.compared = pivots.compared and case.hazard not in ("ties", "fixed")
    if case.hazard == "fixed" and m < n:  # The last pivots are then chosen among columns of noise.
        pivots.compared = np.arange(n) < np.count_nonzero(pivots.values)
    got = check(case, "geqp3", m=m, n=n, a=factors, jpvt=pivots, tau=tau)
    if case.hazard in NON_FINITE:
        return
    assert sorted(got.jpvt) == list(range(1, n + 1)), f"jpvt is no permutation: {case.description}"
    assert_is_qr(case, a[:, got.jpvt - 1], got.a, got.tau)
    if case.record["route"] == "cpu":  # LAPACK only estimates the norms.
        return
    # Each pivot is the longest of what was left, even where that is only rounding errors.
    r = np.abs(unscaled(np.triu(got.a[:n]), scale_of(case)))
    left_over = np.sqrt(np.cumsum(r[::-1] ** 2, axis=0)[::-1])
    for j in range(np.count_nonzero(pivots.values), min(m, n)):
        assert left_over[j, j:].max() <= r[j, j] * (1 + tolerance(case)), f"pivot {j} is short: {case.description}"


FAMILIES = {name: globals()[name] for name in ORTHOGONAL_SIGNATURES}
flags_of = lapack.flags_of
