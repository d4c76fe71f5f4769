"""BOS and EOS, special tokens, id widths, bad records, and what the command says of them."""

import json
import os
import pty
import subprocess

import numpy as np
import pytest
from pack.packing import manifest, pack, rows, texts_of, write_jsonl
from support import BUILD, tokenizer_folder

MARKER = "The marker <|endoftext|> closes a page."


@pytest.mark.parametrize(
    ("tokenizer", "texts", "flags", "expected", "said"),
    [
        (
            "gpt2",
            ["", "one", " ", "two", ""],
            "",
            "50256 | 505 50256 | 220 50256 | 11545 50256 | 50256",
            "5 documents, 8 tokens",
        ),
        (
            "gpt2",
            [MARKER],
            "",
            "464 18364 220 50256 20612 257 2443 13 50256",
            "--special-text plain",
        ),
        (
            "gpt2",
            [MARKER],
            "--special-text plain",
            "464 18364 1279 91 437 1659 5239 91 29 20612 257 2443 13 50256",
            "1 document,",
        ),
        ("t5", ["one", "two"], "", "80 1 | 192 1", "EOS </s> (1)"),
        ("mistral", ["one", "two"], "", "1 624 2 | 1 989 2", "BOS <s> (1), text"),
        (
            "mistral",
            ["one", "two"],
            "--document-tokens both",
            "1 624 2 | 1 989 2",
            "BOS <s> (1), text, EOS </s> (2)",
        ),
        (
            "qwen3",
            ["one", "two"],
            "",
            "603 151643 | 19789 151643",
            "EOS <|endoftext|> (151643)",
        ),
        ("qwen3", ["one<|endoftext|>"], "--eos <|endoftext|>", "603 151643 151643", "int32"),
        ("bert-base-uncased", ["one"], "--document-tokens both", "101 2028 102", "BOS [CLS] (101)"),
    ],
)
def test_ids_and_messages(tmp_path, tokenizer, texts, flags, expected, said):
    source = write_jsonl(tmp_path / "in.jsonl", texts)
    result = pack(source, tmp_path / "out", *flags.split(), tokenizer=tokenizer_folder(tokenizer))
    assert rows(tmp_path / "out") == [
        [int(token) for token in row.split()] for row in expected.split("|")
    ]
    assert said in result.stderr
    assert result.stdout == ""
    for advice in ("--special-text plain", "--document-tokens both", "--eos"):
        assert not (advice in flags and advice in result.stderr)


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_the_dropped_tail_is_counted_and_shown(tmp_path, threads):
    source = write_jsonl(tmp_path / "in.jsonl", [f"row {n} of the ledger" for n in range(1, 2501)])
    result = pack(
        source,
        tmp_path / "out",
        "--length",
        64,
        "--threads",
        threads,
        tokenizer=tokenizer_folder("gpt2"),
        env={"TOKENMILL_CHUNK_BYTES": "999"},
    )
    train = manifest(tmp_path / "out")["splits"]["train"]
    assert (train["rows"], train["dropped_tokens"]) == (262, 62)
    assert "262 rows of 64; 62 tokens dropped" in result.stderr


def test_megatron_documents(tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", ["one", "two"])
    pack(source, tmp_path / "out", "--format", "megatron", tokenizer=tokenizer_folder("gpt2"))
    assert np.fromfile(tmp_path / "out/train.bin", "<u2").tolist() == [505, 50256, 11545, 50256]
    lengths_offsets_documents = (
        np.array([2, 2], "<i4").tobytes() + np.array([0, 4, 0, 1, 2], "<i8").tobytes()
    )
    assert (tmp_path / "out/train.idx").read_bytes().endswith(lengths_offsets_documents)


@pytest.mark.parametrize(
    ("tokenizer", "flags", "status", "said"),
    [
        ("qwen3", "--dtype uint16", 2, "uint16"),
        ("qwen3", "--length 8 --packing framed", 1, "--bos"),
        ("gpt-neox", "", 1, "--eos"),
        ("bytes", "--eos <nothing>", 1, 'no token "<nothing>"'),
        ("bytes", "--format megatron --length 4", 2, "--packing"),
        ("bytes", "--packing concat", 2, "needs a --length"),
        ("bytes", "--packing framed --length 2", 2, "from 3"),
        ("bytes", "--packing documents --length 4", 2, "leave --length out"),
        ("bytes", "--length 1024", 1, "too short for one row: it has 8 tokens"),
        ("bytes", "--validation 2", 1, "the input has only 2"),
        ("bytes", "--validation 1 --validation-fraction 0.5", 2, "only one of"),
        ("bytes", "--seed 1", 2, "--shuffle"),
    ],
)
def test_refusals_leave_nothing(tmp_path, tokenizer, flags, status, said):
    source = write_jsonl(tmp_path / "in.jsonl", ["one", "two"])
    tokenizer = tokenizer if tokenizer == "bytes" else tokenizer_folder(tokenizer)
    assert (
        said
        in pack(source, tmp_path / "out", *flags.split(), tokenizer=tokenizer, status=status).stderr
    )
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize(
    "bad",
    [b'{"text":null}', b'{"body":"x"}', b'{"text":"\xff"}', b'{"text":"cut \\ud83c"}', b'{"text":'],
)
def test_a_bad_record_stops_the_run_or_is_counted(tmp_path, bad):
    lines = [json.dumps({"text": str(number)}).encode() for number in range(400)]
    lines[250] = lines[390] = bad
    source, out = tmp_path / "in.jsonl", tmp_path / "out"
    source.write_bytes(b"\n".join(lines))
    small = {"TOKENMILL_CHUNK_BYTES": "50", "TOKENMILL_CHECKPOINT_BYTES": "200"}
    assert "in.jsonl:251" in pack(source, out, "--threads", 7, env=small, status=1).stderr
    assert not out.exists() and (tmp_path / "out.staging/checkpoint").exists()

    said = pack(source, out, "--on-error", "skip", "--validation", 5, env=small).stderr
    assert "skipped 2 bad records" in said
    assert "in.jsonl:251" in said
    assert texts_of(out) + texts_of(out, "validation") == [
        str(n) for n in range(400) if n not in (250, 390)
    ]
    assert [split["skipped_documents"] for split in manifest(out)["splits"].values()] == [2, 0]


def test_progress_shows_on_a_terminal_only(tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", ["one"] * 100)
    assert "%" not in pack(source, tmp_path / "quiet").stderr
    reader, terminal = pty.openpty()
    command = [BUILD / "tokenmill", "pack", source, "-t", "bytes", "-o", tmp_path / "out", "-j1"]
    subprocess.run(command, stderr=terminal, check=True)
    shown = os.read(reader, 1 << 16).decode()
    os.close(reader)
    os.close(terminal)
    assert "encoding train [" in shown
