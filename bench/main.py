"""Checks and times blastoff beside OpenBLAS, NVBLAS and CLBlast. Peers that are absent are skipped."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import preloaded
from contenders import OPENBLAS, Blas, Blastoff, Clblast, Contender, Nvblas
from host_to_host import compare
from problems import OPERATIONS, Case, Problem

PARTS = ["kernels", "host", "python", "small"]
EXTRA_PARTS = ["no-gpu"]
PEERS = ["OpenBLAS", "NVBLAS", "CLBlast"]
ROUTINES = [p + name for name in OPERATIONS for p in ("cz" if name.startswith("he") else "sdcz")]
GPU_SIZES = ["1024", "2048", "3001", "4096", "8192", "16384"]
CPU_DEVICE_SIZES = ["256", "513"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parent.parent / "build")
    parser.add_argument("--parts", nargs="+", choices=PARTS + EXTRA_PARTS, default=PARTS)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument(
        "--routines",
        nargs="+",
        choices=ROUTINES,
        metavar="NAME",
        default=["dgemm", "sgemm", "zgemm"],
        help="any of level 3",
    )
    parser.add_argument("--sizes", nargs="+", metavar="N|MxNxK")
    parser.add_argument("--interface", choices=["fortran", "cblas"], default="fortran", help="how to call blastoff")
    parser.add_argument("--transposes", choices=[a + b for a in "NTC" for b in "NTC"], default="NN")
    parser.add_argument("--side", choices=["L", "R"], default="L")
    parser.add_argument("--uplo", choices=["L", "U"], default="L")
    parser.add_argument("--beta", type=float, default=0.0)
    parser.add_argument("--fresh-output", action="store_true", help="write to pages that were never touched")
    parser.add_argument("--huge-pages", action="store_true", help="ask for them, as NumPy does")
    return parser.parse_args()


def load_peers(wanted: list[str], device: dict[str, Any], scratch: Path) -> list[Contender]:
    makers: list[tuple[str, Callable[[], Contender]]] = [
        ("OpenBLAS", partial(Blas, "OpenBLAS", OPENBLAS)),
        *((f"NVBLAS with tile {tile}", partial(Nvblas, tile, scratch)) for tile in Nvblas.TILES),
        ("CLBlast", partial(Clblast, device["platform_number"], device["device_number"])),
    ]
    peers = []
    for name, make in makers:
        try:
            if name.split()[0] in wanted:
                peers.append(make())
        except OSError as error:
            print(f"Skipping {name}: {error}")
    return peers


def limit_of(device: dict[str, Any], problem: Problem) -> float:
    """The lower of the arithmetic peak and what the link allows."""
    precision = "d" if problem.case.routine[0] in "dz" else "s"
    peak = max(
        (kernel["peak_flops"] for kernel in device["kernels"] if kernel["precision"] == precision), default=0
    )
    return float(min(peak, problem.flops / problem.link_bytes * device["link_bytes_per_second"]))


def make_cases(arguments: argparse.Namespace, sizes: list[str]) -> list[Case]:
    options = (
        arguments.transposes,
        arguments.side,
        arguments.uplo,
        arguments.beta,
        arguments.fresh_output,
        arguments.huge_pages,
    )
    shapes = [[int(part) for part in size.split("x")] * 3 for size in sizes]
    return [Case(routine, m, n, k, *options) for routine in arguments.routines for m, n, k, *_ in shapes]


def main() -> int:
    arguments = parse_arguments()
    library = arguments.build.resolve() / "lib/libblastoff.so"

    def measure_resident(sizes: list[str]) -> Any:
        return json.loads(subprocess.check_output([arguments.build / "bench/resident", *sizes]))

    device = measure_resident([])
    plain = dict(os.environ)
    preload = plain | {"LD_PRELOAD": str(library)}
    print(f"{device['device']}, link {device['link_bytes_per_second'] / 1e9:.1f} GB/s, {os.cpu_count()} CPUs")
    if device["is_cpu"]:
        print("There is no GPU, so this exercises the benchmark and says nothing of speed.")
        os.environ["BLASTOFF_MODE"] = "gpu"

    if "kernels" in arguments.parts:
        sizes = CPU_DEVICE_SIZES if device["is_cpu"] else ["4096", "8192"]
        print("\nKernels on resident data, packing included, TFLOP/s")
        for kernel in measure_resident(sizes)["kernels"]:
            rates = ", ".join(f"{flops / 1e12:.3g} at {n}" for n, flops in zip(sizes, kernel["flops"], strict=True))
            print(f"{kernel['precision']}gemm {kernel['name']}: {rates}; peak {kernel['peak_flops'] / 1e12:.3g}")
    if "small" in arguments.parts:
        print("\nCalls that stay on the CPU")
        preloaded.small_calls(arguments.build, plain, preload)
    if "no-gpu" in arguments.parts:
        print("\nNumPy jobs with no GPU")
        preloaded.jobs_without_a_gpu(plain, preload)
    if "python" in arguments.parts:
        print()
        preloaded.python_clients(
            512 if device["is_cpu"] else 8192, plain, preload | {"BLASTOFF_START_UP": "ignore"}
        )
    if "host" not in arguments.parts:
        return 0

    print("\nFrom pageable host memory to host memory, warm, TFLOP/s", flush=True)
    cases = make_cases(arguments, arguments.sizes or (CPU_DEVICE_SIZES if device["is_cpu"] else GPU_SIZES))
    with tempfile.TemporaryDirectory() as scratch:
        ours = Blastoff(library, arguments.interface, Path(scratch))
        peers = load_peers(arguments.peers, device, Path(scratch))
        return 0 if compare(cases, ours, peers, partial(limit_of, device)) else 1


if __name__ == "__main__":
    sys.exit(main())
