"""LAPACK's contract, which test/reference checks call by call, its routes, and the libraries that call it."""

import functools

import pytest
from conftest import REFERENCE_BLAS, REFERENCE_LAPACK, numbers
from lapack_scripts import MATRICES, WIDTHS, fortran_calls
from reference_runs import (
    FINISHED_BY_CPU,
    LAPACK_ROUTINES,
    ON_DEVICE,
    ONE_WORK_ITEM,
    ONLY_IF_EXHAUSTIVE,
    SOME_PRECISIONS,
    WITH_LAPACK,
    check_lapack,
    every_spelling,
    exhaustive,
    lapack_names,
    run_reference,
)

FACTORIZATIONS = ["getrf", "gesv", "potrf", "posv", "geqrf", "gels"]
INVERSES = ["getri", "potri", "trtri"]
QR = ["geqrf", "orgqr", "ormqr", "gels"]
TRIDIAGONAL = ["sytrd", "ormtr"]
SOME_SHAPES = ["1x1x1", "9x7x3", "19x33x2"]
ONE_PANEL_MORE = "140x130x2"
# The first tests go the other way, so two workers with an empty cache compile different kernels.
ALL_PRECISIONS = "zcds"
# One complex and one real, where all four take too long.


def all_but(*routines):
    return [routine for routine in LAPACK_ROUTINES if routine not in routines]


@pytest.fixture
def check(run):
    return functools.partial(check_lapack, run, precisions=ALL_PRECISIONS)


@pytest.mark.parametrize("precision", "sdcz")
def test_small_calls_in_every_spelling(check, precision):
    result = check(
        ["1x1x1", "7x7x1", "8x8x8", "9x9x2", "17x9x20", "9x17x3", "33x1x2", "1x33x2"], precisions=precision
    )
    assert {call["symbol"] for call in result.calls} == every_spelling(lapack_names(precision))


@pytest.mark.parametrize("precision", ["z", "s", exhaustive("c"), exhaustive("d")])
def test_several_panels(check, precision):
    check(["128x128x1", "300x129x9", "129x300x130"], precisions=precision)


@pytest.mark.parametrize("precisions", ["d", exhaustive("zcs")])
def test_several_blocks_of_reflectors(check, precisions):
    check(["530x520x3"], precisions=precisions)


@SOME_PRECISIONS
def test_several_blocks_of_right_hand_sides(check, precisions):
    check(
        ["11x9x4100"], routines=["getrs", "gesv", "potrs", "posv", "trtrs", "ormqr", "gels"], precisions=precisions
    )
    check(["11x9x4100"], routines=["ormtr"], precisions=precisions)


@SOME_PRECISIONS
def test_tall_and_wide(check, precisions):
    check(["5000x9x2", "9x5000x2"], routines=["getrf", *QR], precisions=precisions)


@SOME_PRECISIONS
def test_tall_panels_are_shared_among_work_groups(check, precisions):
    hazards = ["zero tau", "singular", "ill-conditioned", "large", "small", "huge", "subnormal"]
    check(["4100x17x1"], routines=["geqrf"], hazards=hazards, precisions=precisions)
    check(["4230x140x1"], routines=["geqrf"], precisions=precisions[-1])


@ONLY_IF_EXHAUSTIVE  # PoCL compiles everything again, and test_oclgrind.py has such work-groups.
@pytest.mark.parametrize("precision", "sdcz")
def test_with_the_largest_work_groups(check, precision):
    settings = {"precisions": precision, "POCL_MAX_WORK_GROUP_SIZE": None}
    check(["9x7x3", "600x130x9"], **settings)
    check(["2100x20x1"], routines=["getrf"], hazards=["ties"], **settings)
    check(["4230x140x1"], routines=["geqrf"], **settings)


def test_the_pivot_is_the_first_of_the_largest(check):
    check(["9x9x1", "40x9x1", "9x20x1", "700x130x1"], routines=["getrf"], hazards=["ties"])


def test_ill_conditioned_matrices_have_small_residuals(check):
    check(["9x7x3", "40x70x2", ONE_PANEL_MORE], routines=[*FACTORIZATIONS, "sytrd"], hazards=["ill-conditioned"])


