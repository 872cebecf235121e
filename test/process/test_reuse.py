"""Matrices that stay on the device between calls, and the thin kernels."""

import json
import sys
from pathlib import Path

import pytest
from conftest import DATA, FAULTY_PRELOAD, ROOT
from reference_runs import ONE_WORK_ITEM, exhaustive

SCRIPTS = Path(__file__).parent / "programs"
MIB = 1 << 20

# Elements are small integers, so every product is exact.
PRODUCTS = """
import numpy as np, threading, time
rng = np.random.default_rng(0)
def matrix(rows=900, cols=800): return rng.integers(-9, 9, (rows, cols)).astype(float)
def multiply(a, *columns):
    x = rng.integers(-9, 9, (a.shape[1], *columns)).astype(float)
    assert (a @ x == np.einsum("ij,j...", a, x).reshape(*columns, -1).T).all()
"""
BYTES = 900 * 800 * 8


def reused(result):
    return [call.get("bytes_reused", 0) for call in result.calls]


@pytest.fixture
def best_check(blastoff):
    """The check that the log should name for ordinary memory."""
    checks = json.loads(blastoff("doctor", "--json", BLASTOFF_DEVICE="none such", status=1).stdout)["checks"]
    [detail] = [check["detail"] for check in checks if check["check"] == "reuse"]
    return "hash" if detail.startswith("kept matrices are checked by a hash") else "tracking"


@pytest.fixture(params=["auto", "hash"])
def check(request, best_check):
    """Each check's name in the log, and the settings that give it."""
    if request.param == "auto" and best_check == "hash":
        pytest.skip("write tracking does not work here")
    return "hash" if request.param == "hash" else "tracking", ONE_WORK_ITEM | {"BLASTOFF_REUSE": request.param}


def play_changes(run, tmp_path, check, seed, *scenarios):
    name, settings = check
    arguments = [SCRIPTS / "reuse_changes.py", name, tmp_path, seed, *scenarios]
    result = run(sys.executable, *arguments, PYTHONPATH=ROOT, OPENBLAS_NUM_THREADS=1, **settings)
    print(result.stdout)
    return dict(line.split() for line in result.stdout.splitlines())


@pytest.mark.parametrize("seed", [0, *map(exhaustive, range(1, 6))])
def test_a_stale_copy_is_never_used(run, tmp_path, check, seed):
    outcomes = play_changes(run, tmp_path, check, seed)
    may_be_forbidden = {"direct_read", "process_vm_writev", "free_and_reclaim", "io_uring"}
    assert {name for name, outcome in outcomes.items() if outcome != "passed"} <= may_be_forbidden
    assert len(outcomes) == 21


def test_nor_after_cuda_has_written_to_it(run, tmp_path, check):
    if play_changes(run, tmp_path, check, 0, "cupy") != {"cupy": "passed"}:
        pytest.skip("needs CuPy and its GPU")


@pytest.mark.parametrize(
    ("shapes", "precisions", "group"),
    [
        ("thin", "D", 1),
        exhaustive("thin", "D", 16),
        ("wide", "d", 1),
        *(exhaustive(shapes, kind, None) for shapes in ["thin", "wide"] for kind in "fdFD"),
    ],
)
def test_results_are_right_and_a_miss_changes_no_bits(run, shapes, precisions, group):
    command = [sys.executable, SCRIPTS / "reuse_cases.py", shapes, precisions]
    kept, unkept = (
        run(*command, POCL_MAX_WORK_GROUP_SIZE=group, BLASTOFF_REUSE=reuse) for reuse in ["auto", "off"]
    )
    assert kept.stdout == unkept.stdout
    assert set(kept.routes) == set(unkept.routes) == {"gpu"}
    assert not any(reused(unkept))
    calls = [call for call in kept.calls if call["routine"] != "sdot"]
    assert {call["kernel"] == "thin" for call in calls} == {shapes == "thin"}
    assert {call["routine"] for call in calls if "bytes_reused" in call} == {call["routine"] for call in calls}


def test_a_copy_is_found_under_any_view_and_from_any_thread(python, check):
    script = """
from scipy.linalg import blas
a = matrix(1000, 1000)
for view in [a, a, a, a.T, a[100:900], a[50:, 100:950]]: multiply(view)
multiply(a, 100)
thread = threading.Thread(target=multiply, args=(a, 100))
thread.start()
thread.join()
x = np.ones(1000)
assert (blas.dtrmv(a.T, x) == np.triu(a.T).sum(axis=1)).all()
"""
    name, settings = check
    result = python(PRODUCTS + script, **settings)
    assert reused(result) == [0, *[8_000_000] * 3, 6_400_000, 6_460_000, *[8_000_000] * 2, 4_004_000]
    assert {call["reuse_check"] for call in result.calls[2:]} == {name}
    assert all(call["bytes_to_device"] < MIB for call in result.calls[1:])


