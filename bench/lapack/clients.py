"""Whole NumPy and SciPy calls, each in a process without the preload and in one with it."""

import importlib
import json
import os
import subprocess
import sys
import time
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from bench.common.arrays import allocate, randomize
from bench.common.cases import Case, Shape
from bench.common.libraries import preloaded
from bench.common.table import print_row
from bench.common.timing import SETTLE_SECONDS
from bench.lapack.problems import describe_shape
from testkit.calls import Array
from testkit.log import CallLog

WARM_UP_SIZE = 2048  # Large enough to be calibrated, without the seconds that NumPy spends copying at full size.
MOST_CALLS, ENOUGH_SECONDS = 3, 1.0


@dataclass(frozen=True)
class Client:
    module: str
    function: str
    routines: tuple[str, ...]
    rows: int = 8192
    rows_per_column: int = 1
    options: dict[str, bool] = field(default_factory=dict)

    def shape(self, rows: int | None) -> Shape:
        rows = rows or self.rows
        return rows, max(rows // self.rows_per_column, 1)


THIN = {"full_matrices": False}
CLIENTS = {
    "lu_factor": Client("scipy.linalg", "lu_factor", ("dgetrf",)),
    "solve": Client("numpy.linalg", "solve", ("dgesv",)),
    "cholesky": Client("numpy.linalg", "cholesky", ("dpotrf",)),
    "inv": Client("numpy.linalg", "inv", ("dgesv",)),
    "qr": Client("numpy.linalg", "qr", ("dgeqrf", "dorgqr"), 4096),
    "eigh": Client("numpy.linalg", "eigh", ("dsyevd",), 4096),
    "svd": Client("numpy.linalg", "svd", ("dgesdd",), 4096, options=THIN),
    "tall_svd": Client("numpy.linalg", "svd", ("dgesdd",), 100_000, rows_per_column=100, options=THIN),
}


@dataclass
class Timing:
    seconds: float
    entry_seconds: float
    offloaded: list[str]


def operands(name: str, m: int, n: int) -> list[Array]:
    """Row-major and in huge pages, as NumPy makes them."""
    a = randomize(allocate(Case("dgemm", m, n, n, huge_pages=True), n, m)).T
    if name == "cholesky":
        np.fill_diagonal(a, n)  # Only one triangle is read.
    return [a, np.ones(n)] if name == "solve" else [a]


def time_here(name: str, rows: int, log: CallLog) -> Timing:
    client = CLIENTS[name]
    function = partial(getattr(importlib.import_module(client.module), client.function), **client.options)
    m, n = client.shape(rows)
    warm_up_size = WARM_UP_SIZE if "LD_PRELOAD" in os.environ else 256
    function(*operands(name, min(m, warm_up_size), min(n, warm_up_size)))
    arguments = operands(name, m, n)
    log.new_calls()
    time.sleep(SETTLE_SECONDS)
    timings: list[Timing] = []
    may_discard = True
    while len(timings) < MOST_CALLS and sum(timing.seconds for timing in timings) < ENOUGH_SECONDS:
        start = time.perf_counter()
        result = function(*arguments)
        seconds = time.perf_counter() - start
        del result
        records = [record for record in log.new_calls() if record["routine"] in client.routines]
        if may_discard and any(record.get("start_up_seconds") for record in records):
            may_discard = False
            continue
        offloaded = [record["routine"] for record in records if record["route"] == "gpu"]
        timings.append(Timing(seconds, sum(record["seconds"] for record in records), offloaded))
    return min(timings, key=lambda timing: timing.seconds)


def compare_clients(
    names: list[str], size: int | None, build: Path, plain: dict[str, str], with_plain: bool, scratch: Path
) -> bool:
    """Prints the table, and returns whether every process ran."""
    log = CallLog(scratch / "python.jsonl")
    preload = preloaded(plain, build, **log.settings(), start_up="ignore")

    def time_in_child(name: str, rows: int, environment: dict[str, str]) -> Timing:
        log.path.write_text("")
        command = [sys.executable, "-m", __name__, name, str(rows), str(log.path)]
        return Timing(**json.loads(subprocess.check_output(command, env=environment)))

    print_row("call", ["plain", "preloaded", "ratio", "in LAPACK", "share"], "on the gpu")
    all_ran = True
    for name in names:
        client = CLIENTS[name]
        m, n = client.shape(size)
        call = f"{client.module}.{client.function} {describe_shape(m, n)}"
        try:
            after = time_in_child(name, m, preload)
            before = time_in_child(name, m, plain) if with_plain else None
        except subprocess.CalledProcessError as error:
            print_row(call, [], f"FAILED with status {error.returncode}")
            all_ran = False
            continue
        cells = [
            f"{before.seconds * 1e3:.1f}" if before else "-",
            f"{after.seconds * 1e3:.1f}",
            f"{before.seconds / after.seconds:.2f}x" if before else "-",
            f"{after.entry_seconds * 1e3:.1f}",
            f"{after.entry_seconds / after.seconds:.0%}",
        ]
        print_row(call, cells, " ".join(after.offloaded) or "nothing")
    return all_ran


if __name__ == "__main__":
    print(json.dumps(asdict(time_here(sys.argv[1], int(sys.argv[2]), CallLog(Path(sys.argv[3]))))))
