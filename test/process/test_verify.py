"""BLASTOFF_VERIFY=1 catches wrong results, and never mistakes a right one."""

import pytest
from conftest import FAULTY_PRELOAD, HOST
from reference_runs import (
    CAPS,
    FINISHED_BY_CPU,
    ON_DEVICE,
    SMALL_TILES,
    and_every_point,
    exhaustive,
    first_reasons,
    run_reference,
    sweep,
)

WRONG = "the result failed verification"
UNCHECKABLE = "NaN, infinity or overflow prevents verification"
NO_KERNEL = "no kernel works on the device"
VERIFY = {"BLASTOFF_VERIFY": 1}


@pytest.mark.parametrize(
    ("scenarios", "faults", "stride"),
    and_every_point(
        ("whole", ["digit"], 1),
        ("whole", ["silent"], 5),
        ("single", ["element", "silent"], 1),
        ("tiled", ["element"], 4),
        ("large", ["element"], 5),
    ),
)
def test_a_corrupt_result_never_reaches_the_caller(run, scenarios, faults, stride):
    points = sweep(run, scenarios, faults, "--fork", "warm", "--calls", 2, stride=stride, **VERIFY)
    # A kernel that has nothing to add can be skipped without harm.
    caught = [p for p in points if (p["fault"], p["reasons"]) != ("silent", [ON_DEVICE] * 2)]
    assert len(caught) > 0.8 * len(points)
    assert first_reasons(caught) - {FINISHED_BY_CPU} == {WRONG}
    assert FINISHED_BY_CPU in first_reasons(caught) or scenarios not in ("tiled", "large")
    for point in caught:
        [warning] = point["warnings"]
        assert "failed verification" in warning
        assert point["reasons"][1] == NO_KERNEL  # With one work-item there is no other variant.


def test_without_it_the_same_corruption_goes_unseen(run):
    with pytest.raises(AssertionError, match=r"wrong: cblas_dgemm|wrong: scipy_cblas_dgemm"):
        sweep(run, "whole", ["digit"])


def test_the_next_variant_takes_over(run):
    result = run(HOST, "products", 50, 50, 50, 3, LD_PRELOAD=FAULTY_PRELOAD, FAULT="digit", FAIL_AT=1, **VERIFY)
    assert result.reasons == [WRONG, ON_DEVICE, ON_DEVICE]
    assert len(result.warnings) == 1


def test_a_device_that_corrupts_everything_runs_out_of_variants(run):
    result = run(HOST, "products", 9, 9, 9, 12, LD_PRELOAD=FAULTY_PRELOAD, FAULT="digit", FAIL_AT="1+", **VERIFY)
    assert (result.reasons[0], result.reasons[-1], set(result.reasons)) == (WRONG, NO_KERNEL, {WRONG, NO_KERNEL})


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        (["--sizes", 1, 2, 7, 33, "--rounds", 8], {}),
        (["--sizes", 5, 129, 260, "--rounds", 2], {}),
        (
            ["--sizes", 9, 70, "--rounds", 4, "--precisions", "sd"],
            SMALL_TILES | {"BLASTOFF_DEVICE_MEMORY": CAPS["tiled"]},
        ),
    ],
    ids=["small", "several tiles", "out of core"],
)
def test_right_results_pass(run, options, settings):
    result = run_reference(
        run, "main.py", "--levels", 3, *options, "--hazards", "none", "subnormal", **VERIFY, **settings
    )
    assert (set(result.routes), result.warnings) == ({"gpu"}, [])


def test_non_finite_inputs_go_to_the_cpu_and_retire_nothing(run):
    options = ["--levels", 3, "--sizes", 1, 7, 33, "--rounds", 6, "--route", "either", "--hazards", "non-finite"]
    result = run_reference(run, "main.py", *options, **VERIFY)
    assert result.warnings == []
    assert set(result.reasons) - {FINISHED_BY_CPU} == {ON_DEVICE, UNCHECKABLE}


@pytest.mark.parametrize("rounds", [3, exhaustive(100)])
def test_rounding_underflow_and_overflow_are_not_mistaken_for_faults(run, rounds):
    result = run_reference(run, "extremes.py", rounds, **VERIFY)
    assert result.warnings == []
    assert set(result.reasons) == {ON_DEVICE, UNCHECKABLE}


@pytest.mark.parametrize("shape", [(1, 1, 6_000_000), (1, 3_000_000, 1), (3_000_000, 1, 1)])
def test_its_memory_is_bounded(run, shape):
    settings = SMALL_TILES | {"LD_PRELOAD": FAULTY_PRELOAD}
    verified = run(HOST, "products", *shape, **settings, **VERIFY)
    assert verified.routes == ["gpu"]
    assert int(verified.stdout) - int(run(HOST, "products", *shape, **settings).stdout) < 100
