"""cuSOLVER through CuPy's thin wrappers, which spares it the transposes and checks of cupy.linalg."""

import importlib
from functools import partial
from typing import Any

import numpy as np
from bench.lapack.problems import ONLY_READ_A, LapackProblem, takes_b
from testkit.calls import Array, Call
from testkit.lapack import SPECTRAL_DRIVERS, SVD_DRIVERS, routine_name

# CuPy wraps no getri, potri or trtri. A solve with the identity is near enough in work only for the first.
STEPS = {
    "getrf": ["getrf"],
    "getrs": ["getrs"],
    "gesv": ["getrf", "getrs"],
    "getri": ["getrs"],
    "potrf": ["potrf"],
    "potrs": ["potrs"],
    "posv": ["potrf", "potrs"],
    "trtrs": ["trsm"],
    "geqrf": ["geqrf"],
    "orgqr": ["orgqr"],
    "ormqr": ["ormqr"],
    "gels": ["geqrf", "ormqr", "trsm"],
}
MAKE_FACTORS = ("getrf", "gesv", "geqrf", "gels")
TO_DEVICE, TO_HOST = 1, 2
LEFT = NO_TRANSPOSE = NON_UNIT = 0
UPPER = 1


def bind_spectral(cupy: Any, problem: LapackProblem) -> Call:
    """Through cupy.linalg, which has one algorithm for all the drivers. Once warm, it allocates from its pool."""
    case, linalg = problem.case, cupy.linalg
    a = cupy.empty(problem.a.shape, case.dtype, order="F")

    def call() -> None:
        a.set(problem.a)
        if problem.operation in SVD_DRIVERS and case.with_vectors:
            results, outputs = linalg.svd(a, full_matrices=False), [problem.u, problem.values, problem.vt]
        elif problem.operation in SVD_DRIVERS:
            results, outputs = [linalg.svd(a, full_matrices=False, compute_uv=False)], [problem.values]
        elif case.with_vectors:
            results, outputs = linalg.eigh(a, UPLO=case.uplo), [problem.values, problem.eigenvectors]
        else:
            results, outputs = [linalg.eigvalsh(a, UPLO=case.uplo)], [problem.values]
        for result, output in zip(results, outputs, strict=True):
            result.get(out=output)  # This waits for the device.

    return call


class Cupy:
    """Its buffers and workspace are made beforehand; the copies, from and to pageable memory, are timed."""

    name = "CuPy"

    def __init__(self) -> None:
        self.cupy = importlib.import_module("cupy")
        self.cusolver = importlib.import_module("cupy_backends.cuda.libs.cusolver")
        self.cublas = importlib.import_module("cupy_backends.cuda.libs.cublas")
        self.solver_handle = self.cupy.cuda.device.get_cusolver_handle()
        self.blas_handle = self.cupy.cuda.device.get_cublas_handle()
        self.held: list[Any] = []

    def allocate(self, count: int, dtype: np.dtype[Any]) -> int:
        self.held.append(self.cupy.empty(max(count, 1), dtype))
        return int(self.held[-1].data.ptr)

    def bind_step(self, step: str, problem: LapackProblem, buffers: dict[str, int]) -> Call:
        case, info = problem.case, buffers["info"]
        name, m, n, k = routine_name(case.routine[0], step), case.m, case.n, min(case.m, case.n)
        side, uplo = "LR".index(problem.flags.get("side", "L")), "LU".index(case.uplo)
        trans = "NTC".index(problem.flags.get("trans", "N"))
        b_rows, b_cols = (n, n) if problem.operation == "getri" else problem.b.shape
        a, b, ipiv, tau = (buffers["a"], m), (buffers["b"], b_rows), buffers["ipiv"], buffers["tau"]
        if problem.operation == "gels":
            uplo, trans = UPPER, NO_TRANSPOSE if step == "trsm" else 2 if case.dtype.kind == "c" else 1

        if step == "trsm":
            one = np.ones(1, case.dtype)
            self.held.append(one)
            flags = (LEFT, uplo, trans, NON_UNIT)
            return partial(getattr(self.cublas, name), self.blas_handle, *flags, n, b_cols, one.ctypes.data, *a, *b)
        function = partial(getattr(self.cusolver, name), self.solver_handle)
        if step == "getrs":
            return partial(function, trans, n, b_cols, *a, ipiv, *b, info)
        if step == "potrs":
            return partial(function, uplo, n, b_cols, *a, *b, info)

        shared = {
            "getrf": (m, n, *a),
            "potrf": (uplo, n, *a),
            "geqrf": (m, n, *a),
            "orgqr": (m, n, k, *a, tau),
            "ormqr": (side, trans, b_rows, b_cols, k, *a, tau, *b),
        }[step]
        lwork = getattr(self.cusolver, f"{name}_bufferSize")(self.solver_handle, *shared)
        work = self.allocate(lwork, case.dtype)
        rest = {"getrf": (work, ipiv), "geqrf": (tau, work, lwork)}.get(step, (work, lwork))
        return partial(function, *shared, *rest, info)

    def bind(self, problem: LapackProblem) -> Call:
        case, operation = problem.case, problem.operation
        self.held = []
        self.cupy.get_default_memory_pool().free_all_blocks()
        if operation in SPECTRAL_DRIVERS:
            return bind_spectral(self.cupy, problem)
        if operation not in STEPS or (operation == "gels" and (case.m < case.n or problem.flags["trans"] != "N")):
            raise AttributeError("no equivalent")
        arrays: dict[str, Array] = {"a": problem.a, "b": problem.b, "ipiv": problem.ipiv, "tau": problem.tau}
        used = [name for name in arrays if name in problem.parameters or (name == "b" and takes_b(case.routine))]
        factors = [name for name in used if name in ("ipiv", "tau")]
        inputs = [name for name in used if name not in factors or operation not in MAKE_FACTORS]
        outputs = [name for name in used if name not in inputs or name == "b"]
        if operation == "getri":
            arrays["b"], outputs = problem.a, ["b"]
        elif operation not in ONLY_READ_A:
            outputs.append("a")
        buffers = {name: self.allocate(array.size, array.dtype) for name, array in arrays.items()}
        buffers["info"] = self.allocate(1, np.dtype(np.int32))
        steps = [self.bind_step(step, problem, buffers) for step in STEPS[operation]]
        runtime = self.cupy.cuda.runtime
        identity = self.cupy.eye(case.n, dtype=case.dtype) if operation == "getri" else None

        def call() -> None:
            for name in inputs:
                runtime.memcpy(buffers[name], arrays[name].ctypes.data, arrays[name].nbytes, TO_DEVICE)
            if identity is not None:
                runtime.memcpy(buffers["b"], identity.data.ptr, identity.nbytes, runtime.memcpyDeviceToDevice)
            for step in steps:
                step()
            for name in outputs:  # These copies wait for the steps.
                runtime.memcpy(arrays[name].ctypes.data, buffers[name], arrays[name].nbytes, TO_HOST)

        return call
