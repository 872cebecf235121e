"""Level-3 calls whose results are full of rounding error, underflow and overflow, for BLASTOFF_VERIFY=1.

The data have no exact answer, so only the routes are checked: far from overflow, the device's result must be kept.
"""

import itertools
import sys

import level3
import numpy as np
from harness import BLASTOFF, WARNINGS, Case, last_record
from testkit.calls import bind

# The range of the rows' exponents and of the columns', as fractions of the largest.
SCALINGS = {
    "ordinary": ((0, 0), (0, 0)),
    "badly scaled rows": ((-1.05, 0.3), (0, 0)),
    "badly scaled columns": ((0, 0), (-1.05, 0.3)),
    "products underflow": ((-0.6, -0.5), (0, 0)),
    "subnormal": ((-1.05, -1), (0, 0)),
    "products overflow": ((0.45, 0.52), (0, 0)),
    "nearly infinite": ((0.97, 0.99), (0, 0)),
    "anything": ((-0.55, 0.5), (-0.55, 0.5)),
}
MAY_OVERFLOW = {"products overflow", "nearly infinite", "anything"}


class ExtremeCase(Case):
    def __init__(self, seed, precision, scaling):
        super().__init__(seed, precision, [1, 3, 20, 140], False, "none")
        self.scaling = scaling

    def powers(self, fractions, *shape):
        return np.exp2(np.finfo(self.dtype).maxexp * self.rng.uniform(*fractions, shape))

    def values(self, *shape):
        # Terms of one sign round worse, and mixed ones cancel.
        parts = self.rng.uniform(self.pick(-1, 0.5), 1, (2, *shape))
        rows, cols = SCALINGS[self.scaling]
        parts *= self.powers(rows, shape[0], 1) * self.powers(cols, 1, shape[1])
        return (parts[0] + 1j * parts[1] if self.is_complex else parts[0]).astype(self.dtype)

    def solvable(self, order):
        return self.values(order, order)  # As ill-conditioned as it comes.

    def alpha(self, real=False):
        alpha = super().alpha(real)
        return alpha * self.real(self.pick(1, 0.3, self.powers((-0.9, 0.9 * (self.scaling in MAY_OVERFLOW)))))

    def check(self, routine, arguments, make=lambda *arguments: arguments, **_):
        bind(BLASTOFF, routine, make(*arguments), self.spelling, self.row_major)()
        self.record = last_record()


def main(rounds):
    np.seterr(all="ignore")
    families = [level3.gemm, level3.symm, level3.rank_update, level3.trmm, level3.trsm, level3.trsm]
    for seed, (_, scaling, family, precision) in enumerate(
        itertools.product(range(rounds), SCALINGS, families, "sdcz")
    ):
        case = ExtremeCase(seed, precision, scaling)
        family(case)
        description = f"{scaling}, seed {seed}: {case.record}"
        assert not WARNINGS, description
        may_overflow = scaling in MAY_OVERFLOW or family is level3.trsm
        assert case.record["route"] == "gpu" or may_overflow, description


if __name__ == "__main__":
    main(rounds=int(sys.argv[1]))
