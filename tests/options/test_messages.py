"""A message names an option as its reader gives it: as a flag, a keyword or a recipe's key."""

import json
import re

import pyarrow as pa
import pytest
import tokenmill
from support import run_tokenmill


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.jsonl").write_text('{"text": "some words"}\n' * 2000)


TEMPLATE = "{% for m in messages %}{{ m.role }}: {{ m.content }}{{ eos_token }}{% endfor %}"
CASES = [
    (
        {"reasoning": "drop"},
        "--reasoning does nothing without --chat",
        "reasoning= does nothing without chat=True",
        "reasoning does nothing without chat",
    ),
    (
        {"length": 8, "packing": "documents"},
        "give --overlong truncate, drop or fail",
        'give overlong="truncate", "drop" or "fail"',
        "give `overlong: truncate`, drop or fail",
    ),
    (
        {"packing": "framed"},
        "--packing framed needs a --length from 3",
        'packing="framed" needs a length= from 3',
        "`packing: framed` needs a `length` from 3",
    ),
    # These two come from the threads that read.
    ({"field": "body"}, "choose one with --field", "choose one with field=", "one with `field`"),
    ({"field": "body"}, "(--on-error skip ", '(on_error="skip" ', "(`on_error: skip` "),
]


@pytest.mark.parametrize("options, flag, keyword, key", CASES)
def test_each_surface_gets_its_own_names(tmp_path, options, flag, keyword, key):
    flags = [f"--{name}={value}" for name, value in options.items()]
    how = {"status": None, "env": {"TOKENMILL_CHUNK_BYTES": "100"}}
    common = ["pack", "in.jsonl", "-t", "bytes", "-o", "out", "-j", 4]
    assert flag in run_tokenmill(*common, *flags, **how).stderr
    with pytest.raises(ValueError, match=re.escape(keyword)):
        tokenmill.pack("in.jsonl", "bytes", "out", **options)
    (tmp_path / "r.yaml").write_text(json.dumps(options))
    assert key in run_tokenmill(*common, "--recipe", "r.yaml", **how).stderr
    with pytest.raises(ValueError, match=re.escape(key)):
        tokenmill.pack("in.jsonl", "bytes", "out", recipe=options)


def test_what_the_caller_gave_over_a_recipe_keeps_its_name():
    with pytest.raises(ValueError, match=r"recipe: train_on= does nothing without chat$"):
        tokenmill.pack("in.jsonl", "bytes", "out", recipe={"length": 8}, train_on="all")


def test_users_text_stays_as_it_is(tmp_path):
    name = "--on-error skip --length 5%s.jsonl"
    (tmp_path / name).write_text('{"--shuffle": "a"}\n')
    with pytest.raises(ValueError) as caught:
        tokenmill.count(name, "bytes", field="--seed 1")
    for part in (name, '"--seed 1"', '"--shuffle"', "with field=", 'on_error="skip"'):
        assert part in str(caught.value)


def test_warnings_and_other_functions_name_keywords(tmp_path):
    with pytest.warns(tokenmill.TokenmillWarning, match="^delimiter= has no .* input_format= ch"):
        tokenmill.count("in.jsonl", "bytes", delimiter=";")
    with pytest.raises(ValueError, match="choose with field= from"):
        tokenmill.count(pa.table({"body": ["a"]}), "bytes")
    with pytest.raises(ValueError, match=re.escape('give inputs={"train": INPUT}')):
        tokenmill.count(recipe={"tokenizer": "bytes"})
    with pytest.raises(ValueError, match="for DPO with preference=True"):
        pairs = [{"prompt": "a", "chosen": "b", "rejected": "c"}]
        tokenmill.count(pairs, "bytes", chat=True, chat_template=TEMPLATE)
    with pytest.raises(ValueError, match=re.escape('chat_column={"prompt": "question"}')):
        tokenmill.count("in.jsonl", "bytes", chat=True, chat_template=TEMPLATE)
    tokenmill.Tokenizer.from_pretrained("bytes").save_pretrained(tmp_path / "model/tokenizer_2")
    with pytest.raises(FileNotFoundError, match="choose with subfolder= among"):
        tokenmill.Tokenizer.from_pretrained(tmp_path / "model")
