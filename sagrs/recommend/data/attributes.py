"""Turns columns of a table of items into attributes: numbers scaled to [0, 1], and tags."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Array
from sagrs.errors import InputError
from sagrs.recommend.data.columns import PEOPLE, RELEASE_DATE, TAGS, YES_OR_NO
from sagrs.recommend.data.titles import list_separator, person_key, split_names
from sagrs.tables import Table
from sagrs.tables.cells import is_missing, is_number
from sagrs.tables.table import Coded

MOST_ATTRIBUTES = 300

_DIGITS = re.compile(r"[\d.,]")
_WITH_UNIT = re.compile(r"[$€£¥]?\s*(\d[\d.,]*)\s*\D{0,10}")


def read_attributes(
    table: Table, columns: Iterable[str], released: NDArray[np.datetime64]
) -> tuple[list[str], Array]:
    """The attributes' names and their matrix: the date, other numbers, then the commonest tags."""
    numbers: dict[str, Array] = {}
    tags: dict[str, list[int]] = {}
    if not np.isnat(released).all():
        numbers[RELEASE_DATE] = np.where(np.isnat(released), np.nan, released.astype(float))
    for column in columns:
        if (values := _numbers(table, column)) is None:
            tags |= _tags(table, column)
        elif np.isfinite(values).any():
            numbers[column] = values
    if len(numbers) > MOST_ATTRIBUTES:
        raise InputError(f"{table.name} has over the limit of {MOST_ATTRIBUTES} numeric columns")
    commonest = sorted(tags, key=lambda tag: (-len(tags[tag]), tag))
    names = [*numbers, *sorted(commonest[: MOST_ATTRIBUTES - len(numbers)])]

    attributes = np.zeros((len(table), len(names)))
    for position, name in enumerate(names):
        if position < len(numbers):
            attributes[:, position] = _scaled(numbers[name])
        else:
            attributes[tags[name], position] = 1
    return names, attributes


def _numbers(table: Table, column: str) -> Array | None:
    """The column as numbers, or None for one of words. A stray word among numbers is an error."""
    codes, texts = table.codes(column)
    filled = [text for text in texts if not is_missing(text)]
    if all(text.casefold() in YES_OR_NO for text in filled):
        flags = np.array([YES_OR_NO.get(text.casefold(), 0) for text in texts], dtype=float)
        return flags[codes] if filled else None
    if len({_DIGITS.sub("", text).strip() for text in filled}) == 1:  # one unit throughout
        bare = [found[1] if (found := _WITH_UNIT.fullmatch(text)) else text for text in texts]
        table, texts = replace(table, cells={column: Coded(codes, bare)}), bare
    numeric = sum(is_number(text) for text in texts if not is_missing(text))
    return table.numbers(column) if numeric > len(filled) / 2 else None


def _scaled(values: Array) -> Array:
    """The values scaled from 0 to 1, with the median for a missing one."""
    known = values[np.isfinite(values)]
    filled = np.where(np.isfinite(values), values, np.median(known))
    return np.asarray((filled - known.min()) / (np.ptp(known) or 1))


def _tags(table: Table, column: str) -> dict[str, list[int]]:
    """The rows that have each tag. A tag of a single item teaches nothing, and is left out."""
    codes, cells = table.codes(column)
    key: Callable[[str], str]
    if column in map(table.find, PEOPLE):
        listed, key = split_names(cells), person_key
    else:
        separator = list_separator(cells)
        listed, key = [cell.split(separator) for cell in cells], str.casefold
    spellings: dict[str, str] = {}

    def tags_in(entries: list[str]) -> set[str]:
        return {
            spellings.setdefault(key(tag), tag)
            for tag in map(str.strip, entries)
            if not is_missing(tag) and tag != "(no genres listed)" and "://" not in tag
        }

    parsed, rows = [tags_in(entries) for entries in listed], defaultdict(list)
    for row, code in enumerate(codes.tolist()):
        for tag in parsed[code]:
            rows[tag].append(row)
    prefix = "" if column == table.find(*TAGS) else f"{column}: "
    return {prefix + tag: held for tag, held in rows.items() if len(held) > 1}
