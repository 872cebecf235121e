"""Whole NumPy calls that transpose with ?copy, plain and preloaded.

No OpenCL driver is listed, so LAPACK stays on the CPU and only the copies differ.
"""

import json
import statistics
import subprocess
import sys
import tempfile

PAIRS = 5
# The first call of a process pays for the engine and the threads.
SCRIPT = """
import json, sys, time
import numpy as np
n = int(sys.argv[2])
a = np.random.default_rng(0).random((n, n))
a[np.diag_indices(n)] += n  # Its lower triangle stands for a positive definite matrix.
call = {"cholesky": lambda: np.linalg.cholesky(a), "solve": lambda: np.linalg.solve(a, a[0])}[sys.argv[1]]
times = []
for _ in range(3):
    start = time.perf_counter()
    result = call()
    times.append(time.perf_counter() - start)
print(json.dumps({"first": times[0], "later": min(times[1:]), "sum": float(result.sum())}))
"""


def compare(sizes: list[int], plain: dict[str, str], preload: dict[str, str]) -> bool:
    """Returns whether every result was the same with the preload."""
    is_right = True
    with tempfile.TemporaryDirectory() as empty:

        def run(call: str, n: int, environment: dict[str, str]) -> dict[str, float]:
            hidden = {"OCL_ICD_VENDORS": empty, "OCL_ICD_FILENAMES": "", "BLASTOFF_LOG": "off"}
            command = [sys.executable, "-c", SCRIPT, call, str(n)]
            row: dict[str, float] = json.loads(subprocess.check_output(command, env=environment | hidden))
            return row

        for call in ["cholesky", "solve"]:
            for n in sizes:
                pairs = []
                for pair in range(PAIRS):
                    order = 1 if pair % 2 else -1
                    pairs.append([run(call, n, environment) for environment in [plain, preload][::order]][::order])
                is_right &= all(direct["sum"] == preloaded["sum"] for direct, preloaded in pairs)
                for which in ["first", "later"]:
                    direct, preloaded = ([pair[side][which] for pair in pairs] for side in (0, 1))
                    medians = f"medians {statistics.median(direct):.3f} and {statistics.median(preloaded):.3f} s"
                    least = f"{min(direct):.3f} s plain, {min(preloaded):.3f} s preloaded"
                    print(f"{call} {n}, {which} call: {least} ({medians})", flush=True)
    return is_right
