"""Long strided copies on the copy team. The program checks each result, and which copies reached its BLAS."""

import os
from pathlib import Path

import pytest
from conftest import FAULTY_PRELOAD, NO_SETTINGS, PROGRAMS, SANITIZERS

COPIES = PROGRAMS / "copies_int"


def has_two_cpus():
    quota = Path("/sys/fs/cgroup/cpu.max")
    most, period = quota.read_text().split() if quota.exists() else ("max", "")
    return len(os.sched_getaffinity(0)) > 1 and (most == "max" or int(most) > int(period))


pytestmark = pytest.mark.skipif(not has_two_cpus(), reason="needs two CPUs")


@pytest.fixture
def play(run):
    def play_scenario(*scenario, program=COPIES, **settings):
        return run(program, *scenario, **{"OPENBLAS_NUM_THREADS": 4} | settings)

    return play_scenario


@pytest.mark.parametrize(
    ("integer", "prefix", "suffix"),
    [("int", "", ""), ("int", "scipy_", ""), ("long", "", ""), ("long", "", "64_"), ("long", "scipy_", "64_")],
)
def test_the_team_transposes_without_a_device_or_a_record(play, integer, prefix, suffix):
    result = play("transposes", prefix, suffix, program=PROGRAMS / f"copies_{integer}")
    assert (result.calls, result.warnings, result.stderr) == ([], [], "")


@pytest.mark.parametrize(
    ("settings", "route"),
    [
        (NO_SETTINGS, "team"),
        ({"BLASTOFF_MODE": None, "BLASTOFF_THRESHOLD": 1024}, "team"),
        ({"BLASTOFF_MODE": "cpu"}, "forwarded"),
        ({"BLASTOFF_DRY_RUN": 1}, "forwarded"),
        ({"BLASTOFF_REUSE": "misspelt"}, "forwarded"),
        ({"OPENBLAS_NUM_THREADS": 1}, "forwarded"),
        ({"OPENBLAS_NUM_THREADS": None, "OMP_NUM_THREADS": 1}, "forwarded"),
        (
            {"OMPI_COMM_WORLD_RANK": 0, "OMPI_COMM_WORLD_LOCAL_RANK": 0, "OMPI_COMM_WORLD_LOCAL_SIZE": 999},
            "forwarded",
        ),
    ],
)
def test_the_settings_decide_whether_threads_may_be_used(play, settings, route):
    assert play("reports_the_route", **settings).stdout == route + "\n"


@pytest.mark.parametrize(("routine", "route"), [("copy", "forwarded"), ("scopy", "team")])
def test_a_rule_turns_the_team_off(play, tmp_path, routine, route):
    policy = tmp_path / "policy.toml"
    policy.write_text(f'format = 1\n[[rule]]\nroutine = "{routine}"\nroute = "cpu"\n')
    result = play("reports_the_route", BLASTOFF_MODE=None, BLASTOFF_POLICY=policy)
    assert (result.stdout, result.warnings) == (route + "\n", [])


def test_a_process_with_one_cpu_forwards(play):
    cpu = min(os.sched_getaffinity(0))
    assert play("-c", cpu, COPIES, "reports_the_route", program="taskset").stdout == "forwarded\n"


@pytest.mark.parametrize("integer", ["int", "long"])
def test_unusual_short_and_lone_copies_are_the_cpu_blass(play, integer):
    settings = {"program": PROGRAMS / f"copies_{integer}"}
    expected = play("makes_unusual_copies", **settings, LD_PRELOAD=None).stdout
    assert play("makes_unusual_copies", **settings).stdout == expected


@pytest.mark.parametrize(
    "scenario",
    ["writes_fresh_pages", "keeps_the_callers_state", "copies_on_many_threads", "forks", "exits_during_a_copy"],
)
def test_the_team_is_not_in_the_way(play, scenario):
    assert play(scenario).stderr == ""


def test_the_workers_do_not_keep_a_process_alive(play):
    assert play("main_thread_leaves", timeout=60).stdout == "exit handlers ran\n"


@pytest.mark.skipif(bool(SANITIZERS), reason="a sanitizer replaces pthread_create")
def test_the_caller_does_the_parts_of_a_worker_that_cannot_be_made(play):
    result = play("reports_the_route", LD_PRELOAD=FAULTY_PRELOAD, FAULT="thread", FAIL_AT="1+")
    assert (result.stdout, result.warnings) == ("team\n", [])


def test_numpy_uses_the_team_and_gets_the_same_bits(python, no_drivers):
    script = """
import hashlib, numpy as np, pathlib, threading
has_seen_a_worker = threading.Event()
def watch():
    while not has_seen_a_worker.wait(0.01):
        for name in pathlib.Path("/proc/self/task").glob("*/comm"):
            try:
                if name.read_text() == "blastoff-column\\n": has_seen_a_worker.set()
            except OSError: pass
threading.Thread(target=watch, daemon=True).start()
a = np.random.default_rng(0).random((10_000, 64))
digests = set()
while not has_seen_a_worker.is_set():
    digests.add(hashlib.sha256(np.linalg.qr(a, "raw")[0].copy()).hexdigest())
print(len(digests))  # The first came before any copy could go to the team.
"""
    settings = NO_SETTINGS | no_drivers | {"OPENBLAS_NUM_THREADS": 2}
    assert python(script, **settings, timeout=120).stdout == "1\n"
