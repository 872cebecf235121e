"""One call of each SVD driver. A case's sizes are rows and columns, and its flags are jobz, or jobu and jobvt."""

import itertools

import numpy as np
from lapack_calls import Operand, output
from spectra import HAVE_EXACT_VALUES, rectangular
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
from testkit.residuals import in_double


def jobs_of(letters, m, n):
    """jobu and jobvt, from gesvd's two letters or from gesdd's jobz."""
    if letters == "O":
        return "OS" if m >= n else "SO"
    return letters[0] + letters[-1]


def svd_arguments(case, *flags, a):
    (m, n), rank = a.values.shape, min(a.values.shape)
    jobu, jobvt = jobs_of("".join(flag.letter.upper() for flag in flags), m, n)
    u = vectors(case, {"A": (m, m), "S": (m, rank)}.get(jobu))
    vt = vectors(case, {"A": (n, n), "S": (rank, n)}.get(jobvt))
    jobs = dict(zip(["jobz"] if len(flags) == 1 else ["jobu", "jobvt"], flags, strict=True))
    return jobs | {"m": m, "n": n, "a": a, "s": output(rank, case.real), "u": u, "vt": vt}


def singular_values(case, a):
    if case.hazard in HAVE_EXACT_VALUES:
        return np.sort(np.abs(in_double(a.diagonal())))[::-1]
    return reference_values(case, "gesvd", svd_arguments, "NN", a).s


def assert_is_svd(case, a, jobu, jobvt, got):
    rank, s, expected = min(a.shape), in_units(case, got.s), singular_values(case, a)
    a, allowed = in_units(case, a), allowed_error(case, a.shape, expected)
    assert np.all(np.diff(s) <= 0), f"the values do not descend: {case.description}"
    assert np.all(s >= 0), f"a value is negative: {case.description}"
    assert_values(case, s, expected, allowed)
    if rank == 0:
        return
    u = None if jobu == "N" else in_double(got.a[:, :rank] if jobu == "O" else got.u)
    v = None if jobvt == "N" else in_double(got.a[:rank] if jobvt == "O" else got.vt).conj().T
    for name, basis, others, matrix in [("U", u, v, a.conj().T), ("V", v, u, a)]:
        if basis is None:
            continue
        assert_orthonormal(case, a.shape, basis, name)
        images = matrix @ basis[:, :rank]
        if others is not None:
            assert_within(case, images - others[:, :rank] * s, allowed, f"the residual of {name}")
        else:
            # The images must be orthogonal with lengths s, and the vectors must span the matrix.
            errors = images.conj().T @ images - np.diag(s**2)
            assert_within(case, errors, 2 * allowed * expected[0], f"the images of {name}")
            errors = matrix - images @ basis[:, :rank].conj().T
            assert_within(case, errors, allowed, f"the span of {name}")


def gesvd(case, operation="gesvd"):
    a = rectangular(case, *case.sizes[:2])
    got = check(case, operation, svd_arguments(case, *spelled_flags(case), a=Operand(a, written=True)))
    assert_is_svd(case, a, *jobs_of(case.flags, *a.shape), got)


def gesdd(case):
    gesvd(case, "gesdd")


FAMILIES = {family.__name__: family for family in [gesdd, gesvd]}


def flags_of(precision, family):
    jobs = itertools.product("SAON", repeat=1 if family is gesdd else 2)
    return ["".join(letters) for letters in jobs if letters != ("O", "O")]
