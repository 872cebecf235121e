"""The factors in LAPACK's outputs, and the measures of error with which they are judged."""

import numpy as np
from testkit.calls import Array
from testkit.products import Triangle


def lu_factors(a: Array, ipiv: Array, trans: str = "N") -> tuple[list[int], Triangle, Triangle]:
    """rows, op(L) and op(U) from getrf's outputs, where A[rows] = L U."""
    rows, rank = list(range(len(a))), len(ipiv)
    for row, pivot in enumerate(ipiv.tolist()):
        rows[row], rows[pivot - 1] = rows[pivot - 1], rows[row]
    return rows, Triangle(a[:, :rank], "L", trans, is_unit=True), Triangle(a[:rank], "U", trans)


def cholesky_factors(a: Array, uplo: str) -> tuple[Triangle, Triangle]:
    """L and L^H, or U^H and U, from potrf's output."""
    factor, adjoint = Triangle(a, uplo), Triangle(a, uplo, "C")
    return (factor, adjoint) if uplo == "L" else (adjoint, factor)


def q_times(a: Array, tau: Array, trans: str, x: Array) -> Array:
    """op(Q) x, for the Q of geqrf's outputs. x is a vector or a matrix."""
    y = x.copy()
    steps = list(enumerate(tau))[::-1] if trans == "N" else list(enumerate(tau.conj()))
    for j, scale in steps:  # y -= tau v (v^H y), where v = (1, tail).
        tail = a[j + 1 :, j]
        weight = scale * (y[j] + tail.conj() @ y[j + 1 :])
        y[j] -= weight
        y[j + 1 :] -= np.multiply.outer(tail, weight)
    return y


def tridiagonal_q_times(a: Array, tau: Array, uplo: str, trans: str, x: Array) -> Array:
    """op(Q) x, for the Q of sytrd's outputs. An upper triangle is a lower triangle in reverse order."""
    if uplo == "U":
        return tridiagonal_q_times(a[::-1, ::-1], tau[::-1], "L", trans, x[::-1])[::-1]
    return np.concatenate([x[:1], q_times(a[1:], tau, trans, x[1:])])


def orthogonality_error(q: Array, x: Array) -> Array:
    """(Q^H Q - I) x, without a conjugated copy of Q. x is a vector or a matrix."""
    return np.asarray((q.T @ (q @ x).conj()).conj() - x)


def in_double(values: Array) -> Array:
    """For sums whose own rounding must not count."""
    return np.asarray(values, np.complex128 if np.iscomplexobj(values) else np.float64)


def norm(x: Array) -> float:
    return float(np.sqrt(np.square(np.abs(x)).sum(dtype=float)))


def probe(like: Array, length: int) -> Array:
    """The random vector along which a large result is checked."""
    return np.random.default_rng(length).standard_normal(length).astype(like.dtype)


def relative_error(got: Array, expected: Array) -> float:
    return norm(got - expected) / norm(expected)
