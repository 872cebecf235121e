"""Level 3 from host memory to host memory: every contender on the same arrays, timed and then checked."""

import argparse
import statistics
import tempfile
from pathlib import Path

from cases import Case
from check import Check
from contenders import Blastoff
from peers import PEERS, Peers, load_peers
from problems import Problem
from recorder import Recorder
from resident import Device
from results import Result
from timing import SLOW_SECONDS, Spinning, repeat


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--tiles", nargs="+", type=int, default=[2048, 4096, 8192], metavar="N", help="NVBLAS's")
    parser.add_argument(
        "--clblast-routines",
        nargs="+",
        default=["dgemm", "sgemm"],
        metavar="NAME",
        help="dgemm and sgemm by default, since it compiles for seconds for each",
    )
    parser.add_argument(
        "--seconds",
        type=float,
        default=0.06,
        help="how long each contender repeats a case; a peer that takes longer is timed once",
    )


def options_of(problem: Problem) -> str:
    case = problem.case
    words = {
        f"alpha={case.alpha:g}": case.alpha != 1,
        f"beta={case.beta:g}": case.beta != 0 and not case.in_place,
        "fresh": problem.is_fresh,
        "huge": case.huge_pages,
    }
    return " ".join([case.interface, problem.flags, *(word for word, applies in words.items() if applies)])


def time_blastoff(ours: Blastoff, problem: Problem, check: Check, seconds: float, spinning: Spinning) -> Result:
    """The median of at least three calls after a first, or one if they are slow."""
    case = problem.case
    repeat(ours, problem, 1, 0)
    first = ours.log.new_calls()[-1]
    start_up_seconds = first.get("start_up_seconds", 0)
    if start_up_seconds:  # A calibration times the CPU too.
        spinning.begin()
    spinning.wait()
    times = repeat(ours, problem, 1 if first["seconds"] - start_up_seconds > SLOW_SECONDS else 3, seconds)
    if first["route"] != "gpu":
        spinning.begin()
    median = statistics.median_low(times)
    sizes = list(case.extents)
    result = Result("host", case.routine, case.shape_class, sizes, options_of(problem), median, check.passes())
    result.note_route(ours.log.new_calls())
    return result


def compare(cases: list[Case], arguments: argparse.Namespace, device: Device, recorder: Recorder) -> None:
    spinning = Spinning()
    with tempfile.TemporaryDirectory() as scratch:
        ours = Blastoff(arguments.build.resolve() / "lib/libblastoff.so", Path(scratch))
        peers = Peers(load_peers(arguments, device, Path(scratch)), arguments.seconds)
        for case in recorder.within_budget("From pageable host memory to host memory, warm", cases):
            if peers.warm_up(case):
                spinning.begin()
            problem = Problem(case)
            with problem.with_diagonal():
                check = Check(problem)
                result = time_blastoff(ours, problem, check, arguments.seconds, spinning)
                if peers.time(problem, check, result):
                    spinning.begin()
            device.add_limits(result, case)
            recorder.add(result)
