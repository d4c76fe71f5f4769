"""The trace names the record behind every stretch of every row."""

import csv
import gzip
import itertools
import json
import os
import random
import struct

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tokenmill
from cluster.planning import plan, run_plan
from dataset.test_formats import digest
from dataset.test_verify_and_inspect import reseal
from pack.packing import EOS, contents, manifest, pack, random_texts, write_jsonl
from support import run_sanitized, run_tokenmill

SMALL_CHUNKS = {"TOKENMILL_CHUNK_BYTES": "700"}


def write_corpus(folder):
    """Files of many kinds, and the text of each (file, record)."""
    folder.mkdir()
    rng, records = random.Random(1), {}
    texts = iter(random_texts(700, longest=40))
    for name in ("a.jsonl", "b.jsonl.gz"):
        lines = [next(texts) if rng.random() < 0.9 else None for _ in range(200)]
        lines[50] = "long " * 900
        data = "".join(
            ("" if text is None else json.dumps({"text": text})) + "\n" for text in lines
        )
        (folder / name).write_bytes(gzip.compress(data.encode()) if "gz" in name else data.encode())
        records |= {(name, line): text for line, text in enumerate(lines, 1) if text is not None}
    line = 2
    with (folder / "c.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["id", "text"])
        for text in itertools.islice(texts, 100):
            writer.writerow([0, text])
            records["c.csv", line] = text
            line += 1 + text.count("\n")
    rows = list(itertools.islice(texts, 100))
    pq.write_table(pa.table({"text": rows}), folder / "d.parquet", row_group_size=30)
    records |= {("d.parquet", row): text for row, text in enumerate(rows, 1)}
    records["e.txt", 1] = "One file, one document. " * 400
    (folder / "e.txt").write_text(records["e.txt", 1])
    return records


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trace") / "corpus"
    records = write_corpus(folder)
    return sorted(folder.iterdir()), records


def pieces_of(out, split):
    """Each traced stretch as its origin and its ids, after checking that they cover their rows."""
    dataset = tokenmill.open_dataset(out, split)
    frame = dataset.manifest["contract"]["packing"] == "framed"
    for number in range(len(dataset)):
        row, spans = dataset[number], dataset.trace(number)
        ends = [frame, *(span["end"] for span in spans)]
        assert [span["start"] for span in spans] == ends[:-1] and ends == sorted(set(ends))
        if "seq_lengths" in row:
            assert ends[1:] == row["seq_lengths"].cumsum().tolist()
        else:
            assert ends[-1] == len(row["input_ids"]) - frame
        for span in spans:
            yield span, row["input_ids"][span["start"] : span["end"]].tolist()


def check_trace(out, records):
    """Gives the records that were traced. Each stretch is a piece of the text of its record."""
    found = set()
    for split in manifest(out)["splits"]:
        for span, ids in pieces_of(out, split):
            origin = span["file"], span["record"]
            ends = ids[-1] == EOS
            text, piece = records[origin].encode(), bytes(ids[: len(ids) - ends])
            assert text.endswith(piece) if ends else piece in text, (split, span)
            found.add(origin)
    return found


FORMATS = ["hf", "megatron", "npy", "raw", "llmc"]
PACKINGS = ["documents", "concat --length 64", "framed --length 33", "best-fit --length 100"]
ORDERS = ["", "--validation 50", "--shuffle --validation-fraction 0.1"]


@pytest.mark.parametrize(
    ("format", "packing", "order"),
    [(*pair, ORDERS[i % 3]) for i, pair in enumerate(itertools.product(FORMATS, PACKINGS))],
)
def test_every_format_packing_and_order(tmp_path, corpus, quick_sync, format, packing, order):
    files, records = corpus
    flags = f"-t bytes --shard-tokens 9000 --format {format} --packing {packing} {order}".split()
    run_tokenmill("pack", *files, *flags, "-o", tmp_path / "out", env=SMALL_CHUNKS | quick_sync)
    dropped = sum(
        split["dropped_tokens"] for split in manifest(tmp_path / "out")["splits"].values()
    )
    assert len(check_trace(tmp_path / "out", records)) >= len(records) - dropped // 3
    run_tokenmill("verify", tmp_path / "out")
    run_tokenmill("pack", *files, *flags, "-o", tmp_path / "again", "-j", 1, env=quick_sync)
    assert contents(tmp_path / "again") == contents(tmp_path / "out")


@pytest.mark.parametrize("tasks", [2, 40])
def test_tasks_that_begin_inside_files_know_their_records(tmp_path, corpus, quick_sync, tasks):
    files, records = corpus
    flags = ["-t", "bytes", "--length", 50, "--shard-tokens", 5000]
    plan(tmp_path / "out", tasks, *files, *flags, env=SMALL_CHUNKS | quick_sync)
    run_plan(tmp_path / "out", env=SMALL_CHUNKS | quick_sync)
    assert check_trace(tmp_path / "out", records) == set(records)


def test_sources_of_blends_and_slices_of_tokens(tmp_path, corpus):
    files, records = corpus
    sources = {f"of_{path.name[0]}": str(path) for path in files}
    blend = {"of_a[3001 tokens:]": 1, "of_b": 2, "of_c": 1, "of_e": 0.5}
    splits = {
        "val": ["of_a[:3001 tokens]", "of_d"],
        "train": {"blend": blend, "blend_tokens": 50_000},
    }
    recipe = {"tokenizer": "bytes", "length": 40, "sources": sources, "splits": splits}
    (tmp_path / "r.yaml").write_text(json.dumps(recipe))
    run_tokenmill("pack", "--recipe", tmp_path / "r.yaml", "-o", tmp_path / "out", env=SMALL_CHUNKS)
    assert len(check_trace(tmp_path / "out", records)) > 500
    named = {(span["source"], span["file"]) for span, _ in pieces_of(tmp_path / "out", "train")}
    assert named == {(f"of_{path.name[0]}", path.name) for path in files if path.name[0] != "d"}


@pytest.fixture
def small(tmp_path):
    (tmp_path / "in.jsonl").write_text('{"text": "fig"}\n{"txet": 1}\n\n{"text": "two figs"}\n')
    return tmp_path / "in.jsonl"


def test_the_command(tmp_path, small):
    out = tmp_path / "out"
    pack(small, out, "--length", 6, "--on-error", "skip")
    expected = [
        {"start": 0, "end": 4, "source": "train", "file": "in.jsonl", "record": 1},
        {"start": 4, "end": 6, "source": "train", "file": "in.jsonl", "record": 4},
    ]
    assert json.loads(run_tokenmill("trace", out, "--row", 0, "--json").stdout) == expected
    assert tokenmill.open_dataset(out).trace(-2) == expected
    lines = run_tokenmill("trace", out, "--row", 1, "--split", "train").stdout.splitlines()
    assert lines[1].split() == ["0", "6", "train", "in.jsonl:4"]
    assert "has 2 rows" in run_tokenmill("trace", out, "--row", 2, status=2).stderr
    assert (
        "has no split" in run_tokenmill("trace", out, "--row", 0, "--split", "x", status=1).stderr
    )


def test_files_of_one_name_are_told_apart_and_any_name_is_shown_safely(tmp_path):
    odd = tmp_path / os.fsdecode(b'\x1b"\xff.jsonl')
    paths = [tmp_path / "a" / "data.jsonl", tmp_path / "b" / "data.jsonl", odd]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        write_jsonl(path, ["x"])
    run_tokenmill("pack", *paths, "-t", "bytes", "--length", 6, "-o", tmp_path / "out")
    spans = json.loads(run_tokenmill("trace", tmp_path / "out", "--row", 0, "--json").stdout)
    assert spans == tokenmill.open_dataset(tmp_path / "out").trace(0)
    assert [span.get("input") for span in spans] == [0, 1, None]
    assert spans[2]["file"] == '\x1b"\ufffd.jsonl'
    assert "\x1b" not in run_tokenmill("trace", tmp_path / "out", "--row", 0).stdout


def test_records_from_python_and_conversations(tmp_path):
    tokenmill.pack(
        iter(["a", "", "b"]), tokenizer="bytes", output=tmp_path / "texts", document_tokens="none"
    )
    texts = tokenmill.open_dataset(tmp_path / "texts")
    assert [[span["record"] for span in texts.trace(row)] for row in range(3)] == [[1], [], [3]]
    turns = [[{"role": "assistant", "content": "x" * size}] for size in (5, 9, 3)]
    (tmp_path / "c.jsonl").write_text("".join(json.dumps({"messages": m}) + "\n" for m in turns))
    (tmp_path / "t.jinja").write_text(
        "{% for m in messages %}{{ m.content }}{{ eos_token }}{% endfor %}"
    )
    flags = ["--chat", "--chat-template", tmp_path / "t.jinja", "--train-on", "all", "--length", 10]
    pack(tmp_path / "c.jsonl", tmp_path / "chats", *flags)
    chats = tokenmill.open_dataset(tmp_path / "chats")
    assert [[span["record"] for span in chats.trace(row)] for row in (0, 1)] == [[1, 3], [2]]


def test_no_trace_leaves_it_out_and_changes_nothing_else(tmp_path):
    source, out = write_jsonl(tmp_path / "in.jsonl", random_texts(50)), tmp_path / "out"
    pack(source, out, "--shuffle", "--no-trace")
    plain = contents(out)
    assert "packed with --no-trace" in run_tokenmill("trace", out, "--row", 0, status=1).stderr
    assert "without a trace" in pack(source, out, "--shuffle", status=1).stderr
    pack(source, out, "--shuffle", "--overwrite")
    changed = {name for name, data in contents(out).items() if plain.get(name) != data}
    trace = {"tokenmill.trace/inputs.names", "tokenmill.trace/train-00000.spans"}
    assert changed == trace | {"tokenmill.json"}
    assert "with a trace" in pack(source, out, "--shuffle", "--no-trace", status=1).stderr


def read_number(data):
    number = 0
    for shift, byte in zip(itertools.count(0, 7), data):
        number |= (byte & 127) << shift
        if byte < 128:
            return number


def test_the_files_are_as_the_manual_describes_them(tmp_path):
    texts = random_texts(300)
    pack(write_jsonl(tmp_path / "in.jsonl", texts), tmp_path / "out")
    data = (tmp_path / "out/tokenmill.trace/train-00000.spans").read_bytes()
    magic, count, *blocks = struct.unpack_from("<8s4Q", data)
    assert (magic, count) == (b"TKMSPAN1", 300)
    spans = []
    for block, offset in enumerate(blocks):
        rest, start = iter(data[offset:]), 0
        for _ in range(min(128, count - 128 * block)):
            distance, is_next = divmod(read_number(rest), 2)
            start += distance
            origin = (
                (spans[-1][1], spans[-1][2] + 1)
                if is_next
                else (read_number(rest), read_number(rest))
            )
            spans.append((start, *origin))
    starts = itertools.accumulate((len(text.encode()) + 1 for text in texts[:-1]), initial=0)
    assert spans == [(start, 0, line) for line, start in enumerate(starts, 1)]
    names = (tmp_path / "out/tokenmill.trace/inputs.names").read_bytes()
    assert names == struct.pack("<8s2Q", b"TKMNAME1", 1, 24) + b"\0train\0in.jsonl\0"


@pytest.mark.parametrize("name", ["train-00000.spans", "inputs.names"])
def test_damage_is_found_and_never_crashes(tmp_path, name):
    out = tmp_path / "out"
    pack(write_jsonl(tmp_path / "in.jsonl", random_texts(140)), out, "--length", 500, "--shuffle")
    path = out / "tokenmill.trace" / name
    sound, rng, refusals = path.read_bytes(), random.Random(0), 0
    for at in [0, 8, 15, 16, 23, 24, 32, len(sound) - 1, *rng.sample(range(len(sound)), 5)]:
        path.write_bytes(sound[:at] + bytes([sound[at] ^ 0xC0]) + sound[at + 1 :])
        assert name in run_tokenmill("verify", out, status=1).stderr
        run_sanitized("trace", out, "--row", rng.randrange(10), status=None)
        facts = manifest(out)
        listed = next(file for file in facts["files"] if file["path"].endswith(name))
        listed["digest"] = digest(path.read_bytes())
        reseal(out, facts)
        refusals += name in run_sanitized("verify", out, status=None).stderr
    assert refusals >= 7
    path.unlink()
    assert "is missing" in run_tokenmill("trace", out, "--row", 0, status=1).stderr
    assert len(tokenmill.open_dataset(out)[0]["input_ids"]) == 500


def test_datasets_does_not_notice_it(tmp_path):
    import datasets

    pack(write_jsonl(tmp_path / "in.jsonl", random_texts(20)), tmp_path / "out", "--validation", 5)
    assert datasets.load_from_disk(tmp_path / "out").num_rows == {"train": 15, "validation": 5}
