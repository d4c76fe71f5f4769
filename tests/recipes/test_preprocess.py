"""`tokenmill preprocess` in a small project: its rows, manifests, checks and recovery."""

import hashlib
import itertools
import json
import shutil
from datetime import datetime

import pyarrow as pa
import pytest
from pack.packing import contents, fault_shim, rows
from recipes.published import detokenize, first_texts, framed_rows, write_parquet
from support import run_sanitized, run_tokenmill, tokenizer_folder

CONFIG = """\
schema_version: 1
datasets:
  lm1b:
    repo_id: words/lm1b
    revision: aaa
    parquet_revision: bbb
    config: plain_text
    splits: {train: train, validation: test}
    sequence_length: 128
    tokenizer: bert-base-uncased
  owt:
    repo_id: wörds/web
    revision: ccc
    config: plain_text
    documents: 100_020
    splits:
      train: "train[:-100000]"
      validation: "train[-100000:]"
    sequence_length: 1024
    tokenizer: gpt2
models: {bert-base-uncased: ddd, gpt2: eee}
lm1b_archive: {train_documents: 200, test_documents: 50}
"""
DOWNLOADS = {
    "schema_version": 1,
    "datasets": {
        "lm1b": {
            "repo_id": "words/lm1b",
            "source_revision": "aaa",
            "materialization_revision": "bbb",
            "split_rows": {"train": 200, "test": 50},
            "cache_files": {"train": ["raw/train.arrow"], "test": ["raw/test.arrow"]},
            "dataset_snapshot": "raw/lm1b/snapshots/bbb",
            "source_metadata_snapshot": "raw/lm1b/snapshots/aaa",
        },
        "owt": {
            "repo_id": "wörds/web",
            "source_revision": "ccc",
            "split_rows": {"train": 100_020},
            "cache_files": {"train": ["raw/web-z.arrow", "raw/web-a.arrow"]},
        },
    },
    "models": {
        name: {"repo_id": name, "revision": commit, "snapshot_path": f"raw/snapshots/{commit}"}
        for name, commit in [("bert-base-uncased", "ddd"), ("gpt2", "eee")]
    },
}
LM1B, MANIFEST = "data/processed/lm1b-bert-128", "data/manifests/lm1b.json"


@pytest.fixture(scope="module")
def texts():
    return first_texts("lm1b", 250), first_texts("english", 20) + ["a", "b c", "", "d"] * 25_000


@pytest.fixture
def root(tmp_path, texts):
    root, (sentences, pages) = tmp_path / "root", texts
    for folder in ("artifacts", "data/manifests", "raw/snapshots"):
        (root / folder).mkdir(parents=True)
    (root / "artifacts/data.yaml").write_text(CONFIG)
    (root / "data/manifests/downloads.json").write_text(json.dumps(DOWNLOADS))
    for name, model in DOWNLOADS["models"].items():
        (root / model["snapshot_path"]).symlink_to(tokenizer_folder(name))
    parts = {"train/0": sentences[:90], "train/1": sentences[90:200], "test/0": sentences[200:]}
    for name, part in parts.items():
        write_parquet(root / f"raw/lm1b/snapshots/bbb/plain_text/{name}.parquet", part)
    for name, part in {"train": [], "test": [], "web-z": pages[:9], "web-a": pages[9:]}.items():
        table = pa.table({"text": pa.array(part, pa.string())})
        with pa.ipc.new_stream(str(root / f"raw/{name}.arrow"), table.schema) as writer:
            writer.write(table)
    return root


