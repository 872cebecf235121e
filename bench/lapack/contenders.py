"""LAPACK's entry points, in the OpenBLAS of SciPy's wheel and in blastoff."""

import ctypes
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import scipy  # type: ignore[import-untyped]

from bench.common.call_log import CallLog, Record
from bench.common.timing import seconds_of
from bench.lapack.problems import LapackProblem
from bench.lapack.workspace import Workspace, workspace_as_answered, workspace_for_query
from bench.level3.contenders import Call, address, own_blastoff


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


def fortran_arguments(
    problem: LapackProblem, workspace: Workspace, is_query: bool, info: ctypes.c_int
) -> list[Any]:
    def integer(value: int) -> Any:
        return ctypes.byref(ctypes.c_int(value))

    real_zero = np.zeros(1, problem.values.dtype).ctypes.data_as(ctypes.c_void_p)
    matrices = {"a": problem.a, "b": problem.b, "z": problem.z, "u": problem.u, "vt": problem.vt}
    choices: dict[str, list[Any]] = {
        **{name: [letter.encode()] for name, letter in problem.flags.items()},
        **{name: [integer(size)] for name, size in problem.sizes.items()},
        **{name: [address(matrix), integer(len(matrix))] for name, matrix in matrices.items()},
        "ipiv": [address(problem.ipiv)],
        "tau": [address(problem.tau)],
        "values": [address(problem.values)],
        "bounds": [real_zero, real_zero, integer(1), integer(problem.case.n), real_zero],
        "found": [integer(0)],
    }
    for name, array in workspace.items():
        choices[name] = [array.ctypes.data_as(ctypes.c_void_p)]  # Unlike an address, this keeps it alive.
        choices[f"l{name}"] = [integer(-1 if is_query else len(array))]
    flag_lengths = [ctypes.c_size_t(1)] * len(problem.flags)
    return [*(part for name in problem.parameters for part in choices[name]), ctypes.byref(info), *flag_lengths]


class Lapack:
    def __init__(self, name: str, library: ctypes.CDLL) -> None:
        self.name = name
        self.library = library

    def bind(self, problem: LapackProblem) -> Call:
        function, info = self.library[symbol_of(problem)], ctypes.c_int()
        workspace = workspace_for_query(problem)
        if workspace:
            function(*fortran_arguments(problem, workspace, True, info))
        arguments = fortran_arguments(problem, workspace_as_answered(problem, workspace), False, info)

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
    while not times or (len(times) < most_calls and sum(times) < enough_seconds):
        problem.restore()
        times.append(seconds_of(call))
    return times


def warm_up(call: Call, problem: LapackProblem) -> None:
    """Opening the device, compiling and calibrating happen here."""
    problem.restore()
    call()
