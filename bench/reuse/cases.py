"""Times one group of cases in this process, and prints their seconds: python3 -m bench.reuse.cases GROUP SCALE."""

# mypy: disable-error-code="import-untyped"

import json
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy import linalg
from scipy.linalg import blas, lapack
from scipy.sparse import linalg as iterative
from bench.programs.job import Array, Inputs
from bench.programs.jobs.learning import Transformer

Timings = Iterator[tuple[str, float]]


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def steady(call: Callable[[], object], seconds: float = 0.3) -> float:
    """The median of the later calls in a series."""
    times: list[float] = []
    while len(times) < 12 or (sum(times) < seconds and len(times) < 200):
        times.append(seconds_of(call))
    return statistics.median(times[len(times) * 2 // 3 :])


def calls(inputs: Inputs) -> Timings:
    """At the entry point, for a matrix that is repeated."""
    n = inputs.size(11_200)
    a, x = inputs.matrix(n, n, bound=1 / n).T, inputs.rng.random(n)
    a[np.diag_indices(n)] = 1
    pivots = np.arange(n, dtype=np.int32)[::-1].clip(np.arange(n, dtype=np.int32))
    cases: dict[str, Callable[[], object]] = {
        "dgemv": partial(blas.dgemv, 1, a, x),
        "dgemv, transposed": partial(blas.dgemv, 1, a, x, trans=1),
        "dsymv": partial(blas.dsymv, 1, a, x),
        "dtrmv": partial(blas.dtrmv, a, x),
        "dtrsv": partial(blas.dtrsv, a, x),
        "dpotrs, 1 column": partial(lapack.dpotrs, a, x),
        "dgetrs, 8 columns": partial(lapack.dgetrs, a, pivots, inputs.matrix(8, n).T),
    }
    for columns in (4, 16, 40, 64, 256):
        cases[f"dgemm, {columns} columns"] = partial(blas.dgemm, 1, a, inputs.matrix(columns, n).T)
    cases["dgemm, transposed, 40"] = partial(blas.dgemm, 1, a, inputs.matrix(40, n).T, trans_a=1)
    single, small = a.astype(np.float32), inputs.matrix(inputs.size(2000), inputs.size(2000)).T
    cases["sgemv"] = partial(blas.sgemv, 1, single, x.astype(np.float32))
    cases["sgemv, transposed"] = partial(blas.sgemv, 1, single, x.astype(np.float32), trans=1)
    cases["dgemv, 32 MB"] = partial(blas.dgemv, 1, small, x[: small.shape[1]])
    for name, call in cases.items():
        yield name, steady(call)


def rewrites(inputs: Inputs) -> Timings:
    """Loops that change their matrix before every call."""

    def loop(a: Array, change: Callable[[Array], object], count: int) -> None:
        x = np.ones(len(a))
        for _ in range(count):
            change(a)
            a @ x

    for size, count in [(800, 1500), (6000, 40)]:
        a = inputs.matrix(n := inputs.size(size), n)
        yield f"all of {size}", seconds_of(partial(loop, a, lambda a: np.negative(a, out=a), count))
    yield "a row of 6000", seconds_of(partial(loop, a, lambda a: np.negative(a[7], out=a[7]), 1000))


def solvers(inputs: Inputs) -> Timings:
    """Each from its first use of the matrix, so with the renting and the upload."""
    from sklearn.decomposition import NMF
    from sklearn.linear_model import LogisticRegression

    n = inputs.size(11_000)
    b = inputs.rng.uniform(-1, 1, n)
    definite, indefinite = inputs.covariance(n), inputs.symmetric(n)
    yield "cg", seconds_of(lambda: iterative.cg(definite, b, rtol=1e-10))
    yield "eigsh", seconds_of(lambda: iterative.eigsh(indefinite, k=6, which="LA", tol=1e-9, v0=b))
    n = inputs.size(9000)
    factor = linalg.cho_factor(inputs.covariance(n).T, overwrite_a=True)
    yield (
        "40 cho_solve",
        seconds_of(lambda: [linalg.cho_solve(factor, b[:n], check_finite=False) for _ in range(40)]),
    )

    x = inputs.matrix(inputs.size(60_000), inputs.size(3000))
    y = x @ inputs.rng.standard_normal(int(x.shape[1])) > inputs.rng.standard_normal(len(x))
    yield "LogisticRegression", seconds_of(lambda: LogisticRegression(C=10, tol=1e-8, max_iter=150).fit(x, y))
    positive = inputs.matrix(inputs.size(20_000), inputs.size(5000))
    positive += 1
    model = NMF(40, init="random", solver="mu", max_iter=40, tol=0, random_state=0)
    yield "NMF", seconds_of(lambda: model.fit(positive))


def transformer(inputs: Inputs) -> Timings:
    model = Transformer(inputs)
    for tokens, passes in [(1, 40), (256, 5)]:
        yield f"{passes} passes of {tokens}", seconds_of(partial(model.run, inputs, tokens, passes))


def warm_up() -> None:
    """The figures are for a process whose device is open and has its kernels."""
    for kind in (np.float64, np.float32):
        a = np.ones((3000, 3000), kind)
        for _ in range(60):
            a @ a[0]
        a @ a.copy()


GROUPS = {group.__name__: group for group in (calls, rewrites, solvers, transformer)}

if __name__ == "__main__":
    warm_up()
    print(json.dumps(dict(GROUPS[sys.argv[1]](Inputs(sys.argv[1], 0, float(sys.argv[2]))))))
