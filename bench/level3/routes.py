"""How well mode auto chooses, over seeded random level-3 calls that calibration never saw."""

import argparse
import ctypes
import dataclasses
import itertools
import json
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from bench.common.cases import ROUTINES, Case
from bench.common.libraries import OPENBLAS, own_blastoff
from bench.common.timing import seconds_of
from bench.level3.contenders import Blas
from bench.level3.problems import Problem

# Some releases of OpenBLAS reject valid arguments to gemmt, or crash.
CPU_ROUTINES = [routine for routine in ROUTINES if routine[1:] != "gemmt"]
ROUTES = ("gpu", "cpu", "auto")


def random_case(generator: random.Random, largest: int) -> Case:
    routine = generator.choice(CPU_ROUTINES)
    m, n, k = (round(8 * (largest / 8) ** generator.random()) for _ in range(3))
    if generator.random() < 0.15:
        m = k = n
    transposes = generator.choice("NT") + generator.choice("NT")
    side, uplo, beta = generator.choice("LR"), generator.choice("LU"), generator.choice([0.0, 1.0])
    return Case(routine, m, n, k, transposes, side, uplo, beta, huge_pages=True, diagonal="U")


def reduced(case: Case, most_flops: float) -> Case:
    """A part of a call that would keep the CPU too long. Its time is scaled up by the work."""
    while case.flops > most_flops:
        m, n, k = (max(min(size, 512), size * 7 // 8) for size in (case.m, case.n, case.k))
        case = dataclasses.replace(case, m=m, n=n, k=k)
    return case


def median_seconds(blas: Blas, problem: Problem) -> float:
    """The median of a few calls after a first. A long call is timed once. Results are left to the tests."""
    problem.reset_output()
    call = blas.bind(problem)
    times: list[float] = []
    while len(times) < 1 + (sum(times) < 0.03) or (len(times) < 12 and sum(times) < 0.008):
        times.append(seconds_of(call))
    return statistics.median_low(times[1:] or times)


def calibrate(auto: Blas, cache: Path) -> Path:
    """Makes calls until the library has calibrated, and returns a file that joins the profile's parts."""
    problem = Problem(Case("dgemm", 2048, 2048, 2048))
    call = auto.bind(problem)
    start = time.perf_counter()
    while not list(cache.glob("profile-cpu-*")):
        before = time.perf_counter()
        call()
        if before - start > 60:
            raise SystemExit("No profile was made. Is there a device?")
    print(f"The call that calibrated took {time.perf_counter() - before:.2f} s. It was {before - start:.2f} s in.")
    whole = cache / "whole.json"
    parts = [json.loads(part.read_text()) for part in cache.glob("profile-*")]
    whole.write_text(json.dumps({key: value for part in parts for key, value in part.items()}))
    return whole


def explained(build: Path, profile: Path, problem: Problem) -> dict[str, Any]:
    sizes = [str(argument) for argument in problem.arguments() if isinstance(argument, int)]
    flags = problem.flags
    options = ["--json", f"--profile={profile}", f"--flags={flags}", f"--beta={problem.case.beta}"]
    command = [str(build / "bin/blastoff"), "explain", *options]
    answer = json.loads(subprocess.check_output([*command, problem.case.routine, *sizes]))
    return {"call": " ".join([problem.case.routine, flags, *sizes]), "beta": problem.case.beta} | dict(answer)


def summarise(rows: list[dict[str, Any]]) -> None:
    """A route's time is its best pass. Its noise is how much longer its worst pass took."""

    def report(claim: str, verdicts: list[bool]) -> None:
        print(f"{claim}: {sum(verdicts)} of {len(rows)} ({sum(verdicts) / len(rows):.1%})")

    def faster(row: dict[str, Any]) -> list[float]:
        return list(min(row["cpu"], row["gpu"], key=min))

    report("Offloaded", [row["route"] == "gpu" for row in rows])
    well_chosen = [min(row[row["route"]]) <= 1.1 * min(faster(row)) for row in rows]
    report("The chosen route is within 10% of the faster", well_chosen)
    report("Auto, timed itself, is", [min(row["auto"]) <= 1.1 * min(faster(row)) for row in rows])
    report("Auto is, beyond that route's noise", [min(row["auto"]) <= 1.1 * max(faster(row)) for row in rows])
    noise = np.percentile([max(faster(row)) / min(faster(row)) - 1 for row in rows], [50, 95])
    print("The faster route's noise: {:.0%} at the median, {:.0%} at the 95th percentile".format(*noise))
    slower = [min(row["auto"]) > 1.15 * max(row["cpu"]) for row in rows]
    report("Auto is over 15% slower than the CPU, beyond its noise", slower)
    for row in rows:
        if min(row["auto"]) > 1.15 * min(row["cpu"]):
            times = ", ".join(f"{name} {min(row[name]) * 1e6:.0f}-{max(row[name]) * 1e6:.0f} us" for name in ROUTES)
            print(f"  {row['call']} went to the {row['route']}: {times}")


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--calls", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--largest", type=int, default=16384)
    parser.add_argument("--cpu-blas", default=OPENBLAS)
    parser.add_argument(
        "--most-cpu-flops", type=float, default=1e10, help="larger calls are timed in part on the CPU"
    )
    parser.add_argument("--output", type=Path, help="for every time, and the profile, as JSON")


def main(arguments: argparse.Namespace) -> int:
    generator = random.Random(arguments.seed)
    cases = [random_case(generator, arguments.largest) for _ in range(arguments.calls)]
    whole = [Problem(case) for case in cases]
    parts = [Problem(reduced(case, arguments.most_cpu_flops)) for case in cases]

    with tempfile.TemporaryDirectory() as folder:
        cache = Path(folder) / "cache"
        cpu = Blas("cpu", ctypes.CDLL(arguments.cpu_blas))
        settings = {"cache_dir": str(cache), "cpu_blas": arguments.cpu_blas}
        auto = Blas("auto", own_blastoff(arguments.build, Path(folder) / "auto", **settings))
        profile = calibrate(auto, cache)
        rows = [explained(arguments.build, profile, problem) for problem in whole]
        gpu = Blas("gpu", own_blastoff(arguments.build, Path(folder) / "gpu", mode="gpu"))
        # The machine's speed drifts, so the routes of one call are timed together, in each order in turn.
        for order in itertools.permutations((gpu, cpu, auto)):
            for row, problem, part in zip(rows, whole, parts, strict=True):
                for blas in order:
                    timed = part if blas is cpu else problem
                    times = row.setdefault(blas.name, [])
                    is_hopeless = blas is cpu and times and times[0] > max(0.02, 4 * min(row["gpu"]))
                    if not is_hopeless:
                        times.append(median_seconds(blas, timed) * problem.case.flops / timed.case.flops)
        saved_profile = json.loads(profile.read_text())

    print("Timed in part on the CPU:", sum(part.case != case for part, case in zip(parts, cases, strict=True)))
    summarise(rows)
    if arguments.output:
        arguments.output.write_text(json.dumps({"profile": saved_profile, "calls": rows}))
    return 0