def test_singular_and_indefinite_matrices_are_reported_from_the_device(check):
    check(["9x7x3", "19x33x2", "210x200x2"], routines=FACTORIZATIONS, hazards=["singular"])
    check(["1x1x1"], routines=["getrf", "gesv", "potrf", "posv", "geqrf"], hazards=["singular"])


def test_zeros_on_a_unit_diagonal_do_not_count(check):
    check(SOME_SHAPES, "--flags", "LLNU", "LUNU", routines=["trtri", "trtrs"], hazards=["singular"])


def test_a_triangle_with_zeros_on_its_diagonal_still_has_a_product(check):
    check(SOME_SHAPES, routines=["lauum"], hazards=["singular"])


def test_reflectors_may_be_the_identity(check):
    check([*SOME_SHAPES, ONE_PANEL_MORE], routines=QR, hazards=["zero tau"])
    check(SOME_SHAPES, routines=["geqrf", "orgqr", "ormqr"], hazards=["zero"])
    check([*SOME_SHAPES, ONE_PANEL_MORE], routines=TRIDIAGONAL, hazards=["zero tau", "zero"])


def test_scales_whose_squares_are_out_of_range(check):
    check(SOME_SHAPES, hazards=["large", "small"])


def test_scales_near_overflow(check):
    check(SOME_SHAPES, routines=all_but("gels"), hazards=["huge"])


def test_subnormal_matrices(check):
    # Their inverses overflow.
    check(SOME_SHAPES, routines=all_but("gels", *INVERSES), hazards=["subnormal"])


def test_nan_spreads_and_pivots_stay_in_range(check):
    routines = all_but("potrf", "posv", "lauum", *INVERSES, *QR, *TRIDIAGONAL)
    check([*SOME_SHAPES, "33x33x2"], routines=routines, hazards=["NaN"])


@pytest.mark.parametrize(
    ("routines", "hazards", "reason"),
    [
        ([*INVERSES, "trtrs"], ["singular"], "the matrix is singular"),
        (["potrf", "posv"], ["NaN"], "a pivot is NaN"),
        ([*INVERSES, "orgqr", "ormqr"], ["NaN"], "the input has NaN or infinity"),
        (["lauum", *TRIDIAGONAL], ["NaN", "infinity"], "the input has NaN or infinity"),
        (["ormtr"], ["NaN in tau", "infinity in tau"], "the input has NaN or infinity"),
        (["gels"], ["huge", "subnormal", "zero", "huge B"], "the input needs scaling"),
    ],
    ids=["singular", "NaN", "NaN in blocks", "not finite", "tau not finite", "scaling"],
)
@SOME_PRECISIONS
def test_what_the_cpu_must_do(check, routines, hazards, reason, precisions):
    shapes = ["9x7x3", "19x33x2", "128x127x2"]
    options = ["--flags", "LLNN", "LUNN"]
    check(shapes, *options, routines=routines, hazards=hazards, reason=reason, precisions=precisions)


def test_a_nan_pivot_in_a_later_panel_is_left_to_the_cpu_too(run):
    options = ["--routines", "potrf", "posv", "--hazards", "NaN", "--shapes", "300x300x2", "--spellings", "plain"]
    result = run_reference(run, "lapack_main.py", *options, **WITH_LAPACK, **ONE_WORK_ITEM)
    assert set(result.reasons) - {"a pivot is NaN"} == {FINISHED_BY_CPU}
    assert result.warnings == []


@pytest.mark.parametrize(
    ("shape", "settings", "reason"),
    [
        ("0x0x2", {}, "no work for a device"),
        ("130x129x2", {"BLASTOFF_DEVICE_MEMORY": "32KiB"}, "it does not fit in the device's memory"),
        ("9x7x3", {"BLASTOFF_VERIFY": 1}, "LAPACK results cannot be verified"),
        ("9x7x3", {"BLASTOFF_MODE": "cpu"}, "mode is cpu"),
    ],
    ids=["empty", "too large", "verify", "cpu"],
)
@SOME_PRECISIONS
def test_every_routine_is_forwarded_intact(check, shape, settings, reason, precisions):
    check([shape], reason=reason, precisions=precisions, **settings)


