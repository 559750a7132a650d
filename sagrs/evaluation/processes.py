"""Local worker processes that fail one at a time."""

import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from importlib import import_module
from multiprocessing import resource_tracker
from queue import SimpleQueue
from typing import Any, TypeVar

import loky
from loky.backend.reduction import dumps
from loky.process_executor import TerminatedWorkerError

from sagrs.errors import EvaluationError

Value = TypeVar("Value")


class WorkerLost(EvaluationError):
    """The process that made a call died, or was stopped at the time limit."""


class Processes(Executor):
    """Each worker is a loky pool of one, since a death breaks every call in a pool."""

    def __init__(self, count: int, time_limit: float | None = None) -> None:
        self._threads = ThreadPoolExecutor(count)
        self._workers = [_Worker(time_limit) for _ in range(count)]
        self._idle: SimpleQueue[_Worker] = SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)

    def start(self) -> None:
        """Call this first. It returns at once, so the workers load while the caller does."""
        for worker in self._workers:
            worker.start()

    def submit(self, fn: Callable[..., Value], /, *args: Any, **kwargs: Any) -> Future[Value]:
        return self._threads.submit(self._call, fn, args, kwargs)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Stop every worker, whatever it is doing."""
        with ThreadPoolExecutor(len(self._workers)) as stoppers:
            list(stoppers.map(_Worker.retire, self._workers))
        self._threads.shutdown(wait, cancel_futures=True)

    def _call(self, *call: Any) -> Any:
        worker = self._idle.get()
        try:
            return worker.call(*call)
        finally:
            self._idle.put(worker)


class _Worker:
    def __init__(self, time_limit: float | None) -> None:
        self._time_limit = time_limit
        self._pool: Any = None
        self._sent: object = None
        self._lock = threading.RLock()
        self._retired = False

    def call(self, function: Callable[..., Value], args: Any, kwargs: Any) -> Value:
        try:
            self._prepare(function)
        except TerminatedWorkerError:  # it died while idle, which is no trial's fault
            self.start()
            self._prepare(function)
        future: Future[Value] = self._pool.submit(_call_kept, args, kwargs)
        if not wait([future], self._time_limit).done:
            loss = f"timeout: stopped after {self._time_limit:g} s"
        elif isinstance(future.exception(), TerminatedWorkerError):
            loss = "its worker process died"
        else:
            return future.result()
        self.start()
        raise WorkerLost(loss)

    def _prepare(self, function: object) -> None:
        """Send a function and its data only once, and spend no time limit on imports."""
        pickled = None if function is self._sent else bytes(dumps(function))
        self._pool.submit(_keep, pickled).result()
        self._sent = function

    def start(self) -> None:
        """Start a process, in place of any earlier one."""
        with self._lock:
            self._kill()
            if not self._retired:
                self._pool = loky.ProcessPoolExecutor(
                    1, initializer=_follow, initargs=[os.getpid()]
                )
                self._sent = None
                with _ctrl_c_blocked():
                    self._pool.submit(_load_ahead)

    def retire(self) -> None:
        with self._lock:
            self._retired = True
            self._kill()

    def _kill(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)  # and their children


@contextmanager
def _ctrl_c_blocked() -> Iterator[None]:
    """A process inherits the block, which covers its start-up until `_follow` takes over."""
    if os.name != "posix":
        yield
        return
    resource_tracker.ensure_running()  # its first start lifts the block
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


# The rest runs in the workers.

_kept: dict[str, Callable[..., Any]] = {}


def _load_ahead() -> None:
    import_module("sagrs.evaluation.function")  # and so numpy


def _keep(pickled: bytes | None) -> None:
    if pickled:
        _kept["function"] = pickle.loads(pickled)


def _call_kept(args: Any, kwargs: Any) -> Any:
    return _kept["function"](*args, **kwargs)


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when the parent ends, even by SIGKILL."""
    signal.signal(signal.SIGINT, lambda *_: None)  # unlike SIG_IGN, children do not inherit this
    if os.name == "posix":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
