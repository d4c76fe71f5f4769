"""What calling a tokenizer returns."""

from collections import UserDict
from collections.abc import Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from tokenmill import _native
from tokenmill._arguments import choose
from tokenmill.tokenizer._alignment import Alignments, Encoding, Span
from tokenmill.tokenizer._disguise import disguised_class

_RAGGED = "{} has rows of different lengths, so it makes no tensor; pad or truncate them"


def wants_torch(return_tensors: object) -> bool:
    return choose("return_tensors", return_tensors, {"np": False, "pt": True})


def to_tensors(value: Any, return_tensors: object, name: str = "the batch") -> Any:
    """Lists as one NumPy array or tensor. As in transformers, only NumPy takes ragged rows."""
    import numpy as np

    as_torch = wants_torch(return_tensors)
    try:
        array = np.asarray(value)
    except ValueError:
        if as_torch:
            raise ValueError(_RAGGED.format(name)) from None
        array = np.empty(len(value), object)
        for index, row in enumerate(value):
            array[index] = to_tensors(row, "np")
    if array.size == 0:
        array = array.astype(np.int64)
    if not as_torch:
        return array
    import torch

    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} holds something other than numbers, so it makes no tensor")
    # torch.tensor() gives Python's floats the default type, where NumPy gives float64.
    return torch.tensor(value) if array.dtype.kind == "f" else torch.from_numpy(array)


def column_tensor(encoded: object, name: str, return_tensors: object) -> Any:
    """One column of the library's batch, with no Python ints on the way."""
    import numpy as np

    offsets = _native.column_array(encoded, "row_offsets")
    values = _native.column_array(encoded, name).astype(np.int64)
    values = values.reshape(-1, 2) if name == "offset_mapping" else values
    lengths = np.diff(offsets)
    width = lengths.max(initial=0)
    if (lengths == width).all():
        rows = values.reshape(len(lengths), width, *values.shape[1:])
        return to_tensors(rows, return_tensors, name)
    ragged = [values[start:end] for start, end in pairwise(offsets)]
    return to_tensors(ragged, return_tensors, name)


class BatchEncoding(UserDict[str, Any]):
    """A dict of `input_ids`, `attention_mask` and so on, like transformers' class of this name.

    Its keys are attributes too. A look-up such as `char_to_token` takes one index for the first
    row, or a row and an index.
    """

    def __init__(
        self,
        data: Mapping[str, Any] | None = None,
        alignments: Alignments | None = None,
        tensor_type: object = None,
    ) -> None:
        self.data = dict(data or {})
        self._alignments = alignments
        self.convert_to_tensors(tensor_type)

    def __getitem__(self, key: str | int | slice) -> Any:
        return self.data[key] if isinstance(key, str) else self.encodings[key]

    def __getattr__(self, key: str) -> Any:
        try:
            return self.__dict__["data"][key]
        except KeyError:
            raise AttributeError(f"the encoding has no {key!r}") from None

    def __copy__(self) -> "BatchEncoding":
        return BatchEncoding(self.data, self._alignments)

    copy = __copy__

    def __reduce__(self) -> tuple[Any, ...]:
        # The state has the shape of transformers' own, which the reader of recorded batches knows.
        return BatchEncoding, (), {"data": self.data, "_alignments": self._alignments}

    if not TYPE_CHECKING:

        @property
        def __class__(self):
            """Trainer asks isinstance() whether a row of a dataset is an encoding."""
            return disguised_class(type(self), ("tokenization_utils_base", "BatchEncoding"))

    def convert_to_tensors(
        self, tensor_type: object = None, prepend_batch_axis: bool = False
    ) -> "BatchEncoding":
        """Turns every value into a NumPy array ("np") or a tensor ("pt"), in place."""
        if tensor_type is not None:
            for key, value in self.data.items():
                rows = [value] if prepend_batch_axis else value
                self.data[key] = to_tensors(rows, tensor_type, key)
        return self

    def to(self, device: Any, *, non_blocking: bool = False) -> "BatchEncoding":
        """Moves every tensor to a device, in place."""
        for key, value in self.data.items():
            if hasattr(value, "to"):
                self.data[key] = value.to(device=device, non_blocking=non_blocking)
        return self

    @property
    def is_fast(self) -> bool:
        """Whether it has alignments, which `pad` does not give."""
        return self._alignments is not None

    @property
    def n_sequences(self) -> int | None:
        return None if self._alignments is None else self._alignments.n_sequences

    @property
    def encodings(self) -> list[Encoding]:
        if self._alignments is None:
            raise ValueError("words and offsets are lost by pad(); ask before")
        return self._alignments.rows

    def _row(self, first: int, second: int | None) -> tuple[Encoding, int]:
        return (self.encodings[0], first) if second is None else (self.encodings[first], second)

    def tokens(self, batch_index: int = 0) -> list[str]:
        """The spellings of a row's tokens."""
        return list(self.encodings[batch_index].tokens)

    def word_ids(self, batch_index: int = 0) -> list[int | None]:
        """The word that each token of a row came from; None for the template and padding."""
        return list(self.encodings[batch_index].word_ids)

    def sequence_ids(self, batch_index: int = 0) -> list[int | None]:
        """0 for a token of the first text, 1 for one of the second, else None."""
        return list(self.encodings[batch_index].sequence_ids)

    def token_to_sequence(
        self, batch_or_token_index: int, token_index: int | None = None
    ) -> int | None:
        return Encoding.token_to_sequence(*self._row(batch_or_token_index, token_index))

    def token_to_word(
        self, batch_or_token_index: int, token_index: int | None = None
    ) -> int | None:
        return Encoding.token_to_word(*self._row(batch_or_token_index, token_index))

    def token_to_chars(
        self, batch_or_token_index: int, token_index: int | None = None
    ) -> Span | None:
        return Encoding.token_to_chars(*self._row(batch_or_token_index, token_index))

    def word_to_tokens(
        self, batch_or_word_index: int, word_index: int | None = None, sequence_index: int = 0
    ) -> Span | None:
        return Encoding.word_to_tokens(*self._row(batch_or_word_index, word_index), sequence_index)

    def word_to_chars(
        self, batch_or_word_index: int, word_index: int | None = None, sequence_index: int = 0
    ) -> Span | None:
        return Encoding.word_to_chars(*self._row(batch_or_word_index, word_index), sequence_index)

    def char_to_token(
        self, batch_or_char_index: int, char_index: int | None = None, sequence_index: int = 0
    ) -> int | None:
        return Encoding.char_to_token(*self._row(batch_or_char_index, char_index), sequence_index)

    def char_to_word(
        self, batch_or_char_index: int, char_index: int | None = None, sequence_index: int = 0
    ) -> int | None:
        return Encoding.char_to_word(*self._row(batch_or_char_index, char_index), sequence_index)
