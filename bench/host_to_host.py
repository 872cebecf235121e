"""The main table: every contender on the same arrays, checked and then timed."""

import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from contenders import Blastoff, Contender
from problems import Case, Problem

# Going by its speed at the previous size, a peer is dropped if it would be hopeless, or slow while under half as
# fast as another.
SLOW_SECONDS = 0.5
HOPELESS_SECONDS = 10.0
# OpenBLAS's threads spin for a while after a call, which would slow the next contender.
SETTLE_SECONDS = 0.15


@dataclass
class Timing:
    seconds: float
    right: bool


def time_contender(contender: Contender, problem: Problem) -> Timing:
    """One call to warm up and check, then the median of at least 3 calls and 0.25 s. A slow one is timed once."""

    def timed_call() -> float:
        call = contender.bind(problem)
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    problem.prepare_check()
    timed_call()
    right = problem.is_right()
    time.sleep(SETTLE_SECONDS)
    times: list[float] = []
    while len(times) < (1 if sum(times) > SLOW_SECONDS else 3) or (sum(times) < 0.25 and len(times) < 41):
        problem.prepare_timing()
        times.append(timed_call())
    return Timing(statistics.median_low(times), right)


def compare(
    cases: Iterable[Case], ours: Blastoff, peers: list[Contender], limit: Callable[[Problem], float]
) -> bool:
    """Prints the table, and returns whether blastoff was right. Of the peers of one name, the best counts."""
    names = list(dict.fromkeys(peer.name for peer in peers))
    print("".join(f"{title:>10}" for title in ["routine", "      size", "blastoff", *names, "limit", "vs best"]))
    previous: dict[str, dict[Contender, float]] = {}
    all_right = True
    for case in cases:
        problem = Problem(case)
        timing = time_contender(ours, problem)
        our_rate = problem.flops / timing.seconds
        notes = [] if ours.last_route() == "gpu" else ["blastoff stayed on the CPU"]
        if not timing.right:
            notes.append("blastoff is WRONG")
            all_right = False

        rates = previous.setdefault(case.routine, {})
        leader = max(rates.values(), default=0.0)
        best: dict[str, float] = {}
        for peer in peers:
            patience = SLOW_SECONDS if rates.get(peer, 0.0) < leader / 2 else HOPELESS_SECONDS
            if peer in rates and problem.flops / rates[peer] > patience:
                continue
            try:
                timing = time_contender(peer, problem)
            except AttributeError:
                continue
            rates[peer] = problem.flops / timing.seconds
            if timing.right:
                best[peer.name] = max(best.get(peer.name, 0.0), rates[peer])
            else:
                notes.append(f"{peer.name} is wrong")

        cells = [
            f"{rate / 1e12:.3g}" if rate else "-" for rate in [our_rate, *map(best.get, names), limit(problem)]
        ]
        ratio = f"{our_rate / max(best.values()):.2f}x" if best else "-"
        print(
            "".join(f"{cell:>10}" for cell in [case.routine, f" {case.shape}", *cells, ratio]), *notes, flush=True
        )
    return all_right
