"""The package installs from a git URL and from a self-contained wheel, and then packs a corpus.

`make test-package` runs this file. It compiles the project once, without optimization: pip builds
a wheel to install from the URL, and keeps it in its cache.
"""

import json
import os
import subprocess
import sys
import zipfile

import pytest
from support import ROOT

PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
PACK = """
import sys, tokenmill

assert tokenmill.__file__.startswith(sys.argv[1]), tokenmill.__file__
result = tokenmill.pack("corpus.jsonl", tokenizer="bytes", output="a", length=4, progress=False)
print(result.splits["train"]["rows"])
"""


def run(*command, cwd=None, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=environment | variables,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def from_git(tmp_path_factory):
    """A folder with the package in "target", and pip's cache."""
    folder = tmp_path_factory.mktemp("from-git")
    # A repository of its own holds the tree as it is now, committed or not.
    run("git", "init", "--quiet", "--bare", folder / "repository")
    git = ["git", "--git-dir", folder / "repository", "--work-tree", ROOT]
    run(*git, "add", "--all", "--", ".", ":!shared", ":!tests", cwd=ROOT)
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    run(*git, *identity, "commit", "--quiet", "--no-gpg-sign", "--message", "The tree")
    url = f"git+{(folder / 'repository').as_uri()}@{run(*git, 'rev-parse', 'HEAD').strip()}"
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    places = ["--cache-dir", folder / "cache", "--target", folder / "target"]
    run(
        *PIP,
        "install",
        *offline,
        *places,
        url,
        SKBUILD_CMAKE_BUILD_TYPE="None",
        PIP_NO_CACHE_DIR="",
    )
    return folder


@pytest.fixture(scope="module")
def wheel(from_git):
    (built,) = (from_git / "cache").rglob("*.whl")
    run("auditwheel", "repair", "--strip", "--wheel-dir", from_git / "dist", built)
    (repaired,) = (from_git / "dist").iterdir()
    return repaired


@pytest.fixture(scope="module")
def home(wheel, tmp_path_factory):
    """An environment with nothing but the wheel."""
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    run(*PIP, "--python", folder / "bin/python", "install", "--no-index", "--no-deps", wheel)
    return folder


def check_packing(python, command, home, work, **variables):
    (work / "corpus.jsonl").write_text(json.dumps({"text": "red fox"}) + "\n")
    assert run(python, "-c", PACK, home, cwd=work, **variables) == "2\n"
    run(command, "pack", "corpus.jsonl", "-t", "bytes", "-l", 4, "-o", "b", cwd=work, **variables)
    assert (work / "a/tokenmill.json").read_bytes() == (work / "b/tokenmill.json").read_bytes()


def test_the_install_from_git_packs(from_git, tmp_path):
    target = from_git / "target"
    check_packing(
        sys.executable, target / "bin/tokenmill", target, tmp_path, PYTHONPATH=str(target)
    )


def test_the_wheel_packs_in_an_empty_environment_with_its_own_libraries(home, tmp_path):
    check_packing(home / "bin/python", home / "bin/tokenmill", home, tmp_path)
    (package,) = home.glob("lib/*/site-packages/tokenmill")
    for program in ("_native.abi3.so", "bin/tokenmill"):
        links = [line.split() for line in run("ldd", package / program).splitlines()]
        outside = {link[0] for link in links if "=>" in link and str(home) not in link[2]}
        # What the manylinux standard promises of every system.
        system = {"libc", "libm", "libpthread", "libdl", "libstdc++", "libgcc_s", "libz"}
        assert {name.split(".")[0] for name in outside} <= system


def test_the_wheel_s_scripts_find_the_storage_client(home, tmp_path):
    """Neither a user nor a Slurm task needs to have the environment on the PATH."""
    (tmp_path / "a.txt").write_text("red fox")
    plan = ["plan", "a.txt", "-t", "bytes", "-o", "out", "--tasks", 1, "--slurm"]
    run(home / "bin/tokenmill", *plan, cwd=tmp_path)
    assert f"tokenmill='{home}/bin/tokenmill'" in (tmp_path / "out.slurm/finish.sbatch").read_text()
    command = [home / "bin/tokenmill", "verify", "http://127.0.0.1:1/out"]
    result = subprocess.run(command, env={"PATH": "/bin"}, capture_output=True, text=True)
    assert 'obstore is missing; install it with: pip install "tokenmill[cloud]"' in result.stderr


def test_the_wheel_is_typed_and_for_every_python_from_3_10(wheel):
    assert "-cp310-abi3-manylinux" in wheel.name
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    assert {"tokenmill/py.typed", "tokenmill/_native.pyi"} <= set(names)
    assert not [name for name in names if name.endswith((".a", ".h", ".pyc"))]
