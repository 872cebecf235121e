"""Runs the programs of test/reference, which compare each result with reference BLAS's."""

import os
import sys
from collections import Counter

import pytest
from conftest import FAULTY_OPENCL, REFERENCE_BLAS, REFERENCE_LAPACK, ROOT, SHIM
from testkit import lapack
from testkit.log import parse_records

ONLY_IF_EXHAUSTIVE = pytest.mark.skipif(os.environ.get("EXHAUSTIVE") != "1", reason="needs EXHAUSTIVE=1")
# Small calls then cross tiles, on any device.
SMALL_TILES = {"LD_PRELOAD": FAULTY_OPENCL, "ONE_WORK_ITEM": 1, "BLASTOFF_KERNEL": "portable"}
CAPS = {"tiled": "32KiB", "deep": "8KiB"}
# PoCL runs several times faster so, and compiles each kernel for one size of work-group. A GPU ignores it.
ONE_WORK_ITEM = {"POCL_MAX_WORK_GROUP_SIZE": 1}
# Reference LAPACK as the CPU library and the oracle, on reference BLAS. NumPy's idle threads would spin.
WITH_LAPACK = {
    "BLASTOFF_CPU_BLAS": REFERENCE_LAPACK,
    "library_path": REFERENCE_BLAS.parent,
    "OPENBLAS_NUM_THREADS": 1,
}
EIGENSOLVERS, SVD_DRIVERS, SPECTRAL_ROUTINES = lapack.EIGENSOLVERS, lapack.SVD_DRIVERS, lapack.SPECTRAL_DRIVERS
LAPACK_ROUTINES = list(lapack.FACTORIZATION_SIGNATURES)

ON_DEVICE = "mode is gpu"
QUERY = "a workspace query"
FINISHED_BY_CPU = "the device stopped midway and the CPU finished"


def lapack_names(precisions="sdcz", routines=LAPACK_ROUTINES):
    return {lapack.routine_name(precision, name) for precision in precisions for name in routines}


def run_reference(run, program, *options, **variables):
    # Some of OpenBLAS's kernels read past the end of an array, so it cannot be the CPU BLAS here.
    libraries = {"LD_PRELOAD": None, "SHIM": SHIM, "BLASTOFF_CPU_BLAS": REFERENCE_BLAS}
    python_path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))  # For testkit.
    script = ROOT / "test/reference" / program
    return run(sys.executable, script, *options, PYTHONPATH=python_path, **libraries | variables)


def check_lapack(
    run,
    shapes,
    *options,
    routines=LAPACK_ROUTINES,
    precisions="zcds",
    hazards=("none",),
    reason=ON_DEVICE,
    **variables,
):
    """Asserts that each routine was called, and apart from queries always for `reason`."""
    spellings = ["--spellings", "all" if reason == ON_DEVICE else "plain"]
    choices = ["--routines", *routines, "--precisions", precisions, "--hazards", *hazards, "--shapes", *shapes]
    settings = WITH_LAPACK | ONE_WORK_ITEM | variables
    result = run_reference(run, "lapack_main.py", *choices, *spellings, *options, **settings)
    assert result.stdout.endswith("finished\n"), result.stdout
    route = "gpu" if reason == ON_DEVICE else "cpu"
    assert {
        (call["routine"], call["route"], call["reason"]) for call in result.calls if call["reason"] != QUERY
    } == {(name, route, reason) for name in lapack_names(precisions, routines)}
    assert result.warnings == []
    return result


def every_spelling(names):
    return {f"{prefix}{name}_{suffix}" for name in names for prefix in ["", "scipy_"] for suffix in ["", "64_"]}


def exhaustive(*values):
    """A test's parameters that the default run reports as skipped."""
    return pytest.param(*values, marks=ONLY_IF_EXHAUSTIVE)


# Single precision runs the same code, and PoCL takes long to compile it again.
DOUBLE_BY_DEFAULT = pytest.mark.parametrize("precision", ["d", "z", exhaustive("s"), exhaustive("c")])
# For a test that takes several precisions in one process.
SOME_PRECISIONS = pytest.mark.parametrize("precisions", ["zs", exhaustive("cd")])
# For a test that does more when `full` is true.
QUICK_AND_FULL = pytest.mark.parametrize("full", [False, exhaustive(True)], ids=["quick", "full"])


def and_every_point(*cases):
    """Cases that end in a stride, and after each that skips points, an exhaustive case that skips none."""
    return [each for case in cases for each in [case, *[exhaustive(*case[:-1], 1)] * (case[-1] > 1)]]


def sweep(run, scenarios, faults, *options, stride=1, **variables):
    """The injection points, each with the `reasons` of its calls."""
    arguments = [scenarios, "--faults", *faults, "--stride", stride, *options]
    settings = SMALL_TILES | {"BLASTOFF_DEVICE_MEMORY": CAPS.get(scenarios)} | variables
    points = parse_records(run_reference(run, "sweep.py", *arguments, **settings).stdout)
    for point in points:
        point["reasons"] = [call["reason"] for call in point["calls"]]
    counts = Counter(point["fault"] + "+" * point["at"].split(",")[0].endswith("+") for point in points)
    assert set(counts) == set(faults), f"never injected: {set(faults) - set(counts)}"
    print(f"{len(points)} injection points in {scenarios}: {dict(counts)}")
    return points


def first_reasons(points):
    return {point["reasons"][0] for point in points}
