"""The sweep's level-3 cases. Each depends only on the seed, its routine and its shape class."""

import math
import random
from dataclasses import replace

from bench.common.cases import INTERFACES, SQUARE_CLASSES, Case

SHAPE_CLASSES = [*SQUARE_CLASSES, "tall", "wide", "flat", "deep"]
ODD_SIZES = (2049, 7000)
SMALL_EXTENTS = (64, 1024)
FLOPS = (20e9, 200e9)
MOST_BYTES = 2e9
LEAST_ASPECT = 8


def log_uniform(generator: random.Random, low: float, high: float) -> float:
    return low * math.pow(high / low, generator.random())


def draw_options(generator: random.Random, case: Case) -> Case:
    beta, fresh_output = generator.choice([(0.0, False), (0.0, True), (1.0, False), (0.5, False)])
    return replace(
        case,
        transposes="".join(generator.choices("NTC" if case.dtype.kind == "c" else "NT", k=2)),
        side=generator.choice("LR"),
        uplo=generator.choice("LU"),
        diagonal=generator.choice("NU"),
        alpha=generator.choice([1.0, -1.0, 0.7]),
        beta=beta,
        fresh_output=fresh_output,
    )


def draw_odd(generator: random.Random, case: Case) -> Case:
    low, high = ODD_SIZES
    size = log_uniform(generator, low, high / 1.1)
    m, n, k = (int(size * generator.uniform(1, 1.1)) | 1 for _ in range(3))
    return replace(case, m=m, n=n, k=k)


def large_extents(case: Case) -> str:
    """The names of the extents that are large in the shape class, or none if the routine has no such shape."""
    if case.sided:  # k is the order of A. So a small k is tall or wide, and deep is a large A with a thin B.
        return {"tall": "m", "wide": "n", "deep": "m" if case.side == "L" else "n"}.get(case.shape_class, "")
    if case.triangular_output:
        return {"flat": "n", "deep": "k"}.get(case.shape_class, "")
    return {"tall": "m", "wide": "n", "flat": "mn", "deep": "k"}[case.shape_class]


def draw_oblong(generator: random.Random, case: Case) -> Case:
    case = replace(case, side={"tall": "R", "wide": "L"}.get(case.shape_class, case.side))
    while True:
        large = log_uniform(generator, SMALL_EXTENTS[1], 1e7)
        m, n, k = (
            round(large * generator.uniform(1, 1.5))
            if name in large_extents(case)
            else round(log_uniform(generator, *SMALL_EXTENTS))
            for name in "mnk"
        )
        drawn = replace(case, m=m, n=n, k=k)
        small = max((extent for extent in drawn.extents if extent <= SMALL_EXTENTS[1]), default=0)
        if FLOPS[0] <= drawn.flops <= FLOPS[1] and drawn.data_bytes <= MOST_BYTES and large >= LEAST_ASPECT * small:
            return drawn


def draw(seed: int, routine: str, shape_class: str, sizes: list[int]) -> list[Case]:
    generator = random.Random(f"{seed} {routine} {shape_class}")
    case = Case(routine, 0, 0, 0, interface=generator.choice(INTERFACES), shape_class=shape_class)
    if shape_class == "square":
        return [replace(case, m=size, n=size, k=size) for size in sizes]
    case = draw_options(generator, case)
    if shape_class == "odd":
        return [draw_odd(generator, case)]
    return [draw_oblong(generator, case)] if large_extents(case) else []


def level_3_cases(seed: int, routines: list[str], shape_classes: list[str], sizes: list[int]) -> list[Case]:
    """A routine's squares come first and by size, since each says which peers are worth timing at the next."""
    return [
        case
        for routine in routines
        for case in sorted(
            (case for name in shape_classes for case in draw(seed, routine, name, sizes)),
            key=lambda case: case.flops if case.shape_class in SQUARE_CLASSES else math.inf,
        )
    ]


def shrunk(case: Case, divisor: int) -> Case:
    """Square sizes are the user's choice, and stay."""
    m, n, k = (max(size // divisor, 1) for size in (case.m, case.n, case.k))
    return case if case.shape_class == "square" else replace(case, m=m, n=n, k=k)
