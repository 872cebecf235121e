"""The symmetric eigensolvers and the SVD as programs call them: directly, and through LAPACKE, NumPy and SciPy."""

import pytest
from conftest import REFERENCE_LAPACK, numbers
from lapack_scripts import MATRICES, WIDTHS, fortran_calls
from reference_runs import ON_DEVICE, ONE_WORK_ITEM, QUERY, SPECTRAL_ROUTINES, lapack_names


def own_calls(result):
    """Not those that the CPU's LAPACK makes for them."""
    return [call for call in result.calls if call["routine"] in lapack_names(routines=SPECTRAL_ROUTINES)]


def reasons(result):
    return [call["reason"] for call in own_calls(result)]


def outcomes(result):
    return [(call["routine"], call["reason"]) for call in own_calls(result) if call["reason"] != QUERY]


def all_for(reason, precisions, routines=SPECTRAL_ROUTINES):
    return {(name, reason) for name in lapack_names(precisions, routines)}


VALID_CALLS = """
w, u, vt, work = np.zeros(20), np.zeros(400), np.zeros(400), np.zeros(3000)
count, support, iwork = np.full(2, -1, INTEGER), np.zeros(40, INTEGER), np.zeros(200, INTEGER)
square, vectors = dict(uplo=b"L", n=20, a=a, lda=150), dict(s=w, u=u, ldu=20, vt=vt, ldvt=12)
tall, space, integers = dict(m=20, n=12, a=a, lda=150), dict(work=work, lwork=3000), dict(iwork=iwork, liwork=200)
VALID = {
    "dsyev": dict(jobz=b"V", **square, w=w, **space),
    "dsyevd": dict(jobz=b"V", **square, w=w, **space, **integers),
    "dsyevr": dict(
        jobz=b"V", range=b"I", **square, vl=np.ones(1), vu=np.ones(1), il=3, iu=9, abstol=np.zeros(1), m=count,
        w=w, z=u, ldz=20, isuppz=support, **space, **integers,
    ),
    "dgesdd": dict(jobz=b"S", **tall, **vectors, **space, iwork=iwork),
    "dgesvd": dict(jobu=b"S", jobvt=b"S", **tall, **vectors, **space),
}
def call_with(name, **changes):
    return call(name + "_", *(VALID[name] | {"a": a.copy("F")} | changes).values())
"""


@WIDTHS
def test_plain_names_take_the_width_of_the_callers_library(python, library, integer):
    script = """
for name in VALID:
    print(call_with(name, lwork=-1), work[0])
    print(call_with(name), *w[:7], *count, *abs(u[:140]))
"""
    script = fortran_calls(library, integer) + VALID_CALLS + script
    result = python(script, **ONE_WORK_ITEM)
    assert numbers(result) == pytest.approx(numbers(python(script, LD_PRELOAD=None)), abs=1e-10)
    assert reasons(result) == [QUERY, ON_DEVICE] * 5


@WIDTHS
def test_either_workspace_makes_a_query(python, library, integer):
    script = """
for name in ["dsyevd", "dsyevr"]:
    for length in ["lwork", "liwork"]:
        work[0] = iwork[0] = 0
        print(call_with(name, **{length: -1}), work[0], iwork[0], *w)
"""
    script = fortran_calls(library, integer) + VALID_CALLS + script
    result = python(script)
    assert result.stdout == python(script, LD_PRELOAD=None).stdout
    assert result.reasons == [QUERY] * 4


@WIDTHS
def test_invalid_arguments_reach_xerbla_and_offloading_goes_on(python, library, integer):
    script = """
wrong = dict(jobz=b"X", jobu=b"V", jobvt=b"V", range=b"N", uplo=b"A", n=-1, lda=19, ldz=19, ldu=19, ldvt=11)
wrong |= dict(il=0, iu=21, lwork=9, liwork=102)
calls = [(name, key, value) for name in VALID for key, value in wrong.items() if key in VALID[name]]
calls += [("dsyev", "lwork", 58), ("dsyevd", "lwork", 920), ("dsyevr", "lwork", 519), ("dsyevr", "liwork", 199)]
calls += [("dsyevr", "iu", 2), ("dgesdd", "m", -1), ("dgesvd", "m", -1)]
for name, key, value in calls:
    assert call_with(name, **{key: value}) == -1 - list(VALID[name]).index(key), (name, key)
assert call_with("dsyevr", range=b"V") == -8
assert call_with("dgesvd", jobu=b"O", jobvt=b"O") == -2
assert call_with("dsyev", lwork=59) == 0
"""
    script = fortran_calls(library, integer) + VALID_CALLS + script
    result = python(script, **ONE_WORK_ITEM)
    assert result.stdout == python(script, LD_PRELOAD=None).stdout
    assert reasons(result) == ["invalid arguments"] * result.stdout.count("illegal value") + [ON_DEVICE]


