"""Forks and exits, before, during and after start-up."""

import shutil

import pytest
from conftest import FAULTY_PRELOAD, HOST, PROGRAMS, REFERENCE_BLAS

FORKED = "forked after the device was opened"
EXITING = "the program is exiting"


@pytest.fixture
def play(run):
    def play_scenario(*scenario, **settings):
        result = run(
            PROGRAMS / "lifetimes",
            *scenario,
            library_path=REFERENCE_BLAS.parent,
            POCL_MAX_WORK_GROUP_SIZE=1,
            **settings,
        )
        assert (result.warnings, result.stderr) == ([], "")
        return result

    return play_scenario


def test_a_child_uses_the_device_only_if_its_parent_had_not(run):
    result = run(HOST, "forks")
    assert result.routes == ["gpu", "gpu", "cpu", "gpu"]
    assert result.reasons[2] == FORKED


@pytest.mark.parametrize("microseconds", [0, 300, 700, 1500, 3000, 10_000])
def test_forks_during_start_up_and_during_calls(play, microseconds):
    result = play("forks_throughout", microseconds)
    assert result.routes.count("gpu") >= 10
    assert FORKED in result.reasons


def test_a_fork_that_runs_no_handlers(play):
    assert play("forks_without_handlers").reasons == ["mode is gpu", FORKED]


@pytest.mark.parametrize("microseconds", [300, 1500, 5000, 20_000, 60_000, 200_000])
def test_exit_during_another_threads_start_up(play, tmp_path, microseconds):
    result = play("exits_after_microseconds", microseconds, BLASTOFF_CACHE_DIR=tmp_path / "empty")
    assert set(result.reasons) <= {"mode is gpu", EXITING}


@pytest.mark.parametrize("scenario", ["exits_during_a_call", "a_worker_exits_during_a_call"])
def test_exit_during_another_threads_call(play, scenario):
    assert play(scenario).routes.count("gpu") >= 20


@pytest.mark.parametrize("name", ["cuda_sim", "cuda-EvtHandlr", "blastoff-sim", "blastoff-feed"])
def test_a_programs_threads_are_never_taken_for_a_drivers(run, tmp_path, name):
    program = shutil.copy(PROGRAMS / "lifetimes", tmp_path / name)
    assert len(run(program, "main_thread_leaves", 0, library_path=REFERENCE_BLAS.parent).calls) == 2


def test_exit_handlers_and_static_destructors_may_call(play):
    assert play("calls_at_exit", 0).reasons == ["mode is gpu", EXITING, EXITING]
    assert len(play("calls_at_exit", 1).calls) == 2


@pytest.mark.parametrize("scenario", ["main_thread_leaves", "main_thread_leaves_in_a_sandbox"])
@pytest.mark.parametrize("before_any_call", [0, 1])
def test_the_process_ends_with_the_hosts_last_thread(play, scenario, before_any_call):
    result = play(scenario, before_any_call, LD_PRELOAD=FAULTY_PRELOAD, DRIVER_THREAD=1)
    assert result.routes == ["gpu"] * (2 - before_any_call)
    assert result.stdout == "exit handlers ran\n"


def test_it_does_so_if_a_driver_was_only_listed(run, no_drivers):
    settings = {"LD_PRELOAD": FAULTY_PRELOAD, "DRIVER_THREAD": 1, "library_path": REFERENCE_BLAS.parent}
    result = run(PROGRAMS / "lifetimes", "main_thread_leaves", 0, **settings, **no_drivers)
    assert (result.reasons, result.stdout) == (["no usable device"] * 2, "exit handlers ran\n")


def test_a_child_ends_with_the_thread_that_forked_it(play):
    assert play("a_worker_forks").routes == ["gpu"]
