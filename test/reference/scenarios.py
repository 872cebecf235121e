"""Calls of fixed shapes for sweep.py. Each has fresh data every time, so stale device memory is never right."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import condition
import eigen
import generalized
import indefinite
import lapack
import least_squares
import level1
import level2
import level3
import nonsymmetric
import numpy as np
import orthogonal
import refinement
import svd
from harness import Case
from testkit.calls import FORTRAN, Flag, Spelling
from testkit.lapack import OPERATION_OF, routine_name

DATA = np.random.default_rng(0)
LAPACK_MODULES = {
    name: module
    for modules in [
        [lapack, indefinite, condition, orthogonal, least_squares, refinement],
        [eigen, generalized, nonsymmetric, svd],
    ]
    for module in modules
    for name in module.FAMILIES
}


class FixedCase(Case):
    """Column-major, with alpha and beta that show an element that was skipped or done twice."""

    def __init__(self, scenario):
        self.preferred = []
        super().__init__(scenario.seed, scenario.routine[0], scenario.sizes, False, scenario.hazard)
        self.spelling = scenario.spelling or self.spelling
        self.preferred = [(type(choice), choice) for choice in scenario.choices]
        self.row_major = False
        self.next_sizes = itertools.cycle(scenario.sizes)
        self.flags = scenario.flags
        self.letters = dict(zip(["side", "uplo", "trans", "diag"], scenario.flags, strict=False))

    def pick(self, *choices):
        offered = [(type(choice), choice) for choice in choices]
        return super().pick(*[choice[1] for choice in self.preferred if choice in offered][:1] or choices)

    def size(self):
        return next(self.next_sizes)

    def flag(self, kind, letters=None):
        return Flag(kind, self.letters[kind]) if kind in self.letters else super().flag(kind, letters)

    def scalar(self, *plain, real=False):
        return super().scalar(real=real)

    def values(self, *shape):
        choices, self.rng = self.rng, DATA
        values = super().values(*shape)
        self.rng = choices
        return values


@dataclass
class Scenario:
    routine: str
    family: Callable
    sizes: tuple
    flags: str = ""  # side, uplo, trans and diag, as far as they matter, or as in eigen.py and svd.py.
    choices: tuple = ()  # What the family is to pick wherever it can, best first.
    hazard: str = "none"
    spelling: Spelling | None = None
    seed: int = 0

    def run(self):
        """Checks the result, and returns the call's record."""
        case = FixedCase(self)
        self.family(case)
        assert case.record["routine"].startswith(self.routine), case.description
        return case.record

    def __str__(self):
        return " ".join([self.routine, *map(str, self.sizes), self.flags]).strip()


def in_place(routine, order, other):
    """Each side and triangle writes in an order of its own."""
    family = getattr(level3, routine[1:])
    return [
        Scenario(routine, family, (order, other) if side == "L" else (other, order), side + uplo + "NN")
        for side, uplo in itertools.product("LR", "LU")
    ]


def variants(routine, sizes, flags=None, spelling=FORTRAN, **fields):
    """A LAPACK routine with each of `flags`, or with all that it has. A complex routine may have its real name."""
    precision, operation = routine[0], OPERATION_OF.get(routine, routine[1:])
    module = LAPACK_MODULES[operation]
    family = module.FAMILIES[operation]
    return [
        Scenario(routine_name(precision, operation), family, sizes, each, spelling=spelling, **fields)
        for each in flags or module.flags_of(precision, family)
    ]


