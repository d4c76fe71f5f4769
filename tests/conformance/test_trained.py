"""Small tokenizers, trained here with random pipelines, give what `tokenizers` gives."""

import json
import random

import pytest
from conformance.compare import compare
from conformance.reference import Reference
from conformance.texts import mixed_texts
from tokenizers import (
    AddedToken,
    Regex,
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)

BEHAVIORS = ["removed", "isolated", "merged_with_previous", "merged_with_next", "contiguous"]
SCHEMES = ["always", "first", "never"]
LLAMA3 = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
PATTERNS = [LLAMA3, r"\s+", r"\w+|[^\w\s]+", r"\p{N}{1,3}", r"[\p{P}\p{S}]", r"\d+$", r" ?\p{Lu}"]
SPECIAL = ["<unk>", "<s>", "</s>"]
ADDED = ["<mask>", "the", " x ", "\n\n", "É", "中文", "<|a|>", "<|a|>b", "0", "ß"]


def flip(rng):
    return rng.random() < 0.5


def random_normalizer(rng):
    return rng.choice(
        [
            normalizers.NFC(),
            normalizers.NFD(),
            normalizers.NFKC(),
            normalizers.NFKD(),
            normalizers.Lowercase(),
            normalizers.StripAccents(),
            normalizers.Nmt(),
            normalizers.Strip(flip(rng), flip(rng)),
            normalizers.Prepend("▁"),
            normalizers.Replace(" ", "▁"),
            normalizers.Replace(Regex(r"\s+"), " "),
            normalizers.Replace("'", "''"),
            normalizers.BertNormalizer(flip(rng), flip(rng), rng.choice([None, True]), flip(rng)),
        ]
    )


def random_pre_tokenizer(rng):
    return rng.choice(
        [
            pre_tokenizers.BertPreTokenizer(),
            pre_tokenizers.Whitespace(),
            pre_tokenizers.WhitespaceSplit(),
            pre_tokenizers.UnicodeScripts(),
            pre_tokenizers.FixedLength(rng.randint(1, 9)),
            pre_tokenizers.CharDelimiterSplit("e"),
            pre_tokenizers.Digits(flip(rng)),
            pre_tokenizers.Punctuation(rng.choice(BEHAVIORS)),
            pre_tokenizers.Metaspace(prepend_scheme=rng.choice(SCHEMES), split=flip(rng)),
            pre_tokenizers.Metaspace(prepend_scheme=rng.choice(SCHEMES), split=flip(rng)),
            pre_tokenizers.Split(" ", rng.choice(BEHAVIORS)),
            pre_tokenizers.Split(Regex(LLAMA3), "isolated"),
            pre_tokenizers.Split(Regex(rng.choice(PATTERNS)), rng.choice(BEHAVIORS), flip(rng)),
        ]
    )


def random_decoder(rng):
    pieces = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    return rng.choice(
        [
            None,
            decoders.ByteLevel(),
            decoders.WordPiece(cleanup=flip(rng)),
            decoders.Metaspace(prepend_scheme=rng.choice(SCHEMES)),
            decoders.BPEDecoder(),
            decoders.CTC("<unk>", "e", flip(rng)),
            decoders.Sequence(pieces),
            decoders.Sequence([*pieces, decoders.Strip(" ", 1)]),
        ]
    )


def random_post_processor(rng):
    first, last = ("<s>", 1), ("</s>", 2)
    template = processors.TemplateProcessing("<s> $A", special_tokens=[first])
    return rng.choice(
        [
            None,
            template,
            processors.BertProcessing(last, first),
            processors.RobertaProcessing(last, first, flip(rng), flip(rng)),
            processors.ByteLevel(trim_offsets=flip(rng)),
            processors.Sequence([processors.ByteLevel(trim_offsets=True), template]),
        ]
    )


def random_model(rng, byte_level):
    """A model and its trainer."""
    common = {"vocab_size": 900, "special_tokens": SPECIAL, "show_progress": False}
    kind = rng.choice(["bpe", "bpe", "bpe", "unigram", "wordpiece", "wordlevel"])
    if kind == "unigram":
        return models.Unigram(), trainers.UnigramTrainer(unk_token="<unk>", **common)
    if kind == "wordlevel":
        return models.WordLevel(unk_token="<unk>"), trainers.WordLevelTrainer(**common)
    if kind == "wordpiece":
        model = models.WordPiece(unk_token="<unk>", max_input_chars_per_word=rng.choice([9, 100]))
        return model, trainers.WordPieceTrainer(**common)
    marks = rng.choice(
        [{}, {}, {"continuing_subword_prefix": "##"}, {"end_of_word_suffix": "</w>"}]
    )
    if byte_level and flip(rng):
        common["initial_alphabet"] = pre_tokenizers.ByteLevel.alphabet()
    unknown = rng.choice([None, "<unk>"])
    model = models.BPE(unk_token=unknown, fuse_unk=flip(rng), ignore_merges=flip(rng))
    return model, trainers.BpeTrainer(**marks, **common)


def add_byte_fallback(tokenizer):
    saved = json.loads(tokenizer.to_str())
    model = saved["model"]
    model["byte_fallback"] = True
    for byte in range(256):
        if model["type"] == "Unigram":
            model["vocab"].append([f"<0x{byte:02X}>", -30.0])
        else:
            model["vocab"].setdefault(f"<0x{byte:02X}>", len(model["vocab"]))
    return Tokenizer.from_str(json.dumps(saved))


def random_tokenizer(seed):
    rng = random.Random(seed)
    byte_level = rng.random() < 0.35
    model, trainer = random_model(rng, byte_level)
    tokenizer = Tokenizer(model)
    stages = [random_normalizer(rng) for _ in range(rng.choice([0, 0, 1, 2, 3]))]
    if stages:
        tokenizer.normalizer = normalizers.Sequence(stages) if stages[1:] else stages[0]
    stages = [random_pre_tokenizer(rng) for _ in range(rng.choice([0, 1, 1, 2]))]
    if byte_level:
        stages.append(pre_tokenizers.ByteLevel(add_prefix_space=flip(rng), use_regex=flip(rng)))
    if stages:
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(stages) if stages[1:] else stages[0]
    tokenizer.train_from_iterator([text[:60] for text in mixed_texts(seed, 150)], trainer)
    if isinstance(model, models.BPE | models.Unigram) and flip(rng):
        tokenizer = add_byte_fallback(tokenizer)

    tokenizer.decoder = random_decoder(rng)
    tokenizer.post_processor = random_post_processor(rng)
    for content in rng.sample(ADDED, rng.randint(0, 4)):
        names = ["single_word", "lstrip", "rstrip", "normalized", "special"]
        flags = {name: rng.random() < 0.35 for name in names}
        # The reference panics where such a token meets its neighbour's whitespace or vanishes.
        if content.isspace() or content != content.strip():
            flags |= {"lstrip": False, "rstrip": False, "normalized": False}
        tokenizer.add_tokens([AddedToken(content, **flags)])
    return tokenizer


@pytest.mark.parametrize(
    "seed", [*range(60), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(60, 600))]
)
def test_random_pipeline(seed, ways, tmp_path):
    path = tmp_path / "tokenizer.json"
    random_tokenizer(seed).save(str(path))
    reference = Reference.of_file(path)
    texts = mixed_texts(f"texts {seed}", 150, reference.added_tokens())
    assert compare(["-t", path, "--as-written"], reference, texts, tmp_path, ways) == len(texts)
