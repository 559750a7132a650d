"""The table of a `Rows`, from a file or from Python, as named columns of plain cells."""

import math
import re
import reprlib
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date, time
from decimal import Decimal
from os import PathLike
from typing import Any

import numpy as np

from sagrs.errors import InputError
from sagrs.tables import read_table
from sagrs.tables.cells import is_number

_CODE = re.compile(r"0\d")  # such as 007, which stays text
_TOTALS = ("total", "totals", "grand total", "sum")


def read_columns(path: str | PathLike[str], features: Sequence[str] | None) -> dict[str, Any]:
    """A file's columns, each of whole numbers, of numbers or of text."""
    table = read_table(path)
    columns: dict[str, list[Any]] = {}
    for name in table.columns:
        texts = table.text(name)
        if texts and texts[-1].casefold().rstrip(":") in _TOTALS:
            raise table.error(len(texts) - 1, name, "every row is a candidate; remove the totals")
        # A stray word must not turn a column of measurements into names.
        numerals = [is_number(text) for text in texts if text]
        meant = (features is None or name in features) and 2 * sum(numerals) > len(numerals)
        if not (meant or table.is_numeric(name)) or any(map(_CODE.match, texts)):
            columns[name] = [text or None for text in texts]
            continue
        try:
            numbers = table.numbers(name).tolist()
        except InputError as error:
            raise InputError(
                f"{error}. If the column holds names, list the others in `features`."
            ) from None
        if infinite := [row for row, number in enumerate(numbers) if math.isinf(number)]:
            raise table.error(infinite[0], name, "a number must be finite")
        if all(math.isnan(number) or number.is_integer() for number in numbers):
            numbers = [  # from its text, a long id keeps the digits that a float would round
                number if math.isnan(number) else int(text if text.isdecimal() else number)
                for number, text in zip(numbers, texts, strict=True)
            ]
        columns[name] = numbers
    # A last row that has only its first cell is a footnote, unless most rows are like it.
    alone = [not any(rest) for _, *rest in zip(*map(table.text, table.columns), strict=True)]
    if alone and alone[-1] and 2 * sum(alone) < len(alone):
        problem = "every row is a candidate; remove this note, or fill in its row"
        raise table.error(len(alone) - 1, table.columns[0], problem)
    return columns


def as_columns(table: Any) -> dict[str, list[Any]]:
    """A DataFrame, dicts or a dict of columns, as named columns with None for an empty cell."""
    try:
        if not hasattr(table, "items"):
            rows = list(table)
            names = dict.fromkeys(name for row in rows for name in row)
            table = {name: [row.get(name) for row in rows] for name in names}
        pairs = [*_index_columns(table), *table.items()]
        columns = {str(name): _plain_cells(cells) for name, cells in pairs}
    except (TypeError, AttributeError):
        raise InputError(
            "give a CSV or .xlsx file, a DataFrame, a list of dicts or a dict of columns"
        ) from None
    if len(columns) < len(pairs):
        twice = Counter(str(name) for name, _ in pairs).most_common(1)[0][0]
        raise InputError(f"two columns are called {twice!r}")
    if len(set(map(len, columns.values()))) > 1:
        raise InputError("the table's columns differ in length")
    return columns


def _index_columns(table: Any) -> list[tuple[Any, Any]]:
    """The levels of a DataFrame's index, but for bare row numbers and any that is also a column."""
    if not hasattr(table, "reset_index"):
        return []
    index, columns = table.index, []
    for place, name in enumerate(index.names):
        level = index.get_level_values(place)
        if name is None and (index.nlevels > 1 or level.dtype.kind not in "iu"):
            name = f"level_{place}" if index.nlevels > 1 else "index"  # as pandas names them
        if name is not None and name not in table.columns:
            columns.append((name, list(map(_label, level))))
    return columns


def _label(label: Any) -> Any:
    """An index's label as a cell. One that is no plain value, such as a period, is its text."""
    try:
        return plain_cell(label)
    except InputError:
        return str(label)


def index_of_ids(table: Any) -> str | None:
    """The name of a DataFrame's index, if that is a whole number which differs in every row."""
    index = table.index if hasattr(table, "reset_index") else None
    if index is None or index.dtype.kind not in "iu" or not index.is_unique:
        return None
    return None if index.name is None or index.name in table.columns else str(index.name)


def plain_cell(cell: Any) -> Any:
    """A cell as JSON can hold it: a date is ISO text, and any kind of missing value is None."""
    cell = cell.item() if isinstance(cell, np.generic) else cell
    cell = float(cell) if isinstance(cell, Decimal) else cell  # as a database gives it
    if cell is None or isinstance(cell, str | int) or (type(cell) is float and math.isfinite(cell)):
        return cell
    if str(cell) in ("nan", "NaT", "<NA>"):
        return None
    if isinstance(cell, date | time):
        return cell.isoformat()
    raise InputError(f"a cell must be a finite number, text or a date, not {reprlib.repr(cell)}")


def _plain_cells(column: Any) -> list[Any]:
    if isinstance(column, str | Mapping):  # a dict of dicts could hold columns or rows
        raise InputError(f"a column must be a list of cells, not {reprlib.repr(column)}")
    if isinstance(column, np.ndarray) and column.dtype.kind == "M":
        column = column.astype("datetime64[us]")  # finer times would come out as integers
    cells = column.tolist() if hasattr(column, "tolist") else list(column)
    kinds = set(map(type, cells))
    if kinds <= {str, int, bool} or (kinds == {float} and all(map(math.isfinite, cells))):
        return cells
    return list(map(plain_cell, cells))
