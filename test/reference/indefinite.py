"""One call of each routine for symmetric and Hermitian indefinite matrices, as in lapack.py."""

from functools import partial

import numpy as np
from harness import in_triangle
from lapack import assert_solves, right_hand_sides
from lapack_calls import NON_FINITE, Operand, check, on_reference, output, tolerance, unscaled
from matrices import breakdowns, random_unitary, scale_of, singular_values
from testkit.calls import Flag
from testkit.lapack import INDEFINITE_SIGNATURES
from testkit.residuals import in_double

# Whatever their order, these blocks are well conditioned. Between them they take each branch of the pivoting rule.
SINGLE, PAIR = [[3]], [[0, 2], [2, 0]]
BLOCKS = [SINGLE, [[-2]], PAIR, [[0, 2], [2, 4]], [[0.5, 1, 0], [1, 0, 4], [0, 4, 0]]]
# Its first column has two largest elements, and its elimination is exact.
TIED = [[0, 1, 1], [1, 2, 0], [1, 0, 4]]
# Rounding has a say in these matrices' pivots, so they are judged by their residuals.
ROUNDING_DECIDES = ["ill-conditioned", "badly scaled"]


def mirrored(kind, a):
    """`kind` is "sy" or "he"."""
    return a.conj().T if kind == "he" else a.T


def scattered_blocks(case, kind, n, blocks):
    a, start = np.zeros((n, n), case.dtype), 0
    while start < n:
        block = case.pick(*[block for block in blocks if start + len(block) <= n] or [SINGLE])
        a[start : start + len(block), start : start + len(block)] = block
        start += len(block)
    phases = case.rng.choice([1, 1j, -1, -1j] if case.is_complex else [1, -1], (n, 1))
    order = case.rng.permutation(n)
    return (phases * a * mirrored(kind, phases))[np.ix_(order, order)]


def noise(case, n):
    return case.values(n, n) / (32 * np.sqrt(max(n, 1)))


def indefinite(case, kind, n):
    """Scattered blocks and a little noise, unless the hazard says otherwise."""
    zeros = sorted(set(breakdowns(n))) if case.hazard == "singular" else []
    order = n - len(zeros)
    if case.hazard == "ill-conditioned":
        basis = random_unitary(case, n, n)
        regular = (basis * singular_values(case, n) * case.rng.choice([-1, 1], n)) @ mirrored(kind, basis)
    elif case.hazard == "ties":
        regular = scattered_blocks(case, kind, n, [TIED])
    elif case.hazard == "zero diagonal":
        regular = scattered_blocks(case, kind, n, [PAIR]) + noise(case, n) * (1 - np.eye(n))
    else:
        regular = scattered_blocks(case, kind, order, BLOCKS) + noise(case, order)
    a, lines = np.zeros((n, n), case.dtype), np.delete(np.arange(n), zeros)
    a[np.ix_(lines, lines)] = (regular + mirrored(kind, regular)) / 2
    return a * scale_of(case)


def line_scales(case, n):
    """Powers of two, which are all 1 unless the matrix is to be badly scaled."""
    spread = np.finfo(case.dtype).nmant if case.hazard == "badly scaled" else 0
    return (2.0 ** case.rng.integers(-spread, spread + 1, (n, 1))).astype(case.real)


def factor_operands(case, kind, a, uplo):
    """Only D has the scale of A, and which elements are D's is not known beforehand. So see `assert_is_ldl`."""
    pivots = output(len(a), int)
    pivots.compared = case.hazard not in ROUNDING_DECIDES
    stored = case.triangle(a, uplo, hermitian=kind == "he")
    return Operand(stored, in_triangle(uplo, len(a)), compared=pivots.compared and scale_of(case) == 1), pivots


def reference_factors(case, kind, a, uplo):
    stored, pivots = factor_operands(case, kind, a, uplo)
    return on_reference(case, kind + "trf", uplo=uplo, n=len(a), a=stored, ipiv=pivots)


def unpacked(kind, factors, pivots, uplo):
    """L and D such that A = L D L^H. L has the interchanges in it, so it is not triangular."""
    n = len(factors)
    if uplo.letter == "U":
        reversed_pivots = np.sign(pivots[::-1]) * (n + 1) - pivots[::-1]
        lower, d = unpacked(kind, factors[::-1, ::-1], reversed_pivots, Flag("uplo", "L"))
        return lower[::-1, ::-1], d[::-1, ::-1]
    lower, d, rows, start = (
        in_double(np.eye(n, dtype=factors.dtype)),
        in_double(np.zeros_like(factors)),
        np.arange(n),
        0,
    )
    while start < n:
        end = start + (2 if pivots[start] < 0 else 1)
        rival = abs(pivots[start]) - 1
        assert pivots[end - 1] == pivots[start] and end - 1 <= rival < n, f"ipiv is not valid: {pivots}"
        rows[[end - 1, rival]] = rows[[rival, end - 1]]
        lower[:, start:end] = 0
        lower[rows[start:end], range(start, end)] = 1
        lower[rows[end:], start:end] = factors[end:, start:end]
        block = np.tril(factors[start:end, start:end])
        d[start:end, start:end] = block + mirrored(kind, np.tril(block, -1))
        start = end
    return lower, d