SETS = {
    "start-up": [Scenario("dtrsm", level3.trsm, (9, 5), "LLNN")],
    "panels": [Scenario("dtrsm", level3.trsm, (650, 2), "LLNN")],
    "vectors": [
        Scenario("dswap", level1.swap, (9,)),
        Scenario("zdot", level1.dot, (9,)),
        Scenario("domatcopy", level1.omatcopy, (5, 4)),
        Scenario("dim2col", level1.im2col, (1,)),
        Scenario("zgemv", level2.general_product, (5, 4), choices=(True,)),
        Scenario("dsyr2", level2.symmetric_rank_update, (5,), choices=(2, "")),
        Scenario("dtpmv", level2.triangular, (5,), choices=(False, "p")),
        Scenario("dtrsv", level2.triangular, (5,), choices=(True, "r")),
    ],
    "whole": [
        Scenario("dgemm", level3.gemm, (41, 37, 33)),
        Scenario("dgemmt", level3.gemmt, (70, 33)),
        Scenario("zhemm", level3.symm, (70, 34), "LL", (True,)),
        Scenario("dsyrk", level3.rank_update, (70, 33), choices=(1,)),
        Scenario("zher2k", level3.rank_update, (70, 33), choices=(True, 2)),
        Scenario("dtrmm", level3.trmm, (70, 33), "LLNN"),
        Scenario("dtrsm", level3.trsm, (130, 9), "LUNN"),
        Scenario("dgemm_batch_strided", level3.strided_batch, (25, 24, 23), choices=(7,)),
        Scenario("dgemm_batch", level3.grouped_batch, (25, 24, 23), choices=(2, 3, 1)),
    ],
    "single": [Scenario("sgemm", level3.gemm, (41, 37, 33)), Scenario("ctrsm", level3.trsm, (9, 30), "RUCU")],
    # For a cap of 32 KiB.
    "tiled": [
        Scenario("dgemm", level3.gemm, (60, 50, 12)),
        Scenario("dsymm", level3.symm, (20, 50), "RU"),
        Scenario("dsyrk", level3.rank_update, (66, 5), choices=(1,)),
        Scenario("zher2k", level3.rank_update, (40, 5), choices=(True, 2)),
        Scenario("dgemm_batch_strided", level3.strided_batch, (9, 8, 7), choices=(7,)),
        *in_place("dtrmm", 34, 50),
        *in_place("dtrsm", 34, 50),
    ],
    # For a cap of 8 KiB.
    "deep": [Scenario("dgemm", level3.gemm, (8, 8, 900))],
    # Several panels, several chunks to a tile, or columns longer than a chunk.
    "large": [
        Scenario("zgemm", level3.gemm, (700, 400, 2), "LLN"),
        Scenario("zgemm", level3.gemm, (132_000, 1, 1)),
        Scenario("zhemm", level3.symm, (330, 3), "LL", (True,)),
        Scenario("zher2k", level3.rank_update, (400, 2), "LL", (True, 2)),
        Scenario("dsyrk", level3.rank_update, (650, 2), "LU", (1,)),
        Scenario("zgemm_batch_strided", level3.strided_batch, (370, 360, 1), choices=(3,)),
        *in_place("ztrmm", 260, 520),
        *in_place("ztrsm", 33, 4000),
        *in_place("dtrsm", 650, 2),
    ],
    # One chunk to each output.
    "lapack": [scenario for name in lapack.FAMILIES for scenario in variants("z" + name, (11, 9, 2), ["LLNN"])],
    # These write one array or panel after another.
    "lapack in stages": [
        *variants("zgesv", (9, 9, 2)),
        *variants("zposv", (9, 9, 2)),
        *variants("zgels", (11, 9, 2)),
        *variants("zgels", (9, 11, 2)),
        *variants("zpotrf", (260, 260, 1)),
        *variants("zposv", (130, 130, 2)),
        *variants("zgeqrf", (140, 130, 1)),
        *variants("zgeqrf", (130, 140, 1)),
        *variants("zgels", (140, 130, 2), ["--N"]),
        *variants("zgels", (130, 140, 2), ["--N"]),
        *variants("zgelqf", (140, 130, 1)),
    ],
    # Just over 2 MiB of output.
    "lapack in chunks": [
        *variants("zgetrf", (15_000, 9, 1)),
        *variants("zgetrf", (9, 15_000, 1)),
        *variants("zgetrs", (9, 9, 15_000), ["--N", "--C"]),
        *variants("zgesv", (9, 9, 15_000)),
        *variants("zpotrs", (9, 9, 15_000)),
        *variants("zposv", (9, 9, 15_000)),
        *variants("ztrtrs", (9, 9, 15_000), ["-LNN", "-UCU"]),
        *variants("zgeqrf", (15_000, 9, 1)),
        *variants("zungqr", (15_000, 9, 1)),
        *variants("zunmqr", (9, 9, 15_000), ["L-C", "R-N"]),
        *variants("dormqr", (9, 9, 30_000), ["L-N", "R-T"]),
        *variants("zgels", (11, 9, 15_000), ["--N"]),
        *variants("zgelqf", (9, 15_000, 1)),
        *variants("zunglq", (9, 15_000, 1)),
        *variants("zgemqrt", (9, 9, 15_000), ["L-N"]),
        *variants("zunmtr", (8, 8, 15_000), ["LLC", "RUN"]),
        *variants("dormtr", (8, 8, 30_000), ["LUN", "RLT"]),
    ],
    "lapack inverses": [
        *variants("zgetri", (400, 400, 1)),
        *variants("zpotri", (400, 400, 1)),
        *variants("ztrtri", (400, 400, 1), ["-LNN", "-UNU"]),
        *variants("zlauum", (400, 400, 1)),
    ],
    # Columns, or rows, longer than a chunk.
    "lapack long columns": [*variants("zgetrf", (132_000, 2, 1)), *variants("zunmqr", (132_000, 1, 2), ["R-N"])],
    "lapack long reflectors": [
        *variants("zgeqrf", (132_000, 2, 1)),
        *variants("zungqr", (132_000, 2, 1)),
        *variants("zunmqr", (132_000, 1, 2), ["L-C"]),
        *variants("zgels", (132_000, 1, 2)),
    ],
    # The CPU is then given other flags, and pivots of another width.
    "lapack real and wide": [
        scenario
        for spelling in [FORTRAN, Spelling(fortran=True, wide=True)]
        for name, sizes in [("dgesv", (9, 9, 2)), ("sposv", (130, 130, 2)), ("dgels", (140, 130, 2))]
        for scenario in variants(name, sizes, spelling=spelling)
    ],
    # What the CPU finishes must still end in the right info.
    "lapack breakdowns": [
        *variants("zgetrf", (15_000, 9, 1), hazard="singular"),
        *variants("zgesv", (9, 9, 2), hazard="singular"),
        *variants("zposv", (300, 300, 2), hazard="singular"),
        *variants("zgels", (140, 130, 2), hazard="singular"),
    ],
    # In one chunk and in several. The CPU needs the whole of A as it was.
    "lapack reductions": [
        *variants("ssytrd", (9, 9, 1)),
        *variants("dsytrd", (9, 9, 1), hazard="huge"),
        *variants("zhetrd", (400, 400, 1)),
        *variants("dsygst", (9, 9, 1)),
    ],
    # These too overwrite inputs that the CPU needs whole.
    "least squares": [
        *variants("zgeqrt", (7, 5, 1)),
        *variants("zgeqp3", (7, 5, 1)),
        *variants("zgelsd", (7, 5, 2)),
        *variants("zgelss", (5, 7, 2), hazard="singular"),
        *variants("zgelsy", (7, 5, 2), hazard="singular"),
        *variants("zcgesv", (5, 5, 2)),
        *variants("zcposv", (5, 5, 2), ["-U"], hazard="beyond single"),
    ],
    "nonsymmetric": [
        *variants("zgeevx", (4, 4), ["BVVN"]),
        *variants("sgees", (4, 4), ["VN"]),
        *(scenario for name in ["zgehrd", "zunghr", "zgebrd"] for scenario in variants(name, (5, 5))),
    ],
    "nonsymmetric with sweeps": variants("sgees", (70, 70), ["VN"]),
    "indefinite": [
        *variants("zhetrf", (3, 3, 1), ["-U"]),
        *variants("zsytrs", (3, 3, 2), ["-L"]),
        *variants("zhesv", (3, 3, 2), ["-L"]),
        *variants("zsytri", (3, 3, 1), ["-U"]),
    ],
    # Just over 2 MiB of B.
    "indefinite sides in chunks": [
        *variants("zhetrs", (9, 9, 15_000), ["-U"]),
        *variants("zsysv", (9, 9, 15_000), ["-L"]),
    ],
    # The CPU needs the whole of A as it was.
    "indefinite in chunks": [
        *variants("zhetrf", (130, 130, 1), ["-L"]),
        *variants("zsysv", (130, 130, 2), ["-U"], hazard="singular"),
        *variants("zhetri", (130, 130, 1), ["-U"]),
    ],
    "condition": [
        scenario
        for name in ["gecon", "pocon", "trcon", "hecon"]
        for scenario in variants("z" + name, (3, 3, 1), ["IL-N"])
    ],
    # One chunk to each output, of which one is A.
    "spectra": [
        *variants("zheevd", (5, 5), ["VU"]),
        *variants("dsyev", (5, 5), ["NL"]),
        *variants("dsyevr", (5, 5), ["VAL"]),
        *variants("zgesdd", (6, 4), ["O"]),
        *variants("dgesvd", (4, 6), ["OS"]),
        *variants("zhegvd", (4, 4), ["VU"]),
    ],
    "spectra in each job": [
        scenario
        for name in [*eigen.FAMILIES, *svd.FAMILIES]
        for sizes in ([(6, 4), (4, 4), (4, 6)] if name in svd.FAMILIES else [(5, 5)])
        for scenario in variants("z" + name, sizes)
    ],
    # The divide and conquer multiplies on the device.
    "spectra with merges": [*variants("dsyevd", (66, 66), ["VL"]), *variants("dgesdd", (66, 66), ["O"])],
    # Just over 2 MiB of A is overwritten.
    "spectra in chunks": [*variants("zgesdd", (33_000, 4), ["O"]), *variants("zgesvd", (4, 33_000), ["SO"])],
    "large spectra": [
        *variants("zheevd", (365, 365), ["VU"]),
        *variants("dsyev", (520, 520), ["VL"]),
        *variants("zheevr", (365, 365), ["VAL"]),
        *variants("zgesdd", (365, 365), ["O"]),
        *variants("zgesdd", (365, 4), ["A"]),
        *variants("zgesdd", (4, 33_000), ["O"]),
        *variants("zgesvd", (33_000, 4), ["ON"]),
    ],
}
