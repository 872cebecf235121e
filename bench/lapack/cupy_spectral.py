"""Eigenvalues and singular values through cupy.linalg, which has one algorithm for all of LAPACK's drivers."""

from typing import Any

from bench.lapack.problems import LapackProblem
from testkit.calls import Call
from testkit.lapack import SVD_DRIVERS


def bind_spectral(cupy: Any, problem: LapackProblem) -> Call:
    """The copies are timed. After the warm-up, results and workspace come from CuPy's memory pool."""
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
