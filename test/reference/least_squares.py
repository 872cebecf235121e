"""As lapack.py, for the drivers that find the rank of a least-squares problem."""

import lapack
import numpy as np
from lapack import assert_is_qr
from lapack_calls import Operand, check, output, tolerance, unscaled
from matrices import general, of_lower_rank, random_unitary, scale_of
from orthogonal import column_pivots, needing_column_pivots
from testkit.lapack import LEAST_SQUARES_SIGNATURES

BADLY_SCALED = ("scaled rows", "scaled columns")


def matrix_and_cut_off(case, m, n):
    eps, rank = float(np.finfo(case.dtype).eps), min(m, n)
    if case.hazard == "singular":
        return of_lower_rank(case, m, n), np.sqrt(eps)
    if case.hazard == "noise":  # SciPy's default cut-off.
        return of_lower_rank(case, m, n), eps
    if case.hazard == "truncated":  # What is dropped is small, but far from zero.
        values = np.where(np.arange(rank) <= rank // 2, 1, 1e-4)
        return ((random_unitary(case, m, rank) * values) @ random_unitary(case, n, rank).T).astype(case.dtype), 0.01
    if case.hazard in BADLY_SCALED:
        shape = (m, 1) if case.hazard == "scaled rows" else (1, n)
        scales = case.rng.permutation(np.geomspace(1, eps**0.75, max(shape))).reshape(shape)
        return (general(case, m, n) * scales).astype(case.dtype), eps**2
    return needing_column_pivots(case, m, n), case.pick(-1, 0, 1e-4)


def solve(case, operation, **outputs):
    """Returns A, and blastoff's arrays."""
    m, n, nrhs = case.sizes
    a, cut_off = matrix_and_cut_off(case, m, n)
    is_unique = case.hazard not in (*BADLY_SCALED, "noise")
    # Each column of A counts as much as any other, so the data decide every digit of the solution.
    units = np.abs(a).max(axis=0)[:, None] if case.hazard == "scaled columns" else 1
    exact = case.values(n, nrhs) / units
    b = np.full((max(m, n), nrhs), case.nan)
    b[:m] = a @ exact if case.hazard in BADLY_SCALED else case.values(m, nrhs) * scale_of(case)
    sides = Operand(b, True, compared=(np.arange(len(b)) < n)[:, None] & is_unique, condition=8)
    rank = output(1, int)
    rank.compared = case.hazard != "noise"
    arguments = {"a": Operand(a, True, compared=False), "b": sides, "rcond": case.real(cut_off), "rank": rank}
    got = check(case, operation, m=m, n=n, nrhs=nrhs, **arguments, **outputs)

    if case.record["route"] == "cpu":  # Where LAPACK scales, it does not scale the residual back.
        return a, got
    if case.hazard in BADLY_SCALED and m >= n:
        ours, theirs = (np.abs((each.b[:n] - exact) * units).max() for each in (got, got.expected))
        assert ours <= 16 * max(theirs, tolerance(case)), (
            f"out by {ours}, and LAPACK by {theirs}: {case.description}"
        )
    elif m > n and got.rank == n and is_unique:
        given, system = unscaled(b, scale_of(case)), unscaled(a, scale_of(case))
        below, residual = unscaled(got.b[n:], scale_of(case)), given - system @ got.b[:n]
        errors = np.linalg.norm(below, axis=0) - np.linalg.norm(residual, axis=0)
        assert np.abs(errors).max() <= tolerance(case) * np.linalg.norm(given), f"the residual: {case.description}"
    return a, got


def singular_values(case):
    values = output(min(case.sizes[:2]), case.real)
    values.scale, values.condition = scale_of(case), 4
    return values


def gelsd(case):
    solve(case, "gelsd", s=singular_values(case))


def gelss(case):
    a, got = solve(case, "gelss", s=singular_values(case))
    # On a wide matrix, LAPACK itself does not always leave the vectors that it promises.
    if case.record["route"] == "cpu":
        return
    s, v = unscaled(got.s, scale_of(case)), unscaled(got.a[: len(got.s)], 1).conj().T
    images = unscaled(a, scale_of(case)) @ v
    for product, expected in [(v.conj().T @ v, np.eye(len(s))), (images.conj().T @ images, np.diag(s**2))]:
        error = np.abs(product - expected).max()
        assert error <= 8 * tolerance(case) * expected.max(), f"A does not hold V^H: {case.description}"


def gelsy(case):
    m, n, _ = case.sizes
    pivots = column_pivots(case, n)
    pivots.compared &= case.hazard not in (*BADLY_SCALED, "noise", "truncated")
    a, got = solve(case, "gelsy", jpvt=pivots)
    if case.record["route"] == "cpu":
        return
    assert sorted(got.jpvt) == list(range(1, n + 1)), f"jpvt is no permutation: {case.description}"
    if case.hazard == "singular":  # A holds T, which has the singular values of A that count.
        t = np.triu(got.a[: got.rank[0], : got.rank[0]])
        ours, theirs = (np.linalg.svd(unscaled(each, 1), compute_uv=False) for each in (t, a))
        assert np.abs(ours - theirs[: len(t)]).max() <= 8 * tolerance(case) * theirs[0], case.description
    elif got.rank == n and not case.is_complex and m > n:  # A real tau follows from its vector.
        tau = 2 / (1 + (np.tril(got.a, -1) ** 2).sum(axis=0))
        assert_is_qr(case, a[:, got.jpvt - 1], got.a, tau)


FAMILIES = {name: globals()[name] for name in LEAST_SQUARES_SIGNATURES}
flags_of = lapack.flags_of
