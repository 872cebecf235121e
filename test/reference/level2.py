"""Each function builds one random call of a family and checks it."""

import numpy as np
from harness import in_triangle


def band(case, matrix, below, above):
    lines, before, after = (matrix, below, above) if case.row_major else (matrix.T, above, below)
    storage = np.full((len(lines), before + after + 1), case.nan)
    for i, line in enumerate(lines):
        kept = line[max(0, i - before) : i + after + 1]
        storage[i, max(0, before - i) :][: len(kept)] = kept
    return case.stored(storage if case.row_major else storage.T)


def in_any_storage(case, matrix, uplo, storages):
    """The storage's letter in the routine's name, the sizes, and the array with its leading dimension."""
    storage, order = case.pick(*storages), len(matrix)
    if storage == "b":
        k = case.pick(0, 1, 4, order + 2)
        return storage, [order, k], band(case, matrix, *((k, 0) if uplo.letter == "L" else (0, k)))
    if storage == "p":
        mask = in_triangle(uplo, order)
        return storage, [order], [matrix[mask] if case.row_major else matrix.T[mask.T]]
    return storage, [order], case.stored(matrix)


def symmetric_stem(case, storage):
    return case.precision + ("h" + (storage or "e") if case.is_complex else "s" + (storage or "y"))


def product_vectors(case, rows, cols):
    beta = case.beta()
    return [*case.vector(case.spiked(cols)), beta, *case.vector(case.output(beta, rows))]


def general_product(case):
    m, n, trans = case.size(), case.size(), case.flag("trans")
    vectors = product_vectors(case, *((m, n) if trans.letter == "N" else (n, m)))
    if case.pick(True, False):
        return case.check(
            case.precision + "gemv", [trans, m, n, case.alpha(), *case.stored(case.values(m, n)), *vectors]
        )
    below, above = case.pick(0, 2, m + 1), case.pick(0, 1, 5)
    matrix = band(case, case.values(m, n), below, above)
    return case.check(case.precision + "gbmv", [trans, m, n, below, above, case.alpha(), *matrix, *vectors])


def symmetric_product(case):
    n, uplo = case.size(), case.flag("uplo")
    storage, sizes, matrix = in_any_storage(
        case, case.triangle(case.values(n, n), uplo, True), uplo, ["", "b", "p"]
    )
    case.check(
        symmetric_stem(case, storage) + "mv", [uplo, *sizes, case.alpha(), *matrix, *product_vectors(case, n, n)]
    )


def triangular(case):
    n, uplo, trans, diag = case.size(), case.flag("uplo"), case.flag("trans"), case.flag("diag")
    solves = case.pick(True, False)
    full = case.triangle(case.solvable(n) if solves else case.values(n, n), uplo, unit=diag.letter == "U")
    storage, sizes, matrix = in_any_storage(case, full, uplo, "rbp")
    name = f"{case.precision}t{storage}{'sv' if solves else 'mv'}"
    case.check(name, [uplo, trans, diag, *sizes, *matrix, *case.vector(case.spiked(n))], inexact=solves)


def general_rank_update(case):
    m, n = case.size(), case.size()
    name = case.precision + "ger" + (case.pick("u", "c") if case.is_complex else "")
    vectors = [*case.vector(case.spiked(m)), *case.vector(case.values(n))]
    case.check(name, [m, n, case.alpha(), *vectors, *case.stored(case.values(m, n))])


def symmetric_rank_update(case):
    n, uplo, rank = case.size(), case.flag("uplo"), case.pick(1, 2)
    storage, _, matrix = in_any_storage(case, case.triangle(case.values(n, n), uplo, True), uplo, ["", "p"])
    vectors = [part for _ in range(rank) for part in case.vector(case.spiked(n))]
    name = symmetric_stem(case, storage) + ("r" if rank == 1 else "r2")
    case.check(name, [uplo, n, case.alpha(real=rank == 1), *vectors, *matrix])


FAMILIES = [general_product, symmetric_product, triangular, general_rank_update, symmetric_rank_update]
