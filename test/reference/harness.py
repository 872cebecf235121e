"""Makes one call on blastoff and on an oracle, with separate copies of the arrays, and compares all their memory.

Data are small integers and scalars are dyadic, so results are exact and must be equal, except after a division.
"""

import ctypes
import mmap
import os
from pathlib import Path

import numpy as np
from testkit.calls import CBLAS, CBLAS_FLAGS, DTYPES, Flag, Spelling, bind
from testkit.log import CallLog

LIBC = ctypes.CDLL(None)
REFERENCE = ctypes.CDLL(os.environ["BLASTOFF_CPU_BLAS"])
OPENBLAS = ctypes.CDLL("libopenblas.so.0")
BLASTOFF = ctypes.CDLL(os.environ["SHIM"])
WARNINGS = []
LOG = CallLog(Path(os.environ["BLASTOFF_LOG_FILE"]), WARNINGS.append)


def guarded(values):
    """A copy whose last element is the last mapped byte, with NaN, or an unlikely integer, before its first."""
    usable = (values.nbytes // mmap.PAGESIZE + 2) * mmap.PAGESIZE
    everything = np.frombuffer(mmap.mmap(-1, usable + mmap.PAGESIZE), values.dtype)
    LIBC.mprotect(ctypes.c_void_p(everything.ctypes.data + usable), ctypes.c_size_t(mmap.PAGESIZE), 0)
    accessible = everything[: usable // values.itemsize]
    accessible.view(values.real.dtype)[:] = -77 if values.dtype.kind == "i" else np.nan
    accessible[len(accessible) - len(values) :] = values
    return accessible


def last_record():
    """Exactly one call must have been logged since the last reading."""
    [call] = LOG.new_calls()
    return call


def succeed_on_the_device():
    """A device that fails several times in a row is retired."""
    one = np.ones(1, np.float64)
    bind(BLASTOFF, "dcopy", [1, one, 1, one.copy(), 1])()
    return last_record()


def free_device_buffers():
    """Larger buffers from earlier calls would hide an access out of bounds. Needs process/programs' layer."""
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

        expected = run(oracle or (lambda *copies: bind(REFERENCE, routine, copies, CBLAS, row_major, returns)()))
        make = make or (lambda *copies: copies)
        got = run(lambda *copies: bind(BLASTOFF, routine, make(*copies), self.spelling, row_major, returns)())
        self.record = last_record()
        self.description = f"{self.spelling.name(routine)}, row-major {row_major}: " + ", ".join(
            str(getattr(a, "letter", a)) for a in arguments if not isinstance(a, np.ndarray)
        )
        assert self.record["symbol"] == self.spelling.name(routine), self.description
        for ours, theirs in zip(got, expected, strict=True):
            finite = np.isfinite(theirs)
            scale = np.abs(theirs[finite]).max(initial=0)
            limits = np.finfo(self.dtype)
            # Each term may lose the smallest subnormal number.
            underflow = max(self.sizes) * limits.smallest_subnormal * (self.hazard == "subnormal")
            tolerance = 64 * limits.eps * scale + underflow if inexact else 0
            assert np.array_equal(np.isfinite(ours), finite), f"NaN or infinity is misplaced: {self.description}"
            assert np.all(np.abs(ours[finite] - theirs[finite]) <= tolerance), f"wrong: {self.description}"


def in_triangle(uplo, order):
    lower = np.tri(order, dtype=bool)
    return lower if uplo.letter == "L" else lower.T
