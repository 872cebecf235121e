"""A program's own calls correct the saved profile."""

import json
import time

import pytest
from conftest import EXAMPLE, FAKE_LOAD, PROGRAMS, QUIET_PRELOAD

PRODUCTS = f"""
import ctypes
ctypes.CDLL("{PROGRAMS}/libslow_blas.so", ctypes.RTLD_GLOBAL)
gemm, real = ctypes.CDLL(None).cblas_dgemm, ctypes.c_double
def multiply(m, n, k):
    a, b, c = (real * (m * k))(), (real * (k * n))(), (real * (m * n))()
    gemm(101, 111, 111, m, n, k, real(1), a, k, b, n, real(0), c, n)
multiply(1024, 1024, 1024)
for _ in range(20): multiply(300, 200, 100)
"""
SHAPE = ["dgemm", [300, 200, 100], "nn", 0]


class Machine:
    """A cache whose profile says what a test likes."""

    def __init__(self, python, cache):
        self.python = python
        self.settings = {
            "LD_PRELOAD": QUIET_PRELOAD,
            "BLASTOFF_MODE": None,
            "BLASTOFF_HELPER": 0,
            "BLASTOFF_DEVICE": "pocl",
            "BLASTOFF_CACHE_DIR": cache,
            "POCL_MAX_WORK_GROUP_SIZE": 1,
            "OPENBLAS_NUM_THREADS": 1,
        }
        self.run(BLASTOFF_START_UP="ignore")
        self.files = {name: next(cache.glob(f"profile-{name}-*")) for name in ["cpu", "device"]}

    def part(self, name):
        return json.loads(self.files[name].read_text())[name]

    def pretend(self, name, seconds, **fields):
        fields = {"timings": [[*SHAPE, seconds, "row-major"]], "observed": [], "start_up_seconds": 0} | fields
        self.files[name].write_text(json.dumps({"format": 1, name: self.part(name) | fields}))

    def run(self, **variables):
        return self.python(PRODUCTS, **self.settings | variables)


@pytest.fixture
def machine(python, tmp_path):
    machine = Machine(python, tmp_path / "cache")
    machine.pretend(
        "device", 1, double_flops=1e15, double_tile_flops=1e15, single_flops=1e15, single_tile_flops=1e15
    )
    return machine


def test_real_calls_correct_the_next_run_and_not_their_own(machine, tmp_path):
    machine.pretend("cpu", 0.001)
    machine.pretend("device", 1000)
    first = machine.run(SLOW_SECONDS=0.04)
    assert [call["predicted_cpu_seconds"] for call in first.calls[1:]] == [pytest.approx(0.001, rel=0.01)] * 20
    assert sum(change.startswith("dgemm 300x200x100 took 0.04") for change in first.profile_changes) == 1
    assert [*SHAPE, pytest.approx(0.04, rel=0.12), "row-major"] in machine.part("cpu")["observed"]

    second = machine.run(SLOW_SECONDS=0.04)
    assert second.calls[-1]["predicted_cpu_seconds"] == pytest.approx(0.04, rel=0.12)
    assert not any("300x200x100" in change for change in second.profile_changes)

    # A named profile is pinned.
    machine.pretend("cpu", 0.001)
    (tmp_path / "whole.json").write_text(
        json.dumps({"format": 1} | {name: machine.part(name) for name in machine.files})
    )
    saved = machine.files["cpu"].read_text()
    assert machine.run(SLOW_SECONDS=0.04, BLASTOFF_PROFILE=tmp_path / "whole.json").profile_changes == []
    assert machine.files["cpu"].read_text() == saved


def test_a_starved_calibration_is_dropped_and_claims_no_savings(machine):
    machine.pretend("cpu", 0.3)
    machine.pretend("device", 0.2, start_up_seconds=0.3)
    fooled = machine.run(SLOW_SECONDS=0.02, BLASTOFF_POLICY=small_calls_only(machine))
    offloaded = [call for call in fooled.calls if call["route"] == "gpu"]
    assert offloaded
    assert all(call["saved_seconds"] < 0.025 for call in offloaded)
    assert machine.part("cpu")["timings"] == []
    assert machine.run(SLOW_SECONDS=0.02).calls[-1]["predicted_cpu_seconds"] == pytest.approx(0.02, rel=0.15)


def small_calls_only(machine):
    policy = machine.files["cpu"].parent / "p.toml"
    policy.write_text("[[rule]]\nmin_size = 1024\nroute = 'cpu'")
    return policy


def test_the_devices_calls_count_too_but_only_for_a_week(machine):
    machine.pretend("cpu", 1000)
    machine.pretend("device", 100)
    assert machine.run(BLASTOFF_POLICY=small_calls_only(machine)).routes[-1] == "gpu"
    [(*shape, seconds, _)] = machine.part("device")["observed"]
    assert shape == SHAPE
    assert seconds < 50

    dry = {"BLASTOFF_DRY_RUN": 1}
    assert machine.run(**dry).calls[-1]["predicted_gpu_seconds"] == pytest.approx(seconds, rel=0.01)
    machine.pretend(
        "device", 100, observed=[[*SHAPE, seconds, "row-major"]], observed_at=time.time() - 8 * 24 * 3600
    )
    assert machine.run(**dry).calls[-1]["predicted_gpu_seconds"] == pytest.approx(100, rel=0.01)


def test_timings_from_a_busy_machine_are_never_kept(run, blastoff, tmp_path):
    (tmp_path / "stat").write_text("".join(f"cpu{cpu} 9 9 9 9 9 9 9 9\n" for cpu in range(1024)))
    busy = {"BLASTOFF_DEVICE": "pocl", "POCL_MAX_WORK_GROUP_SIZE": 1, "PROC_STAT": tmp_path / "stat"}
    busy |= {"LD_PRELOAD": FAKE_LOAD, "OPENBLAS_NUM_THREADS": 1}
    assert "thrown away" in blastoff("prepare", "dgemm", **busy).stderr
    [file] = (tmp_path / "cache").glob("profile-device-*")
    assert json.loads(file.read_text())["device"]["timings"] == []
    settings = busy | {"LD_PRELOAD": QUIET_PRELOAD, "BLASTOFF_CACHE_DIR": tmp_path / "cache", "BLASTOFF_MODE": None}
    assert run(EXAMPLE, 1024, **settings, BLASTOFF_HELPER=0).calls[0]["predicted_gpu_seconds"] > 0
