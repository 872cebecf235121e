"""Runs test/reference, which checks each call's result and route itself, and the tests of accuracy and traffic."""

from functools import partial

import pytest
from conftest import FAULTY_OPENCL
from reference_runs import ONE_WORK_ITEM, exhaustive, run_reference

SMALL = ["--sizes", 1, 2, 3, 7, 16, 33]
SEVERAL_TILES = ["--levels", 3, "--sizes", 5, 127, 129, 257, 300, 390]
# Each is more than one panel, and its tiles are more than one chunk.
SEVERAL_PANELS = ["--levels", 3, "--precisions", "c", "--sizes", 40, 700, 1100]
# Three rounds meet every hazard.
LONG_ROUNDS = pytest.mark.parametrize("rounds", [3, exhaustive(6)])


@pytest.fixture
def check(run):
    return partial(run_reference, run, "main.py")


def test_small_calls_of_every_routine(check):
    assert check(*SMALL, "--rounds", 24).warnings == []


def test_subnormals_are_kept(check):
    check(*SMALL, "--rounds", 4, "--hazards", "subnormal")


def test_long_vectors_and_large_matrices_below_level_3(check):
    check("--levels", 1, 2, "--sizes", 65, 600, "--rounds", 3)


@LONG_ROUNDS
def test_several_tiles_in_the_portable_kernel(check, rounds):
    check(*SEVERAL_TILES, "--rounds", rounds, BLASTOFF_KERNEL="portable", POCL_MAX_WORK_GROUP_SIZE=1)


@LONG_ROUNDS
def test_several_tiles_in_large_work_groups(check, rounds):
    check(*SEVERAL_TILES, "--rounds", rounds, BLASTOFF_KERNEL="portable")


@LONG_ROUNDS
@pytest.mark.usefixtures("hopper")
def test_several_tiles_on_tensor_cores(check, rounds):
    kernels = {call.get("kernel") for call in check(*SEVERAL_TILES, "--rounds", rounds).calls}
    assert {"fp64-tensor", "bf16-split"} <= kernels


@LONG_ROUNDS
def test_several_panels(check, rounds):
    check(*SEVERAL_PANELS, "--rounds", rounds)


@LONG_ROUNDS
def test_out_of_core(check, rounds):
    result = check(*SEVERAL_TILES, "--rounds", rounds, BLASTOFF_DEVICE_MEMORY="1MiB", **ONE_WORK_ITEM)
    assert max(call["device_memory_bytes"] for call in result.calls) <= 1 << 20


def test_on_the_cpu_every_name_works_whatever_the_blas_lacks(check):
    check("--sizes", 1, 2, 7, 33, 80, "--rounds", 9, "--route", "cpu", "--hazards", "none", BLASTOFF_MODE="cpu")


def test_calls_without_a_product_only_scale(check):
    options = ["--route", "either", "--rounds", 6]
    assert (
        "no work for a device"
        in check(*options, "--levels", 2, 3, "--sizes", 3, 40, "--hazards", "zero alpha").reasons
    )
    # Not level 2: reference cblas_zgbmv never returns from some empty row-major calls.
    assert (
        "no work for a device" in check(*options, "--levels", 3, "--sizes", 0, 3, 40, "--hazards", "none").reasons
    )


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        ([*SMALL, "--rounds", 6], {"FAIL_EVERY": 29}),
        (
            [*SEVERAL_TILES, "--precisions", "sc", "--rounds", 12],
            {"FAIL_EVERY": 37, "BLASTOFF_DEVICE_MEMORY": "1MiB"},
        ),
        exhaustive([*SEVERAL_PANELS, "--rounds", 6], {"FAIL_EVERY": 23}),
    ],
    ids=["small", "out of core", "several panels"],
)
def test_the_cpu_finishes_whatever_a_failing_device_leaves(check, options, settings):
    settings = settings | ONE_WORK_ITEM
    result = check(*options, "--route", "either", "--hazards", "none", LD_PRELOAD=FAULTY_OPENCL, **settings)
    assert {"the device failed", "the device stopped midway and the CPU finished"} <= set(result.reasons)
    assert "the device kept failing" not in result.reasons


