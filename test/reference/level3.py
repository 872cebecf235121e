"""Each function builds one random call of a family and checks it."""

import numpy as np
from harness import REFERENCE, in_triangle
from testkit.calls import CBLAS_FLAGS, bind


def reference_gemm(case, *arguments):
    bind(REFERENCE, case.precision + "gemm", arguments, row_major=case.row_major)()


def gemm_arguments(case, m, n, k, output=None):
    trans_a, trans_b, beta = case.flag("trans"), case.flag("trans"), case.beta()
    c = case.output(beta, m, n)
    inputs = [*case.operand(trans_a, m, k), *case.operand(trans_b, k, n)]
    return [trans_a, trans_b, m, n, k, case.alpha(), *inputs, beta, *case.stored(output(c) if output else c)]


def gemm(case):
    case.check(case.precision + "gemm", gemm_arguments(case, case.size(), case.size(), case.size()))


def gemmt(case):
    n, uplo = case.size(), case.flag("uplo")
    arguments = gemm_arguments(case, n, n, case.size(), lambda c: case.triangle(c, uplo))

    def oracle(_, trans_a, trans_b, *rest):
        c, ldc = rest[-2:]
        reference_gemm(case, trans_a, trans_b, n, *rest)
        outside = ~in_triangle(uplo, n)
        lines, positions = np.nonzero(outside if case.row_major else outside.T)
        c[lines * ldc + positions] = case.nan

    name = case.precision + case.pick("gemmt", "gemmtr")
    case.check(name, [uplo, *arguments[:2], *arguments[3:]], oracle=oracle)


def symmetry(case):
    hermitian = case.is_complex and case.pick(True, False)
    return hermitian, case.precision + ("he" if hermitian else "sy")


def symm(case):
    (hermitian, stem), m, n, beta = symmetry(case), case.size(), case.size(), case.beta()
    side, uplo = case.flag("side"), case.flag("uplo")
    order = m if side.letter == "L" else n
    a = case.stored(case.triangle(case.values(order, order), uplo, hermitian))
    rest = [*case.stored(case.spiked(m, n)), beta, *case.stored(case.output(beta, m, n))]
    case.check(stem + "mm", [side, uplo, m, n, case.alpha(), *a, *rest])


def rank_update(case):
    (hermitian, stem), n, k, uplo = symmetry(case), case.size(), case.size(), case.flag("uplo")
    trans = case.flag("trans", "NC" if hermitian else "NT" if case.is_complex else "NTC")
    rank, beta = case.pick(1, 2), case.beta(real=hermitian)
    inputs = [part for _ in range(rank) for part in case.operand(trans, n, k)]
    c = case.stored(case.triangle(case.output(beta, n, n), uplo, hermitian))
    alpha = case.alpha(real=hermitian and rank == 1)
    case.check(stem + ("rk" if rank == 1 else "r2k"), [uplo, trans, n, k, alpha, *inputs, beta, *c])


def triangular(case, solves):
    m, n = case.size(), case.size()
    side, uplo, trans, diag = (case.flag(kind) for kind in ["side", "uplo", "trans", "diag"])
    order = m if side.letter == "L" else n
    a = case.triangle(case.solvable(order) if solves else case.values(order, order), uplo, unit=diag.letter == "U")
    arguments = [side, uplo, trans, diag, m, n, case.alpha(), *case.stored(a), *case.stored(case.spiked(m, n))]
    case.check(case.precision + ("trsm" if solves else "trmm"), arguments, inexact=solves)


def trmm(case):
    triangular(case, False)


def trsm(case):
    triangular(case, True)


def batch_group(case, count):
    """GEMM's arguments with `count` different arrays in place of each one, and the distances between those."""
    case.input_scale = case.output_scale  # Each group gets its subnormal factor.
    arguments = gemm_arguments(case, case.size(), case.size(), case.size())
    strides = []
    for position in (6, 8, 11):
        one = np.append(arguments[position], [case.nan] * case.pick(0, 3)).astype(case.dtype)
        copies = np.concatenate([one * case.real(1 + i % 3) for i in range(count)])
        arguments[position] = copies[: (count - 1) * len(one) + len(arguments[position])]
        strides.append(len(one))
    return arguments, strides


def each_product(arguments, strides, count):
    for i in range(count):
        product = list(arguments)
        for position, stride in zip((6, 8, 11), strides, strict=True):
            product[position] = arguments[position][i * stride :]
        yield product


def batch_counts(case):
    return (1, 2, 7, 150) if max(case.sizes) < 100 else (1, 3)


def strided_batch(case):
    count = case.pick(*batch_counts(case))
    arguments, strides = batch_group(case, count)
    strides[0] *= case.pick(0, 1, 1)  # One A for all.

    def oracle(*copies):
        for product in each_product(copies, strides, count):
            reference_gemm(case, *product)

    def make(*copies):
        return [*copies[:8], strides[0], *copies[8:10], strides[1], *copies[10:], strides[2], count]

    case.check(case.precision + "gemm_batch_strided", arguments, oracle=oracle, make=make)


def grouped_batch(case):
    counts = [case.pick(*batch_counts(case)) for _ in range(case.pick(1, 3))]
    groups = [batch_group(case, count) for count in counts]
    if len(groups) > 1:
        groups[1][0][5] *= case.real(case.pick(0, 1))  # A group with no product among the others.
    lists = []  # Kept alive until the call is over.

    def products(copies):
        for i, ((_, strides), count) in enumerate(zip(groups, counts, strict=True)):
            yield from each_product(copies[13 * i : 13 * i + 13], strides, count)

    def oracle(*copies):
        for product in products(copies):
            reference_gemm(case, *product)

    def make(*copies):
        for position in range(13):
            column = copies[position::13]
            if position < 2:
                lists.append(np.array([CBLAS_FLAGS["trans"][flag.letter] for flag in column], np.int32))
            elif position in (6, 8, 11):
                lists.append(np.array([product[position].ctypes.data for product in products(copies)], np.uintp))
            else:
                lists.append(np.array(column, case.dtype if position in (5, 10) else case.spelling.integer))
        lists.append(np.array(counts, case.spelling.integer))
        return [*lists[:-1], len(groups), lists[-1]]

    arguments = [argument for group, _ in groups for argument in group]
    case.check(case.precision + "gemm_batch", arguments, oracle=oracle, make=make)


FAMILIES = [gemm, gemmt, symm, rank_update, trmm, trsm, strided_batch, grouped_batch]
