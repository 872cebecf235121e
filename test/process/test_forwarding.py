"""Calls that stay on the CPU reach the BLAS that the caller would have reached."""

import re
import shutil
import subprocess

import pytest
from conftest import BUILD, HOST, NO_SETTINGS, PROGRAMS, REFERENCE_BLAS, SHIM, numbers
from testkit.lapack import OPERATION_OF

MARKED = -42.0
CALL_PLUGINS = f"""
import ctypes
def load(name, mode=ctypes.RTLD_LOCAL):
    plugin = ctypes.CDLL("{PROGRAMS}/libplugin_%s.so" % name, mode)
    plugin.dot.restype = plugin.twice_reversed_dot.restype = ctypes.c_double
    return plugin
"""


def test_the_shim_needs_only_libc_and_exports_only_blas():
    assert re.findall(r"NEEDED\s+(\S+)", subprocess.check_output(["objdump", "-p", SHIM], text=True)) == [
        "libc.so.6"
    ]

    def exports(library):
        return set(subprocess.check_output(["nm", "-D", "--defined-only", "-j", library], text=True).split())

    def precisions(*forms):
        return {form.format(precision) for form in forms for precision in "sdcz"}

    netlib = exports(REFERENCE_BLAS)
    standard = {name.removeprefix("cblas_") for name in netlib if name.startswith("cblas_")} - {"xerbla"}
    triangle_products = precisions("{}gemmt", "{}gemmtr")
    extensions = precisions(
        "i{}amin", "i{}max", "i{}min", "{}omatcopy", "{}im2col", "{}gemm_batch", "{}gemm_batch_strided"
    )
    cblas = standard | triangle_products | extensions | {"ssum", "dsum", "scsum", "dzsum"}
    fortran = {
        name for name in standard if re.fullmatch(".(ge|gb|he|hb|hp|sy|sb|sp|tr|tb|tp).+", name)
    } | triangle_products
    lapack = {*OPERATION_OF, "dqrdc2", "dqrls"}
    plain = {f"cblas_{name}" for name in cblas} | {f"{name}_" for name in fortran | lapack | precisions("{}copy")}
    assert exports(SHIM) == {"dlopen", "dlclose"} | {
        prefix + name + suffix for name in plain for prefix in ["", "scipy_"] for suffix in ["", "64_"]
    } | {"__asan_default_options"}
    assert exports(BUILD / "lib/libblastoff_engine.so") == {"blastoff_engine_api"}


def test_small_calls_never_load_the_engine(python):
    script = (
        CALL_PLUGINS + "print(load('openblas').dot(4), open('/proc/self/maps').read().count('blastoff_engine'))"
    )
    assert numbers(python(script, **NO_SETTINGS)) == [24, 0]


@pytest.mark.parametrize("settings", [NO_SETTINGS, {"BLASTOFF_MODE": "cpu"}], ids=["fast path", "slow path"])
def test_each_module_keeps_its_own_blas(python, settings):
    script = CALL_PLUGINS + "all = [load(n) for n in ['marked', 'openblas64', 'openblas']]\n"
    assert numbers(python(script + "print(*(p.dot(4) for p in all * 2))", **settings)) == [MARKED, 24, 24] * 2


def test_the_integer_width_is_the_librarys_not_the_names(python):
    # Read as 32 bits, the wide plug-in's leading dimension would be 0, and so invalid.
    result = python(CALL_PLUGINS + "print(load('openblas').dot(4), load('openblas64').dot(5))")
    assert (numbers(result), result.routes) == ([24, 30], ["gpu", "gpu"])


def test_a_global_blas_takes_only_the_modules_loaded_after_it(python):
    script = CALL_PLUGINS + (
        "early = load('openblas'); load('marked', ctypes.RTLD_GLOBAL); late = load('openblas64')\n"
        "print(early.dot(4), late.dot(4))"
    )
    expected = numbers(python(script, LD_PRELOAD=None))
    assert numbers(python(script, **NO_SETTINGS)) == expected == [24, MARKED]


def test_a_program_with_no_blas_gets_openblas(run):
    result = run(
        PROGRAMS / "linked_alone",
        20,
        70,
        LD_PRELOAD=None,
        BLASTOFF_MODE=None,
        BLASTOFF_THRESHOLD=50,
        BLASTOFF_DEVICE="pocl",
    )
    assert result.stdout.count("correct") == 2
    assert result.routes == ["cpu", "gpu"]


def test_reference_cblas_coming_back_through_fortran_is_one_call(run):
    result = run(PROGRAMS / "linked_alone", 20, LD_PRELOAD=f"{SHIM} {REFERENCE_BLAS}", BLASTOFF_MODE="cpu")
    assert "correct" in result.stdout
    assert [call["symbol"] for call in result.calls] == ["cblas_dgemm"]


def test_the_chosen_cpu_blas_replaces_the_programs(python):
    script = CALL_PLUGINS + "print(load('openblas').dot(4), load('openblas64').dot(4))"
    result = python(script, BLASTOFF_MODE="cpu", BLASTOFF_CPU_BLAS=PROGRAMS / "libmarked_blas.so")
    # The second call's integers do not fit the chosen library.
    assert numbers(result) == [MARKED, 24]


@pytest.mark.parametrize("library", ["/no/such/blas.so", "libm.so.6", "libopenblas64.so.0", SHIM])
def test_an_unusable_cpu_blas_is_named_once(run, library):
    [warning] = run(HOST, "products", 9, 9, 9, 2, BLASTOFF_MODE="cpu", BLASTOFF_CPU_BLAS=library).warnings
    assert f"BLASTOFF_CPU_BLAS={library}" in warning


