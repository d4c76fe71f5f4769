"""Many compressed files on many threads, and inputs that change while they are read."""

import gzip
import json
import lzma
import os
import random
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from corpus.documents import documents, jsonl, refusal
from pack.packing import contents
from pack.test_memory import peak_mib
from support import BUILD, run_tokenmill


def texts(seed, count):
    generator = random.Random(seed)
    return [f"{seed} {generator.random()} " * generator.randrange(1, 30) for _ in range(count)]


def test_later_files_keep_their_order_and_their_errors(tmp_path):
    parts = [texts(i, 2000 * (i % 3)) for i in range(60)]
    for i, part in enumerate(parts):
        name, codec = [("gz", "gzip"), ("zst", "zstd")][i % 2]
        (tmp_path / f"{i:02}.jsonl.{name}").write_bytes(
            pa.compress(jsonl(part), codec, asbytes=True)
        )
    flags = ["--threads", 8]
    assert documents(tmp_path, *flags, chunk=4000) == [text for part in parts for text in part]
    (tmp_path / "04.jsonl.gz").write_bytes(gzip.compress(jsonl(parts[4]))[:-100])
    assert "04.jsonl.gz:" in refusal(tmp_path, *flags)
    (tmp_path / "02.jsonl.gz").write_bytes(gzip.compress(jsonl(parts[2]) + b"{}\n"))
    assert "02.jsonl.gz:4001: " in refusal(tmp_path, *flags)


@pytest.mark.slow
def test_files_that_are_decoded_ahead_wait_on_the_disk(tmp_path):
    """xz is so slow that most threads are idle, and would hold all the text that they decode."""
    unit = jsonl(texts(0, 2000))
    stored = lzma.compress(unit, preset=0) * (24 * 2**20 // len(unit))
    (tmp_path / "in").mkdir()
    for number in range(8):
        (tmp_path / "in" / f"{number}.jsonl.xz").write_bytes(stored)
    job = [tmp_path / "in", "-t", "bytes", "--format", "raw"]
    assert (
        peak_mib("pack", *job, "-o", tmp_path / "many", "--threads", 3, "--memory", "160MiB") < 160
    )
    run_tokenmill("pack", *job, "-o", tmp_path / "one", "--threads", 1)
    assert contents(tmp_path / "many") == contents(tmp_path / "one")


def write(path, rows):
    table = pa.table({"text": rows})
    if path.suffix == ".parquet":
        pq.write_table(table, path, compression="none", use_dictionary=False)
    elif path.suffix == ".arrow":
        with pa.ipc.new_stream(path, table.schema) as writer:
            writer.write_table(table)
    else:
        data = {".csv": "text\n" + "\n".join(rows), ".json": json.dumps(rows)}.get(path.suffix)
        data = data.encode() if data else jsonl(rows)
        path.write_bytes(gzip.compress(data, 0) if path.suffix == ".gz" else data)


def rewrite(path):
    """As `cp -p` would: the size and the time stay."""
    before = path.stat()
    with path.open("r+b") as file:
        data = file.read().replace(b"0.5", b"0.6")
        file.seek(0)
        file.write(data)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def grow(path):
    with path.open("ab") as file:
        file.write(b"\n")


def truncate(path):
    os.truncate(path, path.stat().st_size // 2)


def run_with_a_pause(tmp_path, arguments, before_the_pause, change):
    """The run reads a named pipe too, and the file changes while the run waits there."""
    pipe = tmp_path / "pause"
    os.mkfifo(pipe)
    command, path, *flags = arguments
    inputs = [path, pipe] if before_the_pause else [pipe, path]
    process = subprocess.Popen(
        [BUILD / "tokenmill", command, *inputs, "-t", "bytes", "--threads", "1", *flags],
        stderr=subprocess.PIPE,
        text=True,
    )
    with pipe.open("wb") as writer:
        change(path)
        writer.write(jsonl(["one"]))
    message = process.communicate()[1]
    pipe.unlink()
    assert process.returncode == 1 and f"{path}: changed during the run" in message


@pytest.mark.parametrize("change", [rewrite, grow, truncate])
@pytest.mark.parametrize("suffix", ["jsonl", "jsonl.gz", "json", "csv", "txt", "parquet", "arrow"])
def test_a_file_that_changes_stops_the_run(tmp_path, suffix, change):
    path, out = tmp_path / f"a.{suffix}", tmp_path / "out"
    for was_read in (False, True):
        for command in (["count"], ["pack", "-o", out, "--on-error", "skip"]):
            write(path, texts(0, 50))
            run_with_a_pause(tmp_path, [command[0], path, *command[1:]], was_read, change)
    assert not out.exists()


@pytest.mark.parametrize("suffix", ["jsonl", "parquet", "arrow"])
def test_a_file_that_is_cut_while_it_is_being_read(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    write(path, texts(0, 20_000))
    process = subprocess.Popen(
        [BUILD / "tokenmill", "count", path, "-t", "bytes", "--threads", "2"],
        env={**os.environ, "TOKENMILL_CHUNK_BYTES": "100"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    while process.poll() is None and not has_open(process.pid, path):
        pass
    truncate(path)
    counted, message = process.communicate()
    assert "20,000" in counted if process.returncode == 0 else "changed during the run" in message


def has_open(pid, path):
    try:
        return any(os.readlink(entry) == str(path) for entry in os.scandir(f"/proc/{pid}/fd"))
    except OSError:
        return False


def test_a_file_that_changes_between_the_tasks_and_the_finish(tmp_path):
    path, out = tmp_path / "a.jsonl", tmp_path / "out"
    write(path, texts(0, 50))
    run_tokenmill("plan", path, "-t", "bytes", "-o", out, "--tasks", 1)
    run_tokenmill("work", out, "--task", 0)
    grow(path)
    assert "a.jsonl: has changed" in run_tokenmill("finish", out, status=1).stderr
    assert not out.exists()
