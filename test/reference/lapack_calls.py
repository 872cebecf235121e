"""Makes one LAPACK call on blastoff and on reference LAPACK, which must be BLASTOFF_CPU_BLAS, and compares them."""

from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
from harness import BLASTOFF, REFERENCE, guarded, last_record
from testkit.calls import FORTRAN, Flag, bind
from testkit.lapack import in_order, least_lengths, parameters_of, routine_name, workspaces

# A finite filler shows a stray write, where NaN shows a stray read.
FILLER = 77
# The hazards that spoil one element of an input.
NON_FINITE = {
    "NaN": ("a", np.nan),
    "infinity": ("a", -np.inf),
    "NaN in tau": ("tau", np.nan),
    "infinity in tau": ("tau", np.inf),
}


@dataclass
class Operand:
    """A vector, or a matrix with its leading dimension. NaN marks what the routine must not look at."""

    values: np.ndarray
    written: np.ndarray | bool = False
    scale: np.ndarray | float = 1  # The size of the results, for each element if they differ.
    compared: np.ndarray | bool = True  # Whether reference LAPACK's results are the only right ones.
    condition: float = 1  # How much the results magnify rounding errors.


def output(length, dtype):
    return Operand(np.full(length, -FILLER, dtype), written=True)


class Placed:
    """An operand in guarded memory."""

    def __init__(self, operand, integer, padding, filler):
        values = operand.values.astype(integer) if operand.values.dtype.kind == "i" else operand.values
        self.shape, self.ld = values.shape, max(1, len(values)) + padding
        self.length = (values.size // len(values) - 1) * self.ld + len(values) if values.size else 0
        self.memory = guarded(np.full(self.length, filler if values.ndim == 2 else 0, values.dtype))
        self.start = self.memory[len(self.memory) - self.length :]
        self.values = self.elements_in(self.memory)
        self.values[:] = values if np.isnan(filler) else np.where(np.isnan(values.real), filler, values)
        self.before, self.written = self.memory.copy(), operand.written

    def elements_in(self, memory):
        strides = (memory.itemsize, memory.itemsize * self.ld)[: len(self.shape)]
        return np.lib.stride_tricks.as_strided(memory[len(memory) - self.length :], self.shape, strides)

    def is_intact(self):
        allowed = self.before.copy()
        np.copyto(self.elements_in(allowed), self.values, where=self.written)
        return np.array_equal(self.memory.view(np.uint32), allowed.view(np.uint32))


def place_and_call(library, spelling, routine, arguments, lengths, padding=0, filler=np.nan):
    """Adds workspaces of these `lengths`, leading dimensions and info. Returns the Placed arrays by name."""
    values = arguments | workspaces(routine, arguments, lengths) | {"info": output(1, int)}
    placed = {}
    for name, value in values.items():
        if isinstance(value, Operand | np.ndarray):
            operand = value if isinstance(value, Operand) else Operand(value, written=True)
            placed[name] = Placed(operand, np.dtype(spelling.integer), padding, filler)
    for name, array in placed.items():
        values |= {name: array.start, f"ld{name}": array.ld}
    bind(library, routine, in_order(routine, values), spelling)()
    return placed


def results_of(placed):
    return SimpleNamespace(**{name: array.values for name, array in placed.items()})


def on_reference(case, operation, lengths=None, **arguments):
    routine = routine_name(case.precision, operation)
    return results_of(place_and_call(REFERENCE, FORTRAN, routine, arguments, lengths or {}))


def on_blastoff(case, routine, arguments, lengths, layout):
    """Checks the call's record, and that it wrote nothing but its outputs. Returns its arrays."""
    symbol = case.spelling.name(routine)
    plain = {name: getattr(a, "letter", a) for name, a in arguments.items() if not isinstance(a, Operand)}
    case.description = f"{symbol} {plain} {lengths} {layout}, hazard {case.hazard}"
    placed = place_and_call(BLASTOFF, case.spelling, routine, arguments, lengths, **layout)
    case.record = last_record()
    assert case.record["symbol"] == symbol, case.description
    for size in plain.keys() & {"m", "n", "k", "nrhs"}:
        assert case.record[size] == plain[size], f"{size} is logged wrongly: {case.description}"
    for name, array in placed.items():
        assert array.is_intact(), f"{name} was written where it must not be: {case.description}"
    return results_of(placed)


def with_one_element(case, operand, value):
    values = operand.values.copy()
    values.flat[case.rng.choice(np.flatnonzero(~np.isnan(values.real)))] = value
    return replace(operand, values=values)


def tolerance(case):
    """Relative to the largest result. The matrices are well conditioned, and subnormals have lost four bits."""
    # The errors of reference BLAS's long sums do not cancel, on data with so few values.
    growth = 16 + 2 * np.sqrt(max(case.sizes)) + max(case.sizes) / 8
    return np.finfo(case.dtype).eps * growth * (16 if case.hazard == "subnormal" else 1)


def unscaled(values, scale):
    """In double precision. NumPy's complex division overflows on a subnormal divisor."""
    parts = np.real(values) / np.float64(scale), np.imag(values) / np.float64(scale)
    return parts[0] + 1j * parts[1] if np.iscomplexobj(values) else parts[0]


def compare(case, name, operand, ours, theirs):
    where = np.broadcast_to(operand.written & operand.compared, ours.shape)
    if ours.dtype.kind == "i":
        assert np.array_equal(ours[where], theirs[where]), f"{name} differs: {case.description}"
        return
    ours, theirs = (unscaled(values, operand.scale)[where] for values in (ours, theirs))
    assert np.isfinite(theirs).all(), f"reference LAPACK cannot do this: {case.description}"
    error = np.abs(ours - theirs).max(initial=0)
    allowed = tolerance(case) * operand.condition * np.abs(theirs).max(initial=0)
    assert error <= allowed, f"{name} is out by {error:.3g}, not {allowed:.3g}: {case.description}"


def check(case, operation, **arguments):
    """Takes LAPACK's arguments but for leading dimensions, workspaces and info. Returns blastoff's arrays."""
    routine = routine_name(case.precision, operation)
    if case.hazard in NON_FINITE:
        name, value = NON_FINITE[case.hazard]
        name = name if not np.isnan(arguments[name].values.real).all() else "tau"  # A may store no reflector.
        arguments[name] = with_one_element(case, arguments[name], value)
    if case.pick("upper case", "lower case") == "lower case":
        arguments |= {k: Flag(a.kind, a.letter.lower()) for k, a in arguments.items() if isinstance(a, Flag)}
    layout = {
        "padding": case.pick(0, 1, 5),
        "filler": case.nan if case.hazard in NON_FINITE else case.pick(case.nan, FILLER),
    }
    spare_work = case.pick(0, 64 * min(max(case.sizes), 600) + 4160)
    least = least_lengths(routine, arguments)
    lengths = {name: max(1, length) + spare_work for name, length in least.items()}

    expected = results_of(place_and_call(REFERENCE, FORTRAN, routine, arguments, lengths, **layout))
    got = on_blastoff(case, routine, arguments, lengths, layout)

    assert got.info == expected.info, f"info is {got.info}, not {expected.info}: {case.description}"
    if "lwork" in parameters_of(routine) and got.info == 0:
        needed = min(least["work"], expected.work[0].real)  # An empty call needs none.
        assert got.work[0] == int(got.work[0].real) >= needed, f"work[0] is {got.work[0]}: {case.description}"
    for name, argument in arguments.items():
        ours, theirs = getattr(got, name, None), getattr(expected, name, None)
        if isinstance(argument, Operand) and case.hazard not in NON_FINITE:
            compare(case, name, argument, ours, theirs)
        elif isinstance(argument, Operand) and name != "tau":
            written = np.broadcast_to(argument.written, ours.shape)
            is_lost = np.isnan(theirs[written]).any() and not np.isnan(ours[written]).any()
            assert not is_lost, f"{name} has lost the NaN: {case.description}"
    return got
