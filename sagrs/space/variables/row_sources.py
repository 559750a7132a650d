"""A user's table of candidates, in any form, as named columns of plain cells."""

import math
import re
import reprlib
from collections.abc import Sequence
from datetime import date, time
from os import PathLike
from typing import Any

import numpy as np

from sagrs.errors import InputError
from sagrs.tables import Table, read_table
from sagrs.tables.cells import is_number


def read_columns(path: str | PathLike[str], features: Sequence[str] | None) -> dict[str, Any]:
    """A file's columns: whole numbers, numbers or text. Codes such as 007 stay text."""
    table = read_table(path)
    columns: dict[str, list[Any]] = {}
    for name in table.columns:
        texts = table.text(name)
        if texts and texts[-1].casefold().rstrip(":") in ("total", "totals", "grand total", "sum"):
            raise table.error(len(texts) - 1, name, "every row is a candidate; remove the totals")
        # A stray word must not turn a column of measurements into names.
        numerals = [is_number(text) for text in texts if text]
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
        if infinite := [row for row, number in enumerate(numbers) if math.isinf(number)]:
            raise table.error(infinite[0], name, "a number must be finite")
        whole = all(math.isnan(number) or number.is_integer() for number in numbers)
        columns[name] = [int(n) if whole and not math.isnan(n) else n for n in numbers]
    _refuse_footnote(table, [table.text(name) for name in table.columns])
    return columns


def _refuse_footnote(table: Table, texts: Sequence[Sequence[str]]) -> None:
    """A last line with nothing beside it would be a candidate, with each column's mean."""
    alone = [not any(rest) for _, *rest in zip(*texts, strict=True)]
    if alone and alone[-1] and 2 * sum(alone) < len(alone):
        problem = "every row is a candidate; remove this note, or fill in its row"
        raise table.error(len(alone) - 1, table.columns[0], problem)


def as_columns(table: Any) -> dict[str, list[Any]]:
    """Any table as named columns of plain cells, with None for an empty one."""
    try:
        if not hasattr(table, "items"):
            names = dict.fromkeys(name for row in table for name in row)
            table = {name: [row.get(name) for row in table] for name in names}
        columns = {str(name): _plain_cells(cells) for name, cells in table.items()}
    except (TypeError, AttributeError):
        raise InputError(
            "give a CSV or .xlsx file, a DataFrame, a list of dicts or a dict of columns"
        ) from None
    if len(set(map(len, columns.values()))) > 1:
        raise InputError("the table's columns differ in length")
    return columns


def plain_cell(cell: Any) -> Any:
    cell = cell.item() if isinstance(cell, np.generic) else cell
    if cell is None or isinstance(cell, str | int) or (type(cell) is float and math.isfinite(cell)):
        return cell
    if str(cell) in ("nan", "NaT", "<NA>"):
        return None
    if isinstance(cell, date | time):
        return cell.isoformat()
    raise InputError(f"a cell must be a finite number, text or a date, not {reprlib.repr(cell)}")


def _plain_cells(column: Any) -> list[Any]:
    if isinstance(column, np.ndarray) and column.dtype.kind == "M":
        column = column.astype("datetime64[us]")  # finer times would come out as integers
    cells = column.tolist() if hasattr(column, "tolist") else list(column)
    kinds = set(map(type, cells))
    if kinds <= {str, int, bool} or (kinds == {float} and all(map(math.isfinite, cells))):
        return cells
    return list(map(plain_cell, cells))
