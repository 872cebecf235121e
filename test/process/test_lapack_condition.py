"""The condition estimators: LAPACK's estimates, what stays on the CPU, kept factors, faults and routes."""

import functools
import json

import pytest
from conftest import numbers
from lapack_scripts import WIDTHS, fortran_calls
from reference_runs import (
    ON_DEVICE,
    ONE_WORK_ITEM,
    ONLY_IF_EXHAUSTIVE,
    SOME_PRECISIONS,
    WITH_LAPACK,
    and_every_point,
    check_lapack,
    every_spelling,
    first_reasons,
    lapack_names,
    sweep,
)
from testkit.lapack import CONDITION_SIGNATURES

ROUTINES = list(CONDITION_SIGNATURES)
GIVEN_A_NORM = [routine for routine in ROUTINES if routine != "trcon"]
OUT_OF_RANGE = "the input is not finite, or a solve needs scaling"
FAILED = "the device failed"
OUT_OF_MEMORY = "the device is out of memory"
NO_HOST_MEMORY = "the process is out of memory"


@pytest.fixture
def check(run):
    return functools.partial(check_lapack, run, routines=ROUTINES)


@SOME_PRECISIONS
def test_every_flag_and_spelling(check, precisions):
    result = check(["1x1x1", "2x2x1", "9x9x1", "37x37x1"], precisions=precisions)
    assert {call["symbol"] for call in result.calls} == every_spelling(lapack_names(precisions, ROUTINES))


@SOME_PRECISIONS
def test_scales_whose_squares_are_out_of_range(check, precisions):
    check(["9x9x1"], hazards=["large", "small"], precisions=precisions)


@ONLY_IF_EXHAUSTIVE  # PoCL compiles everything again.
@pytest.mark.parametrize("precision", "sdcz")
def test_with_the_largest_work_groups(check, precision):
    check(["9x9x1", "300x300x1"], precisions=precision, POCL_MAX_WORK_GROUP_SIZE=None)


@pytest.mark.parametrize(
    ("routines", "shape", "hazards", "reason"),
    [
        (ROUTINES, "9x9x1", ["singular"], "the matrix is singular"),
        (ROUTINES, "3x3x1", ["NaN", "infinity"] * 4, OUT_OF_RANGE),
        (["gecon", "pocon", "trcon"], "9x9x1", ["subnormal"], OUT_OF_RANGE),
        (GIVEN_A_NORM, "9x9x1", ["zero norm", "NaN norm", "infinite norm"], "anorm is zero or not finite"),
        (ROUTINES, "0x0x1", ["none"], "no work for a device"),
    ],
    ids=["singular", "not finite", "overflow", "anorm", "empty"],
)
@SOME_PRECISIONS
def test_what_the_cpu_must_do(check, routines, shape, hazards, reason, precisions):
    options = ["--flags", "OL-N", "IU-N"]
    check([shape], *options, routines=routines, hazards=hazards, reason=reason, precisions=precisions)


def test_tgsyl_finds_its_null_vector_in_the_workspace_of_gecon(python):
    script = """
import numpy as np
from scipy.linalg import lapack
rng = np.random.default_rng(0)
a, b, d, e = np.triu(rng.normal(size=(4, 4, 4)))
c, f = rng.normal(size=(2, 4, 4))
print(lapack.dtgsyl(a, b, c, d, e, f, ijob=2)[3])
"""
    result = python(script, **ONE_WORK_ITEM)
    assert {call["route"] for call in result.calls if call["routine"] == "dgecon"} == {"gpu"}
    assert float(result.stdout) == pytest.approx(float(python(script, LD_PRELOAD=None).stdout), rel=1e-9)


@pytest.mark.parametrize("precision", "zd")
def test_the_estimate_takes_lapacks_path(python, device_name, precision):
    script = f"""
import numpy as np
from scipy.linalg import lapack
rng = np.random.default_rng(0)
# The gradient at each column points at the next, so the climb is cut short, with the two largest still to come.
staircase = (1 - 2 * np.tri(24, k=-1).T) * 1.095 ** np.arange(24)
# Only the alternating vector shows the large block, whose rows and columns add up to nearly zero.
hidden = np.diag([2, 1, 1]) + 0.01 + 100 * np.outer([0, 1, -1], [0, 1, -1])
for inverse in [staircase, hidden, *(rng.normal(size=(n, n)) for n in [3, 4, 5, 9] * 10)]:
    factors = lapack.{precision}getrf(np.linalg.inv(inverse))[0]
    print(1 / lapack.{precision}gecon(factors, 1)[0])
"""
    only_the_estimator = {"BLASTOFF_MODE": None, "BLASTOFF_THRESHOLD": 10_000, "BLASTOFF_DEVICE": device_name}
    result = python(
        script, **only_the_estimator, **{f"BLASTOFF_THRESHOLD_{precision.upper()}GECON": 1}, **ONE_WORK_ITEM
    )
    estimates = numbers(result)
    assert estimates == pytest.approx(numbers(python(script, LD_PRELOAD=None)), rel=1e-10, abs=0)
    assert estimates[0] == pytest.approx(24 * 1.095**21)
    assert estimates[1] > 10
    assert [call["route"] for call in result.calls if call["routine"].endswith("gecon")] == ["gpu"] * 42


