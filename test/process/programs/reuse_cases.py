"""Calls whose matrix is thin or kept, checked against NumPy's own loops in higher precision.

Usage: reuse_cases.py thin|wide PRECISIONS [SEED]. It prints a digest of every result.
"""

import hashlib
import itertools
import sys

import numpy as np
from scipy.linalg import get_blas_funcs, get_lapack_funcs

KEPT_BYTES = 4 << 20


class Cases:
    def __init__(self, kind, seed):
        self.dtype = np.dtype(kind)
        self.rng = np.random.default_rng(seed)
        self.order = int((KEPT_BYTES / self.dtype.itemsize) ** 0.5) + int(self.rng.integers(5, 90))
        self.digest = hashlib.sha1()
        self.alpha, self.beta = (0.5 - 2j, 3 + 1j) if self.dtype.kind == "c" else (0.5, 3)

    def random(self, *shape):
        values = self.rng.uniform(-1, 1, (2, *shape))
        return np.asfortranarray(values[0] + 1j * values[1] if self.dtype.kind == "c" else values[0], self.dtype)

    def blas(self, name):
        if self.dtype.kind != "c":
            name = name.replace("he", "sy")
        return get_blas_funcs(name, dtype=self.dtype)

    def lapack(self, name):
        return get_lapack_funcs(name, dtype=self.dtype)

    def thrice(self, call):
        """A matrix that is kept is uploaded, then hashed, then tracked. The bits must not show which."""
        first, *others = (call() for _ in range(3))
        assert all(first.tobytes() == other.tobytes() for other in others)
        self.digest.update(first.tobytes())
        return first

    def require_product(self, a, x, expected, label):
        """A few columns of A X, within a small part of the bound on a sum's error."""
        x, expected = (np.reshape(each, (len(each), -1)) for each in (x, expected))
        some = np.unique([0, x.shape[1] // 2, x.shape[1] - 1])
        wide = np.result_type(self.dtype, np.longdouble if self.dtype.char in "dD" else float)
        error = np.abs(np.einsum("ij,jk->ik", a.astype(wide), x[:, some].astype(wide)) - expected[:, some])
        bound = np.einsum("ij,jk->ik", np.abs(a), np.abs(x[:, some])) + np.abs(expected[:, some])
        assert (error <= 100 * np.finfo(self.dtype).eps * bound).all(), label

    def triangle(self, lower, unit):
        """What is passed, with NaN wherever nothing may be read, and what that stands for."""
        n = self.order
        meant = (np.tril if lower else np.triu)(self.random(n, n) / n**0.5 / 4)
        meant[np.diag_indices(n)] = 1 if unit else self.random(n) / 4 + 1
        is_read = (np.tril if lower else np.triu)(np.ones((n, n), bool), unit * (-1 if lower else 1))
        return np.asfortranarray(np.where(is_read, meant, np.nan), self.dtype), meant

    def general(self, columns):
        a = (
            self.random(self.order * 4 + 3, self.order * 3)[:, 1:]
            if columns > 8
            else self.random(self.order + 70, self.order)
        )
        for op in range(3):
            meant = apply(op, a)
            x, y = self.random(meant.shape[1], columns), self.random(meant.shape[0], columns)
            got = self.thrice(lambda: self.blas("gemm")(self.alpha, a, x, self.beta, y, trans_a=op))  # noqa: B023
            self.require_product(
                self.alpha * meant, x, got - self.beta * y.astype(np.clongdouble), ("gemm", op, columns)
            )
        x = self.random(len(a), columns)
        got = self.thrice(lambda: self.blas("gemm")(1, x, a, trans_a=2))
        self.require_product(a.T, x.conj(), got.T, ("gemm from the right", columns))

    def vectors(self):
        a = self.random(self.order + 70, self.order)
        for op, step in [(0, 1), (1, 3), (2, 1)]:
            meant = apply(op, a)
            x, y = self.random(meant.shape[1] * step), self.random(meant.shape[0] * step)
            options = {"trans": op, "incx": step, "incy": step}
            got = self.thrice(lambda: self.blas("gemv")(self.alpha, a, x, self.beta, y, **options))  # noqa: B023
            self.require_product(
                self.alpha * meant, x[::step], (got - self.beta * y.astype(np.clongdouble))[::step], ("gemv", op)
            )
            assert step == 1 or (got[1::step] == y[1::step]).all()

    def hermitian(self, columns):
        for lower in (0, 1):
            a, half = self.triangle(lower, 0)
            meant = half + half.conj().T
            meant[np.diag_indices(self.order)] = half.diagonal().real
            x = self.random(self.order, columns)
            call = lambda: self.blas("hemm")(1, a, x, lower=lower)  # noqa: B023, E731
            if columns == 1:
                call = lambda: self.blas("hemv")(1, a, x[:, 0], lower=lower)  # noqa: B023, E731
            self.require_product(meant, x, self.thrice(call), ("hermitian", lower, columns))

    def triangular(self, columns, lower, op, unit):
        a, meant = self.triangle(lower, unit)
        meant, x, label = apply(op, meant), self.random(self.order, columns), (columns, lower, op, unit)
        for name in ["m", "s"]:
            if columns == 1:
                got = self.thrice(lambda: self.blas(f"tr{name}v")(a, x[:, 0], lower=lower, trans=op, diag=unit))  # noqa: B023
            else:
                got = self.thrice(lambda: self.blas(f"tr{name}m")(2, a, x, lower=lower, trans_a=op, diag=unit)) / 2  # noqa: B023
            self.require_product(meant, *((x, got) if name == "m" else (got, x)), (name, label))
        got = self.thrice(lambda: self.lapack("trtrs")(a, x, lower=lower, trans=op, unitdiag=unit)[0])
        self.require_product(meant, got, x, ("trtrs", label))

    def infinity_stays_in_its_triangle(self):
        a, _ = self.triangle(1, 0)
        x = self.random(self.order)
        x[200] = np.inf
        assert (np.isfinite(self.blas("trmv")(a, x, lower=1)) == (np.arange(self.order) < 200)).all()

    def factors(self, columns):
        b = self.random(self.order, columns)
        for lower in (0, 1):
            factor, meant = self.triangle(lower, 0)
            factor[np.diag_indices(self.order)] = meant[np.diag_indices(self.order)] = meant.diagonal().real
            meant = meant if lower else meant.conj().T
            x = self.thrice(lambda: self.lapack("potrs")(factor, b, lower=lower)[0])  # noqa: B023
            self.require_product(meant, times(meant.conj().T, x), b, ("potrs", lower))
        (_, low), (_, up) = self.triangle(1, 1), self.triangle(0, 0)
        both = np.asfortranarray(np.tril(low, -1) + up)
        pivots = self.rng.integers(np.arange(self.order), self.order).astype(np.int32)
        rows = np.arange(self.order)
        for row, other in enumerate(pivots):
            rows[[row, other]] = rows[[other, row]]
        x = self.thrice(lambda: self.lapack("getrs")(both, pivots, b)[0])
        self.require_product(low, times(up, x), b[rows], "getrs")
        x = self.thrice(lambda: self.lapack("getrs")(both, pivots, b, trans=2)[0])
        self.require_product(up.conj().T, times(low.conj().T, x[rows]), b, "getrs of the adjoint")

    def thin(self):
        self.vectors()
        for columns in (1, 3, 13, 29):
            self.general(columns)
        for columns in (1, 5):
            self.hermitian(columns)
            self.factors(columns)
        for number, (lower, op) in enumerate(itertools.product((0, 1), range(3))):
            self.triangular(1 + number % 4 // 3 * 6, lower, op, number // 2 % 2)
        self.infinity_stays_in_its_triangle()

    def wide(self):
        columns = 70
        a, x = self.random(self.order + 70, self.order), self.random(self.order, columns)
        self.require_product(a, x, self.thrice(lambda: self.blas("gemm")(1, a, x)), "gemm")
        self.require_product(a, x, self.thrice(lambda: self.blas("gemm")(1, x, a, trans_a=1, trans_b=1)).T, "gemm")
        deep = self.random(90, self.order**2 // 80)
        square = self.thrice(lambda: self.blas("syrk")(1, deep))
        self.require_product(deep, deep.T, square + np.triu(square, 1).T, "syrk")
        self.hermitian(columns)
        self.triangular(columns, 1, 0, 0)
        self.triangular(columns, 1, 2, 1)
        self.factors(columns)


def apply(op, a):
    return [a, a.T, a.conj().T][op]


def times(a, x):
    return np.einsum("ij,jk->ik", a.astype(np.result_type(a, float)), x)


if __name__ == "__main__":
    for kind in sys.argv[2]:
        cases = Cases(kind, int(sys.argv[3]) if len(sys.argv) > 3 else 0)
        getattr(cases, sys.argv[1])()
        print(cases.digest.hexdigest())
