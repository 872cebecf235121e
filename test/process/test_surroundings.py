"""Limits, missing pieces and crowds. Each program checks its own results."""

import itertools
import json
import os
import resource
import shutil
import subprocess

import pytest
from conftest import BUILD, COMMAND, DATA, EXAMPLE, FAULTY_PRELOAD, HOST, PROGRAMS, SHIM, TEXT_ON_STDERR

POCL = {"BLASTOFF_DEVICE": "pocl", "POCL_MAX_WORK_GROUP_SIZE": 1}
ENGINE = BUILD / "lib/libblastoff_engine.so"


@pytest.mark.parametrize(
    ("preparation", "cause"),
    [
        *((f"ulimit -v {megabytes}000", "`ulimit -v`") for megabytes in (400, 600, 800, 2000)),
        ("ulimit -d 500000", "`ulimit -d`"),
        ("ulimit -n 8", "`ulimit -n`"),
        ("ulimit -s 128", "`ulimit -s`"),
        ("ulimit -f 100", "`ulimit -f`"),
        ("trap '' CHLD", "SIGCHLD is ignored"),
        ("PATH=/nowhere", "without ld on the PATH"),
    ],
)
def test_what_would_bring_a_driver_down_means_the_cpu(run, tmp_path, preparation, cause):
    cold = {"BLASTOFF_CACHE_DIR": tmp_path / "cache", "POCL_CACHE_DIR": tmp_path / "pocl"}
    result = run("bash", "-c", f"{preparation}; exec {EXAMPLE} 50 51", **POCL, **cold, OPENBLAS_NUM_THREADS=1)
    [warning] = result.warnings
    assert cause in warning
    assert (result.routes, result.stderr) == (["cpu", "cpu"], "")


@pytest.mark.parametrize("preparation", ["ulimit -v 64000000", "ulimit -s 1024", "ulimit -n 100", "exec <&- 2>&-"])
def test_limits_that_leave_room_still_offload(run, preparation):
    assert run("bash", "-c", f"{preparation}; exec {EXAMPLE} 50", **POCL).routes == ["gpu"]


def multiply_with_few_threads(run, **settings):
    """The example's stdout is a pipe, so an abort would lose what it has printed."""
    result = run(EXAMPLE, 50, 51, LD_PRELOAD=FAULTY_PRELOAD, OPENBLAS_NUM_THREADS=1, **settings)
    assert (result.stdout.count("correct"), result.stderr) == (2, "")
    assert (result.routes, len(result.warnings)) in [(["cpu", "cpu"], 1), (["gpu", "gpu"], 0)]
    return result


@pytest.mark.parametrize("has_driver", [True, False])
@pytest.mark.parametrize("most", [1, 2, 3, 4, 5, 6, 8, 30])
def test_too_few_threads_mean_the_cpu(run, no_drivers, has_driver, most):
    [warning] = multiply_with_few_threads(run, MOST_THREADS=most, **({} if has_driver else no_drivers)).warnings
    assert "pids.max" in warning


def test_enough_threads_still_offload(run):
    assert multiply_with_few_threads(run, **POCL, MOST_THREADS=35 + os.cpu_count()).routes == ["gpu", "gpu"]


@pytest.mark.parametrize("lasting", ["", "+"], ids=["once", "from then on"])
def test_any_thread_of_ours_may_fail_to_start(run, lasting):
    warnings = []
    for point in itertools.count(1):
        result = multiply_with_few_threads(run, **POCL, FAULT="thread", FAIL_AT=f"{point}{lasting}")
        if not result.warnings:
            break
        warnings += result.warnings
    assert len(warnings) >= 36 + os.cpu_count()  # Two, the trial ones, and those that copy and download.


def build_sanitized(folder, *options):
    source = DATA.parent / "programs/sanitized.c"
    subprocess.run(["gcc", "-fsanitize=address", *options, source, "-lopenblas", "-o", folder / "a"], check=True)
    return folder / "a"


