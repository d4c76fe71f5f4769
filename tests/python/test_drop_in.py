"""Tokenizer gives what AutoTokenizer gives, call for call."""

import json
import pickle
import random

import numpy as np
import pytest
import tokenizers
import tokenmill
import torch
from python.checks import described
from support import tokenizer_folder
from transformers import AutoTokenizer

QUICK = ["tiny-bert", "gpt2", "t5"]
OTHERS = ["bert-base-uncased", "clip", "falcon", "gemma3", "gpt-neox", "llama2", "llama3"]
OTHERS += ["mistral", "qwen3", "smollm2", "whisper"]
TEXTS = ["The red fox ran over a hill.", "", "Who ran? Café's foxes,  unending!", " a\nb"]
PAIRS = ["what", "the red hill ran over the fox", "a", "fox."]
WORDS = [["The", "foxes", "ran", "!"], ["unending"]]


@pytest.fixture(
    scope="module",
    params=[*QUICK, *(pytest.param(name, marks=pytest.mark.slow) for name in OTHERS)],
)
def folder(request, tiny_bert):
    return tiny_bert if request.param == "tiny-bert" else tokenizer_folder(request.param)


def load_both(folder, **options):
    ours = tokenmill.Tokenizer.from_pretrained(folder, **options)
    return ours, AutoTokenizer.from_pretrained(folder, **options)


@pytest.fixture(scope="module")
def both(folder):
    pair = load_both(folder)
    for tokenizer in pair:
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token or "!"
    return pair


def outcome(action, tokenizer):
    try:
        return described(action(tokenizer))
    except (ValueError, OverflowError) as error:
        return ValueError if isinstance(error, ValueError) else OverflowError


def assert_agree(pair, action, label=None):
    ours, theirs = pair
    assert outcome(action, ours) == outcome(action, theirs), label


def random_call(rng):
    words = {"is_split_into_words": True}
    inputs, options = rng.choice(
        [
            ([TEXTS[0]], {}),
            ([TEXTS[2], PAIRS[1]], {}),
            ([TEXTS[0], ""], {}),
            ([TEXTS], {}),
            ([tuple(TEXTS), PAIRS], {}),
            ([list(zip(TEXTS, PAIRS, strict=True))], {}),
            ([TEXTS], {"text_target": PAIRS}),
            ([], {"text_target": TEXTS[0]}),
            ([WORDS[0]], words),
            ([WORDS], words),
            ([WORDS, WORDS[::-1]], words),
            ([[tuple(WORDS)]], words),
        ]
    )
    choices = {
        "add_special_tokens": [False],
        "padding": [True, "longest", "do_not_pad"],
        "truncation": [True, False, "longest_first"],
        "max_length": [8, 12],
        "pad_to_multiple_of": [4, 8],
        "padding_side": ["left", "right"],
        "return_tensors": ["np", "pt"],
        "return_token_type_ids": [True, False],
        "return_attention_mask": [True, False],
        "return_overflowing_tokens": [True],
        "return_special_tokens_mask": [True],
        "return_offsets_mapping": [True],
        "return_length": [True],
    }
    options = {**options, **{k: rng.choice(v) for k, v in choices.items() if rng.random() < 0.35}}
    if "max_length" in options and rng.random() < 0.4:
        options["padding"] = "max_length"
    return inputs, {**options, "verbose": False}


def test_calls(both):
    rng = random.Random(0)
    for _ in range(400):
        inputs, options = random_call(rng)
        assert_agree(both, lambda tok: tok(*inputs, **options), (inputs, options))  # noqa: B023


def alignments(encoding):
    found = [encoding.n_sequences]
    for row in range(len(encoding["input_ids"])):
        found += [encoding.word_ids(row), encoding.sequence_ids(row), encoding[row].offsets]
        for token in range(len(encoding["input_ids"][row])):
            found += [encoding.token_to_word(row, token), encoding.token_to_chars(row, token)]
        for side in (0, 1):
            for at in range(34):
                found += [
                    encoding.char_to_token(row, at, side),
                    encoding.char_to_word(row, at, side),
                ]
                found.append(encoding.word_to_tokens(row, at, side))
                found.append(found[-1] and encoding.word_to_chars(row, at, side))
    return found


