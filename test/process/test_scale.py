"""Sizes that need a real GPU and 40 GB of host memory. LARGE=1 selects them."""

import os

import pytest

pytestmark = pytest.mark.skipif("LARGE" not in os.environ, reason="set LARGE=1 on a machine with a GPU")

# Small integers, so every sum is exact and can be checked without BLAS.
OPERANDS = """
import numpy as np
def pattern(size, period, kind):
    return (np.arange(size) % period - 1).astype(kind)
def operands(m, n, k, kind):
    x, y, u, v = pattern(m, 7, kind), pattern(k, 3, kind) + 1, pattern(k, 5, kind), pattern(n, 11, kind)
    return np.multiply.outer(x, y), np.multiply.outer(u, v), x * (y * u).sum(), v
def check(m, n, k, kind):
    a, b, left, right = operands(m, n, k, kind)
    c = a @ b
    for top in range(0, m, 512):
        assert np.array_equal(c[top : top + 512], np.multiply.outer(left[top : top + 512], right)), top
"""


@pytest.mark.parametrize(("m", "n", "k"), [(47_000, 64, 47_000), (64, 47_000, 47_000), (47_000, 47_000, 16)])
def test_an_operand_of_more_than_2_to_the_31_elements(python, m, n, k):
    [call] = python(OPERANDS + f"check({m}, {n}, {k}, np.float32)").calls
    assert call["route"] == "gpu"
    assert max(call["bytes_to_device"], call["bytes_from_device"]) > 4 << 31


def test_a_product_ten_times_the_memory_cap(python):
    cap = 150 << 20
    [call] = python(OPERANDS + "check(8192, 8200, 8300, np.float64)", BLASTOFF_DEVICE_MEMORY=cap).calls
    assert call["route"] == "gpu"
    assert 10 * call["device_memory_bytes"] <= 10 * cap < 3 * 8 * 8192**2


def test_a_product_whose_kernels_outlast_its_uploads(python):
    [call] = python(OPERANDS + "check(8200, 8300, 2100, np.float64)").calls
    assert (call["route"], call["bytes_to_device"]) == ("gpu", 8 * 2100 * (8200 + 8300))
