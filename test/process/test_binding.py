"""Every caller gets the library that the dynamic linker gives it without the preload, at that library's width."""

import os
import shutil
from itertools import chain
from os import RTLD_GLOBAL, RTLD_LAZY, RTLD_NOW
from random import Random

import pytest
from conftest import FIRST_READER, NO_SETTINGS, REFERENCE_BLAS, SHIM, numbers
from library_graphs import INTEGERS, SOURCES, WIDE, Graph, cc, fill_at_random, random_steps

LOGGED = {"BLASTOFF_MODE": "cpu"}


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    folder = tmp_path_factory.mktemp("objects")
    cc(SOURCES / "driver.c", "-ldl", "-o", folder / "driver")
    return folder


@pytest.fixture
def graph(tmp_path, objects):
    return Graph(tmp_path, objects)


@pytest.fixture
def drive(run, objects):
    return lambda steps, **variables: run(objects / "driver", *chain(*steps), **variables)


@pytest.fixture
def answers(drive):
    """answers(steps): the libraries that answered, which must be the same with and without the preload."""

    def compare(steps):
        expected = numbers(drive(steps, LD_PRELOAD=None))
        assert numbers(drive(steps, **NO_SETTINGS)) == expected, steps
        return expected

    return compare


def widths_read(result):
    """Whether the size was read as 64 bits, for each step whose `dot` is in the log."""
    sizes = [call["n"] for call in result.calls if call["routine"] == "ddot"]
    return {size % 2**32: size >= 2**32 for size in sizes}


@pytest.mark.parametrize("seed", range(24))
def test_random_graphs(graph, drive, answers, seed):
    random = Random(seed)
    fill_at_random(graph, random)
    widths_checked = 0
    for _ in range(20):
        steps = random_steps(graph, random)
        expected = answers(steps)
        result = drive(steps, **LOGGED)
        assert numbers(result) == expected, steps
        calls = [number for number, step in enumerate(steps) if step[0] == "call"]
        for number, is_wide in widths_read(result).items():
            assert is_wide == (INTEGERS[expected[calls.index(number)]] == WIDE), steps
            widths_checked += 1
    assert widths_checked > 50


@pytest.fixture
def pair(graph):
    """Plug-ins `one` and `two`, over the BLAS of that number, which share a helper that names no BLAS."""
    graph.add_caller("helper")
    for name, number in [("one", 1), ("two", 2)]:
        graph.add_blas(number)
        graph.add_caller(name, "helper", f"blas{number}")
    return graph


@pytest.mark.parametrize(("mode", "expected"), [(RTLD_NOW, 2), (RTLD_LAZY, 1)], ids=["now", "lazy"])
def test_a_promotion_takes_only_the_imports_that_are_not_yet_bound(pair, answers, mode, expected):
    steps = [pair.open("one"), pair.open("two", mode), pair.open("blas1", RTLD_NOW | RTLD_GLOBAL), pair.call("two")]
    assert answers(steps) == [expected]


def test_two_copies_of_the_shim_pass_over_each_other(pair, drive, tmp_path):
    copy = shutil.copy(SHIM, tmp_path / "second_shim.so")
    steps = [pair.open("one"), pair.call("one")]
    assert numbers(drive(steps, **NO_SETTINGS, LD_PRELOAD=f"{SHIM} {copy}")) == [1]
    assert numbers(drive(steps, **NO_SETTINGS, LD_PRELOAD=f"{SHIM} {copy} {pair.open('blas2')[1]}")) == [2]
    assert numbers(drive([("open", copy, *steps[0][2:]), *steps], **NO_SETTINGS)) == [1]


def test_a_shared_helper_keeps_the_blas_of_a_plugin_that_is_closed(pair, answers):
    steps = [pair.open("one"), pair.open("two"), pair.close("one"), pair.call("two", "helper")]
    reloading = [pair.close("two"), pair.open("two"), pair.call("two", "helper")]
    assert answers(steps + reloading) == [1, 2]


def test_a_lazy_helper_gets_a_later_plugins_blas_if_the_first_has_none(pair, answers):
    steps = [pair.open("blas1"), pair.open("helper", RTLD_LAZY), pair.open("two"), pair.call("helper")]
    assert answers(steps) == [2]


def test_a_destructor_keeps_its_blas(pair, answers):
    steps = [pair.open("two"), pair.open("blas1", RTLD_NOW | RTLD_GLOBAL), pair.call("two", function="later")]
    assert answers(steps) == answers([*steps, pair.close("two")]) == [1, 2]


def test_a_plugin_that_links_blastoff_keeps_the_blas_that_it_links_too(pair, drive):
    pair.link("linked", "caller.c", [], ["-DNAME=linked"], [SHIM, "-lblas2"])
    assert numbers(drive([pair.open("one"), pair.open("linked"), pair.call("linked")], **NO_SETTINGS)) == [2]


def known_limit(reason):
    return pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True)


@known_limit("glibc rebuilds the scopes of a closed root's dependencies in a way that depends on their history")
def test_a_lazy_import_that_is_first_called_after_its_root_is_closed(pair, answers):
    pair.add_caller("inner", "blas1")
    pair.add_caller("outer", "inner", "blas2")
    pair.add_caller("first", "outer")
    pair.add_caller("second", "outer")
    steps = [pair.open("first", RTLD_LAZY), pair.open("second"), pair.close("first"), pair.call("second", "inner")]
    assert answers(steps) == [1]


