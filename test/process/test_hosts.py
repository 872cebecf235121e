"""Programs go on as they would without blastoff."""

import os

from conftest import HOST


def test_a_child_uses_the_device_only_if_its_parent_had_not(run):
    result = run(HOST, "forks")
    assert result.routes == ["gpu", "gpu", "cpu", "gpu"]
    assert result.reasons[2] == "forked after the device was opened"


def test_threads_share_the_device(run):
    assert run(HOST, "threads").routes == ["gpu"] * 40


def test_handlers_errno_and_floating_point_state_are_kept(run):
    assert run(HOST, "keeps_its_state").routes == ["gpu"]


def test_an_exit_handler_may_call(run):
    assert run(HOST, "calls_at_exit").reasons == ["mode is gpu", "the program is exiting"]


def test_threads_sleep_when_idle_and_wake_again(run):
    result = run(HOST, "idles")
    assert result.routes == ["gpu", "gpu"]
    assert int(result.stdout) < 100  # One spinning thread would make it 1000.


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
