"""LQ, blocked and pivoted QR, least squares of any rank, and mixed precision, as in test_lapack.py."""

import functools

import pytest
from lapack_scripts import MATRICES, WIDTHS, fortran_calls
from reference_runs import (
    ON_DEVICE,
    ONE_WORK_ITEM,
    ONLY_IF_EXHAUSTIVE,
    QUERY,
    SOME_PRECISIONS,
    check_lapack,
    every_spelling,
    exhaustive,
    lapack_names,
)
from testkit import lapack

ORTHOGONAL = list(lapack.ORTHOGONAL_SIGNATURES)
LEAST_SQUARES = list(lapack.LEAST_SQUARES_SIGNATURES)
REFINEMENT = list(lapack.REFINEMENT_SIGNATURES)
WITH_RANK = ["geqp3", *LEAST_SQUARES]
SOME_SHAPES = ["9x7x3", "19x33x2", "12x12x1"]


@pytest.fixture
def check(run):
    return functools.partial(check_lapack, run)


@pytest.mark.parametrize("precision", "sdcz")
def test_small_calls_in_every_spelling(check, precision):
    routines = ORTHOGONAL + LEAST_SQUARES + REFINEMENT * (precision in "dz")
    shapes = ["1x1x1", "8x8x8", "17x9x20", "9x17x3", "33x1x2", "1x33x2"]
    result = check(shapes, routines=routines, precisions=precision)
    assert {call["symbol"] for call in result.calls} == every_spelling(lapack_names(precision, routines))


@pytest.mark.parametrize("precisions", ["d", exhaustive("zcs")])
def test_several_panels(check, precisions):
    check(["150x130x3", "130x150x140"], routines=ORTHOGONAL + LEAST_SQUARES, precisions=precisions)
    check(["150x130x3", "70x80x9"], routines=WITH_RANK, hazards=["singular"], precisions=precisions)


@pytest.mark.parametrize("precisions", ["d", exhaustive("zcs")])
def test_several_blocks_of_reflectors(check, precisions):
    check(["530x520x3"] * 2, routines=["geqrt"], precisions=precisions)


@SOME_PRECISIONS
def test_tall_and_wide(check, precisions):
    check(["5000x9x2", "9x5000x2"], routines=ORTHOGONAL + LEAST_SQUARES, precisions=precisions)


@ONLY_IF_EXHAUSTIVE  # PoCL compiles everything again, and test_oclgrind.py has such work-groups.
@pytest.mark.parametrize("precision", "sdcz")
def test_with_the_largest_work_groups(check, precision):
    settings = {"precisions": precision, "POCL_MAX_WORK_GROUP_SIZE": None}
    check(["9x7x3", "600x130x9", "40x300x1"], routines=["geqp3"], hazards=["none", "ties", "singular"], **settings)
    if precision in "dz":
        check(["9x7x3", "150x150x9"], routines=REFINEMENT, **settings)


@SOME_PRECISIONS
def test_hazards_of_the_factorizations(check, precisions):
    hazards = ["zero tau", "zero", "large", "small", "huge", "subnormal"]
    check(SOME_SHAPES, "--stride", 2, routines=ORTHOGONAL, hazards=hazards, precisions=precisions)
    check(SOME_SHAPES, routines=["gelqf", "geqrt"], hazards=["ill-conditioned", "singular"], precisions=precisions)


@SOME_PRECISIONS
def test_the_pivot_is_the_first_of_the_longest_columns_that_are_free(check, precisions):
    hazards = ["ties", "fixed", "singular", "ill-conditioned"]
    check([*SOME_SHAPES, "70x40x1"], routines=["geqp3"], hazards=hazards, precisions=precisions)
    check(["9x7x3", "70x40x1"], routines=["gelsy"], hazards=["fixed"], precisions=precisions)


@SOME_PRECISIONS
def test_the_rank_and_the_shortest_solution_are_lapacks(check, precisions):
    hazards = ["singular", "large", "small", "scaled columns"]
    check(SOME_SHAPES, routines=LEAST_SQUARES, hazards=hazards, precisions=precisions)
    # Like LAPACK's, our gelsy does not sort rows, so which of the two loses more digits to them is chance.
    check(SOME_SHAPES, routines=["gelsd", "gelss"], hazards=["truncated", "scaled rows"], precisions=precisions)


