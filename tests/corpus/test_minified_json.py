"""The records of a JSON array that stands on one line are numbered by their place in it."""

import gzip
import json

import pytest
import tokenmill
from cluster.planning import SMALL_CHUNKS, plan, run_plan
from curation.curating import removed
from pack.packing import contents, pack, random_texts
from support import run_tokenmill

RECORDS = [{"text": f'{text}, "[{{', "n": [n, n]} for n, text in enumerate(random_texts(300))]
ARRAY = json.dumps(RECORDS)
FILES = {
    "plain.json": (ARRAY.encode(), []),
    "saved.json": (f"\ufeff\r\n{ARRAY}\r\n".encode(), []),
    "packed.json.gz": (gzip.compress(ARRAY.encode()), []),
    "wrapped.json": (f'{{"v": 1,\n"data": {ARRAY}, "z": [1, 2]}}'.encode(), ["--field=data.text"]),
}


def numbers(out):
    dataset = tokenmill.open_dataset(out)
    return [dataset.trace(row)[0]["record"] for row in range(len(dataset))]


@pytest.mark.parametrize("name", FILES)
def test_the_trace_and_removals_give_the_place(tmp_path, name):
    source, out, tasks = tmp_path / name, tmp_path / "out", tmp_path / "tasks"
    source.write_bytes(FILES[name][0])
    flags = ["--where", "n[0] is odd", *FILES[name][1]]
    pack(source, out, *flags)
    assert numbers(out) == list(range(2, 301, 2))
    assert [line["record"] for line in removed(out)] == list(range(1, 301, 2))
    pack(source, tmp_path / "chunks", *flags, env=SMALL_CHUNKS)
    plan(tasks, 5, source, "-t", "bytes", *flags, env=SMALL_CHUNKS)
    run_plan(tasks)
    assert contents(tasks) == contents(tmp_path / "chunks") == contents(out)


def test_a_first_record_longer_than_the_files_head(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(["a" * 300_000, "b", "c"]))
    pack(tmp_path / "a.json", tmp_path / "out")
    assert numbers(tmp_path / "out") == [1, 2, 3]


@pytest.mark.parametrize("env", [{}, SMALL_CHUNKS])
@pytest.mark.parametrize("bad", [b'{"body": "a"}', b'{"text": "\xff"}', b'{"text" "a"}'])
def test_an_error_names_the_same_number(tmp_path, bad, env):
    text = ARRAY.encode().replace(json.dumps(RECORDS[250]).encode(), bad)
    flags = ["-t", "bytes", "--input-format", "json"]
    (tmp_path / "a.json").write_bytes(text)
    for source in (tmp_path / "a.json", "-"):
        failed = run_tokenmill("count", source, *flags, input=text, env=env, status=1)
        assert ": record 251: " in failed.stderr