@WIDTHS
def test_invalid_arguments_reach_xerbla(python, library, integer):
    script = """
one, minus_one = np.ones(1, "f"), -np.ones(1, "f")
for norm in [b"\\x11", b"F", b"0"]:  # The first differs from 1 only in the bit that makes a letter lower case.
    assert call("sgecon_", norm, 9, a, 150, one, tau, work, pivots) == -1
assert call("sgecon_", b"I", 9, a, 150, minus_one, tau, work, pivots) == -5
assert call("spocon_", b"U", 9, a, 8, one, tau, work, pivots) == -4
assert call("strcon_", b"1", b"U", b"X", 9, a, 150, tau, work, pivots) == -3
assert call("ssycon_", b"L", 9, a, 150, pivots, minus_one, tau, work, pivots) == -6
assert call("csycon_", b"L", 9, a, 150, pivots, minus_one, tau, work) == -6
"""
    script = fortran_calls(library, integer) + script
    result = python(script)
    assert result.stdout == python(script, LD_PRELOAD=None).stdout
    assert result.reasons == ["invalid arguments"] * 8


def test_kept_factors_go_up_once_and_change_no_bits(python):
    script = """
import numpy as np
from scipy.linalg import lapack
n = 520
a = np.asfortranarray(np.random.default_rng(0).normal(size=(n, 2 * n)).view("D") / n + np.eye(n))
pivots = np.arange(1, n + 1, dtype="i4")
for routine, *arguments in [(lapack.zgecon, 1), (lapack.zhecon, pivots, 1), (lapack.zsytrs, pivots, a[0])]:
    first, *others = (np.ravel(routine(a, *arguments)[0]) for _ in range(3))
    assert all(first.tobytes() == other.tobytes() for other in others)
    print(*abs(first))
"""
    result = python(script, **ONE_WORK_ITEM)
    assert numbers(result) == pytest.approx(numbers(python(script, LD_PRELOAD=None)), rel=1e-10, abs=0)
    assert result.reasons == [ON_DEVICE] * 9
    assert all(call["bytes_reused"] > 0 for call in result.calls[2::3])


def test_a_singular_factor_is_not_priced_as_a_whole(python):
    script = """
import numpy as np
from scipy.linalg import lapack
a = np.eye(4000, order="F")
a[2000, 2000] = 0
assert lapack.dgecon(a, 1)[0] == lapack.dsycon(a, np.arange(1, 4001), 1)[0] == 0
"""
    result = python(script, BLASTOFF_MODE=None, BLASTOFF_DRY_RUN=1, BLASTOFF_PROFILE="h100")
    assert [call["reason"] for call in result.calls if "con" in call["routine"]] == ["the matrix is singular"] * 2


@pytest.mark.parametrize("routine", ["dgecon", "dpocon", "dtrcon", "zhecon"])
def test_only_large_estimates_are_offloaded(blastoff, routine):
    routes = [
        json.loads(blastoff("explain", "--json", "--profile", "h100", routine, n).stdout) for n in (500, 7000)
    ]
    assert [each["route"] for each in routes] == ["cpu", "gpu"]


@pytest.mark.parametrize(
    ("faults", "reasons", "stride"),
    and_every_point(
        (["call", "call+"], {ON_DEVICE, FAILED, OUT_OF_MEMORY}, 11),
        (["command", "cascade"], {FAILED}, 5),
        (["memory+", "late-memory+"], {OUT_OF_MEMORY}, 5),
        (["allocation", "allocation+"], {ON_DEVICE, NO_HOST_MEMORY}, 23),
    ),
)
def test_the_caller_gets_the_right_answer_after_any_fault(run, faults, reasons, stride):
    points = sweep(run, "condition", faults, stride=stride, **WITH_LAPACK)
    assert first_reasons(points) <= reasons
    assert len({point["scenario"] for point in points if point["reasons"][0] != ON_DEVICE}) == 4
