"""Results go to stdout, and progress and notes to stderr. Users' text is never read as markup."""

import json
import logging
import math
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from itertools import zip_longest
from numbers import Real
from typing import Any

import click

MAX_FITTED_ROWS = 300  # fitting a table to the terminal takes nearly a millisecond a row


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
    """Print a table, with numbers aligned on the right. Into a pipe, no line is wrapped."""
    rows = list(rows)
    numeric = [all(isinstance(row[i], Real | None) for row in rows) for i in range(len(columns))]
    lines = [
        line
        for row in ([columns, *rows] if any(columns) else rows)
        for line in zip_longest(*(cell(value).split("\n") for value in row), fillvalue="")
    ]
    if title:
        click.secho(title, bold=True)
    if sys.stdout.isatty() and len(rows) <= MAX_FITTED_ROWS:
        _fit_to_terminal(lines, numeric, any(columns))
        return
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = zip(line, widths, numeric, strict=True)
        aligned = (
            text.rjust(width) if right else text.ljust(width) for text, width, right in cells
        )
        click.echo("  ".join(aligned).rstrip())


def print_facts(facts: Iterable[tuple[str, Any]]) -> None:
    """Print each label beside its value, unless that is None or empty."""
    print_table(["", ""], [fact for fact in facts if fact[1] not in (None, "")])


def _fit_to_terminal(lines: list[tuple[str, ...]], numeric: list[bool], headed: bool) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(box=None, pad_edge=False, show_header=False)
    for right in numeric:
        table.add_column(justify="right" if right else "left", overflow="fold")
    for number, line in enumerate(lines):
        table.add_row(*line, style="bold" if headed and number == 0 else None)
    Console(markup=False, emoji=False, highlight=False).print(table)


def note(message: str) -> None:
    """Print a line that is no part of the result."""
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
    """Send stdout to stderr, also that of child processes, which inherit the descriptor."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)