def test_a_qr_with_nan_is_left_to_the_cpu_from_that_panel_on(run):
    options = [
        "--routines",
        "geqrf",
        "--hazards",
        "NaN",
        "--shapes",
        *SOME_SHAPES,
        "33x33x2",
        "--spellings",
        "plain",
    ]
    result = run_reference(run, "lapack_main.py", *options, **WITH_LAPACK, **ONE_WORK_ITEM)
    assert set(result.reasons) - {FINISHED_BY_CPU} == {"the input has NaN or infinity"}


def test_least_squares_with_nan_returns(run):
    options = [
        "--routines",
        "gels",
        "--flags",
        "LLN",
        "--hazards",
        "NaN",
        "--shapes",
        *SOME_SHAPES,
        "--spellings",
        "plain",
    ]
    result = run_reference(run, "lapack_main.py", *options, **WITH_LAPACK, **ONE_WORK_ITEM)
    assert len(result.calls) == 4 * len(SOME_SHAPES)
    assert set(result.reasons) <= {ON_DEVICE, "the input needs scaling"}


def test_a_driver_without_right_hand_sides_still_factorizes(run):
    options = ["--routines", "gesv", "posv", "--shapes", "9x9x0", "--spellings", "plain"]
    result = run_reference(run, "lapack_main.py", *options, **WITH_LAPACK, **ONE_WORK_ITEM)
    assert {call["routine"] for call in result.calls} == lapack_names(routines=["gesv", "posv"])


def lapack_calls(result):
    return [call for call in result.calls if call["routine"] in lapack_names()]


def outcomes(result):
    return [(call["routine"], call["reason"]) for call in lapack_calls(result)]


def on_the_device(result):
    return {call["routine"] for call in lapack_calls(result) if call["route"] == "gpu"}


@WIDTHS
def test_plain_names_take_the_width_of_the_callers_library(python, library, integer):
    script = """
n, b, lwork = 20, a[:, 140:], 150
a[:n, :n] += np.eye(n)[::-1] * 20
definite = np.einsum("ki,kj", a[:, :n], a[:, :n]).copy("F")
factor, tall, pivots[:] = definite.copy("F"), a[:, 50:70].copy("F"), -1
for name, *arguments in [
    ("gesv", n, 2, a.copy("F"), 150, pivots, b, 150),
    ("getrf", n, n, a, 150, pivots),
    ("getrs", b"T", n, 2, a, 150, pivots, b, 150),
    ("getri", n, a, 150, pivots, work, lwork),
    ("posv", b"U", n, 2, definite, n, b, 150),
    ("potrf", b"L", n, factor, n),
    ("potrs", b"L", n, 2, factor, n, b, 150),
    ("potri", b"L", n, factor, n),
    ("trtri", b"U", b"N", n, definite, n),
    ("trtrs", b"U", b"N", b"N", n, 2, definite, n, b, 150),
    ("gels", b"N", 30, n, 2, tall.copy("F"), 150, b, 150, work, lwork),
    ("geqrf", 30, n, tall, 150, tau, work, lwork),
    ("ormqr", b"L", b"T", 30, 2, n, tall, 150, tau, b, 150, work, lwork),
    ("orgqr", 30, n, n, tall, 150, tau, work, lwork),
    ("lauum", b"L", n, factor, n),
    ("sytrd", b"U", n, definite, n, b[:, 1], b[:, 0], tau, work, lwork),
    ("ormtr", b"L", b"U", b"T", n, 2, definite, n, tau, b, 150, work, lwork),
    ("getrf", n, n, np.zeros((n, n)), n, pivots),
    ("potrf", b"U", n, -np.eye(n), n),
]:
    print(call(f"d{name}_", *arguments), *pivots[: n + 1], *b[:n, 0], *a[0, :n], *factor[:, 0], *tall[0])
"""
    script = fortran_calls(library, integer) + script
    result = python(script, **ONE_WORK_ITEM)
    assert numbers(result) == pytest.approx(numbers(python(script, LD_PRELOAD=None)), rel=1e-8)
    assert result.routes == ["gpu"] * 19
    assert on_the_device(result) == lapack_names("d")


