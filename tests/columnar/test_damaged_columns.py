"""Seeded damage to small files: the command may refuse them or not, but must never crash."""

import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from columnar.columns import pack_column, refusal, sample_table


def parquet(**options):
    def write(path):
        pq.write_table(
            sample_table(12).select(["text", "tags"]),
            path,
            store_schema=False,
            write_statistics=False,
            **options,
        )

    return "data.parquet", write


def arrow(opener, text_type, codec=None):
    def write(path):
        table = sample_table(12, text_type).select(["text", "tags"])
        with opener(
            path, table.schema, options=pa.ipc.IpcWriteOptions(compression=codec)
        ) as writer:
            writer.write_table(table, max_chunksize=7)

    return "data.arrow", write


FILES = {
    "dictionary": parquet(compression="snappy"),
    "delta": parquet(
        compression="none",
        use_dictionary=False,
        column_encoding="DELTA_BYTE_ARRAY",
        data_page_version="2.0",
    ),
    "stream": arrow(pa.ipc.new_stream, pa.string()),
    "file": arrow(pa.ipc.new_file, pa.string_view(), "lz4"),
}


@pytest.fixture(params=FILES)
def path(request, tmp_path):
    name, write = FILES[request.param]
    write(tmp_path / name)
    return tmp_path / name


def test_a_truncated_file_is_never_a_shorter_dataset(path):
    content = path.read_bytes()
    for size in [1, 7, len(content) // 3, len(content) // 2, len(content) - 8, len(content) - 1]:
        path.write_bytes(content[:size])
        refusal(path, "text", "--on-error", "skip")


@pytest.mark.parametrize("count", [25, pytest.param(500, marks=pytest.mark.slow)])
def test_changed_bytes(path, count):
    content = path.read_bytes()
    generator = random.Random(len(content))
    structural = [at for at, byte in enumerate(content) if 0 < byte < 32]
    refused = 0
    for _ in range(count):
        damaged = bytearray(content)
        for at in generator.sample(structural, 3):
            damaged[at] = generator.choice([0, 1, 0x7F, 0xFF, generator.randrange(256)])
        path.write_bytes(damaged)
        result, _ = pack_column(path, "text", "--on-error", "skip")
        refused += result.returncode == 1
    assert refused > count // 5