@pytest.mark.parametrize(
    ("launcher", "options"),
    [([], []), ([COMMAND, "run", "--"], []), ([COMMAND, "run", "--"], ["-DOWN_OPTIONS"])],
    ids=["preload", "run", "run with its own default options"],
)
def test_a_program_with_address_sanitizer_runs_and_is_still_checked(run, tmp_path, launcher, options):
    program = build_sanitized(tmp_path, *options)
    settings = POCL | {"LD_PRELOAD": None if launcher else SHIM}
    if not launcher:  # The driver's compiler leaks, and is slow enough to be run only once.
        settings |= {"POCL_CACHE_DIR": tmp_path / "pocl", "BLASTOFF_CACHE_DIR": tmp_path / "cache"}
    result = run(*launcher, program, **settings, ASAN_OPTIONS=None)  # A leak would change the status.
    assert (result.routes, result.stdout) == (["gpu"], "40\n")

    result = run(
        *launcher, program, "overflow", **settings, ASAN_OPTIONS=f"exitcode=7:log_path={tmp_path}/asan", status=7
    )
    [report] = tmp_path.glob("asan.*")
    assert result.routes == ["gpu"]
    assert "heap-buffer-overflow" in report.read_text()


@pytest.mark.parametrize("settings", [[], ["BLASTOFF_MODE=gpu"], ["BLASTOFF_START_UP=ignore"]])
def test_an_empty_environment(run, settings):
    result = run("env", "-i", f"LD_PRELOAD={SHIM}", *settings, EXAMPLE, 50, 1100)
    assert result.stdout.count("correct") == 2
    assert len(result.stderr.splitlines()) <= 1


def test_no_opencl_loader(run, tmp_path):
    (tmp_path / "libOpenCL.so.1").write_bytes(b"")
    [line] = run(EXAMPLE, 50, 51, library_path=tmp_path, **TEXT_ON_STDERR).stderr.splitlines()
    assert "the engine did not load" in line
    assert "libOpenCL.so.1" in line


def test_a_home_that_cannot_be_written(run):
    homeless = {"HOME": "/proc", "XDG_CACHE_HOME": None, "BLASTOFF_CACHE_DIR": None}
    [warning] = run(EXAMPLE, 50, **POCL, **homeless, POCL_CACHE_DIR=None).warnings
    assert "pocl" in warning
    pocl_cache = os.environ.get("POCL_CACHE_DIR", os.path.expanduser("~/.cache/pocl/kcache"))
    assert run(EXAMPLE, 50, **POCL, **homeless, POCL_CACHE_DIR=pocl_cache).routes == ["gpu"]


@pytest.mark.parametrize(("variable", "route"), [("BLASTOFF_CACHE_DIR", "gpu"), ("POCL_CACHE_DIR", "cpu")])
def test_a_cache_on_a_full_disk(run, tmp_path, variable, route):
    disk = tmp_path / "disk"
    disk.mkdir()
    in_private_mount = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = f"mount -t tmpfs -o size=16k tmpfs {disk}"
    if subprocess.run([*in_private_mount, mount], capture_output=True).returncode != 0:
        pytest.skip("a small file system cannot be mounted here")
    result = run(
        *in_private_mount, f"{mount} && {EXAMPLE} 50 && find {disk} -type f -size +0", **POCL, **{variable: disk}
    )
    assert (result.routes, result.stderr) == ([route], "")
    assert result.stdout.endswith("correct\n")


def test_a_log_on_a_full_disk(run):
    [line] = run(EXAMPLE, 50, 51, BLASTOFF_LOG_FILE="/dev/full").stderr.splitlines()
    assert line == "blastoff: warning: the log is incomplete: /dev/full: No space left on device"


