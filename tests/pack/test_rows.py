"""Rows equal a plain model, and their bytes depend on the inputs and options alone."""

import hashlib
import json
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pack.packing import EOS, contents, manifest, model_rows, pack, random_texts, rows, write_jsonl
from support import run_tokenmill, tokenizer_folder


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    texts=st.lists(st.text("ab \né🍋", max_size=90), min_size=1, max_size=25),
    packing=st.sampled_from(["documents", "concat", "framed"]),
    length=st.integers(3, 70),
    marks=st.sampled_from(["eos", "bos", "both", "none"]),
    dtype=st.sampled_from(["uint16", "int32", "int64"]),
    chunk=st.integers(1, 300),
    threads=st.sampled_from([1, 2, 7]),
)
def test_rows_equal_the_model(
    tmp_path_factory, texts, packing, length, marks, dtype, chunk, threads
):
    folder = tmp_path_factory.mktemp("rows")
    out = folder / "out"
    flags = [
        "--packing",
        packing,
        "--document-tokens",
        marks,
        "--dtype",
        dtype,
        "--threads",
        threads,
    ]
    if packing != "documents":
        flags += ["--length", length]
    expected, dropped = model_rows([text.encode() for text in texts], packing, length, marks=marks)
    result = pack(
        write_jsonl(folder / "in.jsonl", texts),
        out,
        *flags,
        env={"TOKENMILL_CHUNK_BYTES": str(chunk)},
        status=0 if any(expected) else 1,
    )
    if not any(expected):
        assert "too short for one row" in result.stderr
        assert [path.name for path in folder.iterdir()] == ["in.jsonl"]
        return
    assert rows(out) == expected
    ids = [token for row in expected for token in row]
    counts = {
        "documents": len(texts),
        "tokens": len(ids),
        "rows": len(expected),
        "dropped_tokens": dropped,
        "skipped_documents": 0,
    }
    assert counts.items() <= manifest(out)["splits"]["train"].items()
    vocabulary = manifest(out)["vocabulary"]
    assert (vocabulary["min_token_id"], vocabulary["max_token_id"]) == (min(ids), max(ids))


def instruction_sets(source):
    def works(name):
        environment = {"TOKENMILL_ISA": name}
        return (
            run_tokenmill("count", source, "-t", "bytes", env=environment, status=None).returncode
            == 0
        )

    return [name for name in ("scalar", "avx2", "avx512") if works(name)]


@pytest.mark.parametrize(
    ("tokenizer", "flags"),
    [
        ("gpt2", "--length 128 --packing framed --shard-tokens 3000"),
        ("gpt2", "--format megatron --validation 7 --shuffle --seed 3"),
        ("bytes", "--shard-tokens 9000 --attention-mask --checksum sha256"),
        ("bytes", "--format npy --length 5000 --validation-fraction 0.4"),
        ("bytes", "--format llmc --shard-tokens 7001 --document-tokens bos"),
        ("bytes", "--format raw --shuffle"),
    ],
)
def test_bytes_do_not_depend_on_threads_instruction_set_or_chunk_size(tmp_path, tokenizer, flags):
    texts = random_texts(1200)
    texts[300] = " ".join(texts[:400])
    source = write_jsonl(tmp_path / "in.jsonl", texts)
    tokenizer = tokenizer if tokenizer == "bytes" else tokenizer_folder(tokenizer)
    pack(source, tmp_path / "plain", *flags.split(), "--threads", 1, tokenizer=tokenizer)
    run_tokenmill("verify", tmp_path / "plain")
    sets = instruction_sets(source)
    for case, (threads, chunk) in enumerate([(2, 61), (7, 1000), (1, 4097), (7, 1 << 24)]):
        environment = {
            "TOKENMILL_CHUNK_BYTES": str(chunk),
            "TOKENMILL_ISA": sets[case % len(sets)],
            "TOKENMILL_CHECKPOINT_BYTES": "20000",
        }
        out = tmp_path / str(case)
        pack(
            source, out, *flags.split(), "--threads", threads, tokenizer=tokenizer, env=environment
        )
        assert contents(out) == contents(tmp_path / "plain"), environment


def test_bytes_do_not_depend_on_where_the_inputs_lie(tmp_path):
    (tmp_path / "here").mkdir()
    for number in range(3):
        write_jsonl(tmp_path / "here" / f"{number}.jsonl", random_texts(20, number))
    shutil.copytree(tmp_path / "here", tmp_path / "there")
    pack(tmp_path / "here", tmp_path / "a")
    pack("there", "b/", cwd=tmp_path)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


@pytest.mark.parametrize("tokenizer", ["gpt2", "mistral", "t5", "bert-base-uncased"])
@pytest.mark.parametrize("name", ["in.jsonl", "in.txt"])
def test_a_document_shared_among_threads_has_the_ids_of_the_whole(tmp_path, tokenizer, name):
    text = " ".join(random_texts(900))
    source, folder = write_jsonl(tmp_path / "in.jsonl", [text]), tokenizer_folder(tokenizer)
    (tmp_path / "in.txt").write_text(text)
    whole = run_tokenmill("encode", "-t", folder, "--jsonl", "--no-special-tokens", source)
    pack(
        tmp_path / name,
        tmp_path / "out",
        "--threads",
        3,
        "--document-tokens",
        "none",
        tokenizer=folder,
        env={"TOKENMILL_CHUNK_BYTES": "2000"},
    )
    assert rows(tmp_path / "out") == [json.loads(whole.stdout)["ids"]]


def test_the_manifest_describes_the_inputs(tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", ["one", "three"])
    pack(source, tmp_path / "file", "--checksum", "sha256")
    pack("-", tmp_path / "pipe", "--input-format", "jsonl", input=source.read_bytes())
    (file,), (pipe,) = (
        manifest(tmp_path / name)["contract"]["inputs"] for name in ("file", "pipe")
    )
    assert (file["name"], file["size"]) == ("in.jsonl", source.stat().st_size)
    assert (pipe["size"], pipe["digest"]) == (file["size"], file["digest"])
    assert rows(tmp_path / "pipe") == rows(tmp_path / "file")
    for entry in manifest(tmp_path / "file")["files"]:
        stored = (tmp_path / "file" / entry["path"]).read_bytes()
        assert entry["sha256"] == hashlib.sha256(stored).hexdigest()


@pytest.mark.slow
def test_counts_pass_two_to_the_32(tmp_path):
    size = 2**32 + 1000
    with (tmp_path / "in.txt").open("wb") as text:
        for _ in range(2**10):
            text.write(b"the mill" * 2**19)
        text.write(b"!" * 1000)
    try:
        pack(tmp_path / "in.txt", tmp_path / "out", "--format", "raw")
        assert manifest(tmp_path / "out")["splits"]["train"]["tokens"] == size + 1
        ids = np.memmap(tmp_path / "out" / "train.bin", np.uint16, "r")
        assert (len(ids), ids[-2], ids[-1]) == (size + 1, ord("!"), EOS)
    finally:
        shutil.rmtree(tmp_path)
