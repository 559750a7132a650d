"""Reads a table of items as a catalogue: ids, titles, dates, and attributes from the rest."""

import re

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Array
from sagrs.errors import InputError
from sagrs.recommend.data.attributes import read_attributes
from sagrs.recommend.data.catalogue import Catalogue
from sagrs.recommend.data.columns import CREATOR, DATE, ID, ORIGINAL_TITLE, TITLE
from sagrs.recommend.data.item_kinds import kind_of
from sagrs.recommend.data.links import Links, link_columns, read_links
from sagrs.recommend.data.titles import Title
from sagrs.tables import Table
from sagrs.tables.cells import is_missing

_SOME_ID = re.compile(r"(?i:[\s_-]id)$|[a-z]I[dD]$")
_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")  # with the codes that a terminal would obey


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
    released = _dates(table, date) if date else _years_in(titles)
    original = table.find(*ORIGINAL_TITLE)
    naming = {key, title, date, original, *link_columns(table).values()}
    others = [name for name in table.columns if name not in naming and not _SOME_ID.search(name)]
    names, attributes = read_attributes(table, others, released)
    return Catalogue(
        tuple(ids),
        tuple(titles),
        tuple(map(one_line, names)),
        attributes,
        released,
        creators=printable_column(table, table.find(*CREATOR)),
        original_titles=printable_column(table, original),
        links=read_links(table) | ({} if links is None else _linked(ids, links)),
        kind=kind_of(table),
    )


def printable_column(table: Table, column: str | None) -> tuple[str, ...]:
    """A column's texts, each as `one_line` gives it; none if there is no such column."""
    if column is None:
        return ()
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


def _dates(table: Table, column: str) -> NDArray[np.datetime64]:
    if table.is_numeric(column) and not ((years := table.numbers(column)) >= 3000).any():
        return _first_days(years)
    return np.floor(table.times(column) / 86_400).astype("datetime64[D]")


def _years_in(titles: list[str]) -> NDArray[np.datetime64]:
    return _first_days(np.array([Title.parse(title).year for title in titles], dtype=float))


def _first_days(years: Array) -> NDArray[np.datetime64]:
    return (years - 1970).astype("datetime64[Y]").astype("datetime64[D]")
