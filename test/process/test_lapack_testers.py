"""LAPACK's own testers, error exits included. They exit with 0 whatever happens."""

import re

import pytest
from conftest import REFERENCE_BLAS, REFERENCE_LAPACK
from reference_runs import (
    DOUBLE_BY_DEFAULT,
    EIGENSOLVERS,
    ONLY_IF_EXHAUSTIVE,
    QUICK_AND_FULL,
    SVD_DRIVERS,
    lapack_names,
)

TESTERS = REFERENCE_LAPACK.parent
# For each path, the routines that it must have run on the device, and its reports: routines, drivers or both.
PATHS = {
    "GE": (["getrf", "getrs", "gesv", "getri"], 2),
    "PO": (["potrf", "potrs", "posv", "potri"], 2),
    "TR": (["trtri", "trtrs"], 1),
    "QR": (["geqrf", "orgqr", "ormqr"], 1),
    "LQ": (["gelqf", "orglq", "ormlq"], 1),
    "QT": (["geqrt", "gemqrt"], 1),
    "QP": (["geqp3"], 1),
    "LS": (["gels", "gelsy", "gelss", "gelsd"], 1),
}
for path, estimator in {"GE": "gecon", "PO": "pocon", "TR": "trcon"}.items():
    PATHS[path][0].append(estimator)
# Only the complex testers have HE.
INDEFINITE_PATHS = {
    "SY": ["sytrf", "sytrs", "sysv", "sytri", "sycon"],
    "HE": ["hetrf", "hetrs", "hesv", "hetri", "hecon"],
}
# Under mode gpu, the millions of tiny BLAS calls with which the testers check results would take all the time.
ONLY_LAPACK = "mode = 'cpu'\n[[rule]]\nlevel = 'lapack'\nroute = 'gpu'"
EXPECTED_ON_THE_CPU = {
    "a workspace query",
    "anorm is zero or not finite",
    "the input is not finite, or a solve needs scaling",
    "invalid arguments",
    "no work for a device",
    "the matrix is singular",
    "the matrix is not positive definite",
    "rounding would decide the rank",
    "sorting the eigenvalues is not offloaded",
    "condition numbers are not offloaded",
    "the input needs scaling",
}
# Block sizes mean nothing to the device, so one is enough.
QUICK = {"M": [0, 2, 10], "N": [0, 2, 10], "NRHS": [2], "NB": [3], "NX": [0]}
# The testers stop at 132, and give latrs3 too little workspace there if blocks are small.
TWO_PANELS = {"M": [130], "N": [129], "NRHS": [2], "NB": [20], "NX": [1]}

# For each input of the eigenvalue testers, its drivers and its reports of error exits.
SPECTRA = {"sep": ([*EIGENSOLVERS, "syevx"], 1), "svd": (SVD_DRIVERS, 5)}
ONE_SETTING = {"NB": [3], "NBMIN": [2], "NX": [0]}
# Those of the SVD are pairs.
QUICK_SPECTRA = {"sep": {"N": [0, 1, 2, 5]}, "svd": {"M": [0, 1, 3, 2], "N": [1, 1, 2, 3], "NRHS": [2]}}
WITH_MERGES = {"sep": {"N": [70]}, "svd": {"M": [66, 70, 66], "N": [66, 66, 70], "NRHS": [2]}}
# Tests 5 to 8 of geevx want the same bits from a call with condition numbers, which stays on the CPU, as from one
# without them. Its other tests must pass.
SAME_BITS_ON_BOTH_ROUTES = r".*(BALANC=|input example).*test\( [5-8]\).*|.VX: +\d+ out of .*"
# The tester of complex double precision keeps its arrays on the stack.
LARGE_STACK = ["prlimit", f"--stack={256 << 20}"]


def has_error_exits(routine):
    return not re.fullmatch(".(geqp3|..gv[dx]?|..gst)", routine)


