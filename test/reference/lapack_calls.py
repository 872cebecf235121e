"""Makes one LAPACK call on blastoff and on reference LAPACK, which must be BLASTOFF_CPU_BLAS, and compares them."""

from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
from harness import BLASTOFF, LOG, REFERENCE, Flag, Spelling, guarded, invoke

# Shows a stray write, where NaN shows a stray read.
FILLER = 77


@dataclass
class Operand:
    """A vector, or a matrix with its leading dimension. NaN marks what the routine must not look at."""

    values: np.ndarray
    written: np.ndarray | bool = False
    scale: np.ndarray | float = 1  # The size of the results, for each element if they differ.
    compared: np.ndarray | bool = True  # Whether reference LAPACK's results are the only right ones.


@dataclass
class Workspace:
    """With its length."""

    least: int


def name_in(precision, routine):
    return routine.replace("or", "un").replace("sy", "he") if precision in "cz" else routine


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


def place_and_call(case, library, spelling, routine, arguments, padding=0, filler=np.nan, spare_work=0):
    """The arrays by name, after the call."""
    integer = np.dtype(spelling.integer)
    placed, words = {}, []
    for name, argument in (arguments | {"info": output(1, int)}).items():
        if isinstance(argument, Workspace):
            placed[name] = Placed(output(max(1, argument.least) + spare_work, case.dtype), integer, 0, filler)
            words += [placed[name].start, len(placed[name].start)]
        elif isinstance(argument, Operand):
            placed[name] = Placed(argument, integer, padding, filler)
            words += [placed[name].start] + [placed[name].ld] * (argument.values.ndim == 2)
        else:
            words.append(argument)
    invoke(library, case.precision + name_in(case.precision, routine), None, words, spelling=spelling)
    return placed


def results_of(placed):
    return SimpleNamespace(**{name: array.values for name, array in placed.items()})


def on_reference(case, routine, **arguments):
    return results_of(place_and_call(case, REFERENCE, Spelling(fortran=True), routine, arguments))


def with_a_nan(case, operand):
    values = operand.values.copy()
    values.flat[case.rng.choice(np.flatnonzero(~np.isnan(values.real)))] = np.nan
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
    error, allowed = np.abs(ours - theirs).max(initial=0), tolerance(case) * np.abs(theirs).max(initial=0)
    assert error <= allowed, f"{name} is out by {error:.3g}, not {allowed:.3g}: {case.description}"


def check(case, routine, **arguments):
    """Takes LAPACK's arguments in order, without leading dimensions, lwork and info. Returns blastoff's arrays."""
    if case.hazard == "NaN":
        name = "a" if not np.isnan(arguments["a"].values.real).all() else "tau"
        arguments[name] = with_a_nan(case, arguments[name])
    if case.pick("upper case", "lower case") == "lower case":
        arguments |= {k: Flag(a.kind, a.letter.lower()) for k, a in arguments.items() if isinstance(a, Flag)}
    layout = {
        "padding": case.pick(0, 1, 5),
        "filler": case.nan if case.hazard == "NaN" else case.pick(case.nan, FILLER),
        "spare_work": case.pick(0, 64 * min(max(case.sizes), 600) + 4160),
    }
    symbol = case.spelling.name(case.precision + name_in(case.precision, routine))
    plain = {k: getattr(a, "letter", a) for k, a in arguments.items() if isinstance(a, int | Flag)}
    case.description = f"{symbol} {plain} {layout}, hazard {case.hazard}"

    expected = results_of(place_and_call(case, REFERENCE, Spelling(fortran=True), routine, arguments, **layout))
    placed = place_and_call(case, BLASTOFF, case.spelling, routine, arguments, **layout)
    got = results_of(placed)
    case.record = LOG.take()

    assert case.record["symbol"] == symbol, case.description
    for size in plain.keys() & {"m", "n", "k", "nrhs"}:
        assert case.record[size] == plain[size], f"{size} is logged wrongly: {case.description}"
    assert got.info == expected.info, f"info is {got.info}, not {expected.info}: {case.description}"
    for name, array in placed.items():
        assert array.is_intact(), f"{name} was written where it must not be: {case.description}"
    for name, argument in arguments.items():
        ours, theirs = getattr(got, name, None), getattr(expected, name, None)
        if isinstance(argument, Workspace) and got.info == 0:
            least = min(argument.least, theirs[0].real)  # An empty call needs none.
            assert ours[0] == int(ours[0].real) >= least, f"work[0] is {ours[0]}: {case.description}"
        elif isinstance(argument, Operand) and case.hazard != "NaN":
            compare(case, name, argument, ours, theirs)
        elif isinstance(argument, Operand) and name != "tau":
            written = np.broadcast_to(argument.written, ours.shape)
            is_lost = np.isnan(theirs[written]).any() and not np.isnan(ours[written]).any()
            assert not is_lost, f"{name} has lost the NaN: {case.description}"
    return got
