"""Arrow's dictionary columns, such as the categories of pandas, as fields of records."""

import json
import random
from decimal import Decimal

import pyarrow as pa
import pytest
import tokenmill
from cluster.planning import SMALL_CHUNKS, plan, run_plan
from curation.curating import curate, kept
from pack.packing import texts_of
from support import run_sanitized

VALUES = [
    pa.array(["de", None, 'a "long" name of a language', "", "水"], kind)
    for kind in (pa.string(), pa.large_string(), pa.string_view())
] + [pa.array([5, -1, None, 2**40, 0]), pa.array([True, False, None, True, False])]


def batches(values, change, index_type):
    """Five batches, whose dictionary stays, grows by one value each time, or is replaced."""
    rng = random.Random(0)
    for n in range(5):
        known = {"stays": values, "grows": values[: n + 1], "is replaced": values[n:]}[change]
        indices = pa.array(rng.choices([None, *range(len(known))], k=300), index_type)
        column = pa.DictionaryArray.from_arrays(indices, known)
        columns = {
            "lang": column,
            "text": [f"{n} {row}" for row in range(300)],
            "meta": pa.StructArray.from_arrays([column], ["lang"]),
            "all": pa.ListArray.from_arrays([0] * 300 + [300], column),
        }
        yield pa.record_batch(columns)


def write(path, written, opener=pa.ipc.new_stream, codec=None):
    options = pa.ipc.IpcWriteOptions(compression=codec, emit_dictionary_deltas=True)
    with opener(path, written[0].schema, options=options) as writer:
        for batch in written:
            writer.write_batch(batch)
    return path


def rows(written):
    return [row for batch in written for row in batch.to_pylist()]


@pytest.mark.parametrize("values", VALUES, ids=lambda values: str(values.type))
@pytest.mark.parametrize(
    ("change", "index_type", "opener", "codec"),
    [
        ("stays", pa.int8(), pa.ipc.new_file, "lz4"),
        ("grows", pa.uint16(), pa.ipc.new_file, None),
        ("grows", pa.int32(), pa.ipc.new_stream, "zstd"),
        ("is replaced", pa.int64(), pa.ipc.new_stream, None),
    ],
)
def test_files_give_the_values(tmp_path, values, change, index_type, opener, codec):
    written = list(batches(values, change, index_type))
    curate(write(tmp_path / "a.arrow", written, opener, codec), tmp_path / "out", env=SMALL_CHUNKS)
    assert kept(tmp_path / "out") == rows(written)


@pytest.mark.parametrize("values", [*VALUES, pa.array([Decimal(n) for n in range(5)])])
def test_tables_in_memory_give_the_values(tmp_path, values):
    table = pa.Table.from_batches(batches(values, "is replaced", pa.int8()))[7:]
    tokenmill.curate(table, tmp_path / "out")
    assert kept(tmp_path / "out") == table.to_pylist()


def test_the_text_itself_may_be_a_category(tmp_path):
    frame = pa.table({"text": pa.array(["a", "bb", "a"]).dictionary_encode()}).to_pandas()
    tokenmill.curate(frame, tmp_path / "out", dedup="exact")
    assert kept(tmp_path / "out") == [{"text": "a"}, {"text": "bb"}]


def test_a_task_that_begins_inside_a_stream_has_its_dictionary(tmp_path):
    written = list(batches(VALUES[0], "grows", pa.int8()))
    source, out = write(tmp_path / "a.arrow", written), tmp_path / "out"
    plan(out, 4, source, "-t", "bytes", "--where", "lang == 'de'", env=SMALL_CHUNKS)
    run_plan(out)
    assert texts_of(out) == [row["text"] for row in rows(written) if row["lang"] == "de"]


@pytest.mark.parametrize("index", [-1, 200])
def test_an_index_outside_the_dictionary_is_damage(tmp_path, index):
    indices = pa.array([index], pa.int8() if index < 0 else pa.uint8())
    values = [json.dumps(n) for n in range(256 if index < 0 else 200)]
    column = pa.DictionaryArray.from_arrays(indices, values, safe=False)
    source = write(tmp_path / "a.arrow", [pa.record_batch({"text": ["a"], "lang": column})])
    assert "damaged" in run_sanitized("curate", source, "-o", tmp_path / "out", status=1).stderr


def test_changed_bytes_never_crash(tmp_path):
    written = [batch[:3] for batch in batches(VALUES[0], "grows", pa.int8())]
    source = write(tmp_path / "a.arrow", written)
    content, rng = source.read_bytes(), random.Random(0)
    structural = [at for at, byte in enumerate(content) if 0 < byte < 32]
    statuses = set()
    for _ in range(25):
        damaged = bytearray(content)
        damaged[rng.choice(structural)] = rng.randrange(256)
        source.write_bytes(damaged)
        flags = ["-o", tmp_path / "out", "--overwrite"]
        statuses.add(run_sanitized("curate", source, *flags, status=None).returncode)
    assert 1 in statuses
