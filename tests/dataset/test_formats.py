"""Each format, read by the software that it is for."""

import hashlib
import json
import shutil
import subprocess

import datasets
import numpy as np
import polars
import pyarrow as pa
import pytest
import xxhash
from dataset.packed import TEXTS, documents, manifest, pack, rows_of, stream
from support import old_datasets_python, tokenizer_folder

TRAIN, VALIDATION = TEXTS[:-10], TEXTS[-10:]


@pytest.mark.parametrize("dtype", ["uint16", "uint32", "int32", "int64"])
@pytest.mark.parametrize("length", [None, 16])
def test_datasets_loads_hf(tmp_path, dtype, length):
    options = ["--length", length] if length else []
    out = pack(
        tmp_path,
        "--validation",
        10,
        "--shard-tokens",
        3000,
        "--attention-mask",
        "--dtype",
        dtype,
        *options,
    )
    loaded = datasets.load_from_disk(out)
    assert list(loaded) == ["train", "validation"]
    assert len(loaded["train"].cache_files) > 2
    for split, texts in zip(loaded.values(), [TRAIN, VALIDATION], strict=True):
        rows = rows_of(length, texts) if length else documents(texts)
        assert split[:] == {"input_ids": rows, "attention_mask": [[1] * len(row) for row in rows]}
        assert split.features["input_ids"] == datasets.List(datasets.Value(dtype), length or -1)


def test_old_datasets_loads_hf(tmp_path):
    folders = []
    for name, options in {"documents": [], "concat": ["--length", 16, "--attention-mask"]}.items():
        (tmp_path / name).mkdir()
        folders.append(pack(tmp_path / name, "--shard-tokens", 3000, *options))
    script = (
        "import datasets, json, sys\n"
        "splits = [datasets.load_from_disk(path)['train'] for path in sys.argv[1:]]\n"
        "print(json.dumps([datasets.__version__, *(split['input_ids'] for split in splits)]))"
    )
    printed = subprocess.check_output([old_datasets_python(), "-c", script, *folders])
    assert json.loads(printed) == ["2.18.0", documents(), rows_of(16)]


def test_hf_shards_are_valid_arrow_in_batches_of_a_modest_size(tmp_path):
    texts = ["x"] * 9000 + ["y" * 700_000] * 3
    shard = pack(tmp_path, "--attention-mask", texts=texts) / "train" / "data-00000.arrow"
    table = pa.ipc.open_stream(shard).read_all()
    table.validate(full=True)
    assert [len(batch) for batch in table.to_batches()] == [8192, 810, 1]
    assert table["input_ids"].combine_chunks().flatten().to_numpy().tolist() == stream(texts)
    assert polars.read_ipc_stream(shard)["input_ids"].list.len().to_list() == [
        len(text) + 1 for text in texts
    ]


def test_caches_of_datasets_are_ignored_and_never_stale(tmp_path, cli):
    out = pack(tmp_path, "--validation", 10)
    first = datasets.load_from_disk(out)
    first.map(lambda row: {"length": len(row["input_ids"])})
    assert list(out.glob("train/cache-*.arrow"))
    cli("verify", out)
    second = datasets.load_from_disk(pack(tmp_path, "--validation", 11, "--overwrite"))
    assert len({split._fingerprint for split in [*first.values(), *second.values()]}) == 4


def test_numpy_loads_npy(tmp_path):
    out = pack(tmp_path, "--format", "npy", "--length", 16)
    assert sorted(path.name for path in out.iterdir()) == [
        "tokenmill.json",
        "tokenmill.trace",
        "train.npy",
    ]
    matrix = np.load(out / "train.npy", mmap_mode="r")
    assert (matrix.dtype, matrix.tolist()) == (np.uint16, rows_of(16))

    out = pack(
        tmp_path, "--format", "npy", "--dtype", "int64", "--shard-tokens", 3000, "--overwrite"
    )
    rows = []
    for shard in manifest(out)["splits"]["train"]["shards"]:
        ids, offsets = np.load(out / shard["path"]), np.load(out / shard["index"])
        rows += [row.tolist() for row in np.split(ids, offsets[1:-1])]
    assert rows == documents()


def test_raw_is_what_nanogpt_maps(tmp_path):
    out = pack(tmp_path, "--format", "raw", "--validation", 10)
    for name, texts in {"train": TRAIN, "validation": VALIDATION}.items():
        assert np.memmap(out / f"{name}.bin", dtype=np.uint16, mode="r").tolist() == stream(texts)


