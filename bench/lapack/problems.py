"""The LAPACK calls that are timed, and their data. In a Case, A is m x n and k counts the right-hand sides."""

import numpy as np
from bench.common.arrays import allocate, copy_matrix, randomize
from bench.common.cases import Case
from testkit.calls import Argument, Array, Flag
from testkit.lapack import (
    EIGENSOLVERS,
    FACTORIZATION_SIGNATURES,
    OPERATION_OF,
    SPECTRAL_DRIVERS,
    SVD_DRIVERS,
    parameters_of,
)

ONLY_READ_A = ("getrs", "potrs", "trtrs", "ormqr", "ormtr")
LEAST_SQUARES = ("gels", "gelsd", "gelss", "gelsy")
INDEFINITE = ("sytrf", "sysv", "hetrf", "hesv")
GENERALIZED = ("sygv", "sygvd")
RECTANGULAR = ("getrf", "geqrf", "geqp3", *LEAST_SQUARES, *SVD_DRIVERS)
TIMED = (*FACTORIZATION_SIGNATURES, *SPECTRAL_DRIVERS, *RECTANGULAR, *INDEFINITE, *GENERALIZED, "sgesv", "sposv")
# The residuals take a complex triangle to stand for a Hermitian matrix.
TIMED_ROUTINES = {
    routine: operation
    for routine, operation in OPERATION_OF.items()
    if operation in TIMED and not routine.startswith(("csy", "zsy"))
}


def has_valid_shape(case: Case) -> bool:
    if OPERATION_OF[case.routine] in GENERALIZED and not case.with_vectors:  # The residual needs them.
        return False
    if OPERATION_OF[case.routine] == "orgqr":
        return case.m >= case.n
    return case.m == case.n or OPERATION_OF[case.routine] in (*RECTANGULAR, "ormqr")


def flags_of(case: Case) -> dict[str, str]:
    """The flags that the routine takes. A complex transpose conjugates, which every routine accepts."""
    trans = "N" if case.transposes[0] == "N" else "C" if case.dtype.kind == "c" else "T"
    flags = {"side": case.side, "uplo": case.uplo, "trans": trans, "diag": "N", "range": "A"}
    job = "N" if not case.with_vectors else "S" if OPERATION_OF[case.routine] in SVD_DRIVERS else "V"
    flags |= dict.fromkeys(["jobz", "jobu", "jobvt"], job)
    return {name: flags[name] for name in parameters_of(case.routine) if name in flags}


def takes_b(routine: str) -> bool:
    """The matrix C that a Q multiplies counts as B."""
    return not {"b", "c"}.isdisjoint(parameters_of(routine))


def describe_shape(m: int, n: int) -> str:
    return str(n) if m == n else f"{m}x{n}"


def describe(case: Case) -> str:
    shape = describe_shape(case.m, case.n)
    nrhs = f"nrhs={case.k}" if "nrhs" in parameters_of(case.routine) or "c" in parameters_of(case.routine) else ""
    return " ".join(filter(None, [case.routine, "".join(flags_of(case).values()), shape, nrhs]))


def unitary_taus(a: Array) -> list[float]:
    """With these, the columns below the diagonal are reflectors."""
    return [2 / (1 + float(np.linalg.norm(a[j + 1 :, j])) ** 2) for j in range(min(a.shape))]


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
        if self.operation in ("sytrd", *EIGENSOLVERS, *GENERALIZED, *INDEFINITE):
            # Hermitian but no more: a heavy diagonal would make divide and conquer deflate unusually, and
            # spare Bunch-Kaufman its searches.
            np.fill_diagonal(self.given_a, self.given_a.diagonal().real)
        elif self.operation not in ("gesv", *RECTANGULAR):
            # Positive definite and well conditioned, yet the rest still counts in a residual.
            np.fill_diagonal(self.given_a, 2)
        self.a = self.given_a if self.operation in ONLY_READ_A else allocate(case, m, n)

        rows = max(m, n) if self.operation in LEAST_SQUARES else m
        b_shape = (case.k, rows) if self.flags.get("side") == "R" else (rows, case.k)
        self.given_b = self.b = np.empty((0, 0), case.dtype)
        if self.operation in GENERALIZED:
            self.given_b, self.b = randomize(allocate(case, n, n), n**-0.5, seed=1), allocate(case, n, n)
            np.fill_diagonal(self.given_b, 2)
        elif takes_b(case.routine):
            self.given_b, self.b = randomize(allocate(case, *b_shape), seed=1), allocate(case, *b_shape)

        self.x = allocate(case, *b_shape) if "x" in self.parameters else self.b

        self.jpvt = np.zeros(n, np.int32)
        self.ipiv = np.random.default_rng(0).integers(np.arange(k) + 1, m + 1, dtype=np.int32)
        self.tau = np.zeros(k, case.dtype)
        if self.operation in ("orgqr", "ormqr"):
            self.tau[:] = unitary_taus(self.given_a)
        elif self.operation == "ormtr":
            step = 1 if case.uplo == "L" else -1
            self.tau[:-1] = unitary_taus(self.given_a[::step, ::step][1:])[::step]
        self.off_diagonal = np.zeros(k - 1, self.a.real.dtype)

        self.values = np.zeros(k, self.a.real.dtype)
        self.z, self.u, self.vt = self.vectors("z", n, n), self.vectors("u", m, k), self.vectors("vt", k, n)

    def vectors(self, name: str, rows: int, cols: int) -> Array:
        """An array that is not referenced still needs a leading dimension of 1."""
        is_written = name in self.parameters and self.case.with_vectors
        return allocate(self.case, rows, cols) if is_written else np.empty((1, 0), self.case.dtype)

    @property
    def eigenvectors(self) -> Array:
        return self.z if "z" in self.parameters else self.a

    def arguments(self) -> dict[str, Argument]:
        """By LAPACK's names, for any routine, without workspaces and info."""
        case, k, zero = self.case, len(self.tau), self.values.dtype.type(0)
        m, n = self.b.shape if "c" in self.parameters else self.a.shape
        matrices = {"a": self.a, "b": self.b, "c": self.b, "x": self.x, "z": self.z, "u": self.u, "vt": self.vt}
        return {
            **{name: Flag(name, letter) for name, letter in self.flags.items()},
            **{"m": m, "n": n, "k": k, "nrhs": case.k},
            **matrices,
            **{f"ld{name}": len(matrix) for name, matrix in matrices.items()},
            **{"ipiv": self.ipiv, "tau": self.tau, "w": self.values, "s": self.values},
            **{"jpvt": self.jpvt, "rank": np.zeros(1, np.int32), "iter": np.zeros(1, np.int32), "itype": 1},
            "rcond": np.finfo(case.dtype).eps,
            **{"d": self.values, "e": self.off_diagonal},
            **{"vl": zero, "vu": zero, "il": 1, "iu": n, "abstol": zero, "isuppz": np.ones(2 * k, np.int32)},
        }

    def restore(self) -> None:
        if self.a is not self.given_a:
            copy_matrix(self.a, self.given_a)
        copy_matrix(self.b, self.given_b)
        self.jpvt.fill(0)
        # Or a contender could pass on the last one's result.
        if self.x is not self.b:
            self.x.fill(0)
        if self.operation in ("sytrd", *SPECTRAL_DRIVERS, *GENERALIZED):
            self.values.fill(0)
            for vectors in (self.z, self.u, self.vt):
                copy_matrix(vectors, np.broadcast_to(np.zeros(1, vectors.dtype), vectors.shape))
