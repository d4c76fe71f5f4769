"""What earlier versions wrote still opens, verifies and gives its rows."""

import json

import pytest
import tokenmill
from hardening.old_datasets import DATASETS, FOLDER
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


def test_every_format_has_one():
    manifests = [json.loads((FOLDER / name / "tokenmill.json").read_text()) for name in DATASETS]
    formats = run_tokenmill("completion", "bash", "--", "pack", "--format", "").stdout.split()
    assert {manifest["format"] for manifest in manifests} == set(formats)
