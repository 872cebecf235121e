"""`blastoff report`, on the logs that users bring to it."""

import gzip
import json
import random
import re
import resource
import subprocess
from html.parser import HTMLParser

import pytest
from conftest import BUILD, DATA, EXAMPLE

SMALL = "too small (see /etc/a: b); really"


def record(kind, pid=7, **fields):
    return json.dumps({"format": 1, "type": kind, "time": 1.5, "pid": pid} | fields, separators=(",", ":")) + "\n"


def call(route="cpu", n=100, **fields):
    usual = {"routine": "dgemm", "m": n, "n": n, "k": n, "route": route, "reason": SMALL, "seconds": 1.0}
    return record("call", **usual | ({"saved_seconds": 2.0} if route == "gpu" else {}) | fields)


def summary(gpu, cpu, pid=7, **fields):
    totals = {"gpu_calls": gpu, "gpu_seconds": gpu, "cpu_calls": cpu, "cpu_seconds": cpu, "saved_seconds": 2 * gpu}
    totals["predicted_cpu_seconds"] = 3 * gpu + cpu
    return record(
        "summary", pid, routines={"dgemm": totals | {"cpu_reasons": {SMALL: cpu} if cpu else {}} | fields}
    )


def text_call(route="cpu", pid=7, start_up="", routine="dgemm m=100 n=100 k=100"):
    moved, where = ("12.6 MB", " [Card (R): 2, portable kernel]") if route == "gpu" else ("0 B", "")
    predicted = f"(predicted: cpu 3000.000 ms, gpu 1.111 ms; {moved} moved{start_up})"
    return f"blastoff[{pid}]: {routine} -> {route} in 1000.000 ms {predicted}: {SMALL}{where}\n"


def text_summary(gpu, cpu, pid=7, saved="est. saved, s"):
    return (
        f"blastoff[{pid}]: routine              gpu calls  gpu seconds  cpu calls  cpu seconds{saved:>14}"
        "  why on the CPU\n"
        f"blastoff[{pid}]: {'dgemm':<20}{gpu:>10}{gpu:>13.6f}{cpu:>11}{cpu:>13.6f}{2 * gpu:>14.3f}"
        + (f"  {SMALL} ({cpu})\n" if cpu else "\n")
    )


def command(*arguments, status=0, **options):
    process = subprocess.run(
        [BUILD / "bin/blastoff", "report", *arguments], capture_output=True, text=True, timeout=120, **options
    )
    assert (process.returncode > 0) == (status > 0) and process.returncode >= 0, process.stderr
    return process


def findings(*logs, **options):
    return json.loads(command("--json", *logs, **options).stdout)


def counts(report):
    return tuple(
        sum(totals[f"{route}_calls"] for totals in report["routines"].values()) for route in ["gpu", "cpu"]
    )


class Page(HTMLParser):
    def __init__(self, *logs):
        super().__init__()
        path = logs[0].parent / "page.html"
        command(*logs, "--html", path)
        self.source, self.elements, self.text = path.read_text(), [], ""
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.text += text

    def marks(self, route):
        places = [attributes for _, attributes in self.elements if "transform" in attributes]
        places = [re.findall(r"[\d.]+", mark["transform"]) for mark in places if mark["href"] == f"#{route}"]
        return [(float(x), float(y)) for x, y, _ in places]


@pytest.fixture
def log(tmp_path):
    def write(*parts, name="log"):
        (tmp_path / name).write_bytes(b"".join(p if isinstance(p, bytes) else p.encode() for p in parts))
        return tmp_path / name

    return write


@pytest.mark.parametrize("log_format", ["text", "json"])
@pytest.mark.parametrize(("level", "call_records"), [("summary", 0), ("offload", 1), ("all", 3)])
def test_what_the_library_writes(run, tmp_path, log_format, level, call_records):
    settings = {"BLASTOFF_MODE": None, "BLASTOFF_THRESHOLD": 50, "BLASTOFF_DEVICE": "pocl", "BLASTOFF_LOG": level}
    path = tmp_path / "real"
    run(
        BUILD / "examples/matrix_products",
        8,
        49,
        50,
        **settings,
        BLASTOFF_LOG_FORMAT=log_format,
        BLASTOFF_LOG_FILE=path,
    )
    report = findings(path)
    assert (counts(report), report["call_records"]) == ((1, 2), call_records)
    assert sum(report["routines"]["dgemm"]["cpu_reasons"].values()) == 2
    assert not [note for note in report["notes"] if "skipped" in note]


