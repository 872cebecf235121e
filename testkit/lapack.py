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
    precisions: str = "sdcz"
    real_name: str = ""  # For an operation that goes by its complex name.
    only_in_real: str = ""  # Parameters that the complex routines lack.
    only_in_complex: str = ""


def gels_lengths(call: Any) -> Lengths:
    rank = min(call.m, call.n)
    return {"work": rank + max(rank, call.nrhs)}


def multiply_by_q_lengths(call: Any) -> Lengths:
    return {"work": call.n if call.side == "L" else call.m}


def gelsy_lengths(call: Any) -> Lengths:
    short = min(call.m, call.n)
    return {
        "work": short + max(2 * short, (1 if call.is_complex else 3) * call.n + 1, short + call.nrhs),
        "rwork": 2 * call.n,
    }


def gelss_lengths(call: Any) -> Lengths:
    short, long = sorted((call.m, call.n))
    work = 2 * short + max(long, call.nrhs) if call.is_complex else 3 * short + max(2 * short, long, call.nrhs)
    return {"work": work, "rwork": 5 * short}


def gelsd_lengths(call: Any) -> Lengths:
    (short, long), leaf = sorted((call.m, call.n)), 25
    levels = max(1, (short // (leaf + 1)).bit_length())
    tree = short * (12 + 2 * leaf + 8 * levels + call.nrhs) + (leaf + 1) ** 2 + long
    return {
        "work": short * (2 + call.nrhs) + long if call.is_complex else tree,
        "rwork": tree + call.nrhs * (3 * leaf + 2 + long),
        "iwork": short * (3 * levels + 11),
    }


def refinement_lengths(call: Any) -> Lengths:
    return {"work": call.n * call.nrhs, "swork": call.n * (call.n + call.nrhs), "rwork": call.n}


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


def syevx_lengths(call: Any) -> Lengths:
    return {"work": (2 if call.is_complex else 8) * call.n, "rwork": 7 * call.n, "iwork": 5 * call.n}


def geev_lengths(call: Any) -> Lengths:
    return {"work": (2 if call.is_complex else 4) * call.n, "rwork": 2 * call.n, "iwork": 1}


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
ORTHOGONAL_SIGNATURES = {
    "gelqf": Signature("m n a lda tau work lwork", lambda call: {"work": call.m}),
    "orglq": Signature("m n k a lda tau work lwork", lambda call: {"work": call.m}, "unglq"),
    "ormlq": Signature("side trans m n k a lda tau c ldc work lwork", multiply_by_q_lengths, "unmlq"),
    "geqrt": Signature("m n nb a lda t ldt work", lambda call: {"work": call.nb * call.n}),
    "gemqrt": Signature(
        "side trans m n k nb v ldv t ldt c ldc work", lambda call: {"work": call.nb * max(call.m, call.n)}
    ),
    "geqp3": Signature(
        "m n a lda jpvt tau work lwork rwork",
        lambda call: {"work": (1 if call.is_complex else 3) * call.n + 1, "rwork": 2 * call.n},
    ),
}
LEAST_SQUARES_SIGNATURES = {
    "gelsy": Signature("m n nrhs a lda b ldb jpvt rcond rank work lwork rwork", gelsy_lengths),
    "gelss": Signature("m n nrhs a lda b ldb s rcond rank work lwork rwork", gelss_lengths),
    "gelsd": Signature("m n nrhs a lda b ldb s rcond rank work lwork rwork iwork", gelsd_lengths),
}
REFINEMENT_SIGNATURES = {
    "sgesv": Signature("n nrhs a lda ipiv b ldb x ldx work swork rwork iter", refinement_lengths, "cgesv", "dz"),
    "sposv": Signature("uplo n nrhs a lda b ldb x ldx work swork rwork iter", refinement_lengths, "cposv", "dz"),
}
GENERALIZED_SIGNATURES = {
    "syevx": Signature(
        "jobz range uplo n a lda vl vu il iu abstol m w z ldz work lwork rwork iwork ifail", syevx_lengths, "heevx"
    ),
    "sygv": Signature("itype jobz uplo n a lda b ldb w work lwork rwork", syev_lengths, "hegv"),
    "sygvd": Signature(
        "itype jobz uplo n a lda b ldb w work lwork rwork lrwork iwork liwork", syevd_lengths, "hegvd"
    ),
    "sygvx": Signature(
        "itype jobz range uplo n a lda b ldb vl vu il iu abstol m w z ldz work lwork rwork iwork ifail",
        syevx_lengths,
        "hegvx",
    ),
    "sygst": Signature("itype uplo n a lda b ldb", complex_name="hegst"),
}
NONSYMMETRIC_SIGNATURES = {
    "geev": Signature(
        "jobvl jobvr n a lda wr wi w vl ldvl vr ldvr work lwork rwork",
        geev_lengths,
        only_in_real="wr wi iwork liwork",
        only_in_complex="w",
    ),
    "geevx": Signature(
        "balanc jobvl jobvr sense n a lda wr wi w vl ldvl vr ldvr ilo ihi scale abnrm rconde rcondv "
        "work lwork iwork rwork",
        geev_lengths,
        only_in_real="wr wi iwork liwork",
        only_in_complex="w",
    ),
    "gees": Signature(
        "jobvs sort select n a lda sdim wr wi w vs ldvs work lwork rwork bwork",
        geev_lengths,
        only_in_real="wr wi iwork liwork",
        only_in_complex="w",
    ),
    "geesx": Signature(
        "jobvs sort select sense n a lda sdim wr wi w vs ldvs rconde rcondv work lwork iwork liwork rwork bwork",
        geev_lengths,
        only_in_real="wr wi iwork liwork",
        only_in_complex="w",
    ),
    "gehrd": Signature("n ilo ihi a lda tau work lwork", lambda call: {"work": call.n}),
    "orghr": Signature("n ilo ihi a lda tau work lwork", lambda call: {"work": call.n}, "unghr"),
    "gebrd": Signature("m n a lda d e tauq taup work lwork", lambda call: {"work": max(call.m, call.n)}),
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
    **GENERALIZED_SIGNATURES,
    **ORTHOGONAL_SIGNATURES,
    **LEAST_SQUARES_SIGNATURES,
    **REFINEMENT_SIGNATURES,
    **FACTORIZATION_SIGNATURES,
    **SPECTRAL_SIGNATURES,
    **NONSYMMETRIC_SIGNATURES,
}
EIGENSOLVERS = ["syev", "syevd", "syevr"]
SVD_DRIVERS = ["gesdd", "gesvd"]
SPECTRAL_DRIVERS = [*EIGENSOLVERS, *SVD_DRIVERS]


def routine_name(precision: str, operation: str) -> str:
    if precision in "sd" and SIGNATURES[operation].real_name:
        return precision + SIGNATURES[operation].real_name
    complex_name = SIGNATURES[operation].complex_name
    return precision + (complex_name if complex_name and precision in "cz" else operation)


OPERATION_OF = {
    routine_name(precision, name): name
    for precision in DTYPES
    for name, signature in SIGNATURES.items()
    if precision in signature.precisions
}


def parameters_of(routine: str) -> list[str]:
    signature = SIGNATURES[OPERATION_OF[routine]]
    lacking = signature.only_in_real if routine[0] in "cz" else f"rwork lrwork {signature.only_in_complex}"
    return [name for name in [*signature.parameters.split(), "info"] if name not in lacking.split()]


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
    dtypes["swork"] = np.dtype(np.complex64 if dtype.kind == "c" else np.float32)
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
