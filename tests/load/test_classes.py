"""AutoTokenizer's rules: which class is chosen, what it rebuilds, and which file wins."""

import json
import random

import pytest
from load.folders import (
    TEXTS,
    assert_loads_as_reference,
    encode,
    export,
    small_rank_file,
    trained_json,
    trained_pieces,
    vocab_files,
    write_files,
)
from support import run_tokenmill, tokenizer_folder
from tokenizers import Tokenizer
from transformers import AutoTokenizer

# A class, the kind of its vocabulary, and the file that holds it where tokenizer.json is absent.
CLASSES = [
    ("PreTrainedTokenizerFast", "bytes", "tiktoken.model"),
    ("PreTrainedTokenizerFast", "bpe", "tokenizer.model"),
    ("GPT2Tokenizer", "bytes", "vocab.json"),
    ("RobertaTokenizerFast", "bytes", "vocab.json"),
    ("BartTokenizer", "bytes", "vocab.json"),
    ("GPTNeoXTokenizer", "bytes", "vocab.json"),
    ("Qwen2Tokenizer", "bytes", "vocab.json"),
    ("Qwen3_5Tokenizer", "bytes", None),
    ("CLIPTokenizer", "bytes", "vocab.json"),
    ("WhisperTokenizer", "bytes", "vocab.json"),
    ("LlamaTokenizerFast", "bpe", "tokenizer.model"),
    ("GemmaTokenizer", "bpe", "tokenizer.model"),
    ("BertTokenizer", "wordpiece", "vocab.txt"),
    ("DistilBertTokenizer", "wordpiece", "vocab.txt"),
    ("T5Tokenizer", "unigram", "spiece.model"),
    ("XLMRobertaTokenizer", "unigram", "sentencepiece.bpe.model"),
]
SETTINGS = {
    "add_bos_token": [True, False],
    "add_eos_token": [True, False],
    "add_prefix_space": [True, False],
    "legacy": [True, False, None],
    "trim_offsets": [False],
    "do_lower_case": [True, False],
    "strip_accents": [True, False, None],
    "tokenize_chinese_chars": [False],
    "split_special_tokens": [True],
    "padding_side": ["left", "right"],
    "truncation_side": ["left"],
    "model_max_length": [77, int(1e30)],
    "extra_ids": [0, 3],
    "language": ["zh", "German"],
    "task": ["translate", "transcribe"],
    "predict_timestamps": [True],
    "image_token": ["<image>"],
    "additional_special_tokens": [[], ["<BIG>", "<new>"]],
    "extra_special_tokens": [{}, {"audio_token": "<audio>"}, ["<tool>"]],
    "chat_template": ["{{ 1 }}", [{"name": n, "template": n} for n in ("default", "rag")]],
}


def files_for(kind, file):
    if file == "tokenizer.json":
        return {file: trained_json(kind)}
    if file.startswith("vocab."):
        return vocab_files(kind)
    # The generic class disregards these settings; test_own_ids.py has models with them.
    spaces = {"add_dummy_prefix": False, "remove_extra_whitespaces": False}
    return {file: small_rank_file() if kind == "bytes" else trained_pieces(kind, **spaces)}


def random_token(rng, content, *more):
    names = ["lstrip", "rstrip", "normalized", "single_word", *more]
    return {"content": content, **{name: rng.random() < 0.4 for name in names}}


def random_companions(rng, class_name):
    def spelling():
        return rng.choice(["<s>", "</s>", "<mask>", "<new>", "<|endoftext|>"])

    config = {key: rng.choice(values) for key, values in SETTINGS.items() if rng.random() < 0.3}
    config["tokenizer_class"] = class_name
    for role in rng.sample(["bos_token", "eos_token", "pad_token", "mask_token"], 2):
        as_object = {"__type": "AddedToken", **random_token(rng, spelling())}
        config[role] = rng.choice([spelling(), as_object])
    if rng.random() < 0.4:
        listed = {"700": "<BIG>", "600": "<new>", "601": "<mask>"}
        config["added_tokens_decoder"] = {
            id: random_token(rng, content, "special") for id, content in listed.items()
        }
    optional = {
        "special_tokens_map.json": {
            "eos_token": rng.choice([spelling(), random_token(rng, spelling())]),
            "additional_special_tokens": ["<tool>", "<other>"],
        },
        "added_tokens.json": {"<BIG>": 801, "<mask>": 800},
        "chat_template.jinja": "from\r\nthe file\n",
        "additional_chat_templates/tools.jinja": "tools",
    }
    files = {name: content for name, content in optional.items() if rng.random() < 0.4}
    return {**files, "tokenizer_config.json": config}


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 40))]
)
@pytest.mark.parametrize(
    ("class_name", "kind", "file"),
    [(name, kind, file) for name, kind, own in CLASSES for file in ("tokenizer.json", own) if file],
)
def test_class_with_random_settings(class_name, kind, file, seed, tmp_path):
    companions = {"tokenizer_config.json": {"tokenizer_class": class_name}}
    if seed > 0:
        companions = random_companions(random.Random(f"{class_name} {file} {seed}"), class_name)
    if file == "tiktoken.model":  # The reference assumes this pattern.
        companions["tokenizer_config.json"]["pretokenize_regex"] = "llama3"
    assert_loads_as_reference(write_files(tmp_path / "in", files_for(kind, file) | companions))


