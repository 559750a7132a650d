"""The progress bar of every long job, in a terminal or a notebook."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TypeAlias

Update: TypeAlias = Callable[..., None]  # takes `done`, and perhaps `status` and `total`

_ONE_BAR = threading.Lock()  # a job within another, or beside it, would draw over its bar


def is_watched() -> bool:
    """Whether a person would see a bar: this is a notebook, or the main process of a terminal."""
    workers = sys.modules.get("multiprocessing")
    if workers and workers.parent_process():
        return False
    return _in_notebook() or bool(sys.stderr and sys.stderr.isatty())


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")


@contextmanager
def progress_bar(
    description: str, total: int | None = None, shown: bool | None = None
) -> Iterator[Update]:
    """Yields the function that moves a bar. By default it is `shown` only if `is_watched`."""
    if not (is_watched() if shown is None else shown) or not _ONE_BAR.acquire(blocking=False):
        yield lambda done, status="", total=None: None
        return
    try:
        with _drawn(description, total) as update:
            yield update
    finally:
        _ONE_BAR.release()


@contextmanager
def _drawn(description: str, total: int | None) -> Iterator[Update]:
    from rich import progress as bars
    from rich.console import Console

    verbatim = {"markup": False, "emoji": False, "highlight": False}  # the job prints through it
    bar = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(20),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
        bars.TextColumn("{task.fields[status]}", markup=False),
        console=Console(stderr=True, force_terminal=True, **verbatim),  # type: ignore[arg-type]
        auto_refresh=False,  # which would wipe out the prompt of `input` or of a debugger
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=_in_notebook(),  # where rich's own display needs ipywidgets
    )
    task = bar.add_task(description, total=total, status="")
    display = sys.modules["IPython.display"].display if bar.disable else None
    cell = display and display(bar.make_tasks_table(bar.tasks), display_id=True)

    def update(done: int, status: str = "", total: int | None = None) -> None:
        bar.update(task, completed=done, status=status, total=total, refresh=True)
        if cell:
            cell.update(bar.make_tasks_table(bar.tasks))

    with nullcontext() if cell else bar:
        if not cell:
            bar.console.show_cursor()  # a process that is killed could not bring it back
        yield update
