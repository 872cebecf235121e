"""Times ordinary Python programs, start-up included, without and with the preload under default settings."""

import argparse
import importlib.util
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from bench.common.libraries import SHIM, preloaded, variables
from bench.common.table import print_row
from testkit.log import CallLog, Record

SCRIPTS = Path(__file__).resolve().parent / "scripts"
LEAST_SCALE = 0.01


@dataclass(frozen=True)
class Program:
    needs: str
    tolerance: float = 1e-7


PROGRAMS = {
    "kalman_filter": Program("numpy"),
    "markov_chain": Program("numpy"),
    "newton_schulz": Program("numpy"),
    "gaussian_process": Program("scipy"),
    "kernel_ridge": Program("sklearn"),
    "pca": Program("sklearn"),
    "mlp": Program("torch", tolerance=1e-3),  # Training amplifies float32's rounding.
}


@dataclass(frozen=True)
class Run:
    seconds: float
    results: dict[str, float]


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(PROGRAMS)}; all by default")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the sizes")
    parser.add_argument("--no-plain", action="store_true", help="skip the run without the preload")


def run(name: str, scale: float, environment: dict[str, str]) -> Run:
    """A program prints its results as lines of `label: number`."""
    command = [sys.executable, str(SCRIPTS / f"{name}.py"), str(scale)]
    start = time.perf_counter()
    output = subprocess.check_output(command, env=environment, text=True)
    seconds = time.perf_counter() - start
    return Run(seconds, {label: float(value) for label, value in (line.split(":") for line in output.splitlines())})


def largest_difference(reference: Run, others: list[Run]) -> float:
    differences = [
        abs(other.results.get(label, math.nan) / value - 1)
        for other in others
        for label, value in reference.results.items()
    ]
    return math.inf if any(map(math.isnan, differences)) else max(differences)


def print_summary(routines: dict[str, Record]) -> None:
    for route in ("gpu", "cpu"):
        seconds = {name: row[f"{route}_seconds"] for name, row in routines.items() if row[f"{route}_calls"]}
        calls = sum(row[f"{route}_calls"] for row in routines.values())
        longest = sorted(seconds.items(), key=lambda item: -item[1])[:4]
        parts = "".join(f", {name} {spent:.2f}" for name, spent in longest)
        print(f"    {route}: {sum(seconds.values()):.2f} s in {calls} calls{parts}")
    reasons: Counter[str] = sum((Counter(row["cpu_reasons"]) for row in routines.values()), Counter())
    for reason, calls in reasons.most_common(3):
        print(f"         {calls} x {reason}")
    sys.stdout.flush()


def compare(name: str, arguments: argparse.Namespace, scratch: Path) -> bool:
    """Prints the program's rows, and returns whether its results agree."""
    plain = dict(os.environ)
    # NVIDIA's driver and PoCL keep compiled kernels too, which a first use would not find.
    caches = {"CUDA_CACHE_PATH": str(scratch / "nvidia"), "POCL_CACHE_DIR": str(scratch / "pocl")}
    preload = preloaded(plain | caches, arguments.build, cache_dir=str(scratch / "cache"))
    log = CallLog(scratch / "summary.jsonl")

    run(name, LEAST_SCALE, plain)  # Or the first timing would include reading Python's modules from disk.
    before = None if arguments.no_plain else run(name, arguments.scale, plain)
    cold, warm = (run(name, arguments.scale, preload) for _ in range(2))
    difference = largest_difference(before or cold, [cold, warm])
    agrees = difference <= PROGRAMS[name].tolerance
    times = [f"{each.seconds:.2f}" if each else "-" for each in (before, cold, warm)]
    gains = [f"{before.seconds / each.seconds:.2f}x" if before else "-" for each in (cold, warm)]
    print_row(name, [*times, *gains, f"{difference:.0e}"], "agree" if agrees else f"DIFFER: {before} {cold} {warm}")

    run(name, arguments.scale, preload | variables(log.settings("summary")))
    report = [arguments.build / "bin/blastoff", "report", "--json", log.path]
    print_summary(json.loads(subprocess.check_output(report))["routines"])
    return agrees


def main(arguments: argparse.Namespace) -> int:
    if unknown := set(arguments.names) - set(PROGRAMS):
        arguments.error(f"no such program: {', '.join(sorted(unknown))}")
    if not arguments.scale >= LEAST_SCALE:
        arguments.error(f"the scale must be {LEAST_SCALE} or more")
    if not (arguments.build / SHIM).exists():
        arguments.error(f"{arguments.build / SHIM} is missing")
    print(f"Whole processes on {os.cpu_count()} CPUs, in seconds. Cold is the first use on a machine.")
    print_row("program", ["plain", "cold", "warm", "cold gain", "warm gain", "results"])
    all_well = True
    for name in arguments.names or PROGRAMS:
        if importlib.util.find_spec(PROGRAMS[name].needs) is None:
            print_row(name, [], f"skipped: {sys.executable} has no {PROGRAMS[name].needs}")
            continue
        try:
            with tempfile.TemporaryDirectory() as scratch:
                all_well &= compare(name, arguments, Path(scratch))
        except subprocess.CalledProcessError as error:
            print_row(name, [], f"FAILED with status {error.returncode}")
            all_well = False
    return 0 if all_well else 1
