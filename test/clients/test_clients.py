"""Real programs, unmodified. Each checks its own results. CLIENTS=1 adds those that scripts/clients installs."""

import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import launch
import pytest
from launch import INSTALLED, PROGRAMS, alone, by_command, preloaded

run = launch.run


@dataclass
class Client:
    program: str
    offloaded: str  # Routines that must run on the device.
    interpreter: list[str | Path] = field(default_factory=list)
    compiler: str = ""  # A command that makes `client` from `{source}`.
    is_heavy: bool = True
    opens_by_handle: bool = False

    def command(self, folder):
        if self.is_heavy and os.environ.get("CLIENTS") != "1":
            pytest.skip("scripts/test --clients runs it")
        source = PROGRAMS / self.program
        if not self.compiler:
            return [*self.interpreter, source]
        subprocess.run([word.format(source=source) for word in self.compiler.split()], cwd=folder, check=True)
        return [folder / "client"]


NUMPY = "numpy_and_scipy.py", "dgemm dsyrk dgesv dgetrf dgetrs dpotrf dgeqrf dorgqr dsyevd dsyevr dgesdd"
PYPI_PYTHON = INSTALLED / "pypi/bin/python"
JAVA = ["java", f"-Dorg.bytedeco.javacpp.cachedir={INSTALLED}/javacpp", "-cp", INSTALLED / "nd4j/*"]
CLIENTS = {
    "PyPI NumPy": Client(*NUMPY, [sys.executable], is_heavy=False),
    "Debian NumPy": Client(*NUMPY, ["/usr/bin/python3"]),
    "conda-forge NumPy": Client(*NUMPY, [INSTALLED / "conda/bin/python"]),
    "scikit-learn": Client("scikit_learn.py", "dgemm dsyrk dpotrf dpotrs dgesdd dsyevd", [PYPI_PYTHON]),
    "PyTorch": Client(
        "pytorch.py", "dgemm sgemm dgemm_batch dgetrf dgetrs dpotrf dgeqrf dsyevd dgesdd", [PYPI_PYTHON]
    ),
    "R": Client("base.R", "dgemm dsyrk dgesv dpotrf dsyevr dgesdd dqrdc2 dqrls dgeqp3", ["Rscript"]),
    "Octave": Client(
        "builtins.m", "dgemm dsyrk dgetrf dgetrs dgetri dpotrf dgeqrf dorgqr dsyev dgesvd", ["octave-cli"]
    ),
    "GSL": Client("gsl.c", "dgemm dsyrk dtrsm", compiler="cc -o client {source} -lgsl -lgslcblas -lm"),
    "Fortran": Client(
        "lapack.f90", "dgemm dgesv dposv dsyev dgesvd", compiler="gfortran -o client {source} -llapack -lblas"
    ),
    "ND4J": Client("Nd4jClient.java", "dgemm sgemm dpotrf dsyev dgesvd", JAVA),
    "ctypes": Client("with_ctypes.py", "dgemm dgesv", [sys.executable], is_heavy=False, opens_by_handle=True),
    "Julia": Client(
        "linear_algebra.jl",
        "dgemm dsyrk dgetrf dgetrs dpotrf dsyevr dgesdd dgeqrt dgemqrt dgeqp3",
        [INSTALLED / "julia/bin/julia", "--startup-file=no", "-O0"],
        opens_by_handle=True,
    ),
    "Nim": Client(
        "dynlib_imports.nim",
        "dgemm dgesv",
        compiler="nim c --hints:off --nimcache:cache --outdir:. -o:client {source}",
        opens_by_handle=True,
    ),
}


@pytest.mark.parametrize("name", CLIENTS)
def test_it_is_offloaded_and_prints_what_it_would_alone(run, tmp_path, name):
    client = CLIENTS[name]
    command = client.command(tmp_path)
    expected = alone(run, *command).stdout
    assert expected.startswith("ok ")
    print(expected)

    for start in [by_command] if client.opens_by_handle else [by_command, preloaded]:
        result = start(run, *command)
        assert (result.stdout, result.warnings) == (expected, [])
        offloaded = {call["routine"] for call in result.calls if call["route"] == "gpu"}
        assert offloaded >= set(client.offloaded.split())
        assert {call["reason"] for call in result.calls if call["route"] == "cpu"} <= {"a workspace query"}


def test_julias_blas_is_calibrated_without_a_complaint(run, tmp_path):
    julia = CLIENTS["Julia"].command(tmp_path)[:-1]
    settings = {"BLASTOFF_MODE": None, "BLASTOFF_DEVICE": "pocl", "BLASTOFF_START_UP": "ignore"}
    script = "using LinearAlgebra; a = rand(700, 700); lu(a * a)"
    result = by_command(run, *julia, "-e", script, BLASTOFF_CACHE_DIR=tmp_path / "cache", **settings)
    assert [(call["routine"], call["profile"]) for call in result.calls] == [
        ("dgemm", "measured"),
        ("dgetrf", "measured"),
    ]
    assert all(line.startswith("blastoff: ") for line in result.stderr.splitlines())
