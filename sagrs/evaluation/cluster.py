"""Workers on a Dask cluster, which may lose them, or its scheduler."""

import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import contextmanager
from typing import Any

from sagrs.errors import EvaluationError, InputError
from sagrs.evaluation.pool import Workers

logger = logging.getLogger(__name__)

CONNECT_SECONDS = 10
CHECK_SECONDS = 3.0  # of silence, before the scheduler is asked whether it has workers
RESTART_SECONDS = 30.0  # for a cluster that has lost every worker to get one back


class Cluster(Workers):
    """A Dask client's workers. Waiting ends in an EvaluationError if they can never answer."""

    def __init__(self, client: Any, count: int | None) -> None:
        if client.scheduler is None:
            raise InputError("the Dask client is closed")
        self._client, self._name = client, f"the Dask scheduler at {client.scheduler.address}"
        threads = self._threads()
        if not (count or threads):
            raise InputError(f"{self._name} has no workers; give `workers` to wait for some")
        executor = client.get_executor(pure=False)  # or equal calls would share one result
        in_process = client.scheduler.address.startswith("inproc:")
        super().__init__(executor, count or threads, survives_crashes=not in_process)
        self._had_workers = threads > 0

    def start(self, function: Callable[[Any], Any], item: Any) -> None:
        self._require_scheduler()
        super().start(function, item)

    def wait(self) -> None:
        empty_since = None
        while not (done := wait(self.running, CHECK_SECONDS, FIRST_COMPLETED).done):
            if self._threads():
                self._had_workers, empty_since = True, None
            elif empty_since is None:
                empty_since = time.monotonic()
                logger.warning("Waiting, since %s has no workers.", self._name)
            elif self._had_workers and time.monotonic() - empty_since > RESTART_SECONDS:
                raise EvaluationError(f"{self._name} has lost every worker")
        self._had_workers = True
        if any(future.cancelled() for future in done):
            raise EvaluationError(f"{self._name} has gone, or has cancelled the work")

    def _threads(self) -> int:
        self._require_scheduler()
        try:
            return sum(self._client.nthreads().values())
        except OSError as error:
            raise EvaluationError(f"{self._name} has gone: {error}") from error

    def _require_scheduler(self) -> None:
        if self._client.status != "running":
            raise EvaluationError(f"{self._name} has gone")


def killed_its_worker(error: BaseException) -> bool:
    """Whether Dask gave up on a call. It does so for all that were on the dying worker."""
    return type(error).__name__ == "KilledWorker"  # by name, since Dask is optional


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A Dask client of the scheduler at this address."""
    try:
        from distributed import Client
        from distributed.comm.addressing import resolve_address
    except ImportError as error:
        raise InputError("a scheduler needs Dask: install sagrs with its `dask` extra") from error
    try:
        resolve_address(address)  # a client that fails on this hangs at exit
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    try:
        yield client
    finally:  # a client that has lost its scheduler would log a traceback
        dask_log = logging.getLogger("distributed.client")
        dask_log.addFilter(nothing := lambda record: False)
        client.close()  # type: ignore[no-untyped-call]
        dask_log.removeFilter(nothing)