def test_nan_and_infinity_give_what_the_cpu_gives(python, tmp_path):
    script = """
import itertools, numpy as np
from scipy.linalg import get_lapack_funcs
rng = np.random.default_rng(0)
for kind, value, (row, column) in itertools.product("fdFD", [np.nan, -np.inf], [(0, 0), (5, 5), (5, 0), (3, 2)]):
    a = rng.normal(size=(6, 6)).astype(kind)
    (a.imag if kind in "FD" and column == 2 else a.real)[row, column] = value
    for name in ["ev", "evd", "evr"]:
        [solve] = get_lapack_funcs([("he" if kind in "FD" else "sy") + name], [a])
        # The CPU's own syevr may never return with the vectors of NaN.
        vectors = name != "evr" or not np.isnan(value)
        for values, *_, info in [solve(a, vectors, lower=1), solve(a.T, vectors, lower=0)]:
            print(info, *values)
    for solve, matrix in itertools.product(get_lapack_funcs(["gesdd", "gesvd"], [a]), [a, np.vstack([a * 0, a]).T]):
        # Nor may its SVD with those of infinity.
        _, values, _, info = solve(matrix, compute_uv=np.isnan(value))
        print(info, *values)
"""
    # Only these routines are offloaded, so the CPU's results can be compared exactly.
    names = sorted(lapack_names(routines=SPECTRAL_ROUTINES))
    (tmp_path / "p.toml").write_text(f"mode = 'cpu'\n[[rule]]\nroutine = {names}\nroute = 'gpu'")
    settings = {"BLASTOFF_MODE": None, "BLASTOFF_POLICY": tmp_path / "p.toml", "BLASTOFF_DEVICE": "pocl"}
    result = python(script, timeout=120, **settings, **ONE_WORK_ITEM)
    assert result.stdout == python(script, timeout=120, LD_PRELOAD=None).stdout
    assert set(outcomes(result)) == all_for("the input has NaN or infinity", "sdcz")


def test_the_calls_that_a_forwarded_one_makes_have_their_own_records(python, tmp_path):
    script = """
assert call_with("dgesvd", m=150, jobu=b"N", jobvt=b"N") == 0
assert np.isclose((w**2).sum(), (a[:, :12] ** 2).sum())
"""
    (tmp_path / "p.toml").write_text("mode = 'cpu'\n[[rule]]\nroutine = 'dgeqrf'\nroute = 'gpu'")
    settings = {"BLASTOFF_MODE": None, "BLASTOFF_POLICY": tmp_path / "p.toml", "BLASTOFF_DEVICE": "pocl"}
    result = python(fortran_calls(REFERENCE_LAPACK, "i4") + VALID_CALLS + script, **settings, **ONE_WORK_ITEM)
    routes = {(call["routine"], call["route"]) for call in result.calls if call["reason"] != QUERY}
    assert routes >= {("dgesvd", "cpu"), ("dgeqrf", "gpu"), ("dgemv", "cpu")}


def test_offsets_beyond_32_bits(python):
    # Columns 2^30 elements apart, in address space that is never touched between them.
    script = """
import mmap
ld, n, no_reserve = 1 << 30, 6, 0x4000
memory = np.frombuffer(mmap.mmap(-1, 4 * ld * n, mmap.MAP_PRIVATE | no_reserve), "f").reshape(n, ld).T
a, u, w, work = memory[:n], memory[n : 2 * n], np.zeros(n, "f"), np.zeros(150, "f")
a[:] = matrix = 1 + np.diag(np.arange(n))
assert call("ssyev_", b"V", b"U", n, a, ld, w, work, 150) == 0
assert np.allclose(np.einsum("ik,k,jk", a, w, a), matrix, atol=1e-4)
a[:] = matrix
assert call("sgesvd_", b"S", b"O", n, n, a, ld, w, u, ld, work, 1, work, 150) == 0
assert np.allclose(np.einsum("ik,k,kj", u, w, a), matrix, atol=1e-4)
"""
    assert python(fortran_calls("libopenblas.so.0", "i4") + script, **ONE_WORK_ITEM).routes == ["gpu"] * 2


