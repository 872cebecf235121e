"""MPI ranks, played by processes that are given a launcher's variables. test_mpi.py has real launchers."""

import json
import re
import socket

import pytest
from conftest import DATA, EXAMPLE, HOST, TEXT_ON_STDERR, TWO_DEVICES
from reference_runs import ONLY_IF_EXHAUSTIVE

FASTER = "the device is predicted to be faster"
SHARED = "the CPU is predicted to be faster than a share of the device"
BATCH_SCRIPT = {"SLURM_PROCID": 0, "SLURM_LOCALID": 0, "SLURM_NODEID": 0, "SLURM_TASKS_PER_NODE": "8(x2)"}


def open_mpi(local, ranks):
    """Each of these launchers has ten ranks on an earlier host."""
    names = ["RANK", "LOCAL_RANK", "LOCAL_SIZE"]
    return {f"OMPI_COMM_WORLD_{name}": value for name, value in zip(names, [10 + local, local, ranks], strict=True)}


def hydra_in_a_batch_script(local, ranks):
    return BATCH_SCRIPT | {"PMI_RANK": 10 + local, "MPI_LOCALRANKID": local, "MPI_LOCALNRANKS": ranks}


def srun(local, ranks):
    step = {"SLURM_STEP_ID": 0, "SLURM_STEP_TASKS_PER_NODE": f"5(x2),{ranks}", "SLURM_NODEID": 2}
    return BATCH_SCRIPT | step | {"SLURM_PROCID": 10 + local, "SLURM_LOCALID": local}


@pytest.mark.parametrize(
    ("launcher", "local", "position"), [(open_mpi, 1, 1), (hydra_in_a_batch_script, 2, 0), (srun, 3, 1)]
)
def test_a_rank_runs_on_its_own_device_and_signs_its_records(run, launcher, local, position):
    result = run(EXAMPLE, 9, **TWO_DEVICES, **launcher(local, 4))
    assert result.routes == ["gpu"]
    assert result.calls[0]["device_position"].endswith(f":{position}")
    assert {(record["rank"], record["host"]) for record in result.records} == {(10 + local, socket.gethostname())}


def test_a_batch_script_is_no_rank(run, tmp_path):
    run(EXAMPLE, 4, BLASTOFF_MODE="cpu", BLASTOFF_LOG_FILE=tmp_path / "%r.log", **BATCH_SCRIPT)
    assert "rank" not in (tmp_path / "0.log").read_text()


def test_the_command_marks_the_devices_of_a_rank(blastoff):
    three = {"POCL_DEVICES": "pthread pthread pthread", "BLASTOFF_DEVICE": "pocl,pocl"}
    devices = json.loads(blastoff("devices", "--json", **three, **open_mpi(0, 2)).stdout)
    assert [device["position"][-1] for device in devices if device["selected"]] == ["0", "2"]


def test_ranks_divide_a_percentage_of_memory_but_not_a_size(run):
    def limit(cap, ranks):
        result = run(HOST, "products", 200, 200, 200, BLASTOFF_DEVICE_MEMORY=cap, **TWO_DEVICES, **srun(0, ranks))
        [warning] = result.warnings  # That it is too small.
        return int(re.search(r"it is (\d+) bytes", warning)[1])

    assert limit("0.00001%", 6) == pytest.approx(limit("0.00001%", 2) / 3, rel=0.2)
    assert limit("1000", 6) == 1000


@pytest.fixture
def reason(run, tmp_path):
    """reason(VARIABLE=value): for the route of a call that wins on a device that at most two ranks share."""
    profile = json.loads((DATA / "profile-1.json").read_text())
    profile["cpu"]["timings"] = [["dgemm", [130] * 3, "nn", 0, 0.03]]
    profile["device"]["timings"] = [["dgemm", [130] * 3, "nn", 0, 0.01]]
    (tmp_path / "profile.json").write_text(json.dumps(profile))
    auto = {"BLASTOFF_MODE": None, "BLASTOFF_PROFILE": tmp_path / "profile.json", "BLASTOFF_START_UP": "ignore"}
    return lambda **variables: run(EXAMPLE, 130, **auto | TWO_DEVICES | variables).reasons[0]


def test_the_cost_model_counts_the_ranks_on_the_own_device(reason):
    assert [reason(**srun(local, 5)) for local in [0, 1]] == [SHARED, FASTER]
    assert reason(**srun(0, 5), BLASTOFF_SHARED_BY=2) == FASTER


