"""The policy file, as the library finds and obeys it."""

import os
import shutil

import pytest
from conftest import BUILD, EXAMPLE, NO_SETTINGS, PROGRAMS, ROOT

RULES = """format = 1
device = "pocl"
log = "all"
log_format = "json"
log_file = "{log}"

[[rule]]
program = "someone-else"
route = "cpu"

[[rule]]
program = "matrix_*"
routine = "gemm"
min_size = 20
max_size = 30
route = "gpu"
"""


@pytest.fixture
def rules(tmp_path):
    """Writes RULES. They log to the file that the first `run` reads."""

    def write(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(RULES.format(log=tmp_path / "log0.jsonl") + "\n")
        return path

    return write


@pytest.mark.parametrize("place", ["variable", "xdg", "home", "installed"])
def test_the_file_alone_is_enough(run, rules, tmp_path, place):
    shutil.copytree(BUILD / "lib", tmp_path / "prefix/lib")
    path, variables = {
        "variable": ("any.toml", {"BLASTOFF_POLICY": "any.toml"}),
        "xdg": ("config/blastoff/policy.toml", {}),
        "home": (".config/blastoff/policy.toml", {"XDG_CONFIG_HOME": None, "HOME": tmp_path}),
        "installed": ("prefix/share/blastoff/policy.toml", {"LD_PRELOAD": tmp_path / "prefix/lib/libblastoff.so"}),
    }[place]
    rules(tmp_path / path)
    caches = {"XDG_CACHE_HOME": BUILD / "test/cache", "POCL_MAX_WORK_GROUP_SIZE": 1}
    result = run(EXAMPLE, 19, 20, 31, cwd=tmp_path, **NO_SETTINGS | caches | variables)
    assert result.routes == ["cpu", "gpu", "cpu"]
    assert result.reasons[1].endswith(f"{path}:11 says gpu")


def test_the_working_directory_is_never_searched(run, rules, tmp_path):
    for path in ("policy.toml", "blastoff/policy.toml", ".config/blastoff/policy.toml"):
        rules(tmp_path / path)
    assert run(EXAMPLE, 20, cwd=tmp_path, **NO_SETTINGS, XDG_CONFIG_HOME=".", HOME=".").records == []


def test_the_file_can_choose_the_cpu_blas(python, tmp_path):
    (tmp_path / "p.toml").write_text(f"cpu_blas = '{PROGRAMS}/libmarked_blas.so'")
    script = "from scipy.linalg import blas; print(blas.dgemm(1, [[2.0]], [[3.0]])[0, 0])"
    assert python(script, BLASTOFF_POLICY=tmp_path / "p.toml", BLASTOFF_MODE="cpu").stdout == "-42.0\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format = 1\nmdoe = 'gpu'", "p.toml:2: unknown key 'mdoe'; the nearest is 'mode'"),
        ("\n\ndevice = 'abacus'", "p.toml:3: no device matches 'abacus'"),
        ("profile = 'none.json'", "p.toml:1: none.json: No such file or directory"),
        ("profile = 'p.toml'", "p.toml is not a usable profile"),
        (None, "p.toml: No such file or directory"),
        (os.mkdir, "p.toml: Is a directory"),
        (os.mkfifo, "p.toml: it is not an ordinary file"),
        (lambda path: path.symlink_to("/dev/zero"), "p.toml: it is not an ordinary file"),
    ],
)
def test_a_fault_is_one_message_the_cpu_and_a_failing_command(run, blastoff, tmp_path, text, message):
    path = tmp_path / "p.toml"
    if text:
        text(path) if callable(text) else path.write_text(text)
    result = run(EXAMPLE, 60, 61, BLASTOFF_POLICY=path)
    [warning] = result.warnings
    assert message in warning
    assert result.routes == ["cpu", "cpu"]
    for command in (["run", "true"], ["devices"], ["doctor"], ["explain", "dgemm", 999], ["bench"], ["tune"]):
        result = blastoff(*command, BLASTOFF_POLICY=path, status=1)
        assert (result.stdout + result.stderr).count(message) == 1, command


@pytest.mark.parametrize("path", sorted((ROOT / "configs").rglob("*.toml")), ids=lambda path: path.name)
def test_the_shipped_policies_are_valid(blastoff, path):
    assert "dgemm m=8 n=8 k=8 -> cpu" in blastoff("explain", "dgemm", 8, "--policy", path).stdout


def test_every_line_that_the_default_policy_offers_is_valid(blastoff, tmp_path):
    lines = (ROOT / "configs/policy.toml").read_text().splitlines()
    offered = [line[2:] for line in lines if line.startswith("# [") or (" = " in line and line.startswith("# "))]
    (tmp_path / "p.toml").write_text("\n".join(offered))
    assert len(offered) > 20
    assert "-> gpu" in blastoff("explain", "dgemm", 512, "--policy", tmp_path / "p.toml").stdout
