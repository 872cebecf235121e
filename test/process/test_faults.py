"""Fails the k-th OpenCL call, for each k. The sweep checks the results, and these tests check the routes.

`pytest -rP` shows the counts of injection points, and EXHAUSTIVE=1 takes those that strides leave out.
"""

import subprocess

import pytest
from conftest import BUILD, FAULTY_OPENCL, FAULTY_PRELOAD, HOST
from reference_runs import FINISHED_BY_CPU, ON_DEVICE, and_every_point, exhaustive, first_reasons, sweep

FAILED = "the device failed"
RETIRED = "the device kept failing"
NO_DEVICE = "no usable device"
OUT_OF_MEMORY = "the device is out of memory"
NO_CACHE = {"BLASTOFF_CACHE_DIR": "/dev/null/cache"}
ENGINE = BUILD / "lib/libblastoff_engine.so"

# Entry points that a healthy solve with a warm cache does not reach. Each has a test below that does.
FROM_SOURCE = ["clCreateProgramWithSource", "clGetProgramInfo"]
AFTER_A_FAULT = {"clEnqueueMarkerWithWaitList", "clReleaseCommandQueue", "clReleaseContext", "clReleaseKernel"}
BARRIER = "clEnqueueBarrierWithWaitList"


def opencl_names(library, which):
    listing = subprocess.run(["nm", "-D", which, library], capture_output=True, text=True, check=True).stdout
    names = [line.split()[-1].split("@")[0] for line in listing.splitlines()]
    return {name for name in names if name.startswith("cl") and name[2].isupper()}


def struck_in(points):
    return {name for point in points for name in point["struck"]}


def count_warnings(points):
    return sum(len(point["warnings"]) for point in points)


def test_the_layer_has_every_entry_point_that_the_engine_imports():
    imported = opencl_names(ENGINE, "--undefined-only")
    assert "clWaitForEvents" in imported
    assert imported <= opencl_names(FAULTY_OPENCL, "--defined-only")


def test_nothing_relies_on_clfinish(python):
    script = """
import numpy as np
a = np.random.default_rng(0).standard_normal((400, 400))
a += a.T
values, vectors = np.linalg.eigh(a)
assert np.allclose(np.einsum("ij,j,kj", vectors, values, vectors), a, rtol=0, atol=1e-10)
"""
    result = python(script, LD_PRELOAD=FAULTY_PRELOAD, POCL_MAX_WORK_GROUP_SIZE=1)  # Its clFinish never waits.
    assert (result.calls[-1]["routine"], result.routes[-1]) == ("dsyevd", "gpu")
    assert "clFinish" not in opencl_names(ENGINE, "--undefined-only")


def test_each_entry_point_may_always_fail(run, tmp_path):
    cache = {"BLASTOFF_CACHE_DIR": tmp_path / "cache"}  # Other tests' faults empty the shared one.
    names = opencl_names(ENGINE, "--undefined-only") - {*FROM_SOURCE, *AFTER_A_FAULT, BARRIER}
    sweep(run, "panels", ["command"], "--most", 1, **cache)  # Fills the cache.
    points = sweep(run, "panels", [f"{name}+" for name in sorted(names)], "--fork", "cold", "--most", 1, **cache)
    assert struck_in(points) == names
    assert all(len(point["warnings"]) <= 1 for point in points)


# Large calls take too long for every point, and most of theirs only set a kernel's arguments.
@pytest.mark.parametrize(
    ("scenarios", "stride"),
    [*and_every_point(("vectors", 1), ("whole", 1), ("tiled", 7)), ("large", 199), exhaustive("large", 11)],
)
def test_any_call_may_fail_once_or_from_then_on(run, scenarios, stride):
    points = sweep(run, scenarios, ["call", "call+"], stride=stride)
    assert first_reasons(points) <= {ON_DEVICE, FAILED, FINISHED_BY_CPU}
    assert (FINISHED_BY_CPU if scenarios in ("tiled", "large") else FAILED) in first_reasons(points)
    # A call stays on the device only if nothing was lost, or if smaller tiles got round it.
    unharmed = [point for point in points if point["reasons"] == [ON_DEVICE]]
    assert struck_in(unharmed) <= {"clReleaseEvent", "clReleaseMemObject", "clCreateBuffer"}
    assert count_warnings(points) == 1


