"""The `blastoff` command. Its `report` has test_report.py."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest
from conftest import BUILD, COMMAND, EXAMPLE, FAULTY_OPENCL, HOST
from lapack_scripts import fortran_calls

POCL = {"BLASTOFF_DEVICE": "pocl", "POCL_MAX_WORK_GROUP_SIZE": 1}


@pytest.mark.parametrize("command", ["run", "devices", "doctor", "explain", "bench", "prepare", "tune", "report"])
def test_help(blastoff, command):
    assert f"\n  {command} " in blastoff("--help").stdout
    assert "--json" in blastoff(command, "--help").stdout


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "Usage"),
        (["explian"], 2, "explian"),
        (["run"], 2, "no command to run"),
        (["run", "--mode", "fast", "true"], 1, "'fast' but must be auto, cpu or gpu"),
        (["run", "--", "no-such-program"], 127, "cannot run no-such-program: No such file"),
        (["run", "--", "/"], 126, "cannot run /: Permission denied"),
        (["explain", "dgmem", "5"], 1, "the nearest is 'dgemm'"),
        (["prepare", "dgmem"], 1, "'dgmem'"),
        (["prepare", "ddot"], 1, "only standard level 3, LAPACK"),
        (["explain", "dgemm", "5", "6"], 1, "dgemm takes 3 sizes (m n k)"),
        (["explain", "dgemm", "99999999999"], 1, "is not a size"),
        (["explain", "dgemm", "big"], 1, "'big' is not a size"),
        (["explain", "dgemm", "5", "--flags", "NX"], 1, "those of dgemm are: transa transb"),
        (["explain", "a\x1b[2J", "5"], 1, r"a\x1b[2J"),
        (["explain", "dgemm", "5", "--profile=h200"], 1, "nor an installed one: h100"),
        (["explain", "dgemm", "5x6"], 1, "dgemm takes 3 sizes"),
        (["bench", "dgemv"], 1, "not a standard level-3 or LAPACK routine"),
        (["bench", "--sizes", "10000000"], 1, "too large"),
        (["bench", "--sizes", "5y5"], 1, "'5y5' is not a size"),
        (["tune", "--seconds", "0"], 2, "--seconds"),
        (["tune", "--output", "/no/such/file"], 1, "cannot write /no/such/file"),
    ],
)
def test_bad_usage_is_named(blastoff, arguments, status, message):
    assert message in blastoff(*arguments, status=status).stderr


def test_run_adds_up_every_process(blastoff):
    script = f"{HOST} forks; {EXAMPLE} 8 | wc -l; exit 7"
    result = blastoff("run", "--", "sh", "-c", script, status=7)
    assert result.stdout == "1\n"
    header, row = result.stderr.splitlines()
    assert row.split()[1:5:3] == ["dgemm", "5"]
    assert "why on the CPU" in header
    assert "too small to repay the copies (5)" in row


def test_run_writes_the_summary_to_a_named_log_file(blastoff, tmp_path):
    blastoff("run", "--mode=cpu", "--log-file", tmp_path / "x.log", EXAMPLE, 50)
    assert "dgemm" in (tmp_path / "x.log").read_text()
    blastoff("run", "--mode=cpu", "--log=warn", "--log-file", tmp_path / "y.log", EXAMPLE, 50)
    assert not (tmp_path / "y.log").exists()
    result = blastoff("run", "--log-file", tmp_path / "missing/x.log", "echo", "started", status=1)
    assert f"'{tmp_path}/missing' does not exist" in result.stderr
    assert result.stdout == ""


def test_misspelt_names_get_the_nearest(blastoff):
    assert "the nearest is 'run'" in blastoff("rnu", "--", "true", status=2).stderr
    assert "the nearest name is BLASTOFF_THRESHOLD" in blastoff("run", "true", BLASTOFF_TRESHOLD=100).stderr


def test_characters_that_drive_a_terminal_are_spelt_out(blastoff):
    message = blastoff("\u00e9\u2026\u009b\u202e\u2066\x1b\u00a0", status=2).stderr
    assert "'\u00e9\u2026" r"\xc2\x9b\xe2\x80\xae\xe2\x81\xa6\x1b" "\u00a0'" in message


def test_run_counts_a_process_that_skips_its_exit_handlers(blastoff):
    script = "import numpy as np, os; a = np.ones((9, 9)); a @ a; os._exit(0)"
    result = blastoff(
        "run", "--json", "--mode=gpu", sys.executable, "-c", script, **POCL, BLASTOFF_CACHE_DIR=BUILD / "test/cache"
    )
    assert json.loads(result.stderr)["routines"]["dgemm"]["gpu_calls"] == 1


def test_run_leaves_arguments_input_and_files_alone(blastoff, tmp_path):
    (tmp_path / "tmp").mkdir()
    words = ["--help", "--", "", "a b", "$HOME", "[1,2]", "explain"]
    script = 'printf "<%s>" "$@"; cat; echo $LD_PRELOAD'
    result = blastoff(
        "run", "--", "sh", "-c", script, "sh", *words, stdin="in", TMPDIR=tmp_path / "tmp", LD_PRELOAD="libm.so.6"
    )
    assert (
        result.stdout
        == "".join(f"<{word}>" for word in words)
        + f"in{BUILD}/lib/libblastoff.so:{BUILD}/lib/libblastoff_by_handle.so:libm.so.6\n"
    )
    assert result.stderr.count("no BLAS call was seen") == 1
    assert list((tmp_path / "tmp").iterdir()) == []


@pytest.mark.parametrize(
    ("script", "sent", "status"),
    [
        ("echo; exec sleep 60", signal.SIGTERM, -signal.SIGTERM),
        ("trap 'exit 9' USR1; echo; while :; do sleep 0.05; done", signal.SIGUSR1, 9),
        ("echo; kill -KILL $$", None, -signal.SIGKILL),
    ],
)
def test_run_passes_signals_both_ways(script, sent, status):
    with subprocess.Popen(
        [COMMAND, "run", "--", "sh", "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        if sent:
            process.send_signal(sent)
        assert process.wait(30) == status
        assert b"no BLAS call" in process.stderr.read()


def test_devices(blastoff, no_drivers):
    [chosen] = [device for device in json.loads(blastoff("devices", "--json", **POCL).stdout) if device["selected"]]
    assert (chosen["kind"], chosen["double_kernel"]) == ("cpu", "portable")
    assert f"* {chosen['index']}" in blastoff("devices", "--device", chosen["position"]).stdout
    assert blastoff("devices", "--json", **no_drivers).stdout == "[]\n"


def findings(result):
    return {check["check"]: check for check in json.loads(result.stdout)["checks"]}


def test_doctor_proves_that_the_device_works(blastoff):
    checks = findings(
        blastoff("doctor", "--json", **POCL, BLASTOFF_MOED="gpu", BLASTOFF_CACHE_DIR=BUILD / "test/cache")
    )
    assert checks["self-test"]["detail"].startswith("8 calls ran on the device")
    assert checks["policy"]["fix"] == "the nearest name is BLASTOFF_MODE"
    assert checks["profile"]["status"] in ("ok", "warning")


def test_a_driver_that_does_not_load_is_named_with_the_loaders_error(blastoff, run, no_drivers, tmp_path):
    (tmp_path / "libbroken.so").write_text("Not a library.")
    (no_drivers["OCL_ICD_VENDORS"] / "broken.icd").write_text(f"{tmp_path}/libbroken.so\r\n")
    error = f"does not load: {tmp_path}/libbroken.so: file too short"
    assert error in findings(blastoff("doctor", "--json", **no_drivers, status=1))["driver"]["detail"]
    [warning] = run(EXAMPLE, 50, **no_drivers).warnings
    assert error in warning


def test_doctor_says_which_precision_the_device_cannot_take(blastoff):
    settings = POCL | {"LD_PRELOAD": FAULTY_OPENCL, "FLUSHES_FP32": 1}
    checks = findings(blastoff("doctor", "--json", **settings, BLASTOFF_PROFILE="h100"))
    assert "subnormals, so single precision stays on the CPU" in checks["device"]["detail"]
    assert checks["self-test"]["status"] == "ok"
    assert checks["self-test"]["detail"].startswith("4 calls ran on the device")

    checks = findings(blastoff("doctor", "--json", **settings, NO_FP64=1, status=1))
    assert "subnormals, and has no FP64" in checks["device"]["detail"]


def test_doctor_gives_a_fix_for_each_fault(blastoff, run, no_drivers, tmp_path):
    checks = findings(
        blastoff("doctor", "--json", "--cpu-blas=libm.so.6", **no_drivers, BLASTOFF_CACHE_DIR="/proc/x", status=1)
    )
    assert "nvidia-opencl-icd" in checks["driver"]["fix"]
    assert "has no dgemm" in checks["CPU BLAS"]["detail"]
    assert "BLASTOFF_CACHE_DIR" in checks["cache"]["fix"]

    checks = findings(blastoff("doctor", "--json", **POCL, LD_PRELOAD=FAULTY_OPENCL, CORRUPT=1, status=1))
    assert checks["self-test"]["status"] == "problem"

    (tmp_path / "bin").mkdir()
    alone = run(shutil.copy(COMMAND, tmp_path / "bin"), "doctor", "--json", LD_PRELOAD=None, status=1)
    assert "libblastoff.so is missing" in findings(alone)["libraries"]["detail"]


def test_explain_gives_the_route_and_why(blastoff, no_drivers):
    lines = blastoff("explain", "--profile=h100", "DGEMM", 4096, 4096, 512).stdout.splitlines()
    assert lines[0] == "dgemm m=4096 n=4096 k=512 -> gpu: the device is predicted to be faster"
    assert "H100" in lines[2]
    assert "such calls on the CPU" in lines[3]
    assert "-> cpu: no GPU found" in blastoff("explain", "dgemm", 4096, **no_drivers).stdout
    assert "copying cannot pay" in blastoff("explain", "dgemv", 9999).stdout
    assert "below the threshold" in blastoff("explain", "ztrsm", 99, BLASTOFF_THRESHOLD=500).stdout


@pytest.mark.parametrize(("memory", "route"), [("1GiB", "cpu"), ("2GiB", "gpu")])
def test_explain_counts_the_memory_that_a_run_needs(blastoff, memory, route):
    assert (
        f"-> {route}" in blastoff("explain", "--profile=h100", "dgesdd", 5000, BLASTOFF_DEVICE_MEMORY=memory).stdout
    )


def test_a_complex_routine_is_predicted_from_its_real_twin(blastoff):
    real, dual = (
        json.loads(blastoff("explain", "--json", "--profile=h100", name, 4096).stdout)["predicted_cpu_seconds"]
        for name in ["dgesdd", "zgesdd"]
    )
    assert dual > real


def test_explain_takes_the_largest_sizes(blastoff):
    assert "no memory holds" in blastoff("explain", "sgbmv", "1x2147483647x2147483647x0", status=1).stderr
    assert "-> cpu" in blastoff("explain", "--profile=h100", "zgesdd", 2**30).stdout


def test_bench_times_both_routes(blastoff):
    result = blastoff("bench", "--json", "--sizes", "16,200x200x90", "--", "sgemm", **POCL, BLASTOFF_PROFILE="h100")
    calls = json.loads(result.stdout)["calls"]
    assert [call["sizes"] for call in calls] == [[16, 16, 16], [200, 200, 90]]
    assert all(call["cpu_seconds"] > 0 and call["gpu_seconds"] > 0 for call in calls)


def test_a_program_finds_nothing_left_to_prepare(blastoff, python, tmp_path):
    cache = tmp_path / "cache"
    settings = POCL | {"BLASTOFF_CACHE_DIR": cache, "OPENBLAS_NUM_THREADS": 1, "POCL_MAX_WORK_GROUP_SIZE": 1}
    assert json.loads(blastoff("prepare", "--json", "dgemm", "dpotrf", **settings).stdout)["routines"] == 2
    prepared = {file: file.stat().st_mtime_ns for file in cache.iterdir()}

    script = fortran_calls("libopenblas.so.0", "i4") + 'assert call("dpotrf_", b"L", 300, np.eye(300), 300) == 0'
    assert python(script, **settings, BLASTOFF_MODE=None, BLASTOFF_THRESHOLD_DPOTRF=1).routes == ["gpu"]
    (call,) = python(script, **settings, BLASTOFF_MODE=None, BLASTOFF_START_UP="ignore").calls
    assert call["profile"] == "measured"
    now = {file: file.stat().st_mtime_ns for file in cache.iterdir()}
    assert {file for file, _ in now.items() - prepared.items() if not file.name.startswith("devices")} == set()


def test_tune_saves_a_kernel_that_programs_then_use(blastoff, run, tmp_path):
    settings = POCL | {"BLASTOFF_CACHE_DIR": tmp_path / "cache"}
    result = blastoff("tune", "--json", "--seconds=12", "-o", tmp_path / "whole.json", **settings)
    kernels = json.loads(result.stdout)["kernels"]
    assert [kernel["type"] for kernel in kernels] == ["double", "float"]
    assert all(kernel["flops"] >= kernel["flops_before"] > 0 for kernel in kernels)
    assert kernels[0]["parameters"] in json.loads((tmp_path / "whole.json").read_text())["device"]["identity"]
    # Which route is faster depends on the processor.
    explained = json.loads(blastoff("explain", "dgemm", 999, "--json", "--profile", tmp_path / "whole.json").stdout)
    assert explained["profile"] == "measured"
    assert explained["predicted_cpu_seconds"] > 0 and explained["predicted_gpu_seconds"] > 0
    assert run(EXAMPLE, 200, **settings).calls[0]["profile"] == "measured"


def test_tune_keeps_nothing_that_fails_the_check(blastoff, tmp_path):
    result = blastoff("tune", "--seconds=1", **POCL, LD_PRELOAD=FAULTY_OPENCL, CORRUPT=1, status=1)
    assert "no double kernel passed the check" in result.stderr
    assert not any(name.startswith(("tuning", "profile")) for name in os.listdir(tmp_path / "cache"))
