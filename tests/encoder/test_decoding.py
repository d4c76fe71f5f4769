"""Bulk, streamed and plain decoding, against `tokenizers` and transformers."""

import random

import pytest
from encoder import small_tokenizers as small
from encoder.c_tokenizer import CLEAN_UP, NO_CLEAN_UP, NO_TEMPLATE, SKIP_SPECIAL, CTokenizer
from support import tokenizer_folder
from tokenizers import AddedToken, Regex, Tokenizer, models
from tokenizers import decoders as d

TOKENS = [
    *["a", "b", "ab", "do", "not", "do not", "n't", "'", "'s", ".", "##a", "##", "a</w>", "</w>"],
    *["▁", "▁a", "▁▁b▁", " ", "  a ", "|", "<pad>", "中", "Ġa", "ð", "Ł", "¦Ń", "Ã", "©"],
    *["<0xF0>", "<0x9F>", "<0xA6>", "<0xAD>", "<0x20>", "<0x0a>", "<0x+A>", "<0xZZ>", "<0xC3>"],
    "▁a_token_longer_than_an_entry",
]
STEPS = [
    d.ByteLevel,
    d.ByteFallback,
    d.Fuse,
    d.WordPiece,
    d.Metaspace,
    d.CTC,
    lambda: d.BPEDecoder("</w>"),
    lambda: d.WordPiece(cleanup=False),
    lambda: d.Metaspace(prepend_scheme="never"),
    lambda: d.CTC(cleanup=False),
    lambda: d.Replace("▁", " "),
    lambda: d.Replace("aba", "a"),
    lambda: d.Replace(Regex("a+ ?"), "-"),
    lambda: d.Strip(" ", 2, 0),
    lambda: d.Strip("a", 1, 2),
]


def decoders():
    yield None
    yield from (step() for step in STEPS)
    yield d.Sequence([d.Replace("▁", " "), d.ByteFallback(), d.Fuse(), d.Strip(" ", 1, 0)])
    yield from (d.Sequence([first(), second()]) for first in STEPS[:7] for second in STEPS)
    rng = random.Random(1)
    for _ in range(60):
        yield d.Sequence([step() for step in rng.choices(STEPS, k=rng.randrange(5))])


def unless_it_panics(function, *arguments):
    """The reference does on some empty tokens and lists."""
    try:
        return function(*arguments)
    except BaseException as error:
        assert type(error).__name__ == "PanicException"
        return None


def test_every_decoder_equals_the_reference(tmp_path):
    rng = random.Random(2)
    compared = 0
    for decoder in decoders():
        reference = Tokenizer(models.WordLevel(small.numbered(TOKENS), "[UNK]"))
        reference.add_special_tokens(["[CLS]", "<pad>"])
        reference.add_tokens([AddedToken("é ü")])
        reference.decoder = decoder
        tokenizer = small.ours(reference, tmp_path)
        seal = [reference.token_to_id(f"<0x{byte:02X}>") for byte in "🦭".encode()]
        runs = [[index] for index in range(reference.get_vocab_size() + 2)] + [seal] * 3
        for _ in range(25):
            ids = [item for run in rng.choices(runs, k=rng.randrange(12)) for item in run]
            skips = rng.random() < 0.5
            flags = NO_CLEAN_UP | (SKIP_SPECIAL if skips else 0)
            text = tokenizer.decode(ids, flags)
            assert "".join(tokenizer.stream(ids, flags)) == text, (decoder, ids)
            if not skips:
                tokens = [token for token in map(reference.id_to_token, ids) if token]
                assert tokenizer.join_tokens(tokens) == text, (decoder, ids)
            expected = unless_it_panics(reference.decode, ids, skips)
            assert expected in (text, None), (decoder, ids)
            compared += expected is not None
    assert compared > 3500


FRAGMENTS = [
    *["a", " do", " not", " n't", " ' ", " 's", " .", " ,", "!", " ", "\n", "\x1f", "🦭", "語"],
    *["<|", "1", ".", "00", "|>", "<|1.00|>", "<|٣.5|>", "</w>", "<", "<|startoftranscript|>"],
]


@pytest.mark.parametrize("name", ["bert-base-uncased", "t5", "clip", "whisper", "mistral"])
def test_real_tokenizers_equal_transformers(name):
    from transformers import AutoTokenizer

    reference = AutoTokenizer.from_pretrained(tokenizer_folder(name))
    tokenizer = CTokenizer(tokenizer_folder(name))
    runs = [reference.encode(text, add_special_tokens=False) for text in FRAGMENTS]
    runs += [[item] for item in [*reference.all_special_ids[:4], *range(3, 300, 17)]]
    opener = reference.encode("<|startofprev|>", add_special_tokens=False)
    rng = random.Random(name)
    for _ in range(400):
        ids = [item for run in rng.choices(runs, k=rng.randrange(14)) for item in run]
        ids = opener + ids if rng.random() < 0.1 else ids
        skips, cleans = rng.random() < 0.5, rng.choice([None, True, False])
        flags = SKIP_SPECIAL * skips | {None: 0, True: CLEAN_UP, False: NO_CLEAN_UP}[cleans]
        expected = reference.decode(ids, skips, clean_up_tokenization_spaces=cleans)
        assert tokenizer.decode(ids, flags) == expected, (ids, flags)
        assert "".join(tokenizer.stream(ids, flags)) == expected, (ids, flags)
        tokens = reference.convert_ids_to_tokens(ids)
        assert tokenizer.join_tokens(tokens) == reference.convert_tokens_to_string(tokens)

        split = rng.randrange(len(ids) + 1)
        prompt = tokenizer.decode(ids[:split], flags)
        if "\ufffd" not in prompt:
            rest = "".join(tokenizer.stream(ids[split:], flags, ids[:split]))
            while not expected.startswith(prompt):
                prompt = prompt[:-1]
            assert prompt + rest == expected, (ids, split)


def test_a_stream_holds_back_half_a_character():
    tokenizer = CTokenizer(tokenizer_folder("mistral"))
    ids = [264, 28705, 243, 162, 169, 176, 287]
    assert tokenizer.stream(ids) == ["a", " ", "", "", "", "", "🦭 b", ""]
    assert "".join(tokenizer.stream(ids[4:], prompt=ids[:4])) == "🦭 b"
    assert "".join(tokenizer.stream(ids[4:], prompt=ids[:6] + ids[2:4])) == "🦭 b"


def test_a_prompt_keeps_its_own_bytes():
    tokenizer = CTokenizer(tokenizer_folder("mistral"))
    prompt = tokenizer.encode("a\n", NO_TEMPLATE)
    assert tokenizer.id_to_token(prompt[-1]) == "<0x0A>"
    assert tokenizer.stream([287], prompt=prompt) == [" b", ""]


def test_byte_level_text_comes_as_soon_as_it_is_whole():
    tokenizer = CTokenizer("bytes")
    ids = list("a\ufffdb".encode())
    assert tokenizer.stream(ids) == ["a", "", "", "\ufffd", "b", ""]
    assert tokenizer.stream(ids[2:], prompt=ids[:2]) == ["", "\ufffd", "b", ""]
    assert tokenizer.stream(ids[:3]) == ["a", "", "", "\ufffd"]


def test_long_texts_survive_the_rounds_of_bulk_decoding():
    tokenizer = CTokenizer("bytes")
    data = random.Random(3).randbytes(20_000) + "語".encode() * 9000
    assert tokenizer.decode(list(data)) == data.decode(errors="replace")
