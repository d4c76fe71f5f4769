"""The order in which a trainer sees rows: shuffled by seed, dealt to ranks, and resumable."""

import hashlib
import itertools
import operator
import struct
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokenmill._arguments import at_least
from tokenmill._tensors import framework
from tokenmill.tokenizer._encoding import to_tensors

Row = dict[str, NDArray[np.int64]]

_ROUNDS = 8
_WORD = 2**64 - 1


class _Shuffle:
    """A permutation of range(count) that takes no memory: a Feistel network, applied until the
    result is in range. Saved steps rely on it, so it can never change.
    """

    def __init__(self, count: int, seed: int, epoch: int) -> None:
        self._count = count
        self._half_bits = max(3, ((count - 1).bit_length() + 1) // 2)
        digest = hashlib.sha512(f"{seed} {epoch}".encode()).digest()
        self._keys = struct.unpack(f"<{_ROUNDS}Q", digest)

    def __call__(self, place: int) -> int:
        bits = self._half_bits
        while True:
            left, right = divmod(place, 1 << bits)
            for key in self._keys:
                # The multipliers are SplitMix64's.
                mixed = (right ^ key) * 0xBF58476D1CE4E5B9 & _WORD
                mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB & _WORD
                left, right = right, left ^ mixed >> 64 - bits
            place = left << bits | right
            if place < self._count:
                return place


class BatchSampler:
    """The row numbers of one rank's batches, for `DataLoader(dataset, batch_sampler=...)`.

    With a `seed`, each epoch has its own random order; without, rows keep theirs. A step takes the
    next `batch_size * world_size` rows and deals them to the ranks. Steps count on through the
    epochs, which never end if `epochs` is None. The rows of an epoch that fill no whole step are
    left out, unless `drop_last` is False.
    """

    def __init__(
        self,
        rows: int,
        batch_size: int,
        *,
        seed: int | None = None,
        rank: int = 0,
        world_size: int = 1,
        epochs: int | None = 1,
        start_step: int = 0,
        drop_last: bool = True,
    ) -> None:
        at_least(1, batch_size=batch_size, world_size=world_size, epochs=epochs)
        at_least(0, rows=rows, seed=seed, rank=rank, start_step=start_step)
        if rank >= world_size:
            raise ValueError(f"rank must be below world_size={world_size}, not {rank}")
        self._rows, self._rank, self._world_size = int(rows), int(rank), int(world_size)
        self._seed = None if seed is None else operator.index(seed)
        self._step_rows = int(batch_size * world_size)
        self._start_step, self._drop_last = int(start_step), drop_last
        self.steps_per_epoch, rest = divmod(self._rows, self._step_rows)
        if rest and not drop_last:
            if rest < world_size:
                raise ValueError(f"the last step's {rest} rows leave a rank none; set drop_last")
            self.steps_per_epoch += 1
        if self.steps_per_epoch == 0:
            raise ValueError(f"{rows} rows fill no step of {self._step_rows}; lower batch_size")
        self._end_step = epochs and int(epochs) * self.steps_per_epoch

    def __len__(self) -> int:
        if self._end_step is None:
            raise TypeError("with epochs=None there is no last step")
        return max(self._end_step - self._start_step, 0)

    def __iter__(self) -> Iterator[list[int]]:
        steps = itertools.takewhile(self._has, itertools.count(self._start_step))
        return map(self.rows_at, steps)

    def _with_rows(self, rows: int) -> "BatchSampler":
        """One epoch of the same steps, over another number of rows."""
        return BatchSampler(
            rows,
            self._step_rows // self._world_size,
            rank=self._rank,
            world_size=self._world_size,
            drop_last=self._drop_last,
        )

    def _has(self, step: int) -> bool:
        return self._end_step is None or step < self._end_step

    def rows_at(self, step: int) -> list[int]:
        """This rank's rows at a step, whatever came before."""
        epoch, step = divmod(step, self.steps_per_epoch)
        first = step * self._step_rows
        end = min(first + self._step_rows, self._rows)
        places = range(first + self._rank, end, self._world_size)
        if self._seed is None:
            return list(places)
        return list(map(_Shuffle(self._rows, self._seed, epoch), places))


class Batches:
    """An iterator over batches. `step` is the number of the next one."""

    def __init__(
        self, read_batch: Callable[[list[int]], Any], dataset: str, sampler: BatchSampler
    ) -> None:
        self._read_batch, self._sampler = read_batch, sampler
        self._order = {
            "dataset": dataset,
            "seed": sampler._seed,
            "rows_per_step": sampler._step_rows,
            "steps_per_epoch": sampler.steps_per_epoch,
        }
        self.step = sampler._start_step
        self.steps_per_epoch = sampler.steps_per_epoch

    def __iter__(self) -> "Batches":
        return self

    def __next__(self) -> Any:
        if not self._sampler._has(self.step):
            raise StopIteration
        batch = self._read_batch(self._sampler.rows_at(self.step))
        self.step += 1
        return batch

    def state_dict(self) -> dict[str, Any]:
        """Plain data for a checkpoint. It is the same on every rank."""
        return {"step": self.step, **self._order}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Goes on from the saved step. A state that belongs to another order is refused."""
        for key, value in self._order.items():
            if state[key] != value:
                raise ValueError(f"the state was saved with {key} {state[key]}, not {value}")
        self.step = state["step"]


def with_labels(row: Row) -> Row:
    """A row of plain text as a causal model takes it, which shifts the labels itself."""
    return row if "labels" in row else row | {"labels": row["input_ids"].copy()}


def check_one_maker(collate: object, return_tensors: object) -> None:
    if collate is not None and return_tensors is not None:
        raise TypeError("give collate or return_tensors, since collate makes the tensors")


def _padded(rows: list[Row], pad_id: int) -> list[Row]:
    """Rows with labels, padded on the right to the longest, with an attention mask."""
    length = max(len(row["input_ids"]) for row in rows)
    fillers = {"input_ids": pad_id, "labels": -100, "attention_mask": 0}
    return [
        {
            key: np.pad(values, (0, length - len(values)), constant_values=fillers[key])
            for key, values in ({"attention_mask": np.ones_like(row["input_ids"])} | row).items()
        }
        for row in rows
    ]


def stacker(
    return_tensors: str | None, pad_id: int | None = None
) -> Callable[[list[Row]], dict[str, Any]]:
    """Stacks rows of one length. With `pad_id`, it first pads them to that."""
    kind = framework(return_tensors)

    def stack(rows: list[Row]) -> dict[str, Any]:
        if pad_id is not None:
            rows = _padded(rows, pad_id)
        for key in rows[0]:
            if len({len(row[key]) for row in rows}) > 1:
                way = "collate=tok.pad" if key == "input_ids" else "a collate function that pads"
                raise ValueError(f"the rows of {key} differ in length; pass {way}")
        return {key: to_tensors(np.stack([row[key] for row in rows]), kind) for key in rows[0]}

    return stack
