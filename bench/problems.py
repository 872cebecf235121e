"""The calls that are timed: their data, their cost and the check of their result."""

import mmap
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
DTYPES = {"s": np.float32, "d": np.float64, "c": np.complex64, "z": np.complex128}
MALLOC_OFFSET = 16  # Where glibc puts a large block within its first page.


@dataclass(frozen=True)
class Case:
    routine: str
    m: int
    n: int
    k: int
    transposes: str = "NN"
    beta: float = 0.0
    fresh_output: bool = False
    huge_pages: bool = False

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(DTYPES[self.routine[0]])

    @property
    def flops(self) -> float:
        return (8.0 if self.dtype.kind == "c" else 2.0) * self.m * self.n * self.k

    @property
    def link_bytes(self) -> int:
        """What the busier direction of the link must carry."""
        return self.dtype.itemsize * max((self.m + self.n) * self.k, self.m * self.n)

    @property
    def shape(self) -> str:
        return str(self.n) if self.m == self.n == self.k else f"{self.m}x{self.n}x{self.k}"


def allocate(case: Case, rows: int, cols: int) -> Array:
    """Untouched, pageable, column-major memory, as malloc gives it."""
    memory = mmap.mmap(-1, rows * cols * case.dtype.itemsize + MALLOC_OFFSET, mmap.MAP_PRIVATE)
    if case.huge_pages:
        memory.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(memory, case.dtype, offset=MALLOC_OFFSET).reshape((rows, cols), order="F")


def randomize(matrix: Array) -> Array:
    def fill(part: Array) -> None:
        np.random.default_rng().random(out=part, dtype=part.dtype)
        part -= 0.5

    reals = matrix.ravel(order="F").view(matrix.real.dtype)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(fill, np.array_split(reals, 64)))
    return matrix


def apply(flag: str, matrix: Array, x: Array) -> Array:
    """op(matrix) @ x"""
    if flag == "C":
        return np.asarray(np.conj(matrix.T @ np.conj(x)))
    return np.asarray((matrix if flag == "N" else matrix.T) @ x)


class Problem:
    """The arrays of a case. Every contender gets the same ones."""

    alpha = 1.0

    def __init__(self, case: Case) -> None:
        def operand(flag: str, rows: int, cols: int) -> Array:
            return randomize(allocate(case, *((rows, cols) if flag == "N" else (cols, rows))))

        self.case = case
        self.a = operand(case.transposes[0], case.m, case.k)
        self.b = operand(case.transposes[1], case.k, case.n)
        self.c = operand("N", case.m, case.n)
        self.probe = operand("N", case.n, 1)
        self.product = apply(case.transposes[0], self.a, apply(case.transposes[1], self.b, self.probe))
        self.expected = self.product

    def prepare_check(self) -> None:
        """Spoils the last contender's result, and works out what the next call must give."""
        randomize(self.c)
        self.expected = self.product + self.case.beta * (self.c @ self.probe)

    def prepare_timing(self) -> None:
        if self.case.fresh_output:
            self.c = allocate(self.case, self.case.m, self.case.n)

    def is_right(self) -> bool:
        """Compares C x with A (B x) for a random x. The bound is far too tight for TF32."""
        error = np.linalg.norm(self.c @ self.probe - self.expected) / np.linalg.norm(self.expected)
        return bool(error < np.finfo(self.case.dtype).eps * (16 + max(self.case.n, self.case.k) ** 0.5))