def with_values(file, values):
    text = (TESTERS / file).read_text()
    for name, numbers in values.items():
        text = re.sub(rf"\d+( +Number of values of {name}\n)", rf"{len(numbers)}\1", text)
        text, count = re.subn(rf"[\d ]+( Values of {name}\b)", " ".join(map(str, numbers)) + r"\1", text)
        assert count == 1, name
    return text


def edited_input(precision, paths, values):
    lines = with_values(f"{precision}test.in", values).splitlines(keepends=True)
    return "".join(
        line for line in lines if not line.startswith(precision.upper()) or line[1:3] in paths or "Data" in line
    )


def drivers_input(name, values):
    """Without the tests of the routines that they are built from, which are not offloaded."""
    text = with_values(f"{name}.in", ONE_SETTING | values)
    text = re.sub(r"\d+( +Number of (values of NB|parameter values))", r"1\1", text)
    return re.sub(r"T( +Put T to test the LAPACK routines)", r"F\1", text)


@pytest.fixture
def tester(run, tmp_path, device_name):
    """Returns the report of a tester that passed, and that ran each of `names` on the device and into xerbla."""

    def run_tester(command, text, names, excused=None):
        (tmp_path / "policy.toml").write_text(ONLY_LAPACK)
        result = run(
            *command,
            stdin=text.rstrip() + "\n",  # An empty line is taken for a path.
            library_path=f"{TESTERS}:{REFERENCE_BLAS.parent}",
            timeout=3600,
            BLASTOFF_MODE=None,
            BLASTOFF_DEVICE=device_name,
            BLASTOFF_POLICY=tmp_path / "policy.toml",
            BLASTOFF_LOG="summary",
            POCL_MAX_WORK_GROUP_SIZE=1,
        )
        report = re.sub(excused, "", result.stdout) if excused else result.stdout
        assert not re.search(r"fail|\*\*\*|not tested|Invalid|INFO ?=", report), report
        assert "End of tests" in report, report
        assert result.warnings == []

        [summary] = result.of_type("summary")
        for name in names:
            totals = summary["routines"][name]
            assert totals["gpu_calls"] > 0, name
            assert "invalid arguments" in totals["cpu_reasons"] or not has_error_exits(name), name
            assert set(totals["cpu_reasons"]) <= EXPECTED_ON_THE_CPU, name
        return report

    return run_tester


def passes(report):
    return report.count("passed the threshold"), report.count("passed the tests of the error exits")


@pytest.fixture
def check(tester):
    def check_paths(precision, paths, values):
        names = lapack_names(precision, [routine for path in paths for routine in PATHS[path][0]])
        report = tester([TESTERS / f"xlintst{precision}"], edited_input(precision, paths, values), names)
        reports = sum(PATHS[path][1] for path in paths)
        assert passes(report) == (reports, reports - ("QP" in paths))  # That path tests no error exits.

    return check_paths


@pytest.fixture
def check_spectra(tester):
    def check_input(precision, name, text, reports):
        drivers, error_exits = SPECTRA[name]
        report = tester([*LARGE_STACK, TESTERS / f"xeigtst{precision}"], text, lapack_names(precision, drivers))
        # The stock input also has the error exits of the SVD's own routines.
        assert passes(report) == (reports, error_exits + ("BD routines passed the tests of" in report))

    return check_input


@DOUBLE_BY_DEFAULT
def test_a_few_sizes(check, precision):
    check(precision, PATHS, QUICK)


@pytest.mark.parametrize("precisions", ["ds", "zc"])
def test_mixed_precision(tester, precisions):
    text = (TESTERS / f"{precisions}test.in").read_text()
    text = re.sub(r"\d+( +Number of values of NRHS\n)[\d ]+ ", r"1\g<1>2 ", text)
    report = tester([TESTERS / f"xlintst{precisions}"], text, [precisions + "gesv", precisions + "posv"])
    assert report.count("passed the threshold") == 2


