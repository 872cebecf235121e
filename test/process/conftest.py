"""Runs real programs under the preload and collects their log."""

import itertools
import os
import platform
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
import sanitizers
from testkit.build import BUILD
from testkit.build import ROOT as ROOT
from testkit.log import of_type, parse_records

SHIM = BUILD / "lib/libblastoff.so"
PROGRAMS = BUILD / "test/process/programs"
COMMAND = BUILD / "bin/blastoff"
EXAMPLE = BUILD / "examples/matrix_products"
DATA = Path(__file__).parent / "data"
HOST = PROGRAMS / "host"
FIRST_READER = PROGRAMS / "libfirst_reader.so"
FAULTY_OPENCL = PROGRAMS / "libfaulty_opencl.so"
FAULTY_PRELOAD = f"{SHIM} {FAULTY_OPENCL}"
# Timings are kept only on a quiet machine, which this one is not while tests run side by side.
FAKE_LOAD = PROGRAMS / "libfake_load.so"
QUIET_PRELOAD = f"{SHIM} {FAKE_LOAD}"
# Debian keeps reference BLAS and Netlib's testers together.
REFERENCE_BLAS = (
    Path(os.environ.get("NETLIB_DIR", f"/usr/lib/{platform.machine()}-linux-gnu/blas")) / "libblas.so.3"
)
# And likewise reference LAPACK and its testers.
REFERENCE_LAPACK = (
    Path(os.environ.get("LAPACK_DIR", f"/usr/lib/{platform.machine()}-linux-gnu/lapack")) / "liblapack.so.3"
)
# The tests may themselves be running in a cluster's job.
NOT_INHERITED = ("BLASTOFF", "CLBLAST", "SLURM_", "OMPI_COMM_WORLD_", "PMI_", "PMIX_RANK", "MPI_LOCAL")
SANITIZERS = sanitizers.runtimes_of(SHIM)
if SANITIZERS:
    os.environ |= sanitizers.VARIABLES


@dataclass
class Result:
    stdout: str
    stderr: str
    records: list[dict]

    def of_type(self, kind):
        return of_type(kind, self.records)

    @property
    def calls(self):
        return self.of_type("call")

    @property
    def routes(self):
        return [call["route"] for call in self.calls]

    @property
    def reasons(self):
        return [call["reason"] for call in self.calls]

    @property
    def profile_changes(self):
        return [record["message"] for record in self.of_type("profile")]

    @property
    def warnings(self):
        return [record["message"] for record in self.of_type("warning")]


def numbers(result):
    return [float(word) for word in result.stdout.split()]


@pytest.fixture
def run(tmp_path):
    """run(command..., VARIABLE=value): in mode gpu with a full JSON log, unless overridden. None unsets."""
    logs = itertools.count()

    def run_command(*command, cwd=None, stdin="", library_path=None, status=0, timeout=600, **variables):
        log = tmp_path / f"log{next(logs)}.jsonl"
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(NOT_INHERITED)}
        defaults = {
            "LD_PRELOAD": SHIM,
            "XDG_CONFIG_HOME": tmp_path / "config",
            "BLASTOFF_MODE": "gpu",
            "BLASTOFF_LOG": "all",
            "BLASTOFF_LOG_FORMAT": "json",
            "BLASTOFF_LOG_FILE": log,
            "BLASTOFF_CACHE_DIR": BUILD / "test/cache",
        }
        if library_path:
            defaults["LD_LIBRARY_PATH"] = f"{library_path}:{os.environ.get('LD_LIBRARY_PATH', library_path)}"
        environment = {
            name: str(value) for name, value in (inherited | defaults | variables).items() if value is not None
        }
        if SANITIZERS:
            environment |= sanitizers.variables_for(SANITIZERS, environment, Path(command[0]).is_relative_to(BUILD))
        process = subprocess.run(
            [str(word) for word in command],
            env=environment,
            cwd=cwd,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        if report := sanitizers.REPORT.search(process.stderr):
            pytest.fail(report[0], pytrace=False)
        assert process.returncode == status, process.stdout[-4000:] + process.stderr[-4000:]
        return Result(process.stdout, process.stderr, parse_records(log.read_text()) if log.exists() else [])

    return run_command


@pytest.fixture
def device_name(run):
    """The device that the tests run on."""
    [probe] = run(HOST, "products", 9, 9, 9, 1, POCL_MAX_WORK_GROUP_SIZE=1).calls
    return probe["device"]


@pytest.fixture
def guards_on(device_name):
    """The default mode, in which a small call stands for a large one. PoCL is then used only if it is named."""
    settings = {"BLASTOFF_MODE": None, "BLASTOFF_DEVICE": device_name, "BLASTOFF_THRESHOLD": 1}
    return settings | {"POCL_MAX_WORK_GROUP_SIZE": 1}


@pytest.fixture
def hopper(device_name):
    """Skips a test of the tensor-core kernels on a device that would run the portable kernel instead."""
    if not any(name in device_name for name in ["H100", "H200"]):
        pytest.skip("needs a Hopper GPU")


@pytest.fixture
def python(run):
    def run_script(script, **variables):
        result = run(sys.executable, "-c", script, **variables)
        if "numpy" in script:  # It checks sdot as it loads.
            result.records = [record for record in result.records if record.get("routine") != "sdot"]
        return result

    return run_script


NO_SETTINGS = dict.fromkeys(f"BLASTOFF_{name}" for name in ["MODE", "LOG", "LOG_FORMAT", "LOG_FILE", "CACHE_DIR"])
TEXT_ON_STDERR = {"BLASTOFF_LOG_FORMAT": None, "BLASTOFF_LOG_FILE": None}
TWO_DEVICES = {"BLASTOFF_DEVICE": "pocl", "POCL_DEVICES": "pthread pthread", "POCL_MAX_WORK_GROUP_SIZE": 1}


@pytest.fixture
def no_drivers(tmp_path):
    """Variables under which OpenCL lists nothing."""
    (tmp_path / "vendors").mkdir()
    return {"OCL_ICD_VENDORS": tmp_path / "vendors", "OCL_ICD_FILENAMES": None}


@pytest.fixture
def blastoff(run, tmp_path):
    """blastoff(arguments..., VARIABLE=value): the command, on a quiet machine and with no settings but a cache."""

    def run_blastoff(*arguments, **variables):
        defaults = NO_SETTINGS | {"LD_PRELOAD": FAKE_LOAD, "BLASTOFF_CACHE_DIR": tmp_path / "cache"}
        return run(COMMAND, *arguments, **defaults | variables)

    return run_blastoff
