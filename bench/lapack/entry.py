"""The table of times at LAPACK's entry points: every contender on the same arrays, timed and then checked."""

from collections.abc import Iterable
from dataclasses import dataclass

from bench.common.cases import Case
from bench.common.table import print_row
from bench.common.timing import SLOW_SECONDS, SPINNING
from bench.lapack.contenders import Lapack, LapackContender, LoggedBlastoff, time_calls, warm_up
from bench.lapack.problems import LapackProblem, describe
from bench.lapack.residuals import is_acceptable, residual
from bench.results.result import route_notes


@dataclass
class Timing:
    seconds: float
    residual: float


def time_contender(
    contender: LapackContender, problem: LapackProblem, repeats: int, seconds: float = SLOW_SECONDS
) -> Timing:
    call = contender.bind(problem)
    if type(contender) is not Lapack:  # The CPU has no start-up that is worth a slow call.
        warm_up(call, problem)
        SPINNING.wait()
    timing = Timing(min(time_calls(call, problem, repeats, seconds)), residual(problem))
    SPINNING.begin()  # Residuals use NumPy's OpenBLAS too.
    return timing


def compare_entry_points(
    cases: Iterable[Case], ours: LoggedBlastoff, peers: list[LapackContender], repeats: int
) -> bool:
    """Prints the table, and returns whether blastoff was right and on the device throughout."""
    titles = [title for peer in peers for title in (peer.name, "ratio")]
    print_row("call", ["blastoff", *titles, "residual", "on gpu"])
    all_well = True
    for case in cases:
        problem = LapackProblem(case)
        try:
            timing = time_contender(ours, problem, repeats)
        except (AttributeError, ArithmeticError) as error:
            print_row(describe(case), [], f"blastoff FAILED: {error}")
            all_well = False
            continue
        records = ours.new_records(problem)
        on_device = sum(record["route"] == "gpu" for record in records)
        notes = route_notes(records)
        if not is_acceptable(problem, timing.residual):
            notes.append("blastoff is WRONG")
        all_well = all_well and not notes

        cells = [f"{timing.seconds * 1e3:.2f}"]
        for peer in peers:
            try:
                theirs = time_contender(peer, problem, repeats)
            except Exception as error:  # A peer's failure costs only its own cell.
                cells += ["-", "-"]
                notes.append(f"{peer.name}: {error}")
                continue
            cells += [f"{theirs.seconds * 1e3:.2f}", f"{theirs.seconds / timing.seconds:.2f}x"]
            if not is_acceptable(problem, theirs.residual):
                notes.append(f"{peer.name} is wrong ({theirs.residual:.3g})")
        print_row(describe(case), [*cells, f"{timing.residual:.3g}", f"{on_device}/{len(records)}"], *notes)
    return all_well
