"""Reads blastoff's JSON log."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

Record = dict[str, Any]


def parse_records(text: str) -> list[Record]:
    return [json.loads(line) for line in text.splitlines()]


def of_type(kind: str, records: list[Record]) -> list[Record]:
    return [record for record in records if record["type"] == kind]


def print_warning(message: str) -> None:
    """As the library would without a log file."""
    print("blastoff:", message, file=sys.stderr)


class CallLog:
    """A log that is read as it grows."""

    def __init__(self, path: Path, on_warning: Callable[[str], None] = print_warning) -> None:
        self.path = path
        self.on_warning = on_warning
        self.bytes_read = 0
        path.touch()

    def settings(self, level: str = "all") -> dict[str, str]:
        return {"log": level, "log_format": "json", "log_file": str(self.path)}

    def skip_to_end(self) -> None:
        self.bytes_read = self.path.stat().st_size

    def new_calls(self) -> list[Record]:
        """The calls that were logged since the last reading."""
        with self.path.open("rb") as file:
            file.seek(self.bytes_read)
            records = parse_records(file.read().decode())
            self.bytes_read = file.tell()
        for warning in of_type("warning", records):
            self.on_warning(warning["message"])
        return of_type("call", records)
