"""Runs clang-tidy on the files named, with the compile commands in build/lint/.

Nearly all of its time goes on the same system headers, so it first sees each target's files joined into one.
They are pasted in, because some checks skip what is included.
Only a target that draws a complaint is run file by file.
"""

import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path("build/lint").resolve()
JOINED = BUILD / "tidy"


def complaints(file, database):
    process = subprocess.run(["clang-tidy-22", "-p", database, "--quiet", file], capture_output=True, text=True)
    return process.stdout + process.stderr if process.returncode != 0 else None


def join_targets(files):
    """Returns each joined file with those that it holds."""
    targets = defaultdict(list)
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        if Path(entry["file"]).resolve() in files:
            targets[re.search(r"CMakeFiles/(\w+)\.dir/", entry["command"])[1]].append(entry)

    JOINED.mkdir(exist_ok=True)
    parts, commands = {}, []
    for target, entries in targets.items():
        joined, first = JOINED / f"{target}.cpp", entries[0]
        parts[joined] = [Path(entry["file"]).resolve() for entry in entries]
        joined.write_text("\n".join(part.read_text() for part in parts[joined]))
        folders = "".join(f'-iquote "{folder}" ' for folder in {part.parent for part in parts[joined]})
        # One file's locals may shadow another's private names. The compiler checks each file for that.
        command = f'{first["command"].rpartition(" -c ")[0]} -Wno-shadow {folders}-c "{joined}"'
        commands.append(first | {"file": str(joined), "command": command})
    (JOINED / "compile_commands.json").write_text(json.dumps(commands))
    return parts


def main():
    files = {Path(name).resolve() for name in sys.argv[1:]}
    parts = join_targets(files)
    suspects = files.difference(*parts.values())
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        largest_first = sorted(parts, key=lambda file: -file.stat().st_size)
        for joined, text in zip(
            largest_first, pool.map(complaints, largest_first, [JOINED] * len(parts)), strict=True
        ):
            if text is not None:
                print(f"Checking {joined.stem} file by file", flush=True)
                suspects.update(parts[joined])
        found = [
            text for text in pool.map(lambda file: complaints(file, BUILD), sorted(suspects)) if text is not None
        ]
    sys.exit("".join(found) if found else 0)


if __name__ == "__main__":
    main()
