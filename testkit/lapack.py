"""LAPACK's argument lists and workspaces. An operation is a routine's real name without its precision."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from testkit.calls import DTYPES, Argument, Array, Flag

Lengths = dict[str, int]
QUERY = -1


@dataclass
class Signature:
    parameters: str  # In order and without info. Only complex routines take rwork and lrwork.
    # The least length of each workspace, from the call's sizes, its flags in upper case, and `is_complex`.
    least_lengths: Callable[[Any], Lengths] = lambda call: {}
    complex_name: str = ""
    real_name: str = ""  # For an operation that goes by its complex name.
    only_in_real: str = ""  # A parameter that the complex routines lack.


def gels_lengths(call: Any) -> Lengths:
    rank = min(call.m, call.n)
    return {"work": rank + max(rank, call.nrhs)}


def multiply_by_q_lengths(call: Any) -> Lengths:
    return {"work": call.n if call.side == "L" else call.m}


def syev_lengths(call: Any) -> Lengths:
    return {"work": (2 if call.is_complex else 3) * call.n - 1, "rwork": 3 * call.n - 2}


def syevd_lengths(call: Any) -> Lengths:
    n = call.n
    if n <= 1:
        return {"work": 1, "rwork": 1, "iwork": 1}
    if call.jobz == "N":
        return {"work": n + 1 if call.is_complex else 2 * n + 1, "rwork": n, "iwork": 1}
    work = 2 * n + n * n if call.is_complex else 1 + 6 * n + 2 * n * n
    return {"work": work, "rwork": 1 + 5 * n + 2 * n * n, "iwork": 3 + 5 * n}


def syevr_lengths(call: Any) -> Lengths:
    return {"work": (2 if call.is_complex else 26) * call.n, "rwork": 24 * call.n, "iwork": 10 * call.n}


def gesdd_lengths(call: Any) -> Lengths:
    short, long = sorted((call.m, call.n))
    square = short * short
    if call.is_complex:
        work = 2 * short + {"N": long, "O": 2 * square + long, "S": square + short, "A": square + long}[call.jobz]
    else:
        work = {
            "N": 3 * short + max(long, 7 * short),
            "O": 3 * short + max(long, 5 * square + 4 * short),
            "S": 4 * square + 7 * short,
            "A": 4 * square + 6 * short + long,
        }[call.jobz]
    rwork = 7 * short if call.jobz == "N" else max(5 * square + 5 * short, 2 * long * short + 2 * square + short)
    return {"work": work, "rwork": rwork, "iwork": 8 * short}


def gesvd_lengths(call: Any) -> Lengths:
    short, long = sorted((call.m, call.n))
    return {"work": 2 * short + long if call.is_complex else max(3 * short + long, 5 * short), "rwork": 5 * short}


def estimator(parameters: str, real_work: int, real_name: str = "") -> Signature:
    """The real routine's work holds that many vectors."""

    def lengths(call: Any) -> Lengths:
        return {
            "work": (2 if call.is_complex else real_work) * call.n,
            "rwork": (real_work - 2) * call.n,
            "iwork": call.n,
        }

    return Signature(parameters, lengths, real_name=real_name, only_in_real="iwork")