# A letter is a call on that route, a pair is a summary, and all have one process id.
@pytest.mark.parametrize(("write_call", "write_summary"), [(call, summary), (text_call, text_summary)])
@pytest.mark.parametrize(
    ("events", "gpu", "cpu", "unfinished"),
    [
        pytest.param([(2, 3)], 2, 3, False, id="level summary"),
        pytest.param([*"gg", (2, 3)], 2, 3, False, id="level offload"),
        pytest.param([*"gccgc", (2, 3)], 2, 3, False, id="level all"),
        pytest.param([*"gcc"], 1, 2, True, id="killed"),
        pytest.param([*"gc", (1, 1), *"gcc", (1, 2)], 2, 3, False, id="id reused"),
        pytest.param([*"gc", (1, 1), *"gg"], 3, 1, True, id="id reused, then killed"),
        pytest.param([*"ggc", *"gc", (1, 1)], 3, 2, True, id="killed, then id reused"),
        pytest.param([*"gg", *"g", (1, 5)], 3, 5, True, id="the same at level offload"),
        pytest.param([*"gcgc", (1, 1), *"gc", (2, 2)], 3, 3, False, id="one id on two machines"),
        pytest.param([*"c", (2, 3)], 2, 3, False, id="only the tail of a log"),
    ],
)
def test_each_call_counts_once(log, write_call, write_summary, events, gpu, cpu, unfinished):
    routes = {"g": "gpu", "c": "cpu"}
    report = findings(
        log(*(write_call(routes[each]) if each in routes else write_summary(*each) for each in events))
    )
    expected = {
        "gpu_calls": gpu,
        "gpu_seconds": gpu,
        "cpu_calls": cpu,
        "cpu_seconds": cpu,
        "saved_seconds": 2 * gpu,
    }
    assert report["routines"]["dgemm"].items() >= (expected | {"cpu_reasons": {SMALL: cpu}}).items()
    assert ["no summary covers" in note for note in report["notes"]] == [True] * unfinished


def test_a_summary_covers_only_its_own_process_and_file(log):
    assert counts(findings(log(call(pid=1), call(pid=2), summary(0, 1, pid=2)))) == (0, 2)
    assert counts(findings(log(call(), name="a"), log(summary(0, 1), name="b"))) == (0, 2)


def test_a_log_named_twice_counts_once(log):
    path = log(summary(1, 1))
    report = findings(path, f"{path.parent}/./log")
    assert counts(report) == (1, 1) and "named twice" in report["notes"][0]


def test_table_from_standard_input():
    process = command("-", input=call("gpu", saved_seconds=-0.5) + call() + record("warning", message="hot") * 2)
    header, row, warning = process.stdout.splitlines()
    assert header.startswith("routine") and warning == "warning: hot (2 times)"
    assert row.split(maxsplit=6) == ["dgemm", "1", "1.000000", "1", "1.000000", "-0.500", f"{SMALL} (1)"]


def test_dry_runs(log):
    verdict = "dry run: on the profile's machine these calls would take 8 s, not 10 s (1.2x), start-up included"
    assert verdict in command(log(call("gpu", dry_run=True, predicted_cpu_seconds=10))).stdout
    assert verdict in command(log(text_summary(1, 1, saved="would save, s"), f"blastoff[7]: {verdict}\n")).stdout


def test_only_a_summary_shows_that_there_were_no_calls(log):
    assert "no BLAS call was seen" in command(log(record("summary", routines={}))).stdout
    assert (
        "no BLAS call was seen" in command(log("blastoff[7]: no BLAS call was seen. Likely causes: many\n")).stdout
    )
    process = command(log("blastoff[7]: warning: no device\n"))
    assert process.stdout == "warning: no device\n" and "BLASTOFF_LOG=summary" in process.stderr


@pytest.mark.parametrize("line", [call(), text_call()])
def test_among_the_program_s_own_output(log, line):
    other = ["epoch 1\n", '{"loss": 0.5, "type": "call"}\n', '{"format": "png"}\n', b"\xff\x00\n", "{a}\n"]
    report = findings(log(line, *other, "[1,0]<stderr>:", line, "50%\r" * 600_000, line))
    assert counts(report) == (0, 3)
    assert re.fullmatch(r"skipped 5 lines of other output, the first at .*log:2", report["notes"][0])


