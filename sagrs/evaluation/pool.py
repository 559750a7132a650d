"""The calls that are under way on an executor."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from itertools import islice
from typing import Any


class Inline(Executor):
    """Makes each call at once, in this thread."""

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            future.set_result(fn(*args, **kwargs))
        except Exception as error:
            future.set_exception(error)
        return future


class Workers:
    """An executor that is given no more calls than it can run, so that none waits in a queue.

    It `survives_crashes` if a call that kills its process leaves the executor working.
    """

    def __init__(self, executor: Executor, count: int, survives_crashes: bool = False) -> None:
        self.executor = executor
        self.count = count
        self.survives_crashes = survives_crashes
        self.running: dict[Future[Any], Any] = {}

    @property
    def idle(self) -> int:
        """How many more calls can start."""
        return self.count - len(self.running)

    def start(self, function: Callable[[Any], Any], item: Any) -> None:
        self.running[self.executor.submit(function, item)] = item

    def wait(self) -> None:
        """Return when a call has ended."""
        wait(self.running, return_when=FIRST_COMPLETED)

    def finished(self) -> Iterator[tuple[Any, Future[Any]]]:
        """The item and the future of each call that has ended, or ends meanwhile."""
        while future := next((future for future in self.running if future.done()), None):
            yield self.running[future], future
            del self.running[future]  # only now, so that an interrupted caller can ask again

    def map(
        self, function: Callable[[Any], Any], items: Iterable[Any]
    ) -> Iterator[tuple[Any, Future[Any]]]:
        """Call the function on every item, and give each with its future as it ends."""
        waiting = iter(items)
        while True:
            for item in islice(waiting, self.idle):
                self.start(function, item)
            if not self.running:
                return
            self.wait()
            yield from self.finished()
