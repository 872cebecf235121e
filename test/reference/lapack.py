"""One call of each LAPACK routine, checked against reference LAPACK and by its residual.

A case's sizes are rows, columns and right-hand sides. A square matrix has the order of the columns, and routines
that need a tall one take the larger size as its rows. The factors that a routine consumes are reference LAPACK's.
"""

import itertools

import numpy as np
from harness import in_triangle
from lapack_calls import NON_FINITE, Operand, check, on_reference, output, tolerance, unscaled
from matrices import (
    breakdowns,
    general,
    needing_pivots,
    needing_reduction,
    needing_reflectors,
    positive_definite,
    scale_of,
    tridiagonal,
    with_zeros_on_the_diagonal,
)
from testkit.calls import Flag
from testkit.lapack import FACTORIZATION_SIGNATURES, parameters_of, routine_name
from testkit.products import triangle
from testkit.residuals import cholesky_factors, in_double, lu_factors, tridiagonal_q_times


def factor_scales(case, m, n):
    """The scale of U or R, and of the multipliers or reflectors below it."""
    return np.where(np.tri(m, n, -1, bool), 1, scale_of(case))


def has_unique_factors(case):
    return case.hazard != "ill-conditioned"


def right_hand_sides(case, rows, written=True):
    values = case.values(rows, case.sizes[2]) * scale_of(case)
    return Operand(values, written=written, compared=has_unique_factors(case))


def assert_small_residual(case, left, right, product, what, slack=1):
    """left @ right = product, as nearly as a backward stable algorithm gets it."""
    if case.hazard not in NON_FINITE:
        residual = np.linalg.norm(left @ right - product)
        allowed = slack * tolerance(case) * np.linalg.norm(np.abs(left) @ np.abs(right)) / 4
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
    rows, lower, upper = lu_factors(unscaled(got.a, factor_scales(case, m, n)), got.ipiv)
    # Pivots are the largest in |re| + |im|, not in modulus.
    bound = (np.sqrt(2) if case.is_complex else 1) + tolerance(case)
    assert not np.any(np.abs(lower.dense()) > bound), f"a pivot was not the largest: {case.description}"
    assert_small_residual(case, lower.dense(), upper.dense(), unscaled(a[rows], scale_of(case)), "LU")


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
    check(case, "getri", n=n, a=Operand(lu.a, True, 1 / scale_of(case)), ipiv=Operand(lu.ipiv))


def cholesky_operand(case, a, uplo):
    valid = np.arange(len(a)) < (breakdowns(len(a))[0] if case.hazard == "singular" else len(a))
    compared = np.outer(valid, valid) & has_unique_factors(case)
    stored = case.triangle(a, uplo, hermitian=True)
    return Operand(stored, in_triangle(uplo, len(a)), np.sqrt(scale_of(case)), compared)


def assert_is_cholesky(case, a, uplo, got):
    order = got.info[0] - 1 if got.info else len(a)
    factor = unscaled(got.a[:order, :order], np.sqrt(scale_of(case)))
    lower, upper = (each.dense() for each in cholesky_factors(factor, uplo.letter))
    assert case.hazard == "NaN" or not lower.diagonal().imag.any(), f"a complex diagonal: {case.description}"
    assert_small_residual(case, lower, upper, unscaled(a[:order, :order], scale_of(case)), "Cholesky")


def reference_cholesky(case, n, uplo):
    hazard, case.hazard = case.hazard, case.hazard.replace("singular", "none")
    a = cholesky_operand(case, positive_definite(case, n), uplo)
    factor = on_reference(case, "potrf", uplo=uplo, n=n, a=a).a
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


