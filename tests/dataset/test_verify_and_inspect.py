import json
import shutil

import pytest
import xxhash
from dataset.packed import TEXTS, documents, manifest, pack
from support import run_sanitized, tokenizer_folder

FORMATS = ["hf", "megatron", "npy", "raw", "llmc"]


@pytest.mark.parametrize("name", FORMATS)
def test_verify_names_a_changed_missing_or_extra_file(tmp_path, cli, name):
    out = pack(tmp_path, "--format", name, "--validation", 5, "--shard-tokens", 6000)
    assert cli("verify", out).stdout == f"{out}: OK\n"
    for path in [path for path in out.rglob("*") if path.is_file()]:
        content = path.read_bytes()
        flipped = bytearray(content)
        flipped[len(content) // 2] ^= 1
        for damaged in [flipped, content[:-1]]:
            path.write_bytes(damaged)
            assert path.name in cli("verify", out, status=1).stderr
        path.unlink()
        assert path.name in cli("verify", out, status=1).stderr
        path.write_bytes(content)
    for folder in [out, *(path for path in out.iterdir() if path.is_dir())]:
        (folder / ".extra").touch()
        assert ".extra: is not in the manifest" in cli("verify", out, status=1).stderr
        (folder / ".extra").unlink()
    cli("verify", out)


def reseal(out, facts):
    """Writes a manifest that matches its own digest, so that only its facts are wrong."""
    facts.pop("manifest_digest")
    start = json.dumps(facts, indent=2)[:-2] + ',\n  "manifest_digest": "'
    digest = xxhash.xxh3_128_hexdigest(xxhash.xxh3_128_digest(start.encode()))
    (out / "tokenmill.json").write_text(start + digest + '"\n}\n')


@pytest.mark.parametrize(
    ("keys", "value", "words"),
    [
        (["splits", "train", "rows"], 7, "do not add up"),
        (["splits", "train", "tokens"], -1, "do not add up"),
        (["splits", "train", "shards", 0, "path"], "other.npy", "not among its files"),
        (["splits"], {}, "no split"),
        (["row_length"], 3, "does not agree"),
        (["dtype"], "int64", "does not agree"),
        (["vocabulary", "size"], 200, "holds the id 257"),
        (["vocabulary", "min_token_id"], 11, "holds the id 10"),
        (["files", 0, "path"], "../corpus.jsonl", "list of files"),
        (["files", 0, "sha256"], "0" * 64, "content has changed"),
        (["format"], "tape", "newer tokenmill"),
        (["format_version"], 2, "upgrade"),
    ],
)
def test_verify_checks_the_facts_and_not_only_the_digests(tmp_path, keys, value, words):
    out = pack(tmp_path, "--format", "npy")
    facts = inner = manifest(out)
    for key in keys[:-1]:
        inner = inner[key]
    inner[keys[-1]] = value
    reseal(out, facts)
    assert words in run_sanitized("verify", out, status=1).stderr


@pytest.mark.parametrize("name", FORMATS)
def test_inspect_gives_counts_lengths_and_rows(tmp_path, cli, name):
    out = pack(tmp_path, "--format", name, "--validation", 10)
    facts = json.loads(cli("inspect", out, "--json", "--split", "validation", "--rows", 99).stdout)
    lengths = [len(document) for document in documents(TEXTS[:-10])]
    train = facts["splits"]["train"]
    assert (facts["format"], train["documents"], train["tokens"]) == (name, 190, sum(lengths))
    assert sum(group["rows"] for group in train["lengths"]) == 190
    for group in train["lengths"]:
        assert group["rows"] == sum(group["shortest"] <= n <= group["longest"] for n in lengths)
    assert [sample["ids"] for sample in facts["samples"]] == [
        row[:64] for row in documents(TEXTS[-10:])
    ]


def test_inspect_decodes_with_the_recorded_tokenizer_or_the_given_one(tmp_path, cli):
    copy = shutil.copytree(tokenizer_folder("gpt2"), tmp_path / "gpt2")
    out = pack(tmp_path, texts=["Hello \x1b[31mworld"], tokenizer=copy)
    shown = '"Hello \\u001b[31mworld<|endoftext|>"'
    assert shown in cli("inspect", out).stdout
    moved = copy.rename(tmp_path / "moved")
    assert "give -t" in cli("inspect", out).stdout
    assert shown in cli("inspect", out, "-t", moved).stdout
    assert "is not the tokenizer" in cli("inspect", out, "-t", "bytes").stderr
    assert '"train"' in cli("inspect", out, "--split", "test", status=1).stderr
