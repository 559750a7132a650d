"""Settings from text that a person typed or a spreadsheet saved."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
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
    spelt: dict[object, list[Any]] = {}
    for value in values:
        is_number = type(value) in (int, float)
        for spelling in _spellings(str(value), None, float(value) if is_number else None):
            spelt.setdefault(spelling, []).append(value)
    if None in values:
        spelt.setdefault(("exactly", ""), [None])

    def match(text: str) -> Any:
        for spelling in _spellings(text, decimal_marks, None):
            if len(found := spelt.get(spelling, [])) == 1:
                return found[0]
        raise unknown("option", text, map(str, values[:1000]))

    return match


def _spellings(text: str, marks: set[str] | None, number: float | None) -> Iterator[object]:
    """From strict to loose. A spreadsheet may change the case, round, or turn 007 into 7."""
    yield "exactly", text
    yield "in any case", text.strip().casefold()
    with suppress(InputError):
        number = read_number(text, marks) if number is None else number
        if number == number:
            yield "as a number", number
            yield "rounded", f"{number:.6g}"


def nested(space: Space, cells: Mapping[str, Any]) -> dict[str, Any]:
    """Cells by column as values by variable: the reverse of `Space.flatten`."""
    values: dict[str, Any] = {}
    for column, cell in cells.items():
        name, part = space.columns[column]
        values[name] = cell if part is None else {**values.get(name, {}), part: cell}
    return values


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