# The tests of the factorizations give all of these the same shapes and hazards.
FACTORIZATION_SIGNATURES = {
    "getrf": Signature("m n a lda ipiv"),
    "getrs": Signature("trans n nrhs a lda ipiv b ldb"),
    "gesv": Signature("n nrhs a lda ipiv b ldb"),
    "getri": Signature("n a lda ipiv work lwork", lambda call: {"work": call.n}),
    "potrf": Signature("uplo n a lda"),
    "potrs": Signature("uplo n nrhs a lda b ldb"),
    "posv": Signature("uplo n nrhs a lda b ldb"),
    "potri": Signature("uplo n a lda"),
    "trtri": Signature("uplo diag n a lda"),
    "trtrs": Signature("uplo trans diag n nrhs a lda b ldb"),
    "geqrf": Signature("m n a lda tau work lwork", lambda call: {"work": call.n}),
    "orgqr": Signature("m n k a lda tau work lwork", lambda call: {"work": call.n}, "ungqr"),
    "ormqr": Signature("side trans m n k a lda tau c ldc work lwork", multiply_by_q_lengths, "unmqr"),
    "gels": Signature("trans m n nrhs a lda b ldb work lwork", gels_lengths),
    "lauum": Signature("uplo n a lda"),
    "sytrd": Signature("uplo n a lda d e tau work lwork", lambda call: {"work": 1}, "hetrd"),
    "ormtr": Signature("side uplo trans m n a lda tau c ldc work lwork", multiply_by_q_lengths, "unmtr"),
}
SPECTRAL_SIGNATURES = {
    "syev": Signature("jobz uplo n a lda w work lwork rwork", syev_lengths, "heev"),
    "syevd": Signature("jobz uplo n a lda w work lwork rwork lrwork iwork liwork", syevd_lengths, "heevd"),
    "syevr": Signature(
        "jobz range uplo n a lda vl vu il iu abstol m w z ldz isuppz work lwork rwork lrwork iwork liwork",
        syevr_lengths,
        "heevr",
    ),
    "gesdd": Signature("jobz m n a lda s u ldu vt ldvt work lwork rwork iwork", gesdd_lengths),
    "gesvd": Signature("jobu jobvt m n a lda s u ldu vt ldvt work lwork rwork", gesvd_lengths),
}
# A real Hermitian matrix is symmetric. The symmetric operations come last, so that OPERATION_OF names them.
INDEFINITE_SIGNATURES = {
    "hetrf": Signature("uplo n a lda ipiv work lwork", lambda call: {"work": 1}, real_name="sytrf"),
    "hetrs": Signature("uplo n nrhs a lda ipiv b ldb", real_name="sytrs"),
    "hesv": Signature("uplo n nrhs a lda ipiv b ldb work lwork", lambda call: {"work": 1}, real_name="sysv"),
    "hetri": Signature("uplo n a lda ipiv work", lambda call: {"work": call.n}, real_name="sytri"),
    "sytrf": Signature("uplo n a lda ipiv work lwork", lambda call: {"work": 1}),
    "sytrs": Signature("uplo n nrhs a lda ipiv b ldb"),
    "sysv": Signature("uplo n nrhs a lda ipiv b ldb work lwork", lambda call: {"work": 1}),
    "sytri": Signature("uplo n a lda ipiv work", lambda call: {"work": (1 + call.is_complex) * call.n}),
}
CONDITION_SIGNATURES = {
    "gecon": estimator("norm n a lda anorm rcond work iwork rwork", 4),
    "pocon": estimator("uplo n a lda anorm rcond work iwork rwork", 3),
    "trcon": estimator("norm uplo diag n a lda rcond work iwork rwork", 3),
    "hecon": estimator("uplo n a lda ipiv anorm rcond work iwork", 2, real_name="sycon"),
    "sycon": estimator("uplo n a lda ipiv anorm rcond work iwork", 2),
}
SIGNATURES = {
    **INDEFINITE_SIGNATURES,
    **CONDITION_SIGNATURES,
    **FACTORIZATION_SIGNATURES,
    **SPECTRAL_SIGNATURES,
}
EIGENSOLVERS = ["syev", "syevd", "syevr"]
SVD_DRIVERS = ["gesdd", "gesvd"]
SPECTRAL_DRIVERS = [*EIGENSOLVERS, *SVD_DRIVERS]


def routine_name(precision: str, operation: str) -> str:
    if precision in "sd" and SIGNATURES[operation].real_name:
        return precision + SIGNATURES[operation].real_name
    complex_name = SIGNATURES[operation].complex_name
    return precision + (complex_name if complex_name and precision in "cz" else operation)


OPERATION_OF = {routine_name(precision, name): name for precision in DTYPES for name in SIGNATURES}


def parameters_of(routine: str) -> list[str]:
    names = [*SIGNATURES[OPERATION_OF[routine]].parameters.split(), "info"]
    names = [name for name in names if routine[0] in "sd" or name != SIGNATURES[OPERATION_OF[routine]].only_in_real]
    return [name for name in names if routine[0] in "cz" or name not in ("rwork", "lrwork")]


def in_order(routine: str, arguments: Mapping[str, Argument]) -> list[Argument]:
    """Arguments that the routine does not take are left out."""
    return [arguments[name] for name in parameters_of(routine)]


def least_lengths(routine: str, arguments: Mapping[str, Any]) -> Lengths:
    """What LAPACK documents for each workspace that the routine takes. An empty call's may be under 1."""
    values = {name: each.letter.upper() if isinstance(each, Flag) else each for name, each in arguments.items()}
    call = SimpleNamespace(is_complex=routine[0] in "cz", **values)
    lengths = SIGNATURES[OPERATION_OF[routine]].least_lengths(call)
    return {name: length for name, length in lengths.items() if name in parameters_of(routine)}


def workspaces(routine: str, arguments: Mapping[str, Any], lengths: Lengths) -> dict[str, Argument]:
    """Each workspace and its length, which is the least unless `lengths` has another."""
    dtype: np.dtype[Any] = np.dtype(DTYPES[routine[0]])
    dtypes = {"work": dtype, "rwork": np.finfo(dtype).dtype, "iwork": np.dtype(np.int32)}
    made: dict[str, Argument] = {}
    for name, least in least_lengths(routine, arguments).items():
        length = lengths.get(name, max(1, least))
        made |= {name: np.full(max(1, length), -77, dtypes[name]), f"l{name}": length}
    return made


def query_workspaces(routine: str, call: Callable[[Lengths], Mapping[str, Array]]) -> Lengths:
    """The optimal lengths. `call(lengths)` calls the routine with such workspaces, and returns its arrays."""
    names = [name for name in ("work", "rwork", "iwork") if f"l{name}" in parameters_of(routine)]
    arrays = call(dict.fromkeys(names, QUERY)) if names else {}
    return {name: int(arrays[name][0].real) for name in names}