@WIDTHS
def test_workspace_queries_get_the_cpus_answer(python, library, integer):
    script = (
        fortran_calls(library, integer)
        + """
before = a.copy()
print(call("dgetri_", 150, a, 150, pivots, work, -1), work[0])
print(call("dgeqrf_", 150, 99, a, 150, tau, work, -1), work[0])
print(call("dorgqr_", 150, 99, 9, a, 150, tau, work, -1), work[0])
print(call("dormqr_", b"L", b"T", 150, 99, 9, a, 150, tau, a, 150, work, -1), work[0])
print(call("dgels_", b"N", 150, 99, 9, a, 150, a, 150, work, -1), work[0])
print(call("dsytrd_", b"L", 150, a, 150, tau, tau, tau, work, -1), work[0])
print(call("dormtr_", b"R", b"U", b"T", 99, 150, a, 150, tau, a, 150, work, -1), work[0])
assert (a == before).all()
"""
    )
    result = python(script)
    assert result.stdout == python(script, LD_PRELOAD=None).stdout
    names = lapack_names("d", ["getri", *QR, *TRIDIAGONAL])
    assert set(outcomes(result)) == {(name, "a workspace query") for name in names}


def test_a_call_on_the_device_leaves_the_workspace_that_a_query_asks_for(python):
    script = """
n, b = 20, a[:, 140:]
pivots[:] = np.arange(1, 151)
for name, *arguments in [
    ("getri", n, a, 150, pivots),
    ("gels", b"N", 30, n, 2, a, 150, b, 150),
    ("geqrf", 30, n, a, 150, tau),
    ("ormqr", b"L", b"T", 30, 2, n, a, 150, tau, b, 150),
    ("orgqr", 30, n, n, a, 150, tau),
    ("sytrd", b"L", n, a, 150, b[:, 2], b[:, 3], tau),
    ("ormtr", b"L", b"L", b"T", n, 2, a, 150, tau, b, 150),
]:
    assert call(f"d{name}_", *arguments, work, -1) == 0
    optimal, work[0] = work[0], 0
    assert call(f"d{name}_", *arguments, work, 150) == 0
    assert work[0] == optimal, (name, work[0], optimal)
"""
    result = python(fortran_calls("libopenblas.so.0", "i4") + script, **ONE_WORK_ITEM)
    assert result.reasons == ["a workspace query", ON_DEVICE] * 7


def test_a_q_of_order_zero_or_one_is_no_work(python):
    script = """
before = a.copy()
for side, m, n in [(b"L", 0, 9), (b"R", 9, 0), (b"L", 1, 9), (b"R", 9, 1)]:
    assert call("dormtr_", side, b"U", b"N", m, n, a, 150, tau, a[:, 50:], 150, work, 150) == 0
assert (a == before).all()
"""
    assert python(fortran_calls("libopenblas.so.0", "i4") + script).reasons == ["no work for a device"] * 4


@WIDTHS
def test_invalid_arguments_reach_xerbla_and_offloading_goes_on(python, library, integer):
    script = (
        fortran_calls(library, integer)
        + """
assert call("dgetrf_", 150, 150, a, 149, pivots) == -4
assert call("dpotrf_", b"X", 150, a, 150) == -1
assert call("dgeqrf_", 150, 150, a, 150, tau, work, 149) == -7
assert call("dorgqr_", 9, 10, 9, a, 150, tau, work, 150) == -2
assert call("dormqr_", b"L", b"C", 9, 9, 9, a, 150, tau, a, 150, work, 150) == -2
assert call("dlauum_", b"U", 150, a, 149) == -4
assert call("dsytrd_", b"L", 9, a, 150, tau, tau, tau, work, 0) == -9
assert call("dormtr_", b"L", b"U", b"C", 9, 9, a, 150, tau, a, 150, work, 150) == -3
assert call("dormtr_", b"R", b"U", b"N", 5, 9, a, 8, tau, a, 150, work, 150) == -7
assert call("dormtr_", b"L", b"L", b"N", 5, 9, a, 150, tau, a, 150, work, 8) == -12
assert call("dgetrf_", 9, 9, a, 150, pivots) == 0
"""
    )
    result = python(script, **ONE_WORK_ITEM)
    assert result.stdout == python(script, LD_PRELOAD=None).stdout
    assert result.stdout.count("illegal value") == 10
    assert result.reasons == ["invalid arguments"] * 10 + [ON_DEVICE]


