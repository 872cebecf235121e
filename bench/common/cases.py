"""What defines a timed call, apart from its data."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from testkit.calls import DTYPES

OPERATIONS = ["gemm", "gemmt", "symm", "hemm", "syrk", "herk", "syr2k", "her2k", "trmm", "trsm"]
ROUTINES = [p + name for name in OPERATIONS for p in ("cz" if name.startswith("he") else "sdcz")]
INTERFACES = ["fortran", "cblas", "row-major"]
SQUARE_CLASSES = ["square", "odd"]

Shape = tuple[int, int]


def is_named(routine: str, names: list[str]) -> bool:
    """A precision's letter, an operation and `all` each stand for their routines."""
    return not {routine, routine[0], routine[1:], "all"}.isdisjoint(names)


@dataclass(frozen=True)
class Case:
    """Always in column-major terms. The row-major interface is given the equivalent call on the same memory."""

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
    alpha: float = 1.0
    diagonal: str = "N"
    interface: str = "fortran"
    shape_class: str = "square"

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(DTYPES[self.routine[0]])

    @property
    def operation(self) -> str:
        return self.routine[1:]

    # The remaining properties are for level 3 only.

    @property
    def hermitian(self) -> bool:
        return self.operation.startswith("he")

    @property
    def mirror(self) -> str:
        """The transpose that leaves the routine's symmetric or Hermitian matrix as it is."""
        return "C" if self.hermitian else "T"

    @property
    def in_place(self) -> bool:
        return self.operation.startswith("tr")

    @property
    def sided(self) -> bool:
        return self.in_place or self.operation in ("symm", "hemm")

    @property
    def rank(self) -> int:
        return {"rk": 1, "r2k": 2}.get(self.operation[2:], 0)

    @property
    def triangular_output(self) -> bool:
        return self.rank > 0 or self.operation == "gemmt"

    @property
    def reads_output(self) -> bool:
        return self.in_place or self.beta != 0

    @property
    def extents(self) -> tuple[int, int, int]:
        """The product's m, n and k, of which most routines take only two."""
        if self.sided:
            return self.m, self.n, self.m if self.side == "L" else self.n
        return self.n if self.triangular_output else self.m, self.n, self.k

    @property
    def input_transposes(self) -> str:
        """One for each input. Both of a rank-2k update's have the same."""
        if self.sided:
            return self.transposes[0] if self.in_place else "NN"
        if self.rank:
            return ("N" if self.transposes[0] == "N" else self.mirror) * self.rank
        return self.transposes

    @property
    def input_shapes(self) -> list[Shape]:
        m, n, k = self.extents
        shapes = [(k, k), (m, n)] if self.sided else [(m, k), (m, k) if self.rank else (k, n)]
        return [
            (rows, cols) if flag == "N" else (cols, rows)
            for flag, (rows, cols) in zip(self.input_transposes, shapes, strict=False)
        ]

    @property
    def flops(self) -> float:
        m, n, k = self.extents
        share = (0.5 if self.in_place or self.triangular_output else 1.0) * max(self.rank, 1)
        return (8.0 if self.dtype.kind == "c" else 2.0) * m * n * k * share

    @property
    def data_bytes(self) -> int:
        return self.dtype.itemsize * sum(rows * cols for rows, cols in [*self.input_shapes, self.extents[:2]])

    @property
    def link_bytes(self) -> float:
        """What the busier direction of the link must carry. The host can apply beta."""
        m, n, k = self.extents
        inputs = sum(rows * cols for rows, cols in self.input_shapes) - self.sided * k * k / 2
        output = m * n / (2 if self.triangular_output else 1)
        return self.dtype.itemsize * max(inputs + self.in_place * output, output)
