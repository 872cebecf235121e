"""Times calls and solvers that repeat a matrix: plain, with the default checks, and with only the hash."""

import argparse
import json
import os
import subprocess
import sys

from bench.common.libraries import preloaded
from bench.common.table import print_row
from bench.reuse.cases import GROUPS
from testkit.build import ROOT

RUNS = ["plain", "auto", "hash"]


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=RUNS)
    parser.add_argument(
        "--no-rehearsal", action="store_true", help="skips the run that compiles and teaches the profile"
    )
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the sizes")


def main(arguments: argparse.Namespace) -> int:
    plain = {name: value for name, value in os.environ.items() if name != "OPENBLAS_CORETYPE"}
    print_row("milliseconds", arguments.runs, "gains")
    for group in arguments.groups:
        command = [sys.executable, "-W", "ignore", "-m", "bench.reuse.cases", group, str(arguments.scale)]
        timings = {}
        for run in arguments.runs:
            environment = (
                plain if run == "plain" else preloaded(plain, arguments.build, reuse=run, start_up="ignore")
            )
            if run == "auto" and not arguments.no_rehearsal:
                subprocess.run(command, env=environment, cwd=ROOT, stdout=subprocess.DEVNULL, check=True)
            output = subprocess.run(command, env=environment, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
            timings[run] = json.loads(output)
        first, *others = timings.values()
        for name, seconds in first.items():
            cells = [f"{each[name] * 1e3:.3f}" for each in timings.values()]
            print_row(name, cells, *(f"{seconds / each[name]:.2f}x" for each in others))
    return 0
