"""Batches that a trainer recorded with torch.save."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, SupportsIndex

import numpy as np

from tokenmill import _native
from tokenmill._arguments import at_least, choose, position
from tokenmill._sources import StrPath, lasting_path
from tokenmill._tensors import allocator, framework
from tokenmill.tokenizer._request import TensorKind

# The numbers of tokenmill/replay.h.
_LAYOUTS = {None: 0, "rbs": 1, "brs": 2}
_STACK, _STACK_SECOND, _CONCATENATE, _SUM = range(4)


class Replay:
    """A recording as a map-style dataset: `replay[i]` is one sample, a dict of its own tensors.

    The file is mapped, and nothing in it is run. `position_layout` says how 3-D `position_ids` that
    fit both ways are read. The token ids show which sample owns which image, in batches that have
    no `mm_token_type_ids`. With `batches_only`, a file opens even if its pixels cannot be assigned.
    """

    def __init__(
        self,
        path: StrPath,
        *,
        return_tensors: TensorKind | None = None,
        position_layout: Literal["rbs", "brs"] | None = None,
        image_token_id: int | None = None,
        video_token_id: int | None = None,
        batches_only: bool = False,
    ) -> None:
        self._framework = framework(return_tensors)
        self._options = {
            "position_layout": choose("position_layout", position_layout, _LAYOUTS),
            "image_token_id": image_token_id,
            "video_token_id": video_token_id,
            "batches_only": batches_only,
        }
        self._handle = _native.replay_open(os.fsencode(path), self._options, not batches_only)
        self.path = lasting_path(path)
        self.summary: dict[str, Any] = json.loads(_native.replay_describe(self._handle))

    def __len__(self) -> int:
        return int(self.summary["samples"])

    def __getitem__(self, index: SupportsIndex) -> dict[str, Any]:
        sample = position(index, len(self), "sample")
        return _native.replay_sample(self._handle, sample, allocator(self._framework))

    def collate(self, samples: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        """Puts samples together as they were recorded: a `collate_fn` for DataLoader."""
        if self._framework == "np":
            stack, concatenate = np.stack, np.concatenate
        else:
            import torch

            stack, concatenate = torch.stack, torch.cat
        batch: dict[str, Any] = {}
        for key in dict.fromkeys(key for sample in samples for key in sample):
            values = [sample[key] for sample in samples if key in sample]
            dimensions = getattr(values[0], "ndim", 0)
            rule = _native.replay_collation(self._handle, key, dimensions, len(samples))
            if rule == _CONCATENATE:
                batch[key] = concatenate(values)
            elif len(values) < len(samples):
                raise ValueError(f"only {len(values)} of the {len(samples)} samples have {key!r}")
            elif rule == _SUM:
                batch[key] = sum(values)
            elif len(shapes := {tuple(value.shape) for value in values}) > 1:
                raise ValueError(
                    f"{key!r} has the shapes {sorted(shapes)}; use the recorded batch size and "
                    "order, or batches()"
                )
            else:
                batch[key] = stack(values, 1 if rule == _STACK_SECOND else 0)
        return batch

    def batches(self, rank: int | None = None, *, start_step: int = 0) -> Iterator[dict[str, Any]]:
        """The recorded batches with every key: one rank's, or else all, by step and then rank."""
        at_least(0, rank=rank, start_step=start_step)
        if rank is not None and rank >= self.summary["min_ranks"]:
            raise ValueError(
                f"{self.path}: not every step has a rank {rank}; "
                f"the fewest ranks of a step are {self.summary['min_ranks']}"
            )
        allocate = allocator(self._framework)
        return (
            _native.replay_batch(self._handle, step, each, allocate)
            for step in range(start_step, self.summary["steps"])
            for each in (self._ranks(step) if rank is None else [rank])
        )

    def _ranks(self, step: int) -> range:
        return range(_native.replay_rank_count(self._handle, step))

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_handle": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._handle = _native.replay_open(os.fsencode(self.path), self._options, False)
        if json.loads(_native.replay_describe(self._handle)) != self.summary:
            raise ValueError(f"{self.path}: another recording has replaced the one that was opened")

    def __repr__(self) -> str:
        return f"Replay({self.path!r}, {self.summary['steps']} steps, {len(self)} samples)"
