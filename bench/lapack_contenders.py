"""LAPACK's entry points, in the OpenBLAS of SciPy's wheel and in blastoff."""

import ctypes
import time
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import scipy  # type: ignore[import-untyped]
from call_log import CallLog, Record
from contenders import Call, address, own_blastoff
from lapack_problems import LapackProblem
from problems import Array


class LapackContender(Protocol):
    name: str

    def bind(self, problem: LapackProblem) -> Call:
        """Does everything that need not be timed, and returns the call. AttributeError: no such routine."""


def wheel_openblas() -> str:
    for library in Path(scipy.__file__).parent.with_name("scipy.libs").glob("libscipy_openblas*.so"):
        return str(library)
    raise SystemExit("This needs SciPy's wheel from PyPI, version 1.14 or later.")


def symbol_of(problem: LapackProblem) -> str:
    return f"scipy_{problem.case.routine}_"


def fortran_arguments(problem: LapackProblem, work: Array, lwork: int, info: ctypes.c_int) -> list[Any]:
    def integer(value: int) -> Any:
        return ctypes.byref(ctypes.c_int(value))

    choices: dict[str, list[Any]] = {
        **{name: [letter.encode()] for name, letter in problem.flags.items()},
        **{name: [integer(size)] for name, size in problem.sizes.items()},
        "a": [address(problem.a), integer(len(problem.a))],
        "b": [address(problem.b), integer(len(problem.b))],
        "ipiv": [address(problem.ipiv)],
        "tau": [address(problem.tau)],
        "work": [work.ctypes.data_as(ctypes.c_void_p), integer(lwork)],  # Unlike an address, this keeps it alive.
    }
    flag_lengths = [ctypes.c_size_t(1)] * len(problem.flags)
    return [*(part for name in problem.parameters for part in choices[name]), ctypes.byref(info), *flag_lengths]


class Lapack:
    def __init__(self, name: str, library: ctypes.CDLL) -> None:
        self.name = name
        self.library = library

    def bind(self, problem: LapackProblem) -> Call:
        function, info = self.library[symbol_of(problem)], ctypes.c_int()
        work = np.ones(1, problem.case.dtype)
        if "work" in problem.parameters:
            function(*fortran_arguments(problem, work, -1, info))
            work = np.ones(int(work[0].real), work.dtype)
        arguments = fortran_arguments(problem, work, len(work), info)

        def call() -> None:
            function(*arguments)
            if info.value:
                raise ArithmeticError(f"{self.name}'s {problem.case.routine} gave info = {info.value}")

        return call


class LoggedBlastoff(Lapack):
    """It forwards to the wheel's OpenBLAS, and shares the user's cache so that calibration is paid for once."""

    def __init__(self, build: Path, folder: Path, mode: str, log_level: str) -> None:
        self.log = CallLog(folder.with_suffix(".jsonl"))
        settings = self.log.settings(log_level) | {"mode": mode, "start_up": "ignore", "cpu_blas": wheel_openblas()}
        super().__init__(mode, own_blastoff(build, folder, **settings).library)

    def bind(self, problem: LapackProblem) -> Call:
        call = super().bind(problem)
        self.log.new_calls()  # A workspace query is not one of the problem's calls.
        return call

    def new_records(self, problem: LapackProblem) -> list[Record]:
        """Less those of nested calls."""
        return [record for record in self.log.new_calls() if record["symbol"] == symbol_of(problem)]


def time_calls(call: Call, problem: LapackProblem, most_calls: int, enough_seconds: float) -> list[float]:
    times: list[float] = []
    while len(times) < most_calls and sum(times) < enough_seconds:
        problem.restore()
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return times


def warm_up(call: Call, problem: LapackProblem) -> None:
    """Opening the device, compiling and calibrating happen here."""
    problem.restore()
    call()
