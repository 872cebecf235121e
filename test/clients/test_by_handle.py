"""What `blastoff run` does for programs that find their BLAS with dlopen and dlsym."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import launch
import pytest
from launch import PROGRAMS, SYSTEM, alone, by_command, conftest

run, blastoff = launch.run, conftest.blastoff
BY_HANDLE = conftest.BUILD / "lib/libblastoff_by_handle.so"
# The arguments of Blas. All export the same names.
REFERENCE = (str(conftest.REFERENCE_BLAS), False)
NARROW = (str(SYSTEM / "libopenblas.so.0"), False)
WIDE = (str(SYSTEM / "libopenblas64.so.0"), True)
BY_SIZE = {"BLASTOFF_MODE": None, "BLASTOFF_DEVICE": "pocl", "BLASTOFF_THRESHOLD": 30}


@pytest.fixture
def script(run):
    """script(text, how, VARIABLE=value): with all of handles.py. Sets `result.shown`."""

    def run_script(text, how=by_command, **variables):
        folders = f"{PROGRAMS}:{conftest.ROOT}/test/process/programs"
        variables |= {"PYTHONPATH": folders, "FIRST_READER": conftest.FIRST_READER}
        result = how(run, sys.executable, "-c", f"from handles import *\n{text}", **variables)
        assert result.warnings == []
        result.shown = [json.loads(line) for line in result.stdout.splitlines()]
        return result

    return run_script


@pytest.fixture
def library(tmp_path):
    """library(name, C source, options...): its path."""

    def compile_library(name, source, *options):
        path = tmp_path / f"lib{name}.so"
        command = ["cc", "-shared", "-fPIC", "-o", path, "-xc", "-", "-xnone", "-Wl,--no-as-needed", *options]
        subprocess.run(command, input=source, text=True, check=True)
        return str(path)

    return compile_library


def test_it_needs_only_libc_and_exports_two_names():
    headers = subprocess.check_output(["objdump", "-p", BY_HANDLE], text=True)
    assert re.findall(r"NEEDED\s+(\S+)", headers) == ["libc.so.6"]
    exports = subprocess.check_output(["nm", "-D", "--defined-only", "-j", BY_HANDLE], text=True)
    assert exports.split() == ["blastoff_original_behind", "dlsym"]


@pytest.mark.parametrize("mode", ["RTLD_LOCAL", "RTLD_DEEPBIND"])
def test_each_handle_keeps_its_own_library_and_width(script, mode):
    text = f"""
import os
libraries = [Blas(*arguments, os.{mode}) for arguments in {[WIDE, REFERENCE, NARROW]}]
for blas in libraries:
    show([blas.product(29, name) for name in ["dgemm_", "cblas_dgemm", "cblas_sgemm"]], blas_files())
for blas in libraries:
    [blas.product(31, name) for name in ["dgemm_", "cblas_dgemm", "cblas_sgemm"]]
show(*(blas.answering_file() for blas in libraries))
"""
    expected, result = script(text, alone).shown, script(text, **BY_SIZE)
    assert expected[-1] == [Path(path).resolve().name for path, _ in [WIDE, REFERENCE, NARROW]]
    assert result.shown == expected
    assert result.routes == ["cpu"] * 9 + ["gpu"] * 9 + ["cpu"] * 3


@pytest.mark.parametrize("route", ["cpu", "gpu"])
def test_lapack_gets_all_its_arguments_at_either_width(script, route):
    text = f"""
for blas in [Blas(*{WIDE}), Blas(*{NARROW})]:
    blas.solve()
    blas.eigenvalues()
"""
    calls = [call for call in script(text, BLASTOFF_MODE=route).calls if call["routine"] in ["dgesv", "zheevr"]]
    assert [(call["symbol"], call["route"]) for call in calls] == [("dgesv_", route), ("zheevr_", route)] * 2


def test_a_library_that_is_global_does_not_take_a_handles_calls(script):
    text = f"Blas(*{WIDE}, ctypes.RTLD_GLOBAL); show(Blas(*{REFERENCE}).product(29))"
    result = script(text, **BY_SIZE)
    assert result.shown == script(text, alone).shown
    assert result.routes == ["cpu"]


def test_other_look_ups_are_unchanged(script):
    text = f"""
