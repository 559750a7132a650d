"""One row of a table."""

import math
import re
import reprlib
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Array, Indices, Mask
from sagrs.errors import InputError, unknown
from sagrs.space.choices import as_operand
from sagrs.space.variable import Variable, objects
from sagrs.tables import read_table
from sagrs.tables.cells import is_number
from sagrs.trial import Parts

MOST_CATEGORIES = 30  # a text column with more different entries is taken for a name


class Rows(Variable):
    """One row of `table`. The objective gets a dict of its cells.

    `table` is a CSV file, a DataFrame, a list of dicts or a dict of columns. The search learns
    from the columns in `features`: by default the numbers, and text that sorts rows into groups.
    """

    def __init__(self, table: Any, *, features: Sequence[str] | None = None):
        self.table, self.features = table, features

    def prepare(self) -> None:
        if isinstance(self.table, str | PathLike):
            self.table = _read(self.table, self.features)
        columns = _columns(self.table)
        self.part_names = list(columns)
        rows = list(dict.fromkeys(zip(*columns.values(), strict=True)))
        if not rows:
            raise InputError("the table has no rows")
        self._rows = rows
        self._lookups: dict[tuple[str, ...], dict[tuple[Any, ...], list[int]]] = {}
        self.table = dict(zip(columns, map(list, zip(*rows, strict=True)), strict=True))
        if self.features is None:
            self.features = [name for name, cells in self.table.items() if _informs(cells)]
        blocks = list(map(self._feature, self.features))
        coordinates = np.column_stack([np.empty((len(rows), 0)), *blocks])
        coordinates = np.column_stack([coordinates, _twin_numbers(coordinates)])
        widths = np.ptp(coordinates, axis=0)
        self.widths = widths[widths > 0]
        owners = np.repeat(np.arange(len(blocks) + 1), [b[0].size for b in blocks] + [1])
        self._owners = owners[widths > 0]  # each coordinate's feature
        self._points: Array = (coordinates - coordinates.min(axis=0))[:, widths > 0] / self.widths
        self.size, self.dim = self._points.shape
        self.steps = np.array([1 / (len(np.unique(column)) - 1) for column in self._points.T])

    def groups(self) -> Indices:
        return np.unique(self._owners, return_inverse=True)[1]

    def categorical(self) -> Mask:
        return np.asarray(np.bincount(self._owners)[self._owners] > 1)

    def _feature(self, name: str) -> Array:
        if name not in self.table:
            raise unknown("column", name, self.table)
        cells = self.table[name]
        if _numeric(cells):
            numbers = np.array(cells, dtype=float)
            return np.where(np.isnan(numbers), np.nanmean(numbers), numbers)
        kinds, codes = np.unique([str(cell) for cell in cells], return_inverse=True)
        return np.eye(len(kinds))[codes]

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self._points)

    def _nearest(self, units: Array) -> Indices:
        return self._tree.query(units)[1] if self.dim else np.zeros(len(units), dtype=int)

    def _matches(self, cells: Mapping[str, Any]) -> list[int]:
        """The rows that have these cells."""
        names = tuple(cells)
        if names not in self._lookups:
            lookup = self._lookups[names] = {}
            for index, key in enumerate(zip(*(self.table[name] for name in names), strict=True)):
                lookup.setdefault(key, []).append(index)
        return self._lookups[names].get(tuple(cells.values()), [])

    def _row(self, index: int) -> Parts:
        return Parts(zip(self.part_names, self._rows[index], strict=True))

    def clean(self, value: Any) -> Parts:
        """The one row that has these cells. Any columns that identify it will do."""
        if not hasattr(value, "keys") or not set(value.keys()) <= set(self.table):
            raise InputError(f"give the row as a dict with some of: {', '.join(self.table)}")
        matches = self._matches({name: _cell(cell) for name, cell in value.items()})
        if len(matches) != 1:
            raise InputError(f"{len(matches) or 'no'} rows of the table match {dict(value)}")
        return self._row(matches[0])

    def revise(self, value: Any, change: Any) -> Parts:
        """Naming another row is enough; its other cells need not be given too."""
        try:
            return self.clean({**value, **change})
        except (InputError, TypeError):
            return self.clean(change)

    def listed(self, part: str | None) -> list[Any]:
        return list(dict.fromkeys(self.table[part]))

    def admits(self, value: Any) -> bool:
        return bool(self._matches(value))

    def encode(self, values: Sequence[Any]) -> Array:
        indices = np.array([max(self._matches(value), default=-1) for value in values], dtype=int)
        return np.where(indices[:, None] < 0, np.nan, self._points[indices])

    def decode(self, units: Array) -> NDArray[Any]:
        return objects([self._row(index) for index in self._nearest(units)])

    def snap(self, units: Array) -> Array:
        return self._points[self._nearest(units)]

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return self._points[rng.integers(len(self._points), size=count)]

    def enumerate(self) -> Array:
        return self._points

    @cached_property
    def _operands(self) -> dict[str | None, NDArray[Any]]:
        return {name: as_operand(cells) for name, cells in self.table.items()}

    def operand(self, units: Array, part: str | None) -> NDArray[Any]:
        return self._operands[part][self._nearest(units)]

    def describe(self) -> dict[str, Any]:
        return {"table": self.table, "features": self.features and list(self.features)}


