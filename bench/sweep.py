"""Checks and times every level-3 routine, over seeded shapes and options, against its limit and its peers."""

import argparse
import os
import sys
from pathlib import Path

import host_to_host
import recorder
from cases import DTYPES, OPERATIONS, ROUTINES, is_named
from report import print_ranking, print_tables
from resident import measure_device
from results import load_results
from sweep_cases import SHAPE_CLASSES, level_3_cases, shrunk

GPU_SIZES = [1024, 2048, 4096, 8192]
CPU_DEVICE_SIZES = [256]
CPU_DEVICE_DIVISOR = 16


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run sweep", description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parent.parent / "build")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--routines",
        nargs="+",
        choices=["all", *DTYPES, *OPERATIONS, *ROUTINES],
        default=["all"],
        metavar="NAME",
        help="such as dgemm, or gemm or d for all of theirs",
    )
    parser.add_argument("--shapes", nargs="+", choices=SHAPE_CLASSES, default=SHAPE_CLASSES)
    parser.add_argument("--sizes", nargs="+", type=int, metavar="N", help=f"of the squares; {GPU_SIZES} by default")
    host_to_host.add_options(parser)
    recorder.add_options(parser)
    parser.add_argument("--report", nargs="+", type=Path, metavar="FILE", help="run nothing, and summarise these")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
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
    sizes = arguments.sizes or (CPU_DEVICE_SIZES if device.is_cpu else GPU_SIZES)
    divisor = CPU_DEVICE_DIVISOR if device.is_cpu else 1

    routines = [routine for routine in ROUTINES if is_named(routine, arguments.routines)]
    cases = [shrunk(case, divisor) for case in level_3_cases(arguments.seed, routines, arguments.shapes, sizes)]
    host_to_host.compare(cases, arguments, device, record)
    return record.finish()


if __name__ == "__main__":
    sys.exit(main())
