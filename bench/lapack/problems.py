"""The LAPACK calls that are timed, and their data. In a Case, A is m x n and k counts the right-hand sides."""

import numpy as np

from bench.common.arrays import Array, allocate, copy_matrix, randomize
from bench.common.cases import Case

# In Fortran's order, less INFO. A matrix stands for its leading dimension too.
# Only complex routines take RWORK and LRWORK. BOUNDS stands for VL, VU, IL, IU and ABSTOL.
SIGNATURES = {
    "getrf": "m n a ipiv",
    "getrs": "trans n nrhs a ipiv b",
    "gesv": "n nrhs a ipiv b",
    "getri": "n a ipiv work lwork",
    "potrf": "uplo n a",
    "potrs": "uplo n nrhs a b",
    "posv": "uplo n nrhs a b",
    "potri": "uplo n a",
    "trtri": "uplo diag n a",
    "trtrs": "uplo trans diag n nrhs a b",
    "geqrf": "m n a tau work lwork",
    "orgqr": "m n k a tau work lwork",
    "ormqr": "side trans b_rows b_cols k a tau b work lwork",
    "gels": "trans m n nrhs a b work lwork",
    "syev": "jobz uplo n a values work lwork rwork",
    "syevd": "jobz uplo n a values work lwork rwork lrwork iwork liwork",
    "syevr": "jobz range uplo n a bounds found values z isuppz work lwork rwork lrwork iwork liwork",
    "gesdd": "jobu m n a values u vt work lwork rwork iwork",
    "gesvd": "jobu jobvt m n a values u vt work lwork rwork",
}
COMPLEX_NAMES = {"orgqr": "ungqr", "ormqr": "unmqr", "syev": "heev", "syevd": "heevd", "syevr": "heevr"}
EIGENSOLVERS = ("syev", "syevd", "syevr")
SVDS = ("gesdd", "gesvd")
SPECTRAL = (*EIGENSOLVERS, *SVDS)
ONLY_READ_A = ("getrs", "potrs", "trtrs", "ormqr")


def routine_name(precision: str, operation: str) -> str:
    return precision + (COMPLEX_NAMES.get(operation, operation) if precision in "cz" else operation)


OPERATION_OF = {routine_name(precision, name): name for precision in "sdcz" for name in SIGNATURES}


def parameters_of(routine: str) -> list[str]:
    names = SIGNATURES[OPERATION_OF[routine]].split()
    return [name for name in names if routine[0] in "cz" or name not in ("rwork", "lrwork")]


def has_valid_shape(case: Case) -> bool:
    if OPERATION_OF[case.routine] == "orgqr":
        return case.m >= case.n
    return case.m == case.n or OPERATION_OF[case.routine] in ("getrf", "geqrf", "ormqr", "gels", *SVDS)


def flags_of(case: Case) -> dict[str, str]:
    """Those that the routine takes. A complex transpose is the conjugate one, which all of them accept."""
    trans = "N" if case.transposes[0] == "N" else "C" if case.dtype.kind == "c" else "T"
    flags = {"side": case.side, "uplo": case.uplo, "trans": trans, "diag": "N", "range": "A"}
    flags["jobz"], flags["jobu"], flags["jobvt"] = ("V", "S", "S") if case.with_vectors else ("N", "N", "N")
    return {name: flags[name] for name in parameters_of(case.routine) if name in flags}


def describe_shape(m: int, n: int) -> str:
    return str(n) if m == n else f"{m}x{n}"


def describe(case: Case) -> str:
    shape = describe_shape(case.m, case.n)
    nrhs = f"nrhs={case.k}" if "b" in parameters_of(case.routine) else ""
    return " ".join(filter(None, [case.routine, "".join(flags_of(case).values()), shape, nrhs]))


class LapackProblem:
    """The arrays of a case, which every contender gets. Factors are made up, so set-up is O(n^2)."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self.operation = OPERATION_OF[case.routine]
        self.parameters = parameters_of(case.routine)
        self.flags = flags_of(case)
        m, n, k = case.m, case.n, min(case.m, case.n)

        # At this scale a triangle, or the Hermitian matrix that it stands for, has a norm of about 0.8 at most.
        self.given_a = randomize(allocate(case, m, n), max(m, n) ** -0.5)
        if self.operation in EIGENSOLVERS:
            # Hermitian but no more: a heavy diagonal would make divide and conquer deflate unusually.
            np.fill_diagonal(self.given_a, self.given_a.diagonal().real)
        elif self.operation not in ("getrf", "gesv", "geqrf", "gels", *SVDS):
            # Positive definite and well conditioned, yet the rest still counts in a residual.
            np.fill_diagonal(self.given_a, 2)
        self.a = self.given_a if self.operation in ONLY_READ_A else allocate(case, m, n)

        rows = max(m, n) if self.operation == "gels" else m
        b_shape = (case.k, rows) if self.flags.get("side") == "R" else (rows, case.k)
        self.given_b = self.b = np.empty((0, 0), case.dtype)
        if "b" in self.parameters:
            self.given_b, self.b = randomize(allocate(case, *b_shape), seed=1), allocate(case, *b_shape)

        self.ipiv = np.random.default_rng(0).integers(np.arange(k) + 1, m + 1, dtype=np.int32)
        self.tau = np.zeros(k, case.dtype)
        if self.operation in ("orgqr", "ormqr"):
            self.tau[:] = [2 / (1 + np.linalg.norm(self.given_a[j + 1 :, j]) ** 2) for j in range(k)]
        self.sizes = {"m": m, "n": n, "k": k, "nrhs": case.k, "b_rows": b_shape[0], "b_cols": b_shape[1]}

        self.values = np.zeros(k, self.a.real.dtype)
        self.z, self.u, self.vt = self.vectors("z", n, n), self.vectors("u", m, k), self.vectors("vt", k, n)

    def vectors(self, name: str, rows: int, cols: int) -> Array:
        """An array that is not referenced still needs a leading dimension of 1."""
        is_written = name in self.parameters and self.case.with_vectors
        return allocate(self.case, rows, cols) if is_written else np.empty((1, 0), self.case.dtype)

    @property
    def eigenvectors(self) -> Array:
        return self.z if "z" in self.parameters else self.a

    def restore(self) -> None:
        if self.a is not self.given_a:
            copy_matrix(self.a, self.given_a)
        copy_matrix(self.b, self.given_b)
        if self.operation in SPECTRAL:  # Or the last contender's result would pass for the next one's.
            self.values.fill(0)
            for vectors in (self.z, self.u, self.vt):
                copy_matrix(vectors, np.broadcast_to(np.zeros(1, vectors.dtype), vectors.shape))
