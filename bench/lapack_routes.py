"""How well mode auto chooses for LAPACK, against the CPU alone, over a ladder of sizes."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from host_to_host import SETTLE_SECONDS, SLOW_SECONDS
from lapack_contenders import Lapack, LoggedBlastoff, time_calls, warm_up
from lapack_problems import LapackProblem, describe
from lapack_table import print_row
from problems import Case

ROUNDS = 4
BURST_CALLS, BURST_SECONDS = 12, 0.008
# Once a route is this slow, and twice as slow as another, timing it again would change nothing.
HOPELESS_SECONDS = 0.05


@dataclass
class Row:
    call: str
    route: str
    seconds: dict[str, float]

    def auto_over(self, name: str) -> float:
        return self.seconds["auto"] / self.seconds[name]


def ladder(largest: int) -> list[int]:
    """64, 96, 128, 192 and so on."""
    return [size for power in range(largest.bit_length()) for size in (64 << power, 96 << power) if size <= largest]


def time_routes(problem: LapackProblem, cpu: Lapack, blastoffs: list[LoggedBlastoff]) -> Row:
    """The machine's speed drifts, so the routes take turns, forwards and then backwards."""
    calls = {contender.name: contender.bind(problem) for contender in [*blastoffs, cpu]}

    def offloaded_since_last_asked() -> dict[str, bool]:
        return {
            blastoff.name: any(record["route"] == "gpu" for record in blastoff.new_records(problem))
            for blastoff in blastoffs
        }

    for blastoff in blastoffs:
        warm_up(calls[blastoff.name], problem)
    offloaded = offloaded_since_last_asked()
    if any(offloaded.values()):
        time.sleep(SETTLE_SECONDS)

    # In the first round the device goes first, before OpenBLAS's threads spin again.
    order = sorted(calls, key=lambda name: not offloaded.get(name))
    best: dict[str, float] = {}
    for finished_rounds in range(ROUNDS):
        if finished_rounds >= 2 and min(best.values()) > SLOW_SECONDS / 2:
            break
        for name in order:
            if name not in best or best[name] < max(HOPELESS_SECONDS, 2 * min(best.values())):
                seconds = min(time_calls(calls[name], problem, BURST_CALLS, BURST_SECONDS))
                best[name] = min(seconds, best.get(name, seconds))
        order.reverse()
    offloaded = offloaded_since_last_asked()
    if not offloaded.get("gpu"):  # Mode gpu declined the call, so its time is the CPU's.
        best.pop("gpu", None)
    return Row(describe(problem.case), "gpu" if offloaded["auto"] else "cpu", best)


def print_worst(rows: list[Row], name: str, title: str) -> None:
    if timed := [row for row in rows if name in row.seconds]:
        worst = max(timed, key=lambda row: row.auto_over(name))
        print(f"{title}: {worst.auto_over(name):.2f}, for {worst.call} on the {worst.route}", flush=True)


def compare_routes(ladders: Iterable[list[Case]], cpu: Lapack, blastoffs: list[LoggedBlastoff]) -> None:
    others = [cpu.name, *(blastoff.name for blastoff in blastoffs if blastoff.name != "auto")]

    print_row("call", ["route", "auto", *(title for name in others for title in (name, f"auto/{name}"))])
    all_rows: list[Row] = []
    for cases in ladders:
        rows = []
        for case in cases:
            try:
                row = time_routes(LapackProblem(case), cpu, blastoffs)
            except (AttributeError, ArithmeticError) as error:
                print(describe(case), "FAILED:", error)
                break
            cells = [row.route, f"{row.seconds['auto'] * 1e3:.3f}"]
            for name in others:
                is_timed = name in row.seconds
                cells += [f"{row.seconds[name] * 1e3:.3f}", f"{row.auto_over(name):.2f}"] if is_timed else ["-"] * 2
            print_row(row.call, cells)
            rows.append(row)
        for name in others:
            print_worst(rows, name, f"  worst auto/{name}")
        all_rows += rows
    for name in others:
        print_worst(all_rows, name, f"Worst auto/{name} of all")
    print_worst([row for row in all_rows if row.route == "gpu"], cpu.name, f"Worst offloaded auto/{cpu.name}")
