"""LAPACK outside mode gpu: timing an operation, matrices that the CPU does better, and nested calls."""

import json

import pytest
from conftest import DATA, QUIET_PRELOAD

AUTO = {"BLASTOFF_MODE": None, "BLASTOFF_DEVICE": "pocl", "POCL_MAX_WORK_GROUP_SIZE": 1}

SMALL_BLOCK = """
import numpy as np, scipy.linalg
x = np.random.default_rng(0).standard_normal((20, 20))
x += x.T
values = scipy.linalg.eigh(scipy.linalg.block_diag([[{large}]], x).astype("f"), eigvals_only=True, driver="evd")
assert np.allclose(values[:-1], scipy.linalg.eigvalsh_tridiagonal(*(
    np.diag(scipy.linalg.hessenberg(x), k) for k in (0, 1))), atol=1e-4)
"""


@pytest.mark.parametrize("large", [1e14, 1e30])
def test_a_small_block_beside_a_large_one_keeps_its_eigenvalues(python, large):
    result = python(SMALL_BLOCK.format(large=large), **AUTO, BLASTOFF_THRESHOLD_SSYEVD=1)
    assert [call["route"] for call in result.calls if call["routine"] == "ssyevd"][-1] == "gpu"


def test_an_operation_is_timed_once_and_added_to_both_profiles(python, tmp_path):
    script = "import numpy as np\nfor _ in range(3): np.linalg.cholesky(np.eye(400))"
    settings = AUTO | {"BLASTOFF_START_UP": "ignore", "BLASTOFF_CACHE_DIR": tmp_path / "cache"}
    settings["LD_PRELOAD"] = QUIET_PRELOAD
    # On a busy machine, threads can make the CPU seem so slow that the device wins without a timing.
    settings["OPENBLAS_NUM_THREADS"] = 1
    python(script, **settings)
    files = {file: file.stat().st_mtime_ns for file in (tmp_path / "cache").glob("profile-*")}
    assert [file.read_text().count('"dpotrf"') >= 2 for file in files] == [True, True]

    again = python(script, **settings)
    assert not any("start_up_seconds" in call for call in again.calls if call["route"] == "cpu")
    assert {file: file.stat().st_mtime_ns for file in files} == files


@pytest.mark.parametrize("kind", "fdFD")
def test_a_cholesky_that_fails_at_once_is_not_priced_as_a_whole(python, kind):
    script = f"""
import numpy as np, scipy.linalg
for beside, info in [(0.6, 5), (0.4, 0)]:  # The leading minors turn negative only if this is over a half.
    a = (np.eye(4000) + beside * {1j if kind.isupper() else 1} * np.eye(4000, k=1)).astype("{kind}")
    a[20, 20] = -1
    potrf = scipy.linalg.get_lapack_funcs("potrf", [a])
    assert [potrf(a)[1], potrf(a.T, lower=True)[1]] == [info or 21] * 2
"""
    result = python(script, BLASTOFF_MODE=None, BLASTOFF_DRY_RUN=1, BLASTOFF_PROFILE="h100")
    calls = [call for call in result.calls if call.get("n") == 4000 and call["routine"].endswith("potrf")]
    assert [call["reason"] == "the matrix is not positive definite" for call in calls] == [True, True, False, False]


def test_a_profile_with_no_lapack_timings_offloads_only_what_clearly_wins(blastoff):
    def route(*call):
        return json.loads(blastoff("explain", "--json", "--profile", DATA / "profile-1.json", *call).stdout)[
            "route"
        ]

    assert [route("dgetrf", 500), route("dgetrf", 16384), route("dgetrf", 200_000)] == ["cpu", "gpu", "cpu"]


def test_a_dry_run_does_not_count_the_calls_inside_one_that_would_be_offloaded(python):
    script = """
import ctypes, numpy as np
lapack = ctypes.CDLL("liblapack.so.3", ctypes.RTLD_GLOBAL)
a, b, work = np.eye(8), np.ones(8), np.empty(999)
eight, one, size, info = (ctypes.byref(ctypes.c_int(value)) for value in (8, 1, 999, 0))
ctypes.CDLL(None).dgels_(b"N", eight, eight, one, a.ctypes, eight, b.ctypes, eight, work.ctypes, size, info, 1)
"""
    assert "dgeqrf" in {call["routine"] for call in python(script, BLASTOFF_MODE="cpu").calls}
    dry = python(script, BLASTOFF_DRY_RUN=1, BLASTOFF_PROFILE="h100")
    assert [(call["routine"], call["would_offload"]) for call in dry.calls] == [("dgels", True)]
