"""Numbers and options as a person types them, or a spreadsheet saves them."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

from sagrs.errors import InputError, unknown
from sagrs.tables.cells import BadCell, parse_numbers


def read_number(text: str, decimal_marks: set[str] | None = None) -> float:
    """One number, by the rules for a table's cells. It is NaN for "" or "n/a"."""
    try:
        return float(parse_numbers([text], decimal_marks or {"."})[0])
    except BadCell as bad:
        raise InputError(str(bad)) from None


def matcher(
    values: list[Any], decimal_marks: set[str] | None = None, what: str = "option"
) -> Callable[[str], Any]:
    """A function from text to the one of `values` that it spells."""

    def number(cell: Any) -> float:
        with suppress(InputError):
            is_text = type(cell) not in (int, float)
            return read_number(str(cell), decimal_marks) if is_text else float(cell)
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
        raise unknown(what, text, map(str, values[:100]))

    return match