def test_a_program_s_own_format_field_is_not_a_later_format(log):
    report = findings(log(call(), '{"format":2,"type":"metric"}\n'))
    assert counts(report) == (0, 1) and "1 line of other output" in report["notes"][0]


@pytest.mark.parametrize("lines", [call() + summary(0, 1), text_call() + text_summary(0, 1)])
def test_saved_by_an_editor(log, lines):
    plain = findings(log(lines))
    assert findings(log("\ufeff", lines.replace("\n", "\r\n\r\n"))) == plain
    assert findings(log(lines.rstrip())) == plain


@pytest.mark.parametrize("line", [call("gpu"), text_call("gpu")])
def test_a_torn_last_line(log, line):
    for length in range(14, len(line) - 1, 7):
        report = findings(log(line, line[:length]))
        assert counts(report) == (1, 0) and re.match(r"skipped a torn last line at .*log:2", report["notes"][0])
    appended = findings(log(line[:40], line))
    assert counts(appended) == (1, 0) and "1 damaged line" in appended["notes"][0]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (call()[:50] + "\n", "invalid"),
        (call(seconds="1"), "seconds has the wrong type"),
        (call(seconds=None), "seconds is missing"),
        (call(seconds=-1), "seconds is out of range"),
        (call(work=1e300), "work is out of range"),
        (call(pid=-1), "pid is out of range"),
        (call(routine=["dgemm"]), "routine has the wrong type"),
        (call("tpu"), "neither cpu nor gpu"),
        (call(k="many"), "k has the wrong type"),
        (call(k=1e19), "k is not an integer"),
        (call(dry_run=1), "dry_run has the wrong type"),
        (call("gpu", parts=[{"device": "CPU"}]), "device_position is missing"),
        (summary(0, 1, cpu_reasons={"a": 1, "b": 1}), "the count of a reason is out of range"),
        (text_call("tpu"), "neither cpu nor gpu"),
        (summary(-1, 0), "out of range"),
        (summary(2**63, 0), "out of range"),
        (summary(1, 0, cpu_calls="many"), "wrong type"),
        (record("summary", routines=[]), "wrong type"),
        (summary(1, 0, x=0).replace('"x":0', '"x":' + "[" * 200_000 + "]" * 200_000), "nested too deeply"),
        (call(reason="x" * 3_000_000), "longer than 1 MiB"),
        (text_call().replace("1000.000", "nan"), "out of range"),
        (text_call().replace("n=100", "n=x"), "n is not a number"),
        ("blastoff[7]: dgemm m=1\n", "not a call"),
    ],
    ids=lambda value: value[-20:],
)
def test_damaged_lines_are_skipped_and_named(log, line, cause):
    report = findings(log(call(), line, line, call()))
    assert counts(report) == (0, 2)
    assert re.match(rf"skipped 2 damaged lines, the first at .*log:2: .*{cause}", report["notes"][0])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "log is empty"),
        ("hello\n", "log has no blastoff record"),
        (gzip.compress(call().encode() * 9), "zcat"),
        (call().encode("utf-16"), "UTF-8"),
        (call()[:30], "torn last line"),
        (call() + call(format=2), "log:2: the record has format 2"),
    ],
    ids=["empty", "other text", "gzip", "UTF-16", "torn", "later format"],
)
def test_files_that_cannot_be_reported(log, content, cause):
    page = log("an earlier page", name="page.html")
    process = command(log(content), "--html", page, status=1)
    assert cause in process.stderr and process.stdout == "" and page.read_text() == "an earlier page"


def test_bad_paths(log, tmp_path):
    assert "absent: No such file" in command(tmp_path / "absent", status=1).stderr
    assert "Is a directory" in command(tmp_path, status=1).stderr
    process = command(log(call()), "--html", tmp_path / "absent/page.html", status=1)
    assert re.search("cannot write .*page.html: No such file", process.stderr) and "dgemm" in process.stdout
    assert "empty is empty" in command(log(call()), log(name="empty")).stderr


