"""Seeded random calls against reference BLAS. process/test_reference.py runs this under each setting."""

import argparse
import itertools

import level1
import level2
import level3
import numpy as np
from harness import Case, free_device_buffers, succeed_on_the_device

LEVELS = {1: level1.FAMILIES, 2: level2.FAMILIES, 3: level3.FAMILIES}
CBLAS_ONLY = [*level1.FAMILIES, level3.strided_batch, level3.grouped_batch]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--levels", type=int, nargs="+", default=LEVELS)
    parser.add_argument("--precisions", default="sdcz")
    parser.add_argument("--sizes", type=int, nargs="+", required=True)
    parser.add_argument("--rounds", type=int, required=True)
    parser.add_argument("--route", choices=["gpu", "cpu", "either", "any"], default="gpu")
    parser.add_argument("--hazards", nargs="+", default=["none", "none", "non-finite"])
    parser.add_argument("--fresh-buffers", action="store_true")
    options = parser.parse_args()
    np.seterr(all="ignore")

    families = [family for level in options.levels for family in LEVELS[level]]
    for seed, (turn, family, precision) in enumerate(
        itertools.product(range(options.rounds), families, options.precisions)
    ):
        hazard = options.hazards[turn % len(options.hazards)]
        case = Case(seed, precision, options.sizes, family not in CBLAS_ONLY, hazard)
        if options.fresh_buffers:
            free_device_buffers()
        family(case)
        assert options.route in ("either", "any", case.record["route"]), (
            f"{case.record['reason']}: {case.description}"
        )
        if options.route == "either":
            for _ in range(2):  # One may meet a fault of its own.
                succeed_on_the_device()


if __name__ == "__main__":
    main()
