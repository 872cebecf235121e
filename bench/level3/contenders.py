"""blastoff and its peers, each as a function that solves a problem from host memory to host memory.

Constructing a peer that is not installed raises OSError.
"""

import ctypes
import os
import shutil
import time
from pathlib import Path
from typing import Protocol

import numpy as np
from bench.common.cases import Case
from bench.common.libraries import OPENBLAS, cuda_library, read_settings, variables
from bench.common.timing import seconds_of
from bench.level3.problems import Problem
from testkit.calls import DTYPES, Argument, Call, Spelling, bind
from testkit.log import CallLog

MOST_CALLS = 41


class Contender(Protocol):
    name: str

    def takes(self, case: Case) -> bool: ...

    def bind(self, problem: Problem) -> Call:
        """Does everything that need not be timed, and returns the call."""


def repeat(contender: Contender, problem: Problem, least_calls: int, seconds: float) -> list[float]:
    """The time allowed includes resetting the output, which spoils the last result and stops values drifting."""
    times: list[float] = []
    deadline = time.perf_counter() + seconds
    while len(times) < least_calls or (len(times) < MOST_CALLS and time.perf_counter() < deadline):
        if not times or problem.is_fresh or problem.case.reads_output:
            problem.reset_output()
        times.append(seconds_of(contender.bind(problem)))
    return times


class Blas:
    def __init__(self, name: str, library: ctypes.CDLL) -> None:
        self.name = name
        self.library = library

    def takes(self, case: Case) -> bool:
        return case.operation != "gemmt"  # Only OpenBLAS has it, where it is very slow and can crash.

    def interface_for(self, case: Case) -> str:
        return "fortran"  # NVBLAS has no other.

    def bind(self, problem: Problem) -> Call:
        interface = self.interface_for(problem.case)
        row_major = interface == "row-major"
        arguments: list[Argument] = []
        for argument in problem.arguments(row_major):
            arguments += [argument, len(argument)] if isinstance(argument, np.ndarray) else [argument]
        return bind(self.library, problem.case.routine, arguments, Spelling(interface == "fortran"), row_major)


class Blastoff(Blas):
    """With the caller's settings, and a log from which to read the route."""

    def __init__(self, library: Path, scratch: Path) -> None:
        self.log = CallLog(scratch / "blastoff.jsonl")
        os.environ.update(variables(self.log.settings()))
        defaults = {"cpu_blas": OPENBLAS, "start_up": "ignore"}  # The figures are for a warm process.
        defaults |= {f"threshold_{precision}gemmt": "1" for precision in DTYPES}  # To keep it from OpenBLAS.
        os.environ.update(variables(defaults) | dict(os.environ))
        super().__init__("blastoff", ctypes.CDLL(str(library)))

    def takes(self, case: Case) -> bool:
        return True

    def interface_for(self, case: Case) -> str:
        return case.interface


class Nvblas(Blas):
    """NVBLAS reads its settings once, so each tile size gets a copy of the library."""

    def __init__(self, tile: int, all_tiles: list[int], scratch: Path) -> None:
        self.smaller_tile = max((other for other in all_tiles if other < tile), default=0)
        library = cuda_library("nvblas")
        config = scratch / f"nvblas-{tile}.conf"
        config.write_text(
            f"NVBLAS_CPU_BLAS_LIB {OPENBLAS}\nNVBLAS_GPU_LIST 0\nNVBLAS_TILE_DIM {tile}\n"
            f"NVBLAS_AUTOPIN_MEM_ENABLED\nNVBLAS_LOGFILE {scratch}/nvblas.log\n"
        )
        os.environ["NVBLAS_CONFIG_FILE"] = str(config)
        ctypes.CDLL(str(library.with_name("libcublas.so." + library.name.split(".")[2])))  # The copy needs it.
        super().__init__(f"NVBLAS/{tile}", ctypes.CDLL(shutil.copy(library, f"{scratch}/libnvblas-{tile}.so")))
        read_settings(self.library)

    def takes(self, case: Case) -> bool:
        """Not if a smaller tile already covers every matrix."""
        return super().takes(case) and max(case.extents) > self.smaller_tile
