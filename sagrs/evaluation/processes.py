"""Local worker processes that fail one at a time."""

import os
import pickle
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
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

    def submit(self, fn: Callable[..., Value], /, *args: Any, **kwargs: Any) -> Future[Value]:
        return self._threads.submit(self._call, fn, args, kwargs)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Stop every worker, whatever it is doing."""
        for worker in self._workers:
            worker.stop(for_good=True)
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
        self._pool = _new_pool()
        self._lock = threading.Lock()
        self._retired = False
        self._sent: object = None

    def call(self, function: Callable[..., Value], args: Any, kwargs: Any) -> Value:
        try:
            self._prepare(function)
        except TerminatedWorkerError:  # it died while idle, which is no trial's fault
            self.stop()
            self._prepare(function)
        future: Future[Value] = self._pool.submit(_call_kept, args, kwargs)
        if not wait([future], self._time_limit).done:
            loss = f"timeout: stopped after {self._time_limit:g} s"
        elif isinstance(future.exception(), TerminatedWorkerError):
            loss = "its worker process died"
        else:
            return future.result()
        self.stop()
        raise WorkerLost(loss)

    def _prepare(self, function: object) -> None:
        """Send a function and its data only once, and spend no time limit on imports."""
        self._pool.submit(
            _keep, None if function is self._sent else bytes(dumps(function))
        ).result()
        self._sent = function

    def stop(self, for_good: bool = False) -> None:
        """Kill the process and its children. The next call starts another."""
        with self._lock:
            self._pool.shutdown(kill_workers=True)
            self._retired |= for_good
            if not self._retired:
                self._pool, self._sent = _new_pool(), None


def _new_pool() -> Any:
    pool = loky.ProcessPoolExecutor(1, initializer=_follow, initargs=[os.getpid()])
    pool.submit(_keep, None)  # so that it starts now, while the engine loads
    return pool


# The rest runs in the workers.

_kept: dict[str, Callable[..., Any]] = {}


def _keep(pickled: bytes | None) -> None:
    if pickled:
        _kept["function"] = pickle.loads(pickled)


def _call_kept(args: Any, kwargs: Any) -> Any:
    return _kept["function"](*args, **kwargs)


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when the parent ends, even by SIGKILL."""
    signal.signal(signal.SIGINT, lambda *_: None)  # unlike SIG_IGN, children do not inherit this

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