@pytest.mark.parametrize(
    ("scenarios", "stride"), and_every_point(("vectors", 1), ("whole", 1), ("tiled", 1), ("large", 13))
)
def test_a_command_that_fails_after_it_was_accepted_is_always_noticed(run, scenarios, stride):
    slow = (
        {"NEVER_SEEN_DONE": 1} if scenarios == "tiled" else {}
    )  # Only a pack that is still running gets a barrier.
    points = sweep(run, scenarios, ["command", "command+", "cascade"], stride=stride, **slow)
    assert first_reasons(points) - {FINISHED_BY_CPU} == {FAILED}
    assert count_warnings(points) == 1
    assert {"clEnqueueWriteBuffer", "clEnqueueNDRangeKernel", "clEnqueueReadBuffer"} <= struck_in(points)
    if scenarios in ("tiled", "large"):
        assert FINISHED_BY_CPU in first_reasons(points)
        assert "clEnqueueFillBuffer" in struck_in(points)
    if scenarios == "tiled":
        assert BARRIER in struck_in(points)
    if scenarios == "large":
        assert {"clEnqueueWriteBufferRect", "clEnqueueReadBufferRect"} <= struck_in(points)


@pytest.mark.parametrize("stride", [23, exhaustive(1)])
def test_so_is_one_that_comes_hundreds_of_commands_before_the_first_download(run, stride):
    points = sweep(run, "deep", ["command"], stride=stride)
    assert first_reasons(points) == {FAILED}
    assert int(points[-1]["at"]) > 400


@pytest.mark.parametrize(("scenarios", "stride"), and_every_point(("whole", 1), ("large", 13)))
def test_out_of_memory_means_smaller_tiles(run, scenarios, stride):
    points = sweep(run, scenarios, ["memory", "late-memory"], stride=stride)
    assert first_reasons(points) == {ON_DEVICE}
    assert count_warnings(points) == 0


@pytest.mark.parametrize(
    ("scenarios", "reasons"),
    [("vectors", {OUT_OF_MEMORY}), ("tiled", {ON_DEVICE, OUT_OF_MEMORY, FINISHED_BY_CPU})],
)
@pytest.mark.parametrize("stride", [3, exhaustive(1)])
def test_and_then_the_cpu_without_retiring_the_device(run, scenarios, reasons, stride):
    points = sweep(run, scenarios, ["memory", "memory+", "late-memory", "late-memory+"], stride=stride)
    assert first_reasons(points) == reasons
    assert count_warnings(points) == 0


@pytest.mark.parametrize("late", [None, 1], ids=["at allocation", "at first use"])
def test_tiles_shrink_to_the_memory_that_is_free(run, late):
    free = 2 << 20
    settings = {"LD_PRELOAD": FAULTY_PRELOAD, "ALLOCATE_LATE": late}
    result = run(HOST, "products", 900, 800, 20, 4, FREE_BYTES=free, **settings)
    assert (result.routes, result.warnings) == (["gpu"] * 4, [])
    assert all(free / 4 < call["device_memory_bytes"] <= free for call in result.calls)
    result = run(HOST, "products", 900, 800, 20, 4, FREE_BYTES=1000, **settings)
    assert (result.reasons, result.warnings) == ([OUT_OF_MEMORY] * 4, [])


@pytest.mark.parametrize(("cache", "stride"), [({}, 5), exhaustive({}, 1), exhaustive(NO_CACHE, 1)])
def test_a_device_that_dies_at_any_point_of_start_up_is_retired_with_one_warning(run, cache, stride):
    points = sweep(run, "start-up", ["call+"], "--fork", "cold", "--calls", 5, stride=stride, **cache)
    assert {point["reasons"][-1] for point in points} == {NO_DEVICE, RETIRED}
    assert struck_in(points) >= AFTER_A_FAULT
    assert all(len(point["warnings"]) == 1 for point in points)


@pytest.mark.parametrize("stride", [5, exhaustive(1)])
def test_one_fault_after_the_device_has_opened_does_not_lose_it(run, stride):
    points = sweep(run, "start-up", ["call", "command", "memory"], "--fork", "cold", "--calls", 2, stride=stride)
    assert {NO_DEVICE, FAILED, OUT_OF_MEMORY} <= first_reasons(points)
    for point in points:
        assert point["reasons"] == [NO_DEVICE] * 2 or point["reasons"][1] == ON_DEVICE, point
        assert len(point["warnings"]) <= 1, point


@pytest.mark.parametrize("function", [*FROM_SOURCE, "clBuildProgram"])
def test_a_build_from_source_may_fail(run, tmp_path, function):
    settings = {"LD_PRELOAD": FAULTY_PRELOAD, "FAULT": function, "BLASTOFF_CACHE_DIR": tmp_path / "cache"}
    result = run(HOST, "products", 9, 9, 9, 2, FAIL_AT=1, ONE_WORK_ITEM=1, BLASTOFF_KERNEL="portable", **settings)
    [warning] = result.warnings
    assert "failed with OpenCL error" in warning
    assert result.routes[0] == "cpu"
