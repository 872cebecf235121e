"""NumPy's and SciPy's own tests of linear algebra, with every call offloaded. Needs EXHAUSTIVE=1."""

import re
import sys
from xml.etree import ElementTree

import pytest
from reference_runs import ONLY_IF_EXHAUSTIVE, lapack_names

# pytest's status says only that some test failed, and some may without the preload.
RUN_SUITE = "import pytest, sys; sys.exit(pytest.main(sys.argv[1:]) > pytest.ExitCode.TESTS_FAILED)"
# The first four want A to have changed where LAPACK says only that it is destroyed. The last wants eigenvalues of a
# singular pencil, which rounding decides: the CPU alone loses them for some orders of the rows and columns.
NOT_PROMISED_BY_LAPACK = re.compile(
    r"TestLstsq::test_overwrite.*gelsd|TestSVD_GESDD::test_overwrite|TestSVD_GESVD::test_overwrite"
    r"|TestEig::test_overwrite_reg|TestEig::test_gh_11577"
)
OFFLOADED = {
    "numpy.linalg": lapack_names(
        "dz", ["gesv", "getrf", "potrf", "geqrf", "orgqr", "syevd", "gesdd", "gelsd", "geev"]
    ),
    "scipy.linalg": lapack_names(routines=["getrf", "getrs", "potrf", "geqrf", "orgqr", "syevr", "gesdd", "gesvd"])
    | lapack_names("dz", ["gelsd", "geqp3", "sytrf", "gecon", "sygvd", "geev", "gees", "gehrd"]),
}


@ONLY_IF_EXHAUSTIVE
@pytest.mark.parametrize("package", OFFLOADED)
def test_what_passes_without_the_preload_passes_with_it(run, tmp_path, package):
    def run_suite(report, **variables):
        options = ["--pyargs", package, "-q", "-m", "not slow", "-p", "no:cacheprovider", f"--junitxml={report}"]
        result = run(sys.executable, "-c", RUN_SUITE, *options, cwd=tmp_path, timeout=7200, **variables)
        passed = {
            f"{case.get('classname')}::{case.get('name')}"
            for case in ElementTree.parse(tmp_path / report).iter("testcase")
            if not any(child.tag in ("failure", "error", "skipped") for child in case)
        }
        return passed, result

    expected, _ = run_suite("without.xml", LD_PRELOAD=None)
    passed, result = run_suite("with.xml", BLASTOFF_LOG="summary", POCL_MAX_WORK_GROUP_SIZE=1)
    print(f"{len(expected)} passed without the preload, and {len(passed)} with it; the reports are in {tmp_path}")
    assert expected
    lost = [name for name in sorted(expected - passed) if not NOT_PROMISED_BY_LAPACK.search(name)]
    assert lost == [], result.stdout[-20_000:]
    assert result.warnings == []
    routines = [item for summary in result.of_type("summary") for item in summary["routines"].items()]
    assert {name for name, totals in routines if totals["gpu_calls"]} >= OFFLOADED[package]
