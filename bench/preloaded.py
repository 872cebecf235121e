"""What has to be measured in other processes, with and without LD_PRELOAD."""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

NUMPY_SCRIPT = """
import statistics, sys, time, numpy as np
n = int(sys.argv[1])
a, b = np.random.default_rng(0).random((2, n, n))
times = []
for _ in range(4):
    c = None
    start = time.perf_counter()
    c = a @ b
    times.append(time.perf_counter() - start)
x = np.random.default_rng(1).random(n)
assert np.allclose(c @ x, a @ (b @ x), rtol=1e-12)
print(times[0], statistics.median(times[1:]))
"""


def small_calls(build: Path, plain: dict[str, str], preload: dict[str, str]) -> None:
    options = ["min_time=0.02", "repetitions=21", "enable_random_interleaving=true", "format=json"]
    command = [str(build / "bench/small_calls"), *(f"--benchmark_{option}" for option in options)]
    results = json.loads(subprocess.check_output(command, env=preload))["benchmarks"]
    medians = {row["run_name"]: row["real_time"] for row in results if row.get("aggregate_name") == "median"}
    for name in sorted({name.split("/")[0] for name in medians}):
        direct, preloaded = medians[f"{name}/direct"], medians[f"{name}/preloaded"]
        print(f"{name}: {direct:.1f} ns direct, {preloaded - direct:+.1f} ns preloaded")

    def start_up(environment: dict[str, str]) -> float:
        start = time.perf_counter()
        os.waitpid(os.posix_spawn("/bin/true", ["true"], environment), 0)
        return 1e3 * (time.perf_counter() - start)

    pairs = [(start_up(plain), start_up(preload)) for _ in range(500)]
    direct, preloaded = map(statistics.median, zip(*pairs, strict=True))
    print(f"/bin/true: {direct:.3f} ms plain, {preloaded - direct:+.3f} ms preloaded")


def numpy_matmul(n: int, plain: dict[str, str], preload: dict[str, str]) -> None:
    def run(environment: dict[str, str]) -> list[float]:
        output = subprocess.check_output([sys.executable, "-c", NUMPY_SCRIPT, str(n)], env=environment)
        return [1e3 * float(word) for word in output.split()]

    (_, before), (first, after) = run(plain), run(preload)
    print(
        f"NumPy a @ b, float64, n = {n}: {before:.1f} ms plain, {after:.1f} ms preloaded ({before / after:.1f}x);"
        f" the first call, which opens the device, {first:.0f} ms"
    )