blas = Blas(*{NARROW}).library
blas.openblas_set_num_threads(1)
show(blas.openblas_get_num_threads(), [file_of(blas[name]) for name in ["cblas_ddot", "dgemv_", "dhseqr_"]])
for name in ["dgemm_64_", "cblas_dgemm_batch_strided_", "nothing"]:
    try:
        blas[name]
    except AttributeError as error:
        show(str(error))
"""
    expected = script(text, alone).shown
    assert len(expected) == 4
    assert script(text).shown == expected


def test_a_look_up_repeats_its_answer_and_leaves_no_error(script, library):
    source = """
#include <dlfcn.h>
#include <errno.h>
int is_clean(void* blas) {
  void* first = dlsym(blas, "dgemm_");
  errno = 7;
  for (int i = 0; i < 1000; ++i) if (dlsym(blas, "dgemm_") != first || dlerror() || errno != 7) return 0;
  return 1;
}"""
    text = f"""
blas = Blas(*{NARROW}).library
show(ctypes.CDLL({library("asker", source)!r}).is_clean(ctypes.c_void_p(blas._handle)), file_of(blas.dgemm_))
"""
    assert script(text).shown == [[1, BY_HANDLE.name]]


def test_rtld_next_and_rtld_default_still_depend_on_the_caller(script, library):
    source = """
#define _GNU_SOURCE
#include <dlfcn.h>
int which(void) { return 1; }
int next(void) { return ((int (*)(void))dlsym(RTLD_NEXT, "which"))(); }
int first(void) { return ((int (*)(void))dlsym(RTLD_DEFAULT, "which"))(); }"""
    wrapper = library("wrapper", source, library("wrapped", "int which(void) { return 2; }"))
    assert script(f"wrapper = ctypes.CDLL({wrapper!r}); show(wrapper.first(), wrapper.next())").shown == [[1, 2]]


def test_another_preloads_dlsym_is_still_called(run, library):
    source = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>
static int answer(void) { return 42; }
void* dlsym(void* handle, const char* name) {
  void* (*real)(void*, const char*) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
  return strcmp(name, "answer") == 0 ? answer : real(handle, name);
}"""
    command = [
        conftest.COMMAND,
        "run",
        "--",
        sys.executable,
        "-c",
        "import ctypes; print(ctypes.CDLL(None).answer())",
    ]
    assert run(*command, LD_PRELOAD=library("wrapper", source)).stdout == "42\n"


def test_a_call_through_a_forwarding_library_has_one_record(script, library):
    source = """
#include <dlfcn.h>
#define EIGHT(X, p) X p##1, X p##2, X p##3, X p##4, X p##5, X p##6, X p##7, X p##8
#define FORWARD(name) long name(EIGHT(long, a), EIGHT(long, b)) { \\
  return ((long (*)())dlsym(dlopen("libopenblas.so.0", RTLD_LAZY), #name))(EIGHT(, a), EIGHT(, b)); }
FORWARD(dgemm_)
FORWARD(isamax_)"""
    assert script(f"Blas({library('forwarder', source, '-std=gnu11')!r}).product(29)", **BY_SIZE).routes == ["cpu"]


@pytest.mark.parametrize("names", [["dgesv_", "dgemm_"], ["dgesv_", "isamax_"]], ids=["no width", "no GEMM"])
def test_part_of_a_blas_is_left_alone(script, library, names):
    part = library("part", "".join(f"void {name}(void) {{}}" for name in names))
    assert script(f"show(file_of(ctypes.CDLL({part!r}).dgesv_))").shown == [["libpart.so"]]


def test_look_ups_get_the_library_itself_when_the_stand_ins_run_out(script, library, tmp_path):
    first = library("0", "void dgemm_(void) {} void isamax_(void) {}")
    paths = [str(shutil.copy(first, tmp_path / f"copy{number}.so")) for number in range(257)]
    result = script(f"show(*(file_of(ctypes.CDLL(path).dgemm_) for path in {paths}))")
    assert result.shown == [[BY_HANDLE.name] * 256 + ["copy256.so"]]


def test_plain_names_are_not_probed_where_wide_ones_serve(blastoff, library):
    """As in Julia's libblastrampoline, they lead nowhere."""
    source = """
#include <stdio.h>
void dgemm_(void) {}
int isamax_(void) { return fputs("probed\\n", stderr); }
void dgemm_64_(void) {}"""
    chosen = library("trampolines", source)
    assert "probed" not in blastoff("run", "--", "true", BLASTOFF_CPU_BLAS=chosen).stderr