def assert_is_ldl(case, kind, a, uplo, got):
    """The bound is for each element, so it holds however the rows and columns are scaled."""
    if case.hazard in NON_FINITE:
        return
    lower, d = unpacked(kind, got.a, got.ipiv, uplo)
    assert kind == "sy" or not d.diagonal().imag.any(), f"a complex diagonal: {case.description}"
    d, a = unscaled(d, scale_of(case)), unscaled(a, scale_of(case))
    residual = np.abs(lower @ d @ mirrored(kind, lower) - a)
    allowed = tolerance(case) * (np.abs(a) + np.abs(lower) @ np.abs(d) @ np.abs(lower).T)
    assert np.all(residual <= allowed), f"L D L^H is not A: {case.description}"
    if case.hazard == "zero diagonal":
        assert np.sum(got.ipiv > 0) == len(a) % 2, f"the pivots are not in pairs: {case.description}"


def assert_keeps_digits(case, ours, theirs, truth):
    """The bound of badly_scaled.py. The arguments have had their scales taken out."""
    error, reference_error = (np.abs(each - truth).max() / np.abs(truth).max() for each in (ours, theirs))
    allowed = 100 * reference_error + 10 * np.finfo(case.dtype).eps
    assert error <= allowed, f"the error is {error:.3g}, and LAPACK's {reference_error:.3g}: {case.description}"


def trf(kind, case):
    n, uplo = case.sizes[1], case.flag("uplo")
    scales = line_scales(case, n)
    a = scales * indefinite(case, kind, n) * scales.T
    stored, pivots = factor_operands(case, kind, a, uplo)
    got = check(case, kind + "trf", uplo=uplo, n=n, a=stored, ipiv=pivots)
    assert_is_ldl(case, kind, a, uplo, got)
    if case.hazard not in ["singular", "badly scaled", *NON_FINITE]:
        b = right_hand_sides(case, n)
        ours = {"a": Operand(got.a), "ipiv": Operand(got.ipiv)}
        assert_solves(
            case, a, on_reference(case, kind + "trs", uplo=uplo, n=n, nrhs=case.sizes[2], b=b, **ours).b, b
        )


def trs(kind, case):
    (_, n, nrhs), uplo = case.sizes, case.flag("uplo")
    a, b = indefinite(case, kind, n), right_hand_sides(case, n)
    factors = reference_factors(case, kind, a, uplo)
    got = check(
        case, kind + "trs", uplo=uplo, n=n, nrhs=nrhs, a=Operand(factors.a), ipiv=Operand(factors.ipiv), b=b
    )
    assert_solves(case, a, got.b, b)


def sv(kind, case):
    (_, n, nrhs), uplo = case.sizes, case.flag("uplo")
    scales, even = line_scales(case, n), indefinite(case, kind, n)
    a, b = scales * even * scales.T, right_hand_sides(case, n, written=case.hazard != "singular")
    b.values, b.compared = scales * b.values, case.hazard not in ROUNDING_DECIDES
    stored, pivots = factor_operands(case, kind, a, uplo)
    arguments = {"uplo": uplo, "n": n, "nrhs": nrhs, "a": stored, "ipiv": pivots, "b": b}
    got = check(case, kind + "sv", **arguments)
    assert_is_ldl(case, kind, a, uplo, got)
    if case.hazard == "badly scaled":
        theirs = on_reference(case, kind + "sv", **arguments).b
        truth = np.linalg.solve(in_double(even), in_double(b.values / scales))
        assert_keeps_digits(case, scales * got.b, scales * theirs, truth)
    elif b.written:
        assert_solves(case, a, got.b, b)


def tri(kind, case):
    n, uplo = case.sizes[1], case.flag("uplo")
    scales, even = line_scales(case, n), indefinite(case, kind, n)
    factors, stored = reference_factors(case, kind, scales * even * scales.T, uplo), in_triangle(uplo, n)
    a = Operand(factors.a, stored, 1 / scale_of(case), case.hazard not in ROUNDING_DECIDES)
    arguments = {"uplo": uplo, "n": n, "a": a, "ipiv": Operand(factors.ipiv)}
    got = check(case, kind + "tri", **arguments)
    if case.hazard in ROUNDING_DECIDES:
        theirs = on_reference(case, kind + "tri", **arguments).a
        ours, theirs = ((scales * each * scales.T)[stored] for each in (got.a, theirs))
        assert_keeps_digits(case, ours, theirs, np.linalg.inv(in_double(even))[stored])


FAMILIES = {name: partial(globals()[name[2:]], name[:2]) for name in INDEFINITE_SIGNATURES}


def flags_of(precision, family):
    return ["-L", "-U"]
