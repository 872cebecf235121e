"""The contract of the symmetric eigensolvers and the SVD, which test/reference checks call by call."""

import functools

import pytest
from reference_runs import (
    EXHAUSTIVE,
    ON_DEVICE,
    SPECTRAL_ROUTINES,
    check_lapack,
    every_spelling,
    lapack_names,
)

# One complex and one real, where all four take too long.
PRECISIONS = "zcds" if EXHAUSTIVE else "zs"
# The divide and conquer is real, so these differ from the others only before and after it.
CORE_PRECISIONS = "dszc" if EXHAUSTIVE else "ds"
WITH_VECTORS = pytest.mark.parametrize(("routine", "flags"), [("syevd", "VL"), ("gesdd", "S")])
ONLY_IF_EXHAUSTIVE = pytest.mark.skipif(not EXHAUSTIVE, reason="takes minutes; set EXHAUSTIVE=1")


def squares(*orders):
    return [f"{n}x{n}" for n in orders]


def one_job_in(stride):
    return ["--stride", 1 if EXHAUSTIVE else stride]


@pytest.fixture
def check(run):
    return functools.partial(check_lapack, run, routines=SPECTRAL_ROUTINES, precisions=PRECISIONS, timeout=3600)


@pytest.mark.parametrize("precision", "sdcz")
def test_small_calls_in_every_spelling(check, precision):
    shapes = ["1x1", "2x2", "9x9", "17x8", "8x17", "1x6", "6x1"]
    result = check(shapes, *one_job_in(1 if precision == "z" else 3), precisions=precision)
    symbols = {call["symbol"] for call in result.calls if call["reason"] == ON_DEVICE}
    assert symbols == every_spelling(lapack_names(precision, SPECTRAL_ROUTINES))


def test_jobs_beyond_one_block(check):
    check(["70x65", "65x70", "66x66"], *one_job_in(3))


@WITH_VECTORS
def test_the_edges_of_panels_and_blocks(check, routine, flags):
    check(squares(31, 32, 33, 34, 64, 65, *[128, 129] * EXHAUSTIVE), "--flags", flags, routines=[routine])


@WITH_VECTORS
def test_several_levels_of_merges(check, routine, flags):
    check(squares(300), "--flags", flags, routines=[routine], precisions=PRECISIONS if EXHAUSTIVE else "d")


def test_tall_and_wide(check):
    check(["3000x5", "5x3000", "1x3000", "3000x1"], "--flags", "S", "O", "N", routines=["gesdd"])
    check(["150x5", "5x150"], "--flags", "AO", "OA", routines=["gesvd"])


@WITH_VECTORS
def test_hard_matrices(check, routine, flags):
    shapes = squares(130, *[21, 65, 300] * EXHAUSTIVE)
    check(shapes, "--flags", flags, routines=[routine], hazards=["dense", "bands"], precisions=CORE_PRECISIONS)


def test_small_hard_matrices_in_other_jobs(check):
    check(
        ["2x2", "13x10", "10x13"],
        *one_job_in(15),
        hazards=["dense", "bands"],
        precisions="sdcz" if EXHAUSTIVE else "z",
    )


@pytest.mark.parametrize(("routine", "flags"), [("syev", "NL"), ("gesvd", "NN")])
def test_values_alone_of_long_hard_bands(check, routine, flags):
    check(squares(70), "--flags", flags, routines=[routine], hazards=["bands"], precisions=CORE_PRECISIONS)


def test_scales_from_subnormal_to_the_largest(check):
    check(["1x1", "7x5", *["5x7", "66x66"] * EXHAUSTIVE], *one_job_in(5), hazards=["scales"])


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
def test_every_routine_is_forwarded_intact(check, shape, settings, reason):
    check([shape], reason=reason, precisions=PRECISIONS if EXHAUSTIVE else "z", **settings)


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
