"""The log and the settings, as a user meets them."""

import json
import re

import pytest
from conftest import DATA, EXAMPLE, HOST, NO_SETTINGS, TEXT_ON_STDERR

ONE_OF_EACH = {"BLASTOFF_MODE": None, "BLASTOFF_THRESHOLD": 50, "BLASTOFF_DEVICE": "pocl"}


def test_json_records(run):
    result = run(EXAMPLE, 49, 50, **ONE_OF_EACH)
    small, large, summary = result.records
    common = {"format": 1, "type": "call", "routine": "dgemm", "symbol": "cblas_dgemm"}
    assert (
        small.items()
        >= (common | {"m": 49, "n": 49, "k": 49, "route": "cpu", "reason": "below the threshold"}).items()
    )
    assert (
        large.items() >= (common | {"route": "gpu", "bytes_to_device": 40000, "bytes_from_device": 20000}).items()
    )
    assert (small["bytes_to_device"], small["bytes_from_device"], small["saved_seconds"]) == (0, 0, 0)
    assert small["predicted_seconds"] == small["predicted_cpu_seconds"] > 0
    assert large["predicted_seconds"] == large["predicted_gpu_seconds"] > 0
    assert 0 < large["start_up_seconds"] < large["seconds"]
    assert summary["routines"] == {
        "dgemm": {
            "gpu_calls": 1,
            "gpu_seconds": large["seconds"],
            "cpu_calls": 1,
            "cpu_seconds": small["seconds"],
            "predicted_cpu_seconds": small["predicted_cpu_seconds"] + large["predicted_cpu_seconds"],
            "saved_seconds": large["predicted_cpu_seconds"] - large["seconds"],
            "cpu_reasons": {"below the threshold": 1},
        }
    }
    assert result.stderr == ""


def layouts(log):
    """The distinct layouts of a JSON log's records: each field's name and type, in order."""
    records = [json.loads(line) for line in log.read_text().splitlines()]
    return {tuple((name, type(value)) for name, value in record.items()) for record in records}


def test_json_records_keep_the_layout_of_release_0_1_0(run, tmp_path):
    log = tmp_path / "log"
    run(EXAMPLE, 49, 50, **ONE_OF_EACH, BLASTOFF_LOG_FILE=log)
    run(EXAMPLE, 50, BLASTOFF_DEVICE="abacus", PMI_RANK=3, BLASTOFF_LOG_FILE=log)
    run(EXAMPLE, 50, BLASTOFF_DRY_RUN=1, BLASTOFF_PROFILE="h100", BLASTOFF_LOG_FILE=log)
    run("true", BLASTOFF_LOG_FILE=log)
    assert len(layouts(log)) == 8 and layouts(log) <= layouts(DATA / "0.1.0/log.jsonl")


def test_a_log_with_nothing_to_say_makes_no_file(run, tmp_path):
    run(EXAMPLE, 4, BLASTOFF_MODE="cpu", BLASTOFF_LOG="warn", BLASTOFF_LOG_FILE=tmp_path / "log")
    run(EXAMPLE, 4, BLASTOFF_MODE="fast", BLASTOFF_LOG="off", BLASTOFF_LOG_FILE=tmp_path / "log")
    assert not (tmp_path / "log").exists()


@pytest.mark.parametrize(
    ("level", "lines"),
    [
        ("off", []),
        ("warn", []),
        ("summary", ["routine ", "dgemm +1 "]),
        (
            "offload",
            [
                "dgemm m=50 n=50 k=50 -> gpu in .* ms .*60.0 kB moved.*: at or above the threshold",
                "routine ",
                "dgemm +1 ",
            ],
        ),
        (
            "all",
            ["dgemm m=49 n=49 k=49 -> cpu in .* ms .*: below the threshold", "dgemm m=50", "routine ", "dgemm +1 "],
        ),
    ],
)
def test_each_level_adds_to_the_last(run, level, lines):
    result = run(EXAMPLE, 49, 50, BLASTOFF_LOG=level, **ONE_OF_EACH, **TEXT_ON_STDERR)
    assert re.fullmatch("".join(rf"blastoff\[\d+\]: {line}.*\n" for line in lines), result.stderr)
    assert "blastoff" not in result.stdout


