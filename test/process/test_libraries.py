"""Real BLAS libraries other than the default, alone and in pairs. MKL_LIBRARY_DIR adds MKL's."""

import json
import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from conftest import FIRST_READER, NO_SETTINGS, REFERENCE_BLAS

SOURCES = Path(__file__).parent / "programs"
SYSTEM = REFERENCE_BLAS.parents[1]
MKL = Path(os.environ.get("MKL_LIBRARY_DIR", "/no/mkl"))
POCL = {"BLASTOFF_MODE": None, "BLASTOFF_DEVICE": "pocl", "POCL_MAX_WORK_GROUP_SIZE": 1}
SMALL, LARGE = 60, 130
BY_SIZE = POCL | {"BLASTOFF_THRESHOLD": 100}


@dataclass
class Library:
    folder: Path
    files: list[str]  # Patterns. The first has the BLAS names.
    integer: str = "int"
    pool: str | None = None  # What threadpoolctl calls it, if it can control it.
    variables: dict = field(default_factory=dict)

    def paths(self):
        return [min(self.folder.glob(pattern)) for pattern in self.files]


MKL_LAYERS = ["libmkl_intel_thread.so*", "libmkl_core.so*", "libiomp5.so"]
LIBRARIES = {
    "reference": Library(REFERENCE_BLAS.parent, [REFERENCE_BLAS.name]),
    "openblas": Library(SYSTEM, ["libopenblas.so.0"], pool="openblas"),
    "openblas64": Library(SYSTEM, ["libopenblas64.so.0"], "long", "openblas"),
    "blis": Library(SYSTEM, ["libblis.so.4"], pool="blis"),
    "blis64": Library(SYSTEM, ["libblis64.so.4"], "long", "blis"),
    "blis as libblas": Library(SYSTEM / "blis-pthread", ["libblas.so.3"]),
    "mkl_rt": Library(MKL, ["libmkl_rt.so*"], pool="mkl"),
    "mkl_rt ilp64": Library(MKL, ["libmkl_rt.so*"], "long", "mkl", {"MKL_INTERFACE_LAYER": "ILP64"}),
    "mkl lp64": Library(MKL, ["libmkl_intel_lp64.so*", *MKL_LAYERS]),
    "mkl ilp64": Library(MKL, ["libmkl_intel_ilp64.so*", *MKL_LAYERS], "long"),
}


@pytest.fixture
def use(python, tmp_path):
    """use(names, script, VARIABLE=value): the script has `modules`, one for each library. Sets `result.shown`."""

    def module_for(name):
        library, module = LIBRARIES[name], tmp_path / f"user of {name}.so"
        if library.folder == MKL and "MKL_LIBRARY_DIR" not in os.environ:
            pytest.skip("MKL_LIBRARY_DIR is not set")
        if not module.exists():
            # Without optimisation there is no tail call to hide the module from the shim.
            options = ["-shared", "-fPIC", "-O0", f"-DBLAS_INT={library.integer}", "-o", module]
            linking = [f"-Wl,--no-as-needed,-rpath,{library.folder}", *library.paths()]
            subprocess.run(["cc", *options, SOURCES / "blas_user.c", *linking], check=True)
        return str(module)

    def run_script(names, script, **variables):
        start = f"from blas_user import *\nmodules = [*map(Module, {[*map(module_for, names)]})]\n"
        for name in names:
            variables = LIBRARIES[name].variables | variables
        result = python(start + script, PYTHONPATH=SOURCES, FIRST_READER=FIRST_READER, **variables)
        assert result.warnings == []
        result.shown = [json.loads(line) for line in result.stdout.splitlines()]
        return result

    return run_script


@pytest.mark.parametrize("name", LIBRARIES)
def test_small_calls_reach_the_library_and_large_ones_the_device(use, name):
    script = f"""
show(thread_pools())
show(modules[0].every_call({SMALL}), blas_files(), thread_pools())
modules[0].every_call({LARGE})
show(modules[0].every_call({SMALL}), blas_files(), thread_pools())
"""
    alone = use([name], script, LD_PRELOAD=None).shown
    _, files, pools = alone[-1]
    assert str(LIBRARIES[name].paths()[0].resolve()) in files
    assert LIBRARIES[name].pool in [None, *(pool["internal_api"] for pool in pools)]
    assert use([name], script, **NO_SETTINGS).shown == alone

    result = use([name], script, **BY_SIZE)
    assert result.shown == alone
    assert [(call["symbol"], call["route"]) for call in result.calls] == [
        call
        for route in ["cpu", "gpu", "cpu"]
        for call in [("dgemv_", "cpu"), ("cblas_dgemm", route), ("dgemm_", route)]
    ]


