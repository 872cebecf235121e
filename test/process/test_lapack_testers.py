"""LAPACK's testers of linear equations, error exits included. They exit with 0 whatever happens."""

import re

import pytest
from conftest import HOST, REFERENCE_BLAS, REFERENCE_LAPACK
from reference_runs import EXHAUSTIVE, lapack_names

TESTERS = REFERENCE_LAPACK.parent
# For each path, the routines that it must have run on the device, and its reports: routines, drivers or both.
PATHS = {
    "GE": (["getrf", "getrs", "gesv", "getri"], 2),
    "PO": (["potrf", "potrs", "posv", "potri"], 2),
    "TR": (["trtri", "trtrs"], 1),
    "QR": (["geqrf", "orgqr", "ormqr"], 1),
    "LS": (["gels"], 1),
}
# Under mode gpu, the millions of tiny BLAS calls with which the testers check results would take all the time.
ONLY_LAPACK = "mode = 'cpu'\n[[rule]]\nlevel = 'lapack'\nroute = 'gpu'"
EXPECTED_ON_THE_CPU = {
    "a workspace query",
    "invalid arguments",
    "no work for a device",
    "the matrix is singular",
    "only overdetermined systems without a transpose are offloaded",
    "the input needs scaling",
}
# Block sizes mean nothing to the device, so one is enough.
QUICK = {"M": [0, 2, 10], "N": [0, 2, 10], "NRHS": [2], "NB": [3], "NX": [0]}
# The testers stop at 132, and give latrs3 too little workspace there if blocks are small.
TWO_PANELS = {"M": [130], "N": [129], "NRHS": [2], "NB": [20], "NX": [1]}


def edited_input(precision, paths, values):
    text = (TESTERS / f"{precision}test.in").read_text()
    for name, numbers in values.items():
        text = re.sub(rf"\d+( +Number of values of {name}\n)", rf"{len(numbers)}\1", text)
        text, count = re.subn(rf"[\d ]+( Values of {name} )", " ".join(map(str, numbers)) + r"\1", text)
        assert count == 1, name
    lines = text.splitlines(keepends=True)
    return "".join(
        line for line in lines if not line.startswith(precision.upper()) or line[1:3] in paths or "Data" in line
    )


@pytest.fixture
def check(run, tmp_path):
    # Outside mode gpu, PoCL is used only if it is named.
    [probe] = run(HOST, "products", 9, 9, 9, 1, POCL_MAX_WORK_GROUP_SIZE=1).calls

    def run_tester(precision, paths, values):
        (tmp_path / "policy.toml").write_text(ONLY_LAPACK)
        result = run(
            TESTERS / f"xlintst{precision}",
            stdin=edited_input(precision, paths, values),
            library_path=f"{TESTERS}:{REFERENCE_BLAS.parent}",
            timeout=3600 if EXHAUSTIVE else 600,
            BLASTOFF_MODE=None,
            BLASTOFF_DEVICE=probe["device"],
            BLASTOFF_POLICY=tmp_path / "policy.toml",
            BLASTOFF_LOG="summary",
            POCL_MAX_WORK_GROUP_SIZE=1,
        )
        report = result.stdout
        assert not re.search(r"fail|\*\*\*|not tested|Invalid", report), report
        assert "End of tests" in report, report
        reports = sum(PATHS[path][1] for path in paths)
        assert (
            report.count("passed the threshold") == report.count("passed the tests of the error exits") == reports
        )
        assert result.warnings == []

        [summary] = result.of_type("summary")
        for name in lapack_names(precision, [routine for path in paths for routine in PATHS[path][0]]):
            totals = summary["routines"][name]
            assert totals["gpu_calls"] > 0, name
            assert "invalid arguments" in totals["cpu_reasons"], name
            assert set(totals["cpu_reasons"]) <= EXPECTED_ON_THE_CPU, name

    return run_tester


@pytest.mark.parametrize("precision", "sdcz")
def test_a_few_sizes(check, precision):
    check(precision, PATHS, QUICK)


if EXHAUSTIVE:

    @pytest.mark.parametrize("values", [{}, TWO_PANELS], ids=["stock", "two panels"])
    @pytest.mark.parametrize("path", PATHS)
    @pytest.mark.parametrize("precision", "sdcz")
    def test_in_full(check, precision, path, values):
        check(precision, [path], values)