@known_limit("dlvsym cannot pass over one version and stop at a definition that has none")
def test_a_versioned_import_behind_another_version(graph, answers):
    for number, version in [(1, "V1"), (2, None), (3, "V3")]:
        graph.add_blas(number, version=version)
    graph.add_caller("helper", "blas3")
    graph.add_caller("plugin", "helper", "blas1", "blas2")
    assert answers([graph.open("plugin"), graph.call("plugin", "helper")]) == [2]


@known_limit("handles are counted, so a cycle of them is never closed")
def test_libraries_that_are_bound_to_each_other_are_unloaded(pair, answers):
    pair.add_blas(2, binding="now")
    pair.add_caller("both", "blas1", "blas2", binding="now")
    binding = [
        pair.open("both", RTLD_LAZY),
        pair.open("two", RTLD_NOW | RTLD_GLOBAL),
        pair.call("both", "both", "nested"),
    ]
    assert answers([*binding, pair.close("both"), pair.close("two"), pair.open("one"), pair.call("one")]) == [12, 1]


def test_a_tail_call_gets_the_blas_of_the_only_library_that_can_have_made_it(pair, drive, answers):
    steps = [pair.open("blas1"), pair.open("two"), pair.call("two", function="tail")]
    assert answers(steps) == [2]
    assert widths_read(drive(steps, **LOGGED)) == {2: True}


def test_a_tail_call_that_may_have_either_width_is_only_forwarded(pair, drive):
    result = drive([pair.open("one"), pair.open("two"), pair.call("one", function="tail")])
    assert (numbers(result), result.calls) == ([1], [])


@pytest.mark.parametrize("flaw", ["-DWITHOUT_ISAMAX", "-DISAMAX=0", "-DISAMAX=7", "-DISAMAX=*(long*)n==3?2:1"])
@pytest.mark.parametrize("number", [1, 2], ids=["narrow", "wide"])
def test_a_library_of_unknown_width_gets_its_calls_untouched(graph, drive, number, flaw):
    graph.add_blas(number, flaw)
    graph.add_caller("plugin", f"blas{number}")
    steps = [graph.open("plugin"), graph.call("plugin"), graph.call("plugin")]
    result = drive(steps, BLASTOFF_CPU_BLAS=REFERENCE_BLAS)
    assert (numbers(result), result.calls, result.warnings) == ([number, number], [], [])


@pytest.mark.parametrize("number", [1, 2], ids=["narrow", "wide"])
@pytest.mark.parametrize("routine", ["DCOPY", "ILAVER"])
def test_other_routines_tell_the_width_where_there_is_no_isamax(graph, drive, number, routine):
    graph.add_blas(number, "-DWITHOUT_ISAMAX", f"-DWITH_{routine}")
    graph.add_caller("plugin", f"blas{number}")
    result = drive([graph.open("plugin"), graph.call("plugin")], **LOGGED)
    assert widths_read(result) == {1: INTEGERS[number] == WIDE}


def test_dlopen_still_searches_its_callers_path(graph, run):
    graph.add_blas(1)
    graph.add_caller("plugin", "blas1")
    driver = graph.folder / "driver"
    cc(SOURCES / "driver.c", "-ldl", "-Wl,-rpath,$ORIGIN", "-o", driver)
    for file in ["libplugin.so", "$ORIGIN/libplugin.so"]:
        steps = ["open", file, RTLD_NOW | RTLD_GLOBAL, "call", file, "plugin_dot"]
        assert numbers(run(driver, *steps, **NO_SETTINGS)) == [1]


def link_plugin(path, *needed):
    cc("-shared", "-xc", os.devnull, "-xnone", "-Wl,--no-as-needed", *needed, "-o", path)
    return path


@pytest.mark.parametrize("settings", [NO_SETTINGS, LOGGED, {}], ids=["no settings", "cpu", "gpu"])
def test_a_helper_that_names_no_blas_gets_its_plugins_wide_lapack(python, tmp_path, settings):
    helper = tmp_path / "helper.so"
    cc("-shared", "-fPIC", "-DBLAS_INT=long", SOURCES / "solver.c", "-o", helper)
    narrow = link_plugin(tmp_path / "narrow.so", "-l:libopenblas.so.0")
    wide = link_plugin(tmp_path / "wide.so", helper, "-l:libopenblas64.so.0")
    script = f"from ctypes import CDLL; CDLL('{narrow}'); CDLL('{wide}').factor()"
    assert python(script, **settings).stdout == python(script, LD_PRELOAD=None).stdout == "2 2 0\n"


def test_a_helper_that_names_reference_blas_gets_its_plugins_openblas(python, tmp_path):
    helper = tmp_path / "helper.so"
    linking = [REFERENCE_BLAS, f"-Wl,-rpath,{REFERENCE_BLAS.parent}"]
    cc("-shared", "-fPIC", "-DBLAS_INT=int", SOURCES.parent / "blas_user.c", *linking, "-o", helper)
    plugin = link_plugin(tmp_path / "plugin.so", helper, "-l:libopenblas.so.0")
    script = f"from blas_user import *; print(*Module('{plugin}').answering_files())"
    for preload in [{"LD_PRELOAD": None}, NO_SETTINGS]:
        files = python(script, PYTHONPATH=SOURCES.parent, FIRST_READER=FIRST_READER, **preload).stdout.split()
        assert [file.startswith("libopenblas") for file in files] == [True, True]
