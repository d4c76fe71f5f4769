"""The loop as an iterator.

The library's loop cannot pause, so it runs on a thread that only relays its calls. The model runs
on the caller's thread, where PyTorch keeps the current device, autocast and the like.
"""

import functools
import sys
import threading
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager
from queue import SimpleQueue
from typing import Any

from tokenmill.generation._backend import Step
from tokenmill.generation._loop import Loop
from tokenmill.generation._results import Generation


class _Relay:
    def __init__(self, loop: Loop) -> None:
        self.calls: SimpleQueue[tuple[str, Any]] = SimpleQueue()
        self.answers: SimpleQueue[Any] = SimpleQueue()
        threading.Thread(target=self._run, args=(loop,), daemon=True).start()

    def _run(self, loop: Loop) -> None:
        try:
            self.calls.put(("return", loop.run(self)))
        except BaseException as error:
            self.calls.put(("raise", error))

    def _call(self, name: str, *arguments: object) -> object:
        self.calls.put((name, arguments))
        answer = self.answers.get()
        if isinstance(answer, BaseException):
            raise answer
        return answer

    def __getattr__(self, name: str) -> Callable[..., object]:
        return functools.partial(self._call, name)


def _steps(
    running: AbstractContextManager[Loop], results: list[Generation]
) -> Generator[Step, None, None]:
    with running as loop:
        relay, closed = _Relay(loop), False
        try:
            while (call := relay.calls.get())[0] != "return":
                name, value = call
                if name == "raise":
                    raise value
                try:
                    answer = getattr(loop, name)(*value)
                    if name == "report" and loop.last_step and not closed:
                        yield loop.last_step
                except GeneratorExit:
                    # No other thread runs any more once the interpreter is shutting down.
                    if sys.is_finalizing():
                        return
                    closed, answer = True, False
                except BaseException as error:
                    answer = error
                relay.answers.put(answer)
        except KeyboardInterrupt as interrupt:
            # It may have come between two calls; the thread ends at its next one.
            relay.answers.put(interrupt)
            raise
        results.append(loop.finish(call[1]))


class Stream:
    """Yields each `Step`. The model runs only while the next one is awaited."""

    def __init__(self, running: AbstractContextManager[Loop]) -> None:
        self._results: list[Generation] = []
        self._steps = _steps(running, self._results)

    def __iter__(self) -> "Stream":
        return self

    def __next__(self) -> Step:
        return next(self._steps)

    def close(self) -> None:
        """Cancels what is left."""
        self._steps.close()

    def __enter__(self) -> "Stream":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def result(self) -> Generation:
        """Runs to the end, unless the stream was closed, and gives what `generate` would."""
        for _ in self:
            pass
        if not self._results:
            raise RuntimeError("the stream failed, or was closed before its first step")
        return self._results[0]
