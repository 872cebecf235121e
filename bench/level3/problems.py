"""The arrays and arguments of a level-3 call."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from bench.common.arrays import Arena, allocate, copy_matrix
from bench.common.cases import Case
from testkit.calls import Argument, Flag

# A's elements are small, so that a triangle of them is well conditioned once it has a diagonal near 1.
INPUT_ARENAS = [Arena(seed=0, scale=2.0**-7), Arena(seed=1)]
OUTPUT_ARENA = Arena(seed=2)
DIAGONAL = 1.25
OPPOSITE_SIDE, OPPOSITE_UPLO = {"L": "R", "R": "L"}, {"L": "U", "U": "L"}


class Problem:
    """Every contender gets these arrays. All problems share their memory, so only one can be in use at a time."""

    def __init__(self, case: Case) -> None:
        self.case = case
        shapes = case.input_shapes
        self.inputs = [arena.matrix(case, shape) for arena, shape in zip(INPUT_ARENAS, shapes, strict=False)]
        self.given_c = INPUT_ARENAS[1].matrix(case, case.extents[:2])  # It is only read, so it may overlap B.
        self.c = OUTPUT_ARENA.matrix(case, case.extents[:2])
        self.is_fresh = case.fresh_output and not case.reads_output

    @contextmanager
    def with_diagonal(self) -> Iterator[None]:
        """A structured A needs nothing else, as its other triangle is never read."""
        a = self.inputs[0]
        places = np.diag_indices(len(a) if self.case.sided else 0)
        saved = a[places]
        a[places] = DIAGONAL
        try:
            yield
        finally:
            a[places] = saved

    def reset_output(self) -> None:
        if self.is_fresh:
            self.c = allocate(self.case, *self.case.extents[:2])
        else:
            copy_matrix(self.c, self.given_c)

    def arguments(self, row_major: bool = False) -> list[Argument]:
        """In Fortran's order. An array stands for itself and its leading dimension."""
        case, (m, n, k) = self.case, self.case.extents
        inputs, letters = self.inputs, case.input_transposes
        side, uplo = Flag("side", case.side), Flag("uplo", case.uplo)
        if row_major:
            m, n = n, m
            side, uplo = Flag("side", OPPOSITE_SIDE[case.side]), Flag("uplo", OPPOSITE_UPLO[case.uplo])
            if case.rank:
                letters = case.mirror if letters[0] == "N" else "N"
            elif not case.sided:
                inputs, letters = inputs[::-1], letters[::-1]
        transposes = [Flag("trans", letter) for letter in letters]
        real = np.finfo(case.dtype).dtype.type
        alpha = (real if case.hermitian and case.rank == 1 else case.dtype.type)(case.alpha)
        beta = (real if case.hermitian and case.rank > 0 else case.dtype.type)(case.beta)
        if case.in_place:
            return [side, uplo, *transposes, Flag("diag", case.diagonal), m, n, alpha, *inputs, self.c]
        rest: list[Argument] = [alpha, *inputs, beta, self.c]
        if case.sided:
            return [side, uplo, m, n, *rest]
        if case.triangular_output:
            return [uplo, *transposes[: 1 if case.rank else 2], n, k, *rest]
        return [*transposes, m, n, k, *rest]

    @property
    def flags(self) -> str:
        return "".join(argument.letter for argument in self.arguments() if isinstance(argument, Flag))