@pytest.mark.parametrize(("cap", "verify"), [("1GiB", 0), ("1MiB", 0), ("1GiB", 1)])
def test_trsm_is_as_accurate_as_substitution(python, tmp_path, device_name, cap, verify):
    # A random triangle's condition number grows as 2^n. Substitution keeps the componentwise residual below n eps.
    script = """
import numpy as np
from scipy.linalg import blas
rng = np.random.default_rng(0)
for trsm, kind, n in [(blas.strsm, "f", 60), (blas.dtrsm, "d", 400), (blas.ztrsm, "D", 400)]:
    for side, lower in np.ndindex(2, 2):
        draw = lambda: rng.normal(size=(n, 2 * n if kind == "D" else n)).astype(kind.lower()).view(kind)
        a = (np.tril if lower else np.triu)(draw())
        wide = np.clongdouble if kind == "D" else np.longdouble
        # Inverted blocks fail on a right-hand side whose solution is small.
        b = np.einsum("ij,jk", a, draw()[:, :9])
        x = trsm(1, a.T, b.T, side=1, lower=1 - lower).T if side else trsm(1, a, b, lower=lower)
        residual = abs(a.astype(wide) @ x.astype(wide) - b) / np.einsum("ij,jk", abs(a), abs(x))
        assert np.linalg.cond(a) > 1e6 and residual.max() < 8 * np.finfo(a.dtype).eps, residual.max()
"""
    # In mode gpu, the calls inside `cond` would take nearly all the time.
    (tmp_path / "p.toml").write_text("mode = 'cpu'\n[[rule]]\nroutine = 'trsm'\nroute = 'gpu'")
    only_trsm = {"BLASTOFF_MODE": None, "BLASTOFF_POLICY": tmp_path / "p.toml", "BLASTOFF_DEVICE": device_name}
    calls = python(script, BLASTOFF_DEVICE_MEMORY=cap, BLASTOFF_VERIFY=verify, **only_trsm, **ONE_WORK_ITEM).calls
    assert [call["route"] for call in calls if call["routine"].endswith("trsm")] == ["gpu"] * 12


def test_only_the_needed_triangles_move(python):
    n = 2048
    script = f"""
import numpy as np
from scipy.linalg import blas
square, thin = np.eye({n}, dtype="f", order="F"), np.ones(({n}, 2), "f", "F")
for lower in (0, 1):
    blas.ssymm(1, square, thin, lower=lower)
    blas.strmm(1, square, thin.T, side=1, lower=lower)
    blas.strsm(1, square, thin, lower=lower)
    blas.ssyrk(1, thin, lower=lower)
    blas.ssyr2k(1, thin, thin + 1, lower=lower)
"""
    calls = python(script, BLASTOFF_REUSE="off", POCL_MAX_WORK_GROUP_SIZE=1).calls
    assert len(calls) == 10
    for call in calls:
        assert 0.5 < (call["bytes_to_device"] + call["bytes_from_device"]) / (4 * n * n) < 0.55, call
    assert calls[3]["bytes_to_device"] == 4 * n * 2


def test_offsets_beyond_32_bits(python):
    # Columns 2^30 elements apart, in address space that is never touched between them.
    script = """
import ctypes, mmap, numpy as np
blas, ld, n = ctypes.CDLL(None), 1 << 30, 6
no_reserve = 0x4000
memory = np.frombuffer(mmap.mmap(-1, 4 * ld * n, mmap.MAP_PRIVATE | no_reserve), "f").reshape(n, ld).T
a, b, c = memory[:n], memory[n : 2 * n], memory[2 * n : 3 * n]
a[:], b[:] = np.tri(n), np.arange(n * n).reshape(n, n)
at, one, zero = lambda x: ctypes.c_void_p(x.ctypes.data), ctypes.c_float(1), ctypes.c_float(0)
blas.cblas_sgemm(102, 111, 111, n, n, n, one, at(a), ld, at(b), ld, zero, at(c), ld)
assert (c == b.cumsum(0)).all()
blas.cblas_strsm(102, 141, 122, 111, 131, n, n, one, at(a), ld, at(c), ld)
assert (c == b).all()
blas.cblas_sgemv(102, 111, n, n, one, at(a), ld, at(b), ld, zero, at(c), -ld)
assert (c[0, ::-1] == b[0].cumsum()).all()
assert blas.cblas_isamax(n, at(b), ld) == n - 1
"""
    assert python(script).routes == ["gpu"] * 4
