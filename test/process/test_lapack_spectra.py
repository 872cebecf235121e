"""The contract of the symmetric eigensolvers and the SVD, which test/reference checks call by call."""

import functools

import pytest
from reference_runs import (
    ON_DEVICE,
    ONLY_IF_EXHAUSTIVE,
    QUICK_AND_FULL,
    SPECTRAL_ROUTINES,
    check_lapack,
    every_spelling,
    lapack_names,
)

WITH_VECTORS = pytest.mark.parametrize(("routine", "flags"), [("syevd", "VL"), ("gesdd", "S")])


def squares(*orders):
    return [f"{n}x{n}" for n in orders]


def one_job_in(stride, full):
    return ["--stride", 1 if full else stride]


def precisions(quick, full):
    """All four take too long for a quick test. Divide and conquer is real, so its tests take d and s."""
    return "zcds" if full else quick


@pytest.fixture
def check(run):
    return functools.partial(check_lapack, run, routines=SPECTRAL_ROUTINES, precisions="zcds", timeout=3600)


@QUICK_AND_FULL
@pytest.mark.parametrize("precision", "sdcz")
def test_small_calls_in_every_spelling(check, precision, full):
    shapes = ["1x1", "2x2", "9x9", "17x8", "8x17", "1x6", "6x1"]
    result = check(shapes, *one_job_in(1 if precision == "z" else 3, full), precisions=precision)
    symbols = {call["symbol"] for call in result.calls if call["reason"] == ON_DEVICE}
    assert symbols == every_spelling(lapack_names(precision, SPECTRAL_ROUTINES))


@QUICK_AND_FULL
def test_jobs_beyond_one_block(check, full):
    check(["70x65", "65x70", "66x66"], *one_job_in(3, full), precisions=precisions("zs", full))


@QUICK_AND_FULL
@WITH_VECTORS
def test_the_edges_of_panels_and_blocks(check, routine, flags, full):
    shapes = squares(31, 32, 33, 34, 64, 65, *[128, 129] * full)
    check(shapes, "--flags", flags, routines=[routine], precisions=precisions("zs", full))


@QUICK_AND_FULL
@WITH_VECTORS
def test_several_levels_of_merges(check, routine, flags, full):
    check(squares(300), "--flags", flags, routines=[routine], precisions=precisions("d", full))


@QUICK_AND_FULL
def test_tall_and_wide(check, full):
    chosen = precisions("zs", full)
    check(["3000x5", "5x3000", "1x3000", "3000x1"], "--flags", "S", "O", "N", routines=["gesdd"], precisions=chosen)
    check(["150x5", "5x150"], "--flags", "AO", "OA", routines=["gesvd"], precisions=chosen)


@QUICK_AND_FULL
@WITH_VECTORS
def test_hard_matrices(check, routine, flags, full):
    shapes = squares(130, *[21, 65, 300] * full)
    check(
        shapes, "--flags", flags, routines=[routine], hazards=["dense", "bands"], precisions=precisions("ds", full)
    )


@QUICK_AND_FULL
def test_small_hard_matrices_in_other_jobs(check, full):
    shapes = ["2x2", "13x10", "10x13"]
    check(shapes, *one_job_in(15, full), hazards=["dense", "bands"], precisions=precisions("z", full))


@QUICK_AND_FULL
@pytest.mark.parametrize(("routine", "flags"), [("syev", "NL"), ("gesvd", "NN")])
def test_values_alone_of_long_hard_bands(check, routine, flags, full):
    check(squares(70), "--flags", flags, routines=[routine], hazards=["bands"], precisions=precisions("ds", full))


@QUICK_AND_FULL
def test_scales_from_subnormal_to_the_largest(check, full):
    shapes = ["1x1", "7x5", *["5x7", "66x66"] * full]
    check(shapes, *one_job_in(5, full), hazards=["scales"], precisions=precisions("zs", full))


@QUICK_AND_FULL
@pytest.mark.parametrize(
    ("shape", "settings", "reason"),
    [
        ("0x0", {}, "no work for a device"),
        ("3x0", {}, "no work for a device"),
        ("34x33", {"BLASTOFF_DEVICE_MEMORY": "4KiB"}, "it does not fit in the device's memory"),
        ("9x7", {"BLASTOFF_VERIFY": 1}, "LAPACK results cannot be verified"),
        ("9x7", {"BLASTOFF_MODE": "cpu"}, "mode is cpu"),
    ],
    ids=["empty", "no columns", "too large", "verify", "cpu"],
)
def test_every_routine_is_forwarded_intact(check, shape, settings, reason, full):
    check([shape], reason=reason, precisions=precisions("z", full), **settings)


@ONLY_IF_EXHAUSTIVE
@pytest.mark.parametrize("precision", "sdcz")
def test_large_hard_matrices_in_other_jobs(check, precision):
    check(["140x130", "66x70"], "--stride", 4, hazards=["dense", "bands"], precisions=precision)


@ONLY_IF_EXHAUSTIVE
@WITH_VECTORS
def test_several_blocks_of_reflectors(check, routine, flags):
    check(["530x520", "520x530"], "--flags", flags, routines=[routine])


@ONLY_IF_EXHAUSTIVE
@WITH_VECTORS
@pytest.mark.parametrize("precision", "sdcz")
def test_with_the_largest_work_groups(check, routine, flags, precision):
    settings = {"routines": [routine], "precisions": precision, "POCL_MAX_WORK_GROUP_SIZE": None}
    check(["9x7", "33x70", "300x300"], "--flags", flags, **settings)
