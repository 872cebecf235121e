"""syevx and the generalized symmetric eigenproblems, as in test_lapack_spectra.py."""

import functools

import pytest
from lapack_scripts import MATRICES
from reference_runs import (
    DOUBLE_BY_DEFAULT,
    ON_DEVICE,
    ONE_WORK_ITEM,
    QUERY,
    check_lapack,
    every_spelling,
    exhaustive,
    lapack_names,
)
from testkit import lapack

ROUTINES = list(lapack.GENERALIZED_SIGNATURES)


@pytest.fixture
def check(run):
    return functools.partial(check_lapack, run, routines=ROUTINES)


def outcomes(result):
    names = lapack_names(routines=ROUTINES)
    return {(call["routine"], call["reason"]) for call in result.calls if call["routine"] in names} - {
        (name, QUERY) for name in names
    }


@DOUBLE_BY_DEFAULT
def test_small_calls_in_every_spelling(check, precision):
    result = check(["1x1", "2x2", "9x9", "17x17"], "--stride", 1 + (precision != "z"), precisions=precision)
    symbols = {call["symbol"] for call in result.calls if call["reason"] == ON_DEVICE}
    assert symbols == every_spelling(lapack_names(precision, ROUTINES))


@pytest.mark.parametrize("precisions", ["d", exhaustive("zcs")])
def test_several_panels(check, precisions):
    check(["140x140"], "--stride", 3, precisions=precisions)
    check(
        ["40x40"] * 2, "--flags", "VL", "VU", routines=["sygvd"], hazards=["graded", "zero"], precisions=precisions
    )


def test_empty_calls_are_forwarded(check):
    check(["0x0"], reason="no work for a device", precisions="d")


@pytest.mark.parametrize(("precision", "kind"), [("d", "d"), ("z", "D")])
def test_scipy(python, precision, kind):
    script = """
from scipy import linalg
hermitian = square + square.conj().T
for driver, subset in [("gv", None), ("gvd", None), ("gvx", [3, 9])]:
    w, v = linalg.eigh(hermitian, definite, driver=driver, subset_by_index=subset)
    assert_close(times(hermitian, v), times(definite, v) * w)
    assert_close(times(v.conj().T, times(definite, v)), np.eye(len(w)))
w, v = linalg.eigh(hermitian, driver="evx", subset_by_value=[0, 9])
assert_close(times(hermitian, v), v * w)
"""
    result = python(f"KIND = '{kind}'" + MATRICES + script, **ONE_WORK_ITEM)
    assert outcomes(result) == {(name, ON_DEVICE) for name in lapack_names(precision, set(ROUTINES) - {"sygst"})}


def test_the_cpu_reports_an_indefinite_b_and_decides_on_nan(python):
    script = """
from scipy.linalg import lapack
hermitian, definite[99, 99] = square + square.T, -1
print(lapack.dsygvd(hermitian, definite)[-1])
hermitian[5, 5] = np.nan
w, _, info = lapack.dsygv(hermitian, identity, jobz="N")
print(info, np.isnan(w).any())
"""
    script = "KIND = 'd'" + MATRICES + script
    result = python(script, **ONE_WORK_ITEM)
    assert result.stdout == python(script, LD_PRELOAD=None).stdout
    assert result.stdout.startswith("240\n")
    expected = {("dsygvd", "the matrix is not positive definite"), ("dsygv", "the input has NaN or infinity")}
    assert outcomes(result) >= expected  # The CPU's driver may call sygst.


def test_small_values_keep_their_digits_when_b_is_badly_scaled(python, guards_on):
    script = """
from scipy import linalg
n = 60
a, b = definite[:n, :n], definite[n : 2 * n, n : 2 * n]
for place in [0, n // 2, n - 1]:
    scales = np.where(np.arange(n) == place, 1e-9, 1)
    scaled = b * np.outer(scales, scales)
    # One value is huge. The others are the reciprocals of the reversed problem's large values.
    factor = np.linalg.cholesky(a)
    reversed_problem = np.linalg.solve(factor, np.linalg.solve(factor, scaled).T)
    expected = np.sort(1 / np.linalg.eigvalsh(reversed_problem)[1:])
    for lower in [True, False]:
        print(abs(linalg.eigh(a, scaled, lower=lower)[0][:-1] / expected - 1).max())
"""
    script = "KIND = 'd'" + MATRICES + script
    result = python(script, **guards_on)
    assert "gpu" in {call["route"] for call in result.calls if call["routine"] == "dsygvd"}
    for ours, theirs in zip(result.stdout.split(), python(script, LD_PRELOAD=None).stdout.split(), strict=True):
        assert float(ours) < 16 * max(float(theirs), 1e-14)
