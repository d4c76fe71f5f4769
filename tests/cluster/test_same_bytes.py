"""A plan writes what one process writes, manifest included, however many tasks it has."""

import csv
import gzip
import itertools
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from cluster.planning import SMALL_CHUNKS, packed_alone, plan, progress, run_plan
from pack.packing import contents, random_texts, write_jsonl
from support import ROOT, tokenizer_folder, unpacked

TEXTS = random_texts(700)


@pytest.fixture
def check(tmp_path, quick_sync):
    def compare(*arguments, tasks=(1, 3, 16), env=SMALL_CHUNKS):
        """Returns each task's bytes of input in the last plan."""
        env = env | quick_sync
        expected = packed_alone(tmp_path, *arguments, env=env)
        for count in tasks:
            out = tmp_path / f"out-{count}"
            plan(out, count, *arguments, env=env, cwd=tmp_path)
            shares = progress(out)["task_bytes"]
            run_plan(out, seed=f"{count} {arguments[-1]}", env=env, cwd="/")
            assert contents(out) == expected, f"{count} tasks"
            assert not out.with_suffix(".staging").exists()
        return shares

    return compare


@pytest.fixture
def source(tmp_path):
    return write_jsonl(tmp_path / "in.jsonl", TEXTS)


def write_input(path, texts):
    records = [{"n": number, "text": text} for number, text in enumerate(texts)]
    table = pa.Table.from_pylist(records)
    match path.name:
        case "array.json":
            path.write_text(json.dumps(records, indent=1))
        case "values.json":
            path.write_text("\n".join(json.dumps(record, indent=1) for record in records))
        case "rows.csv":
            with path.open("w", newline="", encoding="utf-8-sig") as file:
                csv.writer(file).writerows([("n", "text"), *enumerate(texts)])
        case "pages.parquet":
            pq.write_table(table, path, row_group_size=200, use_dictionary=False, **SMALL_PAGES)
        case "batches.arrow":
            with pa.ipc.new_stream(path, table.schema) as writer:
                writer.write_table(table, max_chunksize=30)
        case "utf16.jsonl":
            path.write_text("\n".join(map(json.dumps, records)) + "\n", encoding="utf-16")
        case "crlf.jsonl":
            path.write_bytes(b"\xef\xbb\xbf" + "\r\n\r\n".join(map(json.dumps, records)).encode())
        case _:
            path.write_bytes("\n\n---\n".join(texts).replace("\n", "\r\n").encode())
    return path


SMALL_PAGES = {"data_page_size": 500, "write_batch_size": 8}


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("crlf.jsonl", ""),
        ("array.json", ""),
        ("values.json", ""),
        ("rows.csv", ""),
        ("pages.parquet", ""),
        ("batches.arrow", ""),
        ("whole.txt", ""),
        ("lines.txt", "--text-unit line"),
        ("paragraphs.txt", "--text-unit paragraph"),
        ("separated.txt", "--separator=---"),
    ],
)
def test_one_file_of_each_kind_is_divided_evenly(tmp_path, check, name, flags):
    path = write_input(tmp_path / name, TEXTS)
    shares = check(path, "-t", "bytes", "--shard-tokens", 4000, *flags.split())
    assert sum(shares) == path.stat().st_size
    assert max(shares) < 3 * sum(shares) / 16


def test_a_recoded_file(tmp_path, check):
    path = write_input(tmp_path / "utf16.jsonl", random_texts(6000))
    assert all(check(path, "-t", "bytes", "--encoding", "utf-16", tasks=[3], env={}))


def test_compressed_files_stay_whole_among_small_and_empty_ones(tmp_path, check):
    folder = tmp_path / "corpus"
    folder.mkdir()
    for number, count in enumerate([0, 300, 1, 2, 0, 150, 3, 200, 0]):
        path = write_jsonl(folder / f"{number}.jsonl", random_texts(count, number))
        if count in (300, 200):
            path.with_suffix(".jsonl.gz").write_bytes(gzip.compress(path.read_bytes()))
            path.unlink()
    shares = check(folder, "-t", "bytes", "--shard-tokens", 4000)
    assert max(shares) >= (folder / "1.jsonl.gz").stat().st_size


def test_digests_of_blocks_that_tasks_share(tmp_path, check):
    """A file of several 4 MiB blocks, and several windows of best-fit."""
    rng = random.Random(0)
    texts = [f"{n} " + "ab " * int(rng.random() ** 4 * 3000) for n in range(5000)]
    path = write_jsonl(tmp_path / "large.jsonl", texts)
    flags = ["--packing", "best-fit", "--length", "512", "--no-labels", "--shard-tokens", "700k"]
    assert path.stat().st_size > 2 * 4 * 2**20
    check(path, "-t", "bytes", *flags, tasks=[3, 16], env={})


FORMATS = ["hf", "megatron", "npy", "raw", "llmc"]
PACKINGS = ["documents", "concat --length 64", "framed --length 33", "best-fit --length 100"]
ORDERS = ["", "--validation 50", "--shuffle --seed 3 --validation-fraction 0.1"]
LAYOUTS = list(itertools.product(FORMATS, PACKINGS, ORDERS))
# Seven and the counts above have no common factor, so these meet every value of each.
QUICK_LAYOUTS = LAYOUTS[::7]


