"""R's dqrdc2 and dqrls, against a plain version in programs/linpack.c. test/clients has R itself."""

import os
import shutil

import pytest
from conftest import FAULTY_PRELOAD, PROGRAMS
from reference_runs import ONE_WORK_ITEM

MOVES = "a column nearly depends on earlier ones"
ONLY_LINPACK = "mode = 'cpu'\n[[rule]]\nroutine = ['dqrdc2', 'dqrls']\nroute = 'gpu'"
CALLS = f"""
import ctypes, numpy as np
plain = ctypes.CDLL("{PROGRAMS}/liblinpack.so", ctypes.RTLD_GLOBAL)
rng = np.random.default_rng(0)
def results(library, x, y, tol):
    (n, p), ny = x.shape, y.shape[1]
    out = lambda *shape: np.full(shape, np.nan, order="F")
    def call(name, *arguments):
        arrays = [np.array(a, "i4") if isinstance(a, int) else np.asarray(a) for a in arguments]
        library[name](*(ctypes.c_void_p(a.ctypes.data) for a in arrays))
        return arrays[:-1]
    padded, k, order = np.vstack([x, out(3, p)]).copy("F"), np.zeros(1, "i4"), np.arange(1, p + 1, dtype="i4")
    return [
        *call("dqrdc2_", padded, n + 3, n, p, tol, k, np.zeros(p), order.copy(), out(p, 2)),
        *call("dqrls_", x.copy("F"), n, p, y.copy("F"), ny, tol, out(p, ny), out(n, ny), out(n, ny), k.copy(),
              order, np.zeros(p), out(p, 2)),
    ]
def check(x, ny=2, tol=1e-7):
    y = rng.normal(size=(len(x), ny))
    for ours, theirs in zip(*(results(each, x, y, tol) for each in [ctypes.CDLL(None), plain])):
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-10 * np.nanmax(abs(theirs)))
"""


@pytest.fixture
def settings(tmp_path, device_name):
    (tmp_path / "policy.toml").write_text(ONLY_LINPACK)
    routes = {"BLASTOFF_MODE": None, "BLASTOFF_DEVICE": device_name, "BLASTOFF_POLICY": tmp_path / "policy.toml"}
    return routes | ONE_WORK_ITEM


def reasons(result):
    return [call["reason"] for call in result.calls if call["routine"] in ("dqrdc2", "dqrls")]


def routes(result):
    return [call["route"] for call in result.calls if call["routine"] in ("dqrdc2", "dqrls")]


def test_the_layout_is_linpacks(python, settings):
    script = """
for shape in [(1, 1), (9, 1), (20, 20), (300, 140)]:
    check(rng.normal(size=shape))
check(rng.normal(size=(30, 9)) * np.geomspace(1e-100, 1e100, 9), 1)
# Columns that LAPACK would not reflect.
check(np.triu(rng.normal(size=(12, 9))) + 4 * np.eye(12, 9))
check(np.triu(rng.normal(size=(9, 9))) + 4 * np.eye(9))
"""
    assert routes(python(CALLS + script, **settings)) == ["gpu"] * 14


def test_a_column_that_might_move_is_left_to_the_cpu(python, settings):
    script = """
x = rng.normal(size=(40, 9))
one, other = x[:, 1], x[:, 4]
for column, tol in [(one + x[:, 2], 1e-7), (0, 1e-7), (one + 3e-7 * other, 1e-11), (one + other / 99, 0.1)]:
    changed = x.copy()
    changed[:, 4] = column
    check(changed, tol=tol)
check(x.T)
"""
    assert reasons(python(CALLS + script, **settings)) == [MOVES] * 8 + ["there are more columns than rows"] * 2


def test_the_cpu_starts_again_after_a_fault(python, settings):
    script = """
x, layer = rng.normal(size=(30, 9)), ctypes.CDLL(None)
check(x)
for wait in range(1, 12):
    layer.inject_faults(b"clWaitForEvents", str(wait).encode())
    check(x)
    layer.inject_faults(b"", b"")
    check(x)
"""
    result = python(CALLS + script, LD_PRELOAD=FAULTY_PRELOAD, **settings)
    failed = {call["routine"] for call in result.calls if call["reason"] == "the device failed"}
    assert failed == {"dqrdc2", "dqrls"}


def test_another_librarys_dqrls_gets_its_own_arguments(python):
    script = f"""
import ctypes
ctypes.CDLL("{PROGRAMS}/libforeign_dqrls.so", ctypes.RTLD_GLOBAL)
words = [ctypes.c_int64(500 + i) for i in range(14)]
for _ in range(2):
    ctypes.CDLL(None).dqrls_(*map(ctypes.byref, words))
    print(words[-1].value)
"""
    result = python(script)
    assert (result.stdout.split(), result.calls) == (["1517"] * 2, [])


@pytest.mark.skipif(os.environ.get("CLIENTS") != "1" or not shutil.which("Rscript"), reason="needs R")
def test_rs_examples_print_what_they_would_alone(run, settings, tmp_path):
    script = """
options(digits = 6, warn = -1)
pdf(NULL)
set.seed(1)
for (topic in c("lm", "glm", "qr", "qraux", "lsfit", "anova.glm", "aov", "influence.measures", "poly"))
  example(topic, character.only = TRUE, echo = TRUE, ask = FALSE, setRNG = TRUE)
"""
    (tmp_path / "examples.R").write_text(script)
    result = run("Rscript", tmp_path / "examples.R", **settings)
    assert result.stdout == run("Rscript", tmp_path / "examples.R", LD_PRELOAD=None).stdout
    assert {call["routine"] for call in result.calls if call["route"] == "gpu"} == {"dqrdc2", "dqrls"}
