"""A table's column as settings or outputs: one cell for each row, or EMPTY."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sagrs.arrays import Array, Mask
from sagrs.errors import InputError
from sagrs.space import Space
from sagrs.space.parsing import cell_reader
from sagrs.tables import Table
from sagrs.tables.cells import is_missing, is_number, name_key
from sagrs.tables.spelling import matcher, read_number
from sagrs.trial import State

FAILURES = ("failed", "fail", "failure", "error", "nan")
STATES: dict[State, tuple[str, ...]] = {
    "complete": ("complete", "completed", "done", "ok", "success", "finished"),
    "pending": ("pending", "running", "waiting"),
    "failed": FAILURES,
    "stopped": ("stopped", "pruned", "earlystopped"),
    "retracted": ("retracted", "withdrawn", "cancelled", "canceled", "abandoned", "excluded"),
}
EMPTY = object()  # None may be an option of a choice

_TRUTHS = {"true": True, "false": False}
_CODE = re.compile(r"0\d+|\d{16,}")  # such as 007, which a number would not keep


@dataclass(frozen=True)
class Unreadable:
    """A cell that is no value in the present space. It may be one that was withdrawn."""

    text: str
    problem: str

    def spells(self, cell: Any) -> bool:
        """Whether the text stands for this value."""
        with suppress(InputError):
            return bool(matcher([cell])(self.text) == cell)
        return False


def of_variable(table: Table, space: Space, column: str, spelt: str) -> list[Any]:
    """The cells that `Space.flatten` has for a column, which the table calls `spelt`."""
    variable = space.variables[space.columns[column][0]]
    if (read := cell_reader(space, column, table.decimal_marks)) is None:
        numbers = table.numbers(spelt)
        largest = getattr(variable, "total", None) or getattr(variable, "high", math.inf)
        if table.unit(spelt) == "%" and largest <= 1:
            raise InputError(
                f"{table.name}: the column {spelt!r} is in per cent, but {column} goes up to "
                f"{largest:g}; write it as plain numbers"
            )
        return [EMPTY if math.isnan(cell) else cell for cell in numbers.tolist()]
    (codes, texts), meanings = table.codes(spelt), []
    for text in texts:
        try:
            meanings.append(read(text))
        except InputError as error:
            absent = not text or (variable.when is not None and is_missing(text))
            meanings.append(EMPTY if absent else Unreadable(text, str(error)))
    return [meanings[code] for code in codes.tolist()]


def state(text: str) -> State | None:
    """The state that a word stands for, if any."""
    word = name_key(text).removeprefix("trialstate.")
    return next((state for state, words in STATES.items() if word in words), None)


def failures(table: Table, column: str) -> Mask:
    """Which cells hold a word for a failure."""
    codes, texts = table.codes(column)
    return np.array([text.casefold() in FAILURES for text in texts], bool).take(codes)


def numbers_unless_failed(table: Table, column: str) -> Array:
    """A column's numbers, with NaN for a failure."""
    numbers, given = np.full(len(table), math.nan), ~failures(table, column)
    numbers[given] = _numbers(table, column, given)
    return numbers


def measured(table: Table, column: str, may_fail: bool) -> list[Any]:
    """The cells of an output that has a role. Anything but numbers or booleans is refused."""
    if {text.casefold() for text in table.codes(column)[1]} <= {"", *_TRUTHS}:
        return recorded(table, column)
    numbers = numbers_unless_failed(table, column) if may_fail else table.numbers(column)
    return [EMPTY if math.isnan(number) else number for number in numbers.tolist()]


def recorded(table: Table, column: str) -> list[Any]:
    """The cells of an output with no role: numbers and booleans where clear, or else text."""
    texts = table.text(column)
    cells: list[Any] = [_TRUTHS.get(text.casefold(), text) if text else EMPTY for text in texts]
    numeric = np.array([is_number(text) and not is_missing(text) for text in texts], bool)
    if numeric.any() and not any(map(_CODE.fullmatch, texts)):
        with suppress(InputError):  # 1,234 stays as it was typed
            numbers = _numbers(table, column, numeric).tolist()
            for index, number in zip(np.flatnonzero(numeric), numbers, strict=True):
                cells[index] = number
    return cells


def as_recorded(text: str) -> float | bool | str:
    """As `recorded`, for one typed word."""
    if is_number(text) and not is_missing(text) and not _CODE.fullmatch(text):
        with suppress(InputError):
            return read_number(text)
    return _TRUTHS.get(text.casefold(), text)


def lists(table: Table, column: str | None) -> Iterator[tuple[float, ...]]:
    """The numbers in each cell such as [0.5, 0.4]. With no column, each row has none."""
    for index, text in enumerate(table.text(column) if column else [""] * len(table)):
        try:
            yield tuple(map(float, re.findall(r"[^][()\s,]+", text)))
        except ValueError:
            raise table.error(index, column or "", f"{text!r} is not a list of numbers") from None


def _numbers(table: Table, column: str, rows: Mask) -> Array:
    if not rows.all():
        table = replace(table, cells={column: table.cells[column]})[rows]
    return table.numbers(column)
