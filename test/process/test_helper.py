"""The helper process: it compiles and measures beside a program, which neither waits for it nor sees it."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import BUILD, EXAMPLE, FAKE_LOAD, FAULTY_PRELOAD, PROGRAMS, QUIET_PRELOAD, REFERENCE_BLAS
from reference_runs import ONLY_IF_EXHAUSTIVE

COMPILING = "the helper is compiling the kernels"
FASTER = "the device is predicted to be faster"

# Each product keeps the CPU busy for SLOW_SECONDS, so that even PoCL wins.
PRODUCTS = f"""
import ctypes, json, os, pathlib, signal, sys, time
ctypes.CDLL("{PROGRAMS}/libslow_blas.so", ctypes.RTLD_GLOBAL)
gemm, real = ctypes.CDLL(None).cblas_dgemm, ctypes.c_double
def multiply(n=160):
    a, c = (real * n**2)(*[1] * n**2), (real * n**2)()
    gemm(102, 111, 111, n, n, n, real(1), a, n, a, n, real(0), c, n)
    assert min(c) == max(c) == n
def last_call():
    records = map(json.loads, pathlib.Path(os.environ["BLASTOFF_LOG_FILE"]).read_text().splitlines())
    return [record for record in records if record["type"] == "call"][-1]
def multiply_until(is_enough):
    for _ in range(800):
        multiply()
        if is_enough(last_call()): return
    sys.exit("it never happened")
def has_driver():
    return "libpocl" in pathlib.Path("/proc/self/maps").read_text()
multiply(1024)  # A thread's first work counts for nothing.
"""
UNTIL_SENT = f"multiply_until(lambda call: call['reason'] == {COMPILING!r})\n"
UNTIL_OFFLOADED = "multiply_until(lambda call: call['route'] == 'gpu')\n"


def helpers_of(cache):
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            is_helper = b"\0helper\0" in (folder / "cmdline").read_bytes()
            if is_helper and os.fsencode(cache) in (folder / "environ").read_bytes():
                found.append(int(folder.name))
        except OSError:
            continue
    return found


def wait_for(condition):
    deadline = time.monotonic() + 170
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def part(cache, name):
    files = list(cache.glob(f"profile-{name}-*.json"))
    return json.loads(files[0].read_text())[name] if files else {}


@pytest.fixture
def cache(tmp_path):
    yield tmp_path / "cache"
    shutil.rmtree(tmp_path / "cache", ignore_errors=True)  # With no errands, a helper ends.


@pytest.fixture
def busy(tmp_path):
    """While this file exists, no CPU seems idle."""
    (tmp_path / "stat").write_text("".join(f"cpu{cpu} 9 9 9 9 9 9 9 9\n" for cpu in os.sched_getaffinity(0)))
    return tmp_path / "stat"


@pytest.fixture
def cold(cache):
    return {
        "LD_PRELOAD": QUIET_PRELOAD,
        "BLASTOFF_MODE": None,
        "BLASTOFF_HELPER": None,
        "BLASTOFF_DEVICE": "pocl",
        "BLASTOFF_CACHE_DIR": cache,
        "POCL_MAX_WORK_GROUP_SIZE": 1,
        "OPENBLAS_NUM_THREADS": 1,
        "SLOW_SECONDS": 0.2,
    }


@pytest.fixture
def forced(cold, tmp_path):
    """A rule sends each call to a device for which nothing has ever been compiled."""
    return cold | {
        "BLASTOFF_MODE": "gpu",
        "POCL_CACHE_DIR": tmp_path / "pocl",
        "library_path": REFERENCE_BLAS.parent,
    }


def test_a_first_run_goes_on_while_the_helper_compiles_and_then_offloads(python, cold, cache):
    result = python(PRODUCTS + UNTIL_SENT + "assert not has_driver()\n" + UNTIL_OFFLOADED, **cold)
    assert result.reasons[0] == "too little work so far to have the kernels compiled"
    assert not any("start_up_seconds" in call for call in result.calls if call["reason"] == COMPILING)
    assert (result.reasons[-1], result.warnings) == (FASTER, [])
    assert any("taken up the changes" in change for change in result.profile_changes)
    assert "dgemm" in part(cache, "device")["compiled"]


def test_it_measures_only_once_the_machine_is_quiet_and_then_ends(run, cold, cache, busy):
    script = "import numpy as np, os, glob\na = np.eye(1100)\n"
    script += f"while not glob.glob('{cache}/profile-device*'): np.linalg.cholesky(a)"
    run(sys.executable, "-c", script, **cold, timeout=170)
    wait_for(lambda: not helpers_of(cache))
    for name in ["cpu", "device"]:
        assert {"dgemm", "dpotrf"} <= {timing[0] for timing in part(cache, name)["timings"]}
    assert not list(cache.glob("errand-*"))

    # On a busy machine the same errands wait.
    [device_part] = cache.glob("profile-device-*")
    device_part.write_text(json.dumps({"format": 1, "device": part(cache, "device") | {"timings": []}}))
    script = f"import glob\nmultiply_until(lambda _: glob.glob('{cache}/errand-*'))"
    run(sys.executable, "-c", PRODUCTS + script, **cold, PROC_STAT=busy)
    time.sleep(1)
    assert (len(helpers_of(cache)), part(cache, "device")["timings"]) == (1, [])
    busy.unlink()
    wait_for(lambda: not helpers_of(cache))
    assert part(cache, "device")["timings"]


def test_on_busy_cpus_it_compiles_in_short_turns(python, cold, cache, busy):
    python(PRODUCTS + UNTIL_SENT, **cold, PROC_STAT=busy)

    def is_stopped(pid):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] == "T"

    wait_for(lambda: any(map(is_stopped, helpers_of(cache))))
    busy.unlink()
    wait_for(lambda: "dgemm" in part(cache, "device").get("compiled", []))


@pytest.mark.parametrize("adopts_orphans", [False, True])
def test_the_program_cannot_see_it(python, cold, adopts_orphans, tmp_path):
    before = f"""
