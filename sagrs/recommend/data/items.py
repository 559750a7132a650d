"""Reads a table of items as a catalogue: ids, titles, dates, and attributes from the rest."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Array
from sagrs.errors import InputError
from sagrs.recommend.data.catalogue import Catalogue
from sagrs.recommend.data.columns import (
    CREATOR,
    DATE,
    ID,
    ORIGINAL_TITLE,
    PEOPLE,
    RELEASE_DATE,
    TAGS,
    TITLE,
    YES_OR_NO,
    Links,
    kind_of,
    link_columns,
    read_links,
)
from sagrs.recommend.data.titles import Title, list_separator, person_key, split_names
from sagrs.tables import Table
from sagrs.tables.cells import is_missing, is_number
from sagrs.tables.table import Coded

_SOME_ID = re.compile(r"(?i:[\s_-]id)$|[a-z]I[dD]$")
_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")  # with the codes that a terminal would obey

MAX_ATTRIBUTES = 300

_DIGITS = re.compile(r"[\d.,]")
_WITH_UNIT = re.compile(r"[$€£¥]?\s*(\d[\d.,]*)\s*\D{0,10}")


def id_column(table: Table) -> str:
    """The column of the items' ids or, where there is none, of their titles."""
    others = filter(_SOME_ID.search, table.columns[:1])
    return table.find(*ID, *others, *TITLE) or table.require("id", "title")


def read_items(table: Table, links: Table | None = None) -> Catalogue:
    """The table's catalogue. `links` gives the items' ids at other sites, as MovieLens does."""
    key, date = id_column(table), table.find(*DATE)
    title = table.find(*TITLE) or key
    ids = table.text(key)
    _check_ids(table, key, ids)
    titles = [one_line(text or item) for item, text in zip(ids, table.text(title), strict=True)]
    released = _release_dates(table, date, titles)
    naming = {key, title, date, table.find(*ORIGINAL_TITLE), *link_columns(table).values()}
    others = [name for name in table.columns if name not in naming and not _SOME_ID.search(name)]
    names, attributes = _read_attributes(table, others, released)
    return Catalogue(
        tuple(ids),
        tuple(titles),
        tuple(map(one_line, names)),
        attributes,
        released,
        creators=printable_column(table, *CREATOR),
        original_titles=printable_column(table, *ORIGINAL_TITLE),
        links=read_links(table) | ({} if links is None else _linked(ids, links)),
        kind=kind_of(table),
    )


def printable_column(table: Table, *names: str) -> tuple[str, ...]:
    """The texts of the column with one of these names, safe to print; blanks if there is none."""
    if (column := table.find(*names)) is None:
        return ("",) * len(table)
    codes, texts = table.codes(column)
    printable = ["" if is_missing(text) else one_line(text) for text in texts]
    return tuple(printable[code] for code in codes.tolist())


def one_line(text: str) -> str:
    """The text with single spaces for line breaks and control codes, so it is safe to print."""
    return _BLANKS.sub(" ", text).strip()


def _linked(ids: list[str], table: Table) -> Links:
    places = {item: place for place, item in enumerate(table.text(id_column(table)))}
    return {
        scheme: [theirs[places[item]] if item in places else "" for item in ids]
        for scheme, theirs in read_links(table).items()
    }


def _check_ids(table: Table, column: str, ids: list[str]) -> None:
    if len(ids) < 2:
        raise InputError(f"{table.name} should list two items or more, and has {len(ids)}")
    if ids[-1].casefold() in ("total", "totals"):
        raise table.error(len(ids) - 1, column, "this looks like a row of totals; remove it")
    first: dict[str, int] = {}
    for index, item in enumerate(ids):
        if not item:
            raise table.error(index, column, "every item needs one")
        if first.setdefault(item, index) != index:
            raise table.error(index, column, f"{item!r} is in row {table.rows[first[item]]} too")


def _release_dates(table: Table, column: str | None, titles: list[str]) -> NDArray[np.datetime64]:
    """Each item's day: by the column's dates or years or, without one, by the year in its title."""
    years: Array
    if column is None:
        years = np.array([Title.parse(title).year for title in titles], dtype=float)
    elif not table.is_numeric(column) or ((years := table.numbers(column)) >= 3000).any():
        return np.floor(table.times(column) / 86_400).astype("datetime64[D]")
    return (years - 1970).astype("datetime64[Y]").astype("datetime64[D]")


def _read_attributes(
    table: Table, columns: Iterable[str], released: NDArray[np.datetime64]
) -> tuple[list[str], Array]:
    """The attributes' names and their matrix: the date, other numbers, then the commonest tags."""
    numbers = {RELEASE_DATE: np.where(np.isnat(released), np.nan, released.astype(float))}
    tags: dict[str, list[int]] = {}
    for column in columns:
        if (values := _numbers(table, column)) is None:
            tags |= _tags(table, column)
        else:
            numbers[column] = values
    numbers = {name: values for name, values in numbers.items() if np.isfinite(values).any()}
    if len(numbers) > MAX_ATTRIBUTES:
        raise InputError(f"{table.name} has over the limit of {MAX_ATTRIBUTES} numeric columns")
    commonest = sorted(tags, key=lambda tag: (-len(tags[tag]), tag))
    names = [*numbers, *sorted(commonest[: MAX_ATTRIBUTES - len(numbers)])]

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
