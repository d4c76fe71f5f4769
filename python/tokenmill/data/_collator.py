"""Batches in which attention stays inside each document of a best-fit row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokenmill._tensors import framework
from tokenmill.tokenizer._encoding import to_tensors
from tokenmill.tokenizer._request import TensorKind

_IGNORED_LABEL = -100

_NO_LENGTHS = (
    "a row has no seq_lengths, so its documents would attend to each other. Trainer drops that "
    "column unless remove_unused_columns=False. If each row is one sequence, pass whole_rows=True"
)


@dataclass(frozen=True, kw_only=True)
class Collator:
    """Joins rows into one, without padding, with `position_ids` that restart at each document.

    The result is that of transformers' DataCollatorWithFlattening on the documents one by one, and
    the two `return_` flags are its own. `whole_rows` takes each row as one sequence.
    """

    return_tensors: TensorKind | None = None
    whole_rows: bool = False
    return_flash_attn_kwargs: bool = False
    return_seq_idx: bool = False

    def __call__(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        row_lengths = [self._lengths(row) for row in rows]

        def joined(columns: list[Any]) -> NDArray[np.int64]:
            # Formats with rows of one size pad after the last document.
            used = zip(columns, row_lengths, strict=True)
            return np.concatenate([np.asarray(row, np.int64)[: each.sum()] for row, each in used])

        ids = joined([row["input_ids"] for row in rows])
        labels = joined([row.get("labels", row["input_ids"]) for row in rows])
        lengths = np.concatenate(row_lengths)
        starts = lengths.cumsum() - lengths
        labels[starts] = _IGNORED_LABEL
        arrays: dict[str, NDArray[Any]] = {
            "input_ids": ids[None],
            "labels": labels[None],
            "position_ids": (np.arange(len(ids)) - starts.repeat(lengths))[None],
        }
        # With a key-value cache, transformers does not look for documents in position_ids.
        plain: dict[str, object] = {"use_cache": False}
        if self.return_seq_idx:
            arrays["seq_idx"] = np.arange(len(lengths), dtype=np.int32).repeat(lengths)[None]
        if self.return_flash_attn_kwargs:
            bounds = np.append(starts, len(ids)).astype(np.int32)
            arrays |= dict.fromkeys(["cu_seq_lens_q", "cu_seq_lens_k"], bounds)
            plain |= dict.fromkeys(["max_length_q", "max_length_k"], int(lengths.max()))
        kind = framework(self.return_tensors)
        return {name: to_tensors(array, kind) for name, array in arrays.items()} | plain

    def _lengths(self, row: Mapping[str, Any]) -> NDArray[np.int64]:
        size = len(row["input_ids"])
        if not self.whole_rows and "seq_lengths" not in row:
            raise ValueError(_NO_LENGTHS)
        lengths = np.asarray([size] if self.whole_rows else row["seq_lengths"], np.int64)
        if lengths.sum() > size:
            raise ValueError(
                f"a row has {size} ids, but its seq_lengths add up to {lengths.sum()}, so it was "
                "truncated after packing. With TRL, set max_length=None"
            )
        return lengths[lengths > 0]