ctypes.CDLL(None).prctl(36, {int(adopts_orphans)}, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER, which is like being init.
signal.signal(signal.SIGCHLD, lambda *_: os._exit(7))
reader, writer = os.pipe()
os.set_inheritable(writer, True)
"""
    after = """
os.close(writer)
os.set_blocking(reader, False)
assert os.read(reader, 1) == b""
for _ in range(2):
    try: sys.exit(str(os.waitpid(-1, os.WNOHANG)))
    except ChildProcessError: pass
    cache = pathlib.Path(os.environ["BLASTOFF_CACHE_DIR"])
    for errand in cache.glob("errand-*"): errand.unlink(missing_ok=True)
    time.sleep(1)
"""
    # With PoCL's own cache warm, the helper could finish between two calls.
    result = python(PRODUCTS + before + UNTIL_SENT + after, **cold, POCL_CACHE_DIR=tmp_path / "pocl")
    assert (result.stdout, result.stderr) == ("", "")


def test_it_reports_that_there_is_no_device(python, cold, no_drivers):
    script = "multiply_until(lambda call: call['reason'] == 'no usable device')"
    [warning] = python(PRODUCTS + script, **cold, **no_drivers).warnings
    assert "OpenCL lists no device" in warning


def test_a_compiler_that_aborts_does_not_take_the_program_with_it(run, forced):
    settings = forced | {"LD_PRELOAD": FAULTY_PRELOAD, "ABORT_IN": "clCreateProgramWithSource"}
    result = run(EXAMPLE, 50, 60, **settings)
    assert (result.stdout.count("correct"), result.routes) == (2, ["cpu"] * 2)
    assert result.warnings == ["some calls stay on the CPU: the helper crashed in the driver (Aborted)"]


@pytest.mark.parametrize("microseconds", [400_000, 900_000])
def test_a_worker_may_exit_during_the_first_compilation(run, forced, microseconds):
    assert run(PROGRAMS / "lifetimes", "a_worker_exits_after_microseconds", microseconds, **forced).stderr == ""


@ONLY_IF_EXHAUSTIVE  # It compiles from nothing, which takes half a minute.
def test_the_first_compilation_raises_no_sigchld(run, forced):
    assert run(PROGRAMS / "lifetimes", "reaps_children", **forced).routes == ["gpu"]


def test_ctrl_c_stops_a_program_that_waits_for_the_compiler(python, forced, cache):
    script = f"""
import glob, signal, threading, time, numpy as np
signal.signal(signal.SIGINT, lambda *_: None)
def interrupt():
    while not glob.glob("{cache}/errand-*"): time.sleep(0.01)
    for _ in range(100):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.05)
threading.Thread(target=interrupt, daemon=True).start()
np.ones((200, 200)) @ np.ones((200, 200))
signal.signal(signal.SIGINT, signal.SIG_IGN)
"""
    settings = {"LD_PRELOAD": FAULTY_PRELOAD, "HANG_IN": "clCreateProgramWithSource", "library_path": None}
    result = python(script, **forced | settings | {"BLASTOFF_MODE": None, "BLASTOFF_THRESHOLD": 100})
    assert result.reasons == ["a signal came while the kernels were being compiled"]
    subprocess.run(["kill", *map(str, helpers_of(cache))], check=False)


def test_without_a_helper_a_rule_still_works_and_the_cost_model_says_why_it_waits(run, python, cold, tmp_path):
    shutil.copytree(BUILD / "lib", tmp_path / "lib")
    settings = cold | {"LD_PRELOAD": f"{tmp_path}/lib/libblastoff.so {FAKE_LOAD}"}
    assert run(EXAMPLE, 50, **settings | {"BLASTOFF_MODE": "gpu"}).routes == ["gpu"]
    result = python(PRODUCTS + "for _ in range(40): multiply()", **settings | {"SLOW_SECONDS": 0.02})
    [warning] = result.warnings
    assert "bin/blastoff: No such file" in warning
    assert result.reasons[-1] == "too little work so far to repay compiling without the helper"


@pytest.mark.parametrize("function", ["clGetPlatformIDs", "clCreateContext"])
def test_a_driver_that_hangs_blocks_neither_a_call_nor_the_exit(python, cold, function):
    settings = {"LD_PRELOAD": FAULTY_PRELOAD, "HANG_IN": function, "SLOW_SECONDS": 0}
    script = "import numpy as np\na = np.ones((1500, 1500), 'f')\n"
    script += "while last_call()['reason'] != 'the device is late in starting': a @ a\na @ a"
    profile = json.loads((BUILD / "share/blastoff/profiles/h100.json").read_text())
    for timing in profile["cpu"]["timings"]:
        timing[4] *= 100
    path = cold["BLASTOFF_CACHE_DIR"].with_name("slow.json")
    path.write_text(json.dumps(profile))
    result = python(PRODUCTS + script, **cold | settings | {"BLASTOFF_PROFILE": path}, timeout=100)
    assert "gpu" not in result.routes
    assert "start_up_seconds" not in result.calls[-1]
