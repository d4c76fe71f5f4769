"""Which word and which characters each token came from."""

from functools import cached_property
from typing import Any, NamedTuple

from tokenmill import _native
from tokenmill.tokenizer._request import WANT, Inputs


class Span(NamedTuple):
    """Tokens or characters, from `start` up to but not including `end`."""

    start: int
    end: int


class Alignments:
    """Those of one batch. They cost more than its ids, so they are found on first use."""

    def __init__(
        self, tokenizer: object, inputs: Inputs, options: dict[str, Any], encoded: object
    ) -> None:
        self.tokenizer = tokenizer
        self.inputs = inputs
        self._options = options
        self._encoded = encoded
        self.n_sequences = 2 if inputs.second else 1

    def __deepcopy__(self, memo: object) -> "Alignments":
        return self  # Nothing changes them.

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the rows and their spellings, and not the whole tokenizer."""
        try:
            return restore_alignments, (self.n_sequences, [row.__getstate__() for row in self.rows])
        except RuntimeError:  # The tokenizer has changed, and the ids are still worth keeping.
            return restore_alignments, (self.n_sequences, None)

    @cached_property
    def rows(self) -> list["Encoding"]:
        options = {**self._options, "want": self._options["want"] | sum(WANT.values())}
        full = self._encoded
        if options != self._options:
            full = _native.encode_batch(self.tokenizer, *self.inputs[:2], options)
        names = ["input_ids", *WANT]
        columns = [_native.column_lists(self.tokenizer, full, name) for name in names]
        if columns[0] != _native.column_lists(self.tokenizer, self._encoded, "input_ids"):
            raise RuntimeError("the tokenizer has changed since this was encoded; encode it again")
        return [Encoding(self, *row) for row in zip(*columns, strict=True)]


def restore_alignments(n_sequences: int, states: list[dict[str, Any]] | None) -> Alignments | None:
    """Pickles name this function, and so does the C reader of recorded batches."""
    if states is None:
        return None
    rows = [Encoding.__new__(Encoding) for _ in states]
    for row, state in zip(rows, states, strict=True):
        vars(row).update(state)
    alignments = Alignments.__new__(Alignments)
    vars(alignments).update(rows=rows, n_sequences=n_sequences)
    return alignments


class Encoding:
    """One row of a BatchEncoding, with the attributes and look-ups of `tokenizers.Encoding`."""

    def __init__(
        self,
        batch: Alignments,
        ids: list[int],
        type_ids: list[int],
        attention_mask: list[int],
        special_tokens_mask: list[int],
        sequence_ids: list[int | None],
        word_ids: list[int | None],
        offsets: list[tuple[int, int]],
    ) -> None:
        self._tokenizer = batch.tokenizer
        self.n_sequences = batch.n_sequences
        self.ids = ids
        self.type_ids = type_ids
        self.attention_mask = attention_mask
        self.special_tokens_mask = special_tokens_mask
        self.sequence_ids = sequence_ids
        self.word_ids = word_ids
        self.offsets = offsets

    def __len__(self) -> int:
        return len(self.ids)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "tokens": self.tokens, "_tokenizer": None}

    @cached_property
    def tokens(self) -> list[str]:
        return _native.ids_to_tokens(self._tokenizer, self.ids)

    def token_to_sequence(self, token_index: int) -> int | None:
        return self.sequence_ids[token_index] if token_index < len(self) else None

    def token_to_word(self, token_index: int) -> int | None:
        return self.word_ids[token_index] if token_index < len(self) else None

    def token_to_chars(self, token_index: int) -> Span | None:
        is_text = self.token_to_sequence(token_index) is not None
        return Span(*self.offsets[token_index]) if is_text else None

    def word_to_tokens(self, word_index: int, sequence_index: int = 0) -> Span | None:
        origins = enumerate(zip(self.word_ids, self.sequence_ids, strict=True))
        tokens = [token for token, origin in origins if origin == (word_index, sequence_index)]
        return Span(tokens[0], tokens[-1] + 1) if tokens else None

    def word_to_chars(self, word_index: int, sequence_index: int = 0) -> Span | None:
        tokens = self.word_to_tokens(word_index, sequence_index)
        return tokens and Span(self.offsets[tokens.start][0], self.offsets[tokens.end - 1][1])

    def char_to_token(self, char_index: int, sequence_index: int = 0) -> int | None:
        for token, (start, end) in enumerate(self.offsets):
            if start <= char_index < end and self.sequence_ids[token] == sequence_index:
                return token
        return None

    def char_to_word(self, char_index: int, sequence_index: int = 0) -> int | None:
        token = self.char_to_token(char_index, sequence_index)
        return None if token is None else self.word_ids[token]
