"""Local worker processes that fail one at a time."""

import math
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib import import_module
from multiprocessing import active_children, resource_tracker
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, TypeVar

from loky.backend import get_context
from loky.backend import resource_tracker as loky_tracker
from loky.backend.reduction import dumps

from sagrs.evaluation.children import GRACE_SECONDS, Guard
from sagrs.evaluation.job import Interrupted, WorkerLost, was_told_to_stop

Value = TypeVar("Value")

POLL_SECONDS = 0.1  # a dead worker's pipe stays open while a child of its own holds it


class Processes(Executor):
    """An executor of separate loky processes.

    In loky's own pool, one death breaks every call, and a single call cannot be stopped.
    """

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
    """One process, which is replaced when it dies or passes the time limit."""

    def __init__(self, time_limit: float | None) -> None:
        self._time_limit = time_limit or math.inf
        self._guard: Guard | None = None
        self._sent: object = None
        self._lock = threading.RLock()
        self._retired = self._answered = False

    def call(self, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        try:
            self._prepare(function)
        except (WorkerLost, Interrupted):  # it died while idle, which is no trial's fault
            self._prepare(function)
        return self._request((_call_function, args, kwargs), self._time_limit)

    def _prepare(self, function: object) -> None:
        """Send a function and its data only once, and spend no time limit on imports."""
        self._request((_set_function, None if function is self._sent else function), math.inf)
        self._sent = function

    def _request(self, call: tuple[Any, ...], seconds: float) -> Any:
        message, deadline = dumps(call), time.monotonic() + seconds
        answer, self._answered = None, False
        with suppress(EOFError, OSError):
            self._pipe.send_bytes(message)
            while not self._pipe.poll(POLL_SECONDS) and self._process.is_alive():
                if time.monotonic() > deadline:
                    self.start()
                    raise WorkerLost(f"timeout: stopped after {seconds:g} s")
            answer = self._pipe.recv_bytes() if self._pipe.poll() else None
        if answer is None:
            dead = self._process
            dead.join(1)
            status = dead.exitcode
            self.start()
            loss = Interrupted if was_told_to_stop(status) else WorkerLost
            raise loss(f"its worker process died (exit status {status})")
        self._answered = True
        value, error = pickle.loads(answer)
        if error is not None:
            raise error
        return value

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


# The rest runs in the workers.

_worker_state: dict[str, Callable[..., Any]] = {}


def _serve(pipe: Connection) -> None:
    """Answer each call with a value and an error. Ctrl-C is left to the parent."""
    signal.signal(signal.SIGINT, lambda *_: None)  # unlike SIG_IGN, children do not inherit this
    if os.name == "posix":
        os.setsid()  # by which the guard knows this worker's orphans
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    import_module("sagrs.evaluation.function")  # and so numpy, while the parent is still loading
    with suppress(EOFError, OSError):
        while message := pipe.recv_bytes():
            pipe.send_bytes(_answer(message))
    for child in active_children():  # such as joblib's idle workers, which an exit would wait for
        child.terminate()


def _answer(message: bytes) -> Any:
    try:
        function, *arguments = pickle.loads(message)
        return dumps((function(*arguments), None))
    except BaseException as error:
        return dumps((None, error))
    finally:
        sys.stdout.flush()  # the worker may be killed in its next call


def _set_function(function: Callable[..., Any] | None) -> None:
    if function is not None:
        _worker_state["function"] = function


def _call_function(args: Any, kwargs: Any) -> Any:
    return _worker_state["function"](*args, **kwargs)
