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


OPERATIONS = ["gemm", "gemmt", "symm", "hemm", "syrk", "herk", "syr2k", "her2k", "trmm", "trsm"]


@dataclass(frozen=True)
class Flag:
    letter: str
    cblas_value: int


@dataclass(frozen=True)
class Scalar:
    value: float
    is_real: bool = False


Argument = Flag | Scalar | int | Array


@dataclass(frozen=True)
class Case:
    routine: str
    m: int
    n: int
    k: int
    transposes: str = "NN"
    side: str = "L"
    uplo: str = "L"
    beta: float = 0.0
    fresh_output: bool = False
    huge_pages: bool = False
    with_vectors: bool = True

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(DTYPES[self.routine[0]])

    @property
    def operation(self) -> str:
        return self.routine[1:]

    @property
    def shape(self) -> str:
        return str(self.n) if self.m == self.n == self.k else f"{self.m}x{self.n}x{self.k}"


def allocate(case: Case, rows: int, cols: int) -> Array:
    """Untouched, pageable, column-major memory, as malloc gives it."""
    memory = mmap.mmap(-1, rows * cols * case.dtype.itemsize + MALLOC_OFFSET, mmap.MAP_PRIVATE)
    if case.huge_pages:
        memory.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(memory, case.dtype, offset=MALLOC_OFFSET).reshape((rows, cols), order="F")


def randomize(matrix: Array, scale: float = 1.0) -> Array:
    def fill(part: Array) -> None:
        np.random.default_rng().random(out=part, dtype=part.dtype)
        part -= 0.5
        part *= scale

    reals = matrix.ravel(order="F").view(matrix.real.dtype)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(fill, np.array_split(reals, 64)))
    return matrix


def apply(flag: str, matrix: Array, x: Array) -> Array:
    """op(matrix) @ x"""
    if flag == "C":
        return np.asarray(np.conj(matrix.T @ np.conj(x)))
    return np.asarray((matrix if flag == "N" else matrix.T) @ x)


def triangle(matrix: Array, uplo: str, offset: int = 0) -> Array:
    return np.tril(matrix, -offset) if uplo == "L" else np.triu(matrix, offset)