@pytest.mark.parametrize(
    ("library", "integer", "chosen"),
    [("libopenblas.so.0", "i4", REFERENCE_BLAS), ("libopenblas64.so.0", "i8", REFERENCE_LAPACK)],
    ids=["no LAPACK", "another width"],
)
def test_an_unsuitable_cpu_blas_leaves_the_callers_own_lapack(python, library, integer, chosen):
    script = fortran_calls(library, integer) + "print(call('dgetrf_', 150, 150, a, 150, pivots), *pivots, *a[-1])"
    result = python(script, BLASTOFF_MODE="cpu", BLASTOFF_CPU_BLAS=chosen)
    assert result.stdout == python(script, LD_PRELOAD=None).stdout
    assert outcomes(result) == [("dgetrf", "mode is cpu")]


SOLVE_ON_REFERENCE_LAPACK = (
    fortran_calls(REFERENCE_LAPACK, "i4")
    + """
b = a.sum(1)
assert call("dgesv_", 150, 1, a, 150, pivots, b, 150) == 0 and np.allclose(b, 1)
"""
)


def test_the_calls_that_a_forwarded_one_makes_are_routed_by_themselves(python):
    settings = {"BLASTOFF_MODE": None, "BLASTOFF_THRESHOLD": 10_000, "BLASTOFF_THRESHOLD_DGETRF": 10}
    result = python(SOLVE_ON_REFERENCE_LAPACK, BLASTOFF_DEVICE="pocl", **settings, **ONE_WORK_ITEM)
    routes = {call["routine"]: call["route"] for call in result.calls}
    assert routes == {"dgesv": "cpu", "dgetrf": "gpu", "dgetrs": "cpu", "dtrsm": "cpu"}


@pytest.mark.parametrize(("level", "offloaded"), [("'lapack'", {"dgesv"}), (3, {"dgemm", "dtrsm"})])
def test_lapack_is_a_level_of_its_own_in_a_policy(python, tmp_path, level, offloaded):
    (tmp_path / "p.toml").write_text(f"mode = 'cpu'\n[[rule]]\nlevel = {level}\nroute = 'gpu'")
    settings = {"BLASTOFF_MODE": None, "BLASTOFF_POLICY": tmp_path / "p.toml", "BLASTOFF_DEVICE": "pocl"}
    result = python(SOLVE_ON_REFERENCE_LAPACK, **settings, **ONE_WORK_ITEM)
    assert {call["routine"] for call in result.calls if call["route"] == "gpu"} == offloaded


def test_lapacke_reaches_the_device_in_both_layouts(python):
    script = """
import ctypes, numpy as np
lapacke, rng = ctypes.CDLL("liblapacke.so.3"), np.random.default_rng(0)
at, letter = lambda x: ctypes.c_void_p(x.ctypes.data), lambda text: ctypes.c_char(text.encode())
for layout, order in [(101, "C"), (102, "F")]:
    ld = lambda x: x.shape[order == "C"]
    tall, x = rng.normal(size=(50, 20)), rng.normal(size=(20, 3))
    for name, matrix in [("dgesv", tall[:20]), ("dposv", np.einsum("ki,kj", tall, tall)), ("dgels", tall)]:
        a, b, pivots = np.array(matrix, order=order), np.einsum("ij,jk", matrix, x).copy(order), np.zeros(20, "i4")
        first = {"dgesv": [], "dposv": [letter("U")], "dgels": [letter("N"), 50]}[name]
        middle = [at(pivots)] * (name == "dgesv")
        assert lapacke["LAPACKE_" + name](layout, *first, 20, 3, at(a), ld(a), *middle, at(b), ld(b)) == 0
        assert np.allclose(b[:20], x), name
"""
    calls = [outcome for outcome in outcomes(python(script, **ONE_WORK_ITEM)) if outcome[1] != "a workspace query"]
    assert calls == [("dgesv", ON_DEVICE), ("dposv", ON_DEVICE), ("dgels", ON_DEVICE)] * 2


def assert_only_queries_stayed_on_the_cpu(result):
    assert {reason for _, reason in outcomes(result)} == {ON_DEVICE, "a workspace query"}


