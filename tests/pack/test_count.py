"""The count command."""

import json
from collections import Counter

import pytest
from pack.packing import random_texts, write_jsonl
from support import run_tokenmill, tokenizer_folder


@pytest.mark.parametrize("chunk", [17, 1 << 20])
def test_counts_and_histogram(tmp_path, chunk):
    texts = [*random_texts(500), "", "word " * 5000]
    source = write_jsonl(tmp_path / "in.jsonl", texts)
    result = run_tokenmill(
        "count", source, "-t", "bytes", "--json", env={"TOKENMILL_CHUNK_BYTES": str(chunk)}
    )
    lengths = [len(text.encode()) for text in texts]
    bins = Counter(length.bit_length() for length in lengths)
    counts = json.loads(result.stdout)
    assert counts.pop("sources") == {"train": counts}
    assert counts == {
        "documents": 502,
        "tokens": sum(lengths),
        "bytes": sum(lengths),
        "bytes_per_token": 1,
        "skipped_documents": 0,
        "special_spellings": 0,
        "unknown_tokens": 0,
        "shortest": 0,
        "longest": 25000,
        "histogram": [
            {"min": 2**bits // 2, "max": 2**bits - 1, "documents": bins[bits]} for bits in range(16)
        ],
    }


def test_the_table_and_warnings(tmp_path):
    source = tmp_path / "in.jsonl"
    source.write_text('{"text": "one two"}\n{"text": null}\n{"text": "<|endoftext|>"}\n')
    flags = [source, "-t", tokenizer_folder("gpt2"), "--special-text", "token"]
    assert "in.jsonl:2" in run_tokenmill("count", *flags, status=1).stderr
    result = run_tokenmill("count", *flags, "--on-error", "skip")
    assert "tokens           3\n" in result.stdout
    assert "bytes per token  6.667\n" in result.stdout
    assert "1 to 2, 1.5 on average" in result.stdout
    assert "skipped 1 bad record" in result.stderr
    assert "1 special token was spelled out" in result.stderr


def test_no_documents(tmp_path):
    (tmp_path / "in.jsonl").write_text("\n")
    counts = json.loads(
        run_tokenmill("count", tmp_path / "in.jsonl", "-t", "bytes", "--json").stdout
    )
    assert (counts["documents"], counts["shortest"], counts["histogram"]) == (0, 0, [])
