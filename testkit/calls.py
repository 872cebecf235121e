"""Calls BLAS and LAPACK through ctypes, in each spelling of a routine's name."""

import ctypes
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

DTYPES = {"s": np.float32, "d": np.float64, "c": np.complex64, "z": np.complex128}
ROW_MAJOR, COLUMN_MAJOR = 101, 102
CBLAS_FLAGS = {
    "trans": {"N": 111, "T": 112, "C": 113, "R": 114},
    "uplo": {"U": 121, "L": 122},
    "diag": {"N": 131, "U": 132},
    "side": {"L": 141, "R": 142},
}


@dataclass(frozen=True)
class Flag:
    kind: str
    letter: str

    @property
    def cblas_value(self) -> int:
        return CBLAS_FLAGS[self.kind][self.letter]


Array = NDArray[Any]
Argument = Flag | Array | int | np.inexact[Any]
Call = Callable[[], Any]


@dataclass(frozen=True)
class Spelling:
    fortran: bool = False
    prefix: str = ""
    wide: bool = False  # 64-bit integers.
    flag_lengths: bool = False  # A Fortran compiler passes these after the arguments, and most C callers do not.

    def name(self, routine: str) -> str:
        return self.prefix + (f"{routine}_" if self.fortran else f"cblas_{routine}") + "64_" * self.wide

    @property
    def integer(self) -> type[ctypes.c_int32 | ctypes.c_int64]:
        return ctypes.c_int64 if self.wide else ctypes.c_int32


CBLAS, FORTRAN = Spelling(), Spelling(fortran=True)


def address(array: Array) -> ctypes.c_void_p:
    """The pointer keeps the array alive."""
    return array.ctypes.data_as(ctypes.c_void_p)


def convert(argument: Argument, spelling: Spelling) -> Any:
    if isinstance(argument, Flag):
        return argument.letter.encode() if spelling.fortran else argument.cblas_value
    if isinstance(argument, np.ndarray):
        return address(argument)
    if isinstance(argument, int):
        return ctypes.byref(spelling.integer(argument)) if spelling.fortran else spelling.integer(argument)
    if spelling.fortran or argument.dtype.kind == "c":
        return address(np.array(argument))
    return np.ctypeslib.as_ctypes(np.array(argument))


def bind(
    library: ctypes.CDLL,
    routine: str,
    arguments: Iterable[Argument],
    spelling: Spelling = CBLAS,
    row_major: bool | None = None,
    returns: Any = None,
) -> Call:
    """Converts the arguments, and returns the bare call. `row_major` is None for a routine without a layout."""
    function = library[spelling.name(routine)]
    function.restype = returns
    layout = [] if row_major is None or spelling.fortran else [ROW_MAJOR if row_major else COLUMN_MAJOR]
    words = [convert(argument, spelling) for argument in arguments]
    lengths = [ctypes.c_size_t(1) for word in words if spelling.flag_lengths and isinstance(word, bytes)]
    return partial(function, *layout, *words, *lengths)
