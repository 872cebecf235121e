"""One call over two PoCL devices and the CPU. test/reference checks every result against reference BLAS."""

import json

import pytest
from conftest import DATA, FAULTY_OPENCL, FAULTY_PRELOAD, TEXT_ON_STDERR
from reference_runs import FINISHED_BY_CPU, run_reference

TWO_DEVICES = {"POCL_DEVICES": "pthread pthread", "POCL_MAX_WORK_GROUP_SIZE": 1, "BLASTOFF_DEVICE": "pocl,pocl"}
LEVEL_3 = ["--levels", 3, "--sizes", 70, 129, 200]

PRODUCT = """
import hashlib, numpy as np
a, b = (np.random.default_rng(1).random(shape) for shape in [(1536, 256), (256, 256)])
c = a @ b
assert np.allclose(c, np.einsum("ij,jk", a, b), rtol=1e-13)
print(hashlib.md5(c).hexdigest())
"""


@pytest.fixture
def machine(tmp_path):
    """Settings for mode auto with a profile in which copies are free, and the workers have these GFLOP/s."""

    def settings_for(cpu, device, *partners):
        profile = json.loads((DATA / "profile-1.json").read_text())

        def timings(gflops, sizes):
            return [
                [name, [size] * 3, "nn", 0, 2e-9 * size**3 / gflops]
                for name in ["sgemm", "dgemm"]
                for size in sizes
            ]

        def speeds(gflops, *kinds):
            return {f"{precision}_{kind}": gflops * 1e9 for precision in ["single", "double"] for kind in kinds}

        profile["cpu"]["timings"] = timings(cpu, [128, 256, 512, 1024])
        profile["device"] |= speeds(device, "flops", "tile_flops") | {"timings": timings(1e6, [128])}
        profile["device"]["partners"] = [{"name": "partner"} | speeds(gflops, "flops") for gflops in partners]
        (tmp_path / "profile.json").write_text(json.dumps(profile))
        auto = {"BLASTOFF_MODE": None, "BLASTOFF_START_UP": "ignore", "BLASTOFF_PROFILE": tmp_path / "profile.json"}
        return TWO_DEVICES | auto

    return settings_for


def workers(call):
    return [part["device_position"] or part["device"] for part in call.get("parts", [])]


def split_operations(result, count):
    return {call["routine"][1:] for call in result.calls if len(set(workers(call))) == count}


def test_a_device_that_reports_no_clock_rate_gets_a_fair_share(python):
    [call] = python(PRODUCT, **TWO_DEVICES, LD_PRELOAD=FAULTY_PRELOAD, ZERO_MHZ=1).calls
    assert [part["share"] for part in call["parts"]] == pytest.approx([0.5, 0.5], abs=0.1)


def test_every_routine_is_split_over_the_devices(run):
    result = run_reference(run, "main.py", *LEVEL_3, "--precisions", "sz", "--rounds", 4, **TWO_DEVICES)
    assert result.warnings == []
    assert split_operations(result, 2) >= {"gemm", "gemmt", "symm", "syrk", "syr2k", "trmm", "trsm", "gemm_batch"}
    assert not any("CPU" in workers(call) for call in result.calls)


def test_and_shared_with_the_cpu(run, machine):
    options = ["--levels", 3, "--sizes", 380, "--precisions", "d", "--rounds", 2, "--route", "any"]
    result = run_reference(run, "main.py", *options, **machine(0.11, 0.1, 0.1))
    assert result.warnings == []
    assert split_operations(result, 3) >= {"gemm", "symm", "syr2k", "trmm", "trsm"}


def test_the_part_of_a_device_that_fails_is_done_by_the_cpu(run):
    options = [*LEVEL_3, "--precisions", "s", "--rounds", 3, "--route", "either"]
    result = run_reference(run, "main.py", *options, **TWO_DEVICES, LD_PRELOAD=FAULTY_OPENCL, FAIL_EVERY=101)
    assert FINISHED_BY_CPU in result.reasons


@pytest.mark.parametrize("at", ["1,1+", "4,1+"])
def test_it_is_done_even_if_host_memory_then_runs_out(python, machine, at):
    [call] = python(
        PRODUCT, **machine(2, 2, 2), LD_PRELOAD=FAULTY_PRELOAD, FAULT="clWaitForEvents", FAIL_AT=at
    ).calls
    assert call["reason"] == FINISHED_BY_CPU


@pytest.mark.parametrize(
    ("speeds", "shares"),
    [
        ((0.01, 3, 1), [0.75, 0.25]),
        ((0.01, 3, 0.1), []),  # Too slow a partner is not worth its copies.
        ((1, 1), [0.5, 0.5]),  # As with the FP64 of a consumer GPU.
        ((2, 2, 2), [0.33, 0.33, 0.33]),
    ],
)
def test_shares_follow_the_profile_and_repeat(python, machine, speeds, shares):
    first, second = (python(PRODUCT, **machine(*speeds)) for _ in range(2))
    [call] = first.calls
    assert call["route"] == "gpu"
    assert [part["share"] for part in call.get("parts", [])] == pytest.approx(shares, abs=0.06)
    assert first.stdout == second.stdout


def test_one_device_shares_nothing_unless_asked(python, machine):
    [call] = python(PRODUCT, **machine(1, 1.5, 1.5) | {"BLASTOFF_DEVICE": "pocl"}).calls
    assert (call["route"], workers(call)) == ("gpu", [])


def test_the_text_log_gives_the_shares_and_report_reads_it(python, blastoff, machine, tmp_path):
    text = python(PRODUCT, **machine(0.01, 3, 1) | TEXT_ON_STDERR).stderr
    assert "[75% " in text
    assert " + 25% " in text
    (tmp_path / "log").write_text(text)
    assert "dgemm" in blastoff("report", tmp_path / "log").stdout


def test_calibration_times_each_device(python, tmp_path):
    auto = {"BLASTOFF_MODE": None, "BLASTOFF_START_UP": "ignore", "BLASTOFF_CACHE_DIR": tmp_path / "cache"}
    python(PRODUCT, **TWO_DEVICES | auto)
    [saved] = (tmp_path / "cache").rglob("profile-device*")
    text = saved.read_text()
    [partner] = json.JSONDecoder().raw_decode(text[text.index("{") :])[0]["device"]["partners"]
    assert partner["double_flops"] > 0
