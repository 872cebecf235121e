"""Makes one call on blastoff and on an oracle, with separate copies of the arrays, and compares all their memory.

Data are small integers and scalars are dyadic, so results are exact and must be equal, except after a division.
"""

import ctypes
import json
import mmap
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

DTYPES = {"s": np.float32, "d": np.float64, "c": np.complex64, "z": np.complex128}
CBLAS_FLAGS = {
    "trans": {"N": 111, "T": 112, "C": 113, "R": 114},
    "uplo": {"U": 121, "L": 122},
    "diag": {"N": 131, "U": 132},
    "side": {"L": 141, "R": 142},
}
LIBC = ctypes.CDLL(None)
REFERENCE = ctypes.CDLL(os.environ["BLASTOFF_CPU_BLAS"])
OPENBLAS = ctypes.CDLL("libopenblas.so.0")
BLASTOFF = ctypes.CDLL(os.environ["SHIM"])


@dataclass
class Flag:
    kind: str
    letter: str


@dataclass
class Spelling:
    fortran: bool = False
    prefix: str = ""
    wide: bool = False

    def name(self, routine):
        return self.prefix + (f"{routine}_" if self.fortran else f"cblas_{routine}") + "64_" * self.wide

    @property
    def integer(self):
        return ctypes.c_int64 if self.wide else ctypes.c_int32