def test_alignments(both):
    windows = {"truncation": "only_second", "max_length": 16, "stride": 2, "padding": True}
    windows["return_overflowing_tokens"] = True
    assert_agree(both, lambda tok: alignments(tok(["who ran"] * 2, TEXTS[::2], **windows)))
    assert_agree(both, lambda tok: tok(WORDS, is_split_into_words=True).word_ids(0))
    assert_agree(both, lambda tok: [tok(TEXTS[0]).tokens(), tok(TEXTS[0]).char_to_token(5)])


def test_methods(both):
    ids = both[1].encode(TEXTS[2])
    rows = both[1](TEXTS, padding=True)["input_ids"]
    marked = f"a{both[1].pad_token}b"
    actions = [
        lambda tok: [tok.encode(text) for text in [*TEXTS, marked, TEXTS[2] * 100]],
        lambda tok: tok.encode(TEXTS[0], add_special_tokens=False),
        lambda tok: tok.encode(TEXTS[0], PAIRS[0], max_length=7, return_tensors="pt"),
        lambda tok: tok.encode(TEXTS),
        lambda tok: tok.encode(marked, split_special_tokens=True),
        lambda tok: tok.tokenize(TEXTS[0]),
        lambda tok: tok.tokenize(TEXTS[0], PAIRS[0], add_special_tokens=True),
        lambda tok: [tok.decode(form) for form in (ids, ids[1], np.array(ids), tuple(ids), [])],
        lambda tok: tok.decode(torch.tensor(ids), skip_special_tokens=True),
        lambda tok: tok.decode(ids * 500, clean_up_tokenization_spaces=True),
        lambda tok: tok.decode([-100]),
        lambda tok: [tok.batch_decode(form) for form in (rows, torch.tensor(rows), ids)],
        lambda tok: tok.batch_decode(np.array(rows), skip_special_tokens=True),
        lambda tok: [tok.convert_ids_to_tokens(ids), tok.convert_ids_to_tokens(ids[0])],
        lambda tok: tok.convert_ids_to_tokens(torch.tensor(rows[1]), skip_special_tokens=True),
        lambda tok: tok.convert_tokens_to_ids(["a", "no such token"]),
        lambda tok: tok.convert_tokens_to_string(tok.tokenize(TEXTS[2])),
        lambda tok: tok.get_special_tokens_mask(rows[1], already_has_special_tokens=True),
        lambda tok: [tok.num_special_tokens_to_add(), tok.num_special_tokens_to_add(pair=True)],
    ]
    for action in actions:
        assert_agree(both, action, f"line {action.__code__.co_firstlineno}")
    assert both[0].batch_decode(list(torch.tensor(rows))) == both[1].batch_decode(rows)


def attributes(tok):
    roles = ["bos", "eos", "unk", "sep", "pad", "cls", "mask"]
    names = [f"{role}_token{suffix}" for role in roles for suffix in ("", "_id")]
    names += ["vocab_size", "model_max_length", "padding_side", "truncation_side", "chat_template"]
    names += ["model_input_names", "all_special_tokens", "all_special_ids", "special_tokens_map"]
    names += ["extra_special_tokens", "added_tokens_encoder", "max_len_single_sentence"]
    names += list(tok.special_tokens_map)
    flags = ["content", "special", "normalized", "lstrip", "rstrip", "single_word"]
    added = {i: [getattr(t, f) for f in flags] for i, t in tok.added_tokens_decoder.items()}
    return {"len": len(tok), "added": added, **{name: getattr(tok, name) for name in names}}


def test_attributes_and_vocabulary(both):
    assert attributes(both[0]) == attributes(both[1])
    assert both[0].get_vocab() == both[1].get_vocab()


