"""CLBlast as a peer. Constructing it raises OSError if it is not installed."""

import ctypes
from typing import Any

import numpy as np
from bench.common.cases import Case, is_named
from bench.device.opencl import OpenCl
from bench.level3.problems import Problem
from testkit.calls import COLUMN_MAJOR, Call, Flag, address


def by_value(scalar: np.inexact[Any]) -> Any:
    real = np.ctypeslib.as_ctypes_type(scalar.real.dtype)
    if scalar.dtype.kind != "c":
        return real(scalar)
    fields = [("re", real), ("im", real)]
    return type("Complex", (ctypes.Structure,), {"_fields_": fields})(scalar.real, scalar.imag)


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
            elif isinstance(argument, np.inexact):
                arguments.append(by_value(argument))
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