@pytest.mark.parametrize(
    ("format", "packing", "order"),
    [pytest.param(*x, marks=() if x in QUICK_LAYOUTS else pytest.mark.slow) for x in LAYOUTS],
)
def test_formats_packings_and_orders(check, source, format, packing, order):
    flags = f"--shard-tokens 3000 --format {format} --packing {packing} {order}"
    check(source, "-t", "bytes", *flags.split())


@pytest.mark.parametrize(
    "flags",
    [
        "--format megatron --checksum sha256",
        "--format raw --shard-tokens 500 --document-tokens none --shuffle",
        "--shard-tokens 900 --document-tokens none --attention-mask --dtype int64",
        "--length 20000 --shard-tokens 1 --bos A --eos B --document-tokens both",
        "--packing best-fit --length 40 --overlong truncate --pad C --format npy",
        "--packing best-fit --length 40 --shard-tokens 900 --on-error skip --special-text plain",
    ],
)
def test_other_options(tmp_path, check, flags):
    path = write_jsonl(tmp_path / "in.jsonl", [text * (n % 3) for n, text in enumerate(TEXTS)])
    if "skip" in flags:
        path.write_text(path.read_text().replace('"text": "5', '"txet": "5'))
    check(path, "-t", "bytes", *flags.split(), tasks=[3, 16] if "shuffle" in flags else [5])


def test_more_tasks_than_documents(tmp_path, check):
    held_out = write_jsonl(tmp_path / "held-out.jsonl", ["three"])
    path = write_jsonl(tmp_path / "in.jsonl", ["one", "two"])
    check(path, "-t", "bytes", "--shuffle", "--validation-input", held_out, tasks=[16])


RECIPES = {
    "blend": {
        "splits": {
            "train": {"blend": {"a[:-20]": 0.3, "b[10%:]": 0.7}, "blend_tokens": 90_000},
            "validation": ["a[-20:]", "b[:10%]"],
        },
        "rules": [{"regex": r"(\d+) ", "replacement": r"<\1>"}],
    },
    "shuffled blend": {
        "shuffle": True,
        "length": 50,
        "validation": 30,
        "splits": {"all": {"blend": {"a": 1, "b": 2}}},
    },
    "blend with a fraction held out": {
        "validation_fraction": 0.2,
        "seed": 5,
        "packing": "best-fit",
        "length": 70,
        "splits": {"train": {"blend": {"a[999 tokens:]": 1, "b": 3}, "blend_tokens": 70_000}},
    },
    "token slices": {
        "format": "llmc",
        "splits": {
            "val": {"from": "a[:5001 tokens]", "shard_prefix": "x_val_"},
            "train": {"from": ["a[5001 tokens:]", "b"], "shard_prefix": "x_", "first_shard": 1},
        },
    },
    "permuted": {
        "sources": {"a": {"inputs": "a.jsonl", "permutation_seed": 2357}},
        "splits": {"val": "a[:0.05]", "train": "a[0.05:]"},
    },
}


@pytest.mark.parametrize("name", RECIPES)
def test_recipes(tmp_path, check, name):
    write_jsonl(tmp_path / "a.jsonl", TEXTS)
    write_input(tmp_path / "rows.csv", random_texts(200, seed=1))
    sources = {"a": "a.jsonl", "b": "rows.csv"}
    recipe = {"tokenizer": "bytes", "shard_tokens": 5000, "sources": sources} | RECIPES[name]
    (tmp_path / "recipe.yaml").write_text(json.dumps(recipe))
    check("--recipe", tmp_path / "recipe.yaml")


def test_a_real_tokenizer_in_one_document(tmp_path, check):
    path = tmp_path / "book.txt"
    path.write_text((ROOT / "LICENSE").read_text() + "<|endoftext|>".join(TEXTS))
    flags = ["--length", "64", "--shard-tokens", "2000", "--rename-token", "<|endoftext|>=<end>"]
    assert all(check(path, "-t", tokenizer_folder("gpt2"), *flags, tasks=[3]))


FAMILIES = "bert-base-uncased clip deepseek-v3 falcon gemma3 gpt-neox gpt-oss llama2 llama3 mistral"
NAMES = [*FAMILIES.split(), "mistral-nemo", "qwen3", "t5", "whisper"]
# CLIP has no tokenizer.json to follow.
WAYS = [(name, "") for name in NAMES] + [(n, "--as-written") for n in NAMES if n != "clip"]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "flags"), WAYS)
def test_every_family_can_be_pinned(check, source, name, flags):
    folder = tokenizer_folder(name)
    eos = ["--eos", "<|endoftext|>"] if name in ("falcon", "gpt-neox") else []
    check(source, "-t", folder, *flags.split(), *eos, tasks=[2])


@pytest.mark.slow
def test_other_forms_of_tokenizer_can_be_pinned(tmp_path, check, source):
    gguf = next(unpacked("data/gguf/ggml-vocab.tar.xz").rglob("*llama-spm.gguf"))
    check(source, "-t", gguf, tasks=[2])