class Problem:
    """The arrays of a case, which every contender gets. A structured matrix is filled in whole, for the check."""

    diagonal = "N"

    def __init__(self, case: Case) -> None:
        self.case = case
        operation, trans_a, trans_b = case.operation, case.transposes[0], case.transposes[1]
        self.hermitian = operation.startswith("he")
        self.sided = operation in ("symm", "hemm", "trmm", "trsm")
        self.in_place = operation.startswith("tr")
        self.rank = {"rk": 1, "r2k": 2}.get(operation[2:], 0)
        self.triangular_output = self.rank > 0 or operation == "gemmt"
        flip = "C" if self.hermitian else "T"
        self.m, self.n = case.n if self.triangular_output else case.m, case.n
        self.k = (case.m if case.side == "L" else case.n) if self.sided else case.k
        self.c = self.random("N", self.m, self.n)
        self.inputs: list[Array]
        # The product is the sum of these terms, each of two factors with a transpose flag.
        self.terms: list[list[tuple[str, Array]]]
        if self.sided:
            self.inputs = [self.square()] + ([] if self.in_place else [self.random("N", self.m, self.n)])
            term = [
                (trans_a if self.in_place else "N", self.inputs[0]),
                ("N", self.c if self.in_place else self.inputs[1]),
            ]
            self.terms = [term if case.side == "L" else term[::-1]]
        elif self.rank:
            first, second = ("N", flip) if trans_a == "N" else (flip, "N")
            self.inputs = [self.random(first, self.n, self.k) for _ in range(self.rank)]
            self.terms = [[(first, a), (second, b)] for a, b in zip(self.inputs, self.inputs[::-1], strict=True)]
        else:
            self.inputs = [self.random(trans_a, self.m, self.k), self.random(trans_b, self.k, self.n)]
            self.terms = [list(zip(case.transposes, self.inputs, strict=True))]

        # A random vector checks all of a result. Of a triangle, some columns are checked.
        columns = np.linspace(0, self.n - 1, 24).astype(int)
        self.probe = self.random("N", self.n, 1)
        self.mask: Array = np.ones(1, bool)
        if self.triangular_output:
            rows = np.arange(self.n)[:, None]
            self.probe = (rows == columns).astype(case.dtype)
            self.mask = rows > columns if case.uplo == "L" else rows < columns
        self.expected = self.probe

    def random(self, flag: str, rows: int, cols: int) -> Array:
        return randomize(allocate(self.case, *((rows, cols) if flag == "N" else (cols, rows))))

    def square(self) -> Array:
        """Near the identity, so that calls in place can be repeated."""
        matrix = self.random("N", self.k, self.k)
        half = triangle(matrix.T, "U" if self.case.uplo == "L" else "L", 1).T
        half /= self.k
        matrix[:] = half
        if not self.in_place:
            for block in range(0, self.k, 256):
                rows = half[block : block + 256]
                matrix[:, block : block + 256] += rows.T.conj() if self.hermitian else rows.T
        np.fill_diagonal(matrix, 1)
        return matrix

    @property
    def flops(self) -> float:
        share = (0.5 if self.in_place or self.triangular_output else 1.0) * len(self.terms)
        return (8.0 if self.case.dtype.kind == "c" else 2.0) * self.m * self.n * self.k * share

    @property
    def link_bytes(self) -> float:
        """What the busier direction of the link must carry."""
        up = sum(array.nbytes for array in self.inputs) - self.sided * self.inputs[0].nbytes / 2
        return max(up + self.in_place * self.c.nbytes, self.c.nbytes / (2 if self.triangular_output else 1))

    def arguments(self) -> list[Argument]:
        """In Fortran's order. An array stands for itself and its leading dimension."""
        case = self.case
        side, uplo = Flag(case.side, 141 + "LR".index(case.side)), Flag(case.uplo, 121 + "UL".index(case.uplo))
        letters = [self.terms[0][0][0]] if self.rank else case.transposes
        transposes = [Flag(letter, 111 + "NTC".index(letter)) for letter in letters]
        alpha = Scalar(1.0, self.hermitian and self.rank == 1)
        rest: list[Argument] = [alpha, *self.inputs, Scalar(case.beta, self.hermitian and self.rank > 0), self.c]
        if self.in_place:
            return [
                side,
                uplo,
                transposes[0],
                Flag(self.diagonal, 131 + "NU".index(self.diagonal)),
                self.m,
                self.n,
                alpha,
                *self.inputs,
                self.c,
            ]
        if self.sided:
            return [side, uplo, self.m, self.n, *rest]
        if self.triangular_output:
            return [uplo, *transposes, self.n, self.k, *rest]
        return [*transposes, self.m, self.n, self.k, *rest]

    def product_of_probe(self) -> Array:
        return np.asarray(sum(apply(*left, apply(*right, self.probe)) for left, right in self.terms))

    def prepare_check(self) -> None:
        """Spoils the last contender's result, and works out what the next call must give."""
        randomize(self.c)
        if self.case.operation == "trsm":
            self.expected = self.c @ self.probe
        else:
            self.expected = self.product_of_probe() + (0 if self.in_place else self.case.beta) * (
                self.c @ self.probe
            )

    def prepare_timing(self) -> None:
        if self.case.fresh_output and not self.in_place:
            self.c = allocate(self.case, self.m, self.n)

    def is_right(self) -> bool:
        """The bound is far too tight for TF32."""
        got = self.product_of_probe() if self.case.operation == "trsm" else self.c @ self.probe
        error = np.linalg.norm(np.where(self.mask, got - self.expected, 0)) / np.linalg.norm(
            self.expected * self.mask
        )
        return bool(error < np.finfo(self.case.dtype).eps * (16 + max(self.n, self.k) ** 0.5))
