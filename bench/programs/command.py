"""Times ordinary Python jobs, start-up included, without and with the preload, and compares their results."""

import argparse
import importlib.util
import json
import math
import os
import statistics
import subprocess
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
from bench.common.libraries import SHIM, preloaded, variables
from bench.common.table import print_row
from bench.programs.job import Job
from bench.programs.jobs import JOBS
from bench.programs.process import JobError, Run, run_job
from testkit.log import CallLog, Record

TIMED = ["plain", "cold", "warm"]
RUNS = [*TIMED, "logged"]
THREAD_COUNTS = ["OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"]
ALLOWED_RATIO, ALLOWED_SECONDS = 1.05, 0.3
TINY_SCALE = 0.01


@dataclass
class Row:
    """A job's line in the table and in the JSON output."""

    job: str
    status: str = "unchecked"
    message: str = ""
    sizes: list[int] = field(default_factory=list)
    samples: dict[str, list[float]] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    gains: dict[str, float] = field(default_factory=dict)
    slower: list[str] = field(default_factory=list)
    difference: float | None = None
    gpu_seconds: float | None = None
    helper_seconds: float | None = None  # After the cold run.
    routines: dict[str, Record] = field(default_factory=dict)


def add_options(parser: argparse.ArgumentParser) -> None:
    extras = ", ".join(name for name, (job, _) in JOBS.items() if not job.by_default)
    parser.add_argument("names", nargs="*", metavar="JOB", help=f"{', '.join(JOBS)}; by default all but {extras}")
    parser.add_argument("--seed", type=int, default=0, help="chooses the sizes and the data")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the sizes")
    parser.add_argument("--cores", type=int, help="confines the jobs to this many CPUs and threads")
    parser.add_argument("--repeats", type=int, default=1, help="of each timed run; the median counts")
    parser.add_argument(
        "--runs",
        nargs="+",
        choices=RUNS,
        default=RUNS,
        help="logged gives the seconds on the GPU; it and warm imply cold, which fills the caches",
    )
    parser.add_argument("--timeout", type=float, default=300, help="seconds for each run of a job")
    parser.add_argument("--output", type=Path, help="gets a line of JSON as each job ends")


def check_options(arguments: argparse.Namespace) -> None:
    if unknown := set(arguments.names) - set(JOBS):
        arguments.error(f"no such job: {', '.join(sorted(unknown))}")
    for option in ("scale", "repeats", "timeout"):
        if not 0 < getattr(arguments, option) < math.inf:
            arguments.error(f"--{option} must be a positive number")
    if arguments.seed < 0:
        arguments.error("--seed must not be negative")
    if arguments.cores is not None and not 1 <= arguments.cores <= len(os.sched_getaffinity(0)):
        arguments.error(f"--cores must be from 1 to {len(os.sched_getaffinity(0))}")
    if set(arguments.runs) != {"plain"} and not (arguments.build / SHIM).exists():
        arguments.error(f"{arguments.build / SHIM} is missing")


def environments(job: Job, arguments: argparse.Namespace, caches: Path, log: CallLog) -> dict[str, dict[str, str]]:
    """One for each of RUNS."""
    plain = {name: value for name, value in os.environ.items() if name not in ("OPENBLAS_CORETYPE", "LD_PRELOAD")}
    if threads := 1 if job.one_blas_thread else arguments.cores:
        plain |= dict.fromkeys(THREAD_COUNTS, str(threads))
    plain.pop("BLASTOFF_CACHE_DIR", None)
    # NVIDIA's driver and PoCL keep compiled kernels too, which a first use would not find.
    drivers = {"CUDA_CACHE_PATH": str(caches / "nvidia"), "POCL_CACHE_DIR": str(caches / "pocl")}
    preload = preloaded(plain | drivers, arguments.build, cache_dir=str(caches / "blastoff"))
    # A pool's processes leave no summary, so the log needs a line for each offloaded call.
    return {
        "plain": plain,
        "cold": preload,
        "warm": preload,
        "logged": preload | variables(log.settings("offload")),
    }


def difference(reference: Run, other: Run, label: str) -> float:
    """Relative to the result's largest element. Infinite if the shapes differ or a number is not finite."""
    expected, actual = np.array(reference.results[label]), np.array(other.results[label])
    if expected.shape != actual.shape or not np.isfinite(np.stack([expected, actual])).all():
        return math.inf
    return float(np.abs(actual - expected).max(initial=0) / (np.abs(expected).max(initial=0) or 1))


