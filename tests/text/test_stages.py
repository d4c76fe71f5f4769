"""Each normalizer and pre-tokenizer, alone and in random pipelines, against the reference."""

import base64
import itertools
import json
import random
import struct

import pytest
from support import corpus_file, tokenizer_folder
from text.stages import EACH_CHARACTER, in_sequence, mixed_texts, scalar_texts

BEHAVIORS = ("Isolated", "Removed", "MergedWithPrevious", "MergedWithNext", "Contiguous")
FLAGS = (False, True)


def charsmap(rules):
    """A Precompiled normalizer whose trie gives each node a block of its own."""
    units, replacements, blocks = {0: 256 << 10}, b"", {b"": 256}
    for key, value in rules.items():
        key = key.encode()
        for size in range(1, len(key) + 1):
            place = blocks[key[: size - 1]] ^ key[size - 1]
            block = blocks.setdefault(key[:size], 256 * (len(blocks) + 1))
            units.setdefault(place, (place ^ block) << 10 | key[size - 1])
        units[place] |= 1 << 8
        units[block] = 1 << 31 | len(replacements)
        replacements += value.encode() + b"\0"
    count = 256 * (len(blocks) + 1)
    trie = struct.pack(f"<{count + 1}I", 4 * count, *(units.get(i, 0) for i in range(count)))
    return {
        "type": "Precompiled",
        "precompiled_charsmap": base64.b64encode(trie + replacements).decode(),
    }


def replace(kind, pattern, content):
    return {"type": "Replace", "pattern": {kind: pattern}, "content": content}


def bert(*flags):
    names = ("clean_text", "handle_chinese_chars", "lowercase", "strip_accents")
    return {"type": "BertNormalizer", **dict(zip(names, flags, strict=True))}


PRECOMPILED = charsmap(
    {"e\u0301": "\xe9", "\x01": "", "\r": " ", "\ufb01": "fi", "\u0600a": "X", "\U0001d400": "A"}
    | {c: f"<{c}>" for c in "A\xa9\u0915\u1100\u1161\u11a8\uac00\u203c\u200d\u0323"}
)
UNICODE_NORMALIZERS = [
    *(
        {"type": name}
        for name in ("NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents", "Nmt")
    ),
    bert(True, True, True, None),
    bert(True, True, False, None),
    PRECOMPILED,
]
NORMALIZERS = [
    *UNICODE_NORMALIZERS,
    *(bert(*flags) for flags in itertools.product(FLAGS, repeat=4)),
    *({"type": "Strip", "strip_left": a, "strip_right": b} for a in FLAGS for b in FLAGS),
    {"type": "ByteLevel"},
    {"type": "Prepend", "prepend": "\u2581a"},
    {"strip_left": True, "strip_right": False},
    replace("String", " ", "\u2581"),
    replace("String", "aa", ""),
    replace("String", "\U0001f600", "x" * 40),
    replace("String", "\u0301.", "\u0301"),
    replace("Regex", r"\s+", " "),
    replace("Regex", r"\s+", "_"),
    replace("Regex", " {2,}", "\u2581"),
    replace("Regex", r"[\s\p{So}]{3,}", " "),
    replace("Regex", r"\p{L}\p{M}", "\u4e2d"),
]
UNICODE_PRE_TOKENIZERS = [
    *({"type": name} for name in ("Whitespace", "WhitespaceSplit", "BertPreTokenizer")),
    {"type": "UnicodeScripts"},
    {"type": "Digits", "individual_digits": True},
    {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True},
]
PRE_TOKENIZERS = [
    *UNICODE_PRE_TOKENIZERS,
    None,
    {"type": "Digits", "individual_digits": False},
    {"type": "CharDelimiterSplit", "delimiter": "\u3000"},
    {"type": "FixedLength"},
    {"type": "Punctuation"},
    *({"type": "Punctuation", "behavior": behavior} for behavior in BEHAVIORS),
    *(
        {"type": "ByteLevel", "add_prefix_space": True, "trim_offsets": True, "use_regex": flag}
        for flag in FLAGS
    ),
    {"type": "Metaspace", "replacement": "_", "add_prefix_space": True, "str_rep": "_"},
    *(
        {"type": "Metaspace", "replacement": "\u2581", "prepend_scheme": scheme, "split": flag}
        for scheme in ("always", "first", "never")
        for flag in FLAGS
    ),
]
SPLITS = [
    {"type": "Split", "pattern": pattern, "behavior": behavior, "invert": flag}
    for pattern in ({"String": " "}, {"String": ""}, {"Regex": r"\p{L}*"}, {"Regex": r"\b|\s"})
    for behavior in BEHAVIORS
    for flag in FLAGS
]


def t5_charsmap():
    parts = json.loads((tokenizer_folder("t5") / "tokenizer.json").read_bytes())
    return parts["normalizer"]["normalizers"][0]


