"""Calls the modules that are built from blas_user.c. It avoids NumPy, which would bring a BLAS of its own."""

import ctypes
import hashlib
import json
import os
import random
import re
from array import array
from operator import mul
from pathlib import Path

import threadpoolctl


def pointer(values):
    return ctypes.c_void_p(values.buffer_info()[0])


def first_reader(operand, call):
    """Passes a copy of the operand to `call`, and returns the real name of the file whose code read the copy."""
    watcher = ctypes.CDLL(os.environ["FIRST_READER"])
    watcher.watch.restype, watcher.stop_watching.restype = ctypes.c_void_p, ctypes.c_char_p
    data = bytes(operand)
    call(ctypes.c_void_p(watcher.watch(data, ctypes.c_size_t(len(data)))))
    return Path(watcher.stop_watching().decode()).resolve(strict=True).name


class Module:
    def __init__(self, path):
        self.library = ctypes.CDLL(path)
        self.library.first_of_scaled_column.restype = ctypes.c_double

    def product(self, n, interface="cblas"):
        """Checks a product, and returns a digest of how it was rounded."""
        draw = random.Random(n).random
        a, b, c = (array("d", [draw() for _ in range(n * n)]) for _ in range(3))
        getattr(self.library, f"product_by_{interface}")(n, pointer(a), pointer(b), pointer(c))
        # Each column's sum follows from those of A.
        sums = [sum(a[start : start + n]) for start in range(0, n * n, n)]
        for start in range(0, n * n, n):
            assert (
                abs(sum(c[start : start + n]) / sum(map(mul, sums, b[start : start + n], strict=True)) - 1) < 1e-12
            )
        return hashlib.sha1(c).hexdigest()

    def answering_files(self):
        """Makes a small call through each interface."""
        a, b, c = (array("d", [1] * 4) for _ in range(3))
        return [
            first_reader(a, lambda copy, product=product: product(2, copy, pointer(b), pointer(c)))
            for product in [self.library.product_by_cblas, self.library.product_by_fortran]
        ]

    def every_call(self, n):
        """Makes three calls."""
        column = array("d", [2])
        assert self.library.first_of_scaled_column(pointer(column), ctypes.c_double(3)) == 6
        return [self.product(n, interface) for interface in ["cblas", "fortran"]]


def blas_files():
    files = set(re.findall(r"/\S*/lib[^/\s]*(?:blas|blis|mkl)[^/\s]*", Path("/proc/self/maps").read_text()))
    return sorted(file for file in files if "libblastoff" not in file)


def thread_pools():
    return sorted(threadpoolctl.threadpool_info(), key=lambda pool: pool["filepath"])


def show(*values):
    print(json.dumps(values), flush=True)
