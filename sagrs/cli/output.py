"""Results go to stdout, and progress and notes to stderr. Users' text is never read as markup."""

import json
import logging
import math
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from numbers import Real
from typing import Any, Protocol

import click


def plain(value: Any) -> Any:
    """The value in JSON's own types. NaN and infinity, which JSON lacks, become null."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def print_json(value: Any) -> None:
    click.echo(json.dumps(plain(value), indent=2, default=str))


def cell(value: Any) -> str:
    """A value as it stands in a table."""
    if value is None:
        return ""
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def print_table(
    columns: Sequence[str], rows: Iterable[Sequence[Any]], title: str | None = None
) -> None:
    """Columns of numbers are aligned on the right. Into a pipe, no line is wrapped."""
    from rich.console import Console
    from rich.table import Table

    rows = list(rows)
    table = Table(box=None, pad_edge=False, show_header=any(columns))
    for index, name in enumerate(columns):
        numeric = all(isinstance(row[index], Real | None) for row in rows)
        table.add_column(name, justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(cell, row))
    if title:
        click.secho(title, bold=True)
    width = None if sys.stdout.isatty() else 100_000
    Console(markup=False, emoji=False, highlight=False, width=width).print(table)


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)  # a progress bar redirects sys.stderr above itself


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


@contextmanager
def logging_as_notes() -> Iterator[None]:
    """Show what the library logs, such as failed trials."""
    logger, handler = logging.getLogger("sagrs"), _Notes()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextmanager
def stdout_to_stderr() -> Iterator[None]:
    """Also for workers and other children, which inherit the descriptor."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)


class Update(Protocol):
    def __call__(self, done: int, status: str = "", total: int | None = None) -> None: ...


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Update]:
    """A bar on a terminal, and nothing elsewhere. Yields `update(done, status, total)`."""
    if not sys.stderr.isatty():
        yield lambda done, status="", total=None: None
        return

    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
        bars.TextColumn("{task.fields[status]}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task(description, total=total, status="")
        yield lambda done, status="", total=None: bar.update(
            task, completed=done, status=status, total=total
        )
