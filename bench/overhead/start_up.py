"""How much longer a new process's first large call takes than the driver's start-up and a warm call."""

import ctypes
import multiprocessing
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from bench.common.cases import Case
from bench.common.libraries import OPENBLAS
from bench.common.timing import SPINNING, seconds_of
from bench.device.limits import Device
from bench.device.opencl import OpenCl
from bench.level3.check import Check
from bench.level3.contenders import Blastoff, repeat
from bench.level3.problems import Problem

ROUNDS = 5
TARGET_SECONDS = 0.1


def in_new_process[T](function: Callable[[], T]) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        return child.submit(function).result()


def time_driver(position: tuple[int, int]) -> float:
    SPINNING.begin()  # NumPy has just started its OpenBLAS.
    SPINNING.wait()
    return seconds_of(partial(OpenCl, *position))


def time_calls(library: Path, n: int) -> tuple[float, float]:
    """The first, from loading the library, and a warm one. A program has its arrays and its own BLAS by then."""
    ctypes.CDLL(OPENBLAS)
    SPINNING.begin()
    problem = Problem(Case("dgemm", n, n, n))
    check = Check(problem)
    with tempfile.TemporaryDirectory() as scratch:
        SPINNING.wait()
        start = time.perf_counter()
        ours = Blastoff(library, Path(scratch))
        ours.bind(problem)()
        first = time.perf_counter() - start
        if not check.passes():
            raise RuntimeError("blastoff is WRONG")
        warm = statistics.median(repeat(ours, problem, 3, 0))
        records = ours.log.new_calls()
    if {record["route"] for record in records} != {"gpu"}:
        raise RuntimeError(f"not every call was offloaded: {[record['reason'] for record in records]}")
    return first, warm


def compare(library: Path, n: int, device: Device) -> None:
    driver, calls = partial(time_driver, device.position), partial(time_calls, library, n)
    in_new_process(calls)  # It fills the cache.
    rounds = [(in_new_process(driver), *in_new_process(calls)) for _ in range(ROUNDS)]
    titles = ["the driver alone", "the first call, from loading blastoff", "a warm call"]
    medians = []
    for title, times in zip(titles, zip(*rounds, strict=True), strict=True):
        medians.append(statistics.median(times))
        print(f"{title}: {medians[-1]:.3f} s ({min(times):.3f} to {max(times):.3f})")
    excess = medians[1] - medians[0] - medians[2]
    verdict = "met" if excess <= TARGET_SECONDS else "MISSED"
    print(f"excess: {excess:+.3f} s; target {TARGET_SECONDS} s {verdict}. The log has every call on the device.")
