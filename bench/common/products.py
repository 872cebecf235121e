"""Products of a matrix and a vector, for checking results.

They avoid BLAS, whose threads would go on spinning while the next contender is timed.
"""

from collections.abc import Callable

import numpy as np

from bench.common.arrays import POOL, THREADS, Array

Operator = Callable[[Array], Array]
BLOCK = 256


def times(matrix: Array, x: Array) -> Array:
    return np.asarray(np.einsum("ij,j->i", matrix, x))


def apply(trans: str, matrix: Array, x: Array) -> Array:
    """op(matrix) @ x"""
    if trans == "C":
        return apply("T", matrix, x.conj()).conj()
    if trans == "T":
        matrix = matrix.T
    if len(matrix) > len(x):
        return np.concatenate(list(POOL.map(lambda rows: times(rows, x), np.array_split(matrix, THREADS))))
    return np.asarray(sum(POOL.map(times, np.array_split(matrix, THREADS, axis=1), np.array_split(x, THREADS))))


def triangle(matrix: Array, uplo: str, offset: int = 0) -> Array:
    return np.tril(matrix, -offset) if uplo == "L" else np.triu(matrix, offset)


def triangle_times(matrix: Array, uplo: str, trans: str, x: Array, offset: int = 0) -> Array:
    """By blocks, since copying out a large triangle takes longer than the call that is checked."""
    if trans == "C":
        return triangle_times(matrix, uplo, "T", x.conj(), offset).conj()
    if trans == "T":
        matrix, uplo = matrix.T, "U" if uplo == "L" else "L"

    def rows_from(start: int) -> Array:
        block = slice(start, start + BLOCK)
        rest = slice(start) if uplo == "L" else slice(block.stop, None)
        on_diagonal = times(triangle(matrix[block, block], uplo, offset), x[block])
        return np.asarray(on_diagonal + times(matrix[block, rest], x[rest]))

    return np.concatenate(list(POOL.map(rows_from, range(0, len(matrix), BLOCK))))


def mirrored_times(matrix: Array, uplo: str, x: Array, mirror: str = "C") -> Array:
    """With the Hermitian matrix that one triangle stands for, or the symmetric one if mirror is T."""
    diagonal = matrix.diagonal().real if mirror == "C" else matrix.diagonal()
    return np.asarray(diagonal * x + sum(triangle_times(matrix, uplo, trans, x, 1) for trans in ("N", mirror)))


def norm(x: Array) -> float:
    return float(np.sqrt(np.square(np.abs(x)).sum(dtype=float)))


def probe(like: Array, length: int) -> Array:
    return np.random.default_rng(length).standard_normal(length).astype(like.dtype)


def difference(got: Array, expected: Array) -> float:
    return norm(got - expected) / norm(expected)
