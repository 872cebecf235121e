"""HPL and ScaLAPACK's testers on four local ranks, under real launchers. docs/testing.md names the packages."""

import json
import platform
import re
from pathlib import Path

import pytest
from conftest import EXAMPLE, SHIM, TWO_DEVICES
from reference_runs import ONLY_IF_EXHAUSTIVE

pytestmark = ONLY_IF_EXHAUSTIVE

RANKS = 4
SCALAPACK = Path(f"/usr/lib/{platform.machine()}-linux-gnu/scalapack")
HPCC_INPUT = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")
LAUNCHERS = {
    "openmpi": ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--mca", "mpi_yield_when_idle", "1"],
    "mpich": ["mpirun.mpich"],
}


def with_values(text, values):
    """Replaces the start of each line of a tester's input whose comment is a key of `values`, not a count of it."""
    for comment, value in values.items():
        text, count = re.subn(rf"^[^#\n]*?(?=\s{re.escape(comment)}\s*$)", str(value), text, count=1, flags=re.M)
        assert count == 1, comment
    return text


@pytest.fixture
def mpirun(run, tmp_path):
    """mpirun(launcher, command..., VARIABLE=value): only the ranks are preloaded, and each has a log."""

    def launch(launcher, *command, **variables):
        defaults = TWO_DEVICES | {
            "LD_PRELOAD": None,
            "OPENBLAS_NUM_THREADS": 1,
            "BLASTOFF_LOG": "offload",
            "BLASTOFF_LOG_FILE": tmp_path / "rank-%r.jsonl",
        }
        launch_command = [*LAUNCHERS[launcher], "-n", RANKS, "env", f"LD_PRELOAD={SHIM}", *command]
        return run(*launch_command, cwd=tmp_path, **defaults | variables)

    return launch


@pytest.fixture
def offloaded(blastoff, tmp_path):
    """Checks each rank's log and the report on them. Returns the routines that every rank ran on its device."""

    def check():
        logs = [tmp_path / f"rank-{rank}.jsonl" for rank in range(RANKS)]
        routines = []
        for rank, log in enumerate(logs):
            records = [json.loads(line) for line in log.read_text().splitlines()]
            assert {record["rank"] for record in records} == {rank}
            assert [record for record in records if record["type"] == "warning"] == []
            calls = [record for record in records if record["type"] == "call"]
            assert {(call["route"], call["device_position"][-1]) for call in calls} == {("gpu", str(rank % 2))}
            routines.append([call["routine"] for call in calls])
        report = json.loads(blastoff("report", "--json", *logs).stdout)
        assert [row["gpu_calls"] for row in report["ranks"]] == [len(calls) for calls in routines]
        print("offloaded calls by rank:", [len(calls) for calls in routines])
        return set.intersection(*map(set, routines))

    return check


def test_hpl(mpirun, offloaded, tmp_path):
    (tmp_path / "hpccinf.txt").write_text(with_values(HPCC_INPUT.read_text(), {"Ns": 96, "NBs": 16}))
    mpirun("openmpi", "hpcc", BLASTOFF_MODE=None, BLASTOFF_THRESHOLD=8)
    output = (tmp_path / "hpccoutf.txt").read_text()
    assert re.search(r"^\|\|Ax-b\|\|.* PASSED$", output, flags=re.M)
    assert "Success=1" in output and "FAILED" not in output
    assert offloaded() >= {"dgemm", "dtrsm"}


@pytest.mark.parametrize("precision", "sdcz")
def test_pblas(mpirun, offloaded, tmp_path, precision):
    folder, name = SCALAPACK / "openmpi-tests/PBLAS", f"P{precision.upper()}BLAS3TST.dat"
    # The tester cannot catch the errors of a shared ScaLAPACK, which aborts.
    (tmp_path / name).write_text(
        with_values((folder / name).read_text(), {"logical flag, T to test error exits": "F"})
    )
    output = mpirun("openmpi", folder / f"{precision}pb3tst").stdout
    rows = re.findall(r"\| +P\w+ +(\d+) +(\d+) +(\d+) +(\d+)", output)
    assert len(rows) >= 8 and set(rows) == {("16", "16", "0", "0")}, output[-2000:]
    # With these inputs, PBLAS calls no other level-3 routine.
    assert offloaded() >= {precision + "gemm", precision + "trsm"}


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_lu(mpirun, offloaded, tmp_path, launcher):
    folder = SCALAPACK / f"{launcher}-tests"
    # One case, because MPICH's ranks spin while they wait, even if they outnumber the cores.
    values = {
        "number of problems sizes": 1,
        "values of M": 48,
        "values of N": 48,
        "number of NB's": 1,
        "values of NB": 8,
        "number of NRHS's": 1,
        "values of NRHS": 9,
        "Number of NBRHS's": 1,
        "values of NBRHS": 5,
        "number of process grids (ordered pairs of P & Q)": 1,
        "values of P": 2,
        "values of Q": 2,
        "(T or F) Test Cond. Est. and Iter. Ref. Routines": "F",
    }
    is_small = launcher == "mpich"
    (tmp_path / "LU.dat").write_text(with_values((folder / "LU.dat").read_text(), values if is_small else {}))
    output = mpirun(launcher, folder / "xdlu", BLASTOFF_MODE=None, BLASTOFF_THRESHOLD=2).stdout
    counts = [int(count) for count in re.findall(r"(\d+) tests (?:completed|skipped)", output)]
    assert counts == [1 if is_small else 240, 0, 0], output[-2000:]
    assert offloaded() >= {"dgemm", "dtrsm"}


def test_a_gpu_that_hydra_gave_a_rank_is_not_shared(run):
    def memory(*options):
        """PoCL ignores CUDA_VISIBLE_DEVICES, so its one device plays each rank's own."""
        command = ["mpirun.mpich", *options, "-n", 2, "sh", "-c", f"LD_PRELOAD={SHIM} {EXAMPLE} 200; true"]
        tiny_cap = {"POCL_DEVICES": "pthread", "BLASTOFF_DEVICE_MEMORY": "0.00001%", "LD_PRELOAD": None}
        return int(re.search(r"it is (\d+) bytes", run(*command, **TWO_DEVICES | tiny_cap).warnings[0])[1])

    assert memory("-gpus-per-proc", 1) == pytest.approx(2 * memory(), rel=0.2)


def test_the_ranks_on_one_stderr(mpirun, blastoff):
    on_stderr = {"BLASTOFF_LOG_FILE": None, "BLASTOFF_LOG_FORMAT": None}
    log = mpirun("openmpi", EXAMPLE, 8, 9, **on_stderr).stderr
    report = json.loads(blastoff("report", "--json", "-", stdin=log).stdout)
    assert [(row["rank"], row["gpu_calls"]) for row in report["ranks"]] == [(rank, 2) for rank in range(RANKS)]
