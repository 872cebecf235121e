"""blastoff and its peers, each as a function that solves a problem from host memory to host memory.

Constructing a peer that is not installed raises OSError.
"""

import ctypes
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from call_log import CallLog
from problems import Array, Case, Flag, Problem, Scalar

OPENBLAS = "libopenblas.so.0"
COLUMN_MAJOR = 102

Call = Callable[[], object]


class Contender(Protocol):
    name: str

    def bind(self, problem: Problem) -> Call:
        """Does everything that need not be timed, and returns the call. AttributeError: no such routine."""


def address(array: Array) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


def by_value(problem: Problem, scalar: Scalar) -> Any:
    real = ctypes.c_double if problem.case.routine[0] in "dz" else ctypes.c_float
    if scalar.is_real or problem.case.dtype.kind != "c":
        return real(scalar.value)
    return type("Complex", (ctypes.Structure,), {"_fields_": [("re", real), ("im", real)]})(scalar.value, 0)


class Blas:
    def __init__(self, name: str, library: str, interface: str = "fortran") -> None:
        self.name = name
        self.library = ctypes.CDLL(library)
        self.interface = interface

    def bind(self, problem: Problem) -> Call:
        case = problem.case
        fortran = self.interface == "fortran"

        def integer(value: int) -> Any:
            return ctypes.byref(ctypes.c_int(value)) if fortran else value

        arguments: list[Any] = [] if fortran else [COLUMN_MAJOR]
        for argument in problem.arguments():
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


def variables(settings: dict[str, str]) -> dict[str, str]:
    return {f"BLASTOFF_{name.upper()}": value for name, value in settings.items()}


def own_blastoff(build: Path, folder: Path, **settings: str) -> Blas:
    """Settings are read once, so each set of them gets a copy of the libraries."""
    shutil.copytree(build / "lib", folder)
    os.environ.update(variables(settings))
    blas = Blas("blastoff", str(folder / "libblastoff.so"))
    first = Problem(Case("dgemm", 8, 8, 8))
    blas.bind(first)()
    return blas


class Blastoff(Blas):
    """With the caller's settings, and a log from which to read the route."""

    def __init__(self, library: Path, interface: str, scratch: Path) -> None:
        self.log = CallLog(scratch / "blastoff.jsonl")
        os.environ.update(variables(self.log.settings()))
        os.environ.setdefault("BLASTOFF_CPU_BLAS", OPENBLAS)
        os.environ.setdefault("BLASTOFF_START_UP", "ignore")  # The figures are for a warm process.
        super().__init__("blastoff", str(library), interface)

    def last_route(self) -> str:
        return str(self.log.new_calls()[-1]["route"])


class Nvblas(Blas):
    """NVBLAS reads its settings once, so each tile size gets a copy of the library."""

    TILES = (2048, 4096, 8192)

    def __init__(self, tile: int, scratch: Path) -> None:
        found = sorted(Path("/usr").glob("local/cuda/lib64/libnvblas.so.*")) or sorted(
            Path("/usr").glob("lib/*/libnvblas.so.*")
        )
        if not found:
            raise OSError("libnvblas.so was not found")
        config = scratch / f"nvblas-{tile}.conf"
        config.write_text(
            f"NVBLAS_CPU_BLAS_LIB {OPENBLAS}\nNVBLAS_GPU_LIST 0\nNVBLAS_TILE_DIM {tile}\n"
            f"NVBLAS_AUTOPIN_MEM_ENABLED\nNVBLAS_LOGFILE {scratch}/nvblas.log\n"
        )
        os.environ["NVBLAS_CONFIG_FILE"] = str(config)
        ctypes.CDLL(str(found[0].with_name("libcublas.so." + found[0].name.split(".")[2])))  # The copy needs it.
        super().__init__("NVBLAS", str(shutil.copy(found[0], scratch / f"libnvblas-{tile}.so")))
        first = Problem(Case("dgemm", 8, 8, 8))
        self.bind(first)()  # It reads them at its first call.


class Clblast:
    """On the same device as blastoff. Its buffers are made beforehand; the copies are timed."""

    name = "CLBlast"

    def __init__(self, platform_number: int, device_number: int) -> None:
        self.library = ctypes.CDLL("libclblast.so.1")
        self.cl = ctypes.CDLL("libOpenCL.so.1")
        for maker in (self.cl.clCreateContext, self.cl.clCreateCommandQueue, self.cl.clCreateBuffer):
            maker.restype = ctypes.c_void_p
        platforms, devices = (ctypes.c_void_p * 16)(), (ctypes.c_void_p * 64)()
        self.cl.clGetPlatformIDs(len(platforms), platforms, None)
        every_type = ctypes.c_uint64(0xFFFFFFFF)
        self.cl.clGetDeviceIDs(ctypes.c_void_p(platforms[platform_number]), every_type, len(devices), devices, None)
        device = ctypes.c_void_p(devices[device_number])
        self.context = ctypes.c_void_p(self.cl.clCreateContext(None, 1, ctypes.byref(device), None, None, None))
        self.queue = ctypes.c_void_p(self.cl.clCreateCommandQueue(self.context, device, ctypes.c_uint64(0), None))
        self.buffers: list[ctypes.c_void_p] = []
        self.sizes: list[int] = []

    def bind(self, problem: Problem) -> Call:
        case, size = problem.case, ctypes.c_size_t
        function = self.library["CLBlast" + case.routine.capitalize()]
        arrays = [*problem.inputs, problem.c]
        if [array.nbytes for array in arrays] != self.sizes:
            self.sizes = [array.nbytes for array in arrays]
            for buffer in self.buffers:
                self.cl.clReleaseMemObject(buffer)
            read_write = ctypes.c_uint64(1)
            self.buffers = [
                ctypes.c_void_p(self.cl.clCreateBuffer(self.context, read_write, size(count), None, None))
                for count in self.sizes
            ]

        def copy(transfer: Any, i: int) -> None:
            transfer(
                self.queue, self.buffers[i], 1, size(0), size(self.sizes[i]), address(arrays[i]), 0, None, None
            )

        arguments: list[Any] = [COLUMN_MAJOR]
        buffers = iter(self.buffers)
        for argument in problem.arguments():
            if isinstance(argument, Flag):
                arguments.append(argument.cblas_value)
            elif isinstance(argument, Scalar):
                arguments.append(by_value(problem, argument))
            elif isinstance(argument, int):
                arguments.append(size(argument))
            else:
                arguments += [next(buffers), size(0), size(argument.shape[0])]

        def call() -> None:
            for i in range(len(arrays) if case.beta or problem.in_place else len(problem.inputs)):
                copy(self.cl.clEnqueueWriteBuffer, i)
            function(*arguments, ctypes.byref(self.queue), None)
            copy(self.cl.clEnqueueReadBuffer, -1)

        return call
