"""The table of GEMM kernels on resident data: blastoff's variants beside cuBLAS and CLBlast."""

import argparse
import statistics
from collections.abc import Callable
from functools import partial

from bench.common.cases import Case
from bench.common.libraries import load_available
from bench.common.table import print_row
from bench.common.timing import seconds_of
from bench.device.limits import Device
from bench.level3.check import Check
from bench.level3.problems import Problem
from bench.level3.resident_peers import Cublas, ResidentClblast
from bench.results.report import shown, teraflops

Peer = Cublas | ResidentClblast
CALLS = 7  # As in resident.cpp.


def peer_rate(peer: Peer, case: Case) -> float:
    """Zero if it does not take the case, or fails."""
    if not peer.takes(case):
        return 0.0
    problem = Problem(case)
    problem.reset_output()
    try:
        with peer.resident(problem) as call:
            call()
            seconds = statistics.median(seconds_of(call) for _ in range(CALLS))
    except OSError as error:
        print(f"{peer.name} failed at {case.routine} {case.n}: {error}")
        return 0.0
    if not Check(problem).passes():
        print(f"{peer.name} is wrong at {case.routine} {case.n}")
        return 0.0
    return case.flops / seconds


def compare(sizes: list[int], arguments: argparse.Namespace, device: Device) -> None:
    """The device's kernels have been timed at these sizes."""
    clblast = partial(ResidentClblast, device.position, arguments.clblast_routines)
    makers: dict[str, Callable[[], Peer]] = {"cuBLAS": Cublas, "CLBlast": clblast}
    peers = load_available(makers, arguments.peers)
    print_row("kernel", ["n", "blastoff", "peak", *(title for peer in peers for title in (peer.name, "ratio"))])
    for precision in dict.fromkeys(kernel["precision"] for kernel in device.kernels):
        for index, n in enumerate(sizes):
            case = Case(f"{precision}gemm", n, n, n)
            rates = [peer_rate(peer, case) for peer in peers]
            for kernel in device.kernels:
                if kernel["precision"] == precision:
                    ours = kernel["flops"][index]
                    cells = [str(n), teraflops(ours), teraflops(kernel["peak_flops"])]
                    for rate in rates:
                        cells += [teraflops(rate), shown(rate and ours / rate, "{:.2f}x")]
                    print_row(f"{case.routine} {kernel['name']}", cells)
