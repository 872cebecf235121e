"""Starts programs in the two ways that users do, with the fixture of the process tests."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "process"))
import conftest

PROGRAMS = Path(__file__).parent / "programs"
INSTALLED = conftest.ROOT / "build/clients"
SYSTEM = conftest.REFERENCE_BLAS.parents[1]
run = conftest.run


def preloaded(run, *command, **variables):
    return run(*command, POCL_MAX_WORK_GROUP_SIZE=1, timeout=300, **variables)


def by_command(run, *command, **variables):
    return preloaded(run, conftest.COMMAND, "run", "--", *command, LD_PRELOAD=None, **variables)


def alone(run, *command, **variables):
    return preloaded(run, *command, LD_PRELOAD=None, **variables)
