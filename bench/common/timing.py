"""Timing calls, and keeping one contender's threads out of the next one's way."""

import time

from bench.level3.contenders import Call, Contender
from bench.level3.problems import Problem

SETTLE_SECONDS = 0.15  # OpenBLAS's threads spin for about this long after a call.
SLOW_SECONDS = 0.5
MOST_CALLS = 41


class Spinning:
    """Other work can be done while the threads settle, so only what is left of the time is slept."""

    def __init__(self) -> None:
        self.ends = 0.0

    def begin(self) -> None:
        self.ends = time.perf_counter() + SETTLE_SECONDS

    def wait(self) -> None:
        time.sleep(max(self.ends - time.perf_counter(), 0))


SPINNING = Spinning()


def seconds_of(call: Call) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def repeat(contender: Contender, problem: Problem, least_calls: int, seconds: float) -> list[float]:
    """The time allowed includes resetting the output, which spoils the last result and stops values drifting."""
    times: list[float] = []
    deadline = time.perf_counter() + seconds
    while len(times) < least_calls or (len(times) < MOST_CALLS and time.perf_counter() < deadline):
        if not times or problem.is_fresh or problem.case.reads_output:
            problem.reset_output()
        times.append(seconds_of(contender.bind(problem)))
    return times