def test_each_normalizer_aligns_each_character_as_the_reference_does(stages):
    rng = random.Random(1)
    for normalizer in NORMALIZERS:
        count = 2000 if normalizer in UNICODE_NORMALIZERS else 300
        stages.compare(normalizer, EACH_CHARACTER, mixed_texts(rng, count))
    for normalizer in (replace("Regex", "^|$", "#"), {"type": "Prepend", "prepend": ""}):
        stages.compare(normalizer, EACH_CHARACTER, mixed_texts(rng, 100))


def test_graphemes_end_where_the_reference_ends_them(stages):
    alphabet = (
        "e\r\n\xa9\u0301\u0600\u0915\u094d\u093e\u1100\u1161\u11a8\uac00\u200d\u203c\U0001f600"
    )
    texts = ["".join(start) + "\u0301" for start in itertools.product(alphabet, repeat=3)]
    stages.compare(PRECOMPILED, None, texts + mixed_texts(random.Random(2), 5000, alphabet))


def test_the_rules_of_t5(stages):
    stages.compare(t5_charsmap(), EACH_CHARACTER, mixed_texts(random.Random(3), 5000))


def test_each_pre_tokenizer(stages):
    rng = random.Random(4)
    for pre_tokenizer in PRE_TOKENIZERS + SPLITS:
        stages.compare(None, pre_tokenizer, mixed_texts(rng, 300))


@pytest.mark.parametrize("pipelines", [300, pytest.param(5000, marks=pytest.mark.slow)])
def test_random_pipelines(stages, pipelines):
    rng = random.Random(pipelines)
    for _ in range(pipelines):
        normalizers = rng.choices(NORMALIZERS, k=rng.randrange(4))
        pre_tokenizers = rng.choices(PRE_TOKENIZERS + SPLITS[::7], k=rng.randrange(4))
        stages.compare(
            {"type": "Sequence", "normalizers": normalizers},
            in_sequence(*pre_tokenizers),
            mixed_texts(rng, 30),
        )


@pytest.mark.parametrize("step", [211, pytest.param(1, marks=pytest.mark.slow)])
def test_scalar_values_alone_and_between_letters(stages, step):
    texts = scalar_texts(step)
    for normalizer in UNICODE_NORMALIZERS:
        stages.compare(normalizer, None, texts)
    for pre_tokenizer in UNICODE_PRE_TOKENIZERS:
        stages.compare(None, pre_tokenizer, texts)


@pytest.mark.slow
def test_real_text_and_all_scalar_values_with_the_rules_of_t5(stages):
    with open(corpus_file("multilingual"), encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in itertools.islice(lines, 500)]
    for normalizer in UNICODE_NORMALIZERS:
        stages.compare(normalizer, {"type": "WhitespaceSplit"}, texts)
    stages.compare(t5_charsmap(), None, texts + scalar_texts())


@pytest.mark.parametrize(
    ("stage", "component", "message"),
    [
        ("normalizer", {"type": "Upper"}, 'normalizer: the type "Upper" is not supported'),
        ("normalizer", {}, '"type" must be a string'),
        ("normalizer", [], "must be an object"),
        ("normalizer", {"type": "Strip", "strip_left": 1}, 'Strip: "strip_left" must be true or'),
        ("normalizer", {"type": "Sequence"}, '"normalizers" must be a list'),
        ("normalizer", {"normalizers": [{"normalizers": []}] * 300}, "over 256 steps"),
        ("normalizer", {"type": "Replace", "content": "", "pattern": " "}, '"pattern" must be'),
        ("normalizer", {"precompiled_charsmap": "a*b="}, "is not Base64"),
        ("normalizer", {"precompiled_charsmap": "CAAAAAAAAAA="}, "is cut short"),
        ("normalizer", {"precompiled_charsmap": "BAAAAAAAAAD/"}, "not UTF-8"),
        ("normalizer", {"precompiled_charsmap": "BAAAAGEFAAA="}, "points outside"),
        ("pre_tokenizer", {"type": "Magic"}, "pre_tokenizer: Magic: this type is not supported"),
        ("pre_tokenizer", {"type": "FixedLength", "length": 0}, '"length" must be'),
        ("pre_tokenizer", {"type": "Metaspace", "replacement": "ab"}, "must be one character"),
        ("pre_tokenizer", {"type": "Punctuation", "behavior": "Odd"}, "one of: Isolated Removed"),
        (
            "pre_tokenizer",
            {"type": "Metaspace", "replacement": "_", "add_prefix_space": False},
            '"prepend_scheme" must be "never"',
        ),
    ],
)
def test_bad_components_are_refused_by_name(stages, stage, component, message):
    assert message in stages.run(**{stage: component})["error"]
