"""Makes one call of an eigensolver or an SVD. Vectors are not unique, so they are judged by their residuals."""

from dataclasses import dataclass

import numpy as np
from harness import BLASTOFF, LOG, REFERENCE, Case, Flag, Spelling
from lapack_calls import FILLER, Operand, name_in, on_reference, output, place_and_call, results_of, unscaled
from spectra import HAVE_EXACT_VALUES, eps_of, unit_of


@dataclass
class Queried:
    """A workspace that is followed by its length, which a query asks for."""

    least: int
    dtype: type


def spelled_flags(case):
    spell = case.pick(str.upper, str.lower)
    return [Flag("job", spell(letter)) for letter in case.flags]


def scratch(length, dtype):
    return output(max(1, length), dtype)


def matrix_output(case, rows, columns):
    return Operand(np.full((rows, columns), case.nan), written=True)


def unreferenced(case):
    """Its leading dimension may be 1."""
    return Operand(np.full((1, 1), case.nan))


def with_workspaces(arguments, lengths):
    """A length of -1 makes a query."""
    expanded = {}
    for name, argument in arguments.items():
        if name in lengths:
            expanded |= {name: scratch(lengths[name], argument.dtype), f"l{name}": lengths[name]}
        else:
            expanded[name] = argument
    return expanded


def query(case, library, spelling, routine, arguments):
    names = [name for name, argument in arguments.items() if isinstance(argument, Queried)]
    placed = place_and_call(case, library, spelling, routine, with_workspaces(arguments, dict.fromkeys(names, -1)))
    return {name: int(placed[name].values[0].real) for name in names}


def reference_results(case, routine, arguments):
    lengths = query(case, REFERENCE, Spelling(fortran=True), routine, arguments)
    lengths = {name: max(length, arguments[name].least) for name, length in lengths.items()}
    return on_reference(case, routine, **with_workspaces(arguments, lengths))


def reference_values(case, routine, arguments_for, flags, a):
    """Reference LAPACK's arrays, in double precision and in units of unit_of(case), where it is most accurate."""
    double = Case(0, "z" if case.is_complex else "d", case.sizes, False, "none")
    got = reference_results(
        double, routine, arguments_for(double, *flags, Operand(in_units(case, a), written=True))
    )
    assert got.info == 0
    return got


def check(case, routine, arguments):
    """Takes LAPACK's arguments in order, without leading dimensions, lengths and info. Returns the arrays."""
    optimal = query(case, BLASTOFF, case.spelling, routine, arguments)
    assert LOG.take()["reason"] == "a workspace query"
    least = {name: max(1, arguments[name].least) for name in optimal}
    lengths = case.pick(least, {name: max(least[name], optimal[name]) for name in optimal})
    arguments = with_workspaces(arguments, lengths)
    layout = {
        "padding": case.pick(0, 1, 5),
        "filler": case.pick(case.nan, FILLER),
    }
    symbol = case.spelling.name(case.precision + name_in(case.precision, routine))
    plain = {k: getattr(a, "letter", a) for k, a in arguments.items() if not isinstance(a, Operand)}
    case.description = f"{symbol} {plain} {layout}, hazard {case.hazard}"

    placed = place_and_call(case, BLASTOFF, case.spelling, routine, arguments, **layout)
    got = results_of(placed)
    case.record = LOG.take()

    assert case.record["symbol"] == symbol, case.description
    for size in plain.keys() & {"m", "n"}:
        assert case.record[size] == plain[size], f"{size} is logged wrongly: {case.description}"
    assert got.info == 0, f"info is {got.info}: {case.description}"
    for name, array in placed.items():
        assert array.is_intact(), f"{name} was written where it must not be: {case.description}"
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
        allowed *= 16  # Its syevr and gesvd are less accurate than divide and conquer.
    error = np.linalg.norm(np.atleast_2d(errors), axis=0).max(initial=0)
    assert error <= allowed, f"{what}: out by {error:.3g}, not {allowed:.3g}: {case.description}"


def assert_values(case, got, expected, allowed):
    assert_within(case, got - expected, 0 if case.hazard in HAVE_EXACT_VALUES else allowed, "the values")


def assert_orthonormal(case, shape, columns, name):
    gram = columns.conj().T @ columns
    assert_within(case, gram - np.eye(len(gram)), 2 * tolerance(case, shape), f"the orthogonality of {name}")


def in_double(values):
    return values.astype(np.complex128 if np.iscomplexobj(values) else np.float64)
