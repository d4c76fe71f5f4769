"""A broken tokenizer is refused with its file and the cause."""

import json

import pytest
from load.folders import small_rank_file, trained_json, trained_pieces, vocab_files, write_files
from support import run_sanitized


def refusal(folder, files, *flags):
    (line,) = run_sanitized(
        "encode", "-t", write_files(folder, files), *flags, status=1
    ).stderr.splitlines()
    return line


@pytest.mark.parametrize(
    ("kind", "change", "cause"),
    [
        ("bytes", {"dropout": 0.1}, "dropout"),
        ("bytes", {"type": "Novel"}, '"Novel"'),
        ("bytes", {"merges": [["a", "absent"]]}, 'merge 1 needs the token "absent"'),
        ("bytes", {"merges": ["q q"]}, 'needs the token "qq"'),
        ("bytes", {"merges": ["a b c"]}, "not two tokens"),
        ("bytes", {"merges": [["a"]]}, "two items"),
        ("bytes", {"vocab": {}, "merges": []}, "empty"),
        ("bytes", {"vocab": {"a": 2**31}}, "limit"),
        ("bytes", {"vocab": {"a": -1}}, "line 1"),
        ("bytes", {"fuse_unk": "yes"}, "fuse_unk"),
        ("unigram", {"unk_id": 9999}, "unk_id"),
        ("unigram", {"vocab": {"a": 0}}, "must be a list"),
        ("unigram", {"vocab": [["a", float("nan")]]}, "not finite"),
        ("wordpiece", {"unk_token": None}, "unk_token"),
    ],
)
def test_inconsistent_model(kind, change, cause, tmp_path):
    content = json.loads(trained_json(kind))
    content["model"] |= change
    message = refusal(tmp_path, {"tokenizer.json": content})
    assert f"{tmp_path}/tokenizer.json" in message and cause in message


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ('{"eos_token": "</s>",\n\n}', "line 3"),
        (b'{\n"eos_token": "\xff"}', "line 2: invalid UTF-8"),
        ({"eos_token": 2}, "eos_token"),
        ({"padding_side": "up"}, "padding_side"),
        ({"added_tokens_decoder": {"x": {"content": "a"}}}, "added_tokens_decoder"),
        ({"added_tokens_decoder": {"1": {}}}, "lacks its content"),
        ({"chat_template": [1]}, "chat_template"),
        ({"tokenizer_class": "WhisperTokenizer", "language": "elvish"}, "elvish"),
    ],
)
def test_bad_settings(config, cause, tmp_path):
    files = {"tokenizer.json": trained_json("bytes"), "tokenizer_config.json": config}
    message = refusal(tmp_path, files)
    assert f"{tmp_path}/tokenizer_config.json" in message and cause in message


@pytest.mark.parametrize("name", ["tokenizer.json", "vocab.json", "tokenizer.model", "a.tiktoken"])
@pytest.mark.parametrize("kept", [0, 1, 7, 1000])
def test_truncated_file(name, kept, tmp_path):
    files = {
        "tokenizer.json": {name: trained_json("bytes").encode()},
        "vocab.json": vocab_files("bytes"),
        "tokenizer.model": {name: trained_pieces("bpe")},
        "a.tiktoken": {name: small_rank_file()},
    }[name]
    files[name] = files[name][:kept]
    assert f"{tmp_path}/{name}" in refusal(tmp_path, files)


def test_folder_with_no_vocabulary(tmp_path):
    files = {"tokenizer_config.json": {"tokenizer_class": "GPT2Tokenizer"}}
    assert "no vocabulary" in refusal(tmp_path, files)


def test_vocab_json_needs_its_merges(tmp_path):
    files = vocab_files("bytes")
    assert "needs merges.txt" in refusal(tmp_path, {"vocab.json": files["vocab.json"]})
    assert "merges.txt: line 2" in refusal(tmp_path, files | {"merges.txt": "t h\nthe\n"})
    assert "--as-written" in refusal(tmp_path, files, "--as-written")
