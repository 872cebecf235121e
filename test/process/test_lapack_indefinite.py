"""sytrf, hetrf and the routines that take their factors: the contract, faults, routes and SciPy."""

import functools
import json

import pytest
from lapack_scripts import MATRICES, WIDTHS, fortran_calls
from reference_runs import (
    FINISHED_BY_CPU,
    ON_DEVICE,
    ONE_WORK_ITEM,
    ONLY_IF_EXHAUSTIVE,
    QUERY,
    SOME_PRECISIONS,
    WITH_LAPACK,
    and_every_point,
    check_lapack,
    every_spelling,
    exhaustive,
    first_reasons,
    lapack_names,
    sweep,
)
from testkit.lapack import INDEFINITE_SIGNATURES

ROUTINES = list(INDEFINITE_SIGNATURES)
FACTORING, INVERSES = ["sytrf", "sysv", "hetrf", "hesv"], ["sytri", "hetri"]
SOME_SHAPES = ["1x1x1", "2x2x1", "9x9x3", "33x33x2"]
# A panel has 63 steps.
ONE_PANEL_MORE = "70x70x2"
FAILED = "the device failed"
OUT_OF_MEMORY = "the device is out of memory"
NO_HOST_MEMORY = "the process is out of memory"


@pytest.fixture
def check(run):
    return functools.partial(check_lapack, run, routines=ROUTINES)


@SOME_PRECISIONS
def test_small_calls_in_every_spelling(check, precisions):
    result = check([*SOME_SHAPES, "3x3x5", "8x8x1", "17x17x20"], precisions=precisions)
    assert {call["symbol"] for call in result.calls} == every_spelling(lapack_names(precisions, ROUTINES))


@pytest.mark.parametrize(
    ("precisions", "orders"), [("zs", [140]), exhaustive("sdcz", [62, 63, 64, 65, 126, 127, 300, 530])]
)
def test_several_panels(check, precisions, orders):
    check([f"{n}x{n}x3" for n in orders], precisions=precisions)


@SOME_PRECISIONS
def test_several_blocks_of_right_hand_sides(check, precisions):
    check(["9x9x4100"], routines=["sytrs", "hesv"], precisions=precisions)


@SOME_PRECISIONS
def test_a_zero_diagonal_puts_a_pivot_of_order_two_across_a_panels_edge(check, precisions):
    check(["2x2x1", "9x9x1", "64x64x1", ONE_PANEL_MORE], hazards=["zero diagonal"], precisions=precisions)


@SOME_PRECISIONS
def test_the_rival_is_the_first_of_the_largest_in_either_triangle(check, precisions):
    check(["9x9x1", "60x60x1"], routines=["sytrf", "hetrf"], hazards=["ties"], precisions=precisions)


@SOME_PRECISIONS
def test_singular_matrices_are_reported_from_the_device(check, precisions):
    check([*SOME_SHAPES, ONE_PANEL_MORE], routines=FACTORING, hazards=["singular"], precisions=precisions)


@SOME_PRECISIONS
def test_scales_whose_squares_are_out_of_range(check, precisions):
    check(["2x2x1", "19x19x2"], hazards=["large", "small", "huge"], precisions=precisions)


@pytest.mark.parametrize(("precisions", "orders"), [("zs", [9, 70]), exhaustive("sdcz", range(3, 200, 14))])
def test_hard_matrices_keep_as_many_digits_as_with_lapack(check, precisions, orders):
    shapes, hazards = [f"{n}x{n}x2" for n in orders], ["ill-conditioned", "badly scaled"]
    check(shapes, routines=["sysv", "hesv", *INVERSES], hazards=hazards, precisions=precisions)


@SOME_PRECISIONS
def test_nan_in_the_factors_spreads_to_the_solution(check, precisions):
    check(SOME_SHAPES, routines=["sytrs", "hetrs"], hazards=["NaN"], precisions=precisions)


@ONLY_IF_EXHAUSTIVE  # PoCL compiles everything again.
@pytest.mark.parametrize("precision", "sdcz")
def test_with_the_largest_work_groups(check, precision):
    settings = {"precisions": precision, "POCL_MAX_WORK_GROUP_SIZE": None}
    check(["9x9x3", "300x300x2"], hazards=["none", "zero diagonal", "ties"], **settings)


@pytest.mark.parametrize(
    ("routines", "shape", "settings", "reason"),
    [
        (INVERSES, "9x9x1", {"hazards": ["singular"]}, "the matrix is singular"),
        ([*FACTORING, *INVERSES], "3x3x2", {"hazards": ["NaN", "infinity"] * 3}, "the input has NaN or infinity"),
        (ROUTINES, "0x0x2", {}, "no work for a device"),
        (ROUTINES, ONE_PANEL_MORE, {"BLASTOFF_DEVICE_MEMORY": "32KiB"}, "it does not fit in the device's memory"),
    ],
    ids=["singular", "not finite", "empty", "too large"],
)
@SOME_PRECISIONS
def test_what_the_cpu_must_do(check, routines, shape, settings, reason, precisions):
    check([shape], routines=routines, reason=reason, precisions=precisions, **settings)


