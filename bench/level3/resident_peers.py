"""The peers' GEMM on data that is already on the device. Constructing one that is absent raises OSError."""

import ctypes
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from ctypes import byref, c_size_t, c_void_p

from bench.common.cases import Case
from bench.common.libraries import cuda_library
from bench.level3.clblast import Clblast, by_value
from bench.level3.problems import Problem
from testkit.calls import Call, address

TO_DEVICE, TO_HOST = 1, 2
NO_TRANSPOSE = 0


def require(status: int) -> None:
    if status:
        raise OSError(f"it gave status {status}")


class Cublas:
    """In its default math mode, which does not use TF32."""

    name = "cuBLAS"

    def __init__(self) -> None:
        self.runtime, self.library = (ctypes.CDLL(str(cuda_library(name))) for name in ("cudart", "cublas"))
        self.handle = c_void_p()
        require(self.library.cublasCreate_v2(byref(self.handle)))

    def takes(self, case: Case) -> bool:
        return True

    @contextmanager
    def resident(self, problem: Problem) -> Iterator[Call]:
        """Gives a call that waits for the device. The result is brought back at the end."""
        case, runtime = problem.case, self.runtime
        a, b, c = buffers = c_void_p(), c_void_p(), c_void_p()
        alpha, beta = (byref(by_value(case.dtype.type(value))) for value in (case.alpha, case.beta))
        gemm = self.library[f"cublas{case.routine.capitalize()}_v2"]

        def call() -> None:
            operands = alpha, a, case.m, b, case.k, beta, c, case.m
            require(gemm(self.handle, NO_TRANSPOSE, NO_TRANSPOSE, *case.extents, *operands))
            require(runtime.cudaDeviceSynchronize())

        with ExitStack() as stack:
            for buffer, array in zip(buffers, (*problem.inputs, problem.c), strict=True):
                require(runtime.cudaMalloc(byref(buffer), c_size_t(array.nbytes)))
                stack.callback(runtime.cudaFree, buffer)
            for buffer, array in zip(buffers, problem.inputs, strict=False):
                require(runtime.cudaMemcpy(buffer, address(array), c_size_t(array.nbytes), TO_DEVICE))
            yield call
            require(runtime.cudaMemcpy(address(problem.c), c, c_size_t(problem.c.nbytes), TO_HOST))


class ResidentClblast(Clblast):
    @contextmanager
    def resident(self, problem: Problem) -> Iterator[Call]:
        """As cuBLAS's. The buffer for packing is made beforehand, as blastoff's is."""
        self.make_buffers(problem)
        self.upload(problem)
        prefix, arguments = f"CLBlast{problem.case.routine[0].upper()}", self.arguments(problem)
        layout_flags_and_sizes, size = arguments[:6], c_size_t()
        strides = [c_size_t(value) for array in (*problem.inputs, problem.c) for value in (0, len(array))]
        query = self.library[f"{prefix}GemmTempBufferSize"]
        require(query(*layout_flags_and_sizes, *strides, byref(self.device.queue), byref(size)))
        scratch = self.device.allocate(max(size.value, 1))
        gemm = self.library[f"{prefix}gemmWithTempBuffer"]

        def call() -> None:
            require(gemm(*arguments, scratch))
            self.device.finish()

        try:
            yield call
            self.download(problem)
        finally:
            self.device.release(scratch)
