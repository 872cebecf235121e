"""One call of each LAPACK routine, checked against reference LAPACK and by its residual.

A case's sizes are rows, columns and right-hand sides. A square matrix has the order of the columns, and routines
that need a tall one take the larger size as its rows. The factors that a routine consumes are reference LAPACK's.
"""

import itertools

import numpy as np
from harness import Flag, in_triangle
from lapack_calls import Operand, Workspace, check, on_reference, output, tolerance, unscaled


def scale_of(case):
    """An even power of two, whose square is out of range. Only huge and subnormal ones are beyond gels's range."""
    limits = np.finfo(case.dtype)
    exponents = {
        "large": limits.maxexp * 3 // 4,
        "small": -limits.maxexp * 3 // 4,
        "huge": limits.maxexp - 8,
        "subnormal": limits.minexp - 4,
    }
    return case.real(2.0 ** exponents.get(case.hazard, 0))


def factor_scales(case, m, n):
    """Of U or R, and of the multipliers or reflectors below it."""
    return np.where(np.tri(m, n, -1, bool), 1, scale_of(case))


def has_unique_factors(case):
    return case.hazard != "ill-conditioned"


def breakdowns(order):
    """Where a singular matrix has its zeros. Only the first is to be reported."""
    return [order * 2 // 3, order - 1]


def random_unitary(case, m, n):
    parts = case.rng.normal(size=(2, m, n))
    return np.linalg.qr(parts[0] + 1j * parts[1] if case.is_complex else parts[0])[0]


def singular_values(case, count):
    return np.geomspace(1, float(np.finfo(case.dtype).eps) ** 0.6, count)


def general(case, m, n):
    """Unless it is ill-conditioned, its diagonal leaves rounding no say in pivots or in the signs of reflectors."""
    rank = min(m, n)
    if case.hazard == "ill-conditioned":
        left, right = random_unitary(case, m, rank), random_unitary(case, n, rank)
        return ((left * singular_values(case, rank)) @ right.T).astype(case.dtype)
    a = case.values(m, n) / case.real(8 * np.sqrt(max(m, n, 1)))
    diagonal = case.values(rank)
    np.fill_diagonal(a, diagonal + np.sign(diagonal.real))
    return a


def needing_pivots(case, m, n):
    a = general(case, m, n)
    if case.hazard == "ties":
        # With one element to a row nothing is ever updated, so ties stay exact.
        a[:] = 0
        a[np.arange(m), np.arange(m) % n] = case.values(m)
    if case.hazard == "singular":
        a[:, breakdowns(min(m, n))] = 0
    return a[case.rng.permutation(m)] * scale_of(case)


def positive_definite(case, n):
    if case.hazard == "ill-conditioned":
        basis = random_unitary(case, n, n)
        a = ((basis * singular_values(case, n)) @ basis.conj().T).astype(case.dtype)
    else:
        a = case.values(n, n) / case.real(8 * np.sqrt(max(n, 1))) + 3 * np.eye(n, dtype=case.dtype)
    a = (a + a.conj().T) / 2
    if case.hazard == "singular":
        zeros = breakdowns(n)
        if case.pick("zero", "negative") == "zero":
            a[zeros, :] = a[:, zeros] = 0
        else:
            a[zeros, zeros] = -1
    return a * scale_of(case)


def needing_reflectors(case, m, n):
    a = general(case, m, n)
    if case.hazard == "singular":
        a[:, breakdowns(min(m, n))] = 0
    if case.hazard == "zero":
        a[:] = 0
    if case.hazard == "zero tau":
        # Nothing is left below these diagonal elements. A complex one still needs its reflector.
        for j in {0, min(m, n) // 3, min(m, n) // 2}:
            a[j:, :j] = a[j + 1 :, j] = 0
            a[j, j] = a[j, j] if j == min(m, n) // 3 else a[j, j].real
    return a * scale_of(case)


def with_zeros_on_the_diagonal(case, triangle):
    if case.hazard == "singular":
        triangle[breakdowns(len(triangle)), breakdowns(len(triangle))] = 0
    return triangle


def right_hand_sides(case, rows, written=True):
    values = case.values(rows, case.sizes[2]) * scale_of(case)
    return Operand(values, written=written, compared=has_unique_factors(case))


def assert_small_residual(case, left, right, product, what):
    """left @ right = product, as nearly as a backward stable algorithm gets it."""
    if case.hazard != "NaN":
        residual = np.linalg.norm(left @ right - product)
        allowed = tolerance(case) * np.linalg.norm(np.abs(left) @ np.abs(right)) / 4
        assert residual <= allowed, (
            f"{what} has a residual of {residual:.3g}, not {allowed:.3g}: {case.description}"
        )


def assert_solves(case, a, x, b):
    assert_small_residual(case, unscaled(a, scale_of(case)), x, unscaled(b.values, scale_of(case)), "the solution")


def lu_operands(case, a):
    # A zero pivot takes the row that another column needed, and the later pivots are then a matter of rounding.
    unique = has_unique_factors(case) and case.hazard != "singular"
    pivots = output(min(a.shape), int)
    pivots.compared = unique
    return Operand(a, True, factor_scales(case, *a.shape), unique), pivots


def assert_is_lu(case, a, got):
    (m, n), rank = a.shape, min(a.shape)
    assert np.all((np.arange(rank) < got.ipiv) & (got.ipiv <= m)), f"a pivot is out of range: {case.description}"
    rows = np.arange(m)
    for row, pivot in enumerate(got.ipiv - 1):
        rows[[row, pivot]] = rows[[pivot, row]]
    factors = unscaled(got.a, factor_scales(case, m, n))
    lower = np.tril(factors[:, :rank], -1) + np.eye(m, rank)
    # Pivots are the largest in |re| + |im|, not in modulus.
    bound = (np.sqrt(2) if case.is_complex else 1) + tolerance(case)
    assert not np.any(np.abs(lower) > bound), f"a pivot was not the largest: {case.description}"
    assert_small_residual(case, lower, np.triu(factors[:rank]), unscaled(a[rows], scale_of(case)), "LU")


def reference_lu(case, n):
    a, pivots = lu_operands(case, needing_pivots(case, n, n))
    return on_reference(case, "getrf", m=n, n=n, a=a, ipiv=pivots)


def getrf(case):
    m, n, _ = case.sizes
    a, pivots = lu_operands(case, needing_pivots(case, m, n))
    assert_is_lu(case, a.values, check(case, "getrf", m=m, n=n, a=a, ipiv=pivots))


def getrs(case):
    _, n, nrhs = case.sizes
    lu, b = reference_lu(case, n), right_hand_sides(case, n)
    check(case, "getrs", trans=case.flag("trans"), n=n, nrhs=nrhs, a=Operand(lu.a), ipiv=Operand(lu.ipiv), b=b)


def gesv(case):
    _, n, nrhs = case.sizes
    a, pivots = lu_operands(case, needing_pivots(case, n, n))
    b = right_hand_sides(case, n, written=case.hazard != "singular")
    got = check(case, "gesv", n=n, nrhs=nrhs, a=a, ipiv=pivots, b=b)
    assert_is_lu(case, a.values, got)
    if b.written:
        assert_solves(case, a.values, got.b, b)


def getri(case):
    n = case.sizes[1]
    lu = reference_lu(case, n)
    check(case, "getri", n=n, a=Operand(lu.a, True, 1 / scale_of(case)), ipiv=Operand(lu.ipiv), work=Workspace(n))


def cholesky_operand(case, a, uplo):
    valid = np.arange(len(a)) < (breakdowns(len(a))[0] if case.hazard == "singular" else len(a))
    compared = np.outer(valid, valid) & has_unique_factors(case)
    stored = case.triangle(a, uplo, hermitian=True)
    return Operand(stored, in_triangle(uplo, len(a)), np.sqrt(scale_of(case)), compared)


def assert_is_cholesky(case, a, uplo, got):
    order = got.info[0] - 1 if got.info else len(a)
    lower = np.tril((got.a if uplo.letter == "L" else got.a.conj().T)[:order, :order])
    lower = unscaled(lower, np.sqrt(scale_of(case)))
    assert case.hazard == "NaN" or not lower.diagonal().imag.any(), f"a complex diagonal: {case.description}"
    assert_small_residual(case, lower, lower.conj().T, unscaled(a[:order, :order], scale_of(case)), "Cholesky")


def reference_cholesky(case, n, uplo):
    hazard, case.hazard = case.hazard, case.hazard.replace("singular", "none")
    factor = on_reference(
        case, "potrf", uplo=uplo, n=n, a=cholesky_operand(case, positive_definite(case, n), uplo)
    ).a
    case.hazard = hazard
    return with_zeros_on_the_diagonal(case, factor)


def potrf(case):
    n, uplo = case.sizes[1], case.flag("uplo")
    a = positive_definite(case, n)
    assert_is_cholesky(case, a, uplo, check(case, "potrf", uplo=uplo, n=n, a=cholesky_operand(case, a, uplo)))


def potrs(case):
    (_, n, nrhs), uplo = case.sizes, case.flag("uplo")
    factor = Operand(reference_cholesky(case, n, uplo))
    check(case, "potrs", uplo=uplo, n=n, nrhs=nrhs, a=factor, b=right_hand_sides(case, n))


def posv(case):
    (_, n, nrhs), uplo = case.sizes, case.flag("uplo")
    a, b = positive_definite(case, n), right_hand_sides(case, n, written=case.hazard not in ("singular", "NaN"))
    got = check(case, "posv", uplo=uplo, n=n, nrhs=nrhs, a=cholesky_operand(case, a, uplo), b=b)
    assert_is_cholesky(case, a, uplo, got)
    if b.written:
        assert_solves(case, a, got.b, b)


def potri(case):
    n, uplo = case.sizes[1], case.flag("uplo")
    factor = Operand(reference_cholesky(case, n, uplo), in_triangle(uplo, n), 1 / scale_of(case))
    check(case, "potri", uplo=uplo, n=n, a=factor)


def triangular(case, n, uplo, diag):
    a = with_zeros_on_the_diagonal(case, general(case, n, n))
    if diag.letter == "N":
        return case.triangle(a * scale_of(case), uplo)
    # A singular one keeps its zeros, which do not count.
    return case.triangle(a, uplo, unit=case.hazard != "singular" and (n > 1 or case.hazard != "NaN"))


def trtri(case):
    n, uplo, diag = case.sizes[1], case.flag("uplo"), case.flag("diag")
    is_unit = diag.letter == "U"
    written = in_triangle(uplo, n) & ~(np.eye(n, dtype=bool) & is_unit)
    a = Operand(triangular(case, n, uplo, diag), written, 1 if is_unit else 1 / scale_of(case))
    check(case, "trtri", uplo=uplo, diag=diag, n=n, a=a)


def trtrs(case):
    (_, n, nrhs), uplo, trans, diag = case.sizes, case.flag("uplo"), case.flag("trans"), case.flag("diag")
    a, b = Operand(triangular(case, n, uplo, diag)), right_hand_sides(case, n)
    b.scale = scale_of(case) if diag.letter == "U" else 1
    check(case, "trtrs", uplo=uplo, trans=trans, diag=diag, n=n, nrhs=nrhs, a=a, b=b)


def qr_operand(case, a):
    return Operand(a, True, factor_scales(case, *a.shape), has_unique_factors(case))


def geqrf(case):
    m, n, _ = case.sizes
    a, rank = needing_reflectors(case, m, n), min(m, n)
    tau = output(rank, case.dtype)
    tau.compared = has_unique_factors(case)
    got = check(case, "geqrf", m=m, n=n, a=qr_operand(case, a), tau=tau, work=Workspace(n))
    if case.hazard == "zero tau":
        assert got.tau[rank // 2] == 0 or rank // 2 == rank // 3, f"tau is not zero: {case.description}"
    reflectors = {"a": Operand(got.a[:, :rank]), "tau": Operand(got.tau), "work": Workspace(rank)}
    q = on_reference(case, "orgqr", m=m, n=rank, k=rank, **reflectors).a
    r = unscaled(np.triu(got.a[:rank]), scale_of(case))
    assert_small_residual(case, q, r, unscaled(a, scale_of(case)), "QR")
    assert_small_residual(case, unscaled(q, 1).conj().T, q, np.eye(rank), "Q")


def reference_reflectors(case, m, k):
    """With NaN in place of R."""
    a = qr_operand(case, needing_reflectors(case, m, k))
    qr = on_reference(case, "geqrf", m=m, n=k, a=a, tau=output(k, case.dtype), work=Workspace(k))
    if case.hazard == "zero tau":
        qr.tau[k * 3 // 4] = 0  # That is the identity, whatever the vector.
    return np.where(np.tri(m, k, -1, bool), qr.a, case.nan), Operand(qr.tau)


def orgqr(case):
    n, m = sorted(case.sizes[:2])
    k = case.pick(n, (n + 1) // 2)
    reflectors, tau = reference_reflectors(case, m, k)
    a = Operand(np.hstack([reflectors, np.full((m, n - k), case.nan)]), written=True)
    check(case, "orgqr", m=m, n=n, k=k, a=a, tau=tau, work=Workspace(n))


def ormqr(case):
    (k, order), other, side = sorted(case.sizes[:2]), case.sizes[2], case.flag("side")
    m, n = (order, other) if side.letter == "L" else (other, order)
    reflectors, tau = reference_reflectors(case, order, k)
    c = Operand(case.values(m, n) * scale_of(case), True, scale_of(case))
    operands = {"a": Operand(reflectors), "tau": tau, "c": c, "work": Workspace(other)}
    check(case, "ormqr", side=side, trans=case.flag("trans"), m=m, n=n, k=k, **operands)


def gels(case):
    (n, m), nrhs, trans = sorted(case.sizes[:2]), case.sizes[2], Flag("trans", "N")
    if case.hazard == "underdetermined":
        m, n = n, m
    if case.hazard == "transposed":
        trans = Flag("trans", "C" if case.is_complex else "T")
    a, b = needing_reflectors(case, m, n), right_hand_sides(case, max(m, n))
    if case.hazard == "ill-conditioned":  # A consistent system shows backward stability in its residual.
        b.values = a @ case.values(n, nrhs)
    if case.hazard == "huge B":
        b.values *= np.finfo(case.dtype).max / 256
    # Below the solution lies the residual.
    b.scale = np.where(np.arange(max(m, n)) < n, 1, scale_of(case))[:, None]
    b.compared &= case.hazard != "singular"
    work = Workspace(min(m, n) + max(min(m, n), nrhs))
    got = check(case, "gels", trans=trans, m=m, n=n, nrhs=nrhs, a=qr_operand(case, a), b=b, work=work)
    if case.hazard == "ill-conditioned":
        assert_solves(case, a, got.b[:n], b)


FAMILIES = {
    family.__name__: family
    for family in [getrf, getrs, gesv, getri, potrf, potrs, posv, potri, trtri, trtrs, geqrf, orgqr, ormqr, gels]
}


def flags_of(precision, family):
    """Every combination of side, uplo, trans and diag, with a dash for those that the routine lacks."""
    side = "LR" if family is ormqr else "-"
    uplo = "LU" if family in (potrf, potrs, posv, potri, trtri, trtrs) else "-"
    trans = {getrs: "NTC", trtrs: "NTC", ormqr: "NC" if precision in "cz" else "NT"}.get(family, "-")
    diag = "NU" if family in (trtri, trtrs) else "-"
    return ["".join(letters) for letters in itertools.product(side, uplo, trans, diag)]
