"""Tables as `datasets`, DuckDB and Polars write them."""

import gzip
import json
import random

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from columnar.columns import check_column, pack_column, refusal, sample_table, sample_texts
from support import run_tokenmill


def test_a_json_column_is_decoded(tmp_path):
    import datasets
    import tokenmill

    values = ['She said "go".\né', {"a": 1}, "plain", None, 7]
    features = datasets.Features({"text": datasets.Json()})
    dataset = datasets.Dataset.from_dict({"text": values}, features=features)
    texts = [row["text"].encode() for row in dataset if isinstance(row["text"], str)]
    dataset.to_parquet(tmp_path / "a.parquet")
    dataset.save_to_disk(tmp_path / "saved")
    duckdb.sql(f"copy (from '{tmp_path}/a.parquet') to '{tmp_path}/b.parquet'")
    for path in (tmp_path / "a.parquet", tmp_path / "saved", tmp_path / "b.parquet"):
        assert pack_column(path, "text", "--on-error", "skip")[1] == (texts, 3)
        assert "row 2: the column holds JSON, and this value is not a string" in refusal(path)
    tokenmill.pack(dataset, tokenizer="bytes", output=tmp_path / "out", on_error="skip")
    rows = tokenmill.open_dataset(tmp_path / "out")
    assert [bytes(row["input_ids"][:-1].tolist()) for row in rows] == texts
    with pytest.raises(ValueError, match="row 2: the column holds JSON"):
        tokenmill.pack(dataset, tokenizer="bytes", output=tmp_path / "other")


@pytest.mark.parametrize("suffix", ["zst", "gz", "snappy", "lz4"])
def test_parquet_named_for_its_codec(tmp_path, suffix):
    table, path = sample_table(), tmp_path / f"x.parquet.{suffix}"
    pq.write_table(table, path, compression="zstd")
    check_column(path, table)
    path.write_bytes(gzip.compress(path.read_bytes()))
    check_column(path, table)


def test_views_that_lie_far_apart(tmp_path):
    import polars

    frame = polars.DataFrame({"text": sample_texts(3000)}).sample(fraction=1, shuffle=True, seed=1)
    frame.write_ipc(tmp_path / "a.arrow", compat_level=polars.CompatLevel.newest())
    check_column(tmp_path / "a.arrow", pa.table({"text": frame["text"].to_list()}))


def test_numbers_in_the_messages_of_version_2(tmp_path):
    generator = random.Random(1)

    def message(i):
        wide = generator.randrange(-(2**63), 2**63) >> (i // 100 * 5)
        return {"role": "user", "content": "a", "n": wide, "small": i * 7 - 900, "x": i / 8}

    rows = [{"messages": [message(i)]} for i in range(700)]
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    kind = "struct(role varchar, content varchar, n bigint, small integer, x double)[]"
    duckdb.sql(
        f"copy (from read_json('{tmp_path}/a.jsonl', columns={{messages: '{kind}'}}))"
        f" to '{tmp_path}/a.parquet' (parquet_version v2)"
    )
    group = pq.ParquetFile(tmp_path / "a.parquet").metadata.row_group(0)
    used = {name for i in range(group.num_columns) for name in group.column(i).encodings}
    assert {"DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"} <= used
    template = tmp_path / "t.jinja"
    template.write_text(
        "{% for m in messages %}{% generation %}{{ m.content }}{{ m.n }} {{ m.small }} {{ m.x }}"
        "{% endgeneration %}{% endfor %}"
    )
    for name in ("a.jsonl", "a.parquet"):
        flags = ["--chat", "--chat-template", template, "--train-on", "all"]
        run_tokenmill("pack", tmp_path / name, "-t", "bytes", *flags, "-o", tmp_path / name[2:])
    one, other = (next((tmp_path / name).rglob("*.arrow")) for name in ("jsonl", "parquet"))
    assert one.read_bytes() == other.read_bytes()
