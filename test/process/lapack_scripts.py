"""The beginnings of Python scripts that call LAPACK, directly or through NumPy and SciPy."""

import pytest

FORTRAN_CALLS = """
import ctypes, numpy as np
ctypes.CDLL(LIBRARY, ctypes.RTLD_GLOBAL)
def call(name, *arguments):
    info = np.full(2, 77, INTEGER)
    arrays = [np.array(a, INTEGER) if isinstance(a, int) else a for a in [*arguments, info]]
    ctypes.CDLL(None)[name](*(a if isinstance(a, bytes) else ctypes.c_void_p(a.ctypes.data) for a in arrays))
    assert info[1] == 77
    return info[0]
a = np.asfortranarray(np.random.default_rng(0).normal(size=(150, 150)))
pivots, tau, work = np.zeros(150, INTEGER), np.zeros(150), np.zeros(150)
"""
WIDTHS = pytest.mark.parametrize(
    ("library", "integer"), [("libopenblas.so.0", "i4"), ("libopenblas64.so.0", "i8")], ids=["narrow", "wide"]
)


def fortran_calls(library, integer):
    return f"LIBRARY, INTEGER = '{library}', '{integer}'" + FORTRAN_CALLS


MATRICES = """
import numpy as np, pytest
rng = np.random.default_rng(0)
def draw(*shape):
    return rng.normal(size=(*shape, 2 if KIND in "FD" else 1)).astype(KIND.lower()).view(KIND)[..., 0]
def times(left, right):
    return np.einsum("ij,jk", left, right)
def assert_close(ours, theirs):
    assert abs(ours - theirs).max() < 3000 * np.finfo(KIND).eps * abs(theirs).max()
tall, x, identity = draw(200, 140), draw(140, 3), np.eye(140, dtype=KIND)
square, definite = rng.permutation(tall[:140] + 30 * identity), times(tall.conj().T, tall) + 100 * identity
"""
