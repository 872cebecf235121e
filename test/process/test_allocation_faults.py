"""As test_faults.py, for the engine's k-th allocation of host memory, on any of its threads."""

import pytest
from conftest import EXAMPLE, FAULTY_PRELOAD, TWO_DEVICES
from reference_runs import (
    FINISHED_BY_CPU,
    ON_DEVICE,
    WITH_LAPACK,
    and_every_point,
    exhaustive,
    first_reasons,
    sweep,
)

NO_HOST_MEMORY = "the process is out of memory"
NO_DEVICE = "no usable device"
FAILED = "the device failed"
ONCE_AND_FROM_THEN_ON = ["allocation", "allocation+"]
# Outputs that are written in several parts, so that the CPU may have to finish.
IN_PARTS = {"tiled", "large", "lapack", "lapack in stages", "lapack long columns"}


def settings_for(scenarios):
    return {"timeout": 3600} | (WITH_LAPACK if scenarios.startswith(("lapack", "spectra")) else {})


@pytest.mark.parametrize(
    ("scenarios", "stride"),
    and_every_point(
        ("vectors", 5),
        ("whole", 17),
        ("tiled", 29),
        ("large", 211),
        ("lapack", 19),
        ("lapack in stages", 151),
        ("lapack long columns", 41),
        ("spectra", 23),
        ("spectra with merges", 211),
    ),
)
def test_any_allocation_may_fail_once_or_from_then_on(run, scenarios, stride):
    points = sweep(run, scenarios, ONCE_AND_FROM_THEN_ON, stride=stride, **settings_for(scenarios))
    # A call stays on the device if only its log record was short of memory.
    assert {NO_HOST_MEMORY} <= first_reasons(points) <= {NO_HOST_MEMORY, FINISHED_BY_CPU, ON_DEVICE}
    # Few allocations follow the first long column, so whether a stride meets one depends on the threads' timing.
    is_sure_to_stop_midway = scenarios in IN_PARTS and (scenarios != "lapack long columns" or stride == 1)
    assert FINISHED_BY_CPU in first_reasons(points) or not is_sure_to_stop_midway
    assert not any(point["warnings"] for point in points)


def sweep_then_allocations(run, scenarios, fault, stride, every_allocation):
    """Memory runs out straight after the device's fault, or at each of the allocations that recovery makes."""
    thens = [f"{count}{lasting}" for count in range(1, 13) for lasting in ["", "+"]] if every_allocation else ["1+"]
    settings = settings_for(scenarios)
    return [
        point
        for then in thens
        for point in sweep(run, scenarios, [fault], "--then", then, stride=stride, **settings)
    ]


@pytest.mark.parametrize("every_allocation", [False, exhaustive(True)])
@pytest.mark.parametrize(
    ("scenarios", "stride"), [("tiled", 1), ("large", 3), ("lapack", 1), ("lapack long columns", 1), ("spectra", 1)]
)
def test_memory_may_run_out_while_a_device_fault_is_recovered_from(run, scenarios, stride, every_allocation):
    points = sweep_then_allocations(run, scenarios, "clWaitForEvents", stride, every_allocation)
    assert all("malloc" in point["struck"] for point in points)
    assert first_reasons(points) <= {NO_HOST_MEMORY, FAILED, FINISHED_BY_CPU}
    assert FINISHED_BY_CPU in first_reasons(points) or scenarios not in IN_PARTS


@pytest.mark.parametrize("every_allocation", [False, exhaustive(True)])
def test_or_while_smaller_tiles_are_planned(run, every_allocation):
    points = sweep_then_allocations(run, "tiled", "late-memory", 1, every_allocation)
    assert FINISHED_BY_CPU in first_reasons(points)
    assert not any(point["warnings"] for point in points)


@pytest.mark.parametrize("stride", [13, exhaustive(1)])
def test_or_while_a_result_is_verified(run, stride):
    points = sweep(run, "whole", ONCE_AND_FROM_THEN_ON, stride=stride, BLASTOFF_VERIFY=1)
    assert {NO_HOST_MEMORY} <= first_reasons(points) <= {NO_HOST_MEMORY, FINISHED_BY_CPU, ON_DEVICE}


@pytest.mark.parametrize("stride", [13, exhaustive(1)])
def test_or_while_two_devices_share_a_call(run, stride):
    devices = TWO_DEVICES | {"BLASTOFF_DEVICE": "pocl,pocl"}
    points = sweep(run, "whole", ONCE_AND_FROM_THEN_ON, stride=stride, **devices)
    assert any("parts" in point["calls"][0] and point["reasons"] == [FINISHED_BY_CPU] for point in points)


@pytest.mark.parametrize("stride", [997, exhaustive(37)])
def test_or_while_the_engine_loads_and_reads_a_profile(run, stride):
    options = ["--fork", "cold", "--calls", 2]
    points = sweep(
        run, "start-up", ONCE_AND_FROM_THEN_ON, *options, stride=stride, BLASTOFF_PROFILE="h100", timeout=3600
    )
    assert {NO_HOST_MEMORY, ON_DEVICE} <= first_reasons(points)


@pytest.mark.parametrize("stride", [17, exhaustive(1)])
def test_or_while_the_device_opens(run, stride):
    points = sweep(
        run, "start-up", ONCE_AND_FROM_THEN_ON, "--fork", "cold", "--calls", 2, stride=stride, timeout=3600
    )
    assert {NO_HOST_MEMORY, NO_DEVICE} <= first_reasons(points)
    for point in points:
        assert len(point["warnings"]) == (NO_DEVICE in point["reasons"]), point
        assert point["at"].endswith("+") or point["reasons"][1] in (ON_DEVICE, NO_DEVICE), point


def test_a_process_that_never_has_memory_keeps_its_log_and_its_status(run, tmp_path):
    settings = {
        "LD_PRELOAD": FAULTY_PRELOAD,
        "FAULT": "allocation",
        "FAIL_AT": "1+",
        "BLASTOFF_TOTALS_DIR": tmp_path,
    }
    result = run(EXAMPLE, 50, 51, **settings)
    assert (result.stdout.count("correct"), result.reasons, result.stderr) == (2, [NO_HOST_MEMORY] * 2, "")
    assert len(result.of_type("summary")) == len(list(tmp_path.glob("*.json"))) == 1
