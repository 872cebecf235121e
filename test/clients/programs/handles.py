"""Calls BLAS libraries through ctypes, for test_by_handle.py."""

import ctypes
import hashlib
import random
from ctypes import byref, c_char_p, c_double, c_float, c_int, c_long, c_size_t, c_void_p
from operator import mul

from blas_user import blas_files, first_reader, show

__all__ = ["Blas", "blas_files", "ctypes", "file_of", "show"]


def file_of(function):
    info = (c_char_p * 4)()
    assert ctypes.CDLL(None).dladdr(ctypes.cast(function, c_void_p), info)
    return info[0].decode().rpartition("/")[2]


class Blas:
    def __init__(self, path, wide=False, mode=0):
        self.library = ctypes.CDLL(path, mode)
        self.wide = wide

    def size(self, value):
        """A narrow integer has another behind it, which spoils it if it is read as a wide one."""
        return byref(c_long(value)) if self.wide else (c_int * 2)(value, -1)

    def product(self, n, name="dgemm_"):
        """Checks 2AB + 3C, and returns a digest of how it was rounded."""
        real, tolerance = (c_float, 1e-5) if "sgemm" in name else (c_double, 1e-12)
        draw = random.Random(n).random
        a, b, c = ((real * (n * n))(*(draw() for _ in range(n * n))) for _ in range(3))
        expected = [
            2 * sum(map(mul, a[i::n], b[j * n : (j + 1) * n], strict=True)) + 3 * c[i + j * n]
            for j in range(n)
            for i in range(n)
        ]
        if "cblas" in name:
            size = c_long(n)
            self.library[name](102, 111, 111, size, size, size, real(2), a, size, b, size, real(3), c, size)
        else:
            size, alpha, beta, length = self.size(n), byref(real(2)), byref(real(3)), c_size_t(1)
            self.library[name](b"N", b"N", size, size, size, alpha, a, size, b, size, beta, c, size, length, length)
        assert all(abs(got / wanted - 1) < tolerance for got, wanted in zip(c, expected, strict=True))
        return hashlib.sha1(c).hexdigest()

    def answering_file(self):
        """Makes a small call."""
        size, one, c = self.size(1), c_double(1), c_double(0)
        factor, lengths = byref(one), [c_size_t(1)] * 2
        before, after = (
            [b"N", b"N", size, size, size, factor],
            [size, factor, size, factor, byref(c), size, *lengths],
        )
        return first_reader(one, lambda a: self.library.dgemm_(*before, a, *after))

    def solve(self):
        """Checks the pivots too, which have the library's width."""
        a, b, two = (c_double * 4)(1, 2, 3, 4), (c_double * 2)(7, 10), self.size(2)
        integers = (c_long if self.wide else c_int) * 3
        pivots, info = integers(-1, -1, -1), integers(-1, -1, -1)
        self.library.dgesv_(two, self.size(1), a, two, pivots, b, two, info)
        assert ([*b], [*pivots], [*info]) == ([1, 2], [2, 2, -1], [0, -1, -1])

    def eigenvalues(self):
        """By zheevr, which has the most arguments."""
        a, values, two, length = (
            (c_double * 8)(2, 0, 0, 1, 0, -1, 2, 0),
            (c_double * 2)(),
            self.size(2),
            c_size_t(1),
        )
        zero, info = byref(c_double(0)), (c_long if self.wide else c_int)(-1)
        found, vectors, support, *spaces = ((c_double * 200)() for _ in range(6))
        work = [argument for space in spaces for argument in (space, self.size(100))]
        inputs = [b"V", b"A", b"L", two, a, two, zero, zero, two, two, zero]
        self.library.zheevr_(*inputs, found, values, vectors, two, support, *work, byref(info), *[length] * 3)
        assert (info.value, [round(value, 12) for value in values]) == (0, [1, 3])
