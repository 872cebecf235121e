"""Level 3 from host memory to host memory: every contender on the same arrays, timed and then checked."""

import argparse
import statistics
import tempfile
from pathlib import Path

from bench.common.cases import Case
from bench.common.libraries import SHIM
from bench.common.timing import SLOW_SECONDS, SPINNING
from bench.device.limits import Device
from bench.level3.check import Check
from bench.level3.contenders import Blastoff, Contender, repeat
from bench.level3.peers import PEERS, Peers, load_peers
from bench.level3.problems import Problem
from bench.results.recorder import Recorder
from bench.results.result import Result
from testkit.log import CallLog


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--tiles", nargs="+", type=int, default=[2048, 4096, 8192], metavar="N", help="NVBLAS's")
    about = "dgemm and sgemm by default, since it compiles for seconds for each"
    parser.add_argument("--clblast-routines", nargs="+", default=["dgemm", "sgemm"], metavar="NAME", help=about)
    about = "how long each contender repeats a case; a peer is timed at least twice, unless a call takes 0.5 s"
    parser.add_argument("--seconds", type=float, default=0.06, help=about)
    about = "time even a losing peer, if its call should take less than this"
    parser.add_argument("--keep-peers", type=float, default=0.0, metavar="SECONDS", help=about)


def options_of(problem: Problem) -> str:
    case = problem.case
    words = {
        f"alpha={case.alpha:g}": case.alpha != 1,
        f"beta={case.beta:g}": case.beta != 0 and not case.in_place,
        "fresh": problem.is_fresh,
        "huge": case.huge_pages,
    }
    return " ".join([case.interface, problem.flags, *(word for word, applies in words.items() if applies)])


def time_blastoff(ours: Contender, log: CallLog, problem: Problem, check: Check, seconds: float) -> Result:
    """The median of at least three calls after a first, or one if they are slow."""
    case = problem.case
    times, records = repeat(ours, problem, 1, 0), log.new_calls()
    start_up_seconds = sum(record.get("start_up_seconds", 0) for record in records)
    is_slow = times[0] - start_up_seconds > SLOW_SECONDS
    if start_up_seconds:  # A calibration times the CPU too.
        SPINNING.begin()
    SPINNING.wait()
    times, records = repeat(ours, problem, 1 if is_slow else 3, seconds), log.new_calls()
    if any(record["route"] != "gpu" for record in records):
        SPINNING.begin()
    median, sizes = statistics.median_low(times), list(case.extents)
    result = Result("host", case.routine, case.shape_class, sizes, options_of(problem), median, check.passes())
    result.note_route(records)
    if (share := sum(record["seconds"] for record in records) / sum(times)) < 0.8:
        result.notes.append(f"{share:.0%} inside the library")
    return result


def compare(cases: list[Case], arguments: argparse.Namespace, device: Device, recorder: Recorder) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        ours = Blastoff(arguments.build / SHIM, Path(scratch))
        peers = Peers(load_peers(arguments, device, Path(scratch)), arguments)
        for case in recorder.within_budget("From pageable host memory to host memory, warm", cases):
            peers.warm_up(case)
            problem = Problem(case)
            with problem.with_diagonal():
                check = Check(problem)
                result = time_blastoff(ours, ours.log, problem, check, arguments.seconds)
                peers.time(problem, check, result)
            device.add_limits(result, case)
            recorder.add(result)
