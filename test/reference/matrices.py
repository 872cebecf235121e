"""The inputs of LAPACK's factorizations. A case's hazard chooses their structure or their scale."""

import numpy as np


def scale_of(case):
    """An even power of two, whose square is out of range. gels must rescale only the huge and the subnormal."""
    limits = np.finfo(case.dtype)
    exponents = {
        "large": limits.maxexp * 3 // 4,
        "small": -limits.maxexp * 3 // 4,
        "huge": limits.maxexp - 8,
        "subnormal": limits.minexp - 4,
    }
    return case.real(2.0 ** exponents.get(case.hazard, 0))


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


def of_lower_rank(case, m, n):
    """Its singular values are from 1 to 2, or rounding errors."""
    rank = max(1, min(m, n) * 2 // 3)
    left, right = random_unitary(case, m, rank), random_unitary(case, n, rank)
    return ((left * np.linspace(2, 1, rank)) @ right.T).astype(case.dtype)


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
        # Nothing is left below these diagonal elements. A complex element still needs its reflector.
        for j in {0, min(m, n) // 3, min(m, n) // 2}:
            a[j:, :j] = a[j + 1 :, j] = 0
            a[j, j] = a[j, j] if j == min(m, n) // 3 else a[j, j].real
    return a * scale_of(case)


def needing_reduction(case, n, uplo):
    """A Hermitian Q T Q^H. In a random matrix, rounding would decide the later elements of T and their signs.

    Here the subdiagonal dominates each column as it is reduced, and T's diagonals are so nearly constant that
    errors grow only linearly from step to step.
    """
    if case.hazard == "ill-conditioned":
        return positive_definite(case, n)
    d, e = 1 + case.values(2, n).real / (8 * max(n, 1) ** 1.5)
    e = (e * case.rng.choice([-1, 1], n))[1:]
    first = n // 2 + 1 if case.hazard == "zero tau" else 1  # The columns before this need no reflector.
    q = np.eye(n, dtype=complex if case.is_complex else float)
    q[first:, first:] = np.linalg.qr(general(case, *q[first:, first:].shape).astype(q.dtype))[0]
    a = q @ tridiagonal(d, e) @ q.conj().T * (case.hazard != "zero")
    a = ((a + a.conj().T) / 2).astype(case.dtype) * scale_of(case)
    return a if uplo.letter == "L" else a[::-1, ::-1]


def tridiagonal(d, e):
    return np.diag(d) + np.diag(e, 1) + np.diag(e, -1)


def with_zeros_on_the_diagonal(case, triangle):
    if case.hazard == "singular":
        triangle[breakdowns(len(triangle)), breakdowns(len(triangle))] = 0
    return triangle
