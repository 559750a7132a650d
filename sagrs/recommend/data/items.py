"""A table of items as a catalogue: an id, a title, a date, and attributes from the rest."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Array
from sagrs.errors import InputError
from sagrs.recommend.data.catalogue import RELEASE_DATE, Catalogue
from sagrs.recommend.data.links import Links, link_columns, read_links
from sagrs.recommend.data.titles import Title
from sagrs.recommend.data.wording import wording_for
from sagrs.tables import Table
from sagrs.tables.cells import is_missing, is_number
from sagrs.tables.table import Coded

ID = ("item id", "movie id", "film id", "book id", "product id", "id", "isbn", "sku", "item")
TITLE = ("title", "name", "movie", "film", "book", "product")
ORIGINAL_TITLE = ("original title", "alternative title", "aka")
YEAR = ("release year", "year", "original publication year", "publication year", "year published")
DATE = (RELEASE_DATE, "released", *YEAR, "published", "date")
AUTHOR = ("author", "authors", "book author", "artist", "artists")
TAGS = ("genres", "genre", "tags", "categories", "category")
YES_OR_NO = {"yes": 1, "y": 1, "true": 1, "no": 0, "n": 0, "false": 0}
MOST_ATTRIBUTES = 300

_SOME_ID = re.compile(r"(?i:[\s_-]id)$|[a-z]I[dD]$")
_DIGITS = re.compile(r"[\d.,]")
_WITH_UNIT = re.compile(r"[$€£¥]?\s*(\d[\d.,]*)\s*\D{0,10}")
_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")  # with the codes that a terminal would obey


def id_column(table: Table) -> str:
    """Where there are no ids, the titles serve."""
    others = filter(_SOME_ID.search, table.columns[:1])
    return table.find(*ID, *others, *TITLE) or table.require("id", "title")


def read_items(table: Table, links: Table | None = None) -> Catalogue:
    """`links` is a table of the same ids beside those of other sites, as MovieLens has."""
    key, date = id_column(table), table.find(*DATE)
    title = table.find(*TITLE) or key
    ids = table.text(key)
    _check_ids(table, key, ids)
    titles = [one_line(text or item) for item, text in zip(ids, table.text(title), strict=True)]
    released = _dates(table, date) if date else _years_in(titles)

    numbers: dict[str, Array] = {}
    tags: dict[str, list[int]] = {}
    if not np.isnat(released).all():
        numbers[RELEASE_DATE] = np.where(np.isnat(released), np.nan, released.astype(float))
    original = table.find(*ORIGINAL_TITLE)
    naming = {key, title, date, original, *link_columns(table).values()}
    for column in table.columns:
        if column in naming or _SOME_ID.search(column):
            continue
        if (values := _numbers(table, column)) is None:
            tags |= _tags(table, column)
        elif np.isfinite(values).any():
            numbers[column] = values
    if len(numbers) > MOST_ATTRIBUTES:
        raise InputError(f"{table.name} has over the limit of {MOST_ATTRIBUTES} numeric columns")
    commonest = sorted(tags, key=lambda tag: (-len(tags[tag]), tag))
    names = [*numbers, *sorted(commonest[: MOST_ATTRIBUTES - len(numbers)])]

    attributes = np.zeros((len(ids), len(names)))
    for position, name in enumerate(names):
        if position < len(numbers):
            attributes[:, position] = _scaled(numbers[name])
        else:
            attributes[tags[name], position] = 1
    return Catalogue(
        tuple(ids),
        tuple(titles),
        tuple(map(one_line, names)),
        attributes,
        released,
        creators=lines(table, table.find(*AUTHOR, "director", "directors")),
        original_titles=lines(table, original),
        links=read_links(table) | ({} if links is None else _linked(ids, links)),
        wording=wording_for(table),
    )


def lines(table: Table, column: str | None) -> tuple[str, ...]:
    """A column's texts, fit to print; none if there is no such column."""
    texts = table.text(column) if column else []
    return tuple("" if is_missing(text) else one_line(text) for text in texts)


def one_line(text: str) -> str:
    """A title or a name as the catalogue keeps it, which is safe to print."""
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


def _dates(table: Table, column: str) -> NDArray[np.datetime64]:
    if table.is_numeric(column) and not ((years := table.numbers(column)) >= 3000).any():
        return _first_days(years)
    return np.floor(table.times(column) / 86_400).astype("datetime64[D]")


def _years_in(titles: list[str]) -> NDArray[np.datetime64]:
    return _first_days(np.array([Title.parse(title).year for title in titles], dtype=float))


def _first_days(years: Array) -> NDArray[np.datetime64]:
    return (years - 1970).astype("datetime64[Y]").astype("datetime64[D]")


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
    known = values[np.isfinite(values)]
    filled = np.where(np.isfinite(values), values, np.median(known))
    return np.asarray((filled - known.min()) / (np.ptp(known) or 1))


def _tags(table: Table, column: str) -> dict[str, list[int]]:
    """The rows that have each tag. One that a single item has can teach nothing."""
    cells = table.text(column)
    separator = next((mark for mark in "|;" if any(mark in cell for cell in cells)), ",")
    spellings: dict[str, str] = {}
    rows = defaultdict(list)
    for row, cell in enumerate(cells):
        for tag in map(str.strip, cell.split(separator)):
            if not is_missing(tag) and tag != "(no genres listed)" and "://" not in tag:
                rows[spellings.setdefault(tag.casefold(), tag)].append(row)
    prefix = "" if column == table.find(*TAGS) else f"{column}: "
    return {prefix + tag: held for tag, held in rows.items() if len(held) > 1}
