"""Renaming tokens keeps their ids, in memory and in what `export` writes."""

import json

import pytest
from load.folders import TEXTS, encode, export, trained_json, write_files
from support import run_tokenmill, tokenizer_folder
from transformers import AutoTokenizer


def test_nemotron_preset(tmp_path):
    folder = tokenizer_folder("mistral-nemo")
    before = {path: path.stat().st_mtime_ns for path in folder.iterdir()}
    flags = ["--rename-preset", "nemotron-vision"]
    texts = ["<|vision_start|><|vision_end|><|image_pad|>", "<SPECIAL_20>"]
    new, old = encode(folder, texts, *flags)
    assert new == [1, 20, 21, 22] and 20 not in old

    saved = export(folder, tmp_path / "saved", *flags)
    reloaded = AutoTokenizer.from_pretrained(saved)
    assert reloaded(texts)["input_ids"] == [new, old] and len(reloaded) == 131072
    assert all("<SPECIAL_20>" not in path.read_text() for path in saved.iterdir())
    assert before == {path: path.stat().st_mtime_ns for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("class_name", "kind", "old"),
    [
        ("PreTrainedTokenizerFast", "bytes", "<s>"),
        ("RobertaTokenizer", "bytes", "</s>"),
        ("WhisperTokenizer", "bytes", "<|notimestamps|>"),
        ("GemmaTokenizer", "bpe", "<unk>"),
        ("BertTokenizer", "wordpiece", "[SEP]"),
        ("T5Tokenizer", "unigram", "</s>"),
    ],
)
def test_rename_reaches_roles_templates_and_the_model(class_name, kind, old, tmp_path):
    config = {"tokenizer_class": class_name, "chat_template": f"{{{{ '{old}' }}}}, then {old}"}
    files = {"tokenizer.json": trained_json(kind), "tokenizer_config.json": config}
    folder = write_files(tmp_path / "in", files)
    flags = ["--rename-token", f"{old}=<a=b>"]
    texts = [*TEXTS, f"x{old}"]
    renamed = [text.replace(old, "<a=b>") for text in texts]
    expected = encode(folder, texts)
    assert encode(folder, renamed, *flags) == expected

    saved = export(folder, tmp_path / "saved", *flags)
    reloaded = AutoTokenizer.from_pretrained(saved)
    assert reloaded(renamed)["input_ids"] == expected
    assert len(reloaded) == len(AutoTokenizer.from_pretrained(folder))
    assert reloaded.chat_template == "{{ '<a=b>' }}, then <a=b>"
    assert all(json.dumps(old) not in path.read_text() for path in saved.iterdir())
    assert encode(saved, texts, "--rename-token", f"<a\\=b>={old}") == expected


@pytest.mark.parametrize(
    ("renames", "status", "cause"),
    [
        (["<absent>=<x>"], 1, "no such token"),
        (["<s>=</s>"], 1, "a token already"),
        (["<s>=<x>", "</s>=<x>"], 1, "collides"),
        (["<s>=<x>", "<s>=<y>"], 1, "collides"),
        (["t=<x>"], 1, "merges use it"),
        (["<s>"], 2, "OLD=NEW"),
        (["<s>="], 2, "OLD=NEW"),
    ],
)
def test_refused_renames(renames, status, cause, tmp_path):
    folder = write_files(tmp_path, {"tokenizer.json": trained_json("bytes")})
    flags = [word for rename in renames for word in ("--rename-token", rename)]
    assert cause in run_tokenmill("encode", "-t", folder, *flags, status=status).stderr


def test_preset_must_exist_and_fit():
    run = ["encode", "-t", "bytes", "--rename-preset"]
    assert "use nemotron-vision" in run_tokenmill(*run, "other", status=2).stderr
    assert "<SPECIAL_20>" in run_tokenmill(*run, "nemotron-vision", status=1).stderr
