"""The backward error of a LAPACK result along one random vector, in O(n^2)."""

import math
from functools import partial

import numpy as np
from scipy.linalg import get_lapack_funcs  # type: ignore[import-untyped]
from bench.lapack.problems import GENERALIZED, LapackProblem
from testkit.calls import Array
from testkit.lapack import EIGENSOLVERS, SPECTRAL_DRIVERS, SVD_DRIVERS
from testkit.products import BLOCK, Operator, Triangle, apply, mirrored_times, triangle
from testkit.residuals import (
    cholesky_factors,
    in_double,
    lu_factors,
    norm,
    orthogonality_error,
    probe,
    q_times,
    relative_error,
    tridiagonal_q_times,
)


def padded(x: Array, length: int) -> Array:
    return np.pad(x, (0, length - len(x)))


def cholesky_times(a: Array, uplo: str, x: Array) -> Array:
    left, right = cholesky_factors(a, uplo)
    return left.times(right.times(x))


def lu_times(a: Array, ipiv: Array, trans: str, x: Array) -> Array:
    rows, lower, upper = lu_factors(a, ipiv, trans)
    return lower.times(upper.times(x))[np.argsort(rows)] if trans == "N" else upper.times(lower.times(x[rows]))


def gain(times: Operator, like: Array) -> float:
    """An estimate of the operator's typical singular value."""
    x = probe(like, len(like))
    return norm(times(x)) / norm(x)


def solve_error(times: Operator, solution: Array, right_side: Array, all_solutions_norm: float = 0.0) -> float:
    """A random sum of solutions can cancel where their errors do not, so the norm of them all counts too."""
    scale = gain(times, solution) * max(norm(solution), all_solutions_norm) + norm(right_side)
    return norm(times(solution) - right_side) / scale


def given_operator(problem: LapackProblem) -> Operator:
    """The matrix that the input A stands for, transposed if the call says so."""
    a, uplo, trans = problem.given_a, problem.case.uplo, problem.flags.get("trans", "N")
    match problem.operation:
        case "getrs" | "getri":
            return partial(lu_times, a, problem.ipiv, trans)
        case "potrf" | "posv" | "sposv" | "sytrd" | "sytrf" | "sysv" | "hetrf" | "hesv":
            return partial(mirrored_times, a, uplo)
        case "potrs" | "potri":
            return partial(cholesky_times, a, uplo)
        case "trtri" | "trtrs":
            return Triangle(a, uplo, trans).times
        case "orgqr" | "ormqr":
            return partial(q_times, a, problem.tau, trans)
        case "ormtr":
            return partial(tridiagonal_q_times, a, problem.tau[:-1], uplo, trans)
    return partial(apply, trans, a)


def least_squares_error(problem: LapackProblem, times: Operator, x: Array) -> float:
    """Of an underdetermined system, any solution passes."""
    transposed = problem.flags.get("trans", "N") != "N"
    rows, cols = problem.a.shape[:: -1 if transposed else 1]
    solution, right_side = problem.b[:cols] @ x, problem.given_b[:rows] @ x
    if rows <= cols:
        return solve_error(times, solution, right_side, norm(problem.b[:cols]))
    adjoint = partial(apply, "N" if transposed else "C", problem.given_a)
    return solve_error(lambda y: adjoint(times(y)), solution, adjoint(right_side))


def sum_of_squares(x: Array) -> float:
    return norm(in_double(x)) ** 2


def frobenius_norm(problem: LapackProblem) -> float:
    a, uplo = problem.given_a, problem.case.uplo
    blocks = {start: a[:, start : start + BLOCK] for start in range(0, a.shape[1], BLOCK)}
    if problem.operation in SVD_DRIVERS:
        return math.sqrt(sum(map(sum_of_squares, blocks.values())))
    off_diagonal = sum(
        sum_of_squares(triangle(block, uplo, 1 + start if uplo == "L" else 1 - start))
        for start, block in blocks.items()
    )
    return math.sqrt(2 * off_diagonal + sum_of_squares(a.diagonal()))


def values_errors(problem: LapackProblem) -> list[float]:
    values, size = problem.values, frobenius_norm(problem)
    errors = [abs(math.sqrt(sum_of_squares(values)) - size) / size]
    if problem.operation in EIGENSOLVERS:
        errors.append(abs(values.sum(dtype=float) - problem.given_a.diagonal().real.sum(dtype=float)) / size)
    ascending = values if problem.operation in EIGENSOLVERS else np.append(0, values[::-1])
    return errors if np.all(np.diff(ascending) >= 0) else [math.inf]


