"""Checks and times level 3 and LAPACK over seeded shapes and options, and ranks the gaps to the limit."""

import argparse
import os
from pathlib import Path

from bench.common.cases import OPERATIONS, ROUTINES, Case, is_named
from bench.device.limits import measure_device
from bench.lapack import sweep as sweep_lapack
from bench.lapack.problems import TIMED, TIMED_ROUTINES
from bench.level3 import host_to_host, sweep_numpy
from bench.level3.sweep_cases import SHAPE_CLASSES, level_3_cases, shrunk
from bench.results import recorder
from bench.results.report import print_ranking, print_tables
from bench.results.result import load_results
from testkit.calls import DTYPES

GPU_SIZES = [1024, 2048, 4096, 8192]
NUMPY_SIZES = [4096]  # Without the preload, a larger product takes seconds.
CPU_DEVICE_SIZES = [256]
CPU_DEVICE_DIVISOR = 16


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--parts", nargs="+", choices=["host", "numpy", "lapack"], default=["host"])
    parser.add_argument("--seed", type=int, default=1)
    names = ["all", *DTYPES, *OPERATIONS, *ROUTINES, *TIMED, *TIMED_ROUTINES]
    about = "such as dgemm, or gemm or d for all of theirs"
    parser.add_argument("--routines", nargs="+", choices=names, default=["all"], metavar="NAME", help=about)
    parser.add_argument("--shapes", nargs="+", choices=SHAPE_CLASSES, default=SHAPE_CLASSES)
    about = f"of the squares; by default {GPU_SIZES}, or {NUMPY_SIZES} for NumPy"
    parser.add_argument("--sizes", nargs="+", type=int, metavar="N", help=about)
    host_to_host.add_options(parser)
    recorder.add_options(parser)
    parser.add_argument("--report", nargs="+", type=Path, metavar="FILE", help="run nothing, and summarise these")


def main(arguments: argparse.Namespace) -> int:
    if arguments.report:
        results = load_results(arguments.report)
        print_ranking(results)
        print_tables(results)
        return 0

    record = recorder.Recorder(arguments)
    device = measure_device(arguments.build)
    print(device.describe())
    if device.is_cpu:
        os.environ["BLASTOFF_MODE"] = "gpu"
    plain = dict(os.environ)  # Loading blastoff here changes it.

    def fitted(cases: list[Case]) -> list[Case]:
        return [shrunk(case, CPU_DEVICE_DIVISOR) for case in cases] if device.is_cpu else cases

    def level_3(default_sizes: list[int]) -> list[Case]:
        routines = [routine for routine in ROUTINES if is_named(routine, arguments.routines)]
        sizes = arguments.sizes or (CPU_DEVICE_SIZES if device.is_cpu else default_sizes)
        return fitted(level_3_cases(arguments.seed, routines, arguments.shapes, sizes))

    if "host" in arguments.parts:
        host_to_host.compare(level_3(GPU_SIZES), arguments, device, record)
    if "numpy" in arguments.parts:
        sweep_numpy.compare(level_3(NUMPY_SIZES), arguments, device, record, plain)
    if "lapack" in arguments.parts:
        cases = sweep_lapack.lapack_cases(arguments.seed, arguments.routines, arguments.shapes)
        sweep_lapack.compare(fitted(cases), arguments, device, record)
    return record.finish()
