"""One call of each symmetric or Hermitian eigensolver. The order is the second of a case's sizes.

A case's flags are jobz and uplo, and for syevr jobz, range and uplo.
"""

import itertools

import numpy as np
from harness import in_triangle
from lapack_calls import Operand, output
from spectra import HAVE_EXACT_VALUES, hermitian, unit_of
from spectral_calls import (
    allowed_error,
    assert_orthonormal,
    assert_values,
    assert_within,
    check,
    in_units,
    reference_values,
    spelled_flags,
    vectors,
)
from testkit.calls import Flag
from testkit.residuals import in_double


def syev_arguments(case, jobz, uplo, a):
    """Also syevd's."""
    return {"jobz": jobz, "uplo": uplo, "n": len(a.values), "a": a, "w": output(len(a.values), case.real)}


class Problem:
    def __init__(self, case, vectors_overwrite_a):
        self.case, self.n = case, case.sizes[1]
        self.has_vectors = case.flags[0] == "V"
        uplo = Flag("uplo", case.flags[-1])
        triangle = in_triangle(uplo, self.n)
        self.a = hermitian(case, self.n)
        written = triangle | (self.has_vectors and vectors_overwrite_a)
        self.operand = Operand(case.triangle(self.a, uplo, hermitian=True), written)
        self.values = self.reference_values()
        self.allowed = allowed_error(case, self.a.shape, self.values)

    def reference_values(self):
        if self.case.hazard in HAVE_EXACT_VALUES:
            return np.sort(in_double(self.a.diagonal().real))
        return reference_values(self.case, "syev", syev_arguments, "NL", self.a).w

    def assert_is_solved(self, w, z, wanted=slice(None)):
        case, w = self.case, in_units(self.case, w)
        assert np.all(np.diff(w) >= 0), f"the values do not ascend: {case.description}"
        assert_values(case, w, self.values[wanted], self.allowed)
        if self.has_vectors:
            z = in_double(z)
            assert_within(case, in_units(case, self.a) @ z - z * w, self.allowed, "the residual")
            assert_orthonormal(case, self.a.shape, z, "Z")


def syev(case, operation="syev"):
    problem = Problem(case, vectors_overwrite_a=True)
    got = check(case, operation, syev_arguments(case, *spelled_flags(case), problem.operand))
    problem.assert_is_solved(got.w, got.a)


def syevd(case):
    syev(case, "syevd")


def interval(case, problem):
    """vl and vu, which leave rounding no say in the values between. An exact value may be vl (out) or vu (in)."""
    values = problem.values
    if case.hazard in HAVE_EXACT_VALUES:
        inner = np.unique(values)
    else:
        inner = ((values[1:] + values[:-1]) / 2)[np.diff(values) > 4 * problem.allowed]
    beyond = 1.25 * np.abs(values).max(initial=0) or 1
    ends = np.array([-1.5 * beyond, -beyond, *inner, beyond])
    return np.sort(case.rng.choice(ends, 2, replace=False))


def selection(case, problem):
    """The wanted values, and the arguments that ask for them. Those that the range ignores are invalid."""
    n, bounds = problem.n, {"vl": case.real(1), "vu": case.real(-1), "il": -7, "iu": -9}
    if case.flags[1] == "I":
        il, iu = sorted(case.rng.integers(1, n + 1, 2).tolist()) if n else (1, 0)
        il, iu = case.pick((il, iu), (il, iu), (1, n), (1, iu), (il, n), (il, min(il, n)))
        return slice(il - 1, iu), bounds | {"il": il, "iu": iu}
    if case.flags[1] == "V":
        ends = interval(case, problem)
        vl, vu = (case.real(end * unit_of(case)) for end in ends)
        return slice(*np.searchsorted(problem.values, ends, "right").tolist()), bounds | {"vl": vl, "vu": vu}
    return slice(0, n), bounds


def assert_supports(case, z, isuppz):
    first, last = isuppz[0::2], isuppz[1::2]
    rows = np.arange(1, len(z) + 1)[:, None]
    assert np.all((first >= 1) & (last <= len(z))), f"isuppz is out of range: {case.description}"
    assert not z[(rows < first) | (rows > last)].any(), f"Z is not zero outside isuppz: {case.description}"


def syevr_arguments(case, jobz, which, uplo, a, bounds, count):
    # No more room than the results need. Reference LAPACK writes a vector for order 1 even if it is not wanted.
    n, columns = len(a.values), max(count, 1)
    return syev_arguments(case, jobz, uplo, a) | {
        "range": which,
        **bounds,
        "abstol": case.pick(case.real(0), np.finfo(case.dtype).tiny),
        "m": output(1, int),
        "z": vectors(case, (n, columns) if jobz.letter in "Vv" else None),
        "isuppz": output(2 * columns, int),
    }


def syevr(case):
    problem = Problem(case, vectors_overwrite_a=False)
    flags, n = spelled_flags(case), problem.n
    wanted, bounds = selection(case, problem)
    count = wanted.stop - wanted.start
    got = check(case, "syevr", syevr_arguments(case, *flags, problem.operand, bounds, count))
    assert got.m == count, f"M is {got.m}, not {count}: {case.description}"
    problem.assert_is_solved(got.w[:count], got.z[:, :count], wanted)
    # Reference LAPACK gives the supports of the tridiagonal matrix's vectors instead.
    if problem.has_vectors and count == n and case.flags[1] != "V" and case.record["route"] == "gpu":
        assert_supports(case, got.z, got.isuppz)


FAMILIES = {family.__name__: family for family in [syev, syevd, syevr]}


def flags_of(precision, family):
    return ["".join(letters) for letters in itertools.product("VN", "AIV" if family is syevr else [""], "LU")]
