"""Checks and times blastoff's LAPACK: at the entry point, in whole NumPy and SciPy calls, and its routing."""

import argparse
import ctypes
import itertools
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench.common.cases import Case, Shape
from bench.common.libraries import load_available
from bench.lapack.clients import CLIENTS, compare_clients
from bench.lapack.contenders import Lapack, LapackContender, LoggedBlastoff, wheel_openblas
from bench.lapack.cupy_peer import Cupy
from bench.lapack.entry import compare_entry_points
from bench.lapack.problems import TIMED_ROUTINES, describe, has_valid_shape
from bench.lapack.routes import compare_routes, ladder

PARTS = ["entry", "python", "routes"]
PEERS = ["OpenBLAS", "CuPy"]
DEFAULT_ROUTINES = ["dgetrf", "dpotrf", "dgesv", "dgeqrf", "dorgqr", "dsyevd", "dgesdd"]
DEFAULT_SHAPE = (8192, 8192)
# With vectors, the CPU takes minutes for syev and gesvd at 4096.
SHAPES_OF_SLOW_OPERATIONS = {
    "syev": [(1024, 1024)],
    "syevd": [(4096, 4096)],
    "syevr": [(4096, 4096)],
    "gesdd": [(4096, 4096), (100_000, 1000)],
    "gesvd": [(1024, 1024)],
    "sygv": [(1024, 1024)],
    "sygvd": [(3500, 3500)],
    "geqp3": [(3500, 3500)],
    "gelss": [(5000, 1000)],
    "gelsd": [(15_000, 3000)],
    "gelsy": [(15_000, 3000)],
}


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def shape(text: str) -> Shape:
    rows, _, cols = text.partition("x")
    return positive(rows), positive(cols or rows)


def right_hand_sides(text: str) -> int | None:
    return None if text == "n" else positive(text)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS, help="OpenBLAS is plain Python too")

    calls = parser.add_argument_group("entry and routes")
    names, about = [*TIMED_ROUTINES, *"sdcz"], "a precision's letter stands for all its routines"
    calls.add_argument("--routines", nargs="+", choices=names, metavar="NAME", default=DEFAULT_ROUTINES, help=about)
    calls.add_argument("--nrhs", nargs="+", type=right_hand_sides, metavar="COUNT|n", default=[None])
    calls.add_argument("--uplo", nargs="+", choices=["L", "U"], default=["L"])
    calls.add_argument("--side", nargs="+", choices=["L", "R"], default=["L"])
    calls.add_argument("--trans", nargs="+", choices=["N", "T"], default=["N"], help="T conjugates too")
    about = "vectors is job V, or S for an SVD; values is job N"
    calls.add_argument("--job", nargs="+", choices=["vectors", "values"], default=["vectors"], help=about)
    calls.add_argument("--huge-pages", action="store_true", help="ask for them, as NumPy does")

    entry = parser.add_argument_group("entry")
    entry.add_argument(
        "--sizes",
        nargs="+",
        type=shape,
        metavar="N|MxN",
        help="of A; by default 8192, and less for the routines that are slow on the CPU",
    )
    entry.add_argument("--repeats", type=positive, default=5, help="the most timed calls; slow ones get fewer")

    python = parser.add_argument_group("python")
    python.add_argument("--calls", nargs="+", choices=list(CLIENTS), default=list(CLIENTS))
    python.add_argument(
        "--python-size",
        type=positive,
        help="rows; by default 8192, but 4096 for qr, eigh and svd, "
        "and 100000 for tall_svd, which has a column for each 100",
    )

    routes = parser.add_argument_group("routes")
    routes.add_argument("--largest", type=positive, default=8192)
    routes.add_argument("--with-gpu", action="store_true", help="time mode gpu too, to show missed gains")


def default_shapes(routine: str) -> list[Shape]:
    return SHAPES_OF_SLOW_OPERATIONS.get(TIMED_ROUTINES[routine], [DEFAULT_SHAPE])


def make_series(arguments: argparse.Namespace, shapes_of: Callable[[str], list[Shape]]) -> list[list[Case]]:
    """For each routine and choice of the options that it takes, its cases over the shapes that it takes."""
    routines = [
        routine for name in arguments.routines for routine in TIMED_ROUTINES if name in (routine, routine[0])
    ]
    series: dict[tuple[str, ...], list[Case]] = {}
    for routine, nrhs, trans, side, uplo, job in itertools.product(
        routines, arguments.nrhs, arguments.trans, arguments.side, arguments.uplo, arguments.job
    ):
        options = {"huge_pages": arguments.huge_pages, "with_vectors": job == "vectors"}
        cases = [Case(routine, m, n, nrhs or n, trans, side, uplo, **options) for m, n in shapes_of(routine)]
        cases = list(filter(has_valid_shape, cases))
        series.setdefault(tuple(map(describe, cases)), cases)
    return list(series.values())


def run_parts(arguments: argparse.Namespace, scratch: Path) -> bool:
    build = arguments.build
    plain = dict(os.environ)  # Loading blastoff here changes it.
    cpu = Lapack("OpenBLAS", ctypes.CDLL(wheel_openblas()))
    print(f"{os.cpu_count()} CPUs, OpenBLAS's core type {os.environ.get('OPENBLAS_CORETYPE', 'detected')}")
    all_well = True
    needs_gpu_mode = "entry" in arguments.parts or ("routes" in arguments.parts and arguments.with_gpu)
    gpu = [LoggedBlastoff(build, scratch / "gpu", "gpu", "all")] if needs_gpu_mode else []

    if "entry" in arguments.parts:
        print("\nAt the entry point, from pageable host memory to host memory, in ms; residuals in epsilons")
        cases = itertools.chain(*make_series(arguments, lambda routine: arguments.sizes or default_shapes(routine)))
        makers: dict[str, Callable[[], LapackContender]] = {"OpenBLAS": lambda: cpu, "CuPy": Cupy}
        peers = load_available(makers, arguments.peers)
        all_well &= compare_entry_points(cases, gpu[0], peers, arguments.repeats)
    if "python" in arguments.parts:
        print("\nWhole calls, float64, warm, in ms", flush=True)
        with_plain = "OpenBLAS" in arguments.peers
        all_well &= compare_clients(arguments.calls, arguments.python_size, build, plain, with_plain, scratch)
    if "routes" in arguments.parts:
        print("\nMode auto against the CPU alone, in ms; a ratio over 1 is a loss")
        # Logging the calls that stay on the CPU would slow the small ones.
        auto = LoggedBlastoff(build, scratch / "auto", "auto", "offload")
        ladders = make_series(arguments, lambda _: [(n, n) for n in ladder(arguments.largest)])
        compare_routes(ladders, Lapack("cpu", cpu.library), [auto, *(gpu if arguments.with_gpu else [])])
    return all_well


def main(arguments: argparse.Namespace) -> int:
    with tempfile.TemporaryDirectory() as folder:
        return 0 if run_parts(arguments, Path(folder)) else 1
