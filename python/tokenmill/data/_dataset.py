"""Reading a packed dataset."""

import json
import os
from collections.abc import Callable, Iterable
from typing import Any, SupportsIndex, TypedDict

import numpy as np
from numpy.typing import NDArray

from tokenmill import _native
from tokenmill._arguments import choose, position
from tokenmill._sources import StrPath, is_remote, lasting_path
from tokenmill.data._batches import (
    Batches,
    BatchSampler,
    Row,
    check_one_maker,
    stacker,
    with_labels,
)
from tokenmill.data._collator import Collator
from tokenmill.data._documents import DocumentBounds
from tokenmill.tokenizer._request import TensorKind


class _Origin(TypedDict):
    start: int
    end: int
    source: str
    file: str
    record: int


class TraceSpan(_Origin, total=False):
    """The ids `start:end` of a row come from this record, counted from 1, of this file.

    Where two files of a source have one name, `input` is the file's place among the manifest's.
    """

    input: int


class Dataset:
    """One split of a packed dataset, mapped into memory: a map-style dataset for PyTorch.

    `dataset[i]` is a dict of int64 arrays, one for each of `columns`. A pickle holds just the path.
    """

    def __init__(
        self,
        path: StrPath,
        split: str | None = "train",
        *,
        documents: bool = False,
        labels: bool = True,
    ) -> None:
        self._handle = _native.dataset_open(os.fsencode(path), split)
        self._is_remote = is_remote(path)
        self.path = lasting_path(path)
        manifest, self.split, self._rows, length, self.columns = _native.dataset_describe(
            self._handle
        )
        self.manifest: dict[str, Any] = json.loads(manifest)
        self.row_length = length or None
        self._options = {"documents": documents, "labels": labels}
        is_concat = self.manifest["contract"].get("packing") == "concat"
        # Documents get their labels from Collator. Trainer must not run on them without it.
        self._adds_labels = labels and is_concat and not documents
        lacks_bounds = documents and "seq_lengths" not in self.columns
        self._bounds = DocumentBounds(self.path, self.manifest) if lacks_bounds else None

    def __len__(self) -> int:
        return self._rows

    def __getitem__(self, index: SupportsIndex) -> Row:
        row = position(index, self._rows, "row")
        values = {
            name: _native.dataset_row(self._handle, row, column).astype(np.int64)
            for column, name in enumerate(self.columns)
        }
        if self._bounds:
            values["seq_lengths"] = self._bounds.lengths(self._handle, row, values["input_ids"])
        return values

    def __getitems__(self, indices: Iterable[SupportsIndex]) -> list[Row]:
        """The rows of a batch, as DataLoader asks for them. Those of concat gain `labels`."""
        rows = [self[index] for index in indices]
        return list(map(with_labels, rows)) if self._adds_labels else rows

    def view(self, index: SupportsIndex, column: str = "input_ids") -> NDArray[Any]:
        """One row's values as they lie in the file: read-only, and of the stored type."""
        number = choose("column", column, {name: at for at, name in enumerate(self.columns)})
        values = _native.dataset_row(self._handle, position(index, self._rows, "row"), number)
        if self._is_remote:
            # The library will use that memory for the next row.
            values = values.copy()
            values.flags.writeable = False
        return values

    def trace(self, index: SupportsIndex) -> list[TraceSpan]:
        """Where each stretch of a row came from, as `tokenmill trace --json` gives it."""
        return _native.dataset_trace(self._handle, position(index, self._rows, "row"))

    def batches(
        self,
        batch_size: int,
        *,
        seed: int | None = None,
        rank: int = 0,
        world_size: int = 1,
        epochs: int | None = 1,
        start_step: int = 0,
        drop_last: bool = True,
        return_tensors: TensorKind | None = None,
        collate: Callable[[list[Row]], Any] | None = None,
    ) -> Batches:
        """One rank's batches, in the order of a BatchSampler with these arguments.

        A batch is a dict of stacked tensors, or what `collate` makes of the list of rows. Rows with
        `seq_lengths` go through `Collator`. Conversations of different lengths are padded.
        """
        check_one_maker(collate, return_tensors)
        sampler = BatchSampler(
            len(self),
            batch_size,
            seed=seed,
            rank=rank,
            world_size=world_size,
            epochs=epochs,
            start_step=start_step,
            drop_last=drop_last,
        )
        join = collate or self._collate(return_tensors)
        identity = f"{self.split}:{self._digest}"
        return Batches(lambda rows: join(self.__getitems__(rows)), identity, sampler)

    def _collate(self, return_tensors: TensorKind | None) -> Callable[[list[Row]], Any]:
        if "seq_lengths" in self.columns or self._bounds:
            return Collator(return_tensors=return_tensors)
        if "labels" not in self.columns or self.row_length:
            return stacker(return_tensors)
        # The mask hides the padding, so any id serves where the tokenizer has no PAD.
        return stacker(return_tensors, self.manifest["vocabulary"].get("pad_token_id") or 0)

    @property
    def _digest(self) -> str:
        return str(self.manifest["contract_digest"])

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_handle": None, "manifest": self._digest}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        Dataset.__init__(self, self.path, self.split, **state.get("_options", {}))
        if self._digest != state["manifest"]:
            raise ValueError(f"{self.path}: another dataset has replaced the one that was opened")

    def __repr__(self) -> str:
        return f"Dataset({self.path!r}, split={self.split!r}, {len(self)} rows)"


def open_dataset(
    path: StrPath, split: str | None = "train", *, documents: bool = False, labels: bool = True
) -> Dataset:
    """Opens one split of what `pack` wrote, in any format. None is the first split.

    With `documents`, every row has `seq_lengths`, so that `Collator` keeps its documents apart.
    Otherwise batched rows of concat have their ids as `labels` too, unless `labels` is False.
    """
    return Dataset(path, split, documents=documents, labels=labels)
