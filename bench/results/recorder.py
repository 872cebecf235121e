"""Prints and saves results as they come, until the time is up."""

import argparse
import math
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from bench.common.cases import Case
from bench.results.report import HEADER, line, print_ranking
from bench.results.result import Result


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--budget", type=float, default=math.inf, metavar="SECONDS", help="then no case is begun")
    parser.add_argument("--output", type=Path, metavar="FILE", help="to append results to, as JSON Lines")


class Recorder:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.started = time.perf_counter()
        self.budget: float = arguments.budget
        self.output: Path | None = arguments.output
        self.results: list[Result] = []
        self.cases_left_out = 0
        self.has_failed = False
        if self.output:
            self.output.touch()  # A bad path should fail before anything is measured.

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self.started

    def within_budget(self, title: str, cases: Iterable[Case]) -> Iterator[Case]:
        print(f"\n{title}\n{HEADER}", flush=True)
        for case in cases:
            if self.elapsed < self.budget:
                yield case
            else:
                self.cases_left_out += 1

    def add(self, result: Result) -> None:
        self.results.append(result)
        print(line(result), flush=True)
        if self.output:
            with self.output.open("a") as file:
                print(result.json_line(), file=file)

    def add_failure(self, message: str) -> None:
        self.has_failed = True
        print("FAILED:", message, flush=True)

    def finish(self) -> int:
        """Returns the exit status."""
        print_ranking(self.results)
        left_out = f", and {self.cases_left_out} more did not fit in the budget" if self.cases_left_out else ""
        print(f"{len(self.results)} cases took {self.elapsed:.0f} s{left_out}.", flush=True)
        return int(self.has_failed or not all(result.right for result in self.results))