def vectors_errors(problem: LapackProblem) -> list[float]:
    """The residual of the decomposition, then the loss of orthogonality of each set of vectors."""
    x, y = probe(problem.a, problem.case.n), probe(problem.a, len(problem.values))
    if problem.operation in SVD_DRIVERS:
        product = problem.u @ (problem.values * (problem.vt @ x))
        expected, bases = problem.given_a @ x, [problem.u, problem.vt.T]
    else:
        product = problem.eigenvectors @ (problem.values * apply("C", problem.eigenvectors, x))
        expected, bases = mirrored_times(problem.given_a, problem.case.uplo, x), [problem.eigenvectors]
    return [relative_error(product, expected), *(norm(orthogonality_error(basis, y)) / norm(y) for basis in bases)]


def generalized_error(problem: LapackProblem) -> float:
    """A Z = B Z diag(w), where Z^H B Z = I."""
    z, y = problem.a, probe(problem.a, problem.case.n)
    times_a, times_b = (
        partial(mirrored_times, each, problem.case.uplo) for each in (problem.given_a, problem.given_b)
    )
    residual = relative_error(times_b(z @ (problem.values * y)), times_a(z @ y))
    return float(np.max([residual, relative_error(apply("C", z, times_b(z @ y)), y)]))


def backward_error(problem: LapackProblem) -> float:
    if problem.operation in GENERALIZED:
        return generalized_error(problem)
    if problem.operation in SPECTRAL_DRIVERS:
        errors = values_errors(problem) + (vectors_errors(problem) if problem.case.with_vectors else [])
        return float(np.max(errors))  # Python's max can drop a NaN.
    a, b, uplo, given = problem.a, problem.b, problem.case.uplo, given_operator(problem)
    x = probe(a, (b if b.size else a).shape[1])

    def inverse_error(inverse: Operator) -> float:
        # An algorithm is stable from one side only, and either will do.
        return min(solve_error(given, inverse(x), x), solve_error(inverse, given(x), x))

    match problem.operation:
        case "getrf":
            return relative_error(lu_times(a, problem.ipiv, "N", x), given(x))
        case "potrf":
            return relative_error(cholesky_times(a, uplo, x), given(x))
        case "geqrf":
            return relative_error(q_times(a, problem.tau, "N", Triangle(a, "U").times(x)), given(x))
        case "orgqr":
            return relative_error(a @ x, given(padded(x, len(a))))
        case "ormqr" | "ormtr":
            on_left = problem.case.side == "L"
            return relative_error(b @ x, given(problem.given_b @ x) if on_left else problem.given_b @ given(x))
        case "lauum":
            left, right = cholesky_factors(problem.given_a, uplo)
            return relative_error(mirrored_times(a, uplo, x), right.times(left.times(x)))
        case "sytrd":  # Q T x = A Q x
            q = partial(tridiagonal_q_times, a, problem.tau[:-1], uplo, "N")
            d, e = problem.values, problem.off_diagonal
            return relative_error(q(d * x + np.pad(e * x[1:], (0, 1)) + np.pad(e * x[:-1], (1, 0))), given(q(x)))
        case "getri":
            return inverse_error(partial(apply, "N", a))
        case "potri":
            return inverse_error(partial(mirrored_times, a, uplo))
        case "trtri":
            return inverse_error(Triangle(a, uplo).times)
        case "geqp3":
            in_place = x[np.argsort(problem.jpvt)]
            return relative_error(q_times(a, problem.tau, "N", Triangle(a, "U").times(x)), given(in_place))
        case "sytrf" | "hetrf":
            [solve] = get_lapack_funcs([problem.operation[:2] + "trs"], [a])
            return solve_error(given, solve(a, problem.ipiv, x[:, None], lower=uplo == "L")[0][:, 0], x)
        case "gels" | "gelsd" | "gelss" | "gelsy":
            return least_squares_error(problem, given, x)
    return solve_error(given, problem.x @ x, problem.given_b @ x, norm(problem.x))


def residual(problem: LapackProblem) -> float:
    """In units of the precision's epsilon."""
    return backward_error(problem) / float(np.finfo(problem.case.dtype).eps)


def is_acceptable(problem: LapackProblem, epsilons: float) -> bool:
    """LU's error on a random matrix grows almost as n does."""
    shorter, longer = sorted((problem.case.m, problem.case.n))
    if problem.operation == "syevr" and problem.case.with_vectors:  # OpenBLAS's lose hundreds even at n = 30.
        return epsilons < 4096 + 2 * longer
    if problem.operation in SVD_DRIVERS:  # The other bound would pass 0.6% at 100000 rows in single precision.
        return epsilons < 64 + shorter / 2 + math.sqrt(longer)
    return epsilons < 64 + longer / 2
