"""Mode auto from end to end: profiles, calibration and the cost of start-up."""

import json
import os
import re

import pytest
from conftest import DATA, EXAMPLE, HOST, QUIET_PRELOAD, REFERENCE_BLAS

POSTPONED = "too little work so far to repay the device's start-up"
OVERLAPPED = "the device is starting in the background"
FASTER = "the device is predicted to be faster"
AUTO = {"BLASTOFF_MODE": None, "BLASTOFF_DEVICE": "pocl", "POCL_MAX_WORK_GROUP_SIZE": 1}

# Ends with whether a thread of blastoff's exists.
PRODUCTS = """
import numpy as np, pathlib, sys, threading, hashlib
a = np.random.default_rng(1).random((1024, 1024), dtype=np.float32)
def products(count, digests):
    a @ a
    gathered.wait()
    digests += [hashlib.md5(a[:256, :256] @ a[:256, 256:512]).hexdigest() for _ in range(count)]
gathered = threading.Barrier({threads})
digests = [[] for _ in range({threads})]
threads = [threading.Thread(target=products, args=({count}, own)) for own in digests]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
print(digests)
print(any("blastoff" in name.read_text() for name in pathlib.Path("/proc/self/task").glob("*/comm")))
"""


@pytest.fixture
def slow_cpu(tmp_path, python):
    """A product of size 256 takes the CPU 20 ms and the device 1 ms, after a start-up of 0.1 s.

    One of size 1024 is kept on the CPU. It only takes a thread past the work that counts for nothing.
    """
    profile = json.loads((DATA / "profile-1.json").read_text())
    profile["cpu"]["timings"] = [["sgemm", [256] * 3, "nn", 0, 0.02]]
    profile["device"] |= {"timings": [["sgemm", [256] * 3, "nn", 0, 0.001]], "start_up_seconds": 0.1}
    python(
        "import numpy as np; a = np.ones((256, 256), 'f'); a @ a.copy()", **AUTO | {"BLASTOFF_MODE": "gpu"}
    )  # It compiles.
    (tmp_path / "profile.json").write_text(json.dumps(profile))
    (tmp_path / "p.toml").write_text("profile = 'profile.json'\n[[rule]]\nmin_size = 1024\nroute = 'cpu'")
    return AUTO | {"BLASTOFF_POLICY": tmp_path / "p.toml"}


def test_little_work_never_opens_the_device(python, slow_cpu):
    result = python(PRODUCTS.format(threads=1, count=15), **slow_cpu)
    assert result.reasons[1:] == [POSTPONED] * 15
    assert sum(call["predicted_cpu_seconds"] for call in result.calls[1:]) == pytest.approx(0.3)
    assert result.stdout.endswith("False\n")


def test_start_up_overlaps_work_on_the_cpu(python, slow_cpu):
    result = python(PRODUCTS.format(threads=1, count=30), **slow_cpu)
    assert result.reasons[1:] == [POSTPONED] * 21 + [OVERLAPPED] * 5 + [FASTER] * 4
    assert result.routes[-5:] == ["cpu"] + ["gpu"] * 4


def test_start_up_can_be_ignored(python, slow_cpu):
    assert python(PRODUCTS.format(threads=1, count=1), **slow_cpu, BLASTOFF_START_UP="ignore").routes[1:] == ["gpu"]


def test_bits_depend_neither_on_the_timing_of_threads_nor_on_the_log(python, slow_cpu):
    def digests_and_offloads(threads, **settings):
        result = python(PRODUCTS.format(threads=threads, count=28), **slow_cpu, **settings, OPENBLAS_NUM_THREADS=1)
        return json.loads(result.stdout.split("\n")[0].replace("'", '"')), result.routes.count("gpu")

    digests, offloads = digests_and_offloads(6)
    assert 0 < offloads < 6 * 28
    assert digests == digests[:1] * 6
    assert digests_and_offloads(6) == (digests, offloads)
    assert digests_and_offloads(6, BLASTOFF_LOG=None) == (digests, 0)

    # With start-up ignored, they do not depend on the number of threads either.
    alone, _ = digests_and_offloads(1, BLASTOFF_START_UP="ignore")
    assert digests_and_offloads(6, BLASTOFF_START_UP="ignore") == (alone * 6, 6 * 28)


def test_a_pool_earns_the_start_up_together(python, slow_cpu):
    assert python(PRODUCTS.format(threads=8, count=15), **slow_cpu).routes.count("gpu") >= 8 * 5


def test_so_do_threads_that_follow_each_other(python, slow_cpu):
    script = """
import threading
for _ in range(400):
    thread = threading.Thread(target=multiply, args=(1,))
    thread.start()
    thread.join()
    if '"gpu"' in open(os.environ["BLASTOFF_LOG_FILE"]).read(): break
"""
    routes = python(MAIN_THREAD + script, **slow_cpu).routes
    assert routes[:40] == ["cpu"] * 40
    assert routes[-1] == "gpu"


def test_a_pools_processes_wait_longer_since_they_start_the_device_in_turn(python, slow_cpu):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("on one CPU they take turns anyway")
    script = """
import multiprocessing
gathered = multiprocessing.Barrier(2)
def work():
    multiply(1)
    gathered.wait()
    multiply(52)
    gathered.wait()
workers = [multiprocessing.get_context("fork").Process(target=work) for _ in range(2)]
[worker.start() for worker in workers]
[worker.join() for worker in workers]
"""
    profile = json.loads((folder := slow_cpu["BLASTOFF_POLICY"].parent).joinpath("profile.json").read_text())
    profile["cpu"]["threads"] = 1
    (folder / "profile.json").write_text(json.dumps(profile))
    result = python(MAIN_THREAD + script, **slow_cpu)
    assert result.reasons.count(POSTPONED) == 2 * 34  # Alone, each would have 21.
    assert "gpu" in result.routes


