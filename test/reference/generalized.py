"""As eigen.py, for syevx and for the problems with a positive definite B. The case picks `itype`."""

import itertools

import lapack_calls
import numpy as np
from eigen import Problem, selection, syev_arguments, syevr_arguments
from harness import in_triangle
from lapack import assert_is_cholesky, cholesky_operand, reference_cholesky
from lapack_calls import Operand, output
from matrices import positive_definite
from spectra import hermitian
from spectral_calls import assert_values, assert_within, check, reference_values, spelled_flags, tolerance
from testkit.calls import Flag
from testkit.residuals import in_double

CONDITION = 4  # At least that of positive_definite's matrices.


class GeneralizedProblem(Problem):
    def __init__(self, case, vectors_overwrite_a):
        self.itype, self.b = case.pick(1, 2, 3), positive_definite(case, case.sizes[1])
        super().__init__(case, vectors_overwrite_a)
        self.allowed *= CONDITION
        self.uplo = Flag("uplo", case.flags[-1])
        self.arguments = {"itype": self.itype, "b": cholesky_operand(case, self.b, self.uplo)}

    def reference_values(self):
        def arguments_for(case, *flags, a):
            return syev_arguments(case, *flags, a) | {"itype": self.itype, "b": Operand(in_double(self.b), True)}

        return reference_values(self.case, "sygv", arguments_for, "NL", self.a).w

    def assert_is_solved(self, w, z, wanted=slice(None)):
        case, a, b, z = self.case, in_double(self.a), in_double(self.b), in_double(z)
        assert_values(case, w, self.values[wanted], self.allowed)
        if not self.has_vectors:
            return
        residual = {1: a @ z - b @ z * w, 2: a @ b @ z - z * w, 3: b @ a @ z - z * w}[self.itype]
        assert_within(case, residual, self.allowed, "the residual")
        errors = z.conj().T @ (np.linalg.solve(b, z) if self.itype == 3 else b @ z) - np.eye(z.shape[1])
        assert_within(case, errors, CONDITION * tolerance(case, a.shape), "the normalization")

    def assert_holds_factor(self, got):
        got.a = got.b
        assert_is_cholesky(self.case, self.b, self.uplo, got)


def sygv(case, operation="sygv"):
    problem = GeneralizedProblem(case, vectors_overwrite_a=True)
    got = check(case, operation, syev_arguments(case, *spelled_flags(case), problem.operand) | problem.arguments)
    problem.assert_is_solved(got.w, got.a)
    problem.assert_holds_factor(got)


def sygvd(case):
    sygv(case, "sygvd")


def solve_in_range(case, operation, problem, more_arguments):
    wanted, bounds = selection(case, problem)
    count = wanted.stop - wanted.start
    arguments = syevr_arguments(case, *spelled_flags(case), problem.operand, bounds, count)
    got = check(case, operation, arguments | {"ifail": output(problem.n, int)} | more_arguments)
    assert got.m == count, f"M is {got.m}, not {count}: {case.description}"
    assert not (problem.has_vectors and got.ifail[:count].any()), f"ifail is not zero: {case.description}"
    problem.assert_is_solved(got.w[:count], got.z[:, :count], wanted)
    return got


def syevx(case):
    solve_in_range(case, "syevx", Problem(case, vectors_overwrite_a=False), {})


def sygvx(case):
    problem = GeneralizedProblem(case, vectors_overwrite_a=False)
    problem.assert_holds_factor(solve_in_range(case, "sygvx", problem, problem.arguments))


def sygst(case):
    n, uplo = case.sizes[1], Flag("uplo", case.flags[-1])
    a = Operand(case.triangle(hermitian(case, n), uplo), in_triangle(uplo, n), condition=CONDITION)
    factor = Operand(reference_cholesky(case, n, uplo))
    lapack_calls.check(case, "sygst", itype=case.pick(1, 2, 3), uplo=uplo, n=n, a=a, b=factor)


FAMILIES = {family.__name__: family for family in [syevx, sygv, sygvd, sygvx, sygst]}


def flags_of(precision, family):
    jobs = [] if family is sygst else ["VN", "AIV"] if family in (syevx, sygvx) else ["VN"]
    return ["".join(letters) for letters in itertools.product(*jobs, "LU")]
