"""Local worker processes that fail one at a time."""

import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from queue import SimpleQueue
from typing import Any, TypeVar

import loky
from loky.process_executor import TerminatedWorkerError

from sagrs.errors import EvaluationError

Value = TypeVar("Value")


class WorkerLost(EvaluationError):
    """The process that made a call died, or was stopped at the time limit."""


class Processes(Executor):
    """Each worker is a loky pool of one, since a death breaks every call in a pool."""

    def __init__(self, count: int, time_limit: float | None = None) -> None:
        self._time_limit = time_limit
        self._threads = ThreadPoolExecutor(count)
        self._pools = [_new_pool() for _ in range(count)]
        self._idle: SimpleQueue[int] = SimpleQueue()
        for slot in range(count):
            self._idle.put(slot)

    def submit(self, fn: Callable[..., Value], /, *args: Any, **kwargs: Any) -> Future[Value]:
        return self._threads.submit(self._call, fn, *args, **kwargs)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Stop every worker, whatever it is doing."""
        for pool in self._pools:
            pool.shutdown(kill_workers=True)
        self._threads.shutdown(wait, cancel_futures=True)

    def _call(self, fn: Callable[..., Value], /, *args: Any, **kwargs: Any) -> Value:
        slot = self._idle.get()
        try:
            future: Future[Value] = self._pools[slot].submit(fn, *args, **kwargs)
            if not wait([future], self._time_limit).done:
                loss = f"timeout: stopped after {self._time_limit:g} s"
            elif isinstance(future.exception(), TerminatedWorkerError):
                loss = "its worker process died"
            else:
                return future.result()
            self._pools[slot].shutdown(kill_workers=True)
            self._pools[slot] = _new_pool()
            raise WorkerLost(loss)
        finally:
            self._idle.put(slot)


def _new_pool() -> Any:
    return loky.ProcessPoolExecutor(1, initializer=_follow, initargs=[os.getpid()])


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when the parent ends, even by SIGKILL."""
    signal.signal(signal.SIGINT, lambda *_: None)  # unlike SIG_IGN, children do not inherit this

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