@pytest.mark.parametrize(
    ("model_config", "config"),
    [
        ({"model_type": "gpt2"}, {}),
        ({"model_type": "bart"}, {}),
        ({"model_type": "llama"}, {}),
        ({"model_type": "mistral"}, {"tokenizer_class": "GPT2Tokenizer"}),
        ({"model_type": "qwen2"}, {"tokenizer_class": "GPT2Tokenizer"}),
        ({"model_type": "qwen3"}, {"tokenizer_class": "GPT2Tokenizer"}),
        ({"model_type": "gpt2"}, {"tokenizer_class": "PreTrainedTokenizerFast"}),
        ({"model_type": "gpt2", "tokenizer_class": "RobertaTokenizer"}, {}),
        ({"model_type": "unheard-of"}, {"tokenizer_class": "UnheardOfTokenizer"}),
    ],
)
def test_class_is_chosen_from_both_configs(model_config, config, tmp_path):
    files = {"config.json": model_config, "tokenizer_config.json": config}
    folder = write_files(tmp_path, {"tokenizer.json": trained_json("bytes"), **files})
    reference = AutoTokenizer.from_pretrained(folder)
    assert encode(folder, TEXTS) == reference(TEXTS)["input_ids"]


def test_versioned_file_is_the_newest_that_the_reference_reads(tmp_path):
    kinds = {"": "wordpiece", "4.0.0.": "bpe", "4.30.0.": "bytes", "9.0.0.": "unigram"}
    files = {f"tokenizer.{version}json": trained_json(kind) for version, kind in kinds.items()}
    config = {"fast_tokenizer_files": list(files)[:0:-1]}
    folder = write_files(tmp_path, {**files, "tokenizer_config.json": config})
    assert encode(folder, TEXTS) == AutoTokenizer.from_pretrained(folder)(TEXTS)["input_ids"]


def test_truncation_and_padding_of_the_file_give_the_defaults(tmp_path):
    tokenizer = Tokenizer.from_str(trained_json("bytes"))
    tokenizer.enable_truncation(3, direction="left")
    tokenizer.enable_padding(direction="left", pad_token="<pad>", pad_id=1, length=40)
    assert_loads_as_reference(write_files(tmp_path / "in", {"tokenizer.json": tokenizer.to_str()}))


def test_fix_mistral_regex(tmp_path):
    folder = write_files(
        tmp_path,
        {
            "tokenizer.json": (tokenizer_folder("llama3") / "tokenizer.json").read_bytes(),
            "tokenizer_config.json": {"fix_mistral_regex": True},
            "config.json": {"model_type": "mistral", "transformers_version": "4.50.0"},
        },
    )
    assert encode(folder, TEXTS) == AutoTokenizer.from_pretrained(folder)(TEXTS)["input_ids"]
    assert encode(folder, TEXTS) != encode(folder, TEXTS, "--as-written")


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"tokenizer_config.json": {"tokenizer_class": "RoFormerTokenizerFast"}}, "RoFormer"),
        ({"config.json": {"model_type": "marian"}}, "MarianTokenizer"),
        ({"tokenizer_config.json": {"tokenizer_class": "Own", "auto_map": ["a.Own", None]}}, "Own"),
        (
            {"tokenizer_config.json": {"tokenizer_class": "OwnFast", "auto_map": [0, "a"]}},
            "OwnFast",
        ),
    ],
)
def test_uncovered_class_is_refused_with_a_way_out(files, named, tmp_path):
    folder = write_files(tmp_path, {"tokenizer.json": trained_json("unigram"), **files})
    message = run_tokenmill("encode", "-t", folder, status=1).stderr
    assert named in message and f"{folder}/tokenizer.json" in message
    assert ("--as-written" in message) == (named == "OwnFast")
    reference = Tokenizer.from_str(trained_json("unigram"))
    assert encode(folder, TEXTS, "--as-written") == [reference.encode(text).ids for text in TEXTS]


def test_as_written_differs_from_the_class_on_a_leading_space(tmp_path):
    folder = tokenizer_folder("llama2")
    reference = Tokenizer.from_file(str(folder / "tokenizer.json"))
    expected = [reference.encode(text).ids for text in TEXTS]
    assert encode(folder, TEXTS, "--as-written") == expected != encode(folder, TEXTS)
    saved = export(folder, tmp_path / "saved", "--as-written")
    assert AutoTokenizer.from_pretrained(saved)(TEXTS)["input_ids"] == expected


def test_class_that_contradicts_its_file_gives_one_warning():
    result = run_tokenmill("encode", "-t", tokenizer_folder("deepseek-v3"), input="Hello world")
    assert result.stdout.split() == ["19923", "2058"]
    (warning,) = result.stderr.splitlines()
    assert "LlamaTokenizer" in warning and "following the file" in warning


@pytest.mark.parametrize("kind", ["bytes", "wordpiece", "unigram"])
def test_old_file_with_no_type_and_joined_merges(kind, tmp_path):
    old = json.loads(trained_json(kind))
    del old["model"]["type"]
    if "merges" in old["model"]:
        old["model"]["merges"] = [" ".join(pair) for pair in old["model"]["merges"]]
    folder = write_files(tmp_path / "in", {"tokenizer.json": json.dumps(old, sort_keys=True)})
    assert_loads_as_reference(folder)