def test_pad(both):
    rng = random.Random(0)
    batch = dict(both[1](TEXTS[::2], return_special_tokens_mask=True, return_token_type_ids=True))
    rows = [{key: values[i] for key, values in batch.items()} for i in range(2)]
    forms = [
        lambda: dict(batch),
        lambda: dict(rows[0]),
        lambda: [{**row, "label": 1, "weight": 0.5} for row in rows],
        lambda: [{"input_ids": np.array(row["input_ids"], np.int32)} for row in rows],
        lambda: [{"input_ids": torch.tensor(row["input_ids"])} for row in rows],
        lambda: [{**row, "labels": row["input_ids"]} for row in rows],
    ]
    choices = {
        "padding": [False, "longest", "max_length"],
        "pad_to_multiple_of": [8],
        "padding_side": ["left"],
        "return_attention_mask": [True, False],
        "return_tensors": ["np", "pt"],
    }
    for _ in range(150):
        form = rng.choice(forms)
        options = {k: rng.choice(v) for k, v in choices.items() if rng.random() < 0.4}
        if options.get("padding") == "max_length":
            options["max_length"] = rng.choice([3, 30])
        assert_agree(both, lambda tok: tok.pad(form(), **options), (form(), options))  # noqa: B023


def test_changes_survive_pickling_and_saving(folder, tmp_path):
    pair = load_both(folder, padding_side="left", model_max_length=40, mask_token="<hole>")
    text = "a Zorp!  <tool> q<x1>zorp [P] <hole>"

    def state(tok):
        return attributes(tok), dict(tok([text, "a"], padding=True, truncation=True))

    changes = [
        lambda tok: tok.add_tokens(["zorp", "a", "zorp"]),
        lambda tok: tok.add_tokens(tokenizers.AddedToken("<tool>", lstrip=True), True),
        lambda tok: tok.add_special_tokens({"pad_token": "[P]", "extra_special_tokens": ["<x1>"]}),
        lambda tok: tok.add_special_tokens({"additional_special_tokens": ["<x2>"]}, False),
        lambda tok: setattr(tok, "chat_template", "{{ messages }}"),
    ]
    for change in changes:
        assert_agree(pair, change, f"line {change.__code__.co_firstlineno}")
    ours, theirs = pair
    assert state(ours) == state(theirs)
    ours.save_pretrained(tmp_path)
    for saved in load_both(tmp_path):
        assert state(saved)[1] == state(ours)[1]

    # Loading would make a special token of "!", while setting the role does not.
    for tok in pair:
        tok.pad_token_id = tok.convert_tokens_to_ids("!")
    assert state(pickle.loads(pickle.dumps(ours))) == state(ours) == state(theirs)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("gpt2", {"add_prefix_space": True}),
        ("llama2", {"add_eos_token": True, "add_bos_token": True}),
        pytest.param("llama2", {"add_prefix_space": False}, marks=pytest.mark.slow),
        pytest.param("llama2", {"add_eos_token": True}, marks=pytest.mark.slow),
        pytest.param("llama3", {"add_bos_token": False}, marks=pytest.mark.slow),
        pytest.param("gpt2", {"add_bos_token": True}, marks=pytest.mark.slow),
    ],
)
def test_arguments_that_rebuild_a_stage(name, options):
    ours, theirs = load_both(tokenizer_folder(name), **options)
    for tok in (ours, pickle.loads(pickle.dumps(ours))):
        for inputs in ([TEXTS], [TEXTS, PAIRS]):
            assert tok(*inputs, return_token_type_ids=True) == theirs(
                *inputs, return_token_type_ids=True
            )


def test_a_role_given_to_the_loader_leaves_no_trace_of_the_one_it_replaces(tmp_path):
    backend = tokenizers.Tokenizer(tokenizers.models.WordLevel({"a": 0, "?": 1}, "?"))
    backend.save(str(tmp_path / "tokenizer.json"))
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "pad_token": "<old>"}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    ours, theirs = load_both(tmp_path, pad_token="<new>")
    assert ours.get_vocab() == theirs.get_vocab() == {"a": 0, "?": 1, "<new>": 2}
