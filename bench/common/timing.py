"""Timing calls, and keeping one contender's threads out of the next one's way."""

import time

from testkit.calls import Call

SETTLE_SECONDS = 0.15  # OpenBLAS's threads spin for about this long after a call.
SLOW_SECONDS = 0.5


class Spinning:
    """The time for which OpenBLAS's threads still spin. Other work may fill it, and wait() sleeps for the rest."""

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
