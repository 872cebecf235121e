"""Runs a job in a process of its own, and times the whole of it."""

import contextlib
import fcntl
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from testkit.build import ROOT


class JobError(Exception):
    pass


@dataclass(frozen=True)
class Run:
    seconds: float
    helper_seconds: float  # How long the helper outlived the job.
    sizes: list[int]
    results: dict[str, list[float]]


def outwait_helper(environment: dict[str, str]) -> float:
    """The helper would give way to the next run, and so not have done its work."""
    start = time.perf_counter()
    if cache := environment.get("BLASTOFF_CACHE_DIR"):
        for path in Path(cache).glob("helper-*.lock"):
            with path.open() as lock:
                fcntl.flock(lock, fcntl.LOCK_SH)
    return time.perf_counter() - start


def run_job(name: str, seed: int, scale: float, environment: dict[str, str], timeout: float) -> Run:
    command = [sys.executable, "-m", "bench.programs.jobs", name, str(seed), str(scale)]
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, env=environment, cwd=ROOT, stdout=output, start_new_session=True)

        def kill() -> None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # The group includes a pool's workers.

        timer = threading.Timer(timeout, kill)  # With a timeout, wait() polls and is up to 50 ms late.
        timer.start()
        try:
            status = process.wait()
            seconds = time.perf_counter() - start
        finally:
            timer.cancel()
            if process.returncode != 0:
                kill()
        if status != 0:
            cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            raise JobError(f"not done in {timeout:g} s" if seconds >= timeout else cause)
        output.seek(0)
        text = output.read()
    try:
        return Run(seconds, outwait_helper(environment), **json.loads(text))
    except ValueError as error:  # OpenBLAS reports a bad argument on stdout.
        raise JobError(f"printed {text[:100]!r}") from error
