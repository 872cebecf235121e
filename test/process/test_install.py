"""Each way to install: `cmake --install`, the .deb, and pip, which builds again and so needs EXHAUSTIVE=1."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BUILD, COMMAND, DATA, EXAMPLE, ROOT, SHIM
from reference_runs import ONLY_IF_EXHAUSTIVE

CONSUMER = DATA / "consumer"
CONSUMER_OUTPUT = "19 22 43 50, sum 134\n"


def output(*command, **options):
    process = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    assert process.returncode == 0, process.stdout[-4000:] + process.stderr[-4000:]
    return process.stdout


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if not path.is_dir()}


@pytest.fixture(scope="module")
def version():
    return output(COMMAND, "--version").split()[1]


@pytest.fixture
def prefix(tmp_path):
    """An installation that has since been moved, to a path with a space."""
    output("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    return (tmp_path / "first").rename(tmp_path / "my tools")


@pytest.fixture
def check_installation(run, tmp_path):
    """check_installation(prefix): its `blastoff` offloads a call, and uses no files but that prefix's."""
    script = """
import ctypes
a, c = (ctypes.c_double * 4)(1, 2, 3, 4), (ctypes.c_double * 4)()
one, zero = ctypes.c_double(1), ctypes.c_double(0)
ctypes.CDLL("libopenblas.so.0", ctypes.RTLD_GLOBAL)
ctypes.CDLL(None).cblas_dgemm(101, 111, 111, 2, 2, 2, one, a, 2, a, 2, zero, c, 2)
assert list(c) == [7, 10, 15, 22]
print(open("/proc/self/maps").read())
"""

    def check(prefix, python=sys.executable):
        surroundings = {"cwd": tmp_path, "LD_PRELOAD": None, "PATH": f"{prefix}/bin:{os.environ['PATH']}"}
        result = run("blastoff", "run", "--", python, "-c", script, **surroundings)
        assert (result.routes, result.warnings) == (["gpu"], [])
        libraries = set(map(Path, re.findall(r"/.*/libblastoff.*", result.stdout)))
        assert {library.parent for library in libraries} == {prefix / "lib"}
        # The command reads the installed profile, and so does the engine.
        result = run("blastoff", "run", "--dry-run", "--profile=h100", EXAMPLE, 8, **surroundings)
        assert "would save" in result.stderr
        assert [call["profile"] for call in result.calls] == ["measured"]

    return check


def test_an_installation_works_after_a_move(prefix, check_installation):
    check_installation(prefix)


def test_nothing_installed_refers_to_where_it_was_made(prefix, tmp_path):
    for file in files_in(prefix):
        is_binary = (prefix / file).read_bytes().startswith(b"\x7fELF")
        text = output("readelf", "-d", prefix / file) if is_binary else (prefix / file).read_text()
        assert not [folder for folder in (ROOT, BUILD, tmp_path) if f"{folder}/" in text], file


def test_the_documented_command_uninstalls_everything(prefix):
    [command] = re.findall(r"^cd ~/.local && (rm .*)$", (ROOT / "docs/install.md").read_text(), re.MULTILINE)
    output("bash", "-c", command, cwd=prefix)
    assert files_in(prefix) == set()


def test_a_cmake_project_links_with_it(prefix, version, run, tmp_path):
    build = tmp_path / "consumer"
    output("cmake", "-S", CONSUMER, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}", f"-DWANTED_VERSION={version}")
    output("cmake", "--build", build)
    result = run(build / "consumer", LD_PRELOAD=None)
    assert (result.stdout, result.routes) == (CONSUMER_OUTPUT, ["gpu", "gpu"])


