"""Where calls run: here, in local processes, on a given executor or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import ExitStack, contextmanager
from itertools import islice
from numbers import Integral
from typing import Any, TypeVar

from sagrs.errors import InputError

Item = TypeVar("Item")
Value = TypeVar("Value")

CONNECT_SECONDS = 10


class Workers:
    """An executor that is given no more calls than it can run, so that none waits in a queue."""

    def __init__(self, executor: Executor, count: int) -> None:
        self.executor = executor
        self.count = count
        self.running: dict[Future[Any], Any] = {}

    @property
    def idle(self) -> int:
        return self.count - len(self.running)

    def start(self, function: Callable[[Item], Any], item: Item) -> None:
        self.running[self.executor.submit(function, item)] = item

    def finished(self, timeout: float | None = None) -> Iterator[tuple[Any, Future[Any]]]:
        """Wait for a call to end, then give the item and the future of each that has."""
        wait(self.running, timeout, FIRST_COMPLETED)
        for future in [future for future in self.running if future.done()]:
            yield self.running[future], future
            del self.running[future]  # only now, so that an interrupted caller can ask again

    def map(
        self, function: Callable[[Item], Value], items: Iterable[Item]
    ) -> Iterator[tuple[Item, Future[Value]]]:
        """Call the function on every item, and give each with its future as it ends."""
        waiting = iter(items)
        while True:
            for item in islice(waiting, self.idle):
                self.start(function, item)
            if not self.running:
                return
            yield from self.finished()


def is_lost(error: BaseException) -> bool:
    """Whether a call took its worker down, here or on Dask, while the others can go on."""
    # By name, since loky and Dask are imported only when they are used.
    return type(error).__name__ in ("WorkerLost", "KilledWorker")


class _Here(Executor):
    """Makes each call at once, in this thread."""

    def submit(self, fn: Callable[..., Value], /, *args: Any, **kwargs: Any) -> Future[Value]:
        future: Future[Value] = Future()
        try:
            future.set_result(fn(*args, **kwargs))
        except Exception as error:
            future.set_exception(error)
        return future


@contextmanager
def open_workers(
    count: int | None = None, executor: Any = None, time_limit: float | None = None
) -> Iterator[Workers]:
    """Start or reach workers. On leaving, what was started here is stopped.

    Args:
        count: how many calls run at once. By default one, or as many as the executor has room for.
        executor: a `concurrent.futures.Executor`, a Dask client or a Dask scheduler's address.
        time_limit: the seconds after which a call is stopped. Only local workers can be.
    """
    if count is not None and not (isinstance(count, Integral) and count >= 1):
        raise InputError(f"workers must be a whole number of at least 1, not {count!r}")
    with ExitStack() as stack:
        if executor is not None:
            if time_limit is not None:
                raise InputError("only local workers can stop a function at a time limit")
            workers = _borrow(executor, count, stack)
        elif (count or 1) == 1 and time_limit is None:
            workers = Workers(_Here(), 1)
        else:
            from sagrs.evaluation.processes import Processes

            processes = stack.enter_context(Processes(count or 1, time_limit))
            processes.start()
            workers = Workers(processes, count or 1)
        try:
            yield workers
        finally:
            for future in workers.running:
                future.cancel()


def _borrow(executor: Any, count: int | None, stack: ExitStack) -> Workers:
    if isinstance(executor, str):
        executor = stack.enter_context(_connect(executor))
    if hasattr(executor, "get_executor"):  # a Dask client
        count = count or sum(executor.nthreads().values())
        executor = executor.get_executor(pure=False)  # or equal calls would share one result
    if not hasattr(executor, "submit"):
        raise InputError(
            f"executor must be an Executor, a Dask client or an address, not {executor!r}"
        )
    count = count or getattr(executor, "_max_workers", None)
    if not count:
        raise InputError("cannot tell how many workers the executor has; give `workers` too")
    return Workers(executor, count)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
        from distributed.comm.addressing import resolve_address
    except ImportError as error:
        raise InputError("a scheduler needs Dask: install sagrs with its `dask` extra") from error
    try:
        resolve_address(address)  # a client that fails on this hangs at exit
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error
