"""blastoff and its peers, each as a function that solves a problem from host memory to host memory.

Constructing a peer that is not installed raises OSError.
"""

import ctypes
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol, TypeVar

from bench.common.arrays import Array
from bench.common.call_log import CallLog
from bench.common.cases import DTYPES, Case, is_named
from bench.device.opencl import OpenCl
from bench.level3.problems import Flag, Problem, Scalar

OPENBLAS = "libopenblas.so.0"
ROW_MAJOR, COLUMN_MAJOR = 101, 102

Call = Callable[[], object]
T = TypeVar("T")


class Contender(Protocol):
    name: str

    def takes(self, case: Case) -> bool: ...

    def bind(self, problem: Problem) -> Call:
        """Does everything that need not be timed, and returns the call."""


def address(array: Array) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


def by_value(problem: Problem, scalar: Scalar) -> Any:
    real = ctypes.c_double if problem.case.routine[0] in "dz" else ctypes.c_float
    if scalar.is_real or problem.case.dtype.kind != "c":
        return real(scalar.value)
    return type("Complex", (ctypes.Structure,), {"_fields_": [("re", real), ("im", real)]})(scalar.value, 0)


def cuda_library(name: str) -> Path:
    for folder in ("local/cuda/lib64", "lib/*"):
        if found := sorted(Path("/usr").glob(f"{folder}/lib{name}.so.*")):
            return found[0]
    raise OSError(f"lib{name}.so was not found")


def load_available(makers: dict[str, Callable[[], T]], wanted: list[str]) -> list[T]:
    """A variant follows its peer's name and a slash."""
    peers = []
    for name, make in makers.items():
        try:
            if name.partition("/")[0] in wanted:
                peers.append(make())
        except OSError as error:
            print(f"Skipping {name}: {error}")
    return peers


class Blas:
    def __init__(self, name: str, library: str) -> None:
        self.name = name
        self.library = ctypes.CDLL(library)

    def takes(self, case: Case) -> bool:
        return case.operation != "gemmt"  # Only OpenBLAS has it, where it is very slow and can crash.

    def interface_for(self, case: Case) -> str:
        return "fortran"  # NVBLAS has no other.

    def bind(self, problem: Problem) -> Call:
        case = problem.case
        fortran, row_major = (self.interface_for(case) == name for name in ("fortran", "row-major"))

        def integer(value: int) -> Any:
            return ctypes.byref(ctypes.c_int(value)) if fortran else value

        arguments: list[Any] = [] if fortran else [ROW_MAJOR if row_major else COLUMN_MAJOR]
        for argument in problem.arguments(row_major):
            if isinstance(argument, Flag):
                arguments.append(argument.letter.encode() if fortran else argument.cblas_value)
            elif isinstance(argument, Scalar):
                value = by_value(problem, argument)
                arguments.append(ctypes.byref(value) if fortran or isinstance(value, ctypes.Structure) else value)
            elif isinstance(argument, int):
                arguments.append(integer(argument))
            else:
                arguments += [address(argument), integer(argument.shape[0])]
        function = self.library[f"{case.routine}_" if fortran else f"cblas_{case.routine}"]
        return lambda: function(*arguments)

    def read_settings(self) -> None:
        """blastoff and NVBLAS do so at their first call."""
        self.bind(Problem(Case("dgemm", 8, 8, 8)))()


def variables(settings: dict[str, str]) -> dict[str, str]:
    return {f"BLASTOFF_{name.upper()}": value for name, value in settings.items()}


def own_blastoff(build: Path, folder: Path, **settings: str) -> Blas:
    """Settings are read once, so each set of them gets a copy of the libraries."""
    shutil.copytree(build / "lib", folder)
    os.environ.update(variables(settings))
    blas = Blas("blastoff", str(folder / "libblastoff.so"))
    blas.read_settings()
    return blas


class Blastoff(Blas):
    """With the caller's settings, and a log from which to read the route."""

    def __init__(self, library: Path, scratch: Path) -> None:
        self.log = CallLog(scratch / "blastoff.jsonl")
        os.environ.update(variables(self.log.settings()))
        defaults = {"cpu_blas": OPENBLAS, "start_up": "ignore"}  # The figures are for a warm process.
        defaults |= {f"threshold_{precision}gemmt": "1" for precision in DTYPES}  # To keep it from OpenBLAS.
        os.environ.update(variables(defaults) | dict(os.environ))
        super().__init__("blastoff", str(library))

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
        super().__init__(f"NVBLAS/{tile}", str(shutil.copy(library, scratch / f"libnvblas-{tile}.so")))
        self.read_settings()

    def takes(self, case: Case) -> bool:
        """Not if a smaller tile already covers every matrix."""
        return super().takes(case) and max(case.extents) > self.smaller_tile


class Clblast:
    """On the same device as blastoff. Its buffers are made beforehand; the copies are timed."""

    name = "CLBlast"

    def __init__(self, position: tuple[int, int], routines: list[str]) -> None:
        self.library = ctypes.CDLL("libclblast.so.1")
        self.device = OpenCl(*position)
        self.routines = routines
        self.buffers: list[ctypes.c_void_p] = []
        self.sizes: list[int] = []

    def takes(self, case: Case) -> bool:
        return case.operation != "gemmt" and is_named(case.routine, self.routines)

    def make_buffers(self, problem: Problem) -> None:
        sizes = [array.nbytes for array in (*problem.inputs, problem.c)]
        if sizes != self.sizes:
            for buffer in self.buffers:
                self.device.release(buffer)
            self.sizes, self.buffers = sizes, [self.device.allocate(size) for size in sizes]

    def arguments(self, problem: Problem) -> list[Any]:
        size, buffers = ctypes.c_size_t, iter(self.buffers)
        arguments: list[Any] = [COLUMN_MAJOR]
        for argument in problem.arguments():
            if isinstance(argument, Flag):
                arguments.append(argument.cblas_value)
            elif isinstance(argument, Scalar):
                arguments.append(by_value(problem, argument))
            elif isinstance(argument, int):
                arguments.append(size(argument))
            else:
                arguments += [next(buffers), size(0), size(argument.shape[0])]
        return [*arguments, ctypes.byref(self.device.queue), None]

    def upload(self, problem: Problem) -> None:
        arrays = [*problem.inputs, problem.c] if problem.case.reads_output else problem.inputs
        for buffer, array in zip(self.buffers, arrays, strict=False):
            self.device.write(buffer, address(array), array.nbytes)

    def download(self, problem: Problem) -> None:
        self.device.read(self.buffers[-1], address(problem.c), problem.c.nbytes)

    def bind(self, problem: Problem) -> Call:
        self.make_buffers(problem)
        function, arguments = self.library["CLBlast" + problem.case.routine.capitalize()], self.arguments(problem)

        def call() -> None:
            self.upload(problem)
            function(*arguments)
            self.download(problem)

        return call
