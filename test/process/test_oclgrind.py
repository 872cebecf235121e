"""Oclgrind finds no race or out-of-bounds access in the portable kernels. EXHAUSTIVE=1 adds random calls."""

import shutil
from pathlib import Path

import pytest
from conftest import FAULTY_OPENCL
from reference_runs import ONLY_IF_EXHAUSTIVE, WITH_LAPACK, exhaustive, run_reference

# Slower, but vectors.cl needs it: Oclgrind 21.10 misreads the two-bit integers that LLVM makes of a mask.
AS_WRITTEN = "-cl-opt-disable"


@pytest.fixture
def simulate(run, tmp_path):
    """Returns Oclgrind's findings. It runs as a driver, so that the test layer can stand in front of it."""
    command = shutil.which("oclgrind")
    assert command, "Oclgrind is not installed"
    driver = next(Path(command).resolve().parents[1].glob("lib*/**/liboclgrind-rt-icd.so"))
    (tmp_path / "oclgrind.icd").write_text(f"{driver}\n")
    findings = tmp_path / "findings"

    def run_program(work_group, *arguments, options=AS_WRITTEN):
        result = run_reference(
            run,
            *arguments,
            LD_PRELOAD=FAULTY_OPENCL,
            **WITH_LAPACK,
            NO_PINNING=1,
            ONE_AT_A_TIME=1,
            OCL_ICD_VENDORS=tmp_path,
            OCL_ICD_FILENAMES=None,
            BLASTOFF_CACHE_DIR="/dev/null/cache",  # Its key does not have Oclgrind's own options.
            OCLGRIND_BUILD_OPTIONS=options,
            OCLGRIND_CHECK_API=1,
            OCLGRIND_DATA_RACES=1,
            OCLGRIND_UNIFORM_WRITES=1,
            OCLGRIND_MAX_WGSIZE=work_group,
            OCLGRIND_NUM_THREADS=1,
            OCLGRIND_LOG=findings,
        )
        assert {call["device"] for call in result.calls if call["route"] == "gpu"} == {"Oclgrind Simulator"}
        assert result.warnings == []
        return findings.read_text()

    return run_program


@pytest.mark.parametrize(
    ("work_group", "precisions", "groups", "options"),
    [
        (1, "d", ["multiply", "blocks"], ""),
        (4, "sz", ["level_3", "vectors"], AS_WRITTEN),
        (64, "c", ["multiply", "triangles"], ""),
        (256, "d", ["multiply"], ""),
        (4, "z", ["all_of_lapack", "pivoting", "refinement"], ""),
        (64, "s", ["factorizations", "pivoting"], ""),
        exhaustive(256, "d", ["tall_strips"], ""),
        exhaustive(512, "d", ["factorizations"], ""),  # LU in registers, in one work-group.
        (4, "z", ["pivot_searches"], ""),
        (4, "z", ["spectra", "schur_forms"], ""),
        (64, "s", ["reductions"], ""),
    ],
)
def test_each_kernel(simulate, work_group, precisions, groups, options):
    assert simulate(work_group, "each_kernel.py", precisions, *groups, options=options) == ""


def test_a_race_would_be_found(simulate, tmp_path):
    # One work-item runs after another, so the results are wrong too.
    with pytest.raises(AssertionError):
        simulate(4, "each_kernel.py", "s", "triangles", options="-Dbarrier(flags)=")
    assert "data race at local memory" in (tmp_path / "findings").read_text()


@ONLY_IF_EXHAUSTIVE
@pytest.mark.parametrize("work_group", [1, 4, 64, 256])
def test_each_kernel_in_each_precision(simulate, work_group):
    assert simulate(work_group, "each_kernel.py", "sdcz", "level_3", "blocks", options="") == ""
    assert simulate(work_group, "each_kernel.py", "sdcz", "vectors") == ""


@ONLY_IF_EXHAUSTIVE
@pytest.mark.parametrize("work_group", [1, 4, 64, 256])
@pytest.mark.parametrize("precision", "sdcz")
def test_lapack_in_each_precision(simulate, work_group, precision):
    groups = ["factorizations", "all_of_lapack", "tall_strips", "pivoting", *["refinement"] * (precision in "dz")]
    assert simulate(work_group, "each_kernel.py", precision, *groups, options="") == ""


@ONLY_IF_EXHAUSTIVE
@pytest.mark.parametrize("work_group", [1, 4, 64, 256])
@pytest.mark.parametrize("precision", "sdcz")
def test_eigensolvers_and_svd_in_each_precision(simulate, work_group, precision):
    groups = ["reductions", "spectra", "reduction_panels", "merges", "schur_forms", "sweeps"]
    assert simulate(work_group, "each_kernel.py", precision, *groups, options="") == ""


@ONLY_IF_EXHAUSTIVE
@pytest.mark.parametrize("work_group", [1, 4, 64, 256])
@pytest.mark.parametrize("precision", "sdcz")
def test_indefinite_matrices_and_estimators_in_each_precision(simulate, work_group, precision):
    assert simulate(work_group, "each_kernel.py", precision, "pivot_searches", "pivot_panels", options="") == ""
    # With tiles of 4, LLVM hoists loads out of a loop of the thin solve that does not run, and they seem to race.
    assert simulate(work_group, "each_kernel.py", precision, "estimators") == ""


@ONLY_IF_EXHAUSTIVE
def test_random_calls(simulate):
    assert simulate(4, "main.py", "--sizes", 1, 2, 7, 17, "--rounds", 4, "--fresh-buffers") == ""
