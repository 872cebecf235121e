"""Devices that lack something or fail, and the program cache."""

import stat

from conftest import FAULTY_PRELOAD, HOST


def test_a_device_without_fp64_takes_only_single_precision(python):
    script = """
import numpy as np
for kind in "fdFD":
    assert (np.ones((9, 8), kind) @ np.ones((8, 7), kind) == 8).all()
"""
    result = python(script, LD_PRELOAD=FAULTY_PRELOAD, NO_FP64=1, POCL_MAX_WORK_GROUP_SIZE=1)
    assert result.reasons == ["mode is gpu", "the device has no FP64"] * 2
    assert result.routes == ["gpu", "cpu"] * 2


def test_a_device_that_keeps_failing_is_retired(run):
    result = run(HOST, "products", 50, 50, 50, 4, LD_PRELOAD=FAULTY_PRELOAD, FAIL_AT="5+")
    assert result.reasons == ["the device failed"] * 3 + ["the device kept failing"]
    assert len(result.warnings) == 1


def test_a_kernel_that_fails_the_known_answer_is_never_used(run):
    result = run(HOST, "products", 50, 50, 50, LD_PRELOAD=FAULTY_PRELOAD, CORRUPT=1, POCL_MAX_WORK_GROUP_SIZE=1)
    assert result.reasons == ["no kernel works on the device"]
    [warning] = result.warnings
    assert "known answer wrong" in warning


def test_a_cap_too_small_for_a_tile_means_the_cpu(run):
    result = run(HOST, "products", 200, 200, 200, BLASTOFF_DEVICE_MEMORY="10KiB")
    assert result.reasons == ["the device memory cap is too small for one tile"]


def test_the_cache_is_private_reused_and_repaired(run, tmp_path):
    cache = tmp_path / "cache"

    def offload():
        result = run(HOST, "products", 9, 9, 9, BLASTOFF_CACHE_DIR=cache)
        assert (result.routes, result.warnings) == (["gpu"], [])
        [file] = cache.glob("program-*")
        return file, file.stat()

    file, first = offload()
    assert (stat.S_IMODE(cache.stat().st_mode), stat.S_IMODE(first.st_mode)) == (0o700, 0o600)
    assert offload()[1].st_mtime_ns == first.st_mtime_ns
    file.write_bytes(file.read_bytes()[:1000])
    assert offload()[1].st_size > 1000


def test_an_unwritable_cache_costs_nothing_but_time(run):
    result = run(HOST, "products", 9, 9, 9, BLASTOFF_CACHE_DIR="/dev/null/cache")
    assert (result.routes, result.warnings) == (["gpu"], [])