def test_neither_a_file_size_limit_nor_a_closed_pipe_ends_the_host(tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    settings = {"LD_PRELOAD": str(SHIM), "BLASTOFF_MODE": "cpu", "BLASTOFF_LOG": "all"}
    reading, writing = os.pipe()
    os.close(reading)
    for more in ({}, {"BLASTOFF_LOG_FILE": str(tmp_path / "log")}):
        command = [HOST, "products", "9", "9", "9", "5"]
        subprocess.run(
            command,
            env=os.environ | settings | more,
            stdout=subprocess.PIPE,
            stderr=writing,
            preexec_fn=limit_files,
            check=True,
        )
    os.close(writing)
    assert (tmp_path / "log").stat().st_size == 100


def test_the_log_never_lands_in_the_hosts_files(run, tmp_path):
    assert len(run(HOST, "reuses_descriptors", tmp_path / "data", BLASTOFF_MODE="cpu").calls) == 2
    assert len(run("sh", "-c", f"exec {EXAMPLE} 4 >&-", BLASTOFF_MODE="cpu").calls) == 1


def test_nor_does_a_warning(python, tmp_path):
    script = f"import os; os.close(2); data = open('{tmp_path}/data', 'w'); assert data.fileno() == 2; import numpy"
    python(script, BLASTOFF_MODE="fast", **TEXT_ON_STDERR)
    assert (tmp_path / "data").read_text() == ""


def test_a_pipe_that_nobody_reads_is_not_waited_for(run, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "logging to stderr" in run(EXAMPLE, 4, BLASTOFF_MODE="cpu", BLASTOFF_LOG_FILE=tmp_path / "pipe").stderr


def test_a_hosts_own_spdlog_and_ours_ignore_each_other(run):
    result = run(PROGRAMS / "own_spdlog")
    assert (result.stdout, result.routes) == ("host: right: true\n", ["gpu"])


def test_the_engine_shares_no_cxx_library_with_the_host():
    def output(*command):
        return subprocess.check_output([*command, ENGINE], text=True)

    assert not any(name in output("readelf", "-d") for name in ("stdc++", "spdlog", "fmt", "toml"))
    assert output("nm", "-D", "--defined-only", "--just-symbols").split() == ["blastoff_engine_api"]
    assert "_Z" not in output("nm", "-D", "--undefined-only").replace("_ZGTt", "")


def test_sixteen_processes_fill_one_cache_at_once(run, tmp_path):
    cache = tmp_path / "cache"
    run(EXAMPLE, 50, **POCL, BLASTOFF_CACHE_DIR=tmp_path / "other")  # PoCL's own cache is not the subject.
    script = f"umask 0; for i in $(seq 16); do {EXAMPLE} 50 & done; wait"
    result = run("sh", "-c", script, **POCL, BLASTOFF_CACHE_DIR=cache)
    assert (result.stdout.count("correct"), result.routes, result.warnings) == (16, ["gpu"] * 16, [])
    [program] = (file for file in cache.iterdir() if file.suffix != ".lock")
    assert (cache.stat().st_mode & 0o777, program.stat().st_mode & 0o777) == (0o700, 0o600)


def test_processes_take_turns_to_calibrate(run, tmp_path):
    settings = POCL | {
        "BLASTOFF_MODE": None,
        "BLASTOFF_START_UP": "ignore",
        "BLASTOFF_CACHE_DIR": tmp_path / "cache",
    }
    result = run("sh", "-c", f"for i in 1 2 3 4; do {EXAMPLE} 500 & done; wait", **settings, OPENBLAS_NUM_THREADS=1)
    assert result.stdout.count("correct") == 4
    assert len({call["predicted_cpu_seconds"] for call in result.calls if call["profile"] == "measured"}) == 1

    # A profile that others could have written is not trusted.
    [device_part] = (tmp_path / "cache").glob("profile-device-*")
    device_part.write_text(json.dumps(json.loads((DATA / "profile-1.json").read_text())))
    device_part.chmod(0o666)
    assert (
        run(EXAMPLE, 500, **settings | {"BLASTOFF_MODE": "cpu"}, OPENBLAS_NUM_THREADS=1).calls[0]["profile"]
        == "assumed"
    )


def test_a_privileged_program_takes_no_settings(run, tmp_path):
    other_groups = [65534] if os.geteuid() == 0 else [group for group in os.getgroups() if group != os.getgid()]
    if not other_groups or os.statvfs(tmp_path).f_flag & os.ST_NOSUID:
        pytest.skip("a set-group-id program cannot be made here")
    program = shutil.copy(PROGRAMS / "linked_alone", tmp_path)
    assert run(program, 50, LD_PRELOAD=None).routes == ["gpu"]
    os.chown(program, -1, other_groups[0])
    os.chmod(program, 0o2755)
    result = run(program, 50, 1100, LD_PRELOAD=None, BLASTOFF_CPU_BLAS=PROGRAMS / "libmarked_blas.so")
    assert (result.stdout.count("correct"), result.records, result.stderr) == (2, [], "")
