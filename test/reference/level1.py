"""Each function builds one random call of a family and checks it."""

import ctypes

import numpy as np
from harness import OPENBLAS
from testkit.calls import bind

FORWARDS = (1, 1, 3)
AS_INPUT = (1, 2, -1, -3, 0)


def real_type(case):
    return np.ctypeslib.as_ctypes_type(case.real)


def norm_name(case, stem):
    return {"s": "s", "d": "d", "c": "sc", "z": "dz"}[case.precision] + stem


def two_vectors(case, x_increments=(1, 2, -1, -3)):
    n = case.size()
    return n, [*case.vector(case.spiked(n), x_increments), *case.vector(case.values(n))]


def swap(case):
    n, vectors = two_vectors(case)
    case.check(case.precision + "swap", [n, *vectors], layout=False)


def copy(case):
    n, vectors = two_vectors(case, AS_INPUT)
    case.check(case.precision + "copy", [n, *vectors], layout=False)


def axpy(case):
    n, vectors = two_vectors(case, AS_INPUT)
    case.check(case.precision + "axpy", [n, case.alpha(), *vectors], layout=False)


def scal(case):
    n, real = case.size(), case.is_complex and case.pick(True, False)
    name = {"c": "cs", "z": "zd"}[case.precision] if real else case.precision
    case.check(name + "scal", [n, case.alpha(real), *case.vector(case.spiked(n), FORWARDS)], layout=False)


def rot(case):
    n, vectors = two_vectors(case)
    name = {"c": "cs", "z": "zd"}.get(case.precision, case.precision) + "rot"
    case.check(name, [n, *vectors, case.scalar(0, 1, real=True), case.scalar(0, real=True)], layout=False)


def rotm(case):
    if case.is_complex:
        return rot(case)
    n, vectors = two_vectors(case)
    flag = case.pick(-1, 0, 1)
    parameters = np.array([flag, *case.values(4)], case.dtype)
    parameters[{-1: [], 0: [1, 4], 1: [2, 3]}[flag]] = np.nan
    return case.check(case.precision + "rotm", [n, *vectors, parameters], layout=False)


def dot(case):
    n, vectors = two_vectors(case, AS_INPUT)
    if case.is_complex:
        name = case.precision + case.pick("dotu_sub", "dotc_sub")
        return case.check(name, [n, *vectors, case.output(0, 1)], layout=False)
    return case.check(case.precision + "dot", [n, *vectors], returns=real_type(case), layout=False)


def wide_dot(case):
    if case.precision != "s":
        return dot(case)
    n, vectors = two_vectors(case)
    vectors[0] = vectors[0] * np.float32(1 + 2**-20)
    vectors[2] = vectors[2] * np.float32(1 + 2**-19)  # The products now need more than single precision.
    if case.pick(True, False):
        return case.check("dsdot", [n, *vectors], returns=ctypes.c_double, layout=False)
    return case.check("sdsdot", [n, case.alpha(), *vectors], returns=ctypes.c_float, layout=False)


def nrm2(case):
    n, limits = case.size(), np.finfo(case.dtype)
    scale = case.pick(1, limits.max / 4096, limits.smallest_normal, 1e20, 1e-20)
    vector = case.vector(case.spiked(n) * case.real(scale), (1, 2, -1))
    case.check(norm_name(case, "nrm2"), [n, *vector], returns=real_type(case), layout=False, inexact=True)


def asum(case):
    n = case.size()
    case.check(
        norm_name(case, "asum"), [n, *case.vector(case.spiked(n), FORWARDS)], returns=real_type(case), layout=False
    )


def plain_sum(case):
    def oracle(_, x, increment):
        return x[::increment].real.sum() + x[::increment].imag.sum()

    n = case.size()
    arguments = [n, *case.vector(case.spiked(n), FORWARDS)]
    case.check(norm_name(case, "sum"), arguments, returns=real_type(case), layout=False, oracle=oracle)


def iamax(case):
    n = case.size()  # The few distinct values make ties, of which the first wins.
    arguments = [n, *case.vector(case.spiked(n), FORWARDS)]
    case.check(f"i{case.precision}amax", arguments, returns=ctypes.c_int, layout=False)


def other_extremes(case):
    n, name, increment = case.size(), f"i{case.precision}{case.pick('amin', 'max', 'min')}", case.pick(*FORWARDS)
    arguments = [n, case.values((n - 1) * increment + 1), increment]

    def oracle(*copies):
        return bind(OPENBLAS, name, copies, returns=ctypes.c_int)()

    case.check(name, arguments, returns=ctypes.c_int, layout=False, oracle=oracle)


def omatcopy(case):
    name, m, n, trans = case.precision + "omatcopy", case.size(), case.size(), case.flag("trans", "NTCR")
    target = case.output(0, m, n) if trans.letter in "NR" else case.output(0, n, m)
    arguments = [trans, m, n, case.alpha(), *case.stored(case.spiked(m, n)), *case.stored(target)]
    case.check(name, arguments, oracle=lambda *copies: bind(OPENBLAS, name, copies, row_major=case.row_major)())


def im2col(case):
    channels, size = case.pick(1, 3), case.rng.integers(5, 20, 2)
    kernel, pad, stride, dilation = (
        case.rng.integers(low, high, 2) for low, high in [(1, 4), (0, 3), (1, 4), (1, 3)]
    )
    image = case.spiked(channels, *size)
    padded = np.pad(image, [(0, 0), (pad[0], pad[0]), (pad[1], pad[1])])
    windows = np.lib.stride_tricks.sliding_window_view(padded, dilation * (kernel - 1) + 1, (1, 2))
    columns = (
        windows[:, :: stride[0], :: stride[1], :: dilation[0], :: dilation[1]].transpose(0, 3, 4, 1, 2).ravel()
    )

    def oracle(*copies):
        copies[-1][:] = columns

    integers = [channels, *map(int, [*size, *kernel, *pad, *stride, *dilation])]
    arguments = [*integers, image.ravel(), case.output(0, len(columns))]
    case.check(case.precision + "im2col", arguments, layout=False, oracle=oracle)


UPDATES = [swap, copy, axpy, scal, rot, rotm]
REDUCTIONS = [dot, wide_dot, nrm2, asum, plain_sum, iamax, other_extremes]
FAMILIES = [*UPDATES, *REDUCTIONS, omatcopy, im2col]
