import datasets
import polars
import pyarrow as pa
import pytest
from columnar.columns import check_column, refusal, sample_table

NESTED = "meta.inner.body"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data.arrow"


def write(path, table, opener=pa.ipc.new_stream, **options):
    with opener(path, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_batch(table.to_batches()[0].slice(0, 0))
        writer.write_table(table, max_chunksize=251)


@pytest.mark.parametrize("text_type", [pa.string(), pa.large_string(), pa.string_view()], ids=str)
@pytest.mark.parametrize("opener", [pa.ipc.new_stream, pa.ipc.new_file], ids=["stream", "file"])
@pytest.mark.parametrize("codec", [None, "lz4", "zstd"])
def test_pyarrow_matrix(path, text_type, opener, codec):
    table = sample_table(text_type=text_type)
    write(path, table, opener, compression=codec)
    check_column(path, table)
    check_column(path, table, NESTED)


@pytest.mark.parametrize("method", ["write_ipc", "write_ipc_stream"])
@pytest.mark.parametrize("codec", ["uncompressed", "lz4", "zstd"])
def test_polars(path, method, codec):
    table = sample_table()
    getattr(polars.from_arrow(table), method)(path, compression=codec)
    check_column(path, table)
    check_column(path, table, NESTED)


@pytest.mark.parametrize(
    "version", [pa.ipc.MetadataVersion.V4, pa.ipc.MetadataVersion.V5], ids=["v4", "v5"]
)
def test_the_text_is_found_behind_columns_of_every_layout(path, version):
    kinds, numbers = pa.array([0, 1], pa.int8()), pa.array([1, 2])
    texts = pa.array(["one", "two"])
    columns = {
        "null": pa.nulls(2),
        "flag": [True, None],
        "category": texts.dictionary_encode(),
        "map": pa.array([[("k", 1)], []], pa.map_(pa.string(), pa.int32())),
        "pair": pa.array([[1, 2], [3, 4]], pa.list_(pa.int8(), 2)),
        "large": pa.array([["a"], None], pa.large_list(pa.string_view())),
        "viewed": pa.array([[1], []], pa.list_view(pa.int8())),
        "fixed": pa.array([b"ab", b"cd"], pa.binary(2)),
        "sparse": pa.UnionArray.from_sparse(kinds, [numbers, texts]),
        "dense": pa.UnionArray.from_dense(kinds, pa.array([0, 0], pa.int32()), [numbers, texts]),
        "text": ["first", "second"],
    }
    if version == pa.ipc.MetadataVersion.V5:
        columns = {"runs": pa.RunEndEncodedArray.from_arrays([2], ["same"]), **columns}
    table = pa.table(columns)
    write(path, table, metadata_version=version)
    check_column(path, table)
    assert "dictionary-encoded" in refusal(path, "category")
    assert "holds maps, not text" in refusal(path, "map")


def test_a_stream_cut_between_batches_or_joined_to_another_is_refused(path):
    write(path, pa.table({"text": ["a"]}))
    content = path.read_bytes()
    path.write_bytes(content[:-8])
    assert "lacks its end marker" in refusal(path)
    path.write_bytes(content + content)
    assert "after the end" in refusal(path)


def test_a_folder_saved_by_datasets(tmp_path):
    table = sample_table()
    datasets.Dataset(table).save_to_disk(tmp_path / "saved", num_shards=3)
    check_column(tmp_path / "saved", table)
