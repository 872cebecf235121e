"""Makes one call of an eigensolver or an SVD. Vectors are not unique, so they are judged by their residuals."""

import numpy as np
from harness import BLASTOFF, LIBC, REFERENCE, Case, last_record
from lapack_calls import FILLER, Operand, on_blastoff, on_reference, place_and_call, results_of, unscaled
from spectra import HAVE_EXACT_VALUES, eps_of, unit_of
from testkit.calls import FORTRAN, Flag
from testkit.lapack import least_lengths, query_workspaces, routine_name
from testkit.residuals import in_double, orthogonality_error


def spelled_flags(case):
    spell = case.pick(str.upper, str.lower)
    return [Flag("job", spell(letter)) for letter in case.flags]


def vectors(case, shape):
    """The shape is None if the job has no such vectors. The array is then left alone, and has one element."""
    return Operand(np.full(shape or (1, 1), case.nan), written=shape is not None)


def query(library, spelling, routine, arguments):
    def call(lengths):
        return vars(results_of(place_and_call(library, spelling, routine, arguments, lengths)))

    return query_workspaces(routine, call)


def least_and_ample(routine, arguments, optimal):
    """Two choices of lengths. A query may answer less than the documented least."""
    least = {name: max(1, length) for name, length in least_lengths(routine, arguments).items()}
    return least, {name: max(least[name], optimal[name]) for name in optimal}


def reference_results(case, operation, arguments):
    routine = routine_name(case.precision, operation)
    _, ample = least_and_ample(routine, arguments, query(REFERENCE, FORTRAN, routine, arguments))
    return on_reference(case, operation, ample, **arguments)


def reference_values(case, operation, arguments_for, flags, a):
    """Reference LAPACK's arrays, in double precision and in units of unit_of(case), where it is most accurate."""
    double = Case(0, "z" if case.is_complex else "d", case.sizes, False, "none")
    flags = [Flag("job", letter) for letter in flags]
    got = reference_results(double, operation, arguments_for(double, *flags, a=Operand(in_units(case, a), True)))
    assert got.info == 0
    return got


def check(case, operation, arguments):
    """Takes LAPACK's arguments but for leading dimensions, workspaces and info. Returns blastoff's arrays."""
    routine = routine_name(case.precision, operation)
    optimal = query(BLASTOFF, case.spelling, routine, arguments)
    reason = last_record()["reason"]
    assert reason == "a workspace query" or (reason == "the process is out of memory" and LIBC.injected_faults())
    lengths = case.pick(*least_and_ample(routine, arguments, optimal))
    layout = {"padding": case.pick(0, 1, 5), "filler": case.pick(case.nan, FILLER)}
    got = on_blastoff(case, routine, arguments, lengths, layout)
    assert got.info == 0, f"info is {got.info}: {case.description}"
    if case.record["route"] == "gpu":
        reported = {name: getattr(got, name)[0] for name in optimal}
        assert reported == optimal, f"{reported} on exit, but {optimal} from a query: {case.description}"
    return got


def in_units(case, values):
    return unscaled(in_double(values), unit_of(case))


def tolerance(case, shape):
    """A small multiple of n eps. Rounding grows more slowly with the longer side."""
    return eps_of(case) * (32 + 2 * min(shape) + max(shape) / 8)


def allowed_error(case, shape, values):
    """In units, for a matrix with these eigenvalues or singular values. Subnormal ones are rounded coarsely."""
    spacing = float(np.finfo(case.dtype).smallest_subnormal) / unit_of(case)
    return tolerance(case, shape) * np.abs(values).max(initial=0) + spacing


def assert_within(case, errors, allowed, what):
    """Each column of `errors` is measured by itself, so that one bad vector is not averaged away."""
    if case.record["route"] == "cpu":
        allowed *= 16  # The CPU's syevr and gesvd are less accurate than divide and conquer.
    error = np.linalg.norm(np.atleast_2d(errors), axis=0).max(initial=0)
    assert error <= allowed, f"{what}: out by {error:.3g}, not {allowed:.3g}: {case.description}"


def assert_values(case, got, expected, allowed):
    assert_within(case, got - expected, 0 if case.hazard in HAVE_EXACT_VALUES else allowed, "the values")


def assert_orthonormal(case, shape, columns, name):
    errors = orthogonality_error(columns, np.eye(columns.shape[1]))
    assert_within(case, errors, 2 * tolerance(case, shape), f"the orthogonality of {name}")
