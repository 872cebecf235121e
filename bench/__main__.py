"""Runs the command that the first argument names, or else bench.parts."""

import argparse
import importlib
import os
import sys
from pathlib import Path

from testkit.build import BUILD

# Each module has add_options(parser), and main(arguments), which returns the exit status.
COMMANDS = {
    "sweep": "bench.sweep",
    "routes": "bench.level3.routes",
    "lapack": "bench.lapack.command",
    "programs": "bench.programs.command",
    "reuse": "bench.reuse.command",
    "plot": "bench.results.plot",
}

words = sys.argv[1:]
name = words.pop(0) if words and words[0] in COMMANDS else ""
if name not in ("programs", "reuse"):
    os.environ.setdefault("BLASTOFF_REUSE", "off")  # These repeat a call in order to time it with its transfers.
command = importlib.import_module(COMMANDS.get(name, "bench.parts"))  # The others may need absent packages.
parser = argparse.ArgumentParser(prog=f"bench/run {name}".strip(), description=command.__doc__)
if not name:
    *others, last = COMMANDS
    parser.epilog = f"See also `bench/run NAME --help` for {', '.join(others)} and {last}."
if name != "plot":
    parser.add_argument("--build", type=lambda text: Path(text).resolve(), default=BUILD)
parser.set_defaults(error=parser.error)
command.add_options(parser)
sys.exit(command.main(parser.parse_args(words)))
