"""Programs go on as they would without blastoff."""

import os

import pytest
from conftest import FAULTY_PRELOAD, HOST, PROGRAMS, REFERENCE_BLAS, SHIM

CALIBRATING = {
    "BLASTOFF_MODE": None,
    "BLASTOFF_DEVICE": "pocl",
    "BLASTOFF_START_UP": "ignore",
    "POCL_MAX_WORK_GROUP_SIZE": 1,
}


def test_32_threads_share_the_device_within_the_cap_and_repeat_their_bits(run):
    first, second = (
        run(HOST, "crowd", BLASTOFF_DEVICE_MEMORY="1MiB", POCL_MAX_WORK_GROUP_SIZE=1) for _ in range(2)
    )
    assert first.routes == second.routes == ["gpu"] * 192
    assert max(call["device_memory_bytes"] for call in first.calls) <= 1 << 20
    assert first.stdout == second.stdout
    assert len(set(first.stdout.split())) == 32


def test_medium_calls_overlap_on_a_gpu_within_the_cap_and_keep_their_bits(python):
    script = """
import hashlib, pathlib, threading, numpy as np
def lanes():
    return [p.read_text() for p in pathlib.Path("/proc/self/task").glob("*/comm")].count("blastoff-drain\\n")
a, b = np.random.default_rng(0).random((2, 150, 150))
expected = a @ b
assert np.allclose(expected, np.einsum("ij,jk", a, b)) and lanes() == 1
def work():
    for _ in range(60): right.append((a @ b == expected).all())
right, threads = [], [threading.Thread(target=work) for _ in range(6)]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
print(right == [True] * 360, lanes() > 1)
"""
    # PoCL cannot run one kernel on two queues at once. Its basic device works inside the call that enqueues.
    as_gpu = {"LD_PRELOAD": FAULTY_PRELOAD, "POSES_AS_GPU": 1, "ONE_AT_A_TIME": 1, "POCL_DEVICES": "basic"}
    for cap in [1 << 20, 8 << 20]:
        result = python(
            script, **as_gpu, POCL_MAX_WORK_GROUP_SIZE=1, BLASTOFF_DEVICE_MEMORY=cap, FREE_BYTES=cap + (1 << 19)
        )
        assert (result.stdout, set(result.routes), result.warnings) == ("True True\n", {"gpu"}, [])


@pytest.mark.parametrize("plugins", [None, "/mine"])
def test_the_hosts_state_is_its_own(run, plugins):
    result = run(HOST, "keeps_its_state", HWLOC_PLUGINS_PATH=plugins, BLASTOFF_LOG_FILE=None)
    assert '"route":"gpu"' in result.stderr
    assert result.stdout == ""


def test_children_inherit_the_whole_list_of_drivers(run):
    drivers = os.environ.get("OCL_ICD_FILENAMES", "libpocl.so.2") + ":libabsent.so"
    preload = f"{SHIM} {PROGRAMS}/libcutting_loader.so"
    assert run(HOST, "keeps_its_state", LD_PRELOAD=preload, OCL_ICD_FILENAMES=drivers).routes == ["gpu"]


def test_calibration_keeps_it_too(run, tmp_path):
    result = run(HOST, "keeps_its_state", 500, **CALIBRATING, BLASTOFF_CACHE_DIR=tmp_path / "cache")
    assert (result.calls[0]["profile"], result.stdout) == ("measured", "")


def test_the_cost_model_leaves_directed_rounding_to_the_cpu(run):
    assert run(HOST, "rounds_upwards", **CALIBRATING, BLASTOFF_PROFILE="h100").reasons == [
        "the caller has set a rounding mode"
    ]


def test_signals_go_to_the_host_and_do_not_disturb_a_call(run):
    assert set(run(HOST, "takes_signals", OPENBLAS_NUM_THREADS=1, POCL_MAX_WORK_GROUP_SIZE=1).routes) == {"gpu"}


