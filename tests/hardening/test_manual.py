"""The reference page, the man page and shell completion, all made from the flag tables."""

import os
import re
import shlex
import subprocess

import pytest
from support import BUILD, ROOT, run_tokenmill

COMMANDS = sorted(path.stem.replace("_", "-") for path in (ROOT / "cli/commands").glob("*.c"))


def flags_of(command):
    text = run_tokenmill(command, "--help").stdout.split("\nExamples:\n")[0]
    found = re.findall(r"^  (?:-\w, |    )(--[\w-]+)(?:, (--no-[\w-]+))?", text, re.MULTILINE)
    return [flag for forms in found for flag in forms if flag]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder], check=True)
    return folder


def test_the_man_page_shows_every_flag_and_example_as_typed(prefix):
    command = ["groff", "-man", "-ww", "-Tutf8", "-P-cbu", prefix / "share/man/man1/tokenmill.1"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert result.stderr == ""
    sections = dict(re.findall(r"^tokenmill ([\w-]+)\n(.*?)(?=^\w)", result.stdout, re.M | re.S))
    assert sorted(sections) == COMMANDS
    for name, section in sections.items():
        examples = run_tokenmill(name, "--help").stdout.split("\nExamples:\n")[1]
        for words in [*flags_of(name), *examples.splitlines()]:
            assert words.strip() in section


def offers(line):
    out = run_tokenmill("completion", "bash", "--", *shlex.split(line)).stdout
    return [offer.split("\t")[0] for offer in out.splitlines()]


def test_every_command_and_flag_is_offered():
    assert offers("''") == offers("help ''") == COMMANDS
    for command in COMMANDS:
        assert offers(f"{command} --") == [*flags_of(command), "--help"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("pack x --format m", ["megatron"]),
        ("pack x --format=m", ["--format=megatron"]),
        ("pack x --format = m", ["megatron"]),
        ("pack x --checksum =", ["xxh3", "sha256"]),
        ("pack x --format=hf --overw", ["--overwrite"]),
        ("pack x --shuffle --overw", ["--overwrite"]),
        ("completion z", ["zsh"]),
        ("pack ''", []),
        ("pack x -o ''", []),
        ("pack x -o -", []),
        ("pack -- --f", []),
        ("pack --unknown=", []),
        ("unknown --f", []),
    ],
)
def test_offers(line, expected):
    assert offers(line) == expected


def in_terminal(shell, setup):
    """Types a line and a tab into a real shell, and prints what the line has become."""
    script = f"""
        zmodload zsh/zpty
        zpty shell {shell}
        zpty -w shell '{setup}; echo "rea""dy"'
        zpty -r shell out '*ready*'
        zpty -w shell "$1"$'\\t\\C-a''echo "do""ne" '
        zpty -r shell out '*done*'$'\\n'
        echo $out"""
    return ["zsh", "-fc", script, "-"]


SHELLS = {
    "bash": in_terminal("bash --norc", ". $PREFIX/share/bash-completion/completions/tokenmill.*"),
    "zsh": in_terminal(
        "zsh -f", "fpath+=$PREFIX/share/zsh/site-functions; autoload compinit; compinit -uD"
    ),
    "fish": [
        "fish",
        "--no-config",
        "-c",
        "source $PREFIX/share/fish/vendor_completions.d/tokenmill.fish; complete -C $argv[1]",
    ],
}


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize(
    ("line", "completed"),
    [("veri", "verify"), ("pack --format=meg", "--format=megatron"), ("pack cor", "corpus.jsonl")],
)
def test_in_the_real_shell(shell, line, completed, prefix, tmp_path):
    (tmp_path / "corpus.jsonl").touch()
    variables = {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "PREFIX": prefix, "HOME": tmp_path}
    result = subprocess.run(
        [*SHELLS[shell], f"tokenmill {line}"],
        env={**variables, "TERM": "vt100"},
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert completed in result.stdout