def test_a_rank_that_rounding_would_decide_is_left_to_the_cpu(check, guards_on):
    reason = "rounding would decide the rank"
    check(SOME_SHAPES, routines=LEAST_SQUARES, precisions="d", hazards=["noise"], reason=reason, **guards_on)


def test_refinement_falls_back_to_double_precision_on_the_device(check):
    hazards = ["none", "beyond single", "singular in single", "ill-conditioned"]
    check(["19x33x2", "140x140x1"], "--stride", 2, routines=REFINEMENT, hazards=hazards, precisions="dz")


@pytest.mark.parametrize(
    ("routines", "hazards", "reason"),
    [
        (["orglq", "ormlq", "geqrt", "geqp3", *REFINEMENT], ["NaN"], "the input has NaN or infinity"),
        (LEAST_SQUARES, ["huge", "subnormal", "zero"], "the input needs scaling"),
        (["sgesv"], ["singular"], "the matrix is singular"),
        (["sposv"], ["singular"], "the matrix is not positive definite"),
    ],
    ids=["NaN", "scaling", "singular", "indefinite"],
)
def test_what_the_cpu_must_do(check, routines, hazards, reason):
    check(SOME_SHAPES, "--stride", 2, routines=routines, hazards=hazards, reason=reason, precisions="z")


@WIDTHS
def test_invalid_arguments_reach_xerbla(python, library, integer):
    script = """
b, cut_off, rank = a[:, 140:], np.zeros(1), np.zeros(1, INTEGER)
assert call("dgeqp3_", 9, 9, a, 150, pivots, tau, work, 27) == -8
assert call("dgeqrt_", 9, 9, 10, a, 150, b, 150, work) == -3
assert call("dgeqrt_", 9, 9, 4, a, 150, b, 3, work) == -7
assert call("dgemqrt_", b"L", b"N", 9, 9, 9, 0, a, 150, a, 150, b, 150, work) == -6
assert call("dorglq_", 10, 9, 9, a, 150, tau, work, 150) == -2
assert call("dormlq_", b"L", b"N", 9, 9, 4, a, 3, tau, b, 150, work, 150) == -7
assert call("dgelsy_", 5, 9, 1, a, 150, b, 8, pivots, cut_off, rank, work, 150) == -7
assert call("dgelss_", 9, 9, 1, a, 150, b, 150, tau, cut_off, rank, work, 9) == -12
"""
    script = fortran_calls(library, integer) + script
    result = python(script)
    assert result.stdout == python(script, LD_PRELOAD=None).stdout
    assert [reason for reason in result.reasons if reason != QUERY] == ["invalid arguments"] * 8


def test_empty_calls_are_forwarded(check):
    routines = ORTHOGONAL + LEAST_SQUARES + REFINEMENT
    check(["0x0x2"], routines=routines, precisions="d", reason="no work for a device")


@pytest.mark.parametrize(("precision", "kind"), [("d", "d"), ("z", "D")])
def test_numpy_and_scipy(python, precision, kind):
    script = """
from scipy import linalg
deficient = np.hstack([tall, tall[:, :9]])
shortest = np.vstack([x[:9] / 2, x[9:], x[:9] / 2])
solution, _, rank, _ = np.linalg.lstsq(deficient, times(tall, x))
assert_close(solution, shortest)
assert rank == 140
noisy = draw(200, 3)
solution, squares, _, _ = np.linalg.lstsq(tall, noisy)
assert_close(squares, (abs(noisy - times(tall, solution)) ** 2).sum(0))
for driver in ["gelsd", "gelss", "gelsy"]:
    assert_close(linalg.lstsq(deficient, times(tall, x), 1e-9, lapack_driver=driver)[0], shortest)
q, r, order = linalg.qr(tall, pivoting=True)
assert_close(times(q, r), tall[:, order])
assert (np.diff(abs(r.diagonal())) <= 0).all()
geqrt, gemqrt = linalg.get_lapack_funcs(["geqrt", "gemqrt"], [x])
v, t, _ = geqrt(36, tall)
assert_close(gemqrt(v, t, np.triu(v))[0], tall)
"""
    result = python(f"KIND = '{kind}'" + MATRICES + script, **ONE_WORK_ITEM)
    names = lapack_names(precision, [*LEAST_SQUARES, "geqp3", "geqrt", "gemqrt"])
    outcomes = {(call["routine"], call["reason"]) for call in result.calls if call["reason"] != QUERY}
    assert {outcome for outcome in outcomes if outcome[0] in names} == {(name, ON_DEVICE) for name in names}
