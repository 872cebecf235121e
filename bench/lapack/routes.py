"""How well mode auto chooses for LAPACK, against the CPU alone, over a ladder of sizes."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from bench.common.cases import Case
from bench.common.table import print_row
from bench.common.timing import SETTLE_SECONDS, SLOW_SECONDS
from bench.lapack.contenders import Lapack, LoggedBlastoff, time_calls, warm_up
from bench.lapack.problems import LapackProblem, describe

ROUNDS = 4
BURST_CALLS, BURST_SECONDS = 12, 0.008
# Once a route is this slow, and twice as slow as another, timing it again would change nothing.
HOPELESS_SECONDS = 0.05
# A CPU call this slow bounds those at larger sizes, which can take minutes, once auto beats it on the device.
CPU_PATIENCE_SECONDS = 2.0


@dataclass
class Row:
    call: str
    route: str
    seconds: dict[str, float]
    lower_bounds: dict[str, float]  # For the routes that were too slow to time.

    def auto_over(self, name: str) -> float:
        return self.seconds["auto"] / self.seconds[name]

    def cells(self, name: str) -> list[str]:
        if name in self.seconds:
            return [f"{self.seconds[name] * 1e3:.3f}", f"{self.auto_over(name):.2f}"]
        if bound := self.lower_bounds.get(name):
            return [f">{bound * 1e3:.0f}", f"<{self.seconds['auto'] / bound:.2f}"]
        return ["-", "-"]


def ladder(largest: int) -> list[int]:
    """64, 96, 128, 192 and so on."""
    return [size for power in range(largest.bit_length()) for size in (64 << power, 96 << power) if size <= largest]


def cpu_lower_bound(smaller: Row | None, cpu_name: str, auto_seconds: float, auto_offloaded: bool) -> float | None:
    """The CPU's last time, if that is to stand in for timing it at this size."""
    if smaller is None:
        return None
    if cpu_name in smaller.lower_bounds:
        return smaller.lower_bounds[cpu_name]
    last = smaller.seconds[cpu_name]
    return last if last > CPU_PATIENCE_SECONDS and auto_offloaded and auto_seconds < last else None


def time_routes(problem: LapackProblem, cpu: Lapack, blastoffs: list[LoggedBlastoff], smaller: Row | None) -> Row:
    """The machine's speed drifts, so the routes take turns, forwards and then backwards."""
    calls = {contender.name: contender.bind(problem) for contender in [*blastoffs, cpu]}

    def offloaded_since_last_asked() -> set[str]:
        return {
            blastoff.name
            for blastoff in blastoffs
            if any(record["route"] == "gpu" for record in blastoff.new_records(problem))
        }

    for blastoff in blastoffs:
        warm_up(calls[blastoff.name], problem)
    offloaded = offloaded_since_last_asked()
    if offloaded:
        time.sleep(SETTLE_SECONDS)

    # In the first round the device goes first, before OpenBLAS's threads spin again.
    order = sorted(calls, key=lambda name: name not in offloaded)
    offloaded = set()
    best: dict[str, float] = {}
    lower_bounds: dict[str, float] = {}
    for finished_rounds in range(ROUNDS):
        if finished_rounds >= 2 and min(best.values()) > SLOW_SECONDS / 2:
            break
        for name in order:
            if name == cpu.name and finished_rounds == 0:  # It comes last, so auto has been timed.
                offloaded = offloaded_since_last_asked()
                if bound := cpu_lower_bound(smaller, name, best["auto"], "auto" in offloaded):
                    lower_bounds[name] = bound
            if name in lower_bounds:
                continue
            if name not in best or best[name] < max(HOPELESS_SECONDS, 2 * min(best.values())):
                seconds = min(time_calls(calls[name], problem, BURST_CALLS, BURST_SECONDS))
                best[name] = min(seconds, best.get(name, seconds))
        order.reverse()
    offloaded |= offloaded_since_last_asked()
    if "gpu" not in offloaded:  # Mode gpu declined the call, so its time is the CPU's.
        best.pop("gpu", None)
    return Row(describe(problem.case), "gpu" if "auto" in offloaded else "cpu", best, lower_bounds)


def print_worst(rows: list[Row], name: str, title: str) -> None:
    if timed := [row for row in rows if name in row.seconds]:
        worst = max(timed, key=lambda row: row.auto_over(name))
        print(f"{title}: {worst.auto_over(name):.2f}, for {worst.call} on the {worst.route}", flush=True)


def compare_routes(ladders: Iterable[list[Case]], cpu: Lapack, blastoffs: list[LoggedBlastoff]) -> None:
    others = [cpu.name, *(blastoff.name for blastoff in blastoffs if blastoff.name != "auto")]

    print_row("call", ["route", "auto", *(title for name in others for title in (name, f"auto/{name}"))])
    all_rows: list[Row] = []
    for cases in ladders:
        rows: list[Row] = []
        for case in cases:
            try:
                row = time_routes(LapackProblem(case), cpu, blastoffs, rows[-1] if rows else None)
            except (AttributeError, ArithmeticError) as error:
                print(describe(case), "FAILED:", error)
                break
            cells = [row.route, f"{row.seconds['auto'] * 1e3:.3f}"]
            for name in others:
                cells += row.cells(name)
            print_row(row.call, cells)
            rows.append(row)
        for name in others:
            print_worst(rows, name, f"  worst auto/{name}")
        all_rows += rows
    for name in others:
        print_worst(all_rows, name, f"Worst auto/{name} of all")
    print_worst([row for row in all_rows if row.route == "gpu"], cpu.name, f"Worst offloaded auto/{cpu.name}")