@pytest.mark.parametrize(
    "values",
    # The testers call sytri2, which calls sytri only for a matrix of one block.
    [
        QUICK | {"NB": [10]},
        *(pytest.param(values, marks=ONLY_IF_EXHAUSTIVE) for values in [{}, TWO_PANELS | {"NB": [129]}]),
    ],
    ids=["a few sizes", "stock", "three panels"],
)
@pytest.mark.parametrize(
    ("precision", "path"),
    [
        ("s", "SY"),
        ("z", "SY"),
        ("z", "HE"),
        *(pytest.param(*each, marks=ONLY_IF_EXHAUSTIVE) for each in [("d", "SY"), ("c", "SY"), ("c", "HE")]),
    ],
)
def test_indefinite_matrices(tester, precision, path, values):
    names = lapack_names(precision, INDEFINITE_PATHS[path])
    assert passes(tester([TESTERS / f"xlintst{precision}"], edited_input(precision, [path], values), names)) == (
        2,
        2,
    )


@pytest.mark.parametrize("name", SPECTRA)
@pytest.mark.parametrize("precision", "sdcz")
def test_spectra_of_a_few_sizes(check_spectra, precision, name):
    check_spectra(precision, name, drivers_input(name, QUICK_SPECTRA[name]), reports=1)


@ONLY_IF_EXHAUSTIVE
@pytest.mark.parametrize("precision", "sdcz")
@pytest.mark.parametrize("orders", ["0 1 2 3 5 10 20", "0 1 2 3 5 66 70"], ids=["stock", "with sweeps"])
def test_nonsymmetric_drivers(tester, precision, orders):
    text = re.sub(r"(?m)^0 1 2 3 5 10 20 ", f"{orders} ", (TESTERS / f"{precision}ed.in").read_text())
    names = lapack_names(precision, ["geev", "gees", "geevx", "geesx"])
    report = tester([*LARGE_STACK, TESTERS / f"xeigtst{precision}"], text, names, SAME_BITS_ON_BOTH_ROUTES)
    assert passes(report) == (3, 4)
    assert not re.search(r"test\( *\d+\)", report), report


@ONLY_IF_EXHAUSTIVE
@pytest.mark.parametrize("precision", "sdcz")
def test_hessenberg_routines(tester, precision):
    names = lapack_names(precision, ["gehrd", "orghr"])
    assert passes(tester([*LARGE_STACK, TESTERS / f"xeigtst{precision}"], with_values("nep.in", {}), names)) == (
        5,
        1,
    )


@QUICK_AND_FULL
@DOUBLE_BY_DEFAULT
def test_generalized_spectra(tester, precision, full):
    text = with_values(f"{precision}sg.in", {} if full else ONE_SETTING | {"N": [0, 1, 5]})
    names = lapack_names(precision, ["sygv", "sygvd", "sygvx"])
    report = tester([*LARGE_STACK, TESTERS / f"xeigtst{precision}"], text, names)
    assert passes(report) == (3 if full else 1, 0)


@ONLY_IF_EXHAUSTIVE
@pytest.mark.parametrize("name", SPECTRA)
@pytest.mark.parametrize("precision", "sdcz")
def test_spectra_in_full(check_spectra, precision, name):
    # Routines and drivers, with each of five block sizes.
    check_spectra(precision, name, with_values(f"{name}.in", {}), reports=10)


@ONLY_IF_EXHAUSTIVE
@pytest.mark.parametrize("name", SPECTRA)
@pytest.mark.parametrize("precision", "sdcz")
def test_spectra_with_merges_on_the_device(check_spectra, precision, name):
    check_spectra(precision, name, drivers_input(name, WITH_MERGES[name]), reports=1)


@ONLY_IF_EXHAUSTIVE
@pytest.mark.parametrize("values", [{}, TWO_PANELS], ids=["stock", "two panels"])
@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("precision", "sdcz")
def test_in_full(check, precision, path, values):
    check(precision, [path], values)
