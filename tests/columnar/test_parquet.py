import json
import subprocess

import duckdb
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from columnar.columns import (
    check_column,
    pack_column,
    refusal,
    sample_table,
    sample_texts,
    values_at,
)
from support import BUILD, unpacked

TABLE = sample_table()
NESTED = "meta.inner.body"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data.parquet"


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "zstd", "lz4", "brotli"])
@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize(
    "encoding", ["dictionary", "PLAIN", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"]
)
def test_pyarrow_matrix(path, codec, version, encoding):
    if encoding == "dictionary":
        # The dictionary overflows, so that each row group ends in plain pages.
        options = {"dictionary_pagesize_limit": 8000}
    else:
        options = {"use_dictionary": False, "column_encoding": {"text": encoding, NESTED: encoding}}
    pq.write_table(
        TABLE,
        path,
        compression=codec,
        data_page_version=version,
        row_group_size=300,
        data_page_size=2000,
        write_batch_size=16,
        write_page_checksum=True,
        **options,
    )
    check_column(path, TABLE, "text" if codec in ("none", "gzip", "lz4") else NESTED)


@pytest.mark.parametrize("codec", ["uncompressed", "snappy", "gzip", "zstd", "lz4", "brotli"])
def test_polars(path, codec):
    polars.from_arrow(TABLE).write_parquet(path, compression=codec, data_page_size=5000)
    check_column(path, TABLE)
    check_column(path, TABLE, NESTED)


@pytest.mark.parametrize("codec", ["uncompressed", "snappy", "gzip", "zstd", "lz4_raw", "brotli"])
@pytest.mark.parametrize(
    "options", ["PARQUET_VERSION V1", "PARQUET_VERSION V2, DICTIONARY_SIZE_LIMIT 1"]
)
def test_duckdb(path, codec, options):
    connection = duckdb.connect(config={"threads": 1})
    connection.register("source", TABLE)
    connection.execute(f"COPY source TO '{path}' (COMPRESSION {codec}, {options})")
    check_column(path, TABLE)
    check_column(path, TABLE, NESTED)


def text_fields(fields, prefix=""):
    for field in fields:
        if pa.types.is_struct(field.type):
            yield from text_fields(field.type, f"{prefix}{field.name}.")
        elif field.type in (pa.string(), pa.binary(), pa.large_string()):
            yield prefix + field.name


def test_files_of_other_writers():
    checked = 0
    for path in sorted(unpacked("data/parquet-testing.tar.xz").rglob("*.parquet")):
        for field in text_fields(pq.read_schema(path)):
            table = pq.ParquetFile(path).read([field.split(".")[0]])
            if any(cell is not None for cell in values_at(table, field)):
                check_column(path, table, field)
                checked += 1
    assert checked > 40


@pytest.mark.parametrize("encoding", ["PLAIN", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"])
def test_a_required_column_with_a_dot_in_its_name_in_one_long_page(path, encoding):
    schema = pa.schema([pa.field("a.b", pa.string(), nullable=False)])
    table = pa.table([sample_texts(3000, nulls=False)], schema=schema)
    with pq.ParquetWriter(path, schema, use_dictionary=False, column_encoding=encoding) as writer:
        writer.write_table(table.slice(0, 0))
        writer.write_table(table)
    _, found = pack_column(path, "a.b", status=0)
    assert found == ([text.encode() for text in table[0].to_pylist()], 0)


def test_a_null_is_an_error_with_its_row(path):
    pq.write_table(pa.table({"text": ["a", "b", "c", None]}), path, row_group_size=2)
    assert "row 4" in refusal(path)


@pytest.mark.parametrize(
    ("field", "words"),
    [
        ("content", f'has no column "content"; choose with --field from "url", "text", "{NESTED}"'),
        ("id", "holds integers, not text"),
        ("meta", "holds structs, not text"),
        ("tags", "holds lists, not text"),
        ("tags.list.element", "lies inside lists"),
    ],
)
def test_a_column_that_is_not_text_is_named(path, field, words):
    pq.write_table(TABLE, path)
    assert words in refusal(path, field)


def test_a_page_checksum_is_checked(path):
    table = pa.table({"text": ["the only document"]})
    pq.write_table(
        table, path, compression="none", write_statistics=False, write_page_checksum=True
    )
    path.write_bytes(path.read_bytes().replace(b"only", b"lone"))
    assert "fails its checksum" in refusal(path, "text", "--on-error", "skip")


def test_lzo_and_encryption_are_refused_by_name(path):
    pq.write_table(pa.table({"text": ["a"]}), path, compression="snappy")
    content = path.read_bytes()
    path.write_bytes(content.replace(b"text\x15\x02", b"text\x15\x06"))
    assert "LZO" in refusal(path)
    path.write_bytes(content.replace(b"PAR1", b"PARE"))
    assert "encrypted" in refusal(path)


def test_a_summary_file_is_refused(path, tmp_path):
    collected = []
    pq.write_table(TABLE, tmp_path / "part.parquet", metadata_collector=collected)
    collected[0].set_file_path("part.parquet")
    collected[0].write_metadata_file(path)
    assert "lies in other files" in refusal(path)


@pytest.mark.slow
def test_a_row_group_of_a_gigabyte_is_read_page_by_page(path):
    rows = pa.array([f"{row:09} " * 100 for row in range(10_000)])
    pq.write_table(
        pa.table({"text": pa.chunked_array([rows] * 105)}),
        path,
        row_group_size=2_000_000,
        use_dictionary=False,
    )
    assert pq.read_metadata(path).row_group(0).total_byte_size > 10**9
    # The cap is on private memory, of which the whole row group would need four times as much.
    capped = ["prlimit", f"--data={256 << 20}", BUILD / "tokenmill"]
    counts = subprocess.check_output(
        [*capped, "count", path, "-t", "bytes", "--threads", "2", "--json"]
    )
    assert json.loads(counts)["documents"] == 1_050_000


def test_pages_that_expand_as_far_as_their_codec_can_are_read(path):
    table = pa.table({"text": ["a" * 3_000_000]})
    for codec in ["snappy", "gzip", "zstd", "lz4", "brotli"]:
        pq.write_table(table, path, compression=codec)
        check_column(path, table)
