"""Loads blastoff with given settings, in this process or in a child, and finds its peers."""

import ctypes
import os
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
from testkit.calls import FORTRAN, Flag, bind

OPENBLAS = "libopenblas.so.0"
SHIM = "lib/libblastoff.so"  # Within a build.


def variables(settings: dict[str, str]) -> dict[str, str]:
    return {f"BLASTOFF_{name.upper()}": value for name, value in settings.items()}


def preloaded(environment: dict[str, str], build: Path, **settings: str) -> dict[str, str]:
    return environment | variables(settings) | {"LD_PRELOAD": str(build / SHIM)}


def read_settings(library: ctypes.CDLL) -> None:
    """Makes a small call, since blastoff and NVBLAS read their settings at the first."""
    n, plain, one = 8, Flag("trans", "N"), np.float64(1)
    a, b, c = np.ones((3, n, n))
    bind(library, "dgemm", [plain, plain, n, n, n, one, a, n, b, n, one, c, n], FORTRAN)()


def own_blastoff(build: Path, folder: Path, **settings: str) -> ctypes.CDLL:
    """Settings are read once, so each set of them gets a copy of the libraries."""
    shutil.copytree(build / "lib", folder / "lib")
    os.environ.update(variables(settings))
    library = ctypes.CDLL(str(folder / SHIM))
    read_settings(library)
    return library


def cuda_library(name: str) -> Path:
    for folder in ("local/cuda/lib64", "lib/*"):
        if found := sorted(Path("/usr").glob(f"{folder}/lib{name}.so.*")):
            return found[0]
    raise OSError(f"lib{name}.so was not found")


def load_available[T](makers: dict[str, Callable[[], T]], wanted: list[str]) -> list[T]:
    """The wanted peers that are installed. A variant follows its peer's name and a slash."""
    peers = []
    for name, make in makers.items():
        try:
            if name.partition("/")[0] in wanted:
                peers.append(make())
        except Exception as error:  # CuPy has errors of its own for a missing driver or library.
            print(f"Skipping {name}: {error}")
    return peers