def lm1b(root, run=run_sanitized, **how):
    return run("preprocess", "--root", root, "--dataset", "lm1b", "--threads", 1, **how)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def inventory(folder):
    return [
        {"path": path, "size_bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}
        for path, data in sorted(contents(folder).items())
    ]


def expected_manifest(root, folder, splits, pins, counts, vocabulary):
    contract = pins | {
        "expected_document_counts": counts,
        "vocab_size": vocabulary,
        "packing": {"algorithm": "document_eos_continuous_bos_eos", "version": 1},
    }
    text = json.dumps(contract, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    ids = {token for split in splits.values() for row in split for token in row}
    return pins | {
        "document_counts": counts,
        "packed_sequence_counts": {name: len(split) for name, split in splits.items()},
        "vocabulary": {"size": vocabulary, "min_token_id": min(ids), "max_token_id": max(ids)},
        "processed_path": folder,
        "files": inventory(root / folder),
        "verified": False,
        "processing_contract": contract,
        "processing_contract_sha256": hashlib.sha256(text.encode()).hexdigest(),
    }


def test_rows_manifests_and_lines(root, texts):
    import datasets
    from transformers import AutoTokenizer

    sentences, pages = [*map(detokenize, texts[0])], texts[1]
    keys = (
        "schema_version dataset dataset_id source_revision source_materialization_revision "
        "tokenizer_id tokenizer_revision sequence_length split_expression"
    )
    whole, tail = ("train", "test"), ("train[:-100000]", "train[-100000:]")
    cases = [
        (("lm1b", "words/lm1b", "aaa", "bbb", "bert-base-uncased", "ddd", 128), whole, LM1B),
        (
            ("owt", "wörds/web", "ccc", None, "gpt2", "eee", 1024),
            tail,
            "data/processed/owt-gpt2-1024",
        ),
    ]
    printed = run_tokenmill("preprocess", "--batch-documents", 7, cwd=root).stdout
    written = skipped = ""
    for (values, (train, validation), folder), documents, cut in zip(
        cases, (sentences, pages), (200, 20), strict=True
    ):
        expression = {"train": train, "validation": validation}
        pins = dict(zip(keys.split(), (1, *values, expression), strict=True))
        name, length = pins["dataset"], pins["sequence_length"]
        tokenizer = AutoTokenizer.from_pretrained(tokenizer_folder(pins["tokenizer_id"]))
        parts = {"train": documents[:cut], "validation": documents[cut:]}
        splits = {key: framed_rows(tokenizer, part, length) for key, part in parts.items()}
        packed = datasets.load_from_disk(str(root / folder))
        assert {key: split[:]["input_ids"] for key, split in packed.items()} == splits
        column = datasets.Sequence(datasets.Value("uint16"), length=length)
        assert packed["train"].features == {"input_ids": column}

        found = json.loads((root / f"data/manifests/{name}.json").read_text())
        assert datetime.fromisoformat(found.pop("created_at")).tzname() == "UTC"
        counts = {key: len(part) for key, part in parts.items()}
        assert found == expected_manifest(root, folder, splits, pins, counts, tokenizer.vocab_size)
        written += "".join(f"PREPROCESS {name} {key} documents={n}\n" for key, n in counts.items())
        written += f"WROTE {name} documents={counts} packed={found['packed_sequence_counts']}\n"
        skipped += f"SKIP {name} complete {len(splits['train'])} train sequences\n"
    assert printed == written

    shutil.rmtree(root / "raw")
    (root / LM1B / "train/cache-1.arrow").touch()
    before = contents(root)
    assert run_sanitized("preprocess", "--root", root).stdout == skipped
    assert contents(root) == before


def test_downloads_that_differ_from_the_pins_are_refused(root):
    downloads, config = root / "data/manifests/downloads.json", root / "artifacts/data.yaml"
    for path, old, new, said in [
        (downloads, '"schema_version": 1', '"schema_version": 2', "schema_version"),
        (downloads, "words/lm1b", "other", 'lm1b.repo_id is "other"'),
        (downloads, '"aaa"', "null", "source_revision is null"),
        (downloads, '"bbb"', '"b"', "materialization_revision"),
        (downloads, '"test": 50', '"test": 51', "split_rows"),
        (downloads, '["raw/test.arrow"]', "[]", "cache_files"),
        (downloads, "raw/test.arrow", "raw/gone.arrow", "gone.arrow: this cache file is missing"),
        (downloads, "snapshots/bbb", "snapshots/bbbb", "dataset_snapshot"),
        (downloads, "snapshots/aaa", "aaa", "source_metadata_snapshot"),
        (downloads, '"ddd"', '"d"', "bert-base-uncased.revision"),
        (downloads, "raw/snapshots/ddd", "gone/snapshots/ddd", "tokenizer snapshot is missing"),
        (downloads, "{", "", "JSON"),
        (config, "    sequence_length: 128\n", "", "data.yaml:3: lm1b lacks the key"),
        (config, "100_020", "100000", "documents must be from 100001"),
        (config, "train[:-100000]", "train[:-5]", "data.yaml:16: the training split"),
    ]:
        saved = path.read_text()
        edit(path, old, new)
        dataset = "owt" if "100" in old else "lm1b"
        result = run_sanitized("preprocess", "--root", root, "--dataset", dataset, status=1)
        assert said in result.stderr and not result.stdout
        path.write_text(saved)
    (root / "raw/lm1b/snapshots/bbb/plain_text/train/1.parquet").unlink()
    assert "has 90 documents, but 200" in lm1b(root, status=1).stderr
    (root / "raw/snapshots/ddd").unlink()
    (root / "raw/snapshots/ddd").symlink_to(tokenizer_folder("gpt2"))
    assert "30522 were expected" in lm1b(root, status=1).stderr
    downloads.unlink()
    assert "fetch_data.py before" in lm1b(root, status=1).stderr
    assert not (root / LM1B).exists() and not (root / MANIFEST).exists()


def disown(root):
    """Makes the output one that only the project's manifest vouches for."""
    (root / LM1B / "tokenmill.json").unlink()
    manifest = json.loads((root / MANIFEST).read_text())
    (root / MANIFEST).write_text(json.dumps(manifest | {"files": inventory(root / LM1B)}))


@pytest.mark.parametrize("is_ours", [True, False])
def test_an_output_that_exists(root, is_ours):
    lm1b(root)
    fresh = contents(root / LM1B)
    if not is_ours:
        disown(root)
    before = contents(root / "data")
    (root / MANIFEST).rename(root / "data/manifests/.lm1b.json.staging")
    assert lm1b(root).stdout.startswith("SKIP")
    assert contents(root / "data") == before

    (root / LM1B / "notes.txt").write_text("mine")
    assert "lm1b-bert-128" in lm1b(root, status=1).stderr
    (root / LM1B / "notes.txt").unlink()
    assert contents(root / "data") == before

    shard = root / LM1B / "train/data-00000.arrow"
    shard.write_bytes(shard.read_bytes()[::-1])
    assert "WROTE" in lm1b(root).stdout
    assert contents(root / LM1B) == fresh


@pytest.mark.parametrize("exchanges", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_kill_at_every_step_of_replacing_a_foreign_output(root, tmp_path, exchanges):
    environment = fault_shim(tmp_path) | ({} if exchanges else {"FAULT_NO_EXCHANGE": "1"})
    lm1b(root)
    disown(root)
    old = contents(root / LM1B)
    shutil.copytree(root / "data", root / "saved")
    edit(root / "artifacts/data.yaml", "128", "64")
    lm1b(root)
    new, seen = contents(root / LM1B), []
    assert {len(row) for row in rows(root / LM1B)} == {64}
    for step in itertools.count(1):
        shutil.rmtree(root / "data")
        shutil.copytree(root / "saved", root / "data")
        fault = {"FAULT_KIND": "kill", "FAULT_STEP": str(step)}
        if lm1b(root, run_tokenmill, env=environment | fault, status=None).returncode == 0:
            break
        seen.append([old, new, None].index(contents(root / LM1B)))
        lm1b(root, run_tokenmill, env=environment)
        assert contents(root / LM1B) == new
        assert json.loads((root / MANIFEST).read_text())["files"] == inventory(root / LM1B)
        assert [path.name for path in (root / LM1B).parent.iterdir()] == ["lm1b-bert-128"]
    assert {0, 1} <= set(seen)
