"""Where calls run: here, in local processes, on a given executor or on a Dask cluster."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from sagrs.errors import InputError, require_count
from sagrs.evaluation.cluster import Cluster, connect
from sagrs.evaluation.pool import Inline, Workers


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
    require_count(workers=count)
    if executor is not None and time_limit is not None:
        raise InputError("only local workers can stop a function at a time limit")
    with ExitStack() as stack:
        if isinstance(executor, str):
            executor = stack.enter_context(connect(executor))
        if executor is not None:
            workers = _given_workers(executor, count)
        elif count in (None, 1) and time_limit is None:
            workers = Workers(Inline(), 1)
        else:
            from sagrs.evaluation.processes import Processes

            workers = stack.enter_context(closing(Processes(count or 1, time_limit)))
            workers.launch()
        try:
            yield workers
        finally:
            for future in workers.running:
                future.cancel()


def _given_workers(executor: Any, count: int | None) -> Workers:
    if isinstance(executor, Workers):
        return executor
    if hasattr(executor, "get_executor"):  # a Dask client
        return Cluster(executor, count)
    if not hasattr(executor, "submit"):
        raise InputError(
            f"executor must be an Executor, a Dask client or an address, not {executor!r}"
        )
    if not (count := count or getattr(executor, "_max_workers", None)):
        raise InputError("cannot tell how many workers the executor has; give `workers` too")
    return Workers(executor, count)
