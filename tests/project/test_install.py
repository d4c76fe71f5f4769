"""What `cmake --install` leaves behind serves programs in C and C++."""

import os
import re
import shlex
import struct
import subprocess

import pytest
from support import BUILD, ROOT

CONSUMER = ROOT / "tests/project/consumer"


def run(*command, **variables):
    result = subprocess.run(
        list(map(str, command)), env={**os.environ, **variables}, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved after installing, so that no file can rely on the path that it was installed to."""
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def libdir(prefix):
    return next(prefix.rglob("libtokenmill.a")).parent


def check_consumer(program, libdir, shared):
    corpus, packed = program.with_suffix(".jsonl"), program.with_suffix(".packed")
    corpus.write_text('{"text": "hi"}\n')
    run(program, corpus, packed, LD_LIBRARY_PATH=str(libdir))
    assert (packed / "train.bin").read_bytes() == struct.pack("<3H", *b"hi", 257)
    assert ("[libtokenmill.so.0]" in run("readelf", "-d", program)) == shared


def test_the_command(prefix):
    assert run(prefix / "bin/tokenmill", "--version").startswith("tokenmill ")
    assert os.access(prefix / "bin/tokenmill-storage", os.X_OK)


@pytest.mark.parametrize("shared", [True, False], ids=["shared", "static"])
def test_pkg_config(libdir, tmp_path, shared):
    search = f"{libdir}/pkgconfig:{os.environ.get('PKG_CONFIG_PATH', '')}"
    query = ["--cflags", "--libs", *([] if shared else ["--static"])]
    flags = run("pkg-config", *query, "tokenmill", PKG_CONFIG_PATH=search)
    if not shared:
        flags = flags.replace("-ltokenmill", "-l:libtokenmill.a")
    run("cc", CONSUMER / "main.c", "-o", tmp_path / "program", *shlex.split(flags))
    check_consumer(tmp_path / "program", libdir, shared)


def test_cmake_package(prefix, libdir, tmp_path):
    run("cmake", "-S", CONSUMER, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    check_consumer(tmp_path / "with_shared", libdir, shared=True)
    check_consumer(tmp_path / "with_static", libdir, shared=False)


def defined_symbols(*arguments):
    lines = run("nm", "--defined-only", "--extern-only", *arguments).splitlines()
    return {line.split()[2] for line in lines if len(line.split()) == 3}


def test_exactly_the_declared_functions_are_exported(prefix, libdir):
    headers = "".join(path.read_text() for path in (prefix / "include/tokenmill").iterdir())
    declared = set(re.findall(r"^TKM_API [^;(]*?(tkm_\w+)\(", headers, re.MULTILINE))
    assert defined_symbols("--dynamic", libdir / "libtokenmill.so") == declared


def test_the_static_library_takes_no_name_from_its_user(libdir):
    assert {name[:4] for name in defined_symbols(libdir / "libtokenmill.a")} == {"tkm_"}


@pytest.mark.parametrize("language", [("cc", "-xc", "-std=c11"), ("c++", "-xc++", "-std=c++11")])
def test_each_header_stands_alone(prefix, language):
    headers = (prefix / "include/tokenmill").iterdir()
    run(
        *language,
        "-Wall",
        "-Wpedantic",
        "-Werror",
        "-fsyntax-only",
        f"-I{prefix}/include",
        *headers,
    )