def run_all(row: Row, job: Job, arguments: argparse.Namespace, scratch: Path) -> list[tuple[str, Run]]:
    """Stops at the first failure, and notes that in the row."""
    wanted = set(arguments.runs) | ({"cold"} if set(arguments.runs) != {"plain"} else set())
    plan = [(kind, repeat) for repeat in range(arguments.repeats) for kind in TIMED] + [("logged", 0)]
    log = CallLog(scratch / "log.jsonl")
    runs = []
    kind = "plain"
    try:
        # Without this run, the first timing would include reading Python's modules from disk.
        run_job(row.job, 0, TINY_SCALE, environments(job, arguments, scratch, log)[kind], arguments.timeout)
        for kind, repeat in plan:
            if kind in wanted:
                environment = environments(job, arguments, scratch / str(repeat), log)[kind]
                runs.append(
                    (kind, run_job(row.job, arguments.seed, arguments.scale, environment, arguments.timeout))
                )
    except JobError as error:
        row.status, row.message = "FAILED", f"{kind}: {error}"
        return runs
    if "logged" in wanted:
        report = [arguments.build / "bin/blastoff", "report", "--json", log.path]
        reported = subprocess.run(report, stdout=subprocess.PIPE)
        if reported.returncode == 0:
            row.routines = json.loads(reported.stdout)["routines"]
            row.gpu_seconds = sum(totals["gpu_seconds"] for totals in row.routines.values())
    return runs


def note_times(row: Row, runs: list[tuple[str, Run]]) -> None:
    for kind, run in runs:
        row.sizes = run.sizes
        row.samples.setdefault(kind, []).append(run.seconds)
        if kind == "cold":
            row.helper_seconds = run.helper_seconds
    row.seconds = {kind: statistics.median(row.samples[kind]) for kind in TIMED if kind in row.samples}
    if plain := row.seconds.get("plain"):
        row.gains = {kind: plain / seconds for kind, seconds in row.seconds.items() if kind != "plain"}
        row.slower = [kind for kind in row.gains if row.seconds[kind] > plain * ALLOWED_RATIO + ALLOWED_SECONDS]


def note_agreement(row: Row, runs: list[tuple[str, Run]], tolerance: float) -> None:
    (_, reference), *others = runs
    largest, kind, label = max(
        (difference(reference, run, label), kind, label) for kind, run in others for label in reference.results
    )
    row.difference = largest if math.isfinite(largest) else None  # JSON has no infinity.
    row.status = "agree" if largest <= tolerance else "DIFFER"
    if row.status == "DIFFER":
        row.message = f"{kind}: {label} by {largest:.1e}"


def measure(name: str, arguments: argparse.Namespace) -> Row:
    job, _ = JOBS[name]
    if importlib.util.find_spec(job.needs) is None:
        return Row(name, "skipped", f"needs {job.needs}")
    row = Row(name)
    with tempfile.TemporaryDirectory() as scratch:
        runs = run_all(row, job, arguments, Path(scratch))
    note_times(row, runs)
    if row.status != "FAILED" and len(runs) > 1:
        note_agreement(row, runs, job.tolerance)
    return row


def cell(value: float | None, pattern: str = "{:.2f}") -> str:
    return "-" if value is None else pattern.format(value)


def gain_cells(gains: dict[str, float]) -> list[str]:
    return [cell(gains.get(kind), "{:.2f}x") for kind in TIMED[1:]]


def show(row: Row) -> None:
    times = [cell(row.seconds.get(kind)) for kind in TIMED]
    cells = [
        *times,
        *gain_cells(row.gains),
        cell(row.helper_seconds),
        cell(row.gpu_seconds),
        cell(row.difference, "{:.0e}"),
    ]
    notes = [row.status, row.message, f"SLOWER {' and '.join(row.slower)}" if row.slower else ""]
    print_row(row.job, cells, *filter(None, notes))


def show_means(rows: list[Row]) -> None:
    """A wrong or failed job's gains do not count."""
    gains = [row.gains for row in rows if row.status == "agree" and row.gains]
    means = {kind: statistics.geometric_mean(each[kind] for each in gains) for kind in (gains[0] if gains else [])}
    print_row(f"geometric mean of {len(gains)}", [""] * len(TIMED) + gain_cells(means))


def main(arguments: argparse.Namespace) -> int:
    check_options(arguments)
    cpus = sorted(os.sched_getaffinity(0))[: arguments.cores]
    os.sched_setaffinity(0, cpus)  # The jobs inherit it.
    settings = {name: value for name, value in os.environ.items() if name.startswith(("BLASTOFF_", *THREAD_COUNTS))}
    settings.pop("BLASTOFF_CACHE_DIR", None)
    conditions = {"cores": len(cpus), "seed": arguments.seed, "scale": arguments.scale} | settings
    try:
        output = open(arguments.output or os.devnull, "w")  # noqa: SIM115
    except OSError as error:
        arguments.error(str(error))
    print("Whole processes, in seconds:", ", ".join(f"{name} {value}" for name, value in conditions.items()))
    print_row("job", [*TIMED, "cold gain", "warm gain", "helper", "on GPU", "differ by"])
    rows = []
    with output:
        for name in arguments.names or [name for name, (job, _) in JOBS.items() if job.by_default]:
            rows.append(measure(name, arguments))
            show(rows[-1])
            print(json.dumps(asdict(rows[-1]) | {"conditions": conditions}), file=output, flush=True)
    show_means(rows)
    return int(any(row.status in ("DIFFER", "FAILED") for row in rows))
