"""What each row of a filled-in sheet, or of a file of earlier results, says."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np

from sagrs.arrays import Array, Mask
from sagrs.errors import InputError
from sagrs.outputs import Outputs
from sagrs.space import Space
from sagrs.space.text import cell_reader, nested, read_number
from sagrs.study.headings import Headings
from sagrs.study.record import Record
from sagrs.tables import Table, read_table
from sagrs.tables.cells import is_missing, is_number, name_key
from sagrs.trial import Setting, State

FAILURES = ("failed", "fail", "failure", "error", "nan")
_STATES: dict[State, tuple[str, ...]] = {
    "complete": ("complete", "completed", "done", "ok", "success", "finished"),
    "pending": ("pending", "running", "waiting"),
    "failed": FAILURES,
    "stopped": ("stopped", "pruned", "earlystopped"),
    "retracted": ("retracted", "withdrawn", "cancelled", "canceled", "abandoned", "excluded"),
}
_TRUTHS = {"true": True, "false": False}
_CODE = re.compile(r"0\d+|\d{16,}")  # such as 007, which a number would not keep
_EMPTY = object()


@dataclass(frozen=True)
class Entry:
    """One row, without its empty cells."""

    index: int  # in the table
    number: int | None
    cells: dict[str, Any]  # the setting, by column
    outputs: dict[str, Any]
    state: State | None
    says_failed: bool  # in place of an objective's value
    error: str
    curve: tuple[float, ...]
    note: str


def read_settings(path: str | PathLike[str], space: Space) -> list[Setting]:
    """The setting in each row of a table. Its other columns are not read."""
    entries = Entries(path, Record(space, Outputs()), numbered=False, settings_only=True)
    return [entries.setting(index, cells) for index, cells in enumerate(entries.cells())]


def as_recorded(text: str) -> float | bool | str:
    """A typed output that has no role: a number or a truth where that is plain, else the text."""
    if is_number(text) and not is_missing(text) and not _CODE.fullmatch(text):
        with suppress(InputError):
            return read_number(text)
    return _TRUTHS.get(text.casefold(), text)


def _rows(columns: dict[str, list[Any]], count: int) -> list[dict[str, Any]]:
    return [
        {name: cells[index] for name, cells in columns.items() if cells[index] is not _EMPTY}
        for index in range(count)
    ]


def _setting_cells(table: Table, space: Space, column: str, spelt: str) -> list[Any]:
    if (read := cell_reader(space, column, table.decimal_marks)) is None:
        numbers, variable = table.numbers(spelt), space.variables[space.columns[column][0]]
        largest = getattr(variable, "total", None) or getattr(variable, "high", math.inf)
        if table.unit(spelt) == "%" and largest <= 1:
            raise InputError(
                f"{table.name}: the column {spelt!r} is in per cent, but {column} goes up to "
                f"{largest:g}; write it as plain numbers"
            )
        return [_EMPTY if math.isnan(cell) else cell for cell in numbers.tolist()]
    (codes, texts), meanings = table.codes(spelt), []
    for code, text in enumerate(texts):
        try:
            meanings.append(read(text))
        except InputError as error:
            if text:
                raise table.error(int(np.argmax(codes == code)), spelt, str(error)) from None
            meanings.append(_EMPTY)
    return [meanings[code] for code in codes.tolist()]


class Entries:
    """A table read for one study. With `numbered`, its trial numbers are those of this study."""

    def __init__(
        self,
        path: str | PathLike[str],
        record: Record,
        numbered: bool,
        value_column: str | None = None,
        settings_only: bool = False,
    ):
        self._record, self.numbered = record, numbered
        variables = [*record.space.columns, *(f"params_{c}" for c in record.space.columns)]
        results = [value_column] if value_column else [*record.lacking({}), "result"]
        self.table = read_table(path, expect=["trial", *variables, *results])
        self.headings = Headings(self.table, record)
        if settings_only:
            self.headings.find_variables()
        else:
            self.headings.find_all(numbered, value_column)

    def __iter__(self) -> Iterator[Entry]:
        table, scored = self.table, self._record.outputs.scored
        failed = np.zeros(len(table), dtype=bool)
        for name in scored:
            for column in self._columns(name)[:1]:
                failed |= self._says_failed(column)
        errors = self._text("error")
        if "error" in self.headings.recorded:
            errors = table.text(self.headings.outputs["error"])
        rows = zip(
            self._numbers(),
            self.cells(),
            self._outputs(),
            self._states(),
            failed.tolist(),
            errors,
            self._lists(self.headings.own.get("curve")),
            self._text("note"),
            strict=True,
        )
        return (Entry(index, *row) for index, row in enumerate(rows))

    def cells(self) -> list[dict[str, Any]]:
        """Each row's cells for the variables, as `Space.flatten` has them."""
        table, found = self.table, self.headings.variables.items()
        columns = {c: _setting_cells(table, self._record.space, c, spelt) for c, spelt in found}
        return _rows(columns, len(table))

    @contextmanager
    def blaming(self, entry: Entry, name: str) -> Iterator[None]:
        """Adds the file, the row and the column for this name to any complaint."""
        try:
            yield
        except InputError as error:
            spellings = self.headings.own | self.headings.variables
            column = next(iter(self._columns(name)), spellings.get(name, name))
            raise self.table.error(entry.index, column, str(error)) from None

    @contextmanager
    def blaming_variable(self, index: int) -> Iterator[None]:
        """As `blaming`, for the variable that a complaint of the space names."""
        space = self._record.space
        try:
            yield
        except InputError as error:
            name = next((n for n in space.names if str(error).startswith(f"variable {n!r}: ")), "")
            if name in space.columns and name not in self.headings.variables:
                self.table.require(name)
            problem = str(error).removeprefix(f"variable {name!r}: ")
            raise self.table.error(
                index, self.headings.variables.get(name, name), problem
            ) from None

    def setting(self, index: int, cells: dict[str, Any]) -> Setting:
        """The setting of a row that spells it out whole."""
        with self.blaming_variable(index):
            return self._record.space.clean(nested(self._record.space, cells))

    def _columns(self, output: str) -> list[str]:
        single = self.headings.outputs.get(output)
        return [single] if single else self.headings.vectors.get(output, [])

    def _text(self, name: str) -> list[str]:
        column = self.headings.own.get(name)
        return self.table.text(column) if column else [""] * len(self.table)

    def _says_failed(self, column: str) -> Mask:
        codes, texts = self.table.codes(column)
        return np.array([text.casefold() in FAILURES for text in texts], bool)[codes]

    def _numbers(self) -> list[int | None]:
        if not self.numbered:
            return [None] * len(self.table)
        column = self.headings.own["trial"]
        numbers = self.table.numbers(column).tolist()
        for index, number in enumerate(numbers):
            if not (math.isnan(number) or number.is_integer()):
                raise self.table.error(index, column, f"there is no trial {number}")
        return [None if math.isnan(number) else int(number) for number in numbers]

    def _states(self) -> Iterator[State | None]:
        meanings = {word: state for state, words in _STATES.items() for word in words}
        for index, text in enumerate(self._text("state")):
            word = name_key(text).removeprefix("trialstate.")
            if not is_missing(text) and word not in meanings:
                raise self.table.error(
                    index,
                    self.headings.own["state"],
                    f"{text!r} is none of {', '.join(_STATES)}; write one of those, or rename "
                    "the column to have it only recorded",
                )
            yield meanings.get(word)

    def _outputs(self) -> list[dict[str, Any]]:
        headings, counted = self.headings, self._record.counts
        columns = {
            name: self._measurements(column, name) if counted(name) else self._anything(column)
            for name, column in headings.outputs.items()
        }
        for name, parts in headings.vectors.items():
            cells = np.transpose([self._numbers_unless_failed(part) for part in parts])
            columns[name] = [_EMPTY if np.isnan(row).all() else row for row in cells]
        rows = _rows(columns, len(self.table))
        for row, limits in zip(rows, self._lists(headings.constraint_list), strict=True):
            row |= {f"constraint {i}": limit for i, limit in enumerate(limits, 1)}
        return rows

    def _part(self, column: str, rows: Mask) -> Table:
        if rows.all():
            return self.table
        return replace(self.table, cells={column: self.table.cells[column]})[rows]

    def _numbers_unless_failed(self, column: str) -> Array:
        numbers, failed = np.full(len(self.table), math.nan), self._says_failed(column)
        numbers[~failed] = self._part(column, ~failed).numbers(column)
        return numbers

    def _measurements(self, column: str, name: str) -> list[Any]:
        """The cells of an output that has a role, all of which must be numbers."""
        if {text.casefold() for text in self.table.codes(column)[1]} <= {"", *_TRUTHS}:
            return self._anything(column)
        scored = name in self._record.outputs.scored
        numbers = self._numbers_unless_failed(column) if scored else self.table.numbers(column)
        return [_EMPTY if math.isnan(number) else number for number in numbers.tolist()]

    def _anything(self, column: str) -> list[Any]:
        """The cells of an output that is only recorded: numbers where that is plain, else text."""
        texts = self.table.text(column)
        cells: list[Any] = [_TRUTHS.get(t.casefold(), t) if t else _EMPTY for t in texts]
        numeric = np.array([is_number(text) and not is_missing(text) for text in texts], bool)
        if numeric.any() and not any(map(_CODE.fullmatch, texts)):
            with suppress(InputError):  # 1,234 stays as it was typed
                numbers = self._part(column, numeric).numbers(column).tolist()
                for index, number in zip(np.flatnonzero(numeric), numbers, strict=True):
                    cells[index] = number
        return cells

    def _lists(self, column: str | None) -> Iterator[tuple[float, ...]]:
        """Cells such as [0.5, 0.4], as a program writes them."""
        for index, text in enumerate(self.table.text(column) if column else [""] * len(self.table)):
            try:
                yield tuple(map(float, re.findall(r"[^][()\s,]+", text)))
            except ValueError:
                problem = f"{text!r} is not a list of numbers"
                raise self.table.error(index, column or "", problem) from None
