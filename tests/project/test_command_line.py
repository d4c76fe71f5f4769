"""The manners that all commands share."""

import contextlib
import os
import pty
import re
import shlex
import subprocess

import pytest
from support import BUILD, ROOT, run_tokenmill

COMMANDS = sorted(path.stem.replace("_", "-") for path in (ROOT / "cli/commands").glob("*.c"))


def test_version_and_overview():
    assert re.fullmatch(r"tokenmill \d+\.\d+\.\d+\n", run_tokenmill("--version").stdout)
    overview = run_tokenmill("--help").stdout
    assert all(f"\n  {command} " in overview for command in COMMANDS)
    assert run_tokenmill(status=2).stderr == overview


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_that_use_its_flags(command):
    text = run_tokenmill(command, "--help").stdout
    assert run_tokenmill("help", command).stdout == text
    options, examples = text.split("\nExamples:\n")
    declared = re.findall(r"^  (?:(-\w), |    )(--[\w-]+)", options, re.MULTILINE)
    names = [name for pair in declared for name in pair if name]
    assert len(set(names)) == len(names)
    calls = re.findall(rf"tokenmill {command} ([^|;)\n]*)", examples)
    assert calls
    for word in (word for call in calls for word in call.split()):
        assert not re.match(r"--?[a-z]", word) or word.split("=")[0] in names


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("repaly x", "unknown command 'repaly'; did you mean 'replay'?"),
        ("zzzzzz", "'tokenmill --help' lists the commands"),
        ("replay x --smaple=1", "unknown option --smaple; did you mean --sample?"),
        ("replay x -sample 1", "unknown option -sample; did you mean --sample?"),
        ("replay x --zzzzzz", "see 'tokenmill replay --help'"),
        ("replay", "too few arguments"),
        ("replay x y", "unexpected argument 'y'"),
        ("replay x --sample", "--sample needs a value"),
        ("replay x --diff --json", "--diff needs a value"),
        ("replay x --json=yes", "--json takes no value"),
        ("replay x --sample -1", "takes a whole number"),
        ("replay x --sample 1.5", "takes a whole number"),
        ("replay x --sample 12q", "takes a whole number"),
        ("replay x --sample 18446744073709551616", "takes a whole number"),
        ("replay x --image-token-id 0", "must be at least 1"),
        ("replay x --image-token-id 4GiB", "must be at most 4294967294"),
        ("replay x --position-layout up", "takes auto|rbs|brs, not 'up'"),
        ("replay x '--a\nb\033'", "unknown option --a b\\u001b;"),
    ],
)
def test_wrong_usage_is_one_line_and_exits_2(line, words):
    result = run_tokenmill(*shlex.split(line), status=2)
    assert re.fullmatch(r"tokenmill: .*\n", result.stderr)
    assert words in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize("flags", ["-t bytes", "-tbytes", "-t=bytes", "--tokenizer=bytes"])
def test_ways_to_give_a_flag(flags, tmp_path):
    (tmp_path / "-odd").write_text("hi")
    for line in (f"{flags} -- -odd", f"./-odd {flags}", f"- {flags}"):
        result = run_tokenmill("encode", *line.split(), input="hi", cwd=tmp_path)
        assert "104 105" in result.stdout


def test_a_failed_write_exits_1():
    with open("/dev/full", "w") as full:
        result = subprocess.run(
            [BUILD / "tokenmill", "--help"], stdout=full, stderr=subprocess.PIPE
        )
    assert result.returncode == 1
    assert b"cannot write to standard output: No space left" in result.stderr


def on_terminal(*arguments, **variables):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables}
    command = [BUILD / "tokenmill", *arguments]
    shown = b""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=theirs, env=environment):
        os.close(theirs)
        # Linux reports the other side's end as an error.
        with contextlib.suppress(OSError):
            while piece := os.read(ours, 4096):
                shown += piece
    os.close(ours)
    return shown.decode()


def test_colour_needs_a_terminal_and_no_objection():
    assert "\033[" in on_terminal("zzzzzz")
    assert "\033[" not in on_terminal("zzzzzz", NO_COLOR="1")
    assert "\033[" not in run_tokenmill("zzzzzz", status=2).stderr


def test_progress_needs_a_terminal(tmp_path):
    pack = ("pack", ROOT / "examples/sample.jsonl", "-t", "bytes", "-o")
    assert re.search(r"\r\w.*\033\[K\r\033\[K", on_terminal(*pack, tmp_path / "a"))
    assert "\r" not in run_tokenmill(*pack, tmp_path / "b").stderr


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("pack a -o out -t bytes --tokenizer=gpt2", "as 'bytes' and 'gpt2', but pack takes one"),
        ("encode -t bytes -t gpt2", "run it once for each"),
        ("pack a -t bytes -o one -o two", "--output is given twice"),
        ("curate a -o out --field title --field body", "--field is given twice"),
        ("plan a -t bytes -o out -l 8 --length 16", "--length is given twice"),
        ("count a -t bytes --chat-column prompt=a --chat-column prompt=b", "'prompt=a' and"),
        ("encode -t bytes --chat --chat-var a=1 --chat-var b=2 --chat-var a=3", "'a=1' and 'a=3'"),
    ],
)
def test_a_second_value_never_replaces_the_first(line, words, tmp_path):
    assert words in run_tokenmill(*line.split(), status=2, cwd=tmp_path).stderr


def test_a_value_may_be_said_again_and_resources_overridden(tmp_path):
    flags = "-t bytes -t bytes -l 2 -l 2 --threads 2 --threads 1 -o out"
    packed = run_tokenmill("pack", "-", *flags.split(), input='{"text": "abc"}', cwd=tmp_path)
    assert "2 rows" in packed.stderr
