"""Settings from text that a person typed or a spreadsheet saved."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from sagrs.errors import InputError, unknown
from sagrs.space.space import Space
from sagrs.tables.cells import BadCell, parse_numbers


def read_number(text: str, decimal_marks: set[str] | None = None) -> float:
    try:
        return float(parse_numbers([text], decimal_marks or {"."})[0])
    except BadCell as bad:
        raise InputError(str(bad)) from None


def matcher(values: list[Any], decimal_marks: set[str] | None = None) -> Callable[[str], Any]:
    """A function from text to the one of `values` that it spells."""

    def number(cell: Any) -> float:
        with suppress(InputError):
            return (
                float(cell) if type(cell) in (int, float) else read_number(str(cell), decimal_marks)
            )
        return math.nan

    # From strict to loose. A spreadsheet may change the case, turn 007 into 7, or round.
    spellings: list[Callable[[Any], object]] = [
        str,
        lambda cell: "" if cell is None else str(cell).strip().casefold(),
        lambda cell: str(cell).casefold(),
        number,
        lambda cell: float(f"{number(cell):.6g}"),
    ]

    @cache
    def spelt_by(spelling: Callable[[Any], object]) -> dict[object, list[Any]]:
        spelt: dict[object, list[Any]] = {}
        for value in values:
            if (key := spelling(value)) == key:  # NaN spells nothing
                spelt.setdefault(key, []).append(value)
        return spelt

    def match(text: str) -> Any:
        for spelling in spellings:
            if len(found := spelt_by(spelling).get(spelling(text), [])) == 1:
                return found[0]
        raise unknown("option", text, map(str, values[:100]))

    return match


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
        values = space.listed(column)
        try:
            cells[column] = read_number(text) if values is None else matcher(values)(text)
        except InputError as error:
            raise InputError(f"{column}: {error}") from None
    return nested(space, cells)
