"""Kills, full disks and Ctrl-C: the output is the old dataset, the new one or absent, and the same
command then ends with the same bytes."""

import gzip
import itertools
import os
import re
import shutil
import signal
import subprocess

import pytest
from pack.packing import contents, fault_shim, pack, random_texts, write_jsonl
from support import BUILD, run_tokenmill

OFTEN = {"TOKENMILL_CHUNK_BYTES": "700", "TOKENMILL_CHECKPOINT_BYTES": "1400"}


@pytest.fixture(scope="module")
def shim(tmp_path_factory):
    return fault_shim(tmp_path_factory.mktemp("shim"))


@pytest.fixture
def source(tmp_path):
    return write_jsonl(tmp_path / "in.jsonl", random_texts(50))


def packed(source, *flags):
    pack(source, source.parent / "expected", *flags)
    found = contents(source.parent / "expected")
    shutil.rmtree(source.parent / "expected")
    return found


def resumed_bytes(result):
    found = re.search(r"resumed after ([\d,]+) bytes", result.stderr)
    return int(found[1].replace(",", "")) if found else 0


def fault(kind, **where):
    return {"FAULT_KIND": kind} | {f"FAULT_{name.upper()}": str(at) for name, at in where.items()}


@pytest.mark.parametrize("kind", ["kill", "full"])
@pytest.mark.parametrize(
    ("flags", "replacing"),
    [
        ("--length 50 --packing framed --shard-tokens 3000", None),
        ("--format megatron --shuffle --validation 5", None),
        ("--format npy --validation 20", "exchange"),
        ("--format llmc --shard-tokens 3000", "two renames"),
    ],
)
def test_a_fault_at_every_step(tmp_path, shim, source, kind, flags, replacing):
    flags = [*flags.split(), "--threads", 1, "--overwrite"]
    environment = shim | OFTEN | ({"FAULT_NO_EXCHANGE": "1"} if replacing == "two renames" else {})
    new, old, out = packed(source, *flags), None, tmp_path / "work" / "out"
    if replacing:
        pack(source, tmp_path / "old", "--format", "raw")
        old = contents(tmp_path / "old")
    seen, resumed = [], 0
    for step in itertools.count(1):
        out.parent.mkdir()
        if replacing:
            shutil.copytree(tmp_path / "old", out)
        result = pack(source, out, *flags, env=environment | fault(kind, step=step), status=None)
        if result.returncode == 0:
            assert contents(out) == new
            break
        assert result.returncode == (1 if kind == "full" else -signal.SIGKILL), result.stderr
        assert kind != "full" or "No space left" in result.stderr
        seen.append(contents(out))
        if replacing == "two renames" and seen[-1] is None:
            assert contents(out.with_suffix(".old")) == old
        else:
            assert seen[-1] in (old, new), step
        resumed += resumed_bytes(pack(source, out, *flags, env=environment)) > 0
        assert contents(out) == new, step
        assert list(out.parent.iterdir()) == [out], step
        shutil.rmtree(out.parent)
    assert old in seen and new in seen and resumed > 5
    assert (None in seen) == (replacing != "exchange")


def test_short_and_interrupted_writes_change_nothing(tmp_path, shim, source):
    flags = ["--shuffle", "--validation", 5]
    pack(source, tmp_path / "out", *flags, env=shim | OFTEN | {"FAULT_SHORT": "1"})
    assert contents(tmp_path / "out") == packed(source, *flags)


def test_everything_is_synced_before_it_is_renamed(tmp_path, shim, source):
    log = tmp_path / "log"
    pack(
        source,
        tmp_path / "out",
        "--validation",
        5,
        "--threads",
        1,
        env=shim | OFTEN | {"FAULT_LOG": str(log)},
    )
    calls = [line.split(" ", 1) for line in log.read_text().splitlines()]
    unsynced = set()
    for call, path in calls:
        if call in ("write", "truncate"):
            unsynced.add(path)
        elif call == "sync":
            unsynced.discard(path)
        elif call == "rename" and path.endswith("/checkpoint"):
            assert not unsynced
        elif call == "rename":
            assert not [name for name in unsynced if name.startswith(path)]
    published = calls.index(["rename", str(tmp_path / "out.staging/dataset")])
    assert calls[published + 1] == ["sync", str(tmp_path)]


def test_an_interrupted_replacement_is_undone_even_if_the_next_run_fails(tmp_path, shim, source):
    out, environment = tmp_path / "out", shim | {"FAULT_NO_EXCHANGE": "1"}
    pack(source, out)
    old = contents(out)
    for step in itertools.count(1):
        shutil.rmtree(tmp_path / "out.staging", ignore_errors=True)
        pack(
            source,
            out,
            "--format",
            "raw",
            "--overwrite",
            env=environment | fault("kill", step=step),
            status=-signal.SIGKILL,
        )
        if not out.exists():
            break
    pack(source, out, "--format", "npy", status=1)
    assert contents(out) == old


