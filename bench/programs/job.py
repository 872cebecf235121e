"""What a job is, and where it gets its sizes and data."""

import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array = NDArray[Any]
Results = dict[str, ArrayLike]  # They must not depend on the signs or the order of eigenvectors and the like.
PARTS = 16  # The count is fixed, so that the data do not depend on the machine.


class Inputs:
    """Seeded sizes and matrices. They are made quickly, as that time is part of the job's."""

    def __init__(self, name: str, seed: int, scale: float) -> None:
        self.rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
        self.scale = scale
        self.sizes: list[int] = []

    def size(self, nominal: int) -> int:
        """Within 3% of the scaled size, and never a power of two, which suits a GPU unusually well."""
        size = max(round(nominal * self.scale * self.rng.uniform(0.97, 1.03)), 3)
        self.sizes.append(size + (size.bit_count() == 1))
        return self.sizes[-1]

    def matrix(self, rows: int, cols: int, bound: float = 1.0, dtype: DTypeLike = np.float64) -> Array:
        """Uniform within the bound of zero."""

        def fill(part: Array, rng: np.random.Generator) -> None:
            rng.random(out=part, dtype=part.dtype)
            part -= 0.5
            part *= 2 * bound

        result = np.empty((rows, cols), dtype)
        with ThreadPoolExecutor() as pool:
            list(pool.map(fill, np.array_split(result, PARTS), self.rng.spawn(PARTS)))
        return result

    def symmetric(self, n: int) -> Array:
        """An indefinite Hankel matrix, which needs no slow transposition."""
        return sliding_window_view(self.rng.uniform(-1, 1, 2 * n - 1), n).copy()

    def covariance(self, n: int) -> Array:
        """A positive definite Toeplitz matrix, with a condition number of several hundred."""
        by_lag = 1 / (1 + np.abs(np.arange(1 - n, n)) / self.rng.uniform(4.5, 5.5))
        return sliding_window_view(by_lag, n)[::-1].copy()


def sketch(*factors: Array) -> Array:
    """The factors' product times a fixed vector. It is cheap, yet depends on every element."""
    vector = np.linspace(1, 2, factors[-1].shape[1], dtype=factors[-1].dtype)
    for factor in reversed(factors):
        vector = factor @ vector
    return vector


Function = Callable[[Inputs], Results]


@dataclass(frozen=True)
class Job:
    """As a decorator, it adds a function to JOBS."""

    needs: str = "numpy"
    tolerance: float = 1e-6  # This is relative to a result's largest element.
    one_blas_thread: bool = False
    by_default: bool = True

    def __call__(self, function: Function) -> Function:
        JOBS[function.__name__] = self, function
        return function


JOBS: dict[str, tuple[Job, Function]] = {}
