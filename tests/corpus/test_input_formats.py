"""Files as other programs write them give back the documents that went in."""

import csv
import gzip
import json
import lzma
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xxhash
from corpus.documents import documents, jsonl, manifest, refusal

PARTS = ["pear", " ", "\n", "\r\n", '"', ",", "\t", "\\", "é", "語", "🍋", "\u2028", "\ufeff", "]}"]
RANDOM = random.Random(5)
TEXTS = ["".join(RANDOM.choices(PARTS, k=RANDOM.randrange(60))) for _ in range(300)]
RECORDS = [{"id": i, "text": text, "meta": {"text": text[::-1]}} for i, text in enumerate(TEXTS)]
COMPRESSORS = {
    "gz": gzip.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


def write_table(path, delimiter):
    with open(path, "w", newline="", encoding="utf-8-sig") as file:
        writer = csv.DictWriter(file, ["id", "text"], delimiter=delimiter, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(RECORDS)


def write_arrow(path, new_writer):
    table = pa.Table.from_pylist(RECORDS)
    with new_writer(path, table.schema) as writer:
        writer.write_table(table, max_chunksize=70)


WRITERS = {
    "a.jsonl": lambda path: path.write_text(
        "\n".join(json.dumps(record, ensure_ascii=record["id"] % 2) for record in RECORDS), "utf-8"
    ),
    "array.json": lambda path: path.write_text(json.dumps(RECORDS, indent=2)),
    "jq.json": lambda path: path.write_text("\n".join(json.dumps(r, indent=2) for r in RECORDS)),
    "a.csv": lambda path: write_table(path, ","),
    "semicolons.csv": lambda path: write_table(path, ";"),
    "a.tsv": lambda path: write_table(path, "\t"),
    "a.parquet": lambda path: pq.write_table(pa.Table.from_pylist(RECORDS), path, 70),
    "file.arrow": lambda path: write_arrow(path, pa.ipc.new_file),
    "stream.arrow": lambda path: write_arrow(path, pa.ipc.new_stream),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_at_any_chunk_size(tmp_path, name):
    path = tmp_path / name
    WRITERS[name](path)
    for chunk in (None, 7, 900):
        assert documents(path, "--threads", 3, chunk=chunk) == TEXTS
    if not name.endswith("sv"):
        assert documents(path, "--field", "meta.text") == [text[::-1] for text in TEXTS]


@pytest.mark.parametrize("suffix", COMPRESSORS)
@pytest.mark.parametrize("name", ["a.jsonl", "array.json", "a.csv"])
def test_members_truncation_and_pipes(tmp_path, name, suffix):
    WRITERS[name](tmp_path / name)
    text = (tmp_path / name).read_bytes()
    data = b"".join(map(COMPRESSORS[suffix], [text[:1001], b"", text[1001:]]))
    path = tmp_path / f"{name}.{suffix}"
    path.write_bytes(data)
    assert documents(path, chunk=500) == TEXTS
    assert documents("-", "--input-format", name.split(".")[1], input=data) == TEXTS
    path.write_bytes(data[:-6])
    message = refusal(path, "--on-error", "skip")
    assert path.name in message and "truncated" in message


def test_a_zstd_window_of_two_gibibytes(tmp_path):
    def frame(window_log, text):
        header = b"\x28\xb5\x2f\xfd\x00" + bytes([(window_log - 10) << 3])
        return header + (len(text) << 3 | 1).to_bytes(3, "little") + text

    path = tmp_path / "long.jsonl.zst"
    path.write_bytes(frame(31, jsonl(["far"])))
    assert documents(path) == ["far"]
    path.write_bytes(frame(32, jsonl(["far"])))
    assert "2 GiB" in refusal(path)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16be", "utf-32", "gb18030"])
def test_other_encodings(tmp_path, encoding):
    lines = [f"{i} 語🍋é" for i in range(30000)]
    path = tmp_path / "a.txt"
    path.write_bytes("\r\n".join(lines).encode(encoding))
    assert documents(path, "--text-unit", "line", "--encoding", encoding) == lines
    assert "--encoding" in refusal(path, "--text-unit", "line")
    path.write_bytes(path.read_bytes()[:-1])
    assert "a.txt:30000:" in refusal(path, "--text-unit", "line", "--encoding", encoding)


def test_large_records(tmp_path):
    large = "pear tree\n" * 2_500_000
    (tmp_path / "a.jsonl").write_bytes(jsonl(["a", large, "b"]))
    assert documents(tmp_path / "a.jsonl") == ["a", large, "b"]
    text = large[:3_000_000]
    data = text.replace("\n", "\r\n").encode()
    (tmp_path / "a.txt").write_bytes(data)
    assert documents(tmp_path / "a.txt", chunk=50_000) == [text]
    assert documents("-", "--input-format", "text", input=data, chunk=50_000) == [text]


def test_a_record_past_the_limit_is_refused(tmp_path):
    path = tmp_path / "endless.jsonl"
    with open(path, "wb") as file:
        file.write(b'{"text": "')
        file.truncate(2**30 + 2**23)
    assert "limit of 1 GiB" in refusal(path)


def test_a_dictionary_that_repeats_texts(tmp_path):
    texts = [TEXTS[i % 3] for i in range(6000)]
    pq.write_table(pa.table({"text": texts}), tmp_path / "a.parquet")
    assert documents(tmp_path / "a.parquet", chunk=10_000) == texts


def test_null_cells_are_named_or_counted(tmp_path):
    path = tmp_path / "a.parquet"
    pq.write_table(pa.table({"text": ["a", "b", None, "c", None]}), path, 2)
    assert "a.parquet: row 3: the text is null" in refusal(path)
    assert documents(path, "--on-error", "skip") == ["a", "b", "c"]
    assert manifest(path, "--on-error", "skip")["splits"]["train"]["skipped_documents"] == 2


def test_the_digest_of_a_table_covers_the_whole_file(tmp_path):
    path = tmp_path / "a.parquet"
    pq.write_table(pa.table({"text": ["a"] * 9, "other": [RANDOM.randbytes(10**6)] * 9}), path, 1)
    data = path.read_bytes()
    blocks = [xxhash.xxh3_128_digest(data[at : at + 2**22]) for at in range(0, len(data), 2**22)]
    assert len(blocks) == 3
    assert xxhash.xxh3_128_hexdigest(b"".join(blocks)) in json.dumps(manifest(path))


def test_escapes_in_flags():
    assert documents("-", "--separator", r"\n=\n", input="a=\nb\r\n=\r\nc") == ["a=\nb", "c"]
    assert documents("-", "--delimiter", r"\t", input="id\ttext\n1\ta,b\n") == ["a,b"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--separator", "x", "--text-unit", "line"], "not both"),
        (["--separator", ""], "empty"),
        (["--delimiter", "::"], "one ASCII character"),
        (["--encoding", "klingon"], "iconv --list"),
        (["--encoding", "latin1//IGNORE"], "not known"),
    ],
)
def test_wrong_flags(flags, words):
    assert words in refusal("-", *flags, status=2)
