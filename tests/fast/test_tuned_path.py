"""The tuned path gives the ids and offsets of the general stages, on real vocabularies."""

import json
import random

import pytest
from encoder.c_tokenizer import (
    BYTE_OFFSETS,
    CHAR_OFFSETS,
    COLUMNS,
    CONTINUES,
    NO_TEMPLATE,
    CTokenizer,
)
from support import tokenizer_folder

SPLITTERS = {
    ("gpt2", False): "gpt2",
    ("gpt-neox", False): "gpt2",
    ("llama3", False): "llama3",
    ("qwen3", False): "qwen",
    ("gpt-oss", False): "o200k",
    ("mistral-nemo", False): "tekken",
    ("deepseek-v3", True): "deepseek",
    ("olmo2", False): "llama3",
    ("qwen3.6", False): "compiled",
    ("kimi-k25", False): "compiled",
    ("superbpe", False): "compiled",
    ("smollm2", False): "compiled",
    ("falcon", False): "compiled",
    ("clip", False): "clip",
    ("llama2", False): "sentencepiece",
    ("llama2", True): "sentencepiece",
    ("mistral", False): "sentencepiece",
    ("gemma3", False): "sentencepiece",
    ("t5", False): "whitespace",
    ("t5", True): "metaspace",
    ("bert-base-uncased", False): "bert",
}
ATOMS = [
    *" " * 8,
    *"\n\n\r\t\x0b\x1c\x00\x85\xa0\u3000\u200b\u2581\ufeff",
    *"aeslAS\xe9\u0130\u017f\u01c5\u02b0\u037a\u0958\u0d4e\u0e33\u0301\u3099\u3040\u30fb",
    *"17\xb2\u0967\U0001d7d8'/.,!|<>\u2019\u3002\uff0c\u2764\ufe0f\U0001f642\U00020000",
    *["'s", "'LL", "'re", "the", "Then", "</", "2024", "中国", "的", "人民", "です", "한국어"],
    *[
        "привет",
        "ความ",
        "हिन्दी",
        "مرحبا",
        "<0x41>",
        "<|endoftext|>",
        "<|EndOfText|>",
        "<unk>",
        "</s>",
    ],
]


def texts(draw, count):
    for _ in range(count):
        kinds = [" ", *draw.choices(ATOMS, k=draw.randint(2, 14))]
        yield "".join(draw.choices(kinds, k=draw.randint(1, 60)))


@pytest.mark.parametrize(("name", "as_written"), SPLITTERS)
def test_splitter_and_cuts_change_nothing(name, as_written, monkeypatch):
    tuned = CTokenizer(tokenizer_folder(name), as_written)
    assert tuned.describe()["splitter"] == SPLITTERS[name, as_written]
    monkeypatch.setenv("TOKENMILL_SPLITTER", "general")
    general = CTokenizer(tokenizer_folder(name), as_written)
    assert general.describe()["splitter"] == "general"
    draw, cuts = random.Random(7), 0
    for text in texts(draw, 1200):
        wanted = general.encode(text, NO_TEMPLATE)
        assert tuned.encode(text, NO_TEMPLATE) == wanted, ascii(text)
        # No cut is made near a window's ends, where an unseen added token could reach in.
        margin = "far off " * 25
        data = (margin + text + margin).encode()
        cut = tuned.find_cut(data, len(margin) + draw.randrange(-60, 60))
        if len(margin) <= cut < len(data) - len(margin):
            left = tuned.encode(data[:cut].decode(), NO_TEMPLATE)
            right = tuned.encode(data[cut:].decode(), NO_TEMPLATE | CONTINUES)
            assert left + right == general.encode(data.decode(), NO_TEMPLATE), (ascii(text), cut)
            cuts += 1
    assert cuts > 20
    # Long texts take other ways through the splitters and the merging.
    batch = list(texts(draw, 800))
    batch += [" of the ".join(batch[i : i + 40]) for i in range(0, 200, 40)]
    for want in (CHAR_OFFSETS | COLUMNS["word_ids"], BYTE_OFFSETS):
        rows = (
            tokenizer.encode_batch(batch, want=want, threads=1) for tokenizer in (tuned, general)
        )
        for text, found, wanted in zip(batch, *rows, strict=True):
            assert found == wanted, ascii(text)


def with_pre_tokenizer(folder, *splits):
    """GPT-2's vocabulary behind other patterns."""
    spec = json.loads((tokenizer_folder("gpt2") / "tokenizer.json").read_text())
    last = {**spec["pre_tokenizer"], "use_regex": False}
    stages = [
        {"type": "Split", "pattern": {"Regex": regex}, "behavior": "Isolated", "invert": False}
        for regex in splits
    ]
    spec["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": [*stages, last]}
    (folder / "tokenizer.json").write_text(json.dumps(spec))
    return CTokenizer(folder / "tokenizer.json", True)


def patterns_of(name):
    stages = json.loads((tokenizer_folder(name) / "tokenizer.json").read_text())["pre_tokenizer"]
    return [stage["pattern"]["Regex"] for stage in stages["pretokenizers"][:-1]]


@pytest.mark.parametrize("name", ["llama3", "qwen3", "gpt-oss", "mistral-nemo", "deepseek-v3"])
def test_a_pattern_is_recognised_in_another_spelling(name, tmp_path):
    respelled = [
        f"(?:{regex})".replace(r"\p{N}", r"[\p{Nd}\p{Nl}\p{No}]") for regex in patterns_of(name)
    ]
    splitter = with_pre_tokenizer(tmp_path, *respelled).describe()["splitter"]
    assert splitter == SPLITTERS[name, name == "deepseek-v3"]


CL100K = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]++[\r\n]*"
    r"|\s*[\r\n]|\s+(?!\S)|\s+"
)


@pytest.mark.parametrize(
    ("regex", "splitter"),
    [
        (
            r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++\z|\s+(?!\S)|\s",
            "gpt2",
        ),
        (CL100K, "llama3"),
        (CL100K.replace("{1,3}", "{1,2}"), "compiled"),
        (r"(?<=\d)\p{L}+", "general"),
        (r"\p{L}*", "general"),
        # An automaton for this one would need a million states.
        (r"[ab]*a[ab]{20}", "general"),
    ],
)
def test_what_is_compiled(regex, splitter, tmp_path):
    assert with_pre_tokenizer(tmp_path, regex).describe()["splitter"] == splitter