@WIDTHS
def test_queries_and_odd_calls_get_the_cpus_answers(python, library, integer):
    script = """
a, tau, work = (np.asfortranarray(x, "f") for x in (a + a.T, tau, work))
def show(name, *arguments):
    print(name, call(name, *arguments), work[0], *pivots[:3], *a[0, :3], *tau[:3])
show("ssytrf_", b"L", 150, a, 150, pivots, work, -1)
show("ssysv_", b"U", 150, 1, a, 150, pivots, tau, 150, work, -1)
show("ssytrf_", b"X", 9, a, 150, pivots, work, 150)
show("ssytrf_", b"L", 9, a, 150, pivots, work, 0)
show("ssysv_", b"L", 9, 1, a, 150, pivots, tau, 8, work, 150)
show("ssytrs_", b"U", 9, -1, a, 150, pivots, tau, 150)
show("ssytri_", b"U", 9, a, 8, pivots, work)
pivots[:3] = 1, 1, 3  # A lower triangle is never interchanged with an earlier row.
show("ssytrs_", b"L", 3, 1, a, 150, pivots, tau, 150)
a[:2, :2] = [[3e38, 3e38], [3e38, -3e38]]
show("ssytrf_", b"L", 2, a, 150, pivots, work, 150)
a[:2, :2], work[0] = [[0, 2], [2, 0]], 0
show("ssysv_", b"L", 2, 0, a, 150, pivots, tau, 150, work, 150)
"""
    script = fortran_calls(library, integer) + script
    result = python(script, **ONE_WORK_ITEM)
    assert result.stdout == python(script, LD_PRELOAD=None).stdout
    reasons = [call["reason"] for call in result.calls if call["routine"] in lapack_names("s", ROUTINES)]
    # OpenBLAS's sysv makes a query of sytrf.
    assert [reason for reason in reasons if reason != QUERY] == [
        *["invalid arguments"] * 5,
        "a pivot is out of range",
        "the factors overflow",
        ON_DEVICE,
    ]


def test_random_matrices_get_the_cpus_pivots(python):
    script = """
import numpy as np
from scipy.linalg import lapack
x = np.random.default_rng(0).normal(size=(150, 300)).view("D")
for lower in (0, 1):
    print(*lapack.zsytrf(x + x.T, lower)[1], *lapack.zhetrf(x + x.conj().T, lower)[1])
"""
    result = python(script, **ONE_WORK_ITEM)
    assert result.stdout == python(script, LD_PRELOAD=None).stdout
    assert [reason for reason in result.reasons if reason != QUERY] == [ON_DEVICE] * 4


@pytest.mark.parametrize(
    ("precision", "kind"), [("s", "f"), ("z", "D"), exhaustive("d", "d"), exhaustive("c", "F")]
)
def test_scipy_detects_the_symmetry(python, precision, kind):
    script = """
from scipy import linalg
half = draw(70, 70) + 30 * np.eye(70, dtype=KIND)[::-1]
for matrix in [half + half.T, half + half.conj().T]:
    assert_close(linalg.solve(matrix, times(matrix, x[:70])), x[:70])
    assert_close(times(matrix, linalg.inv(matrix)), identity[:70, :70])
lower, d, _ = linalg.ldl(matrix)
assert_close(times(times(lower, d), lower.conj().T), matrix)
"""
    result = python(f"KIND = '{kind}'" + MATRICES + script, **ONE_WORK_ITEM)
    names = lapack_names(precision, [kind + job for kind in ["sy", "he"] for job in ["trf", "trs", "tri", "con"]])
    calls = {(call["routine"], call["reason"]) for call in result.calls if call["reason"] != QUERY}
    assert {call for call in calls if call[0] in names} == {(name, ON_DEVICE) for name in names}


def test_a_singular_inverse_is_not_priced_as_a_whole(python):
    script = """
import numpy as np
from scipy.linalg import lapack
a = np.eye(4000, order="F")
a[2000, 2000] = 0
assert lapack.dsytri(a, np.arange(1, 4001), overwrite_a=True)[1] == 2001
"""
    result = python(script, BLASTOFF_MODE=None, BLASTOFF_DRY_RUN=1, BLASTOFF_PROFILE="h100")
    assert result.reasons == ["the matrix is singular"]


def test_only_a_large_inverse_is_offloaded(blastoff):
    routes = [
        json.loads(blastoff("explain", "--json", "--profile", "h100", "dsytri", n).stdout) for n in (200, 7000)
    ]
    assert [each["route"] for each in routes] == ["cpu", "gpu"]


@pytest.mark.parametrize(
    ("faults", "reasons", "stride"),
    and_every_point(
        (["call", "call+"], {ON_DEVICE, FAILED, FINISHED_BY_CPU, OUT_OF_MEMORY}, 7),
        (["command", "cascade"], {FAILED, FINISHED_BY_CPU}, 3),
        (["memory+", "late-memory+"], {OUT_OF_MEMORY, FINISHED_BY_CPU}, 3),
        (["allocation", "allocation+"], {ON_DEVICE, NO_HOST_MEMORY, FINISHED_BY_CPU}, 13),
    ),
)
def test_the_caller_gets_the_right_answer_after_any_fault(run, faults, reasons, stride):
    points = sweep(run, "indefinite", faults, stride=stride, **WITH_LAPACK)
    assert first_reasons(points) <= reasons
    assert len({point["scenario"] for point in points if point["reasons"][0] != ON_DEVICE}) == 4


def test_the_cpu_solves_for_the_sides_that_are_left(run):
    points = sweep(run, "indefinite sides in chunks", ["clWaitForEvents"], **WITH_LAPACK)
    assert first_reasons(points) == {FAILED, FINISHED_BY_CPU}
    assert len({point["scenario"] for point in points if point["reasons"][0] == FINISHED_BY_CPU}) == 2


def test_the_cpu_starts_again_whatever_part_of_a_was_written(run):
    assert first_reasons(sweep(run, "indefinite in chunks", ["clWaitForEvents"], **WITH_LAPACK)) == {FAILED}
