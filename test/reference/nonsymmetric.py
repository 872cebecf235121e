"""As eigen.py, for the eigenproblems of general matrices, and for gehrd, orghr and gebrd.

The order is the second of a case's sizes. The flags are the routine's own letters, in order.
"""

import itertools

import lapack_calls
import numpy as np
from lapack import assert_small_residual
from lapack_calls import Operand, on_reference, output
from matrices import general, random_unitary
from spectra import eps_of, normal
from spectral_calls import (
    assert_orthonormal,
    assert_within,
    check,
    reference_results,
    spelled_flags,
    tolerance,
    vectors,
)
from testkit.lapack import NONSYMMETRIC_SIGNATURES
from testkit.residuals import in_double


def similar_to(case, form):
    basis = random_unitary(case, len(form), len(form))
    return basis @ form @ basis.conj().T


def companion(case, n):
    a = np.eye(n, k=-1) + 0 * normal(case, n, n)
    a[:1] = normal(case, n)
    return a


def badly_balanced(case, n):
    scales = case.rng.permutation(np.geomspace(1, eps_of(case) ** -1.2, n))
    return normal(case, n, n) * np.outer(scales, 1 / scales)


def reducible(case, n):
    """Permuting isolates a third of its eigenvalues at each end."""
    inside = (np.arange(n) >= n // 3) & (np.arange(n) < n - n // 3)
    order = case.rng.permutation(n)
    return (normal(case, n, n) * (np.tri(n).T.astype(bool) | np.outer(inside, inside)))[order][:, order]


def graded(case, n):
    grades = np.geomspace(1, eps_of(case), n)
    return normal(case, n, n) * np.outer(grades, grades)


MATRICES = {
    "none": lambda case, n: normal(case, n, n),
    "zero": lambda case, n: np.zeros((n, n)),
    "ones": lambda case, n: np.ones((n, n)),
    "symmetric": lambda case, n: similar_to(case, np.diag(case.rng.choice([-1, 0.5, 1], n))),
    "skew": lambda case, n: (lambda a: a - a.conj().T)(normal(case, n, n)),
    "unitary": lambda case, n: random_unitary(case, n, n),
    "cyclic": lambda case, n: np.roll(np.eye(n), 1, axis=0),
    "companion": companion,
    # Each step of the back-substitution divides by nearly nothing.
    "Jordan": lambda case, n: np.eye(n, k=1) + case.pick(0, 1) * np.eye(n),
    "repeated pairs": lambda case, n: (np.kron(np.eye(n), [[1, 2], [-2, 1]]) + np.eye(2 * n, k=2))[:n, :n],
    "defective": lambda case, n: similar_to(case, np.eye(n, k=1) + np.diag(np.arange(n) // 5 % 3)),
    "Grcar": lambda case, n: sum(np.eye(n, k=k) for k in range(4)) - np.eye(n, k=-1),
    "far from normal": lambda case, n: similar_to(
        case, np.triu(normal(case, n, n), 1) * 1e3 + np.diag(np.arange(n))
    ),
    "badly balanced": badly_balanced,
    "reducible": reducible,
    "graded": graded,
    "large entries": lambda case, n: normal(case, n, n) * 2.0 ** (np.finfo(case.dtype).maxexp // 4),
    "small entries": lambda case, n: normal(case, n, n) * 2.0 ** -(np.finfo(case.dtype).maxexp // 4),
}
# Rounding errors move the eigenvalues of these by little more than their own size.
WELL_CONDITIONED = ["none", "zero", "ones", "symmetric", "skew", "unitary", "cyclic", "Jordan", "badly balanced"]


class Problem:
    def __init__(self, case):
        self.case, self.n = case, case.sizes[1]
        self.given = MATRICES[case.hazard](case, self.n).astype(case.dtype)
        self.a = in_double(self.given)
        self.allowed = tolerance(case, self.a.shape) * np.linalg.norm(self.a)

    def arguments(self):
        n, real = self.n, self.case.real
        values = {"w": output(n, self.case.dtype), "wr": output(n, real), "wi": output(n, real)}
        conditions = {name: Operand(np.zeros(1, real)) for name in ["rconde", "rcondv"]}
        return {"n": n, "a": Operand(self.given, True), **values, **conditions}

    def square_for(self, job):
        return vectors(self.case, (self.n, self.n) if job.letter in "Vv" else None)

    def values_in(self, got):
        if self.case.is_complex:
            return in_double(got.w)
        values = in_double(got.wr) + 1j * got.wi
        first = np.flatnonzero(got.wi > 0)
        assert np.array_equal(np.flatnonzero(got.wi < 0), first + 1), f"a pair is apart: {self.case.description}"
        assert np.array_equal(values[first + 1], values[first].conj()), f"no conjugates: {self.case.description}"
        return values

    def assert_has_values(self, got, expected):
        """Any backward stable method keeps the trace."""
        ours, theirs = self.values_in(got), self.values_in(expected)
        assert_within(self.case, abs(ours.sum() - self.a.trace()), self.allowed * np.sqrt(self.n), "the trace")
        is_scaled = self.case.flags[0] in "BS" or (len(self.case.flags) == 2 and hasattr(got, "vl"))
        if self.case.hazard in WELL_CONDITIONED and (is_scaled or self.case.hazard != "badly balanced") and self.n:
            distances = np.abs(np.subtract.outer(ours, theirs))
            allowed = 8 * tolerance(self.case, self.a.shape) * np.linalg.norm(theirs)
            assert_within(self.case, [*distances.min(axis=0), *distances.min(axis=1)], allowed, "the values")

    def assert_has_vectors(self, got, stored, matrix, values):
        case, z = self.case, in_double(stored) + 0j
        if not case.is_complex:
            first = np.flatnonzero(got.wi > 0)
            z[:, first] += 1j * z[:, first + 1]
            z[:, first + 1] = z[:, first].conj()
        assert_within(case, matrix @ z - z * values, self.allowed, "the residual")
        assert_within(case, np.linalg.norm(z, axis=0) - 1, 16 * eps_of(case), "the norms")
        largest_real = np.where(z.imag == 0, np.abs(z), 0).max(axis=0, initial=0)
        assert_within(
            case, np.abs(z).max(axis=0, initial=0) - largest_real, 4 * eps_of(case), "the largest element"
        )

    def assert_is_schur_form(self, got):
        t, values, description = in_double(got.a), self.values_in(got), self.case.description
        below, above = t.diagonal(-1), t.diagonal(1)
        assert not np.tril(t, -2).any(), f"T is not Hessenberg: {description}"
        assert np.array_equal(t.diagonal(), values if self.case.is_complex else values.real), description
        starts_pair = (values.imag[:-1] > 0) & (not self.case.is_complex)
        assert np.array_equal(below != 0, starts_pair), f"T has the wrong blocks: {description}"
        squares = -(below * above)[starts_pair]
        assert np.allclose(np.sqrt(squares), values.imag[:-1][starts_pair], 8 * eps_of(self.case), 0), description


def solve(case, operation, problem, arguments):
    got = check(case, operation, arguments)
    got.expected = reference_results(case, operation, arguments)
    problem.assert_has_values(got, got.expected)
    return got


def geev(case, operation="geev", outputs=None):
    problem = Problem(case)
    flags = dict(
        zip(
            ["balanc", "jobvl", "jobvr", "sense"] if outputs else ["jobvl", "jobvr"],
            spelled_flags(case),
            strict=True,
        )
    )
    arrays = {"vl": problem.square_for(flags["jobvl"]), "vr": problem.square_for(flags["jobvr"])}
    got = solve(case, operation, problem, problem.arguments() | flags | arrays | (outputs or {}))
    if arrays["vr"].written:
        problem.assert_has_vectors(got, got.vr, problem.a, problem.values_in(got))
    if arrays["vl"].written:
        problem.assert_has_vectors(got, got.vl, problem.a.conj().T, problem.values_in(got).conj())
    return problem, got


def geevx(case):
    outputs = {"ilo": output(1, int), "ihi": output(1, int), "abnrm": output(1, case.real)}
    problem, got = geev(case, "geevx", outputs | {"scale": output(case.sizes[1], case.real)})
    for name in ["ilo", "ihi", "scale"]:
        assert np.array_equal(getattr(got, name), getattr(got.expected, name)), f"{name}: {case.description}"
    assert_within(
        case, got.abnrm - got.expected.abnrm, tolerance(case, problem.a.shape) * abs(got.abnrm[0]), "abnrm"
    )
    if "V" in case.flags[1:3]:
        problem.assert_is_schur_form(got)


def gees(case, operation="gees"):
    problem, flags = Problem(case), dict(zip(["jobvs", "sort", "sense"], spelled_flags(case), strict=False))
    arrays = {"vs": problem.square_for(flags["jobvs"]), "sdim": output(1, int)}
    unused = {name: Operand(np.zeros(1, int)) for name in ["select", "bwork"]}
    got = solve(case, operation, problem, problem.arguments() | flags | arrays | unused)
    assert got.sdim == 0, case.description
    problem.assert_is_schur_form(got)
    t = in_double(got.a)
    assert_within(case, np.linalg.norm(t) - np.linalg.norm(problem.a), problem.allowed, "the norm of T")
    if arrays["vs"].written:
        z = in_double(got.vs)
        assert_within(case, problem.a @ z - z @ t, problem.allowed, "the residual")
        assert_orthonormal(case, t.shape, z, "Z")


def geesx(case):
    gees(case, "geesx")


def needing_reduction(case):
    """A matrix that is triangular outside `ilo` to `ihi`, and those arguments."""
    n = case.sizes[1]
    ilo, ihi = case.pick((1, n), (1 + n // 4, n - n // 4))
    inside = (np.arange(n) >= ilo - 1) & (np.arange(n) < ihi)
    a = (normal(case, n, n) * (np.tri(n).T.astype(bool) | np.outer(inside, inside))).astype(case.dtype)
    tau = output(max(n - 1, 0), case.dtype)
    tau.compared = False
    return {"n": n, "ilo": ilo, "ihi": ihi, "a": Operand(a, True, compared=False), "tau": tau}


def gehrd(case):
    arguments = needing_reduction(case)
    got, a = lapack_calls.check(case, "gehrd", **arguments), in_double(arguments["a"].values)
    assert np.array_equal(got.tau == 0, got.expected.tau == 0), f"tau has other zeros: {case.description}"
    q = in_double(on_reference(case, "orghr", **arguments | {"a": Operand(got.a), "tau": Operand(got.tau)}).a)
    assert_small_residual(case, q @ np.triu(got.a, -1), q.conj().T, a, "Q H Q^H", slack=3)
    assert_small_residual(case, q.conj().T, q, np.eye(len(q)), "Q", slack=3)


def orghr(case):
    arguments = needing_reduction(case)
    reduced = on_reference(case, "gehrd", **arguments)
    a = Operand(np.where(np.tri(arguments["n"], k=-2, dtype=bool), reduced.a, case.nan), True, condition=4)
    lapack_calls.check(case, "orghr", **arguments | {"a": a, "tau": Operand(reduced.tau)})


def gebrd(case):
    n = case.sizes[1]
    a = general(case, n, n)
    outputs = {"d": output(n, case.real), "e": output(max(n - 1, 0), case.real)}
    outputs |= {"tauq": output(n, case.dtype), "taup": output(n, case.dtype), "a": Operand(a, True)}
    for operand in outputs.values():
        operand.compared = False
    got = lapack_calls.check(case, "gebrd", m=n, n=n, **outputs)
    if n == 0:
        return
    assert [*got.a.diagonal(), *got.a.diagonal(1), got.taup[-1]] == [*got.d, *got.e, 0], case.description
    q = on_reference(case, "orgqr", m=n, n=n, k=n, a=Operand(got.a), tau=Operand(got.tauq)).a
    adjoint = np.eye(n, dtype=case.dtype)
    rows = {"a": Operand(got.a[:-1, 1:]), "tau": Operand(got.taup[:-1])}
    adjoint[1:, 1:] = on_reference(case, "orglq", m=n - 1, n=n - 1, k=n - 1, **rows).a
    b = np.diag(got.d) + np.diag(got.e, 1)
    assert_small_residual(case, in_double(q) @ b, in_double(adjoint), a, "Q B P^H", slack=3)


FAMILIES = {name: globals()[name] for name in NONSYMMETRIC_SIGNATURES}


def flags_of(precision, family):
    letters = {geev: ["VN", "VN"], geevx: ["BNPS", "VN", "VN", "N"], gees: ["VN", "N"], geesx: ["VN", "N", "N"]}
    return ["".join(each) for each in itertools.product(*letters.get(family, ["-"]))]
