"""Padding rows that were encoded earlier, as collators do."""

from collections.abc import Mapping, Sequence
from typing import Any

from tokenmill._arguments import at_least, choose, plain
from tokenmill._callbacks import warn
from tokenmill.tokenizer._encoding import BatchEncoding
from tokenmill.tokenizer._request import PAD_LONGEST, PADDINGS, Padding, TensorKind
from tokenmill.tokenizer._vocabulary import Vocabulary

Encoded = Mapping[str, Any] | Sequence[Mapping[str, Any]]


def pad(
    self: Vocabulary,
    encoded_inputs: Encoded,
    padding: Padding = True,
    max_length: int | None = None,
    pad_to_multiple_of: int | None = None,
    padding_side: str | None = None,
    return_attention_mask: bool | None = None,
    return_tensors: TensorKind | None = None,
    verbose: bool = True,
) -> BatchEncoding:
    """Pads one encoding, a batch, or a list of encodings. Arrays and tensors stay what they are.

    As in transformers, the ids, their masks and `token_type_ids` are padded, and no other key.
    """
    main = self.model_input_names[0]
    columns = _columns(encoded_inputs)
    if main not in columns:
        raise ValueError(f"there is no {main} to pad among the keys {list(columns)}")
    if len(columns[main]) == 0:
        return BatchEncoding(columns)
    return_tensors = return_tensors or _kind_of(columns[main][0])
    columns = {key: _as_lists(plain(value)) for key, value in columns.items()}
    is_batch = isinstance(columns[main][0], list | tuple)
    if not is_batch:
        columns = {key: [row] for key, row in columns.items()}
    lengths = [len(row) for row in columns[main]]
    for key, rows in columns.items():
        if len(rows) != len(lengths):
            raise ValueError(f"{key} has {len(rows)} rows, but {main} has {len(lengths)}")

    fills = {main: self.pad_token_id, "token_type_ids": 0, "special_tokens_mask": 1}
    if return_attention_mask is None:
        return_attention_mask = "attention_mask" in self.model_input_names
    if return_attention_mask:
        masks = columns.setdefault("attention_mask", [[1] * length for length in lengths])
        # A mask with more axes is the caller's own layout.
        if not (masks[0] and isinstance(masks[0][0], list)):
            fills["attention_mask"] = 0
    if padding is True and max_length is not None and verbose:
        warn("max_length has no effect with padding=True; use padding='max_length'")
    width = _width(self, lengths, padding, max_length, pad_to_multiple_of)
    side = padding_side or self.padding_side
    on_left = choose("padding_side", side, {"right": False, "left": True})
    for key in fills.keys() & columns.keys():
        for index, (row, length) in enumerate(zip(columns[key], lengths, strict=True)):
            filling = [fills[key]] * (width - length)
            columns[key][index] = [*filling, *row] if on_left else [*row, *filling]
    if not is_batch:
        columns = {key: rows[0] for key, rows in columns.items()}
    return BatchEncoding(columns, tensor_type=return_tensors)


def _columns(encoded: Encoded) -> dict[str, Any]:
    if isinstance(encoded, Mapping):
        return dict(encoded)
    return {key: [row[key] for row in encoded] for key in (encoded[0] if encoded else ())}


def _as_lists(value: object) -> object:
    return [plain(row) for row in value] if isinstance(value, list | tuple) else value


def _kind_of(value: object) -> TensorKind | None:
    if not hasattr(value, "tolist"):
        return None
    return "pt" if hasattr(value, "requires_grad") else "np"


def _width(
    tokenizer: Vocabulary,
    lengths: list[int],
    padding: Padding,
    max_length: int | None,
    multiple: int | None,
) -> int:
    at_least(1, max_length=max_length, pad_to_multiple_of=multiple)
    strategy = choose("padding", padding, PADDINGS)
    width = max_length or tokenizer._settings["model_max_length"]
    if strategy == PAD_LONGEST:
        width = max(lengths)
    if not strategy or width is None:
        return 0
    if tokenizer.pad_token_id is None:
        raise ValueError("the tokenizer has no pad_token to pad with; set one, such as its EOS")
    return int(width + -width % (multiple or 1))
