"""The scratch arrays of a LAPACK call."""

import numpy as np

from bench.common.arrays import Array
from bench.lapack.problems import LapackProblem

Workspace = dict[str, Array]


def documented_lengths(problem: LapackProblem) -> dict[str, int]:
    """Of the arrays that a workspace query says nothing about."""
    k, longer = sorted(problem.a.shape)
    match problem.operation:
        case "syev":
            return {"rwork": 3 * k}
        case "syevr":
            return {"isuppz": 2 * k}
        case "gesvd":
            return {"rwork": 5 * k}
        case "gesdd":
            for_vectors = k * max(5 * k + 5, 2 * longer + 2 * k + 1)
            return {"rwork": for_vectors if problem.case.with_vectors else 7 * k, "iwork": 8 * k}
    return {}


def workspace_for_query(problem: LapackProblem) -> Workspace:
    dtypes = {"work": problem.a.dtype, "rwork": problem.values.dtype, "iwork": np.int32, "isuppz": np.int32}
    lengths = documented_lengths(problem)
    return {name: np.ones(lengths.get(name, 1), dtypes[name]) for name in problem.parameters if name in dtypes}


def workspace_as_answered(problem: LapackProblem, queried: Workspace) -> Workspace:
    fixed = documented_lengths(problem)
    return {
        name: array if name in fixed else np.ones(int(array[0].real), array.dtype)
        for name, array in queried.items()
    }