def test_invalid_arguments_reach_the_error_handler_and_offloading_goes_on(run):
    result = run(HOST, "survives_bad_arguments")
    assert result.stdout == run(HOST, "survives_bad_arguments", LD_PRELOAD=None).stdout == "8\n"
    assert result.routes == ["gpu"]


def test_without_the_engine_everything_is_forwarded(run, tmp_path):
    result = run(HOST, "products", 9, 9, 9, 3, LD_PRELOAD=shutil.copy(SHIM, tmp_path))
    [warning] = result.stderr.splitlines()
    assert "libblastoff_engine.so" in warning


def test_the_engine_is_found_through_a_relative_link(run, tmp_path):
    (tmp_path / "link.so").symlink_to(SHIM)
    assert run(HOST, "changes_directory", cwd=tmp_path, LD_PRELOAD="./link.so").routes == ["gpu"]


def test_a_call_from_a_constructor_does_not_deadlock(python):
    script = CALL_PLUGINS + "p = load('openblas'); print(ctypes.c_double.in_dll(p, 'dot_at_load').value, p.dot(4))"
    result = python(script, CALL_WHILE_LOADING=1)
    assert (numbers(result), result.routes) == ([30, 24], ["cpu", "gpu"])


@pytest.mark.parametrize(("mode", "routes"), [("cpu", ["cpu"] * 5), ("gpu", ["gpu", "gpu", "gpu", "cpu", "gpu"])])
def test_the_extensions_work_from_c_with_no_other_blas(run, mode, routes):
    assert run(PROGRAMS / "extensions", LD_PRELOAD=None, BLASTOFF_MODE=mode).routes == routes


def test_the_extensions_need_no_engine(run, tmp_path):
    assert run(PROGRAMS / "extensions", LD_PRELOAD=shutil.copy(SHIM, tmp_path), **NO_SETTINGS).stderr == ""


def test_a_bad_argument_to_a_built_in_routine_is_named(python):
    script = """
import ctypes
image = (ctypes.c_float * 4)(1, 2, 3, 4)
ctypes.CDLL(None).cblas_sim2col(1, 2, 2, 1, 1, 0, 0, 1, 0, 1, 1, image, image)
print(*image)
"""
    result = python(script)
    assert result.warnings == ["cblas_sim2col did nothing, because its argument stride_w is invalid"]
    assert (numbers(result), result.reasons) == ([1, 2, 3, 4], ["invalid arguments"])


def test_a_plugin_does_not_inherit_the_blas_of_one_unloaded_before_it(python):
    script = (
        CALL_PLUGINS
        + f"""
import _ctypes
for name in ["libopenblas.so.0", "libopenblas64.so.0", "{PROGRAMS}/libmarked_blas.so"]:
    ctypes.CDLL(name)
addresses = set()
for name in ["marked", "openblas64", "openblas", "marked"]:
    plugin = load(name)
    print(plugin.dot(4), plugin.twice_reversed_dot())
    addresses.add(ctypes.cast(plugin.dot, ctypes.c_void_p).value >> 12)
    _ctypes.dlclose(plugin._handle)
assert len(addresses) == 1 and "libplugin" not in open("/proc/self/maps").read()
"""
    )
    assert numbers(python(script, **NO_SETTINGS)) == [MARKED, 2 * MARKED, 24, 40, 24, 40, MARKED, 2 * MARKED]


def test_tail_calls_of_either_width_are_right(python):
    script = (
        CALL_PLUGINS
        + """
for plugin in reversed([load("openblas64"), load("openblas")]):
    plugin.reversed_dot.restype = ctypes.c_double
    print(plugin.reversed_dot())
"""
    )
    assert numbers(python(script, **NO_SETTINGS)) == [20, 20]


def test_a_narrow_chosen_blas_keeps_its_own_calls_from_a_wide_one(python):
    script = """
import ctypes
ctypes.CDLL("libopenblas64.so.0", ctypes.RTLD_GLOBAL)
ddot, values = ctypes.CDLL(None).cblas_ddot, (ctypes.c_double * 4)(1, 2, 3, 4)
ddot.restype = ctypes.c_double
print(ddot(ctypes.c_long(4), values, ctypes.c_long(1), values, ctypes.c_long(-1)))
"""
    assert numbers(python(script, BLASTOFF_MODE="cpu", BLASTOFF_CPU_BLAS=REFERENCE_BLAS)) == [20]


def test_sums_never_trust_the_cpu_blas(python):
    script = """
import ctypes
ssum = ctypes.CDLL(None).cblas_ssum
ssum.restype = ctypes.c_float
print(ssum(33, (ctypes.c_float * 33)(*range(-10, 23)), 1))
"""
    assert numbers(python(script, BLASTOFF_MODE="cpu", BLASTOFF_CPU_BLAS=PROGRAMS / "libmarked_blas.so")) == [198]


def test_a_blas_with_only_fortrans_gemm_needs_no_second_blas(python):
    script = f"""
import ctypes, pathlib
ctypes.CDLL("{PROGRAMS}/libpartial_blas.so", ctypes.RTLD_GLOBAL)
real, number = ctypes.c_double, lambda value: ctypes.pointer(ctypes.c_double(value))
c = number(0)
ctypes.CDLL(None).cblas_dgemm_batch_strided(
    102, 111, 111, 1, 1, 1, real(1), number(3), 1, 1, number(5), 1, 1, real(0), c, 1, 1, 1
)
print(c[0], "openblas" in pathlib.Path("/proc/self/maps").read_text())
"""
    result = python(script)
    assert (result.routes, result.stdout) == (["gpu"], "15.0 False\n")
