"""The factorizations and solvers of numpy.linalg. Its eigh and cholesky read only the lower triangle."""

from collections.abc import Iterator

import numpy as np
from bench.programs.job import Array, Inputs, Job, Results, sketch


def shifts(a: Array, count: int) -> Iterator[Array]:
    """A + I, A + 2I and so on, in place."""
    for _ in range(count):
        a[np.diag_indices_from(a)] += 1
        yield a


def eigenpairs(values: Array, vectors: Array) -> Results:
    return {"values": values, "matrix": vectors @ (values * sketch(vectors.T))}


def random_eigh(inputs: Inputs, n: int) -> Results:
    return eigenpairs(*np.linalg.eigh(inputs.matrix(n, n)))


@Job()
def solve(inputs: Inputs) -> Results:
    n = inputs.size(7000)
    b = inputs.rng.random(n)
    return {f"x{i}": np.linalg.solve(a, b) for i, a in enumerate(shifts(inputs.matrix(n, n), 4))}


@Job()
def inv(inputs: Inputs) -> Results:
    n = inputs.size(7800)
    return {"inverse": sketch(np.linalg.inv(inputs.matrix(n, n)))}


@Job()
def cholesky(inputs: Inputs) -> Results:
    return {"factors": [sketch(np.linalg.cholesky(a)) for a in shifts(inputs.covariance(inputs.size(7000)), 4)]}


@Job()
def qr(inputs: Inputs) -> Results:
    q, r = np.linalg.qr(inputs.matrix(inputs.size(7400), inputs.size(3700)))
    return {"diagonal": np.abs(np.diag(r)), "matrix": sketch(q, r)}


@Job()
def lstsq(inputs: Inputs) -> Results:
    a = inputs.matrix(inputs.size(13_500), inputs.size(2700))
    x, residual, _, values = np.linalg.lstsq(a, inputs.rng.random(len(a)), rcond=None)
    return {"x": x, "residual": residual, "values": values}


@Job()
def svd(inputs: Inputs) -> Results:
    n = inputs.size(3000)
    u, values, vt = np.linalg.svd(inputs.matrix(n, n))
    return {"values": values, "matrix": u @ (values * sketch(vt))}


@Job()
def eigh(inputs: Inputs) -> Results:
    return random_eigh(inputs, inputs.size(4300))


@Job()
def eig(inputs: Inputs) -> Results:
    n = inputs.size(2200)
    values, vectors = np.linalg.eig(inputs.matrix(n, n))
    return {"real": np.sort(values.real), "imag": np.sort(values.imag), "vectors": np.abs(vectors) @ np.abs(values)}
