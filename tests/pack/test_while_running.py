"""What can go wrong around a run: signals, addresses, permissions, locks and late bad records."""

import itertools
import json
import os
import shutil
import signal
import stat
import struct
import subprocess
import sys

import pytest
from pack.packing import contents, fault_shim, manifest, pack, random_texts, write_jsonl
from support import BUILD, run_tokenmill

OFTEN = {"TOKENMILL_CHUNK_BYTES": "1000", "TOKENMILL_CHECKPOINT_BYTES": "2000"}
COMMAND = str(BUILD / "tokenmill")


@pytest.fixture(scope="module")
def shim(tmp_path_factory):
    return fault_shim(tmp_path_factory.mktemp("shim"))


@pytest.fixture
def source(tmp_path):
    return write_jsonl(tmp_path / "in.jsonl", random_texts(300))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def plan_and_encode(source, out, *flags, **how):
    run_tokenmill("plan", source, "-t", "bytes", "-o", out, "--tasks", 2, *flags, **how)
    return [run_tokenmill("work", out, "--task", i, status=None, **how).returncode for i in (0, 1)]


PYTHON = "import sys, tokenmill; tokenmill.pack({}, 'bytes', sys.argv[1], overwrite=True)"


@pytest.mark.parametrize(
    ("consumer", "number"),
    [
        ([COMMAND, "pack", "-", "-t", "bytes", "--overwrite", "-o"], signal.SIGINT),
        ([COMMAND, "pack", "-", "-t", "bytes", "--overwrite", "-o"], signal.SIGTERM),
        ([COMMAND, "pack", "-", "-t", "bytes", "--overwrite", "-o"], signal.SIGHUP),
        ([sys.executable, "-c", PYTHON.format("'-'")], signal.SIGINT),
        ([sys.executable, "-c", PYTHON.format("(line for line in sys.stdin)")], signal.SIGINT),
    ],
)
def test_a_signal_that_also_ends_the_pipe_publishes_nothing(source, out, consumer, number):
    pack(source, out)
    old = contents(out)
    with subprocess.Popen(
        [*consumer, out],
        stdin=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": str(BUILD / "python")},
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        # More than a pipe and any first look at the input hold, so the run is under way.
        process.stdin.write(source.read_bytes() * 100)
        process.stdin.flush()
        process.send_signal(number)
    assert process.returncode == -number
    assert contents(out) == old
    assert not out.with_suffix(".staging").exists()


@pytest.mark.parametrize("command", ["pack", "finish"])
def test_a_signal_at_the_last_step_before_the_rename(tmp_path, shim, source, out, command):
    def run(output, environment, **how):
        if command == "pack":
            return pack(source, output, "--threads", 1, env=environment, **how)
        if not output.with_suffix(".staging").exists():
            plan_and_encode(source, output)
        return run_tokenmill("finish", output, "--threads", 1, env=environment, **how)

    log = tmp_path / "log"
    run(tmp_path / "trial", shim | {"FAULT_LOG": str(log)})
    last = log.read_text().splitlines().index(f"rename {tmp_path}/trial.staging/dataset")
    run(out, shim | {"FAULT_KIND": "interrupt", "FAULT_STEP": str(last)}, status=-signal.SIGINT)
    assert not out.exists()
    run(out, {})
    assert contents(out) == contents(tmp_path / "trial")


@pytest.mark.parametrize("address", ["s4://bucket/x", "s4:/bucket/x", "cache::s4://bucket/x"])
def test_an_address_is_no_local_path(tmp_path, source, address, monkeypatch):
    import tokenmill

    folder = tmp_path / "here"
    folder.mkdir()
    monkeypatch.chdir(folder)
    tokenmill.Tokenizer.from_pretrained("bytes").save_pretrained(tmp_path / "model")
    for arguments in (
        ["pack", source, "-t", "bytes", "-o", address],
        ["plan", source, "-t", "bytes", "-o", address, "--tasks", 1],
        ["export", tmp_path / "model", "-o", address],
        ["finish", address],
        ["verify", address],
    ):
        assert address in (message := run_tokenmill(*arguments, status=2).stderr)
        assert "is an address" in message
    with pytest.raises(ValueError, match="is an address"):
        tokenmill.Tokenizer.from_pretrained("bytes").save_pretrained(address)
    assert list(folder.iterdir()) == []
    pack(source, f"./{address}")
    assert run_tokenmill("verify", address, status=None).returncode != 0


@pytest.mark.parametrize(("name", "words"), [("~/x", "expands ~"), ("-", "standard output")])
def test_no_folder_is_named_after_the_home_folder_or_stdout(source, name, words, monkeypatch):
    monkeypatch.chdir(source.parent)
    assert words in pack(source, name, status=2).stderr
    assert list(source.parent.iterdir()) == [source]


@pytest.mark.parametrize("mode", [0o700, 0o2770])
@pytest.mark.parametrize("how", ["empty", "replaced", "two renames", "planned"])
def test_the_outputs_mode_and_group_are_kept(shim, source, out, mode, how):
    out.mkdir()
    if how in ("replaced", "two renames"):
        pack(source, out, "--length", 4)
    group = 4321 if os.geteuid() == 0 else [os.getegid(), *os.getgroups()][-1]
    os.chown(out, -1, group)
    out.chmod(mode)
    if how == "planned":
        plan_and_encode(source, out)
        assert stat.S_IMODE(out.with_suffix(".staging").stat().st_mode) == mode
        run_tokenmill("finish", out)
    else:
        environment = shim | {"FAULT_NO_EXCHANGE": "1"} if how == "two renames" else {}
        pack(source, out, "--overwrite", env=environment)
    assert (stat.S_IMODE(out.stat().st_mode), out.stat().st_gid) == (mode, group)
    if mode & stat.S_ISGID:
        assert {path.stat().st_gid for path in out.rglob("*")} == {group}


def test_an_access_control_list_is_kept(source, out):
    """Its mask stands in the group's bits, so the mode alone would open the folder to the group."""
    nobody = 2**32 - 1
    entries = [(1, 7, nobody), (2, 5, 4321), (4, 0, nobody), (16, 5, nobody), (32, 0, nobody)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    out.mkdir()
    os.setxattr(out, "system.posix_acl_access", acl)
    pack(source, out)
    assert os.getxattr(out, "system.posix_acl_access") == acl


def test_two_runs_exclude_each_other_without_flock(tmp_path, shim, source, out):
    environment = shim | OFTEN | {"FAULT_NO_FLOCK": "1"}
    stop = {"FAULT_KIND": "stop", "FAULT_AFTER_BYTES": "9000"}
    command = [COMMAND, "pack", source, "-t", "bytes", "-o", out, "--threads", "1"]
    with subprocess.Popen(command, env=os.environ | environment | stop) as first:
        try:
            os.waitpid(first.pid, os.WUNTRACED)
            staged = contents(tmp_path / "out.staging")
            for mount in (environment, {}):
                assert "another run" in pack(source, out, env=mount, status=1).stderr
            assert contents(tmp_path / "out.staging") == staged
        finally:
            first.kill()
    elsewhere = tmp_path / "out.staging/tokenmill.lock.node7.0123456789ab.42"
    elsewhere.touch()
    assert f"remove {elsewhere}" in pack(source, out, env=environment, status=1).stderr
    elsewhere.unlink()
    assert "warning" not in pack(source, out, env=environment).stderr
    pack(source, tmp_path / "clean")
    assert contents(out) == contents(tmp_path / "clean")
    assert not out.with_suffix(".staging").exists()


def test_finish_killed_while_it_cleans_up(tmp_path, shim, source, out):
    staging, saved, log = tmp_path / "out.staging", tmp_path / "saved", tmp_path / "log"
    plan_and_encode(source, out)
    shutil.copytree(staging, saved)
    run_tokenmill("finish", out, "-j", 1, env=shim | {"FAULT_LOG": str(log)})
    expected, steps = contents(out), log.read_text().splitlines()
    published = steps.index(f"rename {staging}/dataset") + 1
    for step in itertools.chain(range(published + 1, len(steps), 5), [len(steps) - 1, len(steps)]):
        shutil.rmtree(out)
        shutil.copytree(saved, staging)
        killed = shim | {"FAULT_KIND": "kill", "FAULT_STEP": str(step)}
        run_tokenmill("finish", out, "-j", 1, env=killed, status=-signal.SIGKILL)
        run_tokenmill("finish", out, env=shim)
        assert contents(out) == expected and not staging.exists(), step


def test_finish_leaves_another_packs_checkpoint(shim, source, out):
    pack(source, out)
    killed = shim | OFTEN | {"FAULT_KIND": "kill", "FAULT_AFTER_BYTES": "20000"}
    pack(source, out, "--length", 4, "--overwrite", "-j", 1, env=killed, status=-signal.SIGKILL)
    run_tokenmill("finish", out)
    assert (out.with_suffix(".staging") / "checkpoint").exists()


def test_submit_adds_a_dependency_to_the_chain(tmp_path, source, out):
    run_tokenmill("plan", source, "-t", "bytes", "-o", out, "--tasks", 2, "--slurm")
    sbatch, log = tmp_path / "sbatch", tmp_path / "log"
    sbatch.write_text(f'#!/bin/sh\necho "$@" >>"{log}"\nwc -l <"{log}"\n')
    sbatch.chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    submit = ["sh", tmp_path / "out.slurm/submit.sh", "--dependency=afterok:77"]
    subprocess.run(submit, env=environment, check=True, capture_output=True)
    last = [
        [word for word in line.split() if word.startswith("--dependency")][-1]
        for line in log.read_text().splitlines()
    ]
    assert last == [f"--dependency=afterok:{job}" for job in (77, 1, 2, 3)]


@pytest.fixture
def ends_badly(source):
    source.write_text(source.read_text() + "{oops\n")
    return source


@pytest.mark.parametrize("flags", [[], ["--shuffle"]])
def test_skipping_resumes_after_a_bad_record(tmp_path, ends_badly, out, flags):
    assert "is kept in" in pack(ends_badly, out, *flags, "-j", 1, env=OFTEN, status=1).stderr
    result = pack(ends_badly, out, *flags, "--on-error", "skip", env=OFTEN)
    assert "esumed" in result.stdout + result.stderr and "starting over" not in result.stderr
    pack(ends_badly, tmp_path / "clean", *flags, "--on-error", "skip")
    assert contents(out) == contents(tmp_path / "clean")


def test_skipping_leaves_out_all_of_a_text_file_that_was_begun(tmp_path, out):
    (tmp_path / "a.txt").write_text("good")
    (tmp_path / "b.txt").write_bytes(b"some words\n" * 50_000 + b"\xff")
    files = tmp_path / "*.txt"
    assert "is kept in" in pack(files, out, "-j", 1, env=OFTEN, status=1).stderr
    pack(files, out, "--on-error", "skip", env=OFTEN)
    pack(files, tmp_path / "clean", "--on-error", "skip")
    assert contents(out) == contents(tmp_path / "clean")


def test_a_run_that_skipped_is_not_resumed_by_one_that_must_not(shim, source, out):
    good = source.read_text().splitlines(keepends=True)
    source.write_text("".join([*good[:3], "{oops\n", *good[3:]]))
    killed = shim | OFTEN | {"FAULT_KIND": "kill", "FAULT_AFTER_BYTES": "20000"}
    pack(source, out, "--on-error", "skip", "-j", 1, env=killed, status=-signal.SIGKILL)
    assert "starting over" in pack(source, out, status=1).stderr


def test_a_plan_that_skips_keeps_the_tasks_of_one_that_did_not(tmp_path, ends_badly, out):
    assert plan_and_encode(ends_badly, out) == [0, 1]
    planning = ["plan", ends_badly, "-t", "bytes", "-o", out, "--tasks", 2]
    run_tokenmill(*planning, "--on-error", "skip")
    run_tokenmill("work", out, "--task", 1)
    assert "--overwrite" in run_tokenmill(*planning, status=1).stderr
    run_tokenmill("finish", out)
    pack(ends_badly, tmp_path / "clean", "--on-error", "skip")
    assert contents(out) == contents(tmp_path / "clean")


def test_raw_ids_of_32_bits_must_be_asked_for(tmp_path, source, out):
    vocab = {f"w{number}": number for number in range(65537)}
    model = {"type": "WordLevel", "vocab": vocab, "unk_token": "w0"}
    wide = tmp_path / "tokenizer.json"
    wide.write_text(json.dumps({"version": "1.0", "added_tokens": [], "model": model}))
    flags = ["--format", "raw", "--eos", "w65536"]
    assert "--dtype uint32" in pack(source, out, *flags, tokenizer=wide, status=2).stderr
    pack(source, out, *flags, "--dtype", "uint32", tokenizer=wide)
    assert manifest(out)["dtype"] == "uint32"


def test_no_text_or_name_can_drive_the_terminal(tmp_path, out):
    unsafe = "\x1b\x7f\x9b\u061c\u200f\u2028\u202e\u2066"
    text = f"a{unsafe}é🍋"
    source = write_jsonl(tmp_path / f"{text}.jsonl", [text])
    out = tmp_path / f"out{text}"
    results = [
        pack(source, out),
        pack(source, tmp_path / "other", "--field", text, status=1),
        run_tokenmill("inspect", out),
        run_tokenmill("verify", out),
        run_tokenmill("encode", "-t", "bytes", "--show", input=text),
        run_tokenmill(text, status=2),
    ]
    for result in results:
        shown = result.stdout + result.stderr
        assert not set(unsafe) & set(shown), shown
        assert "\\u009b" in shown and "\\u202e" in shown and "🍋" in shown, shown
    facts = run_tokenmill("inspect", out, "--json").stdout
    assert facts.isascii() and "\x1b" not in facts
    assert json.loads(facts)["samples"][0]["text"].startswith(text)
    missing = run_tokenmill("verify", os.fsdecode(b"a\x9b\xe2\x80"), status=1)
    assert "a\\x9b\\xe2\\x80" in missing.stderr


def test_an_unfinished_output_is_named_as_such(ends_badly, tmp_path, out):
    import tokenmill

    run_tokenmill("plan", ends_badly, "-t", "bytes", "-o", out, "--tasks", 2)
    assert "is planned, and not finished" in run_tokenmill("verify", f"{out}/", status=1).stderr
    with pytest.raises(FileNotFoundError, match="tokenmill finish"):
        tokenmill.open_dataset(out)
    pack(ends_badly, tmp_path / "stopped", "-j", 1, env=OFTEN, status=1)
    assert "is not finished" in run_tokenmill("verify", tmp_path / "stopped", status=1).stderr
