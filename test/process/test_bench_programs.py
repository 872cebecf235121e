"""The benchmark of whole jobs runs, and notices a job that goes wrong under the preload."""

import sys

import pytest
from conftest import BUILD, NO_SETTINGS, ROOT, SANITIZERS
from testkit.log import parse_records

# Python imports this as it starts, so it stands in for a faulty library.
FAULTS = """
import os
if "LD_PRELOAD" in os.environ:
    import numpy as np
    solve, eigh = np.linalg.solve, np.linalg.eigh
    np.linalg.solve = lambda a, b: solve(a, b) * 1.0001
    np.linalg.inv = lambda a: os._exit(3)
    np.linalg.eigh = lambda a: (eigh(a)[0], -eigh(a)[1])
"""


@pytest.mark.skipif(bool(SANITIZERS), reason="the benchmark does not preload the sanitizers' runtimes")
def test_wrong_results_and_crashes_fail_but_other_signs_do_not(run, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(FAULTS)
    output = tmp_path / "jobs.jsonl"
    command = [sys.executable, "-m", "bench", "programs", "solve", "inv", "eigh"]
    options = ["--scale", 0.01, "--build", BUILD, "--output", output]
    result = run(*command, *options, cwd=ROOT, status=1, LD_PRELOAD=None, PYTHONPATH=tmp_path, **NO_SETTINGS)
    solve, inv, eigh = parse_records(output.read_text())
    assert (solve["status"], solve["difference"]) == ("DIFFER", pytest.approx(1e-4))
    assert (inv["status"], inv["message"]) == ("FAILED", "cold: exit status 3")
    assert (eigh["status"], list(eigh["gains"]), eigh["gpu_seconds"]) == ("agree", ["cold", "warm"], 0)
    assert result.stdout.splitlines()[-1].startswith("geometric mean of 1")
