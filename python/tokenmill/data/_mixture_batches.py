"""A mixture's batches, which resume under changes that leave the earlier rows alone."""

import copy
from collections.abc import Callable, Mapping
from typing import Any

from tokenmill.data._batches import Batches, BatchSampler
from tokenmill.data._mixing import Mixing, check_same_before


class MixtureBatches(Batches):
    """`row` is the number of rows that all ranks have taken, which is where weights may change."""

    def __init__(
        self, read_batch: Callable[[list[int]], Any], mixing: Mixing, sampler: BatchSampler
    ) -> None:
        super().__init__(
            lambda rows: read_batch([row + self._shift for row in rows]), "mixture", sampler
        )
        self._mixing, self._rows = mixing, sampler._rows
        self._batch_size = sampler._step_rows // sampler._world_size
        self._is_one_pass = sampler._seed is None and sampler._end_step == sampler.steps_per_epoch
        # After a resume on other ranks, steps begin this far past a multiple of their size.
        self._shift = 0

    @property
    def row(self) -> int:
        epoch, step = divmod(self.step, self.steps_per_epoch)
        epoch_rows = min(self.steps_per_epoch * self._sampler._step_rows + self._shift, self._rows)
        if self._is_one_pass and epoch:
            return epoch_rows
        return epoch * epoch_rows + step * self._sampler._step_rows + self._shift

    def state_dict(self) -> dict[str, Any]:
        """Plain data for a checkpoint. It is the same on every rank."""
        return {
            "step": self.step,
            "row": self.row,
            "rows": self._rows,
            "batch_size": self._batch_size,
            "rows_per_step": self._sampler._step_rows,
            "steps_per_epoch": self.steps_per_epoch,
            "seed": self._sampler._seed,
            "mixture": copy.deepcopy(self._mixing),
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Goes on from the saved row. A change to the rows before it is refused."""
        if "mixture" not in state:
            raise ValueError("the state was saved from a dataset, not from a mixture")
        now = self.state_dict()
        row, step_rows = state["row"], now["rows_per_step"]
        is_in_order = state["seed"] is None and state["step"] <= state["steps_per_epoch"]
        check_same_before(row if is_in_order else state["rows"], state["mixture"], self._mixing)
        fixed = ["seed"]
        if not (is_in_order and self._is_one_pass):
            fixed += ["rows", "rows_per_step", "steps_per_epoch"]
        elif state["rows_per_step"] != step_rows:
            fixed += ["batch_size"]
        for key in fixed:
            if state[key] != now[key]:
                raise ValueError(f"the state was saved with {key} {state[key]}, not {now[key]}")
        if is_in_order and self._is_one_pass:
            self._go_to(row)
        elif is_in_order and row % step_rows and state["step"] < state["steps_per_epoch"]:
            raise ValueError("the state was saved after a change of ranks, which needs epochs=1")
        else:
            self.step = state["step"]

    def _go_to(self, row: int) -> None:
        if row > self._rows:
            raise ValueError(f"the state was saved at row {row}, past these {self._rows} rows")
        step, shift = divmod(row, self._sampler._step_rows)
        self._sampler = self._sampler._with_rows(self._rows - shift)
        self.step, self._shift = step, shift
        self.steps_per_epoch = self._sampler.steps_per_epoch
