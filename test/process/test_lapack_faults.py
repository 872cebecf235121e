"""As test_faults.py, for LAPACK, whose results overwrite the inputs that the CPU would need."""

import pytest
from reference_runs import FINISHED_BY_CPU, ON_DEVICE, WITH_LAPACK, exhaustive, first_reasons, sweep

FAILED = "the device failed"
OUT_OF_MEMORY = "the device is out of memory"
# Each chunk is waited for before it is written, so these few points stop a call after every number of chunks.
EACH_WAIT = ["clWaitForEvents"]
WRITTEN_IN_PARTS = [
    "lapack in stages",
    "lapack in chunks",
    "lapack inverses",
    "lapack long columns",
    "lapack real and wide",
    "lapack breakdowns",
]
LONG_REFLECTORS = "lapack long reflectors"
# These put their inputs back instead.
STARTED_AGAIN = [
    "lapack reductions",
    "spectra",
    "spectra with merges",
    "spectra in chunks",
    "least squares",
    "nonsymmetric",
    exhaustive("spectra in each job"),
    exhaustive("large spectra"),
]


def scenarios_with(reason, points):
    return {point["scenario"] for point in points if point["reasons"] == [reason]}


@pytest.mark.parametrize("stride", [7, exhaustive(1)])
def test_any_call_may_fail_once_or_from_then_on(run, stride):
    points = sweep(run, "lapack", ["call", "call+"], stride=stride, **WITH_LAPACK)
    assert first_reasons(points) <= {ON_DEVICE, FAILED, FINISHED_BY_CPU, OUT_OF_MEMORY}
    assert scenarios_with(FAILED, points) == {point["scenario"] for point in points}
    unharmed = {name for point in points if point["reasons"] == [ON_DEVICE] for name in point["struck"]}
    assert unharmed <= {"clReleaseEvent", "clReleaseMemObject", "clCreateBuffer"}
    assert sum(len(point["warnings"]) for point in points) == 1


def test_a_command_that_fails_after_it_was_accepted_is_always_noticed(run):
    points = sweep(run, "lapack", ["command", "cascade"], **WITH_LAPACK)
    assert first_reasons(points) == {FAILED, FINISHED_BY_CPU}
    assert not any("hetrd" in scenario for scenario in scenarios_with(FINISHED_BY_CPU, points))


@pytest.mark.parametrize("stride", [3, exhaustive(1)])
def test_out_of_memory_means_the_cpu_without_a_warning(run, stride):
    points = sweep(run, "lapack", ["memory+", "late-memory+"], stride=stride, **WITH_LAPACK)
    assert {OUT_OF_MEMORY} <= first_reasons(points) <= {OUT_OF_MEMORY, FINISHED_BY_CPU}
    assert not any(point["warnings"] for point in points)


@pytest.mark.parametrize("scenarios", [*WRITTEN_IN_PARTS, exhaustive(LONG_REFLECTORS)])
def test_the_cpu_finishes_from_what_was_written(run, scenarios):
    points = sweep(run, scenarios, EACH_WAIT, **WITH_LAPACK)
    assert first_reasons(points) <= {FAILED, FINISHED_BY_CPU}
    assert scenarios_with(FINISHED_BY_CPU, points) == {point["scenario"] for point in points}


@pytest.mark.parametrize("stride", [29, exhaustive(1)])
def test_any_call_of_an_eigensolver_or_svd_may_fail(run, stride):
    points = sweep(run, "spectra", ["call", "call+"], stride=stride, **WITH_LAPACK)
    assert first_reasons(points) <= {ON_DEVICE, FAILED, OUT_OF_MEMORY}
    assert scenarios_with(FAILED, points) == {point["scenario"] for point in points}
    assert sum(len(point["warnings"]) for point in points) == 1


@pytest.mark.parametrize("stride", [3, exhaustive(1)])
def test_garbage_from_a_failed_command_never_reaches_their_results(run, stride):
    points = sweep(run, "spectra", ["command", "cascade"], stride=stride, **WITH_LAPACK)
    assert first_reasons(points) == {FAILED}


@pytest.mark.parametrize("stride", [5, exhaustive(1)])
def test_they_go_to_the_cpu_without_a_warning_when_memory_runs_out(run, stride):
    points = sweep(run, "spectra", ["memory+", "late-memory+"], stride=stride, **WITH_LAPACK)
    assert first_reasons(points) == {OUT_OF_MEMORY}
    assert not any(point["warnings"] for point in points)


@pytest.mark.parametrize("scenarios", STARTED_AGAIN)
def test_the_cpu_starts_them_again_whatever_was_written(run, scenarios):
    assert first_reasons(sweep(run, scenarios, EACH_WAIT, timeout=3600, **WITH_LAPACK)) == {FAILED}


@pytest.mark.parametrize(
    ("scenarios", "stride"), [exhaustive("spectra with merges", 3), exhaustive("spectra in chunks", 1)]
)
def test_and_starts_again_after_a_command_has_left_garbage(run, scenarios, stride):
    points = sweep(run, scenarios, ["command"], stride=stride, timeout=3600, **WITH_LAPACK)
    assert first_reasons(points) == {FAILED}


@pytest.mark.parametrize("scenarios", [exhaustive(name) for name in [*WRITTEN_IN_PARTS, LONG_REFLECTORS]])
def test_and_after_a_command_has_left_garbage(run, scenarios):
    stride = 7 if scenarios == "lapack inverses" else 1
    points = sweep(run, scenarios, ["command"], stride=stride, timeout=3600, **WITH_LAPACK)
    assert first_reasons(points) - {FINISHED_BY_CPU} == {FAILED}


@pytest.mark.parametrize(
    ("scenarios", "stride"),
    [
        *(("least squares", 31), ("nonsymmetric", 31)),
        *(exhaustive("least squares", 1), exhaustive("nonsymmetric", 1), exhaustive("nonsymmetric with sweeps", 5)),
    ],
)
def test_the_other_drivers_that_start_again_survive_any_failure(run, scenarios, stride):
    points = sweep(run, scenarios, ["call", "command"], stride=stride, timeout=3600, **WITH_LAPACK)
    assert first_reasons(points) <= {ON_DEVICE, FAILED, OUT_OF_MEMORY}
    assert scenarios_with(FAILED, points) == {point["scenario"] for point in points}
