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
    matrix_output,
    reference_values,
    spelled_flags,
    unreferenced,
)

from testkit.calls import Flag
from testkit.residuals import in_double


def operands(case, jobu, jobvt, a):
    (m, n), rank = a.values.shape, min(a.values.shape)
    u_shape, vt_shape = {"A": (m, m), "S": (m, rank)}.get(jobu), {"A": (n, n), "S": (rank, n)}.get(jobvt)
    u, vt = (matrix_output(case, *shape) if shape else unreferenced(case) for shape in (u_shape, vt_shape))
    return {"m": m, "n": n, "a": a, "s": output(rank, case.real), "u": u, "vt": vt}


def gesvd_arguments(case, jobu, jobvt, a):
    return {"jobu": jobu, "jobvt": jobvt} | operands(case, jobu.letter.upper(), jobvt.letter.upper(), a)


def singular_values(case, a):
    if case.hazard in HAVE_EXACT_VALUES:
        return np.sort(np.abs(in_double(a.diagonal())))[::-1]
    return reference_values(case, "gesvd", gesvd_arguments, [Flag("job", "N")] * 2, a).s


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
    for name, vectors, others, matrix in [("U", u, v, a.conj().T), ("V", v, u, a)]:
        if vectors is None:
            continue
        assert_orthonormal(case, a.shape, vectors, name)
        images = matrix @ vectors[:, :rank]
        if others is not None:
            assert_within(case, images - others[:, :rank] * s, allowed, f"the residual of {name}")
        else:
            # The images must be orthogonal with lengths s, and the vectors must span the matrix.
            errors = images.conj().T @ images - np.diag(s**2)
            assert_within(case, errors, 2 * allowed * expected[0], f"the images of {name}")
            errors = matrix - images @ vectors[:, :rank].conj().T
            assert_within(case, errors, allowed, f"the span of {name}")


def gesvd(case):
    a = rectangular(case, *case.sizes[:2])
    got = check(case, "gesvd", gesvd_arguments(case, *spelled_flags(case), Operand(a, written=True)))
    assert_is_svd(case, a, *case.flags, got)


def gesdd_jobs(job, m, n):
    """The jobu and jobvt that ask gesvd for the same results."""
    return job * 2 if job != "O" else "OS" if m >= n else "SO"


def gesdd_arguments(case, jobz, a):
    return {"jobz": jobz} | operands(case, *gesdd_jobs(jobz.letter.upper(), *a.values.shape), a)


def gesdd(case):
    a = rectangular(case, *case.sizes[:2])
    got = check(case, "gesdd", gesdd_arguments(case, *spelled_flags(case), Operand(a, written=True)))
    assert_is_svd(case, a, *gesdd_jobs(case.flags, *a.shape), got)


FAMILIES = {family.__name__: family for family in [gesdd, gesvd]}


def flags_of(precision, family):
    jobs = itertools.product("SAON", repeat=1 if family is gesdd else 2)
    return ["".join(letters) for letters in jobs if letters != ("O", "O")]
