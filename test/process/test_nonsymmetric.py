"""The eigenproblems of general matrices, gehrd, orghr and gebrd, as in test_lapack_spectra.py."""

import functools

import pytest
from lapack_scripts import MATRICES
from reference_runs import (
    DOUBLE_BY_DEFAULT,
    ON_DEVICE,
    ONE_WORK_ITEM,
    ONLY_IF_EXHAUSTIVE,
    QUERY,
    check_lapack,
    every_spelling,
    exhaustive,
    lapack_names,
)
from testkit import lapack

ROUTINES = list(lapack.NONSYMMETRIC_SIGNATURES)
HARD = ["zero", "ones", "symmetric", "skew", "unitary", "cyclic", "companion", "Jordan", "repeated pairs"]
HARD += ["defective", "Grcar", "far from normal", "badly balanced", "reducible", "graded"]
HARD += ["large entries", "small entries"]


@pytest.fixture
def check(run):
    return functools.partial(check_lapack, run, routines=ROUTINES, timeout=3600)


def outcomes(result):
    names = lapack_names(routines=["geev", "geevx", "gees", "geesx"])
    return [
        (call["routine"], call["reason"])
        for call in result.calls
        if call["routine"] in names and call["reason"] != QUERY
    ]


@DOUBLE_BY_DEFAULT
def test_small_calls_in_every_spelling(check, precision):
    result = check(["2x2", "3x3", "9x9", "35x35"], precisions=precision)
    symbols = {call["symbol"] for call in result.calls if call["reason"] == ON_DEVICE}
    assert symbols == every_spelling(lapack_names(precision, ROUTINES))
    check(["1x1"], routines=["geev", "geevx", "gees", "gebrd"], precisions=precision)


@DOUBLE_BY_DEFAULT
def test_every_job_with_sweeps_on_the_device(check, precision):
    check(["65x65", "101x101"], "--stride", 3, precisions=precision)


@DOUBLE_BY_DEFAULT
@pytest.mark.parametrize("order", [7, 90, exhaustive(200), exhaustive(333)])
def test_hard_matrices(check, precision, order):
    shapes = [f"{order}x{order}"]
    check(shapes, "--flags", "BVVN", routines=["geevx"], hazards=HARD, precisions=precision)
    check(shapes, "--flags", "VN", routines=["gees"], hazards=HARD, precisions=precision)


@ONLY_IF_EXHAUSTIVE  # PoCL compiles everything again, and test_oclgrind.py has such work-groups.
@pytest.mark.parametrize("precision", "sdcz")
def test_with_the_largest_work_groups(check, precision):
    check(
        ["9x9", "150x150"], "--flags", "VV", routines=["geev"], precisions=precision, POCL_MAX_WORK_GROUP_SIZE=None
    )


def test_empty_calls_are_forwarded(check):
    check(["0x0"], reason="no work for a device", precisions="z")


def test_numpy_and_scipy(python):
    script = """
from scipy import linalg
w, v = np.linalg.eig(square)
assert_close(times(square, v), v * w)
assert_close(np.sort(abs(np.linalg.eigvals(square))), np.sort(abs(w)))
w, left = linalg.eig(square, left=True, right=False)
assert_close(times(left.conj().T, square), w[:, None] * left.conj().T)
t, z = linalg.schur(square)
assert_close(times(square, z), times(z, t))
h, q = linalg.hessenberg(square, calc_q=True)
assert_close(times(square, q), times(q, h))
"""
    result = python("KIND = 'D'" + MATRICES + script, **ONE_WORK_ITEM)
    assert outcomes(result) == [("zgeev", ON_DEVICE)] * 3 + [("zgees", ON_DEVICE)]
    assert {call["routine"] for call in result.calls if call["route"] == "gpu"} >= {"zgehrd", "zunghr"}


def test_what_the_cpu_must_do(python, tmp_path, device_name):
    script = """
from scipy import linalg
a = square[:20, :20]
print(linalg.schur(a, sort="lhp")[2], *abs(linalg.eigvals(a * 1e200)), *abs(linalg.eigvals(a * 1e-200)))
a[3, 4] = np.inf
print(linalg.lapack.zgeev(a, 0, 0)[-1])
"""
    (tmp_path / "p.toml").write_text("mode = 'cpu'\n[[rule]]\nroutine = ['geev', 'gees']\nroute = 'gpu'")
    settings = {"BLASTOFF_MODE": None, "BLASTOFF_POLICY": tmp_path / "p.toml", "BLASTOFF_DEVICE": device_name}
    script = "KIND = 'D'" + MATRICES + script
    result = python(script, **settings, **ONE_WORK_ITEM)
    assert result.stdout == python(script, LD_PRELOAD=None).stdout
    assert [reason for _, reason in outcomes(result)] == [
        "sorting the eigenvalues is not offloaded",
        *["the input needs scaling"] * 2,
        "the input has NaN or infinity",
    ]
