"""Memory for operands, filled and copied by every core so that set-up takes little time beside the calls."""

import mmap
from typing import Any

import numpy as np
from bench.common.cases import Case, Shape
from testkit.calls import Array
from testkit.products import POOL, THREADS

MALLOC_OFFSET = 16  # Where glibc puts a large block within its first page.
RANDOM_CHUNK = 1 << 18
THREADED_COPY_BYTES = 4 << 20


def allocate(case: Case, rows: int, cols: int) -> Array:
    """Untouched, pageable, column-major memory, as malloc gives it."""
    memory = mmap.mmap(-1, rows * cols * case.dtype.itemsize + MALLOC_OFFSET, mmap.MAP_PRIVATE)
    if case.huge_pages:
        memory.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(memory, case.dtype, offset=MALLOC_OFFSET).reshape((rows, cols), order="F")


def reals_of(matrix: Array) -> Array:
    return matrix.ravel(order="F").view(matrix.real.dtype)


def randomize(matrix: Array, scale: float = 1.0, seed: int = 0) -> Array:
    """Uniform within about scale / 2 of zero, but never tiny, which would send a kernel down a slower path."""
    reals = reals_of(matrix)

    def fill(start: int) -> None:
        part = reals[start : start + RANDOM_CHUNK]
        np.random.default_rng([seed, start]).random(out=part, dtype=part.dtype)
        part -= 0.5
        part += np.copysign(2.0**-10, part)
        part *= scale

    list(POOL.map(fill, range(0, len(reals), RANDOM_CHUNK)))
    return matrix


def copy_matrix(target: Array, source: Array) -> None:
    if source.nbytes < THREADED_COPY_BYTES:
        np.copyto(target, source)
    else:
        list(POOL.map(np.copyto, np.array_split(target, THREADS, axis=1), np.array_split(source, THREADS, axis=1)))


class Arena:
    """Touched random memory, at whose start one operand of every case lies. It grows as needed."""

    def __init__(self, seed: int, scale: float = 1.0) -> None:
        self.seed = seed
        self.scale = scale
        self.reals: dict[tuple[np.dtype[Any], bool], Array] = {}

    def matrix(self, case: Case, shape: Shape) -> Array:
        count, key = shape[0] * shape[1], (np.finfo(case.dtype).dtype, case.huge_pages)
        if key not in self.reals or self.reals[key].nbytes < count * case.dtype.itemsize:
            capacity = 1 << (count - 1).bit_length()
            self.reals[key] = reals_of(randomize(allocate(case, capacity, 1), self.scale, self.seed))
        return self.reals[key].view(case.dtype)[:count].reshape(shape, order="F")
