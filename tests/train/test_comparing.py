"""count with several tokenizers gives what each would alone."""

import json

import pytest
import tokenmill
from support import run_tokenmill, tokenizer_folder
from train.training import real_texts, write_corpus

NAMES = ["gpt2", "bert-base-uncased", "llama2"]
SHARED_KEYS = ["documents", "tokens", "bytes", "bytes_per_token", "unknown_tokens"]


@pytest.fixture
def inputs(tmp_path):
    (tmp_path / "folder").mkdir()
    english, other = real_texts("english", 30), real_texts("multilingual", 30)
    write_corpus(tmp_path / "folder/1.jsonl", english[:10])
    write_corpus(tmp_path / "folder/2.jsonl", english[10:])
    return {str(write_corpus(tmp_path / "other.jsonl", other)): other} | {
        str(tmp_path / "folder"): english
    }


def test_each_input_is_counted_as_by_each_tokenizer_alone(inputs):
    flags = [word for name in NAMES for word in ("-t", tokenizer_folder(name))]
    environment = {"TOKENMILL_CHUNK_BYTES": "1000"}
    results = json.loads(run_tokenmill("count", *inputs, *flags, "--json", env=environment).stdout)
    assert [result["tokenizer"] for result in results] == list(map(str, flags[1::2]))
    for result in results:
        tokenizer = tokenmill.Tokenizer.from_pretrained(result["tokenizer"])
        assert [part["input"] for part in result["inputs"]] == list(inputs)
        for part in [*result["inputs"], result]:
            paths = [part["input"]] if "input" in part else list(inputs)
            alone = tokenmill.count(paths, tokenizer)
            assert [part[key] for key in SHARED_KEYS] == [alone[key] for key in SHARED_KEYS]
            texts = [text for path in paths for text in inputs[path]]
            used = set().union(*tokenizer(texts, add_special_tokens=False)["input_ids"])
            assert part["vocabulary_used"] == pytest.approx(len(used) / len(tokenizer))
    assert results[1]["unknown_tokens"] > 0
    table = run_tokenmill("count", *inputs, *flags).stdout
    assert table.count("vocabulary used") == 3
    assert all(f"{result['tokens']:,}" in table for result in results)


def test_one_reading_serves_all_and_sources_keep_their_stages(inputs):
    texts = iter(["one two", "one two", "three"])
    results = tokenmill.count(texts, ["bytes", tokenizer_folder("gpt2")], dedup="exact")
    assert [result["tokens"] for result in results] == [12, 3]

    sources = {name: {"inputs": [path]} for name, path in zip("ab", inputs, strict=True)}
    recipe = {"sources": sources, "splits": {"train": {"from": ["a", "b"]}}}
    result = tokenmill.count(tokenizer=[tokenizer_folder("gpt2"), "bytes"], recipe=recipe)[1]
    sizes = [len("".join(texts).encode()) for texts in inputs.values()]
    assert [source["tokens"] for source in result["sources"].values()] == sizes
