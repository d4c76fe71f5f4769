"""Pairs, templates, truncation and padding, against `tokenizers`."""

import json
import random

import pytest
from encoder import small_tokenizers as small
from encoder.c_tokenizer import (
    CHAR_OFFSETS,
    COLUMNS,
    NO_TEMPLATE,
    OVERFLOW,
    CTokenizer,
    LibraryError,
)
from tokenizers import AddedToken, processors

CLS, SEP, PAD = ("[CLS]", 1), ("[SEP]", 2), 3
STRATEGIES = ["longest_first", "only_first", "only_second"]
SIDES = ["right", "left"]


def template(single, pair):
    both = {"id": "[BOTH]", "ids": [1, 2], "tokens": ["[CLS]", "[SEP]"]}
    return processors.TemplateProcessing(single=single, pair=pair, special_tokens=[CLS, SEP, both])


PROCESSORS = {
    "none": lambda: None,
    "bert": lambda: processors.BertProcessing(SEP, CLS),
    "roberta": lambda: processors.RobertaProcessing(SEP, CLS, True, True),
    "roberta_untrimmed": lambda: processors.RobertaProcessing(SEP, CLS, False, False),
    "trim": lambda: processors.ByteLevel(trim_offsets=True),
    "template": lambda: template("[CLS] $A [SEP]", "[CLS] $A [SEP] $B:1 [SEP]:1"),
    "backwards": lambda: template("$A:2 [BOTH]:1", "$B:0 [BOTH] $A:3"),
    "sequence": lambda: processors.Sequence(
        [
            processors.ByteLevel(add_prefix_space=False, trim_offsets=True),
            template("[CLS] $A", "[CLS] $A [CLS]:1 $B:1"),
        ]
    ),
}


def draw_options(rng, reference, is_pair):
    options = {"flags": rng.choice([0, NO_TEMPLATE]), "max_length": rng.randrange(6, 24)}
    reference.no_truncation()
    reference.no_padding()
    if rng.random() < 0.8:
        strategy, side = rng.randrange(3 if is_pair else 2), rng.randrange(2)
        options.update(truncation=strategy + 1, truncation_side=side + 1, stride=rng.randrange(3))
        reference.enable_truncation(
            options["max_length"],
            stride=options["stride"],
            strategy=STRATEGIES[strategy],
            direction=SIDES[side],
        )
    if rng.random() < 0.6:
        padding, side, multiple = rng.choice([1, 2]), rng.randrange(2), rng.choice([0, 8])
        options.update(padding=padding, padding_side=side + 1, pad_multiple=multiple)
        length = options["max_length"] if padding == 2 else None
        reference.enable_padding(
            direction=SIDES[side], pad_id=PAD, length=length, pad_to_multiple_of=multiple
        )
    return options


def as_row(index, encoding):
    special = encoding.special_tokens_mask
    # With no template, the reference counts padding as part of the first text.
    sequences = zip(encoding.sequence_ids, special, strict=True)
    return {
        "input": index,
        "ids": encoding.ids,
        "type_ids": encoding.type_ids,
        "attention_mask": encoding.attention_mask,
        "special_mask": special,
        "sequence_ids": [-1 if is_special else side for side, is_special in sequences],
        "word_ids": [-1 if word is None else word for word in encoding.word_ids],
        "offsets": encoding.offsets,
    }


def expected_rows(reference, first, second, is_split, options):
    """None where the reference fails; for a stride that is too long it panics."""
    inputs = list(zip(first, second, strict=True)) if second else first
    try:
        encodings = reference.encode_batch(inputs, is_split, not options["flags"])
    except BaseException as error:
        assert "stride" in str(error) or "too short" in str(error)
        return None
    return [
        as_row(index, part)
        for index, encoding in enumerate(encodings)
        for part in [encoding, *encoding.overflowing]
    ]


def without(rows, *names):
    return [{name: value for name, value in row.items() if name not in names} for row in rows]


