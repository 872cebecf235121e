"""Times the peers, less those that would take long and cannot be the best."""

import argparse
import ctypes
import statistics
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench.common.cases import SQUARE_CLASSES, Case
from bench.common.libraries import OPENBLAS, load_available
from bench.common.timing import SLOW_SECONDS, SPINNING
from bench.device.limits import Device
from bench.level3.check import Check
from bench.level3.clblast import Clblast
from bench.level3.contenders import Blas, Contender, Nvblas, repeat
from bench.level3.problems import Problem
from bench.results.result import Result

PEERS = ["OpenBLAS", "NVBLAS", "CLBlast", "cuBLAS"]  # cuBLAS is only for resident data.
WARM_UP_SIZE = 1024
PATIENCE_SECONDS = 0.3


def load_peers(arguments: argparse.Namespace, device: Device, scratch: Path) -> list[Contender]:
    """The likeliest winner of a large case comes first, since the first is never dropped."""
    tiles = sorted(set(arguments.tiles), reverse=True)
    makers: dict[str, Callable[[], Contender]] = {
        **{f"NVBLAS/{tile}": partial(Nvblas, tile, tiles, scratch) for tile in tiles},
        "CLBlast": partial(Clblast, device.position, arguments.clblast_routines),
        "OpenBLAS": lambda: Blas("OpenBLAS", ctypes.CDLL(OPENBLAS)),
    }
    return load_available(makers, arguments.peers)


class Peers:
    def __init__(self, peers: list[Contender], arguments: argparse.Namespace) -> None:
        self.peers = peers
        self.seconds: float = arguments.seconds
        self.keep_seconds: float = arguments.keep_peers
        # Keys are a peer's name and a routine.
        self.warm: set[tuple[str, str]] = set()
        self.best_rates: dict[tuple[str, str], float] = {}
        self.far_behind: set[tuple[str, str]] = set()  # At its last square size.

    def warm_up(self, case: Case) -> None:
        """On a small problem, once for each routine."""
        cold = [peer for peer in self.peers if peer.takes(case) and (peer.name, case.routine) not in self.warm]
        size = min(WARM_UP_SIZE, max(case.extents))
        for peer in cold:
            problem = Problem(replace(case, m=size, n=size, k=size, fresh_output=False))
            on_cpu = peer.name == "OpenBLAS"
            with problem.with_diagonal():
                times = repeat(peer, problem, 3 if on_cpu else 1, 0)
            if on_cpu:  # A small problem says little of a GPU's rate.
                self.best_rates[peer.name, case.routine] = problem.case.flops / min(times)
            self.warm.add((peer.name, case.routine))
            SPINNING.begin()

    def is_dropped(self, peer: Contender, case: Case, to_beat: float) -> bool:
        key = peer.name, case.routine
        if key not in self.best_rates:
            return False
        predicted = case.flops / self.best_rates[key]
        was_far_behind = case.shape_class in SQUARE_CLASSES and key in self.far_behind
        return predicted > max(to_beat, self.keep_seconds) and (was_far_behind or predicted > PATIENCE_SECONDS)

    def time(self, problem: Problem, check: Check, result: Result) -> None:
        """Adds the peers' times to the result."""
        case, times = problem.case, result.peer_seconds
        for peer in (peer for peer in self.peers if peer.takes(case)):
            if times and self.is_dropped(peer, case, min(times.values())):
                result.dropped_peers.append(peer.name)
                continue
            calls = repeat(peer, problem, 1, self.seconds)
            if len(calls) == 1 and calls[0] < SLOW_SECONDS:  # One call could be an unlucky one.
                calls += repeat(peer, problem, 1, 0)
            SPINNING.begin()
            seconds, key = statistics.median_low(calls), (peer.name, case.routine)
            if check.passes():
                times[peer.name] = seconds
                self.best_rates[key] = max(self.best_rates.get(key, 0.0), case.flops / seconds)
            else:
                result.notes.append(f"{peer.name} is wrong")
        if case.shape_class in SQUARE_CLASSES:
            self.far_behind -= {(name, case.routine) for name in times}
            self.far_behind |= {(name, case.routine) for name in times if times[name] > 2 * min(times.values())}