@pytest.mark.parametrize("ending", ["", "import os; child = os.fork(); a @ a; child and os.wait()"])
def test_a_process_may_exit_or_fork_while_the_device_starts(python, slow_cpu, tmp_path, ending):
    script = PRODUCTS.format(threads=1, count=22) + ending
    result = python(script, **slow_cpu, BLASTOFF_CACHE_DIR=tmp_path / "empty")
    assert result.reasons[22] == OVERLAPPED
    assert result.warnings == []


MAIN_THREAD = """
import numpy as np, os, signal, time
large, small = np.ones((1024, 1024), np.float32), np.ones((256, 256), np.float32)
def multiply(count):
    large @ large.copy()
    for _ in range(count):
        small @ small.copy()
"""


def test_a_handler_set_just_after_start_up_began_is_kept(python, slow_cpu):
    script = (
        "multiply(22); signal.signal(15, lambda *_: print('handled')); time.sleep(0.5); os.kill(os.getpid(), 15)"
    )
    result = python(MAIN_THREAD + script + "; time.sleep(0.1)", **slow_cpu)
    assert (result.reasons[-1], result.stdout) == (OVERLAPPED, "handled\n")


def test_a_child_starts_its_own_account(python, slow_cpu):
    result = python(MAIN_THREAD + "multiply(21); os.wait() if os.fork() else multiply(3)", **slow_cpu)
    assert result.reasons[-3:] == [POSTPONED] * 3


def test_with_start_up_ignored_the_first_call_calibrates_and_later_ones_do_not(run, blastoff, tmp_path):
    settings = AUTO | {"BLASTOFF_CACHE_DIR": tmp_path / "cache", "OPENBLAS_NUM_THREADS": 1}
    at_once = settings | {"BLASTOFF_START_UP": "ignore", "LD_PRELOAD": QUIET_PRELOAD}

    def profiles():
        """Without what programs' own calls have added."""
        parts = {path.name: json.loads(path.read_text()) for path in (tmp_path / "cache").glob("profile-*")}
        return {name: (whole.get("cpu") or whole["device"])["timings"] for name, whole in parts.items()}

    first = run(HOST, "products", 1024, 1024, 1024, 2, **at_once)
    assert [call["profile"] for call in first.calls] == ["measured"] * 2
    assert "start_up_seconds" in first.calls[0] and len(first.profile_changes) >= 1
    saved = profiles()
    assert sorted(re.sub(r"\d", "", name) for name in saved) == ["profile-cpu-.json", "profile-device-.json"]

    answer = json.loads(blastoff("explain", "dgemm", 1024, "--json", **settings).stdout)
    [call] = run(EXAMPLE, 1024, **settings).calls
    assert call["predicted_gpu_seconds"] == pytest.approx(first.calls[-1]["predicted_gpu_seconds"], rel=0.01)
    assert answer["predicted_cpu_seconds"] == call["predicted_cpu_seconds"]
    assert profiles() == saved

    # Another BLAS needs only the CPU's part, as does a damaged file.
    [cpu_part] = (tmp_path / "cache").glob("profile-cpu-*")
    cpu_part.write_text(cpu_part.read_text()[:100])
    assert run(EXAMPLE, 1024, **at_once).calls[0]["profile"] == "measured"
    assert run(EXAMPLE, 500, **at_once, BLASTOFF_CPU_BLAS=REFERENCE_BLAS).calls[0]["profile"] == "measured"
    assert len(profiles()) == 3
    assert json.loads(cpu_part.read_text())["cpu"]["threads"] == 1

    # A profile of another driver is replaced once the device shows itself.
    [device_part] = (tmp_path / "cache").glob("profile-device-*")
    assert profiles()[device_part.name] == saved[device_part.name]
    device_part.write_text(json.dumps(json.loads((DATA / "profile-1.json").read_text())))
    stale, fresh = run(EXAMPLE, 400, 400, **at_once).calls
    assert stale["route"] == "gpu"
    assert fresh["predicted_gpu_seconds"] != stale["predicted_gpu_seconds"]
    assert "PoCL" in json.loads(device_part.read_text())["device"]["identity"]


def test_a_dry_run_needs_no_device(blastoff, no_drivers):
    def totals(*sizes):
        command = ["run", "--json", "--dry-run", "--profile", "H100", "--", EXAMPLE, *sizes]
        return json.loads(blastoff(*command, **no_drivers, BLASTOFF_START_UP="ignore").stderr)["routines"]["dgemm"]

    once, twice = totals(8, 1024), totals(8, 1024, 1024)
    assert twice["gpu_calls"] == 0
    assert twice["cpu_reasons"] == {"dry run: it would be offloaded": 2, "too small to repay the copies": 1}
    assert (
        once["saved_seconds"] < 0 < twice["saved_seconds"] - once["saved_seconds"] < once["predicted_cpu_seconds"]
    )


@pytest.mark.parametrize("profile", ["h100", DATA / "profile-1.json"])
def test_the_h100_profiles_predict_what_was_measured_there(blastoff, profile):
    def explained(*call):
        return json.loads(blastoff("explain", "--json", "--profile", profile, *call).stdout)

    for size, seconds in {1024: 0.86e-3, 4096: 8.3e-3, 16384: 177e-3}.items():
        answer = explained("dgemm", size)
        assert answer["route"] == "gpu"
        assert answer["predicted_gpu_seconds"] == pytest.approx(seconds, rel=0.45)
    assert explained("dgemm", 150)["reason"] == "the CPU is predicted to be faster"
    assert explained("dgemm", 16384)["calls_before_offloading"] == 0
    assert explained("dgemm", 1024)["calls_before_offloading"] > 50