def test_lapacke_reaches_the_device_in_both_layouts(python):
    script = """
import ctypes, numpy as np
lapacke, rng = ctypes.CDLL("liblapacke.so.3"), np.random.default_rng(0)
at, letter = lambda x: ctypes.c_void_p(x.ctypes.data), lambda text: ctypes.c_char(text.encode())
for layout, order in [(101, "C"), (102, "F")]:
    matrix = rng.normal(size=(9, 9))
    a, u, vt, w = *(np.array(matrix, order=order) for _ in range(3)), np.zeros(9)
    assert lapacke.LAPACKE_dsyevd(layout, letter("V"), letter("L"), 9, at(a), 9, at(w)) == 0
    assert np.allclose(np.tril(np.einsum("ik,k,jk", a, w, a)), np.tril(matrix))
    a[:] = matrix
    assert lapacke.LAPACKE_dgesdd(layout, letter("A"), 9, 9, at(a), 9, at(w), at(u), 9, at(vt), 9) == 0
    assert np.allclose(np.einsum("ik,k,kj", u, w, vt), matrix)
"""
    assert outcomes(python(script, **ONE_WORK_ITEM)) == [("dsyevd", ON_DEVICE), ("dgesdd", ON_DEVICE)] * 2


DECOMPOSITIONS = """
tall, hermitian = tall[:90, :70], definite[:70, :70] - 300 * identity[:70, :70]
def assert_orthonormal(columns):
    assert_close(times(columns.conj().T, columns), np.eye(columns.shape[1]))
def assert_eigenpairs(w, z):
    assert_close(times(hermitian, z), z * w)
    assert_orthonormal(z)
def assert_svd(a, u, s, vt):
    assert_close(times(u[:, :70] * s, vt[:70]), a)
    assert_orthonormal(u)
    assert_orthonormal(vt.T)
"""


@pytest.mark.parametrize(("precision", "kind"), [("d", "d"), ("z", "D")])
def test_numpy(python, precision, kind):
    script = """
for uplo, triangle in [("L", np.tril(hermitian)), ("U", np.triu(hermitian))]:
    w, z = np.linalg.eigh(triangle, uplo)
    assert_eigenpairs(w, z)
    assert_close(np.linalg.eigvalsh(triangle, uplo), w)
for a, full in [(tall, False), (tall.T, True)]:
    u, s, vt = np.linalg.svd(a, full)
    assert_svd(a, u, s, vt)
    assert_close(np.linalg.svd(a, compute_uv=False), s)
assert_close(times(np.linalg.pinv(tall), tall), np.eye(70))
assert np.linalg.matrix_rank(times(tall[:, :9], tall[:9])) == 9
assert_close(np.linalg.eigvalsh([hermitian, -hermitian]), np.array([w, -w[::-1]]))
"""
    result = python(f"KIND = '{kind}'" + MATRICES + DECOMPOSITIONS + script, **ONE_WORK_ITEM)
    assert set(outcomes(result)) == all_for(ON_DEVICE, precision, ["syevd", "gesdd"])


@pytest.mark.parametrize(("precision", "kind"), [("s", "f"), ("z", "D")])
def test_scipy(python, precision, kind):
    script = """
from scipy import linalg
for driver in ["ev", "evd", "evr"]:
    w, z = linalg.eigh(np.triu(hermitian), lower=False, driver=driver)
    assert_eigenpairs(w, z)
    assert_close(linalg.eigvalsh(hermitian, driver=driver), w)
for subset in [{"subset_by_index": [10, 39]}, {"subset_by_value": [w[9:11].mean(), w[39:41].mean()]}]:
    some, z = linalg.eigh(hermitian, **subset)
    assert_close(some, w[10:40])
    assert_eigenpairs(some, z)
assert_close(linalg.eigvalsh(hermitian, subset_by_value=[-np.inf, np.inf]), w)
assert linalg.eigh(hermitian, subset_by_value=[1e6, np.inf])[1].shape == (70, 0)
for driver in ["gesdd", "gesvd"]:
    for a, full in [(tall, True), (tall.T, False)]:
        u, s, vt = linalg.svd(a, full, lapack_driver=driver)
        assert_svd(a, u, s, vt)
    assert_close(linalg.svd(tall, compute_uv=False, lapack_driver=driver), s)
"""
    result = python(f"KIND = '{kind}'" + MATRICES + DECOMPOSITIONS + script, **ONE_WORK_ITEM)
    assert set(outcomes(result)) == all_for(ON_DEVICE, precision)
