"""`tokenmill curate` and `tokenmill.curate`: the kept records, and the funnel."""

import csv
import datetime
import gzip
import json
import random
import uuid

import datasets
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest
import tokenmill
from cluster.planning import SMALL_CHUNKS
from curation.curating import curate, kept, prose, removed, write_records
from pack.packing import contents, pack, texts_of, write_jsonl
from support import run_tokenmill

_rng = random.Random(0)
PAGES = [prose(_rng) for _ in range(3)]
READ = [PAGES[0], "Menu", f'Home "é"\n{PAGES[1]}', PAGES[0], PAGES[2]]
RECORDS = [{"id": n, "text": text, "score": n / 2} for n, text in enumerate(READ)]
KEPT = [{**RECORDS[n], "text": text} for n, text in zip((0, 2, 4), PAGES, strict=True)]
FLAGS = ["--filter", "c4", "--dedup", "exact"]


def test_json_keeps_every_field_as_it_was_written(tmp_path):
    more = {"tags": [{"text": "x"}, None], "big": 10**30}
    source = tmp_path / "a.json"
    records = [{"text": record["text"], "meta": record, **more} for record in RECORDS]
    source.write_text(json.dumps(records, indent=2).replace("\n", "\r\n"))
    curate(source, tmp_path / "out", *FLAGS, "--field", "meta.text")
    assert kept(tmp_path / "out") == [{**records[each["id"]], "meta": each} for each in KEPT]


def test_tables_keep_their_columns(tmp_path):
    nested = {"list": [1], "meta": {"text": "x", "links": [{"to": "y"}, None], "none": None}}
    table = pa.Table.from_pylist([{**record, **nested} for record in RECORDS])
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    curate(tmp_path / "a.parquet", tmp_path / "parquet", *FLAGS)
    assert kept(tmp_path / "parquet") == [{**record, **nested} for record in KEPT]
    with (tmp_path / "a.csv").open("w", newline="", encoding="utf-8-sig") as file:
        rows = [["id", "Text"], *([record["id"], record["text"]] for record in RECORDS)]
        csv.writer(file, delimiter=";").writerows(rows)
    curate(tmp_path / "a.csv", tmp_path / "csv", *FLAGS)
    assert kept(tmp_path / "csv") == [{"id": str(r["id"]), "Text": r["text"]} for r in KEPT]


@pytest.mark.parametrize("form", ["parquet", "arrow", "stream"])
def test_times_are_kept_and_what_is_not_is_named(tmp_path, form):
    times = [
        datetime.datetime(2024, 2, 29, 23, 4, 5, 7000),
        datetime.datetime(1969, 1, 1, 0, 0, 1, 9000),
    ]
    whole = [time.replace(microsecond=0) for time in times]
    columns = {
        "text": ["a", "b"],
        "s": pa.array(whole, pa.timestamp("s")),
        **{unit: pa.array(times, pa.timestamp(unit)) for unit in ("ms", "us", "ns")},
        "zoned": pa.array([times[0], None], pa.timestamp("us", "UTC")),
        "day": pa.array([time.date() for time in times], pa.date32()),
        "day64": pa.array([time.date() for time in times], pa.date64()),
    }
    table = pa.table({**columns, "image": [b"\xff", b"\xfe"], "clip": [{"bytes": b"\xff"}] * 2})
    columns["photo"] = [{"path": "a.png"}] * 2
    table = table.append_column("photo", [[{"bytes": b"\xff", "path": "a.png"}] * 2])
    source = tmp_path / f"a.{form}"
    (pyarrow.parquet.write_table if form == "parquet" else pyarrow.feather.write_feather)(
        table, source
    )
    with pytest.warns(Warning, match='lack "image", "clip", "bytes" in "photo"'):
        tokenmill.curate(table if form == "stream" else source, tmp_path / "out")
    expected = json.dumps(pa.table(columns).to_pylist(), default=lambda time: time.isoformat())
    assert kept(tmp_path / "out") == json.loads(expected)


@pytest.mark.parametrize("form", ["spark", "arrow", "table", "dicts"])
def test_ids_and_times_are_kept_alike_from_any_source(tmp_path, form):
    ids = ["00112233-4455-6677-8899-aabbccddeeff", "f81d4fae-7dec-11d0-a765-00a0c91e6bf6"]
    times = ["2024-02-29T23:04:05.007001", "1969-01-01T00:00:01"]
    source = table = pa.table(
        {
            "text": ["a", "b"],
            "id": pa.array([uuid.UUID(text).bytes for text in ids], pa.uuid()),
            "at": list(map(datetime.datetime.fromisoformat, times)),
        }
    )
    if form == "spark":
        source = tmp_path / "a.parquet"
        pyarrow.parquet.write_table(table, source, use_deprecated_int96_timestamps=True)
    elif form == "arrow":
        pyarrow.feather.write_feather(table, source := tmp_path / "a.arrow")
    tokenmill.curate(table.to_pylist() if form == "dicts" else source, tmp_path / "out")
    found = [(record["id"], record["at"]) for record in kept(tmp_path / "out")]
    assert found == list(zip(ids, times, strict=True))


@pytest.mark.parametrize("make", [iter, pa.Table.from_pylist, datasets.Dataset.from_list])
def test_python_keeps_fields(tmp_path, make):
    result = tokenmill.curate(make(RECORDS), tmp_path / "out", filter="c4", dedup="exact")
    assert kept(result.path) == KEPT
    assert [path.name for path in result.kept] == ["train.jsonl"]
    assert (result.documents, result.removed) == (3, {"too_few_sentences": 1, "exact_duplicate": 1})