def test_a_gpu_for_each_task_is_not_shared(reason):
    sees_one = srun(3, 4) | {"POCL_DEVICES": "pthread"}
    assert [reason(**sees_one), reason(**sees_one, SLURM_GPUS_PER_TASK=1)] == [SHARED, FASTER]


def test_routes_do_not_depend_on_the_saved_list_of_devices(reason, tmp_path):
    rank = open_mpi(0, 5) | {"BLASTOFF_CACHE_DIR": tmp_path / "cache"}
    assert reason(**rank) == SHARED
    [saved] = (tmp_path / "cache").glob("devices*")
    whole = saved.read_text()
    # With one device this would be SHARED, so the list was read.
    assert reason(**rank | open_mpi(1, 5), BLASTOFF_DRY_RUN=1) == "dry run: it would be offloaded"
    saved.write_text(whole[:20])
    assert reason(**rank) == SHARED
    assert saved.read_text() == whole


@ONLY_IF_EXHAUSTIVE
def test_ranks_share_a_profile_only_if_their_devices_are_alike(run, tmp_path):
    def profiled_devices(local):
        unlike = {
            "POCL_DEVICES": "basic pthread",
            "BLASTOFF_DEVICE": "pocl,pocl",
            "BLASTOFF_CACHE_DIR": tmp_path / "cache",
        }
        run(
            EXAMPLE,
            200,
            BLASTOFF_MODE=None,
            BLASTOFF_START_UP="ignore",
            **TWO_DEVICES | unlike,
            **open_mpi(local, 4),
        )
        files = (tmp_path / "cache").glob("profile-device*")
        return {json.loads(file.read_text())["device"]["name"]: file.stat().st_mtime_ns for file in files}

    first, both = profiled_devices(0), profiled_devices(1)
    assert (len(first), len(both)) == (1, 2)
    assert first.items() <= both.items()
    assert profiled_devices(2) == both


def report_on(blastoff, text, *options):
    return blastoff("report", "-", *options, stdin=text).stdout


def calls_by_rank(blastoff, text):
    report = json.loads(report_on(blastoff, text, "--json"))
    return {row["rank"]: (row["host"], row["cpu_calls"]) for row in report["ranks"]}, report["notes"]


@pytest.fixture
def log_of(run):
    """log_of(local rank, calls, format): its lines, as if from a host of its own where the process id is 7."""

    def lines(local, calls, log_format):
        settings = TEXT_ON_STDERR | {"BLASTOFF_MODE": "cpu", "BLASTOFF_LOG_FORMAT": log_format}
        text = run(EXAMPLE, *[4] * calls, **settings, **open_mpi(local, 4)).stderr
        text = re.sub(r'(blastoff\[|"pid":)\d+', r"\g<1>7", text)
        text = re.sub(rf'( on |"host":"){re.escape(socket.gethostname())}(?=[]"])', rf"\1node{local}", text)
        return text.splitlines(keepends=True)

    return lines


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_a_summary_covers_only_its_own_ranks_calls(blastoff, log_of, log_format):
    killed = log_of(0, 3, log_format)[:3]
    finished = log_of(1, 2, log_format)[2:]
    ranks, [note] = calls_by_rank(blastoff, "".join(killed + finished))
    assert ranks == {10: ("node0", 3), 11: ("node1", 2)}
    assert "no summary covers 3 calls" in note


def test_tables_that_a_launcher_has_mixed_and_tagged(blastoff, log_of, tmp_path):
    first, second = log_of(0, 1, "text"), log_of(1, 2, "text")
    assert first[0].startswith("[rank 10 on node0] blastoff[7]: dgemm m=4")
    mixed = "".join(f"[1,0]<stderr>:{line}" for pair in zip(second, [*first, "\n"], strict=True) for line in pair)
    assert calls_by_rank(blastoff, mixed)[0] == {10: ("node0", 1), 11: ("node1", 2)}
    assert "damaged" not in " ".join(calls_by_rank(blastoff, mixed)[1])
    table = report_on(blastoff, mixed, "--html", tmp_path / "page.html")
    assert re.search(r"\nrank .* host\n10 +0 +\S+ +1 .* node0\n11 +0 +\S+ +2 .* node1\n", table)
    assert "<th>11 on node1</th>" in (tmp_path / "page.html").read_text()


def test_a_warning_names_its_ranks(blastoff):
    text = "".join(f"[rank {rank} on a] blastoff[7]: warning: no GPU\n" for rank in [3, 1, 3])
    assert report_on(blastoff, text) == "warning: no GPU (3 times; ranks 1, 3)\n"
    assert json.loads(report_on(blastoff, text, "--json"))["warnings"][0]["ranks"] == [1, 3]
