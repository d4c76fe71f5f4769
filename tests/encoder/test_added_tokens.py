"""Added tokens on both paths, and cuts between them, against `tokenizers`."""

import random

import pytest
from encoder import small_tokenizers as small
from encoder.c_tokenizer import (
    BYTE_OFFSETS,
    CHAR_OFFSETS,
    COLUMNS,
    CONTINUES,
    NO_TEMPLATE,
    SPECIAL_AS_TEXT,
    SPECIAL_AS_TOKEN,
    CTokenizer,
    LibraryError,
)
from support import corpus_file, tokenizer_folder
from tokenizers import AddedToken


def with_random_tokens(family, rng, folder):
    reference = small.reference(family)
    tokenizer = small.ours(reference, folder)
    tokens = small.distinct_after_normalizing(reference, small.random_added_tokens(rng))
    assert tokenizer.add_tokens(tokens) == reference.add_tokens(tokens)
    return reference, tokenizer, tokens


@pytest.mark.parametrize("family", small.families())
def test_ids_offsets_and_words_equal_the_reference(family, tmp_path):
    rng = random.Random(family)
    for _ in range(60):
        reference, tokenizer, tokens = with_random_tokens(family, rng, tmp_path)
        reference.encode_special_tokens = rng.random() < 0.3
        flags = SPECIAL_AS_TEXT if reference.encode_special_tokens else 0
        texts = [small.random_text(rng, 50) for _ in range(20)]
        rows = tokenizer.encode_batch(texts, flags=flags, want=CHAR_OFFSETS | COLUMNS["word_ids"])
        for text, row in zip(texts, rows, strict=True):
            expected = reference.encode(text)
            assert row["ids"] == expected.ids, (tokens, text)
            assert tokenizer.encode(text, flags) == expected.ids, (tokens, text)
            assert row["offsets"] == expected.offsets, (tokens, text)
            assert row["word_ids"] == expected.word_ids, (tokens, text)
        size = reference.get_vocab_size()
        assert tokenizer.describe()["vocab_size"] == size
        for token_id in range(size - 6, size + 1):
            assert tokenizer.id_to_token(token_id) == reference.id_to_token(token_id)


def count_harmless_cuts(tokenizer, data, rng, attempts, width):
    whole = tokenizer.encode(data, NO_TEMPLATE)
    cuts = set()
    for _ in range(attempts):
        begin = rng.randrange(len(data) + 1)
        window = data[begin : begin + rng.randrange(width)]
        start = rng.randrange(len(window) + 1)
        cut = tokenizer.find_cut(window, start)
        assert start <= cut <= len(window)
        if cut < len(window):
            cuts.add(begin + cut)
    for cut in cuts:
        left = tokenizer.encode(data[:cut], NO_TEMPLATE)
        right = tokenizer.encode(data[cut:], NO_TEMPLATE | CONTINUES)
        assert left + right == whole, (data[max(cut - 60, 0) : cut], data[cut : cut + 60])
    return len(cuts)


@pytest.mark.parametrize("family", small.families())
def test_a_cut_never_changes_the_ids(family, tmp_path):
    rng = random.Random(family)
    cuts = 0
    for _ in range(40):
        _, tokenizer, _ = with_random_tokens(family, rng, tmp_path)
        cuts += count_harmless_cuts(tokenizer, small.random_text(rng, 600).encode(), rng, 30, 500)
    assert cuts > 20


@pytest.mark.parametrize("name", ["gpt-neox", "gemma3", "llama2", "whisper"])
def test_real_code_can_be_cut(name):
    with open(corpus_file("code"), "rb") as corpus:
        data = corpus.read(20_000).decode(errors="ignore").replace("\\n", "\n").encode()
    tokenizer = CTokenizer(tokenizer_folder(name))
    assert count_harmless_cuts(tokenizer, data, random.Random(1), 60, 4000) > 30


def test_byte_offsets_count_bytes(tmp_path):
    tokenizer = small.ours(small.reference("word_piece"), tmp_path)
    assert tokenizer.encode_batch(["é 中a"], want=BYTE_OFFSETS)[0]["offsets"] == [
        (0, 2),
        (3, 6),
        (6, 7),
    ]


def test_adding_again_changes_only_flags():
    tokenizer = CTokenizer("bytes")
    assert tokenizer.add_tokens([AddedToken("<a>"), AddedToken(""), AddedToken("<a>")]) == 1
    assert tokenizer.decode([258]) == "<a>"
    assert tokenizer.encode("x <a>", NO_TEMPLATE) == [120, 32, 258]
    assert tokenizer.add_tokens([AddedToken("<a>", lstrip=True), AddedToken("<b>")]) == 2
    assert tokenizer.encode("x <a>", NO_TEMPLATE) == [120, 258]
    assert tokenizer.decode([258, 259]) == "<a><b>"


def test_settings_change_together_or_not_at_all():
    tokenizer = CTokenizer("bytes")
    tokenizer.configure(
        special_tokens={"image_token": "A", "pad_token": "<|eos|>", "bos_token": None},
        split_special_tokens=True,
        padding_side="left",
        model_max_length=3,
        chat_templates={"default": "x"},
    )
    described = tokenizer.describe()
    assert list(described["special_token_ids"].items()) == [
        ("eos_token", 257),
        ("pad_token", 257),
        ("image_token", 65),
    ]
    assert described["chat_templates"] == ["default"]
    assert tokenizer.encode("<|eos|>", NO_TEMPLATE) == list(b"<|eos|>")
    assert tokenizer.encode("<|eos|>", NO_TEMPLATE | SPECIAL_AS_TOKEN) == [257]
    rows = tokenizer.encode_batch(["a", "abcd"], flags=NO_TEMPLATE, truncation=1, padding=2)
    assert [row["ids"] for row in rows] == [[257, 257, 97], [97, 98, 99]]
    for wrong in [{"model_max_length": 0}, {"truncation_side": "up"}, {"colour": 1}]:
        with pytest.raises(LibraryError, match=next(iter(wrong))):
            tokenizer.configure(padding_side="right", **wrong)
    assert tokenizer.describe() == described


def test_invalid_utf8_names_its_place():
    tokenizer = CTokenizer("bytes")
    with pytest.raises(LibraryError, match=r"not valid UTF-8 at byte 2 \(0xFF\)"):
        tokenizer.encode(b"ab\xffc")
    for want in [0, CHAR_OFFSETS]:
        with pytest.raises(LibraryError, match="input 1: the text is not valid UTF-8 at byte 0"):
            tokenizer.encode_batch([b"a", b"\xed\xa0\x80"], want=want)
