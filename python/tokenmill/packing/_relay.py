"""Running the caller's code on the caller's thread, whichever thread asks for it."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")

_POLL_SECONDS = 0.05


class Relay:
    """The library's threads ask for documents, but a generator may be bound to its own thread, as
    one over an SQLite cursor is, and only the main thread hears Ctrl-C. So the job runs aside, and
    the calling thread serves it.
    """

    def __init__(self) -> None:
        self._requests: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()
        self._stopped = False

    def wrap(self, function: Callable[..., T]) -> Callable[..., T]:
        """A function for other threads to call while run() lasts."""

        def relayed(*arguments: object) -> T:
            answer: Future[T] = Future()
            self._requests.put((answer, lambda: function(*arguments)))
            while not self._stopped:
                if wait([answer], _POLL_SECONDS).done:
                    return answer.result()
            raise InterruptedError

        return relayed

    def run(self, job: Callable[[], T]) -> T:
        """An exception in a wrapped function stops the job, and is raised here."""
        with ThreadPoolExecutor(1) as aside:
            try:
                outcome = aside.submit(job)
                outcome.add_done_callback(lambda _: self._requests.put(None))
                while request := self._requests.get():
                    answer, call = request
                    answer.set_result(call())
            finally:
                self._stopped = True
        return outcome.result()