def test_the_page_never_replaces_a_log(log, tmp_path):
    path, other, link = log(call()), log(call(), name="other"), tmp_path / "link.html"
    link.symlink_to(path)
    for page in [path, link, other]:
        assert "would overwrite" in command("--html", page, path, status=1).stderr
    with path.open() as stdin:
        assert "would overwrite a log" in command("--html", link, "-", stdin=stdin, status=1).stderr
    assert path.read_text() == other.read_text() == call()
    for _ in range(2):
        command(path, "--html", tmp_path / "page")


def test_everything_from_a_log_stays_text(log):
    markup = '<img src="x">&lt;{style}\x1b[2J'
    path = log(call(routine=markup, reason=markup, work=1e6), record("warning", message=markup), "x\n", name=markup)
    process = command(path)
    assert "\x1b" not in process.stdout + process.stderr + command(f"{path}x", status=1).stderr
    page = Page(path)
    assert page.text.count(markup.replace("\x1b", r"\x1b")) == 7
    assert not {tag for tag, _ in page.elements} & {"img", "script", "link"}
    assert not re.search(r'url\(|@import|href="[^#]', page.source)


def test_the_plot_is_logarithmic_and_by_route(log):
    calls = [call(n=10, seconds=1e-5), call(n=100, seconds=1e-3), call(n=1, work=1e9, seconds=0.1)]
    page = Page(log(*calls, call("gpu", n=1000, seconds=0.401, start_up_seconds=0.4), call(n=-1), call(n=0)))
    (x0, y0), (x1, y1), (x2, y2) = page.marks("cpu")
    assert x1 - x0 == pytest.approx(x2 - x1, abs=0.2) and x0 < x1
    assert y1 - y0 == pytest.approx(y2 - y1, abs=0.2) and y0 > y1
    assert page.marks("gpu") == [(x2, y1)]
    assert "2 calls with no work" in page.text and SMALL in page.text


def test_start_up_in_a_text_log_is_not_plotted(log):
    assert "size 100, 588 ms" in Page(log(text_call("gpu", start_up="; 412.000 ms of start-up"))).text


@pytest.mark.parametrize("log_format", ["text", "json"])
@pytest.mark.parametrize(("level", "cpu_marks"), [("offload", 0), ("all", 1)])
def test_a_dry_run_marks_the_calls_that_would_go_to_the_gpu(run, log, tmp_path, log_format, level, cpu_marks):
    settings = {"BLASTOFF_DRY_RUN": 1, "BLASTOFF_PROFILE": "h100", "BLASTOFF_MODE": None, "BLASTOFF_THRESHOLD": 50}
    path = tmp_path / "dry"
    run(EXAMPLE, 8, 50, 200, **settings, BLASTOFF_LOG=level, BLASTOFF_LOG_FORMAT=log_format, BLASTOFF_LOG_FILE=path)
    of_a_killed_process = log(*path.read_text().splitlines(True)[: 2 + cpu_marks])
    for page in [Page(path), Page(of_a_killed_process)]:
        assert (len(page.marks("gpu")), len(page.marks("cpu"))) == (2, cpu_marks)
        assert "would go to the GPU" in page.text
    assert counts(findings(path)) == (0, 3)


@pytest.mark.parametrize(
    ("routine", "exponent"),
    [
        ("dpotrf n=300", 3),
        ("dsyevd n=300", 3),
        ("zgesdd m=900 n=200", 3),
        ("dgetrs n=300 nrhs=7", 3),
        ("dtrsm m=200 n=900", 3),
        ("dgemm_batch_strided m=10 n=20 k=30 count=40", 3),
        ("dgbmv m=900 n=900 kl=2 ku=3", 2),
        ("drotm n=300", 1),
    ],
)
def test_a_text_log_s_work_is_the_product_s(log, blastoff, routine, exponent):
    name, *sizes = re.sub(r"\w+=", "", routine).split()
    work = json.loads(blastoff("explain", "--json", "--profile", "h100", name, *sizes).stdout)["work"]
    page = Page(log(text_call(routine=routine)))
    assert f"size {work ** (1 / exponent):.3g}," in page.text and "Not drawn" not in page.text


