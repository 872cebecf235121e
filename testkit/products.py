"""Products of a matrix and a vector, which check a large result in time proportional to its size.

They avoid BLAS, whose threads would go on spinning while the next contender is timed.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from testkit.calls import Array

Operator = Callable[[Array], Array]
THREADS = len(os.sched_getaffinity(0))
POOL = ThreadPoolExecutor(THREADS)  # Unlike OpenBLAS's threads, these sleep as soon as they are done.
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


@dataclass(frozen=True)
class Triangle:
    """op(T), where T is a triangle or trapezoid of `matrix`."""

    matrix: Array
    uplo: str
    trans: str = "N"
    is_unit: bool = False

    def times(self, x: Array) -> Array:
        y = triangle_times(self.matrix, self.uplo, self.trans, x, self.is_unit)
        if self.is_unit:
            y[: len(x)] += x
        return y

    def dense(self) -> Array:
        t = triangle(self.matrix, self.uplo)
        if self.is_unit:
            np.fill_diagonal(t, 1)
        return t if self.trans == "N" else t.T if self.trans == "T" else t.conj().T


def mirrored_times(matrix: Array, uplo: str, x: Array, mirror: str = "C") -> Array:
    """With the Hermitian matrix that one triangle stands for, or the symmetric one if mirror is T."""
    diagonal = matrix.diagonal().real if mirror == "C" else matrix.diagonal()
    return np.asarray(diagonal * x + sum(triangle_times(matrix, uplo, trans, x, 1) for trans in ("N", mirror)))
