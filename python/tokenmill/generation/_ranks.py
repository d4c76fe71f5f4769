"""Keeping the processes of a torch.distributed group in unison."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeVar, cast

T = TypeVar("T")


@dataclass(frozen=True)
class _Failure:
    message: str


def group_of(model: Any) -> Any:
    """The group over which transformers has split the model, whose ranks must draw alike."""
    config = getattr(getattr(model, "config", None), "distributed_config", None)
    is_split = any((getattr(config, size, None) or 1) > 1 for size in ("tp_size", "pp_size"))
    mesh = getattr(model, "_device_mesh", None)
    return mesh.get_group() if is_split and mesh is not None else None


class Ranks:
    """Every exchange is the same collective, so a failure is heard wherever the others wait."""

    def __init__(self, group: Any, source: int) -> None:
        from torch import distributed

        self._distributed, self._group = distributed, group
        self._members = distributed.get_process_group_ranks(group)
        self._place: int = distributed.get_rank(group)
        if not 0 <= source < len(self._members):
            raise ValueError(f"source is {source}, and the group has {len(self._members)} ranks")
        self._source = self._decider = source
        self._has_failed = False

    @property
    def is_source(self) -> bool:
        return self._place == self._source

    def _gather(self, value: object) -> list[Any]:
        values: list[Any] = [None] * len(self._members)
        self._distributed.all_gather_object(values, value, group=self._group)
        return values

    def exchange(self, value: T) -> list[T]:
        """Every rank's value. Raises if one has failed."""
        # This stays set if the collective itself fails, when nobody can be told.
        self._has_failed = True
        values = self._gather(value)
        for rank, other in zip(self._members, values, strict=True):
            if isinstance(other, _Failure):
                raise RuntimeError(f"generation failed on rank {rank}: {other.message}")
        self._has_failed = False
        return values

    @contextlib.contextmanager
    def telling_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            if not self._has_failed:
                self._gather(_Failure(f"{type(error).__name__}: {error}"))
            raise

    def _from(self, place: int, value: T | None) -> T:
        # Gathering pads every rank's value to the largest, which a broadcast does not.
        self.exchange(None)
        box = [value if place == self._place else None]
        self._distributed.broadcast_object_list(box, self._members[place], group=self._group)
        return cast(T, box[0])

    def from_source(self, value: T | None) -> T:
        return self._from(self._source, value)

    def from_decider(self, value: T) -> T:
        return self._from(self._decider, value)

    def agree(self, ids: list[int], cancelled: bool, has_logits: bool) -> tuple[list[int], bool]:
        """The ids of the first rank that has logits, and whether any rank has cancelled."""
        votes = self.exchange((ids, cancelled, has_logits))
        self._decider = next((place for place, vote in enumerate(votes) if vote[2]), self._source)
        return votes[self._decider][0], any(vote[1] for vote in votes)