def test_small_stacks(run, tmp_path):
    # OpenBLAS keeps 60 KiB of thread-local data in each stack.
    (tmp_path / "p.toml").write_text("[[rule]]\nroutine = 'gemm'\nroute = 'auto'")
    assert run(HOST, "small_stack", 96, 50, BLASTOFF_POLICY=tmp_path / "p.toml").routes == ["gpu"]
    [call] = run(HOST, "small_stack", 128, 500, **CALIBRATING, BLASTOFF_CACHE_DIR=tmp_path / "cache").calls
    assert call["profile"] == "measured"


def test_an_error_handler_may_throw_and_offloading_goes_on(run):
    result = run(HOST, "survives_bad_arguments", "throw")
    assert (result.stdout, result.routes) == ("8\ncaught\n", ["gpu"])


def test_threads_sleep_when_idle_and_wake_again(run):
    result = run(HOST, "idles")
    assert result.routes == ["gpu", "gpu"]
    assert int(result.stdout) < 100  # One spinning thread would make it 1000.


@pytest.mark.parametrize(("callers", "parks"), [(1, True), (2, False)])
def test_openblas_threads_sleep_through_an_offloaded_call(python, callers, parks):
    """With this timeout they spin for 2^30 cycles after a call, so only parking puts them to sleep in between."""
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("OpenBLAS starts no thread on one CPU")
    script = f"""
import os, pathlib, re, threading, numpy as np
(worker,) = set(os.listdir("/proc/self/task")) - {{str(os.getpid())}}
def sleeps():
    status = pathlib.Path(f"/proc/self/task/{{worker}}/status").read_text()
    return int(re.search(r"^voluntary_ctxt_switches:\\s*(\\d+)", status, re.M)[1])
small, large = np.ones((140, 140)), np.ones((400, 400))
def both():
    assert (small @ small == 140).all() and (large @ large == 400).all()
both()
if {callers} == 2:
    other = threading.Thread(target=both)
    other.start()
    other.join()
both()
before = sleeps()
for _ in range(40): both()
print(sleeps() - before)
if os.fork() == 0: os._exit(0)  # OpenBLAS ends its threads here, and starts others.
both()
"""
    result = python(
        script,
        BLASTOFF_MODE=None,
        BLASTOFF_THRESHOLD=150,
        OPENBLAS_NUM_THREADS=2,
        OPENBLAS_THREAD_TIMEOUT=30,
        POCL_MAX_WORK_GROUP_SIZE=1,  # Each call must end well within that timeout.
        BLASTOFF_DEVICE="pocl",
    )
    assert result.routes[-80:] == ["cpu", "gpu"] * 40
    assert (int(result.stdout) >= 10) == parks


def test_openmp_threads_sleep_through_an_offloaded_call(python):
    """With this policy they spin for minutes after a parallel loop, so only parking puts them to sleep."""
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("the runtime hardly spins on one CPU")
    script = f"""
import ctypes, os, pathlib, re
blas = ctypes.CDLL("{PROGRAMS}/libopenmp_blas.so", ctypes.RTLD_GLOBAL)
blas.GOMP_parallel(ctypes.CDLL(None).getpid, None, 0, 0)
(worker,) = set(os.listdir("/proc/self/task")) - {{str(os.getpid())}}
def sleeps():
    status = pathlib.Path(f"/proc/self/task/{{worker}}/status").read_text()
    return int(re.search(r"^voluntary_ctxt_switches:\\s*(\\d+)", status, re.M)[1])
n, real = 900, ctypes.c_double
a, c, before = (real * n**2)(*[1] * n**2), (real * n**2)(), sleeps()
for _ in range(20): ctypes.CDLL(None).cblas_dgemm(102, 111, 111, n, n, n, real(1), a, n, a, n, real(0), c, n)
assert min(c) == max(c) == n
print(sleeps() - before)
"""
    settings = {"OMP_NUM_THREADS": 2, "OMP_WAIT_POLICY": "active", "library_path": REFERENCE_BLAS.parent}
    result = python(script, **settings, POCL_MAX_WORK_GROUP_SIZE=1)
    assert result.routes == ["gpu"] * 20
    assert int(result.stdout) >= 10