@pytest.mark.parametrize("order", [1, -1], ids=["narrow first", "wide first"])
@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        ("reference", "blis64"),
        ("blis", "blis64"),
        ("blis", "openblas64"),
        ("mkl lp64", "mkl ilp64"),
        ("openblas", "mkl_rt ilp64"),
        ("mkl_rt", "blis64"),
    ],
)
def test_two_widths_under_one_name_each_get_their_own_calls(use, narrow, wide, order):
    names = [narrow, wide][::order]
    script = f"""
for _ in range(2):
    show(*(module.every_call({SMALL}) for module in modules))
    [module.every_call({LARGE}) for module in modules]
show(*(module.answering_files() for module in modules))
"""
    alone = use(names, script, LD_PRELOAD=None).shown
    for name, files in zip(names, alone[-1], strict=True):
        if LIBRARIES[name].folder != MKL:  # MKL computes in a library that it chooses for the processor.
            assert files == [file_of(name)] * 2
    assert use(names, script, **NO_SETTINGS).shown == alone
    result = use(names, script, **BY_SIZE)
    assert result.shown == alone
    assert result.routes == (["cpu"] * 6 + ["cpu", "gpu", "gpu"] * 2) * 2 + ["cpu"] * 4


@pytest.fixture(scope="module")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def calibrating(shared_cache):
    """Settings under which the first large call measures the CPU. The device is measured once for all tests."""
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("libraries use no more threads than there are CPUs")
    for file in shared_cache.glob("profile-cpu-*"):
        file.unlink()
    return POCL | {"BLASTOFF_START_UP": "ignore", "BLASTOFF_CACHE_DIR": shared_cache}


def measured(cache):
    """The library's file and its threads in each profile, oldest first."""
    files = sorted(cache.glob("profile-cpu-*"), key=lambda file: file.stat().st_mtime_ns)
    profiles = [json.loads(file.read_text())["cpu"] for file in files]
    return [(profile["library"].split(",")[0], profile["threads"]) for profile in profiles]


def file_of(name):
    return LIBRARIES[name].paths()[0].resolve().name


@pytest.mark.parametrize(
    "name", [name for name, library in LIBRARIES.items() if library.pool and name != "openblas64"]
)
def test_threadpool_limits_change_the_librarys_threads_and_the_profile(use, calibrating, shared_cache, name):
    script = """
for limit in [2, 1, 2]:
    with threadpoolctl.threadpool_limits(limit, "blas"):
        modules[0].product(500)
        show(*(pool["num_threads"] for pool in thread_pools() if pool["user_api"] == "blas"))
"""
    result = use([name], script, **calibrating)
    assert result.shown == [[2], [1], [2]]
    assert measured(shared_cache) == [(file_of(name), 2), (file_of(name), 1)]
    assert [call["profile"] for call in result.calls] == ["measured"] * 3
    two, one, two_again = (call["predicted_cpu_seconds"] for call in result.calls)
    assert two == two_again != one


@pytest.mark.parametrize(
    ("name", "variables", "threads"),
    [
        ("reference", {"OMP_NUM_THREADS": 2}, 1),
        ("blis", {"BLIS_IC_NT": 2}, 2),
        ("blis as libblas", {"BLIS_NUM_THREADS": 2}, 2),
        ("mkl lp64", {"MKL_NUM_THREADS": 1}, 1),
        ("mkl ilp64", {"MKL_NUM_THREADS": 2}, 2),
        ("mkl_rt", {"MKL_NUM_THREADS": 2, "MKL_DOMAIN_NUM_THREADS": "MKL_DOMAIN_BLAS=1"}, 1),
    ],
)
def test_calibration_measures_the_library_at_the_threads_that_variables_set(
    use, calibrating, shared_cache, name, variables, threads
):
    script = "modules[0].product(500); show(blas_files())"
    result = use([name], script, **calibrating, **variables)
    assert [call["profile"] for call in result.calls] == ["measured"]
    assert measured(shared_cache) == [(file_of(name), threads)]
    assert result.shown == use([name], script, LD_PRELOAD=None, **variables).shown
