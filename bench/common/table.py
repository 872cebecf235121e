"""The layout that the plain tables share."""

from collections.abc import Iterable


def print_row(call: str, cells: Iterable[str], *notes: str) -> None:
    print(f"{call:<28}" + "".join(f"{cell:>10}" for cell in cells), *notes, sep="  ", flush=True)
