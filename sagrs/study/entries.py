"""What each row of a filled-in sheet, or of a file of earlier results, says."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np

from sagrs.errors import InputError
from sagrs.space import Space
from sagrs.space.text import matcher
from sagrs.study.sheets import heading
from sagrs.tables import read_table
from sagrs.tables.cells import name_key
from sagrs.trial import Outcome, as_outcome

FAILURES = ("failed", "fail", "failure", "error", "nan")
_EMPTY = object()


@dataclass(frozen=True)
class Entry:
    index: int  # in the table
    number: int | None
    cells: dict[str, Any]  # the setting by column, without the empty cells
    outcome: Outcome | None  # None while there is no result
    note: str


class Entries:
    """A table read for one space. With `numbered`, its trial numbers are those of this study."""

    def __init__(
        self, path: str | PathLike[str], space: Space, numbered: bool, value_column: str | None
    ):
        self._space = space
        values = (
            [value_column] if value_column else [heading(space, n) for n in ("value", "result")]
        )
        self.trial_column = heading(space, "trial")
        self.table = read_table(path, expect=[self.trial_column, *space.columns, *values])
        self._numbered = numbered
        if numbered and not self.table.find(self.trial_column):
            raise InputError(
                f"{path} has no column {self.trial_column!r}, so it is not a sheet from this "
                "study; import it instead"
            )
        try:
            self.value_column = self.table.require(*values)
        except InputError as error:
            remedy = "Name the one with the results: --value-column, or value_column in Python."
            raise InputError(f"{error}. {remedy}") from None

    def __iter__(self) -> Iterator[Entry]:
        columns = {column: self._setting(column) for column in self._found()}
        rows = zip(self._numbers(), self._outcomes(), self._text("note"), strict=True)
        for index, (number, outcome, note) in enumerate(rows):
            cells = {c: cells[index] for c, cells in columns.items() if cells[index] is not _EMPTY}
            yield Entry(index, number, cells, outcome, note)

    @contextmanager
    def blaming(self, entry: Entry, column: str) -> Iterator[None]:
        """Adds the file, the row and the column to any complaint."""
        try:
            yield
        except InputError as error:
            raise self.table.error(entry.index, column, str(error)) from None

    def _found(self) -> dict[str, str]:
        """The table's own heading for each column of the space that it has."""
        found = {}
        for column, (_, part) in self._space.columns.items():
            shared = [p for name, p in self._space.columns.values() if (p or name) == part]
            short = [part] if part and len(shared) == 1 else []  # "water" for "blend.water"
            if spelt := self.table.find(column, *short):
                found[column] = spelt
        return found

    def _text(self, name: str) -> list[str]:
        column = self.table.find(heading(self._space, name))
        return self.table.text(column) if column else [""] * len(self.table)

    def _setting(self, column: str) -> list[Any]:
        table, spelt = self.table, self._found()[column]
        values = self._space.listed(column)
        if values is None:
            return [_EMPTY if math.isnan(cell) else cell for cell in table.numbers(spelt).tolist()]
        match, (codes, texts) = matcher(values, table.decimal_marks), table.codes(spelt)
        meanings = []
        for code, text in enumerate(texts):
            try:
                meanings.append(match(text))
            except InputError as error:
                if text:
                    raise table.error(int(np.argmax(codes == code)), spelt, str(error)) from None
                meanings.append(_EMPTY)
        return [meanings[code] for code in codes.tolist()]

    def _numbers(self) -> list[int | None]:
        if not self._numbered:
            return [None] * len(self.table)
        numbers = self.table.numbers(self.trial_column).tolist()
        for index, number in enumerate(numbers):
            if not (math.isnan(number) or number.is_integer()):
                raise self.table.error(index, self.trial_column, f"there is no trial {number}")
        return [None if math.isnan(number) else int(number) for number in numbers]

    def _outcomes(self) -> Iterator[Outcome | None]:
        table = self.table
        failed = np.array([t.casefold() in FAILURES for t in table.text(self.value_column)], bool)
        values = np.full(len(table), math.nan)
        values[~failed] = table[~failed].numbers(self.value_column)
        rows = zip(
            values,
            failed,
            self._constraints(),
            self._text("state"),
            self._text("error"),
            strict=True,
        )
        for value, says_failed, limits, state, error in rows:
            if says_failed or (math.isnan(value) and state.casefold() == "failed"):
                yield Outcome(None, limits, error or "failed")
            else:
                yield None if math.isnan(value) else as_outcome(Outcome(value, limits))

    def _constraints(self) -> list[tuple[float, ...]]:
        table, taken = self.table, self._found().values()
        found = {
            int(match[1] or 1): table.numbers(column)
            for column in table.columns
            if (match := re.fullmatch(r"(?:sagrs)?constraint(\d{0,3})", name_key(column)))
            and column not in taken
        }
        rows = np.reshape([found[key] for key in sorted(found)], (len(found), len(table))).T
        return [() if all(map(math.isnan, row)) else tuple(row) for row in rows.tolist()]
