"""Single-precision products. The split kernel must be as accurate as the portable one, which is plain FP32 fma."""

import numpy as np
import pytest

ROUNDING = 2.0**-24
LEAST_SUBNORMAL = 2.0**-149
SIDE = 128

PRODUCTS = """
import numpy as np
given = np.load({given!r})
with np.errstate(all="ignore"):
    np.savez({results!r}, *[given[f"arr_{{i}}"] @ given[f"arr_{{i + 1}}"] for i in range(0, len(given), 2)])
"""


@pytest.fixture
def multiply(python, tmp_path):
    def products(pairs, kernel):
        paths = {name: str(tmp_path / f"{name}.npz") for name in ("given", "results")}
        np.savez(paths["given"], *[matrix for pair in pairs for matrix in pair])
        result = python(PRODUCTS.format(**paths), BLASTOFF_KERNEL=kernel, POCL_MAX_WORK_GROUP_SIZE=1)
        assert (result.routes, result.warnings) == (["gpu"] * len(pairs), [])
        assert {call["kernel"] for call in result.calls} == {"bf16-split" if kernel == "auto" else kernel}
        return list(np.load(paths["results"]).values())

    return products


@pytest.fixture(params=["portable", "auto"], ids=["portable", "split"])
def kernel(request):
    if request.param == "auto":
        request.getfixturevalue("hopper")
    return request.param


def operands(depth):
    """Pairs of a SIDE x depth matrix and a depth x SIDE one, by name."""
    random = np.random.default_rng(depth)

    def between(low, high):
        return random.uniform(low, high, (SIDE, depth))

    def powers(low, high):
        return np.exp2(between(low, high))

    def signs():
        return np.sign(between(-1, 1))

    diagonal = np.arange(SIDE)[:, None] % depth == np.arange(depth)
    pairs = {
        "both signs": (between(-1, 1), between(-1, 1)),
        "one sign": (between(0, 1), between(0, 1)),
        "one binade": (between(1, 2), between(-2, -1)),
        "low parts of one sign": (between(1, 1 + 2**-9), between(1, 1 + 2**-9)),
        "equal terms": (between(0, 1)[:, :1] * np.ones(depth), between(0, 1)[:, :1] * np.ones(depth)),
        "20 binades": (powers(-10, 10), powers(-10, 10)),
        "80 binades": (powers(-40, 40), powers(-40, 40)),
        "every exponent": (powers(-149, 127) * signs(), powers(-149, -16)),
        "least that is split": (powers(-51, -49), powers(-51, -49)),
        "greatest that is split": (powers(58, 60) * signs(), powers(52, 54)),
        "subnormal operand": (powers(-140, -127), powers(20, 30)),
        "subnormal products": (powers(-72, -68), powers(-72, -68)),
        "half zeros": (np.maximum(0, between(-1, 1)), between(0, 1)),
        "diagonal": (between(0, 1) * diagonal, between(0, 1)),
        "dominant diagonal": (between(0, 1) * np.where(diagonal, 1, 1e-4), between(0, 1)),
    }
    return {name: (np.float32(a), np.float32(b).T) for name, (a, b) in pairs.items()}


def errors(result, a, b):
    """Each element's error, in units of one rounding of the sum of its terms' magnitudes."""
    a, b = np.float64(a), np.float64(b)
    return np.abs(result - a @ b) / (ROUNDING * (np.abs(a) @ np.abs(b)) + LEAST_SUBNORMAL)


def cases_of_each_depth():
    return {(name, depth): pair for depth in (40, 128, 300, 5000) for name, pair in operands(depth).items()}


def test_errors_are_within_the_bound(multiply, kernel):
    cases = cases_of_each_depth()
    for ((name, depth), pair), result in zip(cases.items(), multiply(cases.values(), kernel), strict=True):
        assert errors(result, *pair).max() <= depth, name


def test_a_very_deep_product_is_summed_in_slices(multiply, kernel):
    a = np.float32(1 + np.random.default_rng(0).random((6, 400_000)) / 100)
    a[0] = 0.1
    [result] = multiply([(a, a.T.copy())], kernel)
    # A single running sum is out by over 10,000 roundings.
    assert errors(result, a, a.T).max() < 1000


@pytest.mark.usefixtures("hopper")
def test_errors_of_the_split_are_no_larger_than_those_of_fma(multiply):
    cases = cases_of_each_depth()
    pairs = list(cases.values())
    worse = {}
    for (name, depth), pair, split, fma in zip(
        cases, pairs, multiply(pairs, "auto"), multiply(pairs, "portable"), strict=True
    ):
        ours, theirs = errors(split, *pair), errors(fma, *pair)
        if ours.max() > theirs.max() or np.linalg.norm(ours) > np.linalg.norm(theirs):
            worse[name, depth] = (ours.max(), theirs.max(), np.linalg.norm(ours) / np.linalg.norm(theirs))
    assert worse == {}


def test_products_that_fp32_can_hold_are_exact(multiply, kernel):
    random = np.random.default_rng(0)
    dense = np.float32(random.standard_normal((300, 300)))
    permutation = np.eye(300, dtype=np.float32)[random.permutation(300)]
    integers = np.float32(random.integers(-300, 300, (2, 150, 150)))
    # Each operand in turn needs all three parts. Terms cancel in pairs, so every partial sum has under 24 bits.
    wide = np.float32(
        np.repeat(random.integers(2**18, 2**19, (SIDE, 128)), 2, 1) + random.integers(0, 9, (SIDE, 256))
    )
    alternating = np.float32(np.outer(np.resize([1, -1], 256), random.choice([1, 2], SIDE)))
    pairs = [(dense, permutation), (permutation, dense), integers, (wide, alternating), (alternating.T, wide.T)]
    for (a, b), result in zip(pairs, multiply(pairs, kernel), strict=True):
        np.testing.assert_array_equal(result, np.float64(a) @ np.float64(b))


def test_infinities_and_nan_reach_only_their_own_rows_and_columns(multiply, kernel):
    a, b = operands(1000)["one sign"]
    a[3, 500], a[4, 40], a[5, 999], b[700, 7], b[500, 9] = np.inf, -np.inf, np.nan, np.inf, 0
    a[6, 200:264], b[200:264] = np.finfo(np.float32).max, 0.5  # Their sum overflows.
    a[8, 300], b[300] = np.finfo(np.float32).max, 0.25  # Rounding that to BF16 would.
    [result] = multiply([(a, b)], kernel)
    with np.errstate(all="ignore"):
        expected = np.float32((np.float64(a)[:, :, None] * b).sum(1))
    np.testing.assert_allclose(result, expected, rtol=1e-5)