def lauum(case):
    """The diagonal is real. With a complex diagonal, reference LAPACK's result depends on its block size."""
    n, uplo = case.sizes[1], case.flag("uplo")
    factor = Operand(reference_cholesky(case, n, uplo), in_triangle(uplo, n), scale_of(case), condition=2)
    got = check(case, "lauum", uplo=uplo, n=n, a=factor)
    left, right = cholesky_factors(unscaled(factor.values, np.sqrt(scale_of(case))), uplo.letter)
    half = triangle(unscaled(got.a, scale_of(case)), uplo.letter)
    assert_small_residual(case, right.dense(), left.dense(), half + triangle(half, uplo.letter, 1).conj().T, "A")


def triangular(case, n, uplo, diag):
    a = with_zeros_on_the_diagonal(case, general(case, n, n))
    if diag.letter == "N":
        return case.triangle(a * scale_of(case), uplo)
    # A singular matrix keeps its zeros, which do not count.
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


def assert_is_qr(case, a, factors, tau):
    (m, _), rank = a.shape, min(a.shape)
    q = on_reference(case, "orgqr", m=m, n=rank, k=rank, a=Operand(factors[:, :rank]), tau=Operand(tau)).a
    r = unscaled(np.triu(factors[:rank]), scale_of(case))
    assert_small_residual(case, q, r, unscaled(a, scale_of(case)), "QR")
    assert_small_residual(case, unscaled(q, 1).conj().T, q, np.eye(rank), "Q")


