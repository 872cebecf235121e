"""Small values, long sums, signs and infinities: what the caller's LAPACK gets right, the device must too.

`pytest -rP` shows what share of the badly scaled matrices ran on the device.
"""

import json

import pytest
from conftest import REFERENCE_LAPACK
from reference_runs import WITH_LAPACK, exhaustive, run_reference

TOO_WIDE = "the rows or columns differ too much in size"
# Beyond 32 come a second panel of the reduction, and merges on the device.
SMALL = [2, 3, 5, 12, 24]
LARGE = [40, 70, 100]


@pytest.mark.parametrize(
    ("orders", "seed"),
    [(SMALL, 0), exhaustive(SMALL, 1), exhaustive(SMALL, 2), exhaustive(LARGE, 0)],
    ids=["small", "small again", "small once more", "large"],
)
@pytest.mark.parametrize("scaled", ["variables", "rows", "columns", "both"])
@pytest.mark.parametrize("precision", "sdcz")
def test_badly_scaled_matrices_keep_the_values_that_reference_lapack_keeps(
    run, guards_on, precision, scaled, orders, seed
):
    settings = WITH_LAPACK | guards_on | {"timeout": 3600}
    result = run_reference(
        run, "badly_scaled.py", precision, scaled, "--seed", seed, "--orders", *orders, **settings
    )
    calls = [json.loads(line) for line in result.stdout.splitlines()]
    assert [
        call for call in calls if any(ours > 100 * theirs + 10 for ours, theirs in call["errors"].values())
    ] == []

    declined = [call for call in calls if call["route"] == "cpu"]
    print(f"{len(calls) - len(declined)} of {len(calls)} calls ran on the device")
    assert {call["reason"] for call in declined} <= {TOO_WIDE}
    assert len(declined) < len(calls) / 3


@pytest.fixture
def offloaded(python, guards_on):
    """Runs a script that has NumPy and SciPy's LAPACK, and asserts that it ran those routines on the device."""

    def run_script(script, *routines):
        result = python("import numpy as np\nfrom scipy.linalg import lapack\n" + script, **guards_on)
        calls = [call for call in result.calls if call["reason"] != "a workspace query"]
        assert {(call["routine"], call["route"]) for call in calls if call["routine"] in routines} == {
            (routine, "gpu") for routine in routines
        }

    return run_script


@pytest.mark.parametrize("driver", ["ev", "evd", "evr"])
@pytest.mark.parametrize(("precision", "scale"), [("d", 1e9), ("s", 1e4)])
def test_a_covariance_matrix_with_one_variable_in_large_units(offloaded, precision, scale, driver):
    script = f"""
places = np.arange(300)
# Each is the least eigenvalue of that variable's Schur complement, which is well scaled.
for large, expected in [(0, 0.33334147), (150, 0.33336554), (299, 0.33334147)]:
    d = np.where(places == large, {scale}, 1)
    a = (0.5 ** abs(places[:, None] - places) + 0.25) * np.outer(d, d)
    for lower, vectors in np.ndindex(2, 2):
        least = lapack.{precision}sy{driver}(a, compute_v=vectors, lower=lower)[0][0]
        assert abs(least - expected) < 1e-8 + 30 * np.finfo(least).eps, (large, lower, vectors, least)
"""
    offloaded(script, f"{precision}sy{driver}")


def test_the_small_eigenvalue_of_a_graded_pair(offloaded):
    script = "assert abs(lapack.dsyevd([[1.25e22, 0.75e11], [0.75e11, 1.25]], lower=1)[0][0] - 0.8) < 1e-15"
    offloaded(script, "dsyevd")


def test_the_least_singular_value_of_graded_rows(offloaded):
    # The inverse's norm gives it, and scaling the rows is exact in the inverse.
    script = """
scales = np.exp2(-np.round(np.linspace(0, 73, 200)))
g = np.float32(np.random.default_rng(0).normal(size=(200, 200)))
expected = 1 / np.linalg.norm(np.linalg.inv(np.float64(g)) / scales, 2)
least = lapack.sgesvd(g * scales[:, None], compute_uv=0)[1][-1]
assert abs(least / expected - 1) < 0.01, (least, expected)
"""
    offloaded(script, "sgesvd")


def test_a_singular_value_far_below_every_element(offloaded):
    script = """
for vectors in (0, 1):
    least = lapack.dgesdd(np.eye(200) + 2 * np.eye(200, k=1), compute_uv=vectors)[1][-1]
    assert abs(least / (3 * 2.0**-201) - 1) < 1e-12, least
"""
    offloaded(script, "dgesdd")


@pytest.mark.parametrize("constant", [1, 0.1, 1.1])  # A plain sum of a number that is not a power of two drifts.
def test_a_tall_q_is_orthogonal(offloaded, constant):
    script = f"""
a = np.float32(1 + np.random.default_rng(0).normal(size=(400_000, 6)) / 100)
a[:, 0] = {constant}
factors, tau = lapack.sgeqrf(a)[:2]
q = np.float64(lapack.sorgqr(factors, tau)[0])
error = abs(np.einsum("ki,kj", q, q) - np.eye(6)).max()
assert error < 1e-6, error
"""
    offloaded(script, "sgeqrf", "sorgqr")


def test_singular_vectors_have_the_signs_that_the_cpu_gives(offloaded):
    script = """
for svd in (lapack.dgesdd, lapack.dgesvd):
    u, _, vt, _ = svd(np.diag([3.0, 2, 1]))
    assert (u == np.eye(3)).all() and (vt == np.eye(3)).all()
    for seed, shape in enumerate([(5, 5), (40, 40), (90, 90), (50, 45), (45, 50), (200, 9), (9, 200)] * 2):
        u, _, vt, _ = svd(np.random.default_rng(seed).random(shape), full_matrices=0)
        assert (u[:, 0] < 0).all() and (vt[0] < 0).all(), shape
"""
    offloaded(script, "dgesdd", "dgesvd")


def test_an_infinity_in_a_triangle_spoils_no_more_of_its_inverse_than_on_the_cpu(python, guards_on):
    script = f"""
import ctypes, numpy as np
lapack = ctypes.CDLL("{REFERENCE_LAPACK}", ctypes.RTLD_GLOBAL)
a = np.asfortranarray(np.triu(np.random.default_rng(0).random((150, 150))) + 150 * np.eye(150))
a[3, 140] = np.inf
n, info = (ctypes.byref(ctypes.c_int(value)) for value in (150, 0))
ctypes.CDLL(None).dtrtri_(b"U", b"N", n, a.ctypes, n, info, 1, 1)
assert (~np.isfinite(a)).sum() == 4 * 10
"""
    assert python(script, **guards_on).reasons[-1] == "the input has NaN or infinity"
