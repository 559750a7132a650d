"""What each row of a filled-in sheet, or of a file of earlier results, says."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np

from sagrs.errors import InputError
from sagrs.results.outputs import Outputs, numbered_constraints
from sagrs.results.trial import Setting
from sagrs.space import Space
from sagrs.space.parsing import nested
from sagrs.study import cells
from sagrs.study.cells import RowState
from sagrs.study.headings import Headings
from sagrs.study.record import Record
from sagrs.tables import read_table
from sagrs.tables.cells import is_missing


@dataclass(frozen=True)
class Entry:
    """One row, without its empty cells."""

    index: int  # in the table
    number: int | None
    cells: dict[str, Any]  # the setting, by column
    outputs: dict[str, Any]
    state: RowState | None
    says_failed: bool  # in place of an objective's value
    error: str
    curve: tuple[float, ...]
    note: str


def read_settings(path: str | PathLike[str], space: Space) -> list[Setting]:
    """The setting in each row of a table. Its other columns are not read."""
    entries = Entries(path, Record(space, Outputs()), numbered=False, settings_only=True)
    return [entries.setting(index, row) for index, row in enumerate(entries.variable_cells())]


def _rows(columns: dict[str, list[Any]], count: int) -> list[dict[str, Any]]:
    """Columns of cells as rows, without the empty cells."""
    return [
        {name: each[index] for name, each in columns.items() if each[index] is not cells.EMPTY}
        for index in range(count)
    ]


class Entries:
    """The rows of a table, read for one study. With `numbered`, they have its trial numbers."""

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
        results = [value_column] if value_column else [*record.required, "result"]
        self.table = read_table(path, expect=["trial", *variables, *results])
        self.headings = Headings(self.table, record)
        if settings_only:
            self.headings.find_variables()
        else:
            self.headings.find_all(numbered, value_column)

    def __iter__(self) -> Iterator[Entry]:
        table, scored = self.table, self._record.scored
        failed = np.zeros(len(table), dtype=bool)
        for name in scored:
            for column in self._columns(name)[:1]:
                failed |= cells.failures(table, column)
        errors = self._text("error")
        if "error" in self.headings.recorded:
            errors = table.text(self.headings.outputs["error"])
        rows = zip(
            self._numbers(),
            self.variable_cells(),
            self._outputs(),
            self._states(),
            failed.tolist(),
            errors,
            cells.lists(table, self.headings.own.get("curve")),
            self._text("note"),
            strict=True,
        )
        return (Entry(index, *row) for index, row in enumerate(rows))

    def variable_cells(self) -> list[dict[str, Any]]:
        """Each row's cells for the variables, as `Space.flatten` has them."""
        table, found = self.table, self.headings.variables.items()
        columns = {
            c: cells.of_variable(table, self._record.space, c, heading) for c, heading in found
        }
        return _rows(columns, len(table))

    @contextmanager
    def errors_at(self, entry: Entry, name: str) -> Iterator[None]:
        """Adds the file, the row and the column of this name to any InputError."""
        try:
            yield
        except InputError as error:
            headings = self.headings.own | self.headings.variables
            column = next(iter(self._columns(name)), headings.get(name, name))
            raise self.table.error(entry.index, column, str(error)) from None

    @contextmanager
    def errors_in_setting(self, index: int) -> Iterator[None]:
        """As `errors_at`, at the column of the variable that the error names."""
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

    def setting(self, index: int, row: dict[str, Any]) -> Setting:
        """The setting of a row that gives every variable."""
        values = self.by_variable(index, row)
        with self.errors_in_setting(index):
            return self._record.space.clean(values)

    def by_variable(self, index: int, row: dict[str, Any]) -> dict[str, Any]:
        """The values that a row's cells give to the variables."""
        for column, cell in row.items():
            if isinstance(cell, cells.Unreadable):
                raise self.table.error(index, self.headings.variables[column], cell.problem)
        return nested(self._record.space, row)

    def _columns(self, output: str) -> list[str]:
        """The headings of an output: one, several for a vector, or none."""
        single = self.headings.outputs.get(output)
        return [single] if single else self.headings.vectors.get(output, [])

    def _text(self, name: str) -> list[str]:
        column = self.headings.own.get(name)
        return self.table.text(column) if column else [""] * len(self.table)

    def _numbers(self) -> list[int | None]:
        if not self.numbered:
            return [None] * len(self.table)
        column = self.headings.own["trial"]
        numbers = self.table.numbers(column).tolist()
        for index, number in enumerate(numbers):
            if not (math.isnan(number) or number.is_integer()):
                raise self.table.error(index, column, f"there is no trial {number}")
        return [None if math.isnan(number) else int(number) for number in numbers]

    def _states(self) -> Iterator[RowState | None]:
        for index, text in enumerate(self._text("state")):
            if (state := cells.state(text)) is None and not is_missing(text):
                raise self.table.error(
                    index,
                    self.headings.own["state"],
                    f"{text!r} is none of {', '.join(cells.STATES)}; write one of those, or rename "
                    "the column to have it only recorded",
                )
            yield state

    def _outputs(self) -> list[dict[str, Any]]:
        table, headings, record, columns = self.table, self.headings, self._record, {}
        for name, column in headings.outputs.items():
            columns[name] = cells.of_output(table, record, name, column)
        in_per_cent = {
            name: columns[name]
            for name, column in headings.outputs.items()
            if record.has_role(name) and table.unit(column) == "%"
        }
        if doubt := cells.per_cent_doubt(record.outputs, record.trials.values(), in_per_cent):
            raise InputError(
                f"{table.name}: the column {headings.outputs[doubt[0]]!r} is in per cent, but "
                f"{doubt[1]}; write it as plain numbers"
            )
        for name, parts in headings.vectors.items():
            columns[name] = cells.of_vector(table, parts)
        rows = _rows(columns, len(self.table))
        for row, limits in zip(rows, cells.lists(table, headings.constraint_list), strict=True):
            row |= numbered_constraints(limits)
        return rows
