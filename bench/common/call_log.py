"""blastoff's JSON log, read as it grows."""

import json
import sys
from pathlib import Path
from typing import Any

Record = dict[str, Any]


class CallLog:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.bytes_read = 0
        path.touch()

    def settings(self, level: str = "all") -> dict[str, str]:
        return {"log": level, "log_format": "json", "log_file": str(self.path)}

    def new_calls(self) -> list[Record]:
        """Those since the last time. Warnings are shown, as they would be without a log file."""
        with self.path.open("rb") as file:
            file.seek(self.bytes_read)
            records = [json.loads(line) for line in file]
            self.bytes_read = file.tell()
        for record in records:
            if record["type"] == "warning":
                print("blastoff:", record["message"], file=sys.stderr)
        return [record for record in records if record["type"] == "call"]
