"""Fill in the middle: every document can be put together again, whatever was done to it."""

import collections

import pytest
import tokenmill
from cluster.planning import SMALL_CHUNKS, plan, run_plan
from pack.packing import contents, manifest, pack, random_texts, rows, write_jsonl
from support import run_tokenmill, tokenizer_folder
from tokenizers import Tokenizer

TEXTS = random_texts(1000)
# Bytes that no UTF-8 text holds serve as the three tokens.
PREFIX, SUFFIX, MIDDLE = 253, 254, 255
TOKENS = ("--fim-prefix", "ý", "--fim-suffix", "þ", "--fim-middle", "ÿ")


def pieces(ids, tokens=(PREFIX, SUFFIX, MIDDLE)):
    """The ids after each of the three tokens."""
    assert [token for token in ids if token in tokens] == list(tokens)
    _, second, third = map(ids.index, tokens)
    return ids[1:second], ids[second + 1 : third], ids[third + 1 :]


def pack_texts(folder, *flags, texts=TEXTS, out="out", **how):
    pack(write_jsonl(folder / "a.jsonl", texts), folder / out, *TOKENS, *flags, **how)
    return [row[:-1] for row in rows(folder / out)]


def test_the_share_is_cut_at_characters_and_the_rest_is_untouched(tmp_path):
    changed = 0
    for ids, text in zip(pack_texts(tmp_path, "--fim", "0.3"), TEXTS, strict=True):
        if ids[0] == PREFIX:
            prefix, suffix, middle = (bytes(piece).decode() for piece in pieces(ids))
            assert prefix + middle + suffix == text
            changed += 1
        else:
            assert bytes(ids).decode() == text
    assert 250 < changed < 350
    counts = manifest(tmp_path / "out")["sources"]["train"]["stages"]["fim"]["changed"]
    assert counts["prefix_suffix_middle"]["documents"] == changed


def test_cuts_are_uniform_over_characters(tmp_path):
    texts = [chr(0x4E00 + number) + "aé" for number in range(4000)]
    places = collections.Counter()
    for ids in pack_texts(tmp_path, "--fim", "1", texts=texts):
        prefix, suffix, _ = (bytes(piece).decode() for piece in pieces(ids))
        places.update([len(prefix), 3 - len(suffix)])
    assert sorted(places) == [0, 1, 2, 3]
    assert all(1800 < count < 2200 for count in places.values())


def test_a_recipe_chooses_the_other_order_for_one_source(tmp_path):
    write_jsonl(tmp_path / "a.jsonl", TEXTS)
    write_jsonl(tmp_path / "b.jsonl", ["plain"])
    (tmp_path / "recipe.yaml").write_text(
        "tokenizer: bytes\nsources:\n  code: {inputs: a.jsonl, fim: 1, fim_order: spm}\n"
        "  prose: b.jsonl\n"
    )
    out = tmp_path / "out"
    run_tokenmill("pack", "--recipe", tmp_path / "recipe.yaml", *TOKENS, "-o", out)
    for row, text in zip(rows(out, "code"), TEXTS, strict=True):
        nothing, suffix, rest = pieces(row[:-1])
        assert (nothing, bytes(rest + suffix).decode()) == ([], text)
    assert rows(out, "prose") == [[*b"plain", 257]]


def test_the_bytes_depend_on_the_seed_alone(tmp_path):
    flags = ("--fim", "0.5", "--fim-order", "mixed", "--seed", "3")
    first = pack_texts(tmp_path, *flags, "-j", "1")
    plan(tmp_path / "tasks", 5, tmp_path / "a.jsonl", "-t", "bytes", *TOKENS, *flags)
    run_plan(tmp_path / "tasks", env=SMALL_CHUNKS)
    assert contents(tmp_path / "tasks") == contents(tmp_path / "out")
    assert pack_texts(tmp_path, *flags[:-1], "4", "--overwrite") != first


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("qwen3", ("<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>")),
        ("deepseek-v3", ("<｜fim▁begin｜>", "<｜fim▁hole｜>", "<｜fim▁end｜>")),
    ],
)
def test_a_tokenizers_own_tokens_are_found(tmp_path, name, spellings):
    folder = tokenizer_folder(name)
    reference = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokens = tuple(map(reference.token_to_id, spellings))
    out = tmp_path / "out"
    tokenmill.pack(iter(TEXTS), tokenizer=folder, output=out, fim=1.0, document_tokens="none")
    for ids, text in zip(rows(out), TEXTS, strict=True):
        parts = pieces(ids, tokens)
        prefix, suffix, middle = texts = [reference.decode(piece) for piece in parts]
        assert prefix + middle + suffix == text
        assert [reference.encode(t, add_special_tokens=False).ids for t in texts] == list(parts)


def test_sentencepiece_gets_no_space_at_a_cut(tmp_path):
    folder = tokenizer_folder("llama2")
    reference = Tokenizer.from_file(str(folder / "tokenizer.json"))
    flags = ("--fim-prefix", "<0xFD>", "--fim-suffix", "<0xFE>", "--fim-middle", "<0xFF>")
    source = write_jsonl(tmp_path / "a.jsonl", TEXTS)
    pack(source, tmp_path / "out", "--fim", "1", *flags, tokenizer=folder)
    for row, text in zip(rows(tmp_path / "out"), TEXTS, strict=True):
        prefix, suffix, middle = pieces(row[1:-1], (256, 257, 258))
        assert reference.decode(prefix + middle + suffix) == text


def test_a_tokenizer_without_them_is_asked_for_three(tmp_path):
    source = write_jsonl(tmp_path / "a.jsonl", TEXTS)
    result = pack(source, tmp_path / "out", "--fim", "0.5", status=1)
    assert "--fim-prefix, --fim-suffix and --fim-middle" in result.stderr