def test_pkg_config_gives_the_flags(prefix, version, run, tmp_path):
    environment = os.environ | {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    flags = shlex.split(output("pkg-config", "--cflags", "--libs", f"blastoff = {version}", env=environment))
    output("cc", CONSUMER / "consumer.c", "-o", tmp_path / "consumer", *flags)
    result = run(tmp_path / "consumer", LD_PRELOAD=None, library_path=prefix / "lib")
    assert (result.stdout, result.routes) == (CONSUMER_OUTPUT, ["gpu", "gpu"])


@pytest.fixture
def man_page(prefix):
    """As text, with lines too long to be broken."""
    command = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=1000n", prefix / "share/man/man1/blastoff.1"]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    assert process.stderr == ""
    return process.stdout


def test_the_man_page_has_all_the_help(man_page):
    commands = re.findall(r"^  ([a-z][a-z-]*)  ", output(COMMAND, "--help"), re.MULTILINE)
    sections = dict(re.findall(r"^   ([a-z-]+)\n((?:(?: {7}.*)?\n)+)", man_page, re.MULTILINE))
    assert "run" in commands
    assert list(sections) == commands
    for command in commands:
        without_headings = re.sub(r"^[A-Za-z]+:", "", output(COMMAND, command, "--help"), flags=re.MULTILINE)
        assert sections[command].replace("Example:", "").split() == without_headings.split()
    assert "--version" in man_page


def test_the_man_page_has_every_variable_and_no_other(man_page):
    settings = re.findall(r'\{"(\w+)",\s+\[', (ROOT / "policy/setting_table.cpp").read_text())
    expected = {f"BLASTOFF_{name.upper()}" for name in [*settings, "policy", "threshold_dgemm"]}
    section = man_page[man_page.index("\nENVIRONMENT") : man_page.index("\nFILES")]
    assert set(re.findall(r"^ {7}(BLASTOFF_\w+)", section, re.MULTILINE)) == expected
    assert not re.search(r"[`|]|\]\(", section), "Markdown is left"


def test_the_deb(prefix, version, check_installation, run, tmp_path):
    # Under Make, CPack would first build in the folder that other tests are using.
    output("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path, "-DCPACK_CMAKE_GENERATOR=Ninja")
    [package] = tmp_path.glob(f"blastoff_{version}_*.deb")
    depends = {clause.split()[0] for clause in output("dpkg-deb", "--field", package, "Depends").split(",")}
    assert depends == {"libc6", "libgcc-s1", "ocl-icd-libopencl1", "libopenblas0"}

    root = tmp_path / "root"
    output("dpkg-deb", "--extract", package, root)
    assert files_in(root) == {"usr" / file for file in files_in(prefix)}
    check_installation(root / "usr")

    [linker] = re.findall(r"interpreter: (.*)\]", output("readelf", "-l", COMMAND))
    assert "  /usr/lib (system search path)" in output(linker, "--help")
    assert run(EXAMPLE, 8, LD_PRELOAD=SHIM.name, library_path=root / "usr/lib").routes == ["gpu"]


def test_one_message_names_every_missing_package(tmp_path):
    hidden = ["-DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON", "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY"]
    command = ["cmake", "-S", ROOT, "-B", tmp_path / "build", f"-DCMAKE_FIND_ROOT_PATH={tmp_path}/none", *hidden]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 1
    named = set(re.search(r"apt-get install (.*)", process.stderr)[1].split())
    assert {"libcli11-dev", "libspdlog-dev", "libtomlplusplus-dev", "ocl-icd-opencl-dev"} <= named
    assert "nlohmann-json3-dev" not in named
    for page in ("docs/install.md", "scripts/common.sh"):
        assert named <= set(re.findall(r"[\w-]+", (ROOT / page).read_text()))


def test_a_missing_compiler_is_named(tmp_path):
    hidden = ["-DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=ONLY", f"-DCMAKE_FIND_ROOT_PATH={tmp_path}/none"]
    command = ["cmake", "-S", ROOT, "-B", tmp_path, f"-DCMAKE_MAKE_PROGRAM={shutil.which('make')}", *hidden]
    process = subprocess.run(command, capture_output=True, text=True, env={"PATH": os.environ["PATH"]})
    assert process.returncode == 1
    assert "Install GCC 16" in process.stderr


@ONLY_IF_EXHAUSTIVE
def test_pip(prefix, version, check_installation, tmp_path):
    source, venv, user = tmp_path / "source", tmp_path / "venv", tmp_path / "user"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns("build*", ".git"))
    for command in ("init", "add .", "-c user.name=blastoff -c user.email= commit -m Source"):
        output("git", *command.split(), cwd=source)
    output(sys.executable, "-m", "venv", venv)
    pip = [venv / "bin/python", "-m", "pip"]
    output(*pip, "wheel", "--wheel-dir", tmp_path, f"git+file://{source}")
    shutil.rmtree(source)
    [wheel] = tmp_path.glob(f"blastoff-{version}-py3-none-linux_*.whl")

    # Debian's Python refuses --user without the second variable, even into a scratch folder.
    environment = os.environ | {"PYTHONUSERBASE": str(user), "PIP_BREAK_SYSTEM_PACKAGES": "1"}
    for folder, python, options in ((venv, pip[0], []), (user, pip[0].resolve(), ["--user"])):
        output(*pip, "--python", python, "install", *options, wheel, env=environment)
        assert files_in(prefix) <= files_in(folder)
        check_installation(folder, python)
        output(*pip, "--python", python, "uninstall", "--yes", "blastoff", env=environment)
        assert not files_in(prefix) & files_in(folder)