def geqrf(case):
    m, n, _ = case.sizes
    a, rank = needing_reflectors(case, m, n), min(m, n)
    tau = output(rank, case.dtype)
    tau.compared = has_unique_factors(case)
    got = check(case, "geqrf", m=m, n=n, a=qr_operand(case, a), tau=tau)
    if case.hazard == "zero tau":
        assert got.tau[rank // 2] == 0 or rank // 2 == rank // 3, f"tau is not zero: {case.description}"
    assert_is_qr(case, a, got.a, got.tau)


def reference_reflectors(case, m, k):
    """geqrf's reflectors, with NaN in place of R, and its tau."""
    a = qr_operand(case, needing_reflectors(case, m, k))
    qr = on_reference(case, "geqrf", m=m, n=k, a=a, tau=output(k, case.dtype))
    if case.hazard == "zero tau":
        qr.tau[k * 3 // 4] = 0  # The reflector is then the identity, whatever the vector.
    return np.where(np.tri(m, k, -1, bool), qr.a, case.nan), Operand(qr.tau)


def orgqr(case):
    n, m = sorted(case.sizes[:2])
    k = case.pick(n, (n + 1) // 2)
    reflectors, tau = reference_reflectors(case, m, k)
    a = Operand(np.hstack([reflectors, np.full((m, n - k), case.nan)]), written=True)
    check(case, "orgqr", m=m, n=n, k=k, a=a, tau=tau)


def multiplied_by_q(case):
    """The order of Q, and the arguments that are not Q."""
    (k, order), other, side = sorted(case.sizes[:2]), case.sizes[2], case.flag("side")
    m, n = (order, other) if side.letter == "L" else (other, order)
    c = Operand(case.values(m, n) * scale_of(case), True, scale_of(case))
    return order, {"side": side, "trans": case.flag("trans"), "m": m, "n": n, "k": k, "c": c}


def ormqr(case):
    order, arguments = multiplied_by_q(case)
    reflectors, tau = reference_reflectors(case, order, arguments["k"])
    check(case, "ormqr", a=Operand(reflectors), tau=tau, **arguments)


def gels(case):
    (m, n, nrhs), trans = case.sizes, case.flag("trans")
    if trans.letter != "N":
        trans = Flag("trans", "C" if case.is_complex else "T")
    tall = needing_reflectors(case, max(m, n), min(m, n))
    a = tall if m >= n else tall.conj().T
    system = a if trans.letter == "N" else a.conj().T
    equations, unknowns = system.shape
    b = right_hand_sides(case, max(m, n))
    if case.hazard == "ill-conditioned":  # A consistent system shows backward stability in its residual.
        b.values[:equations] = system @ case.values(unknowns, nrhs)
    if case.hazard == "huge B":
        b.values *= np.finfo(case.dtype).max / 256
    b.values[equations:] = case.nan
    # Below the solution lies the residual.
    b.scale = np.where(np.arange(max(m, n)) < unknowns, 1, scale_of(case))[:, None]
    b.compared &= case.hazard != "singular"
    factors = qr_operand(case, tall) if m >= n else qr_operand(case, tall).adjoint()
    got = check(case, "gels", trans=trans, m=m, n=n, nrhs=nrhs, a=factors, b=b)
    if case.hazard == "ill-conditioned":
        assert_solves(case, system, got.b[:unknowns], Operand(b.values[:equations]))


def sytrd(case):
    n, uplo, scale = case.sizes[1], case.flag("uplo"), scale_of(case)
    a, unique = needing_reduction(case, n, uplo), has_unique_factors(case)
    # Each step passes its errors on to every later step. Reference LAPACK does not scale, so it also underflows.
    condition = n * (16 if case.hazard == "subnormal" else 1)
    holds_reflectors = np.abs(np.subtract.outer(np.arange(n), np.arange(n))) > 1
    stored = Operand(case.triangle(a, uplo, True), in_triangle(uplo, n), 1, unique & holds_reflectors, condition)
    d, e, tau = (
        Operand(output(max(length, 0), dtype).values, True, size, unique, condition)
        for length, dtype, size in [(n, case.real, scale), (n - 1, case.real, scale), (n - 1, case.dtype, 1)]
    )
    got = check(case, "sytrd", uplo=uplo, n=n, a=stored, d=d, e=e, tau=tau)
    if case.hazard in NON_FINITE:
        return
    # Reference LAPACK may leave a NaN in the diagonal's imaginary parts, which it does not read.
    diagonal, beside = got.a.diagonal(), got.a.diagonal(-1 if uplo.letter == "L" else 1)
    assert [*diagonal.real, *beside] == [*got.d, *got.e], f"A does not hold d and e: {case.description}"
    assert not np.any(np.abs(diagonal.imag) > 0), f"a complex diagonal: {case.description}"
    q = tridiagonal_q_times(got.a, got.tau, uplo.letter, "N", in_double(np.eye(n, dtype=case.dtype)))
    t = tridiagonal(unscaled(got.d, scale), unscaled(got.e, scale))
    # Both products have the rounding errors of the stored reflectors twice.
    assert_small_residual(case, q @ t, q.conj().T, unscaled(a, scale), "Q T Q^H", slack=3)
    assert_small_residual(case, q.conj().T, q, np.eye(n), "Q", slack=3)


def ormtr(case):
    """The columns count the reflectors, so the order of Q is one more. A holds NaN but for the reflectors."""
    (_, k, other), side, uplo = case.sizes, case.flag("side"), case.flag("uplo")
    m, n = (k + 1, other) if side.letter == "L" else (other, k + 1)
    a = np.full((k + 1, k + 1), case.nan)
    a[1:, :-1], tau = reference_reflectors(case, k, k)
    if uplo.letter == "U":
        a, tau = a[::-1, ::-1], Operand(tau.values[::-1])
    c = Operand(case.values(m, n) * scale_of(case), True, scale_of(case))
    check(case, "ormtr", side=side, uplo=uplo, trans=case.flag("trans"), m=m, n=n, a=Operand(a), tau=tau, c=c)


# Each routine of the table has a function of its name above.
FAMILIES = {name: globals()[name] for name in FACTORIZATION_SIGNATURES}


def flags_of(precision, family):
    """Every combination of side, uplo, trans and diag, with a dash for those that the routine lacks."""
    parameters = parameters_of(routine_name(precision, family.__name__))
    takes_any_transpose = "side" not in parameters and family is not gels
    transposes = "NTC" if takes_any_transpose else "NC" if precision in "cz" else "NT"
    letters = {"side": "LR", "uplo": "LU", "trans": transposes, "diag": "NU"}
    choices = (letters[name] if name in parameters else "-" for name in letters)
    return ["".join(flags) for flags in itertools.product(*choices)]
