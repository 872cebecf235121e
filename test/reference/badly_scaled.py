"""Eigenvalues and singular values of badly scaled matrices, by blastoff and by reference LAPACK.

Prints a line of JSON for each call, with its route and each library's worst relative error.
"""

import argparse
import itertools
import json

import eigen
import high_precision
import numpy as np
import svd
from harness import Case
from lapack_calls import Operand
from spectra import eps_of, normal
from spectral_calls import check, reference_results
from testkit.calls import FORTRAN, Flag
from testkit.residuals import in_double


def one_at(place, n, spread):
    return np.where(np.arange(n) == place % n, spread, 1.0)


# Each gives n factors, whose largest is `spread` times their least.
SCALINGS = {
    "first": lambda rng, n, spread: one_at(0, n, spread),
    "last": lambda rng, n, spread: one_at(-1, n, spread),
    "first small": lambda rng, n, spread: one_at(0, n, 1 / spread),
    "last small": lambda rng, n, spread: one_at(-1, n, 1 / spread),
    "two small": lambda rng, n, spread: rng.permutation(np.where(np.arange(n) < 2, 1 / spread, 1)),
    "a few": lambda rng, n, spread: rng.permutation(np.maximum(1, spread ** (1 - np.arange(n) / 3))),
    "scattered": lambda rng, n, spread: rng.permutation(np.geomspace(1, spread, n)),
    "falling": lambda rng, n, spread: np.geomspace(spread, 1, n),
    "rising": lambda rng, n, spread: np.geomspace(1, spread, n),
}


def distances(m, n):
    return np.abs(np.subtract.outer(np.arange(m), np.arange(n)))


def covariance(case, n):
    samples = normal(case, 3 * n, n)
    return samples.conj().T @ samples / len(samples)


def in_blocks(m, n):
    return np.equal.outer(np.arange(m) * 3 // m, np.arange(n) * 3 // n)


def dominant(case, m, n):
    return normal(case, m, n) / 4 + np.eye(m, n) * 2


# The matrices that are scaled. Only the upper triangle of a Hermitian one counts.
HERMITIAN = {
    "correlated": lambda case, n: 0.5 ** distances(n, n) + 0.25,
    "covariance": covariance,
    "indefinite": lambda case, n: normal(case, n, n),
    "blocks": lambda case, n: covariance(case, n) * in_blocks(n, n),
    "band": lambda case, n: dominant(case, n, n) * (distances(n, n) <= 2),
    "tridiagonal": lambda case, n: dominant(case, n, n) * (distances(n, n) <= 1),
}
GENERAL = {
    "Gaussian": normal,
    "positive": lambda case, m, n: case.rng.random((m, n)),
    "blocks": lambda case, m, n: normal(case, m, n) * in_blocks(m, n),
    "triangular": lambda case, m, n: np.triu(dominant(case, m, n)),
    "bidiagonal": lambda case, m, n: np.triu(normal(case, m, n)) * (distances(m, n) <= 1),
}


def spread_for(case):
    """From a loss of a few digits, to small values that are far below the largest's last digit."""
    return eps_of(case) ** -case.pick(0.15, 0.3, 0.6, 1.2)


def worst_error(values, truth):
    return float(np.max(np.abs(high_precision.exact(values) - truth) / np.abs(truth)))


def compare(case, routine, arguments, truth, values_in):
    """`values_in(results)` names each way to get the values from a call's results."""
    reference = reference_results(case, routine, arguments)
    if reference.info != 0:  # Reference cheev does not converge on some matrices whose reflectors underflow.
        return
    ours, theirs = values_in(check(case, routine, arguments)), values_in(reference)
    errors = {name: [worst_error(each[name], truth) / eps_of(case) for each in (ours, theirs)] for name in ours}
    routing = {key: case.record[key] for key in ["route", "reason"]}
    print(json.dumps({"call": f"{case.description}, {case.matrix}", "errors": errors} | routing))


def quotients(a, left, right):
    """Rayleigh's. They are the values only if the vectors are right in their small elements too."""
    left, right = (high_precision.exact(in_double(vectors)) for vectors in (left, right))
    return np.array([product.real for product in (left.conj() * (a @ right)).sum(axis=0)], float)


def eigenproblem(case, kind, scaling, n):
    scales = SCALINGS[scaling](case.rng, n, spread_for(case))
    a = (HERMITIAN[kind](case, n) * np.outer(scales, scales)).astype(case.dtype)
    a = np.triu(a, 1) + np.triu(a, 1).conj().T + np.diag(a.diagonal().real)
    exact = high_precision.exact(a)
    truth = high_precision.eigenvalues(exact)

    def values_in(results):
        z = getattr(results, "z", results.a)
        return {"values": results.w} | ({"vectors": quotients(exact, z, z)} if jobz.letter == "V" else {})

    for uplo, jobz in itertools.product((Flag("uplo", x) for x in "LU"), (Flag("job", x) for x in "NV")):
        operand, routine = Operand(case.triangle(a, uplo, hermitian=True), True), case.pick(*eigen.FAMILIES)
        unused_bounds = {"vl": case.real(0), "vu": case.real(0), "il": 0, "iu": 0}
        arguments = eigen.syevr_arguments(case, jobz, Flag("job", "A"), uplo, operand, unused_bounds, n)
        if routine != "syevr":
            arguments = eigen.syev_arguments(case, jobz, uplo, operand)
        compare(case, routine, arguments, truth, values_in)


def singular_value_problem(case, kind, scaling, n, scaled):
    m, n = case.pick((n, n), (n, n), (n + 3, n), (n, n + 3), (3 * n, n), (n, 3 * n))
    spread = spread_for(case)
    rows = SCALINGS[scaling](case.rng, m, spread if scaled != "columns" else 1)
    columns = SCALINGS[scaling](case.rng, n, spread if scaled != "rows" else 1)
    a = (GENERAL[kind](case, m, n) * np.outer(rows, columns)).astype(case.dtype)
    exact = high_precision.exact(a)
    truth = high_precision.singular_values(exact)

    def values_in(results):
        of_vectors = {"vectors": quotients(exact, results.u, results.vt.conj().T)} if job.letter == "S" else {}
        return {"values": results.s} | of_vectors

    for job in (Flag("job", letter) for letter in "NS"):
        operand, routine = Operand(a, written=True), case.pick(*svd.FAMILIES)
        flags = [job, job] if routine == "gesvd" else [job]
        compare(case, routine, svd.svd_arguments(case, *flags, a=operand), truth, values_in)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("precision")
    parser.add_argument("scaled", choices=["variables", "rows", "columns", "both"])
    parser.add_argument("--orders", type=int, nargs="+", required=True, help="each matrix takes one at random")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    np.seterr(all="ignore")

    kinds = HERMITIAN if options.scaled == "variables" else GENERAL
    for number, (kind, scaling) in enumerate(itertools.product(kinds, SCALINGS)):
        seed = [options.seed, number, *options.precision.encode(), *options.scaled.encode()]
        case = Case(seed, options.precision, options.orders, True, "none")
        case.spelling, case.matrix = FORTRAN, f"{kind}, {options.scaled} scaled {scaling}"
        if options.scaled == "variables":
            eigenproblem(case, kind, scaling, case.size())
        else:
            singular_value_problem(case, kind, scaling, case.size(), options.scaled)


if __name__ == "__main__":
    main()