def test_a_users_own_out_old_is_left_alone(tmp_path, shim, source):
    pack(source, tmp_path / "out")
    shutil.copytree(tmp_path / "out", tmp_path / "out.old")
    old = contents(tmp_path / "out")
    flags = ["--length", 4, "--overwrite"]
    result = pack(source, tmp_path / "out", *flags, env=shim | {"FAULT_NO_EXCHANGE": "1"}, status=1)
    assert "out.old: is in the way" in result.stderr
    pack(source, tmp_path / "out", *flags)
    assert contents(tmp_path / "out.old") == old != contents(tmp_path / "out")


def test_a_second_run_is_refused_while_the_first_lives(tmp_path, shim, source):
    command = [BUILD / "tokenmill", "pack", source, "-t", "bytes", "-o", tmp_path / "out"]
    with subprocess.Popen(
        command, env=os.environ | shim | OFTEN | fault("stop", after_bytes=3000)
    ) as first:
        try:
            os.waitpid(first.pid, os.WUNTRACED)
            staged = contents(tmp_path / "out.staging")
            assert "another run" in pack(source, tmp_path / "out", "--overwrite", status=1).stderr
            assert contents(tmp_path / "out.staging") == staged
        finally:
            first.kill()
    pack(source, tmp_path / "out")
    assert contents(tmp_path / "out") == packed(source)


@pytest.mark.parametrize("name", ["in.jsonl", "in.jsonl.gz", "in.txt"])
@pytest.mark.parametrize("kind", ["kill", "full", "interrupt"])
def test_a_resumed_run_may_use_other_threads_and_chunks(tmp_path, shim, name, kind):
    data = write_jsonl(tmp_path / "plain", random_texts(3000)).read_bytes()
    source, out = tmp_path / name, tmp_path / "out"
    source.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    first = pack(
        source,
        out,
        "--threads",
        1,
        env=shim | OFTEN | fault(kind, after_bytes=200_000),
        status=None,
    )
    assert (
        first.returncode == {"kill": -signal.SIGKILL, "full": 1, "interrupt": -signal.SIGINT}[kind]
    )
    assert kind == "kill" or "the same command continues" in first.stderr
    assert not out.exists()
    assert resumed_bytes(pack(source, out, "--threads", 3)) > 0
    assert contents(out) == packed(source)


def edit_input(source):
    before = source.stat()
    source.write_bytes(source.read_bytes().replace(b"mill", b"pill"))
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))


def remove_staged(pattern):
    return lambda source: next(source.parent.glob(f"out.staging/{pattern}")).unlink()


@pytest.mark.parametrize(
    ("flags", "change", "more_flags"),
    [
        ("", edit_input, ""),
        ("", None, "--document-tokens both"),
        ("", None, "--no-trace"),
        ("", remove_staged("scratch/*.spans"), ""),
        ("", None, "--rename-token <|bos|>=<s>"),
        ("", lambda source: (source.parent / "out.staging/checkpoint").write_bytes(b"0" * 99), ""),
        ("--format raw", remove_staged("dataset/*.bin"), ""),
        ("--shuffle", remove_staged("scratch/*.ids"), ""),
    ],
)
def test_no_run_is_resumed_over_a_change(tmp_path, shim, source, flags, change, more_flags):
    out = tmp_path / "out"
    pack(
        source,
        out,
        *flags.split(),
        "--threads",
        1,
        env=shim | OFTEN | fault("kill", after_bytes=7000),
        status=-signal.SIGKILL,
    )
    if change:
        change(source)
    flags = f"{flags} {more_flags}".split()
    result = pack(source, out, *flags)
    assert "starting over" in result.stderr
    assert resumed_bytes(result) == 0
    assert contents(out) == packed(source, *flags)


def repeated_bytes(tmp_path, environment, threads, size, killed_at):
    """Kills a run once it has encoded so many bytes, and finds how many are encoded again."""
    source, out = tmp_path / "in.txt", tmp_path / "out"
    source.write_bytes(b"word " * (size // 5))
    flags = ["--format", "raw", "--threads", threads]
    pack(
        source,
        out,
        *flags,
        env=environment | fault("kill", after_bytes=2 * killed_at),
        status=-signal.SIGKILL,
    )
    repeated = killed_at - resumed_bytes(pack(source, out, *flags, env=environment))
    run_tokenmill("verify", out)
    shutil.rmtree(out)
    source.unlink()
    return repeated


@pytest.mark.parametrize("threads", [1, 3])
def test_at_most_two_intervals_per_thread_are_encoded_again(tmp_path, shim, threads):
    interval, chunk = 100_000, 2_000
    environment = shim | {
        "TOKENMILL_CHECKPOINT_BYTES": str(interval),
        "TOKENMILL_CHUNK_BYTES": str(chunk),
    }
    for killed_at in (950_000, 1_190_000, 1_300_000):
        repeated = repeated_bytes(tmp_path, environment, threads, 1_500_000, killed_at)
        assert repeated <= 2 * threads * (interval + 4 * chunk)


def test_by_default_an_interval_is_at_most_half_of_256_mb(tmp_path, shim):
    assert repeated_bytes(tmp_path, shim, 1, 130_000_000, 128_000_000) < 128_000_000