def test_another_thread_forks_while_openblas_threads_are_parked(python):
    """SciPy's OpenBLAS is loaded after the engine, so its fork handler comes before the engine's first ones."""
    script = """
import os, threading, numpy as np
np.ones((9, 9)) @ np.ones((9, 9))
import ctypes, glob
ctypes.CDLL(glob.glob(np.__path__[0] + "/../scipy.libs/libscipy_openblas*")[0], ctypes.RTLD_GLOBAL)
def square(a):  # Unlike SciPy's wrapper, ctypes lets other threads run.
    c, n, real = np.empty_like(a), len(a), ctypes.c_double
    gemm = ctypes.CDLL(None).scipy_cblas_dgemm
    gemm(102, 111, 111, n, n, n, real(1), a.ctypes, n, a.ctypes, n, real(0), c.ctypes, n)
    return c
small, large = np.ones((140, 140)), np.ones((600, 600))
def fork():
    if (child := os.fork()) == 0: os._exit(0)
    os.waitpid(child, 0)
square(large)
for _ in range(5):
    square(small)
    forker = threading.Timer(0.002, fork)
    forker.start()
    assert (square(large) == 600).all()
    forker.join()
"""
    settings = {"BLASTOFF_MODE": None, "BLASTOFF_DEVICE": "pocl", "BLASTOFF_THRESHOLD": 150}
    assert python(script, **settings, OPENBLAS_NUM_THREADS=2, timeout=120).routes[-10:] == ["cpu", "gpu"] * 5


def test_the_pool_follows_the_affinity(python):
    script = f"""
import os, pathlib
os.sched_setaffinity(0, {{{min(os.sched_getaffinity(0))}}})
import numpy as np
assert (np.ones((900, 8)) @ np.ones((8, 700)) == 8).all()
print([p.read_text() for p in pathlib.Path("/proc/self/task").glob("*/comm")].count("blastoff-copy\\n"))
"""
    result = python(script)
    assert (result.routes, result.stdout) == (["gpu"], "1\n")


def test_numpy_wheel_sends_large_products_to_the_device(python):
    script = """
import numpy as np
rng = np.random.default_rng(0)
for kind in "fdFD":
    for n in (8, 150):
        a, b = (rng.integers(-9, 9, (2, n, n)) * (1 + 2j if kind in "FD" else 1)).astype(kind)
        assert (a @ b.T == np.einsum("ik,jk", a, b)).all()
"""
    result = python(script, BLASTOFF_MODE=None, BLASTOFF_THRESHOLD=100, BLASTOFF_DEVICE="pocl")
    assert [(call["symbol"], call["route"]) for call in result.calls] == [
        (f"scipy_cblas_{precision}gemm64_", route) for precision in "sdcz" for route in ["cpu", "gpu"]
    ]


def test_scipy_wheel_calls_fortran_names(python):
    script = """
import numpy as np
from scipy.linalg import blas
a = np.arange(12.0).reshape(3, 4) * (1 + 1j)
assert (blas.zgemm(2j, a, a, trans_a=2) == 2j * np.einsum("ki,kj", a.conj(), a)).all()
"""
    assert [(call["symbol"], call["route"]) for call in python(script).calls] == [("scipy_zgemm_", "gpu")]


def test_the_same_call_gives_the_same_bits(python):
    script = """
import hashlib, numpy as np
a, b = np.random.default_rng(0).random((2, 400, 400), np.float32)
print(*(hashlib.sha1(a @ b).hexdigest() for _ in range(3)))
"""
    results = [python(script, BLASTOFF_DEVICE_MEMORY="1MiB") for _ in range(2)]
    assert [result.routes for result in results] == [["gpu"] * 3] * 2
    assert len({digest for result in results for digest in result.stdout.split()}) == 1
