"""Mixing datasets while training. The library decides the order; docs/mixture.md defines it."""

import json
import operator
import struct
from collections.abc import Callable, Mapping, Sequence
from typing import Any, SupportsIndex, TypedDict

import numpy as np

from tokenmill import _native
from tokenmill._arguments import position
from tokenmill._callbacks import warn
from tokenmill._sources import StrPath
from tokenmill._tensors import framework
from tokenmill.data._batches import BatchSampler, Row, check_one_maker, with_labels
from tokenmill.data._dataset import Dataset, TraceSpan
from tokenmill.data._mixing import (
    Folders,
    Mixing,
    Weights,
    check_same_before,
    read_folders,
    read_weights,
    whole_number,
)
from tokenmill.data._mixture_batches import MixtureBatches
from tokenmill.tokenizer._encoding import to_tensors
from tokenmill.tokenizer._request import TensorKind

_SHUFFLED = (
    "this mixture changes at certain rows, but the loader shuffles it, which blurs those changes. "
    'Pass shuffle=False, or to TrainingArguments train_sampling_strategy="sequential"'
)


class _MixedSpan(TraceSpan):
    dataset: str


class MixtureSpan(_MixedSpan, total=False):
    """`dataset` is the mixture's name for the source. Where that has several, `folder` is which."""

    folder: str


class SourceUse(TypedDict):
    """What a source has, and what the mixture takes. `unused_tokens` fill no last window."""

    tokens: int
    unused_tokens: int
    rows: int
    share: float
    epochs: float


def _tokens(dataset: Dataset, split: str) -> int:
    return int(dataset.manifest["splits"][split]["tokens"])


def _open_source(name: str, folders: Any, split: str) -> list[tuple[int, Dataset]]:
    parts = [(row, Dataset(folder, split)) for row, folder in read_folders(name, folders)]
    seen: dict[str, Dataset] = {}
    for _, dataset in parts:
        if (first := seen.setdefault(dataset._digest, dataset)) is not dataset:
            raise ValueError(
                f"{dataset.path}: is the same dataset as {first.path}, so {name!r} would give "
                "each of its rows twice; leave one out"
            )
    return parts