@pytest.mark.parametrize(
    ("routine", "expected"),
    [
        ("dgemm_batch m=10 n=10 k=10 groups=3 count=8", "size 20,"),
        ("dormqr m=1 n=300 k=300", "size 44.8,"),
        ("sim2col channels=2 height=4 width=4 kernel_h=2 kernel_w=2", "size 72,"),
        ("dgemm m=2147483647 n=2147483647 k=2147483647", "size 2.15G,"),
        ("dpotrf n=0", "1 call with no work"),
        ("dsyevd n=-9223372036854775808", "1 call with no work"),
        ("dsyevd n=9223372036854775807", "1 call whose work is unknown"),
        ("sgbmv m=1 n=2147483647 kl=2147483647 ku=0", "1 call whose work is unknown"),
        ("zgemv m=2147483647 n=2147483647", "1 call whose work is unknown"),
        ("sim2col channels=0 height=2147483647 width=2147483647 kernel_h=9 kernel_w=9", "whose work is unknown"),
        ("dgemm m=1 " + "x=1 " * 20 + "n=1", "1 call whose work is unknown"),
        ("dgges n=100", "1 call whose work is unknown"),
    ],
)
def test_unusual_sizes_and_routines_in_a_text_log(log, routine, expected):
    assert expected in Page(log(text_call(routine=routine))).text


@pytest.mark.parametrize(
    "line", [call(predicted_gpu_seconds=None), text_call().replace("gpu 1.111 ms", "gpu inf ms")]
)
def test_a_precision_that_the_device_lacks(log, line):
    assert counts(findings(log(line))) == (0, 1)


@pytest.mark.parametrize(("name", "gpu_seconds"), [("log.txt", 5.127293), ("log.jsonl", 0.032472)])
def test_logs_of_release_0_1_0(log, name, gpu_seconds):
    lines = (DATA / "0.1.0" / name).read_text().splitlines(True)
    report = findings(log(*lines))
    assert (counts(report), report["call_records"]) == ((2, 9), 11)
    assert report["routines"].keys() == {"sdot", "dgemv", "dgemm", "dpotrf", "dsyevd"}
    assert report["routines"]["dgemm"]["gpu_seconds"] == pytest.approx(gpu_seconds, abs=1e-6)
    assert report["routines"]["dgemm"]["cpu_reasons"] == {
        "below the threshold": 1,
        "dry run: it would be offloaded": 1,
        "no usable device": 1,
        "too small to repay the copies": 1,
    }
    assert [(row["rank"], row["host"], row["cpu_calls"]) for row in report["ranks"]] == [(3, "node7", 1)]
    assert [(warning["times"], warning["ranks"]) for warning in report["warnings"]] == [(1, [3])]
    assert report["notes"] == ["dry runs and real runs are added together here. Report them separately"]

    page = Page(log(*lines))
    assert (len(page.marks("gpu")), page.source.count("<figure>")) == (3, 5) and "Not drawn" not in page.text
    without_calls = [line for line in lines if " -> " not in line and '"type":"call"' not in line]
    assert counts(findings(log(*without_calls))) == (2, 9)


def test_a_page_without_calls_says_how_to_get_them(log):
    assert "BLASTOFF_LOG=all" in Page(log(summary(1, 1))).text


def with_little_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (48 << 20, 48 << 20))


def test_a_million_records_in_bounded_memory(tmp_path):
    draw = random.Random(0)
    block = "".join(
        call(route, n=int(10 ** draw.uniform(0, 4)), seconds=10 ** draw.uniform(-7, 1))
        for route in ["cpu", "gpu"] * 5000
    )
    path, page = tmp_path / "log", tmp_path / "page.html"
    with path.open("w") as file:
        file.writelines([block] * 100)
    report = findings(path, "--html", page, preexec_fn=with_little_memory)
    path.unlink()
    assert counts(report) == (500_000, 500_000) and page.stat().st_size < 150_000


def test_endless_variety_in_bounded_memory(log):
    lines = (
        text_call(pid=each, routine=f"r{each} n=1").replace(SMALL, f"reason {each}")
        + f"blastoff[1]: warning: {each}\n"
        for each in range(200_000)
    )
    report = findings(log(*lines, summary(0, 1, pid=0)), preexec_fn=with_little_memory)
    assert counts(report) == (0, 200_001) and len(report["routines"]) <= 401 and len(report["warnings"]) == 50
    assert any("counted twice" in note for note in report["notes"])
