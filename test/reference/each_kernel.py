"""A few small calls that reach each kernel, for a simulator. Runs under process/programs' layer."""

import sys

import lapack
import level1
import level2
import level3
from harness import free_device_buffers
from scenarios import Scenario, variants


def multiply(p):
    """Ragged, and more than one step deep."""
    return [Scenario(p + "gemm", level3.gemm, (11, 10, 17 if p == "s" else 9))]


def level_3(p):
    return [
        *multiply(p),
        Scenario(p, level3.symm, (9, 3), "LU", (True,)),
        Scenario(p, level3.rank_update, (9, 2), choices=(True, 2)),
        Scenario(p + "gemm_batch", level3.strided_batch, (3, 9, 2), choices=(2,)),
        *triangles(p),
    ]


def triangles(p):
    """More than one strip, and more than one work-group."""
    return [
        Scenario(p + "trmm", level3.trmm, (17, 10), "RUCU"),
        Scenario(p + "trsm", level3.trsm, (19, 3), "LLNN"),
        Scenario(p + "trsm", level3.trsm, (17, 10), "RLTN"),
    ]


def blocks(p):
    """More than one diagonal block, which brings the multiply kernel in."""
    return [
        Scenario(p + "trmm", level3.trmm, (130, 1), "LLNN"),
        Scenario(p + "trsm", level3.trsm, (130, 1), "LUNN"),
    ]


def vectors(p):
    families = [level1.swap, level1.dot, level1.omatcopy, level1.im2col, *level2.FAMILIES]
    solves = [Scenario(p, level2.triangular, (9,), choices=(True, storage)) for storage in "rbp"]
    return [*(Scenario(p, family, (9, 6)) for family in families), *solves]


def factorizations(p):
    """More than one strip, and more rows than a small work-group has items."""
    return [
        *variants(p + "getrf", (21, 9, 1)),
        *variants(p + "getrf", (70, 2, 1), hazard="ties"),
        *variants(p + "potrf", (9, 9, 1)),
        *variants(p + "geqrf", (21, 9, 1)),
    ]


def all_of_lapack(p):
    flags = {"getrs": ["--N", "--C"], "trtri": ["-LNN", "-UNU"], "trtrs": ["-UCN"], "ormqr": ["L-N", "R-N"]}
    flags["ormtr"] = ["LUN", "RLN"]
    return [
        *(scenario for name in lapack.FAMILIES for scenario in variants(p + name, (11, 9, 2), flags.get(name))),
        *(variants(p + name, (11, 9, 2), hazard="singular")[0] for name in ["gesv", "posv", "gels"]),
        *variants(p + "geqrf", (3, 5, 1), hazard="subnormal"),
        *variants(p + "getrf", (3, 5, 1), hazard="subnormal"),
    ]


def tall_strips(p):
    """More rows than the largest work-group has items."""
    return [
        *variants(p + "getrf", (300, 2, 1), hazard="ties"),
        *variants(p + "getrf", (300, 2, 1)),
        *variants(p + "geqrf", (300, 2, 1)),
    ]


def pivoting(p):
    """More columns than work-groups, and more rows than a small work-group has items."""
    return [*variants(p + "geqp3", (21, 9, 1)), *variants(p + "geqp3", (3, 7, 1), hazard="fixed")]


def refinement(p):
    return variants(p + "sgesv", (9, 9, 2))


def reductions(p):
    """More than one strip."""
    return [*variants(p + "syevd", (11, 11), ["NL"]), *variants(p + "gesdd", (11, 11), ["N"])]


def spectra(p):
    """Each triangle and shape, and columns that need no reflector."""
    return [
        *variants(p + "syevd", (7, 7), ["VL"]),
        *variants(p + "syev", (3, 3), ["VU"], hazard="diagonal"),
        *variants(p + "syevr", (5, 5), ["VIU"]),
        *variants(p + "gesdd", (7, 7), ["S"]),
        *variants(p + "gesdd", (6, 3), ["A"]),
        *variants(p + "gesvd", (3, 6), ["SO"], hazard="zero"),
        *variants(p + "gesvd", (1, 1), ["AA"]),
    ]


def reduction_panels(p):
    """More than one panel."""
    return [*variants(p + "syevd", (35, 35), ["NL"]), *variants(p + "gesdd", (35, 35), ["N"])]


def schur_forms(p):
    """The known answers make a sweep."""
    return variants(p + "geev", (5, 5), ["VV"])


def sweeps(p):
    """Several chains of bulges, and several panels and blocks of rows."""
    return variants(p + "geev", (66, 66), ["NV"])


def merges(p):
    """More than the host solves by itself."""
    return [*variants(p + "syevd", (67, 67), ["VU"]), *variants(p + "gesdd", (67, 67), ["S"])]


def pivot_searches(p):
    """Each kind of pivot in each triangle, and more than one strip of L."""
    return [
        *variants(p + "hesv", (11, 11, 2)),
        *variants(p + "sytrf", (6, 6, 1), ["-U"], hazard="singular"),
        *variants(p + "sytri", (9, 9, 1), ["-U"]),
    ]


def pivot_panels(p):
    """More than one panel, with a pivot of order 2 across the edge and without."""
    return [
        *variants(p + "hetrf", (70, 70, 1), ["-U"], hazard="zero diagonal"),
        *variants(p + "sytrf", (70, 70, 1), ["-L"]),
    ]


def estimators(p):
    return [*variants(p + "trcon", (9, 9, 1), ["OL-N", "IU-U"]), *variants(p + "hecon", (9, 9, 1), ["-U"])]


GROUPS = {
    group.__name__: group
    for groups in [
        [multiply, level_3, triangles, blocks, vectors],
        [factorizations, all_of_lapack, tall_strips, pivoting, refinement],
        [pivot_searches, pivot_panels, estimators],
        [reductions, spectra, reduction_panels, merges, schur_forms, sweeps],
    ]
    for group in groups
}


def main(precisions, *groups):
    for precision in precisions:
        for group in groups:
            for scenario in GROUPS[group](precision):
                free_device_buffers()
                assert scenario.run()["route"] == "gpu", scenario


if __name__ == "__main__":
    main(*sys.argv[1:])
