"""Seeded LAPACK calls against reference LAPACK. process/test_lapack.py judges how they were routed."""

import argparse
import itertools
import signal

import lapack
import numpy as np
from harness import Spelling
from scenarios import variants

SECONDS_BEFORE_HANG = 120
SPELLINGS = {
    "all": [Spelling(True, prefix, wide) for prefix in ["", "scipy_"] for wide in [False, True]],
    "plain": [Spelling(True)],
}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--precisions", default="sdcz")
    parser.add_argument("--routines", nargs="+", choices=lapack.FAMILIES, default=lapack.FAMILIES)
    parser.add_argument("--shapes", nargs="+", required=True, help="rows x columns x right-hand sides, as 9x7x2")
    parser.add_argument("--hazards", nargs="+", default=["none"])
    parser.add_argument("--spellings", choices=SPELLINGS, default="all", help="each routine takes them in turn")
    parser.add_argument("--flags", nargs="+", help="side, uplo, trans and diag; by default, every combination")
    options = parser.parse_args()
    np.seterr(all="ignore")

    seeds = itertools.count()
    for precision, routine in itertools.product(options.precisions, options.routines):
        spellings = itertools.cycle(SPELLINGS[options.spellings])
        for shape, hazard in itertools.product(options.shapes, options.hazards):
            sizes = tuple(int(size) for size in shape.split("x"))
            for scenario in variants(precision + routine, sizes, options.flags, hazard=hazard):
                scenario.spelling, scenario.seed = next(spellings), next(seeds)
                signal.alarm(SECONDS_BEFORE_HANG)
                scenario.run()


if __name__ == "__main__":
    main()