def test_bare_text_gets_a_field(tmp_path):
    (tmp_path / "a.txt").write_text('one\n"two"\none\n')
    curate(tmp_path / "a.txt", tmp_path / "out", "--text-unit", "line", "--dedup", "exact")
    assert kept(tmp_path / "out") == [{"text": "one"}, {"text": '"two"'}]
    like = {"file": "a.txt", "record": 1}
    assert removed(tmp_path / "out") == [
        {"file": "a.txt", "record": 3, "reason": "exact_duplicate", "like": like}
    ]


@pytest.mark.parametrize(("codec", "suffix"), [("gzip", "gz"), ("zstd", "zst")])
def test_compressed_output_is_the_same_on_any_threads(tmp_path, codec, suffix):
    texts = [f"{number} {PAGES[0]}" for number in range(9000)]
    source = write_jsonl(tmp_path / "a.jsonl", texts)
    curate(source, tmp_path / "plain")
    curate(source, tmp_path / "one", "--compress", codec, "-j", 1)
    curate(source, tmp_path / "many", "--compress", codec, "-j", 3, env=SMALL_CHUNKS)
    assert contents(tmp_path / "one") == contents(tmp_path / "many")
    path, plain = tmp_path / f"one/kept/train.jsonl.{suffix}", contents(tmp_path / "plain/kept")
    assert pa.input_stream(path).read() == plain["train.jsonl"]
    assert codec != "gzip" or gzip.decompress(path.read_bytes()) == plain["train.jsonl"]
    curate(source, tmp_path / "none", "--compress", codec, "--where", "text == ''")
    assert pa.input_stream(tmp_path / "none/kept" / path.name).read() == b""


def test_packing_the_kept_records_equals_packing_with_the_stages(tmp_path):
    source = write_records(tmp_path / "a.jsonl", RECORDS)
    curate(source, tmp_path / "out", *FLAGS)
    pack(tmp_path / "out/kept", tmp_path / "after")
    pack(source, tmp_path / "at-once", *FLAGS)
    assert texts_of(tmp_path / "after") == texts_of(tmp_path / "at-once") == PAGES
    assert removed(tmp_path / "at-once") == removed(tmp_path / "out")
    pack(tmp_path / "out", tmp_path / "whole")
    assert texts_of(tmp_path / "whole") == PAGES


def test_the_output_is_checked_and_never_replaced_unasked(tmp_path):
    source, out = write_records(tmp_path / "a.jsonl", RECORDS), tmp_path / "out"
    curate(source, out, *FLAGS)
    first = contents(out)
    assert "up to date" in curate(source, out, *FLAGS).stderr
    assert "--overwrite" in curate(source, out, status=1).stderr
    assert "--overwrite" in curate(source, out, *FLAGS, "--compress", "gzip", status=1).stderr
    run_tokenmill("verify", out)
    with pytest.raises(ValueError, match="curate"):
        tokenmill.open_dataset(out)
    (out / "kept/train.jsonl").write_bytes(first["kept/train.jsonl"].replace(b"mill", b"Mill"))
    assert "kept/train.jsonl" in run_tokenmill("verify", out, status=1).stderr
    (out / "kept/notes.txt").touch()
    assert "notes.txt" in curate(source, out, *FLAGS, "--overwrite", status=1).stderr
    (out / "kept/notes.txt").unlink()
    curate(source, out, *FLAGS, "--overwrite")
    assert contents(out) == first


def test_bad_records_stop_it_or_are_counted(tmp_path):
    source = write_records(tmp_path / "a.jsonl", [RECORDS[0], {"id": 9}, *RECORDS[1:]])
    assert "a.jsonl:2:" in curate(source, tmp_path / "out", *FLAGS, status=1).stderr
    assert "skipped 1 bad" in curate(source, tmp_path / "out", *FLAGS, "--on-error", "skip").stderr
    assert kept(tmp_path / "out") == KEPT


@pytest.mark.parametrize("command", [["curate"], ["pack", "-t", "bytes"]])
def test_inspect_shows_the_funnel_with_samples(tmp_path, command):
    records = [*RECORDS, {"id": 9, "text": "private"}, *[{"id": 0, "text": "\x1b" + "é" * 99}] * 5]
    source, out = write_records(tmp_path / "a.jsonl", records), tmp_path / "out"
    summary = run_tokenmill(*command, source, "-o", out, *FLAGS, "--where", "id < 9").stderr
    shown = run_tokenmill("inspect", out).stdout
    for text in (summary, shown):
        assert "filter removed 6 documents of 10" in text and "exact_duplicate: 1 document" in text
    assert 'a.jsonl:2 "Menu"' in shown and "a.jsonl:4, like a.jsonl:1" in shown
    assert "\x1b" not in shown and "private" not in (out / "tokenmill.json").read_text()
    source = json.loads(run_tokenmill("inspect", out, "--json").stdout)["sources"]["train"]
    samples = source["samples"]["too_few_sentences"]
    assert [sample["record"] for sample in samples] == [2, 7, 8]


def test_a_held_out_source_is_never_packed_with_the_others(tmp_path):
    write_jsonl(tmp_path / "a.jsonl", ["one"])
    write_jsonl(tmp_path / "b.jsonl", ["two"])
    recipe, out = tmp_path / "recipe.yaml", tmp_path / "out"
    recipe.write_text("sources: {web: a.jsonl, held: b.jsonl}\nsplits: {train: web, dev: held}\n")
    run_tokenmill("curate", "--recipe", recipe, "-o", out)
    assert sorted(contents(out / "kept")) == ["validation-held.jsonl", "web.jsonl"]
    assert "validation-held.jsonl" in pack(out, tmp_path / "packed", status=1).stderr