@pytest.mark.parametrize(("precision", "kind"), [("d", "d"), ("z", "D")])
def test_numpy(python, precision, kind):
    script = """
assert_close(np.linalg.solve(square, times(square, x)), x)
assert_close(times(square, np.linalg.inv(square)), identity)
assert_close(np.linalg.slogdet(definite)[1], 2 * np.log(np.linalg.cholesky(definite).diagonal()).sum())
upper = np.linalg.cholesky(definite, upper=True)
assert_close(times(upper.conj().T, upper), definite)
for mode in ["reduced", "complete"]:
    q, r = np.linalg.qr(tall, mode)
    assert_close(times(q, r), tall)
    assert_close(times(q.conj().T, q), np.eye(len(r)))
pytest.raises(np.linalg.LinAlgError, np.linalg.inv, square * np.arange(140))
pytest.raises(np.linalg.LinAlgError, np.linalg.cholesky, -definite)
"""
    result = python(f"KIND = '{kind}'" + MATRICES + script, **ONE_WORK_ITEM)
    assert on_the_device(result) == lapack_names(precision, ["gesv", "getrf", "potrf", "geqrf", "orgqr"])
    assert_only_queries_stayed_on_the_cpu(result)


@pytest.mark.parametrize(("precision", "kind"), [("s", "f"), ("z", "D")])
def test_scipy(python, precision, kind):
    script = """
from scipy import linalg
gesv, posv, getri, potri, trtri, gels = linalg.get_lapack_funcs("gesv posv getri potri trtri gels".split(), [x])
for matrix, structure in [(square, "gen"), (definite, "pos")]:
    assert_close(linalg.solve(matrix, times(matrix, x), assume_a=structure), x)
assert_close(times(square, linalg.inv(square)), identity)
assert_close(linalg.lu_solve(linalg.lu_factor(square), times(square.conj().T, x), trans=2), x)
assert_close(linalg.cho_solve(linalg.cho_factor(definite), times(definite, x)), x)
upper = linalg.cholesky(definite)
assert_close(linalg.solve_triangular(upper, times(upper, x)), x)
assert_close(times(*linalg.qr(tall)), tall)
assert_close(linalg.qr_multiply(tall, times(linalg.qr(tall, mode="r")[0][:140], x), "left")[0], times(tall, x))
assert_close(gesv(square, times(square, x))[2], x)
assert_close(posv(definite, times(definite, x))[1], x)
assert_close(gels(tall, times(tall, x))[1][:140], x)
assert_close(times(square, getri(*linalg.lu_factor(square))[0]), identity)
inverse = trtri(upper)[0]
assert_close(times(upper, inverse), identity)
assert_close(potri(upper)[0], np.triu(times(inverse, inverse.conj().T)))
lauum, sytrd = linalg.get_lapack_funcs(["lauum", "hetrd" if KIND in "FD" else "sytrd"], [x])
assert_close(lauum(upper)[0], np.triu(times(upper, upper.conj().T)))
_, d, e, _, _ = sytrd(definite)
assert_close((d**2).sum() + 2 * (e**2).sum(), (abs(definite) ** 2).sum())
"""
    result = python(f"KIND = '{kind}'" + MATRICES + script, **ONE_WORK_ITEM)
    assert on_the_device(result) == lapack_names(precision, all_but("ormtr"))  # SciPy does not wrap it.
    assert_only_queries_stayed_on_the_cpu(result)


def test_offsets_beyond_32_bits(python):
    # Columns 2^30 elements apart, in address space that is never touched between them.
    script = """
import mmap
ld, n, no_reserve = 1 << 30, 6, 0x4000
memory = np.frombuffer(mmap.mmap(-1, 4 * ld * n, mmap.MAP_PRIVATE | no_reserve), "f").reshape(n, ld).T
a, b, work = memory[:n], memory[n : 2 * n], np.zeros(150, "f")
for name, before, between, after in [
    ("sgesv_", [], [pivots], []), ("sposv_", [b"U"], [], []), ("sgels_", [b"N", n], [], [work, 150])
]:
    a[:] = b[:] = 1 + 3 * np.eye(n)
    assert call(name, *before, n, n, a, ld, *between, b, ld, *after) == 0
    assert np.allclose(b, np.eye(n), atol=1e-5), name
"""
    assert python(fortran_calls("libopenblas.so.0", "i4") + script, **ONE_WORK_ITEM).routes == ["gpu"] * 3
