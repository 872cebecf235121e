"""What was measured for one case, and how that stands against its limit and its target."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from bench.common.cases import SQUARE_CLASSES
from testkit.log import Record

SQUARE_TARGETS = {2048: 3.5, 1024: 2.0}  # Times the best peer's speed, from each size up.
OTHER_TARGET, LINK_TARGET, LEAST_TARGET_FLOPS = 2.0, 0.7, 20e9


def route_notes(records: list[Record]) -> list[str]:
    reasons = sorted({record["reason"] for record in records if record["route"] != "gpu"})
    return [f"ON THE CPU: {reason}" for reason in reasons] if records else ["NOT IN THE LOG"]


@dataclass
class Result:
    part: str
    routine: str
    shape_class: str
    sizes: list[int]
    options: str
    seconds: float
    right: bool
    device: str = ""
    # The next four are zero where they are not known.
    flops: float = 0.0
    peak_flops: float = 0.0
    link_flops: float = 0.0
    bytes_moved: int = 0
    notes: list[str] = field(default_factory=list)
    peer_seconds: dict[str, float] = field(default_factory=dict)  # A variant follows its peer's name and a slash.
    dropped_peers: list[str] = field(default_factory=list)

    def note_route(self, records: list[Record]) -> None:
        """From the log of the timed calls."""
        self.notes += route_notes(records)
        if records:
            self.bytes_moved = records[-1]["bytes_to_device"] + records[-1]["bytes_from_device"]

    @property
    def shape(self) -> str:
        return "x".join(map(str, self.sizes if len(set(self.sizes)) > 1 else self.sizes[:1]))

    @property
    def rate(self) -> float:
        return self.flops / self.seconds

    @property
    def limit(self) -> float:
        return min(self.peak_flops, self.link_flops)

    @property
    def share_of_limit(self) -> float:
        return self.limit and self.rate / self.limit

    @property
    def share_of_link(self) -> float:
        return self.link_flops and self.rate / self.link_flops

    @property
    def best_peer(self) -> str:
        return min(self.peer_seconds, key=lambda name: self.peer_seconds[name], default="")

    @property
    def ratio(self) -> float:
        return min(self.peer_seconds.values(), default=0.0) / self.seconds

    def peer_rates(self) -> dict[str, float]:
        """Of a peer's variants, the best counts."""
        slowest_first = sorted(self.peer_seconds.items(), key=lambda item: -item[1])
        return {name.partition("/")[0]: self.flops / seconds for name, seconds in slowest_first}

    @property
    def meets_target(self) -> bool | None:
        """None if it has no target, or if that depends on a peer and none was timed."""
        target: float | None = None
        if self.part == "lapack":
            return None
        if self.shape_class in SQUARE_CLASSES:
            target = next((ratio for size, ratio in SQUARE_TARGETS.items() if min(self.sizes) >= size), None)
        elif self.flops >= LEAST_TARGET_FLOPS:
            if self.share_of_link >= LINK_TARGET:
                return self.right
            target = OTHER_TARGET
        return self.right and self.ratio >= target if target and self.peer_seconds else None

    def json_line(self) -> str:
        return json.dumps(asdict(self))


def load_results(files: Iterable[Path]) -> list[Result]:
    """Of a case that was run more than once, the last run counts."""
    results = [Result(**json.loads(line)) for file in files for line in file.read_text().splitlines()]
    return list({(r.part, r.routine, r.shape_class, r.shape, r.options): r for r in results}.values())
