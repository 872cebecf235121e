"""Seeded random calls against reference BLAS. process/test_reference.py runs this under each setting."""

import argparse
import itertools

import level1
import level2
import level3
import numpy as np
from harness import BLASTOFF, LOG, Case, invoke

LEVELS = {1: level1.FAMILIES, 2: level2.FAMILIES, 3: level3.FAMILIES}
CBLAS_ONLY = [*level1.FAMILIES, level3.strided_batch, level3.grouped_batch]


def succeed_on_the_device():
    """A device that fails several times in a row is retired."""
    one = np.ones(1, np.float32)
    for _ in range(2):
        invoke(BLASTOFF, "scopy", None, [1, one, 1, one.copy(), 1])
        LOG.take()


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--levels", type=int, nargs="+", default=LEVELS)
    parser.add_argument("--precisions", default="sdcz")
    parser.add_argument("--sizes", type=int, nargs="+", required=True)
    parser.add_argument("--rounds", type=int, required=True)
    parser.add_argument("--route", choices=["gpu", "cpu", "either"], default="gpu")
    parser.add_argument("--hazards", nargs="+", default=["none", "none", "non-finite"])
    options = parser.parse_args()
    np.seterr(all="ignore")

    families = [family for level in options.levels for family in LEVELS[level]]
    for seed, (turn, family, precision) in enumerate(
        itertools.product(range(options.rounds), families, options.precisions)
    ):
        hazard = options.hazards[turn % len(options.hazards)]
        case = Case(seed, precision, options.sizes, family not in CBLAS_ONLY, hazard)
        family(case)
        assert options.route in ("either", case.record["route"]), f"{case.record['reason']}: {case.description}"
        if options.route == "either":
            succeed_on_the_device()


if __name__ == "__main__":
    main()
