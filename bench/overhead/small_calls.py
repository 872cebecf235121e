"""What the preload adds to calls that stay on the CPU, singly and over whole processes."""

import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

from bench.common.timing import seconds_of


def time_single_calls(build: Path, plain: dict[str, str], preload: dict[str, str]) -> None:
    options = ["min_time=0.02", "repetitions=21", "enable_random_interleaving=true", "format=json"]
    command = [str(build / "bench/small_calls"), *(f"--benchmark_{option}" for option in options)]
    results = json.loads(subprocess.check_output(command, env=preload))["benchmarks"]
    medians = {row["run_name"]: row["real_time"] for row in results if row.get("aggregate_name") == "median"}
    for name in sorted({name.split("/")[0] for name in medians}):
        direct, preloaded = medians[f"{name}/direct"], medians[f"{name}/preloaded"]
        print(f"{name}: {direct:.1f} ns direct, {preloaded - direct:+.1f} ns preloaded")

    def start_up(environment: dict[str, str]) -> float:
        return 1e3 * seconds_of(lambda: os.waitpid(os.posix_spawn("/bin/true", ["true"], environment), 0))

    pairs = [(start_up(plain), start_up(preload)) for _ in range(500)]
    direct, preloaded = map(statistics.median, zip(*pairs, strict=True))
    print(f"/bin/true: {direct:.3f} ms plain, {preloaded - direct:+.3f} ms preloaded")


def time_jobs_without_a_gpu(plain: dict[str, str], preload: dict[str, str], pairs: int = 21) -> None:
    """Whole processes, in alternating order. A GPU is hidden from them; PoCL, if it is installed, is not."""

    def seconds(script: str, environment: dict[str, str]) -> float:
        command = [sys.executable, "-c", script]
        environment = environment | {"CUDA_VISIBLE_DEVICES": "", "ROCR_VISIBLE_DEVICES": ""}
        return seconds_of(lambda: subprocess.check_call(command, env=environment, stderr=subprocess.DEVNULL))

    for size, count in ((8, 500_000), (140, 10_000), (1200, 1), (2000, 6)):
        script = f"import numpy; a, b = numpy.random.rand(2, {size}, {size})\nfor _ in range({count}): a @ b"
        times = []
        for pair in range(pairs):
            order = 1 if pair % 2 else -1
            times.append([seconds(script, environment) for environment in [plain, preload][::order]][::order])
        low, change, high = statistics.quantiles(preloaded / direct - 1 for direct, preloaded in times)
        typical = statistics.median(direct for direct, _ in times)
        quartiles = f"quartiles {low:+.1%}, {high:+.1%}"
        print(f"{count} x size {size}: {typical:.2f} s, {change:+.1%} preloaded ({quartiles})")
