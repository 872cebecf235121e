"""The check of a level-3 result along random vectors, in time proportional to the data."""

from functools import partial

import numpy as np
from bench.level3.problems import Problem
from testkit.calls import Array
from testkit.products import Operator, Triangle, apply, mirrored_times
from testkit.residuals import probe, relative_error


def structured_times(problem: Problem, x: Array) -> Array:
    case, a = problem.case, problem.inputs[0]
    if not case.in_place:
        return mirrored_times(a, case.uplo, x, case.mirror)
    return Triangle(a, case.uplo, case.transposes[0], is_unit=case.diagonal == "U").times(x)


def product_times(problem: Problem, in_place_operand: Array, x: Array) -> Array:
    case, inputs, letters = problem.case, problem.inputs, problem.case.input_transposes
    if case.sided:
        a: Operator = partial(structured_times, problem)
        b: Operator = partial(apply, "N", in_place_operand if case.in_place else inputs[1])
        return a(b(x)) if case.side == "L" else b(a(x))
    if case.rank:
        second = case.mirror if letters[0] == "N" else "N"
        pairs = zip(inputs, inputs[::-1], strict=True)
        return np.asarray(sum(apply(letters[0], left, apply(second, right, x)) for left, right in pairs))
    return apply(letters[0], inputs[0], apply(letters[1], inputs[1], x))


def output_times(problem: Problem, c: Array, x: Array) -> Array:
    case = problem.case
    return mirrored_times(c, case.uplo, x, case.mirror) if case.rank else apply("N", c, x)


def probes_of(problem: Problem) -> list[tuple[Array, slice]]:
    """Vectors, and the rows that each checks. gemmt's triangle is no matrix, so rectangles in it are checked."""
    n = problem.case.n
    x = probe(problem.c, n)
    if problem.case.operation != "gemmt":
        return [(x, slice(None))]
    corners = [n // 4, n // 2, 3 * n // 4]
    if problem.case.uplo == "L":
        return [(x * (np.arange(n) <= corner), slice(corner, None)) for corner in corners]
    return [(x * (np.arange(n) >= corner), slice(corner + 1)) for corner in corners]


class Check:
    """Works out once what every contender must give."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.probes = probes_of(problem)
        self.expected = np.concatenate([self.expected_along(x)[rows] for x, rows in self.probes])

    def expected_along(self, x: Array) -> Array:
        problem, case = self.problem, self.problem.case
        if case.operation == "trsm":
            return case.alpha * output_times(problem, problem.given_c, x)
        product = case.alpha * product_times(problem, problem.given_c, x)
        if case.in_place or not case.beta:
            return product
        return np.asarray(product + case.beta * output_times(problem, problem.given_c, x))

    def passes(self) -> bool:
        """The bound is too tight for TF32, but for the deepest products."""
        problem, case = self.problem, self.problem.case
        along = product_times if case.operation == "trsm" else output_times
        got = np.concatenate([along(problem, problem.c, x)[rows] for x, rows in self.probes])
        bound = np.finfo(case.dtype).eps * (16 + max(case.extents[1:]) ** 0.5)
        return bool(relative_error(got, self.expected) < bound)
