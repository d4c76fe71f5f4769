"""What earlier versions wrote still opens, verifies and gives its rows."""

import json
import pickle
import re
import shutil

import pytest
import tokenmill
from hardening.old_datasets import DATASETS, FOLDER, TEXTS
from pack.packing import contents, pack, write_jsonl
from support import run_tokenmill


@pytest.mark.parametrize("name", DATASETS)
def test_dataset_of_an_earlier_version(name):
    _, splits = DATASETS[name]
    run_tokenmill("verify", FOLDER / name)
    facts = json.loads(run_tokenmill("inspect", "--json", FOLDER / name).stdout)
    assert list(facts["splits"]) == list(splits)
    for split, columns in splits.items():
        dataset = tokenmill.open_dataset(FOLDER / name, split=split)
        assert {key: [row[key].tolist() for row in dataset] for key in dataset.columns} == columns


def test_a_stored_trace_is_still_read():
    spans = tokenmill.open_dataset(FOLDER / "0.2/raw-traced").trace(0)
    found = [(span["start"], span["end"], span["file"], span["record"]) for span in spans]
    assert found == [
        (0, 4, "corpus.jsonl", 1),
        (4, 5, "corpus.jsonl", 2),
        (5, 8, "corpus.jsonl", 3),
    ]


def test_every_format_has_one():
    manifests = [json.loads((FOLDER / name / "tokenmill.json").read_text()) for name in DATASETS]
    formats = run_tokenmill("completion", "bash", "--", "pack", "--format", "").stdout.split()
    assert {manifest["format"] for manifest in manifests} == set(formats)


@pytest.mark.parametrize("name", DATASETS)
def test_it_is_up_to_date_for_the_command_that_wrote_it(name, tmp_path):
    corpus, out = write_jsonl(tmp_path / "corpus.jsonl", TEXTS), tmp_path / "out"
    shutil.copytree(FOLDER / name, out)
    assert "up to date" in pack(corpus, out, *DATASETS[name][0].split()).stderr
    assert contents(out) == contents(FOLDER / name)


def test_pickles_that_name_the_modules_of_the_first_release():
    tokenizer = tokenmill.Tokenizer.from_pretrained("bytes")
    dataset = tokenmill.open_dataset(FOLDER / "0.1/hf")
    stored = pickle.dumps([tokenizer, tokenizer("hi"), dataset], protocol=2)
    old, count = re.subn(
        rb"tokenmill\.(?:tokenizer|data)\._(?=tok|enc|dat)", b"tokenmill._", stored
    )
    assert count >= 3
    tokenizer, encoding, dataset = pickle.loads(old)
    assert tokenizer("hi") == encoding
    assert dataset[0]["input_ids"].tolist() == [*b"one", 257]
