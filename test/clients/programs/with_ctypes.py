import ctypes
import random
from math import isclose

n = 40
blas, lapack = ctypes.CDLL("libblas.so.3"), ctypes.CDLL("liblapack.so.3")
Matrix = ctypes.c_double * (n * n)
COLUMN_MAJOR, AS_IS = 102, 111


def check(left, right, expected):
    for i in range(n):
        for j in range(n):
            element = sum(left[i + k * n] * right[k + j * n] for k in range(n))
            assert isclose(element, expected[i + j * n], abs_tol=1e-9)


random.seed(1)
a, b, c = (Matrix(*(random.random() for _ in range(n * n))) for _ in range(3))
blas.cblas_dgemm(COLUMN_MAJOR, AS_IS, AS_IS, n, n, n, ctypes.c_double(1), a, n, b, n, ctypes.c_double(0), c, n)
check(a, b, c)

size, info, solution = ctypes.byref(ctypes.c_int(n)), ctypes.c_int(-1), Matrix(*b)
lapack.dgesv_(size, size, Matrix(*a), size, (ctypes.c_int * n)(), solution, size, ctypes.byref(info))
assert info.value == 0
check(a, solution, b)
print("ok ctypes")
