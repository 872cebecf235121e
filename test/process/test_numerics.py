"""Runs test/numerics under each setting that changes the device path. It checks each call's route itself."""

import pytest
from conftest import BUILD, HOST
from reference_runs import exhaustive

SETTINGS = {
    "tensor cores": {},
    "portable kernel": {"BLASTOFF_KERNEL": "portable"},
    "out of core": {"BLASTOFF_DEVICE_MEMORY": "1MiB"},
    "small work-groups": {"BLASTOFF_DEVICE": "pocl", "POCL_MAX_WORK_GROUP_SIZE": 64},
    "single work-items": {"BLASTOFF_DEVICE": "pocl", "POCL_MAX_WORK_GROUP_SIZE": 1},
}


@pytest.mark.parametrize(
    "setting", [exhaustive(name) if name == "small work-groups" else name for name in SETTINGS]
)
def test_results_match_the_reference(run, setting, request):
    if setting == "tensor cores":
        request.getfixturevalue("hopper")
    result = run(BUILD / "test/numerics_tests", RC_PARAMS="seed=1 max_success=25", **SETTINGS[setting])
    offloaded = [call for call in result.calls if call["route"] == "gpu"]
    assert len(offloaded) > 500
    assert result.warnings == []
    if setting == "portable kernel":
        assert {call["kernel"] for call in offloaded} == {"portable"}
    if setting == "tensor cores":
        assert {call["kernel"] for call in offloaded} == {"fp64-tensor", "bf16-split"}
    if setting == "out of core":
        assert max(call["device_memory_bytes"] for call in offloaded) <= 1 << 20


@pytest.mark.parametrize("shape", [(300_000, 2, 2), (8, 8, 300_000), (1500, 1400, 8), (300, 40, 9000)])
def test_matrices_larger_than_a_staging_slot_are_moved_once(run, shape):
    m, n, k = shape
    [call] = run(HOST, "products", *shape, BLASTOFF_DEVICE_MEMORY="2GiB", POCL_MAX_WORK_GROUP_SIZE=1).calls
    assert (call["route"], call["bytes_to_device"], call["bytes_from_device"]) == (
        "gpu",
        8 * k * (m + n),
        8 * m * n,
    )


def test_extra_host_memory_is_bounded(run):
    shape = (9000, 9000, 2)  # C alone is 618 MiB.
    offloaded = run(HOST, "products", *shape)
    assert offloaded.routes == ["gpu"]
    assert int(offloaded.stdout) - int(run(HOST, "products", *shape, LD_PRELOAD=None).stdout) < 512