@pytest.mark.parametrize(
    ("dtype", "header"), [("uint16", [20240520, 1]), ("uint32", [20240801, 7])]
)
def test_llmc_shards_have_its_header_and_exactly_the_ids_asked_for(tmp_path, dtype, header):
    out = pack(tmp_path, "--format", "llmc", "--dtype", dtype, "--shard-tokens", 3000)
    ids = stream()
    pieces = [ids[at : at + 3000] for at in range(0, len(ids), 3000)]
    for path, piece in zip(sorted(out.glob("train-*.bin")), pieces, strict=True):
        assert np.fromfile(path, np.int32, 256).tolist() == [*header, len(piece), *[0] * 253]
        assert np.fromfile(path, dtype, offset=1024).tolist() == piece


@pytest.fixture(scope="module")
def megatron():
    return pytest.importorskip("megatron.core.datasets.indexed_dataset")


@pytest.mark.parametrize("dtype", ["uint16", "int32", "int64"])
def test_megatron_files_equal_those_of_its_own_builder(tmp_path, megatron, dtype):
    out = pack(tmp_path, "--format", "megatron", "--dtype", dtype)
    builder = megatron.IndexedDatasetBuilder(str(tmp_path / "train.bin"), getattr(np, dtype))
    for document in documents():
        builder.add_document(document, [len(document)])
    builder.finalize(str(tmp_path / "train.idx"))
    for name in ["train.bin", "train.idx"]:
        assert (out / name).read_bytes() == (tmp_path / name).read_bytes()


def test_megatron_reads_shards_by_their_list(tmp_path, megatron):
    out = pack(
        tmp_path,
        "--format",
        "megatron",
        "--shard-tokens",
        3000,
        "--length",
        16,
        "--packing",
        "concat",
    )
    prefixes = (out / "train.data-path.txt").read_text().split()
    shards = [megatron.IndexedDataset(str(out / prefix)) for prefix in prefixes]
    assert len(shards[0]) == 3000 // 16
    assert [shard[i].tolist() for shard in shards for i in range(len(shard))] == rows_of(16)


@pytest.mark.parametrize(("name", "ids"), [("gpt2", [505, 50256]), ("qwen3", [603, 151643])])
def test_megatron_gets_the_type_that_it_would_choose(tmp_path, megatron, name, ids):
    out = pack(tmp_path, "--format", "megatron", texts=["one"], tokenizer=tokenizer_folder(name))
    dataset = megatron.IndexedDataset(str(out / "train"))
    row = dataset[0].copy()
    assert row.tolist() == ids
    assert row.dtype == megatron.DType.optimal_dtype(manifest(out)["vocabulary"]["size"])


def digest(content):
    size = 4 << 20
    blocks = [
        xxhash.xxh3_128_digest(content[at : at + size]) for at in range(0, len(content), size)
    ]
    return xxhash.xxh3_128_hexdigest(b"".join(blocks))


def test_digests_can_be_checked_without_tokenmill(tmp_path):
    out = pack(tmp_path, "--checksum", "sha256", texts=["z" * 2_500_000])
    facts = manifest(out)
    paths = sorted(str(path.relative_to(out)) for path in out.rglob("*") if path.is_file())
    assert [file["path"] for file in facts["files"]] == [
        path for path in paths if path != "tokenmill.json"
    ]
    for file in facts["files"]:
        content = (out / file["path"]).read_bytes()
        assert (file["size"], file["digest"]) == (len(content), digest(content))
        assert file["sha256"] == hashlib.sha256(content).hexdigest()
    contract = json.dumps(
        facts["contract"], sort_keys=True, separators=(",", ":"), ensure_ascii=False
    )
    assert facts["contract_digest"] == digest(contract.encode())
    text = (out / "tokenmill.json").read_bytes()
    assert facts["manifest_digest"] == digest(
        text[: text.rindex(facts["manifest_digest"].encode())]
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ["hf", "megatron"])
def test_a_row_too_long_for_31_bits_is_refused(tmp_path, cli, name):
    source = tmp_path / "one.txt"
    with source.open("wb") as file:
        file.writelines([b"a line of text\n" * 1_000_000] * 134)
    result = cli("pack", source, "-t", "bytes", "--format", name, "-o", tmp_path / "out", status=1)
    assert "a row has 2010000001 ids" in result.stderr
    assert not (tmp_path / "out").exists()
    shutil.rmtree(tmp_path)
