"""Matrices that are hard for eigensolvers and the SVD. A case's hazard names one, or a scale for a random one."""

import numpy as np
from matrices import random_unitary, scale_of


def normal(case, *shape):
    """Seeded by the case's values, which are fresh each time."""
    parts = np.random.default_rng(case.values(16).view(np.uint32)).normal(size=(2, *shape))
    return parts[0] + 1j * parts[1] if case.is_complex else parts[0]


def eps_of(case):
    return float(np.finfo(case.dtype).eps)


def wilkinson(n, block, glue):
    """Its eigenvalues come in pairs that agree to many digits, and each block repeats them."""
    place = np.arange(n) % block
    return np.abs(place - (block - 1) / 2), np.where(place == block - 1, glue, 1)


def sprinkled(case, n, factors):
    """A third of the elements are multiplied by one of `factors`."""
    return case.rng.normal(size=n) * np.where(case.rng.random(n) < 1 / 3, case.rng.choice(factors, n), 1)


def tiny_factors(case):
    """On both sides of deflation, and where squares, or the numbers themselves, underflow."""
    eps, least = eps_of(case), float(np.finfo(case.dtype).tiny)
    return [np.sqrt(eps), 30 * eps, eps, eps**2, np.sqrt(least), least, least / 64]


def grades(case, n):
    return np.geomspace(1, eps_of(case) ** 2, n)


def ordinary(case, n):
    return case.rng.normal(size=n)


# Of dense matrices. Singular values are their moduli.
SPECTRA = {
    "clustered": lambda case, n: case.rng.choice([-1, 0.5, 1], n) + 20 * eps_of(case) * ordinary(case, n),
    "one cluster": lambda case, n: 1 + np.sqrt(eps_of(case)) * ordinary(case, n),
    "repeated": lambda case, n: case.rng.choice([-1, 0.25, 1], n),
    "geometric": lambda case, n: grades(case, n) * case.rng.choice([-1, 1], n),
    "rank-deficient": lambda case, n: ordinary(case, n) * (np.arange(n) <= n // 3),
}
# The diagonal and its neighbour. These pass through the reduction unchanged.
BANDS = {
    "zero": lambda case, n: (np.zeros(n), np.zeros(n)),
    "identity": lambda case, n: (np.ones(n), np.zeros(n)),
    "diagonal": lambda case, n: (case.rng.choice([0, *ordinary(case, n)], n), np.zeros(n)),
    "band": lambda case, n: (ordinary(case, n), ordinary(case, n)),
    "Toeplitz": lambda case, n: (np.ones(n), np.ones(n)),
    "Wilkinson": lambda case, n: wilkinson(n, max(n, 1), 0),
    "glued Wilkinson": lambda case, n: wilkinson(n, 21, np.sqrt(eps_of(case))),
    "barely glued Wilkinson": lambda case, n: wilkinson(n, 21, 200 * eps_of(case)),
    "nearly the identity": lambda case, n: (np.ones(n), 20 * eps_of(case) * ordinary(case, n)),
    "falling band": lambda case, n: (grades(case, n), grades(case, n) / 2),
    "rising band": lambda case, n: (grades(case, n)[::-1], grades(case, n)[::-1] / 2),
    "no diagonal": lambda case, n: (np.zeros(n), ordinary(case, n)),
    "zeros on the diagonal": lambda case, n: (sprinkled(case, n, [0]), ordinary(case, n)),
    "zeros beside the diagonal": lambda case, n: (ordinary(case, n), sprinkled(case, n, [0])),
    "tiny on the diagonal": lambda case, n: (sprinkled(case, n, tiny_factors(case)), ordinary(case, n)),
    "tiny beside the diagonal": lambda case, n: (ordinary(case, n), sprinkled(case, n, tiny_factors(case))),
    "tiny on both": lambda case, n: tuple(sprinkled(case, n, [0, *tiny_factors(case)]) for _ in range(2)),
    # A whole block of the divide and conquer is then far below the rest.
    "tiny half": lambda case, n: tuple(
        ordinary(case, n) * np.where(np.arange(n) <= n // 3, 1, np.finfo(case.dtype).tiny * 4) for _ in range(2)
    ),
}
HAVE_EXACT_VALUES = ["zero", "identity", "diagonal"]
SCALES = ["large", "small", "huge", "subnormal", "largest", "few bits"]
GROUPS = {"dense": [*SPECTRA, "ones", "graded"], "bands": list(BANDS), "scales": SCALES}


def unit_of(case):
    """The power of two by which a matrix of norm 1 or less is multiplied."""
    limits = np.finfo(case.dtype)
    ends = {"largest": 2.0 ** (limits.maxexp - 1), "few bits": float(limits.smallest_subnormal) * 1024}
    return ends.get(case.hazard, float(scale_of(case)))


def bidiagonal(case, n):
    diagonal, beside = BANDS[case.hazard](case, n)
    phases = np.exp(2j * np.pi * case.rng.random(n)) if case.is_complex else case.rng.choice([-1, 1], n)
    return np.diag(diagonal) + np.diag((beside * phases)[:-1], 1)


def patterned(case, m, n):
    if case.hazard == "ones":
        return np.ones((m, n))
    if case.hazard == "graded":
        return normal(case, m, n) * np.sqrt(np.outer(grades(case, m), grades(case, n)))
    assert case.hazard in ["none", *SCALES], case.hazard
    return normal(case, m, n)


def in_precision(case, a):
    if case.hazard in SCALES:
        a = a / np.linalg.norm(a, 2) * unit_of(case)
    return a.astype(case.dtype)


def hermitian(case, n):
    if case.hazard in SPECTRA:
        basis = random_unitary(case, n, n)
        a = (basis * SPECTRA[case.hazard](case, n)) @ basis.conj().T
    else:
        a = bidiagonal(case, n) if case.hazard in BANDS else patterned(case, n, n)
    return in_precision(case, np.triu(a, 1) + np.triu(a, 1).conj().T + np.diag(a.diagonal().real))


def rectangular(case, m, n):
    rank = min(m, n)
    if case.hazard in SPECTRA:
        a = (random_unitary(case, m, rank) * SPECTRA[case.hazard](case, rank)) @ random_unitary(case, n, rank).T
    elif case.hazard in BANDS:
        a = np.pad(bidiagonal(case, rank), [(0, max(m, n) - rank), (0, 0)])
        a = a if m >= n else a.T
    else:
        a = patterned(case, m, n)
    return in_precision(case, a)