@pytest.mark.parametrize("processor", PROCESSORS)
@pytest.mark.parametrize("family", ["byte_level", "byte_level_nfc", "word_piece", "unigram"])
def test_rows_equal_the_reference(family, processor, tmp_path):
    rng = random.Random(family + processor)
    reference = small.reference(family)
    reference.post_processor = PROCESSORS[processor]()
    reference.add_special_tokens([AddedToken("[M]", lstrip=True, rstrip=True)])
    tokenizer = small.ours(reference, tmp_path)
    tokenizer.configure(special_tokens={"pad_token": "[PAD]"})
    compared = 0
    for _ in range(50):
        is_pair, is_split = rng.random() < 0.6, rng.random() < 0.2

        def draw(is_split=is_split):
            words = [small.random_text(rng, 4) for _ in range(rng.randrange(1, 4))]
            return words if is_split else small.random_text(rng, 12)

        first = [draw() for _ in range(3)]
        second = [draw() for _ in range(3)] if is_pair else None
        options = draw_options(rng, reference, is_pair)
        expected = expected_rows(reference, first, second, is_split, options)
        want = sum(COLUMNS.values()) | OVERFLOW
        if expected is None:
            with pytest.raises(LibraryError, match=r"stride|may not be truncated"):
                tokenizer.encode_batch(first, second, want=want, **options)
            continue
        full = tokenizer.encode_batch(first, second, want=want | CHAR_OFFSETS, **options)
        hot = tokenizer.encode_batch(first, second, want=want ^ COLUMNS["word_ids"], **options)
        # Without a post-processor, the reference leaves a pair's overflow without sequence ids.
        unset = ["sequence_ids"] if processor == "none" and is_pair and len(expected) > 3 else []
        assert without(full, *unset) == without(expected, *unset), (first, second, options)
        assert hot == without(full, "word_ids", "offsets")
        compared += 1
    assert compared > 20


def test_threads_change_nothing(tmp_path):
    rng = random.Random(1)
    tokenizer = small.ours(small.reference("byte_level"), tmp_path)
    texts = [small.random_text(rng, 300) for _ in range(1500)]
    expected = [tokenizer.encode(text) for text in texts]
    for threads, want in [(1, 0), (7, 0), (7, COLUMNS["word_ids"])]:
        rows = tokenizer.encode_batch(texts, threads=threads, want=want)
        assert [row["ids"] for row in rows] == expected
    assert tokenizer.encode_batch([]) == []


def test_a_template_that_fills_the_row_leaves_no_text(tmp_path):
    reference = small.reference("word_piece")
    reference.post_processor = PROCESSORS["bert"]()
    tokenizer = small.ours(reference, tmp_path)
    reference.enable_truncation(2)
    options = {"flags": 0, "truncation": 1, "max_length": 2}
    rows = tokenizer.encode_batch(["the cat"], want=OVERFLOW, **options)
    expected = expected_rows(reference, ["the cat"], None, False, options)
    assert [row["ids"] for row in rows] == [row["ids"] for row in expected]
    with pytest.raises(LibraryError, match="the template alone has 2 tokens"):
        tokenizer.encode_batch(["the cat"], truncation=1, max_length=1)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"padding": 1}, "no pad_token"),
        ({"truncation": 3, "max_length": 2, "flags": NO_TEMPLATE}, "there is none"),
        ({"truncation": 4}, "unknown"),
        ({"want": 96}, "bytes or in characters"),
        ({"flags": 16}, "unknown"),
    ],
)
def test_wrong_options_are_refused(options, words):
    with pytest.raises(LibraryError, match=words):
        CTokenizer("bytes").encode_batch(["abc"], **options)


BERT = {"type": "BertProcessing", "cls": CLS, "sep": SEP}
MISSING = [{"SpecialToken": {"id": "[X]", "type_id": 0}}]


@pytest.mark.parametrize(
    ("stage", "value", "words"),
    [
        ("post_processor", {"type": "Novel"}, 'post_processor: the type "Novel" is unknown'),
        ("post_processor", {**BERT, "cls": ["a", -1]}, "whole number"),
        ("post_processor", {"type": "Sequence", "processors": [BERT, BERT]}, "two stages"),
        ("post_processor", {"type": "TemplateProcessing", "single": MISSING}, r'"\[X\]"'),
        ("post_processor", {"type": "TemplateProcessing", "single": [], "pair": []}, "A once"),
        ("decoder", {"type": "Novel"}, 'decoder: the type "Novel" is unknown'),
        ("decoder", {"type": "Strip", "content": "ab", "start": 1, "stop": 0}, "one character"),
        ("decoder", {"type": "BPEDecoder"}, 'BPEDecoder: "suffix" must be a string'),
    ],
)
def test_a_bad_stage_is_refused_by_name(stage, value, words, tmp_path):
    path = tmp_path / "tokenizer.json"
    path.write_text(json.dumps({**json.loads(small.families()["word_piece"]), stage: value}))
    with pytest.raises(LibraryError, match=rf"tokenizer\.json.*{words}"):
        CTokenizer(path, as_written=True)