class Mixture:
    """`rows` rows of `length` ids, drawn by weight from datasets that were packed without a length.

    A source is a folder, a list of folders, or `{row: folders}` for those that join later.
    `weights` is `{name: weight}`, or `{row: {name: weight}}` to change them from that row on.
    `mix[i]` has `input_ids` and `seq_lengths`. The rows are shuffled already, so read them in
    order. A pickle holds just the description.
    """

    def __init__(
        self,
        sources: Mapping[str, Folders | Mapping[int, Folders]],
        weights: Weights | Mapping[int, Weights],
        *,
        length: int,
        rows: int,
        seed: int = 0,
        split: str = "train",
    ) -> None:
        if not isinstance(sources, Mapping) or not sources:
            raise ValueError(f"sources must map one or more names to folders, not be {sources!r}")
        self.row_length = whole_number("length", length, 1, 31)
        self._rows, self._next_row = whole_number("rows", rows, 1), 0
        self._sources = {name: _open_source(name, given, split) for name, given in sources.items()}
        self._mixing = Mixing(
            seed=whole_number("seed", seed, bits=64),
            length=self.row_length,
            split=split,
            weights=read_weights(weights, sources),
            folders={
                name: [(row, dataset._digest) for row, dataset in parts]
                for name, parts in self._sources.items()
            },
        )
        self._parts = [
            (name, row, dataset) for name, parts in self._sources.items() for row, dataset in parts
        ]
        self._changes = len(self._mixing["weights"]) > 1 or any(row for _, row, _ in self._parts)
        self._handle = self._open()

    def _open(self) -> object:
        places = {name: place for place, name in enumerate(self._sources)}
        periods = (
            (row, struct.pack(f"{len(places)}Q", *(parts.get(name, 0) for name in places)))
            for row, parts in self._mixing["weights"]
        )
        return _native.mixture_new(
            tuple(name.encode() for name in places),
            tuple((places[name], dataset._handle, row) for name, row, dataset in self._parts),
            tuple(periods),
            self.row_length,
            self._rows,
            self._mixing["seed"],
        )

    def __len__(self) -> int:
        return self._rows

    def __getitem__(self, index: SupportsIndex) -> Row:
        row = position(index, self._rows, "row")
        ids, lengths = _native.mixture_row(self._handle, row, self.row_length)
        return {
            "input_ids": np.frombuffer(ids, np.int64),
            "seq_lengths": np.frombuffer(lengths, np.int64),
        }

    def __getitems__(self, indices: Sequence[SupportsIndex]) -> list[Row]:
        """The rows of a batch, as DataLoader asks for them: with `labels`."""
        rows = [position(index, self._rows, "row") for index in indices]
        if self._changes and any(map(operator.gt, rows, rows[1:])):
            warn(_SHUFFLED)
        self._next_row = max(rows, default=-1) + 1
        return [with_labels(self[row]) for row in rows]

    def trace(self, index: SupportsIndex) -> list[MixtureSpan]:
        """Where each stretch of a row came from: one span for each of its `seq_lengths`."""
        spans = []
        for part, span in _native.mixture_trace(self._handle, position(index, self._rows, "row")):
            span["dataset"], _, dataset = self._parts[part]
            if len(self._sources[span["dataset"]]) > 1:
                span["folder"] = dataset.path
            spans.append(span)
        return spans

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
    ) -> MixtureBatches:
        """One rank's batches, as in `Dataset.batches`. By default each is what `Collator` gives."""
        check_one_maker(collate, return_tensors)
        if seed is not None and self._changes:
            raise ValueError(
                "this mixture changes at certain rows, which a shuffle would blur; give the seed "
                "to Mixture, and none to batches"
            )
        sampler = BatchSampler(
            self._rows,
            batch_size,
            seed=seed,
            rank=rank,
            world_size=world_size,
            epochs=epochs,
            start_step=start_step,
            drop_last=drop_last,
        )
        kind = framework(return_tensors)

        def read_batch(rows: list[int]) -> Any:
            if collate:
                return collate([with_labels(self[row]) for row in rows])
            numbers = struct.pack(f"{len(rows)}Q", *rows)
            joined = _native.mixture_batch(self._handle, numbers, self.row_length)
            ids, labels, positions = np.frombuffer(joined, np.int64).reshape(3, 1, -1)
            return {
                "input_ids": to_tensors(ids, kind),
                "labels": to_tensors(labels, kind),
                "position_ids": to_tensors(positions, kind),
                "use_cache": False,
            }

        return MixtureBatches(read_batch, self._mixing, sampler)

    def validation(self, split: str = "validation") -> dict[str, "Mixture"]:
        """For each source that has the split, every window of it once."""
        mixtures = {}
        for name, parts in self._sources.items():
            held = [dataset for _, dataset in parts if split in dataset.manifest["splits"]]
            if tokens := sum(_tokens(dataset, split) for dataset in held):
                folders: list[StrPath] = [dataset.path for dataset in held]
                length = min(self.row_length, tokens)
                mixtures[name] = Mixture(
                    {name: folders}, {name: 1}, length=length, rows=tokens // length, split=split
                )
        if not mixtures:
            raise ValueError(f"no source has a split {split!r}; pack them with validation=N")
        return mixtures

    def summary(self) -> dict[str, SourceUse]:
        """What printing shows, by source."""
        uses = {}
        for place, (name, parts) in enumerate(self._sources.items()):
            tokens = sum(_tokens(dataset, self._mixing["split"]) for _, dataset in parts)
            windows, unused = divmod(tokens, self.row_length)
            rows = _native.mixture_count(self._handle, place, self._rows)
            uses[name] = SourceUse(
                tokens=tokens,
                unused_tokens=unused,
                rows=rows,
                share=rows / self._rows,
                epochs=rows / windows,
            )
        return uses

    def __repr__(self) -> str:
        table = [("source", "tokens", "unused", "rows", "share", "epochs")]
        for name, use in self.summary().items():
            counts = f"{use['tokens']:,}", f"{use['unused_tokens']:,}", f"{use['rows']:,}"
            shown = name if name.isprintable() else repr(name)
            table.append((shown, *counts, f"{use['share']:.1%}", f"{use['epochs']:,.2f}"))
        first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
        lines = [
            "  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in table
        ]
        title = f"Mixture of {self._rows:,} rows of {self.row_length:,} ids"
        return "\n".join([f"{title}, seed {self._mixing['seed']}", *lines])

    def state_dict(self) -> dict[str, Any]:
        """For torchdata's StatefulDataLoader, which keeps the place and saves this beside it."""
        return {"row": self._next_row, "mixture": json.dumps(self._mixing)}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Refuses a change to the rows that the loader had read."""
        check_same_before(state["row"], json.loads(state["mixture"]), self._mixing)
        self._next_row = state["row"]

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_handle": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._handle = self._open()
