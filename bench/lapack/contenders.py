"""LAPACK's entry points, in the OpenBLAS of SciPy's wheel and in blastoff."""

import ctypes
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import scipy  # type: ignore[import-untyped]
from bench.common.libraries import own_blastoff
from bench.common.timing import seconds_of
from bench.lapack.problems import LapackProblem
from testkit.calls import Call, Spelling, bind
from testkit.lapack import Lengths, in_order, query_workspaces, workspaces
from testkit.log import CallLog, Record

SPELLING = Spelling(fortran=True, prefix="scipy_", flag_lengths=True)


class LapackContender(Protocol):
    name: str

    def bind(self, problem: LapackProblem) -> Call:
        """Does everything that need not be timed, and returns the call. AttributeError: no such routine."""


def wheel_openblas() -> str:
    for library in Path(scipy.__file__).parent.with_name("scipy.libs").glob("libscipy_openblas*.so"):
        return str(library)
    raise SystemExit("This needs SciPy's wheel from PyPI, version 1.14 or later.")


class Lapack:
    def __init__(self, name: str, library: ctypes.CDLL) -> None:
        self.name = name
        self.library = library

    def bind(self, problem: LapackProblem) -> Call:
        routine, info = problem.case.routine, ctypes.c_int()
        arguments = problem.arguments() | {"info": np.ctypeslib.as_array(info)}

        def query(lengths: Lengths) -> dict[str, Any]:
            made = workspaces(routine, arguments, lengths)
            bind(self.library, routine, in_order(routine, arguments | made), SPELLING)()
            return made

        optimal = workspaces(routine, arguments, query_workspaces(routine, query))
        function = bind(self.library, routine, in_order(routine, arguments | optimal), SPELLING)

        def call() -> None:
            function()
            if info.value:
                raise ArithmeticError(f"{self.name}'s {routine} gave info = {info.value}")

        return call


class LoggedBlastoff(Lapack):
    """Forwards to the wheel's OpenBLAS, and shares the user's cache so that calibration is paid for once."""

    def __init__(self, build: Path, folder: Path, mode: str, log_level: str) -> None:
        self.log = CallLog(folder.with_suffix(".jsonl"))
        settings = self.log.settings(log_level) | {"mode": mode, "start_up": "ignore", "cpu_blas": wheel_openblas()}
        super().__init__(mode, own_blastoff(build, folder, **settings))

    def bind(self, problem: LapackProblem) -> Call:
        call = super().bind(problem)
        self.log.new_calls()  # A workspace query is not one of the problem's calls.
        return call

    def new_records(self, problem: LapackProblem) -> list[Record]:
        """The problem's calls since the last reading, without the calls nested in them."""
        return [
            record for record in self.log.new_calls() if record["symbol"] == SPELLING.name(problem.case.routine)
        ]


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
