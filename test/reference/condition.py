"""One call of each condition estimator, which must give reference LAPACK's estimate from the same factors.

A scenario's flags are as in lapack.py, with the norm in the place of the side.
"""

import itertools
from functools import partial

import numpy as np
from indefinite import indefinite, reference_factors
from lapack import reference_cholesky, reference_lu, triangular
from lapack_calls import Operand, check, output
from matrices import scale_of
from testkit.calls import Flag
from testkit.lapack import CONDITION_SIGNATURES

NORMS_OF_HAZARDS = {"zero norm": 0, "NaN norm": np.nan, "infinite norm": np.inf}


def estimate(case, operation, **arguments):
    """An estimator takes A's norm on trust, so any number of A's scale will do."""
    anorm = case.real(NORMS_OF_HAZARDS.get(case.hazard, 5 * scale_of(case)))
    rcond = output(1, case.real)
    rcond.compared = case.hazard != "NaN norm"
    got = check(case, operation, n=case.sizes[1], anorm=anorm, rcond=rcond, **arguments)
    assert rcond.compared or not got.rcond[0] > 0, f"rcond is {got.rcond}: {case.description}"


def gecon(case):
    estimate(case, "gecon", norm=Flag("norm", case.flags[0]), a=Operand(reference_lu(case, case.sizes[1]).a))


def pocon(case):
    uplo = case.flag("uplo")
    estimate(case, "pocon", uplo=uplo, a=Operand(reference_cholesky(case, case.sizes[1], uplo)))


def trcon(case):
    uplo, diag = case.flag("uplo"), case.flag("diag")
    a = Operand(triangular(case, case.sizes[1], uplo, diag))
    estimate(case, "trcon", norm=Flag("norm", case.flags[0]), uplo=uplo, diag=diag, a=a)


def indefinite_con(kind, case):
    uplo = case.flag("uplo")
    factors = reference_factors(case, kind, indefinite(case, kind, case.sizes[1]), uplo)
    estimate(case, kind + "con", uplo=uplo, a=Operand(factors.a), ipiv=Operand(factors.ipiv))


sycon, hecon = partial(indefinite_con, "sy"), partial(indefinite_con, "he")
FAMILIES = {name: globals()[name] for name in CONDITION_SIGNATURES}


def flags_of(precision, family):
    norms = "1OI" if family in (gecon, trcon) else "-"
    uplos = "-" if family is gecon else "LU"
    return ["".join(flags) for flags in itertools.product(norms, uplos, "-", "NU" if family is trcon else "-")]
