"""Local worker processes that fail one at a time."""

import math
import os
import pickle
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from multiprocessing import active_children, resource_tracker
from multiprocessing.connection import Connection
from typing import Any

from loky.backend import get_context
from loky.backend import resource_tracker as loky_tracker
from loky.backend.reduction import dumps

from sagrs.evaluation.children import GRACE_SECONDS, Guard
from sagrs.evaluation.job import Interrupted, WorkerLost, was_told_to_stop
from sagrs.evaluation.pool import Workers

POLL_SECONDS = 0.1  # a dead worker's pipe stays open while a child of its own holds it


class Processes(Workers):
    """Separate loky processes, each of which a thread waits for.

    In loky's own pool, one death breaks every call, and a single call cannot be stopped.
    """

    def __init__(self, count: int, time_limit: float | None) -> None:
        super().__init__(ThreadPoolExecutor(count), count, survives_crashes=True)
        self._workers = [_Worker(time_limit) for _ in range(count)]
        self._idle = deque(self._workers)

    def launch(self) -> None:
        """Call this first. It returns at once, so the workers load while the caller does."""
        for worker in self._workers:
            worker.start()

    def start(self, function: Callable[[Any], Any], item: Any) -> None:
        super().start(partial(self._call, function), item)

    def close(self) -> None:
        """Stop every worker, whatever it is doing."""
        with self.executor, ThreadPoolExecutor(self.count) as stoppers:
            list(stoppers.map(_Worker.retire, self._workers))

    def _call(self, function: object, item: Any) -> Any:
        worker = self._idle.popleft()
        try:
            return worker.call(function, item)
        finally:
            self._idle.append(worker)


class _Worker:
    """One process, which is replaced when it dies or passes the time limit."""

    def __init__(self, time_limit: float | None) -> None:
        self._time_limit = time_limit or math.inf
        self._guard: Guard | None = None
        self._sent: object = None
        self._lock = threading.RLock()
        self._retired = self._answered = False

    def call(self, function: object, item: Any) -> Any:
        try:
            self._request(function, [], math.inf)  # so that imports spend none of the time limit
        except (WorkerLost, Interrupted):  # it died while idle, which is no trial's fault
            self._request(function, [], math.inf)
        return self._request(function, [item], self._time_limit)[0]

    def _request(self, function: object, items: list[Any], seconds: float) -> Any:
        """The function's value for each item. A process is sent a function and its data once."""
        message = _pickled((None if function is self._sent else function, items))
        deadline = time.monotonic() + seconds
        answer, self._answered = None, False
        with suppress(EOFError, OSError):
            self._pipe.send_bytes(message)
            while not self._pipe.poll(POLL_SECONDS) and self._process.is_alive():
                if time.monotonic() > deadline:
                    self.start()
                    raise WorkerLost(f"timeout: stopped after {seconds:g} s")
            answer = self._pipe.recv_bytes() if self._pipe.poll() else None
        if answer is None:
            self._process.join(1)
            status = self._process.exitcode
            self.start()
            loss = Interrupted if was_told_to_stop(status) else WorkerLost
            raise loss(f"its worker process died (exit status {status})")
        self._answered = True
        values, error = pickle.loads(answer)
        if error is not None:
            raise error
        self._sent = function
        return values

    def start(self) -> None:
        """Start a process, in place of any earlier one."""
        with self._lock:
            self._stop()
            if self._retired:
                return
            context = get_context("loky")
            self._pipe, theirs = context.Pipe()
            self._process = context.Process(target=_serve, args=[theirs])
            with theirs, _ctrl_c_blocked():
                self._process.start()
            self._guard = Guard(self._process.pid)
            self._sent = None

    def retire(self) -> None:
        with self._lock:
            self._retired = True
            if self._guard and self._answered:  # let it close its files, and any pools of its own
                with suppress(OSError):
                    self._pipe.send_bytes(b"")
                    self._process.join(GRACE_SECONDS)
            self._stop()

    def _stop(self) -> None:
        if self._guard:
            self._guard.stop()
            self._process.join()
            self._guard = None


def _pickled(message: object) -> bytes:
    """Bytes, where loky gives a view. Python 3.13 prints an error if a traceback holds the view."""
    return bytes(dumps(message))


@contextmanager
def _ctrl_c_blocked() -> Iterator[None]:
    """Block SIGINT. A new process inherits that, for its start-up until `_serve` takes over."""
    if os.name != "posix":
        yield
        return
    resource_tracker.ensure_running()  # its first start lifts the block
    loky_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(pipe: Connection) -> None:
    """In a worker, answer each request with values and an error. Ctrl-C is left to the parent."""
    signal.signal(signal.SIGINT, lambda *_: None)  # unlike SIG_IGN, children do not inherit this
    if os.name == "posix":
        os.setsid()  # by which the guard knows this worker's orphans
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    import_module("sagrs.evaluation.function")  # and so numpy, while the parent is still loading
    function: Any = None
    with suppress(EOFError, OSError):
        while message := pipe.recv_bytes():
            try:
                sent, items = pickle.loads(message)
                function = sent or function
                answer = _pickled(([function(item) for item in items], None))
            except BaseException as error:
                answer = _pickled((None, error))
            sys.stdout.flush()  # the worker may be killed in its next call
            pipe.send_bytes(answer)
    for child in active_children():  # such as joblib's idle workers, which an exit would wait for
        child.terminate()
