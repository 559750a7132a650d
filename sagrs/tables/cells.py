"""What a cell's text means: a name, a number with its unit, or one of some options."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from sagrs.arrays import Array
from sagrs.errors import InputError, unknown

_FORMULA = re.compile(r"'*[=+\-@\s]")
_MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "none", "null"}
_UNIT = re.compile(r"^([+−-]?)\s*((?:US|[ACR])?[$£¥€₹₩₽₺₪])\s*|\s*([%\uff05‰$£¥€₹₩₽₺₪])$")
_PLAIN = re.compile(r"-?\d+([.,]\d+)?")  # most numbers, which need no closer look
_NUMERALS = {  # by decimal mark
    mark: re.compile(
        rf"[+-]?(\d*|[1-9]\d{{0,2}}([{groups}]\d{{3}})+)([{mark}]\d*)?(e[+-]?\d+)?(?<=[\d{mark}])"
    )
    for mark, groups in {".": ", '", ",": ". '"}.items()
}


class BadCell(Exception):
    """A cell that cannot be read. The table adds where it is."""

    def __init__(self, text: str, problem: str) -> None:
        super().__init__(f"{text!r} {problem}")
        self.text = text


def escape(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unescape(cell: str) -> str:
    """The text that a cell stands for, without the spaces around it."""
    cell = cell.strip()
    if cell.startswith("'") and _FORMULA.match(cell, 1):
        cell = cell[1:]
    return unicodedata.normalize("NFC", cell)


def name_key(name: str) -> str:
    """What "User ID", "user_id" and "userId" have in common."""
    return re.sub(r"[\s_-]", "", name.casefold())


def is_missing(text: str) -> bool:
    """Whether a cell is empty, or says so with a word such as n/a."""
    return text.casefold() in _MISSING


def is_number(text: str) -> bool:
    """Whether a cell can stand in a column of numbers, as a missing one can."""
    return bool(_PLAIN.fullmatch(text) or is_missing(text) or _values_by_mark(text))


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The decimal marks that these cells show beyond doubt."""
    return _certain_marks(map(_values_by_mark, texts))


def _certain_marks(readings: Iterable[dict[str, float]]) -> set[str]:
    return {mark for reading in readings if len(reading) == 1 for mark in reading}


def parse_numbers(texts: Sequence[str], usual_marks: set[str]) -> Array:
    """A column's numbers, with NaN for a missing one.

    Whether 1,234 is a fraction is decided by the column's other cells, or else by `usual_marks`.
    """
    if usual_marks == {"."}:
        try:
            return np.array([text or "nan" for text in texts], dtype=float)
        except ValueError:
            pass
    readings = {text: _values_by_mark(text) for text in texts}
    marks = _certain_marks(readings.values())
    numbers = np.array([_number(text, readings[text], marks, usual_marks) for text in texts])
    _check_units(texts, numbers)
    return numbers


def unit_of(text: str) -> str:
    """The percent or currency sign of a number: 52% is 52, and $80 is 80."""
    found = _UNIT.search(text)
    return unicodedata.normalize("NFKC", found[2] or found[3]) if found else ""


def _check_units(texts: Sequence[str], numbers: Array) -> None:
    units = list(map(unit_of, texts))
    if first := next(filter(None, units), None):
        for text, unit, number in zip(texts, units, numbers.tolist(), strict=True):
            if unit and unit != first:
                raise BadCell(text, f"is in {unit}, but other rows are in {first}")
            if first == "%" and not unit and 0 < abs(number) <= 1:
                raise BadCell(text, f"could be {text}% or {100 * number:g}%; add the sign")


def _number(text: str, readings: dict[str, float], marks: set[str], usual_marks: set[str]) -> float:
    if is_missing(text):
        return math.nan
    values = set(readings.values())
    if not values:
        raise BadCell(text, "is not a number")
    if len(values) == 1:
        return values.pop()
    # Other columns can show that a mark is decimal, but not that it groups thousands.
    likely = marks or {mark for mark in usual_marks if mark in text}
    if len(likely) == 1:
        return readings[min(likely)]
    small, large = sorted(values)
    raise BadCell(text, f"could be {small:g} or {large:.0f}; write {text}0 or {large:.0f}")


def _values_by_mark(text: str) -> dict[str, float]:
    """The cell's value with each decimal mark that fits it."""
    bare = _UNIT.sub(r"\1", text, count=1)
    plain = unicodedata.normalize("NFKC", bare).replace("−", "-").replace("’", "'").lower()
    if re.fullmatch(r"[+-]?inf(inity)?", plain):
        return dict.fromkeys(_NUMERALS, float(plain))
    return {
        mark: float(re.sub(rf"[^\de{mark}+-]", "", plain).replace(",", "."))
        for mark, numeral in _NUMERALS.items()
        if numeral.fullmatch(plain) and re.match(r"[^e]*\d", plain)
    }


def read_number(text: str, decimal_marks: set[str] | None = None) -> float:
    """One number, by the rules for a table's cells. It is NaN for "" or "n/a"."""
    try:
        return float(parse_numbers([text], decimal_marks or {"."})[0])
    except BadCell as bad:
        raise InputError(str(bad)) from None


def matcher(
    values: list[Any], decimal_marks: set[str] | None = None, what: str = "option"
) -> Callable[[str], Any]:
    """A function from text to the one of `values` that it stands for."""

    def number(cell: Any) -> float:
        with suppress(InputError):
            is_text = type(cell) not in (int, float)
            return read_number(str(cell), decimal_marks) if is_text else float(cell)
        return math.nan

    # From strict to loose. A spreadsheet may change the case, turn 007 into 7, or round.
    forms: list[Callable[[Any], object]] = [
        str,
        lambda cell: "" if cell is None else str(cell).strip().casefold(),
        lambda cell: str(cell).casefold(),
        number,
        lambda cell: float(f"{number(cell):.6g}"),
    ]

    @cache
    def index(form: Callable[[Any], object]) -> dict[object, list[Any]]:
        by_form: dict[object, list[Any]] = {}
        for value in values:
            if (key := form(value)) == key:  # NaN matches nothing
                by_form.setdefault(key, []).append(value)
        return by_form

    def match(text: str) -> Any:
        for form in forms:
            if len(found := index(form).get(form(text), [])) == 1:
                return found[0]
        raise unknown(what, text, map(str, values[:100]))

    return match