def _read(path: str | PathLike[str], features: Sequence[str] | None) -> dict[str, Any]:
    """A CSV file's columns: whole numbers, numbers or text. Codes such as 007 stay text."""
    table = read_table(path)
    columns: dict[str, list[Any]] = {}
    for name in table.columns:
        texts = table.text(name)
        if texts and texts[-1].casefold() in ("total", "totals", "sum"):
            raise table.error(len(texts) - 1, name, "every row is a candidate; remove the totals")
        # A stray word or a currency sign must not turn a column of measurements into names.
        numerals = [is_number(text.strip("$€£¥% ")) for text in texts if text]
        meant = (features is None or name in features) and 2 * sum(numerals) > len(numerals)
        if not (meant or table.is_numeric(name)) or any(re.match(r"0\d", text) for text in texts):
            columns[name] = [text or None for text in texts]
            continue
        try:
            numbers = table.numbers(name).tolist()
        except InputError as error:
            raise InputError(
                f"{error}. If the column holds names, list the others in `features`."
            ) from None
        whole = all(math.isnan(number) or number.is_integer() for number in numbers)
        columns[name] = [int(n) if whole and not math.isnan(n) else n for n in numbers]
    return columns


def _columns(table: Any) -> dict[str, list[Any]]:
    """Any table as named columns of plain cells, with None for an empty one."""
    try:
        if not hasattr(table, "items"):
            names = dict.fromkeys(name for row in table for name in row)
            table = {name: [row.get(name) for row in table] for name in names}
        columns = {str(name): [_cell(cell) for cell in cells] for name, cells in table.items()}
    except (TypeError, AttributeError):
        raise InputError(
            "give a CSV file, a DataFrame, a list of dicts or a dict of columns"
        ) from None
    if len(set(map(len, columns.values()))) > 1:
        raise InputError("the table's columns differ in length")
    return columns


def _cell(cell: Any) -> Any:
    cell = cell.item() if isinstance(cell, np.generic) else cell
    if cell is None or isinstance(cell, str | int) or (type(cell) is float and math.isfinite(cell)):
        return cell
    if str(cell) in ("nan", "NaT", "<NA>"):
        return None
    if isinstance(cell, date):
        return cell.isoformat()
    raise InputError(f"a cell must be a finite number, text or a date, not {reprlib.repr(cell)}")


def _numeric(cells: Sequence[Any]) -> bool:
    kinds = set(map(type, cells)) - {type(None)}
    return bool(kinds) and kinds <= {int, float, bool}


def _informs(cells: Sequence[Any]) -> bool:
    return _numeric(cells) or len(set(cells)) <= min(MOST_CATEGORIES, len(cells) - 1)


def _twin_numbers(coordinates: Array) -> list[int]:
    """How many earlier rows have the same features. As a coordinate, it keeps them apart."""
    seen: Counter[bytes] = Counter()
    numbers = []
    for key in map(np.ndarray.tobytes, coordinates + 0.0):
        numbers.append(seen[key])
        seen[key] += 1
    return numbers