def test_each_process_gets_its_own_file_and_totals(run, tmp_path):
    run(HOST, "forks", BLASTOFF_MODE="cpu", BLASTOFF_LOG_FILE=tmp_path / "new/%r-%p-%%.log", PMI_RANK=3)
    counts = []
    for file in (tmp_path / "new").iterdir():
        summary = json.loads(file.read_text().splitlines()[-1])
        assert file.name == f"3-{summary['pid']}-%.log"
        counts.append(summary["routines"]["dgemm"]["cpu_calls"])
    assert sorted(counts) == [1, 1, 2]


def test_an_existing_log_is_appended_to(run, tmp_path):
    (tmp_path / "log").write_text("earlier\n")
    run(EXAMPLE, 4, BLASTOFF_MODE="cpu", BLASTOFF_LOG_FILE=tmp_path / "log")
    assert (tmp_path / "log").read_text().startswith("earlier\n{")


def test_an_unwritable_log_goes_to_stderr(run, tmp_path):
    result = run(EXAMPLE, 4, BLASTOFF_MODE="cpu", BLASTOFF_LOG_FILE=tmp_path)
    warning, call, _ = map(json.loads, result.stderr.splitlines())
    assert str(tmp_path) in warning["message"]
    assert call["m"] == 4


@pytest.mark.parametrize(
    ("name", "value"),
    [("MODE", "fast"), ("THRESHOLD", "1k"), ("DEVICE_MEMORY", "lots"), ("KERNEL", "x"), ("DEVICE", "abacus")],
)
def test_a_bad_setting_is_one_warning_and_the_cpu(run, name, value):
    result = run(EXAMPLE, 60, 61, **{f"BLASTOFF_{name}": value})
    [warning] = result.warnings
    assert f"'{value}'" in warning
    assert result.routes == ["cpu", "cpu"]


def test_a_users_text_stays_text(run):
    hostile = "a\n\x1b[2J{}%s\udcff"
    [warning] = run(EXAMPLE, 4, BLASTOFF_MODE=hostile).warnings
    assert "a\n\x1b[2J{}%s\ufffd" in warning
    [line] = run(EXAMPLE, 4, BLASTOFF_MODE=hostile[:-1], BLASTOFF_LOG=None, **TEXT_ON_STDERR).stderr.splitlines()
    assert r"a\x0a\x1b[2J{}%s" in line


def test_no_device_is_one_warning_and_only_when_it_matters(run, no_drivers):
    assert run(EXAMPLE, 1025, **NO_SETTINGS, **no_drivers).stderr == ""
    [line] = run(EXAMPLE, 1024, 1025, BLASTOFF_START_UP="ignore", **NO_SETTINGS, **no_drivers).stderr.splitlines()
    assert "no GPU found" in line
    assert (
        run(EXAMPLE, 1024, BLASTOFF_START_UP="ignore", **NO_SETTINGS | {"BLASTOFF_LOG": "off"}, **no_drivers).stderr
        == ""
    )


def test_the_outermost_process_says_when_it_saw_no_call(run):
    settings = {"BLASTOFF_LOG": "summary"} | TEXT_ON_STDERR
    stderr = run("bash", "-c", "/bin/true; /bin/true; (exit 0); ls >/dev/null; true", **settings).stderr
    assert stderr.count("no BLAS call was seen") == 1
    assert "linked statically" in stderr
    assert "no BLAS call" in run("ls", **settings).stderr  # It closes stderr as it exits.
    assert "no BLAS call" not in run(EXAMPLE, 4, **settings | {"BLASTOFF_MODE": "cpu"}).stderr
    [summary] = run("ls").records
    assert summary["routines"] == {}
    assert run("ls", **TEXT_ON_STDERR, BLASTOFF_LOG="warn").stderr == ""


@pytest.mark.parametrize("through", ["file", "pipe"])
def test_threads_and_processes_never_share_a_line(run, tmp_path, through):
    script = f"for i in 1 2 3 4 5 6; do {HOST} threads & done; wait"
    log = tmp_path / "shared.log"
    result = run("sh", "-c", script, BLASTOFF_MODE="cpu", BLASTOFF_LOG_FILE=log if through == "file" else None)
    records = [json.loads(line) for line in (log.read_text() if through == "file" else result.stderr).splitlines()]
    summaries = [record["routines"]["dgemm"] for record in records if record.get("routines")]
    assert len(summaries) == 6
    assert sum(record["type"] == "call" for record in records) == 6 * summaries[0]["cpu_calls"]
