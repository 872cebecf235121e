"""What the resident program measures: the device, its link, and its kernels on data that is already there."""

import json
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.common.cases import Case
from bench.results.result import Result
from testkit.products import THREADS


@dataclass(frozen=True)
class Device:
    name: str
    is_cpu: bool
    position: tuple[int, int]  # The platform's number, and the device's number in that platform.
    link_bytes_per_second: dict[str, float]  # Up, down, and both at once.
    kernels: list[dict[str, Any]]

    def add_limits(self, result: Result, case: Case) -> None:
        precisions = (case.routine[0], "d" if case.routine[0] in "dz" else "s")
        peaks = [kernel["peak_flops"] for kernel in self.kernels if kernel["precision"] in precisions]
        result.device, result.flops, result.peak_flops = self.name, case.flops, max(peaks, default=0.0)
        one_way = max(self.link_bytes_per_second["up"], self.link_bytes_per_second["down"])
        result.link_flops = case.flops / case.link_bytes * one_way

    def describe(self) -> str:
        caveat = "\nThere is no GPU, so this exercises the benchmark and says nothing of speed." * self.is_cpu
        link = ", ".join(f"{rate / 1e9:.1f} {way}" for way, rate in self.link_bytes_per_second.items())
        return f"{self.name}; link in GB/s: {link}; {THREADS} CPUs{caveat}"


def measure_device(build: Path, kernel_sizes: Iterable[int] = ()) -> Device:
    found = json.loads(subprocess.check_output([str(build / "bench/resident"), *map(str, kernel_sizes)]))
    position = found["platform_number"], found["device_number"]
    return Device(found["device"], found["is_cpu"], position, found["link_bytes_per_second"], found["kernels"])
