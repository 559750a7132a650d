"""A table that has been read: columns by name, and errors that say where."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Array, Indices, Mask
from sagrs.errors import InputError
from sagrs.tables.cells import BadCell, is_number, name_key, parse_numbers, unit_of


@dataclass(frozen=True)
class Coded:
    """A column as its distinct texts and a code for each row, so each text is parsed once."""

    codes: NDArray[np.signedinteger]
    texts: list[str]

    def __getitem__(self, rows: Mask) -> Self:
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self.texts)) > 0
        renumbered = (np.cumsum(used) - 1).astype(np.int32)
        return type(self)(renumbered[codes], [self.texts[code] for code in np.flatnonzero(used)])


@dataclass(frozen=True, repr=False)
class Table:
    """A table's columns, to be read as text, numbers or times.

    Column names are matched exactly, or else whatever their case, spaces and underscores.
    """

    name: str
    rows: Indices  # each row's number, as a spreadsheet shows it
    cells: dict[str, Coded | Array]
    decimal_marks: set[str]  # those usual in this file

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"<Table {self.name}: {len(self)} rows of {', '.join(self.cells)}>"

    def __getitem__(self, rows: Mask) -> Self:
        cells = {name: column[rows] for name, column in self.cells.items()}
        return replace(self, rows=self.rows[rows], cells=cells)

    @property
    def columns(self) -> list[str]:
        return list(self.cells)

    def find(self, *names: str) -> str | None:
        """The column with the first of these names that the table has, as the file spells it."""
        for name in names:
            if name in self.cells:
                return name
            found = [column for column in self.cells if name_key(column) == name_key(name)]
            if len(found) > 1:
                raise InputError(
                    f"{self.name}: both {found[0]!r} and {found[1]!r} could be the column "
                    f"{name!r}; rename one"
                )
            if found:
                return found[0]
        return None

    def require(self, *names: str) -> str:
        """As `find`, but it is an error if there is no such column."""
        if (column := self.find(*names)) is None:
            raise InputError(
                f"{self.name} has no column {' or '.join(map(repr, names))}; "
                f"its columns are {', '.join(map(repr, self.cells))}"
            )
        return column

    def blanked(self, column: str, is_blank: Callable[[str], bool]) -> Self:
        """One column as a table, in which the cells that pass a test are empty."""
        codes, texts = self.codes(column)
        kept = ["" if is_blank(text) else text for text in texts]
        return replace(self, cells={self.require(column): Coded(codes, kept)})

    def codes(self, column: str) -> tuple[NDArray[np.signedinteger], list[str]]:
        """For each row, an index into the column's distinct texts; and those texts."""
        cells = self.cells[self.require(column)]
        if isinstance(cells, Coded):
            return cells.codes, cells.texts
        values, codes = np.unique(cells, return_inverse=True)
        return codes, ["" if np.isnan(value) else f"{value:.15g}" for value in values]

    def text(self, column: str) -> list[str]:
        """The cells as typed, without the spaces around them."""
        codes, texts = self.codes(column)
        return [texts[code] for code in codes.tolist()]

    def numbers(self, column: str) -> Array:
        """The cells as numbers, with NaN for an empty cell or n/a."""
        return self._parse(column, lambda texts: parse_numbers(texts, self.decimal_marks))

    def unit(self, column: str) -> str:
        """The percent or currency sign that `numbers` takes off, if there is one."""
        return next(filter(None, map(unit_of, self.codes(column)[1])), "")

    def is_numeric(self, column: str) -> bool:
        """Whether every cell is a number or missing. `numbers` may still find one ambiguous."""
        cells = self.cells[self.require(column)]
        return not isinstance(cells, Coded) or all(map(is_number, cells.texts))

    def times(self, column: str) -> Array:
        """Seconds since 1970, and NaN for an empty cell."""
        from sagrs.tables.dates import numbers_as_times, parse_times

        if self.is_numeric(column):
            return numbers_as_times(self.numbers(column))
        return self._parse(column, parse_times)

    def error(self, index: int, column: str, problem: str) -> InputError:
        """An error that names the file, the row and the column of a cell."""
        column = self.find(column) or column
        return InputError(f"{self.name}, row {self.rows[index]}, column {column!r}: {problem}")

    def _parse(self, column: str, parse: Callable[[Sequence[str]], Array]) -> Array:
        cells = self.cells[self.require(column)]
        if not isinstance(cells, Coded):
            return cells
        try:
            return parse(cells.texts).take(cells.codes)
        except BadCell as bad:
            index = int(np.argmax(cells.codes == cells.texts.index(bad.text)))
            raise self.error(index, column, str(bad)) from None
