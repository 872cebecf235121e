"""Checks and times blastoff beside OpenBLAS, NVBLAS and CLBlast. Peers that are absent are skipped."""

import argparse
import os

from bench.common.cases import INTERFACES, ROUTINES, Case
from bench.common.libraries import SHIM, preloaded
from bench.device.limits import measure_device
from bench.level3 import clients, host_to_host, kernels
from bench.overhead import small_calls, start_up, transposes
from bench.results import recorder

PARTS = ["kernels", "host", "python", "small"]
EXTRA_PARTS = ["no-gpu", "start-up", "copies"]
GPU_SIZES = ["1024", "2048", "3001", "4096", "8192", "16384"]
CPU_DEVICE_SIZES = ["256", "513"]


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--parts", nargs="+", choices=PARTS + EXTRA_PARTS, default=PARTS)
    gemms = ["dgemm", "sgemm", "zgemm"]
    parser.add_argument(
        "--routines", nargs="+", choices=ROUTINES, metavar="NAME", default=gemms, help="any of level 3"
    )
    parser.add_argument("--sizes", nargs="+", metavar="N|MxNxK")
    parser.add_argument("--interface", choices=INTERFACES, default="fortran", help="how to call blastoff")
    parser.add_argument("--transposes", choices=[a + b for a in "NTC" for b in "NTC"], default="NN")
    parser.add_argument("--side", choices=["L", "R"], default="L")
    parser.add_argument("--uplo", choices=["L", "U"], default="L")
    parser.add_argument("--diagonal", choices=["N", "U"], default="N")
    parser.add_argument("--alpha", type=float, default=1.0)
    parser.add_argument("--beta", type=float, default=0.0)
    parser.add_argument("--fresh-output", action="store_true", help="write to pages that were never touched")
    parser.add_argument("--huge-pages", action="store_true", help="ask for them, as NumPy does")
    host_to_host.add_options(parser)
    recorder.add_options(parser)


def make_cases(arguments: argparse.Namespace, sizes: list[str]) -> list[Case]:
    names = ["transposes", "side", "uplo", "diagonal", "alpha", "beta", "fresh_output", "huge_pages", "interface"]
    options = {name: getattr(arguments, name) for name in names}
    shapes = [[int(part) for part in size.split("x")] * 3 for size in sizes]
    return [
        Case(routine, m, n, k, shape_class="square" if m == n == k else "other", **options)
        for routine in arguments.routines
        for m, n, k, *_ in shapes
    ]


def main(arguments: argparse.Namespace) -> int:
    record = recorder.Recorder(arguments)
    device = measure_device(arguments.build)
    plain = dict(os.environ)
    preload = preloaded(plain, arguments.build)
    print(device.describe())
    if device.is_cpu:
        os.environ["BLASTOFF_MODE"] = "gpu"

    if "start-up" in arguments.parts:  # Before this process has the device open.
        n = 256 if device.is_cpu else 8192
        print(f"\nNew processes with a warm cache, dgemm {n}, the median of {start_up.ROUNDS}", flush=True)
        try:
            start_up.compare(arguments.build / SHIM, n, device)
        except RuntimeError as error:
            record.add_failure(str(error))
    if "kernels" in arguments.parts:
        sizes = list(map(int, CPU_DEVICE_SIZES)) if device.is_cpu else [4096, 8192]
        print("\nKernels on resident data, packing included, TFLOP/s", flush=True)
        kernels.compare(sizes, arguments, measure_device(arguments.build, sizes))
    if "small" in arguments.parts or "copies" in arguments.parts:
        print("\nCalls that stay on the CPU")
        small_calls.time_single_calls(arguments.build, plain, preload)
    if "copies" in arguments.parts:
        print(f"\nNumPy's transposes with no GPU, the least of {transposes.PAIRS} processes", flush=True)
        orders = [int(size) for size in arguments.sizes or ["2000", "4096"]]
        if not transposes.compare(orders, plain, preload):
            record.add_failure("a result differs under the preload")
    if "no-gpu" in arguments.parts:
        print("\nNumPy jobs with no GPU")
        small_calls.time_jobs_without_a_gpu(plain, preload)
    if "python" in arguments.parts:
        print()
        clients.compare(512 if device.is_cpu else 8192, plain, preload | {"BLASTOFF_START_UP": "ignore"})
    if "host" not in arguments.parts:
        return int(record.has_failed)

    cases = make_cases(arguments, arguments.sizes or (CPU_DEVICE_SIZES if device.is_cpu else GPU_SIZES))
    host_to_host.compare(cases, arguments, device, record)
    return record.finish()
