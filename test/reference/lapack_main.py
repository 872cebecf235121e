"""Seeded LAPACK calls against reference LAPACK. process/test_lapack.py judges how they were routed."""

import argparse
import itertools
import signal

import lapack
import numpy as np
import spectra
from scenarios import LAPACK_MODULES, variants
from testkit.calls import Spelling

SECONDS_BEFORE_HANG = 120
SPELLINGS = {
    "all": [Spelling(True, prefix, wide) for prefix in ["", "scipy_"] for wide in [False, True]],
    "plain": [Spelling(True)],
}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--precisions", default="sdcz")
    parser.add_argument("--routines", nargs="+", choices=LAPACK_MODULES, default=lapack.FAMILIES)
    parser.add_argument("--shapes", nargs="+", required=True, help="rows x columns x right-hand sides, as 9x7x2")
    parser.add_argument("--hazards", nargs="+", default=["none"], help="or the name of a group")
    parser.add_argument("--spellings", choices=SPELLINGS, default="all", help="each routine takes them in turn")
    parser.add_argument("--flags", nargs="+", help="as a Scenario has them; by default, every combination")
    parser.add_argument("--stride", type=int, default=1, help="through the flags, starting one later each time")
    options = parser.parse_args()
    np.seterr(all="ignore")

    hazards = [hazard for name in options.hazards for hazard in spectra.GROUPS.get(name, [name])]
    seeds = itertools.count()
    for precision, routine in itertools.product(options.precisions, options.routines):
        spellings = itertools.cycle(SPELLINGS[options.spellings])
        for turn, (shape, hazard) in enumerate(itertools.product(options.shapes, hazards)):
            sizes = tuple(int(size) for size in shape.split("x"))
            scenarios = variants(precision + routine, sizes, options.flags, hazard=hazard)
            for scenario in scenarios[turn % min(options.stride, len(scenarios)) :: options.stride]:
                scenario.spelling, scenario.seed = next(spellings), next(seeds)
                signal.alarm(SECONDS_BEFORE_HANG)
                scenario.run()
    print("finished")  # Reference LAPACK's xerbla ends a process with status 0.


if __name__ == "__main__":
    main()
