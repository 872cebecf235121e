"""Netlib's 24 testers, error exits included. They exit with 0 whatever happens, so their output is read."""

import re

import pytest
from conftest import REFERENCE_BLAS
from reference_runs import exhaustive

TESTERS = REFERENCE_BLAS.parent
# The number of PASS lines for real and complex numbers.
PASSES = {
    ("fortran", 1): (13, 10),
    ("fortran", 2): (33, 35),
    ("fortran", 3): (13, 19),
    ("cblas", 1): (10, 10),
    ("cblas", 2): (49, 52),
    ("cblas", 3): (19, 28),
}


def run_tester(run, directory, interface, level, precision, edit=lambda text: text, **variables):
    fortran = interface == "fortran"
    program = TESTERS / (f"xblat{level}{precision}" if fortran else f"x{precision}cblat{level}")
    source = TESTERS / (f"{precision}blat{level}.in" if fortran else f"{precision}in{level}")
    result = run(
        program,
        stdin=edit(source.read_text()) if level > 1 else "",
        cwd=directory,
        library_path=TESTERS,
        BLASTOFF_LOG="summary",
        **variables,
    )
    report = result.stdout + "".join(file.read_text() for file in directory.glob("*.out"))
    assert not re.search(r"FAIL|FATAL|SUSPECT|\*\*\*\*\*", report), report
    assert len(re.findall(".*PASS.*", report)) == PASSES[interface, level][precision in "cz"]
    assert result.warnings == []
    return report, [summary["routines"] for summary in result.of_type("summary")]


def assert_the_device_ran(report, routines):
    tested = {name.lower() for name in re.findall(r"(?:cblas_)?(\w+) +PASSED THE", report, re.IGNORECASE)}
    assert tested <= routines.keys()
    for name, totals in routines.items():
        assert (totals["gpu_calls"] > 0) != name.endswith(("rotg", "rotmg")), name


@pytest.mark.parametrize(
    ("interface", "level", "precision"),
    [
        (*case, precision) if case[0] == "fortran" or precision in "dz" else exhaustive(*case, precision)
        for case in PASSES
        for precision in "sdcz"
    ],
)
def test_stock_inputs(run, tmp_path, interface, level, precision):
    # One work-item has tiles of 8, which suits matrices of up to 9 and makes PoCL several times faster.
    report, summaries = run_tester(run, tmp_path, interface, level, precision, POCL_MAX_WORK_GROUP_SIZE=1)
    if (interface, level) == ("fortran", 1):
        assert summaries == [{}]  # Those names are not exported.
    else:
        assert_the_device_ran(report, *summaries)


@pytest.mark.parametrize("precision", "sdcz")
@pytest.mark.parametrize("interface", ["fortran", "cblas"])
def test_level_3_across_several_tiles(run, tmp_path, interface, precision):
    def largest_sizes(text):
        text = re.sub(r"\d+( +NUMBER OF VALUES OF N\n).*", r"2\g<1>17 65", text)
        return re.sub(r"3( +NUMBER OF VALUES OF (ALPHA|BETA)\n)\S+ +\S+ +", r"1\1", text)

    # The testers stop at 65, so it is the tiles that are made small, on PoCL. test_reference.py has larger sizes.
    report, summaries = run_tester(
        run, tmp_path, interface, 3, precision, largest_sizes, POCL_MAX_WORK_GROUP_SIZE=1
    )
    assert_the_device_ran(report, *summaries)
