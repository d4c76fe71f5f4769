"""Showing how far a pack has come."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple


class Progress(NamedTuple):
    """Where a pack stands. `done` and `total` are bytes; `total` is 0 where it is unknown."""

    stage: str
    name: str
    done: int
    total: int
    documents: int
    tokens: int


ProgressChoice = bool | Callable[[Progress], object] | None


class _Bar:
    """One bar for each stage of the work."""

    def __init__(self, forced: bool) -> None:
        self._forced = forced
        self._label = ""
        self._bar: Any = None

    def show(self, progress: Progress) -> None:
        label = f"{progress.stage} {progress.name}".strip()
        if label != self._label:
            from tqdm.auto import tqdm

            self.close()
            self._label = label
            # With `disable=None`, tqdm draws only on a terminal or in a notebook.
            self._bar = tqdm(
                desc=label,
                total=progress.total or None,
                initial=progress.done,
                unit="B",
                unit_scale=True,
                leave=False,
                disable=False if self._forced else None,
            )
        self._bar.set_postfix_str(f"{progress.tokens:,} tokens", refresh=False)
        self._bar.update(progress.done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


@contextmanager
def reporting(choice: ProgressChoice) -> Iterator[Callable[..., object]]:
    """Gives the function that the library calls with the fields of a Progress."""
    if callable(choice):
        yield lambda *fields: choice(Progress(*fields))
    elif choice is None or choice:
        bar = _Bar(forced=bool(choice))
        try:
            yield lambda *fields: bar.show(Progress(*fields))
        finally:
            bar.close()
    else:
        yield lambda *fields: None
