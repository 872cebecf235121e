"""The condition estimators: LAPACK's estimates, what stays on the CPU, kept factors, faults and routes."""

import functools
import json

import pytest
from conftest import REFERENCE_LAPACK, numbers
from lapack_scripts import WIDTHS, fortran_calls
from reference_runs import (
    ON_DEVICE,
    ONE_WORK_ITEM,
    ONLY_IF_EXHAUSTIVE,
    WITH_LAPACK,
    and_every_point,
    check_lapack,
    every_spelling,
    exhaustive,
    first_reasons,
    lapack_names,
    sweep,
)
from testkit.lapack import CONDITION_SIGNATURES

ROUTINES = list(CONDITION_SIGNATURES)
GIVEN_A_NORM = [routine for routine in ROUTINES if routine != "trcon"]
SOME_PRECISIONS = pytest.mark.parametrize("precisions", ["zs", exhaustive("cd")])
OUT_OF_RANGE = "the input is not finite, or a solve needs scaling"
FAILED = "the device failed"
OUT_OF_MEMORY = "the device is out of memory"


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


@pytest.mark.parametrize("precision", ["z", "d"])
def test_the_estimate_takes_lapacks_path(python, precision):
    """Among small random matrices, some take a longer climb and some are caught by the alternating vector."""
    script = f"""
rng, is_complex = np.random.default_rng(0), {precision == "z"}
for n in [*range(2, 10)] * 40:
    factors = rng.normal(size=(n, n * (1 + is_complex)))
    assert call("{precision}gecon_", b"1", n, factors, n, np.ones(1), tau, work, pivots) == 0
    print(tau[0])
"""
    script = fortran_calls(REFERENCE_LAPACK, "i4") + script
    result = python(script, **ONE_WORK_ITEM)
    assert numbers(result) == pytest.approx(numbers(python(script, LD_PRELOAD=None)), rel=1e-10, abs=0)
    assert result.reasons == [ON_DEVICE] * 320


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
    ),
)
def test_the_caller_gets_the_right_answer_after_any_fault(run, faults, reasons, stride):
    points = sweep(run, "condition", faults, stride=stride, **WITH_LAPACK)
    assert first_reasons(points) <= reasons
    assert len({point["scenario"] for point in points if point["reasons"][0] != ON_DEVICE}) == 4