def guarded(values):
    """A copy whose last element is the last mapped byte, with NaN, or an unlikely integer, before its first."""
    usable = (values.nbytes // mmap.PAGESIZE + 2) * mmap.PAGESIZE
    everything = np.frombuffer(mmap.mmap(-1, usable + mmap.PAGESIZE), values.dtype)
    LIBC.mprotect(ctypes.c_void_p(everything.ctypes.data + usable), ctypes.c_size_t(mmap.PAGESIZE), 0)
    accessible = everything[: usable // values.itemsize]
    accessible.view(values.real.dtype)[:] = -77 if values.dtype.kind == "i" else np.nan
    accessible[len(accessible) - len(values) :] = values
    return accessible


def convert(argument, spelling):
    if isinstance(argument, Flag):
        return argument.letter.encode() if spelling.fortran else CBLAS_FLAGS[argument.kind][argument.letter]
    if isinstance(argument, np.ndarray):
        return ctypes.c_void_p(argument.ctypes.data)
    if isinstance(argument, int):
        return ctypes.byref(spelling.integer(argument)) if spelling.fortran else spelling.integer(argument)
    real = np.ctypeslib.as_ctypes_type(argument.real.dtype)
    if spelling.fortran or argument.dtype.kind == "c":
        return (real * 2)(argument.real, argument.imag)
    return real(argument)


def invoke(library, routine, row_major, arguments, returns=None, spelling=None):
    """`row_major` is None for a routine without a layout."""
    spelling = spelling or Spelling()
    function = library[spelling.name(routine)]
    function.restype = returns
    layout = [] if row_major is None or spelling.fortran else [101 if row_major else 102]
    return function(*layout, *(convert(argument, spelling) for argument in arguments))


class Log:
    def __init__(self):
        self.path = Path(os.environ["BLASTOFF_LOG_FILE"])
        self.position = 0
        self.warnings = []

    def skip(self):
        """Past what other processes have written."""
        self.position = self.path.stat().st_size if self.path.exists() else 0

    def take(self):
        with self.path.open() as file:
            file.seek(self.position)
            records = [json.loads(line) for line in file.read().splitlines()]
            self.position = file.tell()
        self.warnings += [record["message"] for record in records if record["type"] == "warning"]
        [call] = [record for record in records if record["type"] == "call"]
        return call


LOG = Log()


def succeed_on_the_device():
    """A device that fails several times in a row is retired."""
    one = np.ones(1, np.float64)
    invoke(BLASTOFF, "dcopy", None, [1, one, 1, one.copy(), 1])
    return LOG.take()


def free_device_buffers():
    """Larger ones from earlier calls would hide an access out of bounds. Needs process/programs' layer."""
    succeed_on_the_device()
    LIBC.inject_faults(b"memory", b"1")
    assert succeed_on_the_device()["reason"] == "the device is out of memory"
    LIBC.inject_faults(b"", b"")


class Case:
    """Random choices for one call, and the means to build its arguments."""

    def __init__(self, seed, precision, sizes, has_fortran_name, hazard):
        """`hazard` is "none", "non-finite", "subnormal" or "zero alpha"."""
        self.rng = np.random.default_rng(seed)
        self.precision = precision
        self.dtype = np.dtype(DTYPES[precision])
        self.real = np.finfo(self.dtype).dtype.type
        self.is_complex = self.dtype.kind == "c"
        self.sizes = sizes
        self.hazard = hazard
        self.output_scale = (
            np.finfo(self.dtype).smallest_subnormal * self.real(2**14) if hazard == "subnormal" else self.real(1)
        )
        self.input_scale = self.output_scale
        fortran = has_fortran_name and self.pick(True, False)
        self.spelling = Spelling(fortran, self.pick("", "scipy_"), self.pick(True, False))
        self.row_major = not fortran and self.pick(True, False)

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def size(self):
        return self.pick(*self.sizes)

    def flag(self, kind, letters=None):
        return Flag(kind, self.pick(*(letters or ("NTC" if kind == "trans" else CBLAS_FLAGS[kind]))))

    def scalar(self, *plain, real=False):
        value = self.pick(*plain, -2, 0.5 - 2j if self.is_complex and not real else 0.5)
        return (self.real if real else self.dtype.type)(value)

    def alpha(self, real=False):
        alpha = self.scalar(1, real=real)
        return type(alpha)(0) if self.hazard == "zero alpha" else alpha

    def beta(self, real=False):
        return self.scalar(0, 1, real=real)

    def values(self, *shape):
        """Never zero, which reference BLAS would skip where IEEE arithmetic makes a NaN."""
        parts = self.rng.choice([-3, -2, -1, 1, 2, 3], (2, *shape))
        return (parts[0] + 1j * parts[1] if self.is_complex else parts[0]).astype(self.dtype)

    def spiked(self, *shape):
        """An input that carries the hazard."""
        values = self.values(*shape) * self.input_scale
        self.input_scale = self.real(1)  # One subnormal factor is enough.
        if self.hazard in ("non-finite", "zero alpha") and values.size:
            values.flat[self.rng.integers(values.size)] = self.pick(np.inf, -np.inf, np.nan)
        return values

    @property
    def nan(self):
        return self.dtype.type(complex(np.nan, np.nan) if self.is_complex else np.nan)

    def output(self, beta, *shape):
        return self.values(*shape) * self.output_scale if beta else np.full(shape, self.nan)

    def stored(self, matrix):
        """The memory of a matrix, with NaN between its columns or rows, and its leading dimension."""
        lines = matrix if self.row_major else matrix.T
        count, length = lines.shape
        ld = max(1, length) + self.pick(0, 1, 5)
        memory = np.full((count, ld), self.nan)
        memory[:, :length] = lines
        return [memory.ravel()[: (count - 1) * ld + length if matrix.size else 0], ld]

    def operand(self, trans, rows, cols):
        return self.stored(self.spiked(rows, cols) if trans.letter in "NR" else self.spiked(cols, rows))

    def vector(self, values, increments=(1, 1, 2, -1, -3)):
        increment = self.pick(*increments)
        memory = np.full(max(0, (len(values) - 1) * abs(increment) + 1), self.nan)
        memory[:: abs(increment) or 1] = values[:1] if increment == 0 else values
        return [memory, increment]

    def triangle(self, matrix, uplo, hermitian=False, unit=False):
        """The matrix with NaN wherever BLAS must not look."""
        matrix = np.where(in_triangle(uplo, len(matrix)), matrix, self.nan)
        if unit:
            np.fill_diagonal(matrix, self.nan)
        if hermitian and self.is_complex:
            np.fill_diagonal(matrix.imag, np.nan)
        return matrix

    def solvable(self, order):
        """A matrix whose triangles are well conditioned, with or without its diagonal."""
        matrix = self.values(order, order) / self.real(4 * max(1, order))
        np.fill_diagonal(matrix, self.values(order))
        return matrix

    def check(self, routine, arguments, *, returns=None, layout=True, oracle=None, inexact=False, make=None):
        """`oracle(*arguments)` replaces reference BLAS, and `make(*arguments)` gives blastoff others."""
        row_major = self.row_major if layout else None

        def run(function):
            memory = [guarded(a) if isinstance(a, np.ndarray) else None for a in arguments]
            copies = [a if m is None else m[len(m) - len(a) :] for a, m in zip(arguments, memory, strict=True)]
            result = function(*copies)
            return [m for m in memory if m is not None] + ([] if returns is None else [np.array([result], returns)])

        expected = run(oracle or (lambda *copies: invoke(REFERENCE, routine, row_major, copies, returns)))
        make = make or (lambda *copies: copies)
        got = run(lambda *copies: invoke(BLASTOFF, routine, row_major, make(*copies), returns, self.spelling))
        self.record = LOG.take()
        self.description = f"{self.spelling.name(routine)}, row-major {row_major}: " + ", ".join(
            str(getattr(a, "letter", a)) for a in arguments if not isinstance(a, np.ndarray)
        )
        assert self.record["symbol"] == self.spelling.name(routine), self.description
        for ours, theirs in zip(got, expected, strict=True):
            finite = np.isfinite(theirs)
            scale = np.abs(theirs[finite]).max(initial=0)
            limits = np.finfo(self.dtype)
            underflow = (
                max(self.sizes) * limits.smallest_subnormal * (self.hazard == "subnormal")
            )  # One for each term.
            tolerance = 64 * limits.eps * scale + underflow if inexact else 0
            assert np.array_equal(np.isfinite(ours), finite), f"NaN or infinity is misplaced: {self.description}"
            assert np.all(np.abs(ours[finite] - theirs[finite]) <= tolerance), f"wrong: {self.description}"


def in_triangle(uplo, order):
    lower = np.tri(order, dtype=bool)
    return lower if uplo.letter == "L" else lower.T
