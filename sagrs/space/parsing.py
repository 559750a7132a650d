"""Settings from text that a person typed or a spreadsheet saved."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from sagrs.errors import InputError, unknown
from sagrs.space.space import Space
from sagrs.space.variables.choice import Fixed
from sagrs.space.variables.item_list import ItemList
from sagrs.tables.cells import matcher, read_number, unit_of


def cell_reader(
    space: Space, column: str, decimal_marks: set[str] | None = None
) -> Callable[[str], Any] | None:
    """A function from text to the cell that `Space.flatten` has; None for a column of numbers."""
    name, part = space.columns[column]
    variable = space.variables[name]
    if (listed := variable.listed(part)) is None:
        return None
    if isinstance(variable, ItemList):
        return variable.read_cell
    match = matcher(list(map(variable.cell, listed)), decimal_marks)

    def read(text: str) -> Any:
        try:
            return match(text)
        except InputError:
            if text and isinstance(variable, Fixed) and variable.is_number:
                return read_number(text, decimal_marks)
            raise

    return read


def why_not_per_cent(space: Space, column: str) -> str | None:
    """Why a column's numbers cannot be in per cent: its variable is a fraction."""
    variable = space.variables[space.columns[column][0]]
    largest = getattr(variable, "total", None) or getattr(variable, "high", math.inf)
    return f"{column} goes up to {largest:g}" if largest <= 1 else None


def nested(space: Space, cells: Mapping[str, Any]) -> dict[str, Any]:
    """Cells by column as values by variable: the reverse of `Space.flatten`."""
    values: dict[str, Any] = {}
    for column, cell in cells.items():
        name, part = space.columns[column]
        values[name] = cell if part is None else {**values.get(name, {}), part: cell}
    return values


def read_setting(space: Space, text: str) -> dict[str, Any]:
    """Values by variable, from one text such as heat=30.4,hours=2."""
    return read_assignments(space, re.split(r",(?=[^,=]*=)", text))


def read_assignments(space: Space, assignments: Iterable[str]) -> dict[str, Any]:
    """Values by variable, from texts such as heat=30.4."""
    cells = {}
    for assignment in assignments:
        column, equals, text = map(str.strip, assignment.partition("="))
        if not equals:
            raise InputError(f"write a setting as NAME=VALUE, not {assignment!r}")
        if column not in space.columns:
            raise unknown("variable", column, space.columns)
        if column in cells:
            raise InputError(f"{column} is given twice")
        if unit_of(text) == "%" and (doubt := why_not_per_cent(space, column)):
            raise InputError(f"{text} is in per cent, but {doubt}; write it as a plain number")
        try:
            cells[column] = (cell_reader(space, column) or read_number)(text)
        except InputError as error:
            raise InputError(f"{column}: {error}") from None
    return nested(space, cells)
