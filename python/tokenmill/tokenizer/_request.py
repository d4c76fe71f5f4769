"""transformers' arguments for encoding, in the form that the library takes."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any, Literal, NamedTuple, TypedDict

from tokenmill._arguments import at_least, choose
from tokenmill._callbacks import warn

Padding = bool | Literal["longest", "max_length", "do_not_pad"]
Truncation = bool | Literal["longest_first", "only_first", "only_second", "do_not_truncate"]
TensorKind = Literal["np", "pt"]

# The numbers of tokenmill/encode.h.
PAD_LONGEST, PAD_MAX_LENGTH = 1, 2
PADDINGS = {False: 0, True: 1, "do_not_pad": 0, "longest": 1, "max_length": 2}
_TRUNCATIONS = {None: 0, False: 0, True: 1, "do_not_truncate": 0}
_TRUNCATIONS |= {"longest_first": 1, "only_first": 2, "only_second": 3}
SIDES = {"right": 1, "left": 2}
WANT = {
    "token_type_ids": 1,
    "attention_mask": 2,
    "special_tokens_mask": 4,
    "sequence_ids": 8,
    "word_ids": 16,
    "offset_mapping": 64,
}
_WANT_OVERFLOW = 128
_NO_TEMPLATE, _SPECIAL_AS_TEXT, _SPECIAL_AS_TOKEN = 1, 2, 4


class EncodeOptions(TypedDict, total=False):
    """They mean what they do in transformers. `threads` caps the threads that a batch takes."""

    padding: Padding
    truncation: Truncation | None
    max_length: int | None
    stride: int
    is_split_into_words: bool
    pad_to_multiple_of: int | None
    padding_side: str | None
    split_special_tokens: bool | None
    return_tensors: TensorKind | None
    return_token_type_ids: bool | None
    return_attention_mask: bool | None
    return_overflowing_tokens: bool
    return_special_tokens_mask: bool
    return_offsets_mapping: bool
    return_length: bool
    verbose: bool
    threads: int | None
    max_target_length: int | None
    src_lang: str | None
    tgt_lang: str | None
    add_prefix_space: bool
    """transformers passes it on to any tokenizer, and those built on `tokenizers` ignore it."""


def native_options(
    settings: Mapping[str, Any], add_special_tokens: bool, given: Mapping[str, Any]
) -> dict[str, Any]:
    """Every default is filled in, so that the result stays right when the settings change."""
    if unknown := given.keys() - EncodeOptions.__optional_keys__:
        raise TypeError(f"the tokenizer does not support the argument {min(unknown)!r}")
    padding, truncation = given.get("padding", False), given.get("truncation")
    max_length, multiple = given.get("max_length"), given.get("pad_to_multiple_of")
    if max_length is not None and padding is False and truncation is None:
        truncation = True
    truncates = choose("truncation", truncation, _TRUNCATIONS)
    pads = choose("padding", padding, PADDINGS)
    if max_length is None:
        max_length = settings["model_max_length"]
    elif max_length >= 2**63:
        # `max_length=tok.model_max_length`, of a tokenizer that has none.
        max_length = None
    elif padding is True and not truncates and given.get("verbose", True):
        warn("max_length has no effect with padding=True alone; add truncation=True")
    at_least(1, max_length=max_length, threads=given.get("threads"))
    if max_length is None:
        truncates, pads = 0, 0 if pads == PAD_MAX_LENGTH else pads
    if pads and "pad_token" not in settings["special_tokens"]:
        raise ValueError("the tokenizer has no pad_token to pad with; set one, such as its EOS")
    if truncates and pads and multiple and max_length % multiple:
        raise ValueError(f"max_length={max_length} is no multiple of pad_to_multiple_of={multiple}")

    as_text = given.get("split_special_tokens")
    if as_text is None:
        as_text = settings["split_special_tokens"]
    flags = _SPECIAL_AS_TEXT if as_text else _SPECIAL_AS_TOKEN
    side = given.get("padding_side") or settings["padding_side"]
    return {
        "flags": flags if add_special_tokens else flags | _NO_TEMPLATE,
        "want": _WANT_OVERFLOW if given.get("return_overflowing_tokens") else 0,
        "threads": given.get("threads"),
        "max_length": max_length,
        "stride": given.get("stride"),
        "pad_to_multiple_of": multiple,
        "truncation": truncates,
        "truncation_side": SIDES[settings["truncation_side"]],
        "padding": pads,
        "padding_side": choose("padding_side", side, SIDES),
    }


def wanted_columns(settings: Mapping[str, Any], given: Mapping[str, Any]) -> list[str]:
    """Those besides `input_ids`, in transformers' order."""
    names = []
    for name in ("token_type_ids", "attention_mask"):
        asked = given.get(f"return_{name}")
        if asked or (asked is None and name in settings["model_input_names"]):
            names.append(name)
    if given.get("return_special_tokens_mask"):
        names.append("special_tokens_mask")
    if given.get("return_offsets_mapping"):
        names.append("offset_mapping")
    return names


# Texts; or words, and how many of them each input has.
Side = tuple[object, list[int] | None]


class Inputs(NamedTuple):
    first: Side
    second: Side | None
    is_batch: bool


def read_inputs(text: Any, pair: Any, in_words: bool) -> Inputs:
    if isinstance(text, str):
        is_batch = False
    else:
        text = as_tuple(text)
        is_batch = not in_words or (bool(text) and not isinstance(text[0], str))
    if not is_batch:
        text, pair = (text,), (pair,) if pair else None
    elif pair is not None:
        pair = as_tuple(pair)
    elif text and _is_pair(text[0], in_words):
        if not all(_is_pair(item, in_words) for item in text):
            raise ValueError("a batch must hold only texts, or only pairs of two texts")
        text, pair = zip(*text, strict=True)
    return Inputs(_side(text, in_words), None if pair is None else _side(pair, in_words), is_batch)


def as_tuple(texts: object) -> tuple[Any, ...]:
    if isinstance(texts, str | bytes | Mapping) or not isinstance(texts, Iterable):
        raise TypeError(f"expected a list of str, not {texts!r:.80}")
    return tuple(texts)


def _is_pair(item: object, in_words: bool) -> bool:
    if not isinstance(item, list | tuple) or len(item) != 2:
        return False
    return isinstance(item[0], list | tuple) == in_words


def _side(inputs: tuple[Any, ...], in_words: bool) -> Side:
    if not in_words:
        return inputs, None
    words = [as_tuple(item) for item in inputs]
    return tuple(chain.from_iterable(words)), [len(item) for item in words]