def test_only_the_changed_part_goes_up_again(python):
    result = python(PRODUCTS + "a = matrix(3000)\nmultiply(a)\na[1500, 3] += 1\nmultiply(a)", **ONE_WORK_ITEM)
    assert MIB < result.calls[1]["bytes_to_device"] < 3 * MIB < result.calls[1]["bytes_reused"]


def test_copies_stay_within_the_cap_and_give_way_to_a_call(python):
    script = """
some = [matrix() for _ in range(5)]
for a in some[:2] * 2 + some * 2: multiply(a)
multiply(matrix(1000, 1000), 100)
multiply(some[-1])
"""
    settings = {"LD_PRELOAD": FAULTY_PRELOAD, "FREE_BYTES": 16 * MIB + MIB // 2, "BLASTOFF_DEVICE_MEMORY": "16MiB"}
    result = python(PRODUCTS + script, **settings, **ONE_WORK_ITEM)
    assert (set(result.routes), result.warnings) == ({"gpu"}, [])
    assert reused(result)[:6] == [0, 0, *[BYTES] * 4]
    assert max(call["device_memory_bytes"] for call in result.calls) <= 16 * MIB
    assert reused(result)[-1] == 0


def test_copies_give_way_when_the_device_is_fuller_than_its_cap(python):
    script = "some = [matrix() for _ in range(4)]\nfor a in some * 3: multiply(a)"
    for late in [{}, {"ALLOCATE_LATE": 1}]:
        result = python(PRODUCTS + script, LD_PRELOAD=FAULTY_PRELOAD, FREE_BYTES=14 * MIB, **late, **ONE_WORK_ITEM)
        assert (result.routes, result.warnings) == (["gpu"] * 12, [])


SWEEP = """
import ctypes, itertools, os, pathlib
from scipy.linalg import lapack
from testkit.log import CallLog
libc, log = ctypes.CDLL(None), CallLog(pathlib.Path(os.environ["BLASTOFF_LOG_FILE"]))
libc.injected_faults.restype = ctypes.c_char_p
a = matrix(730, 730)
def solve():
    x = rng.integers(-9, 9, 730).astype(float)
    assert (lapack.dtrtrs(a.T, x + np.einsum("ij,j", np.triu(a.T, 1), x), unitdiag=1)[0] == x).all()
def fresh():
    global a
    a = a + 1
def touch(): a[400, 3] += 1
def thin(): multiply(a)
def wide(): multiply(a, 70)
for call, before in [(thin, fresh), (thin, touch), (wide, touch), (solve, touch)]:
    for fault in ["call", "command", "memory", "allocation"]:
        for point in itertools.count(1, {stride} * (8 if call is solve else 1)):
            for _ in range(5 if point == 1 else 1): call()
            before()
            libc.inject_faults(fault.encode(), str(point).encode())
            call()
            was_reached = libc.injected_faults()
            libc.inject_faults(b"", b"")
            call()
            assert log.new_calls()[-1]["route"] == "gpu", (fault, point)
            if not was_reached: break
            print(fault)
"""


@pytest.mark.parametrize("stride", [11, exhaustive(1)])
def test_a_fault_at_any_point_leaves_no_wrong_result_and_no_stale_copy(python, stride):
    settings = {"LD_PRELOAD": FAULTY_PRELOAD, "PYTHONPATH": ROOT, "POCL_MAX_WORK_GROUP_SIZE": 1, "timeout": 3600}
    result = python(PRODUCTS + SWEEP.format(stride=stride), **settings)
    assert set(result.stdout.split()) == {"call", "command", "memory", "allocation"}
    assert "the device failed" in result.reasons
    assert sum(map(bool, reused(result))) > len(result.calls) / 5


def test_an_idle_copy_is_freed_and_its_pages_are_left_alone(python):
    script = """
import os
def tracks():
    return any("userfaultfd" in os.path.realpath(f"/proc/self/fd/{name}") for name in os.listdir("/proc/self/fd"))
a = matrix()
for _ in range(3): multiply(a)
time.sleep(5)
for _ in range(600):
    time.sleep(0.1)
    if not tracks(): break
assert not tracks()
time.sleep(0.1)
multiply(a)
"""
    assert reused(python(PRODUCTS + script, **ONE_WORK_ITEM)) == [0, BYTES, BYTES, 0]


def test_the_text_log_gives_the_bytes_reused(python, blastoff, tmp_path):
    settings = {"BLASTOFF_LOG_FORMAT": "text", "BLASTOFF_LOG_FILE": tmp_path / "text.log"}
    python(PRODUCTS + "a = matrix()\nmultiply(a)\nmultiply(a)", **settings, **ONE_WORK_ITEM)
    assert "13.6 kB moved, 5.8 MB reused): mode is gpu" in (tmp_path / "text.log").read_text()
    assert (
        json.loads(blastoff("report", "--json", tmp_path / "text.log").stdout)["routines"]["dgemv"]["gpu_calls"]
        == 2
    )


@pytest.fixture
def modelled(python, tmp_path, best_check):
    """Mode auto, where a gemv of 900x800 takes the CPU 1 ms and an upload takes longer."""
    if best_check == "hash":
        pytest.skip("write tracking does not work here")
    python(PRODUCTS + "multiply(matrix())", **ONE_WORK_ITEM)  # It compiles.
    profile = json.loads((DATA / "profile-1.json").read_text())
    profile["cpu"]["observed"] = [
        ["dgemv", [900, 800], "n", 0, 1e-3, "row-major"],
        ["dgemv", [800, 900], "t", 0, 1e-3],
    ]
    profile["device"]["timings"] = [["dgemm", [1000] * 3, "nn", 0, 0.004]]
    (tmp_path / "profile.json").write_text(json.dumps(profile))
    auto = {"BLASTOFF_MODE": None, "BLASTOFF_DEVICE": "pocl", "BLASTOFF_START_UP": "ignore"}
    return auto | ONE_WORK_ITEM | {"BLASTOFF_PROFILE": tmp_path / "profile.json"}


def test_a_matrix_is_rented_until_buying_pays(python, modelled):
    result = python(PRODUCTS + "a = matrix()\nfor _ in range(30): multiply(a)", **modelled)
    rented = result.routes.count("cpu")
    assert 2 <= rented < 20
    assert result.routes == ["cpu"] * rented + ["gpu"] * (30 - rented)
    assert set(result.reasons[1:rented]) == {"the matrix has not repeated enough to repay its upload"}
    assert reused(result)[rented:] == [0] + [BYTES] * (29 - rented)
    assert set(
        python(PRODUCTS + "a = matrix()\nfor _ in range(30): multiply(a)", **modelled, BLASTOFF_REUSE="off").routes
    ) == {"cpu"}


def test_a_matrix_that_keeps_changing_stays_on_the_cpu(python, modelled):
    script = PRODUCTS + "a = matrix()\nfor _ in range({}):\n    {}\n    multiply(a)"
    assert set(python(script.format(30, "a += 1"), **modelled).routes) == {"cpu"}
    assert set(python(script.format(30, "a[np.diag_indices(800)] += 1"), **modelled).routes) == {"cpu"}

    # Only the device's check shows this change. The wasted uploads soon use up the thread's allowance.
    routes = python(script.format(1200, "a[5, 7] += 1"), **modelled).routes
    assert "gpu" in routes[:100]
    assert routes[600:].count("gpu") <= 4


def test_a_device_with_no_room_for_the_copy_is_soon_left_alone(python, modelled):
    script = PRODUCTS + "a = matrix()\nfor _ in range(600): multiply(a)"
    result = python(script, **modelled, LD_PRELOAD=FAULTY_PRELOAD, FREE_BYTES=4 * MIB)
    assert set(result.routes) == {"cpu"}
    assert "the device is out of memory" in result.reasons[:10]
    assert result.reasons[300:].count("the device is out of memory") < 10


def test_a_cycle_too_large_for_the_device_keeps_a_fixed_part_there(python, modelled):
    script = "some = [matrix() for _ in range(5)]\nfor a in some * 25: multiply(a)"
    result = python(PRODUCTS + script, **modelled, BLASTOFF_DEVICE_MEMORY="16MiB")
    assert result.routes[-10:] == ["gpu", "gpu", "cpu", "cpu", "cpu"] * 2
    assert reused(result)[-5:] == [BYTES, BYTES, 0, 0, 0]
