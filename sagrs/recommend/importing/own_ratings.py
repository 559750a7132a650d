"""Reads one person's file of ratings, and sorts its rows by how well they match an item."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from os import PathLike

import numpy as np

from sagrs.arrays import Array
from sagrs.errors import InputError
from sagrs.recommend.data import Catalogue, Dataset, columns
from sagrs.recommend.data.columns import read_links
from sagrs.recommend.data.items import one_line, printable_column
from sagrs.recommend.data.ratings import rated_rows
from sagrs.recommend.data.sources import user_path
from sagrs.recommend.importing.matching import SURE, Entry, match
from sagrs.recommend.importing.sites import Site, read_export, site_of
from sagrs.tables import Table

MAX_ROWS = 200_000

_YEAR = re.compile(r"^-?\d{1,4}(?=(\.0)?$)|\b\d{4}\b")  # alone, or in a date


@dataclass(frozen=True)
class Row:
    """A row of the file that matches no item exactly."""

    number: int
    name: str
    rating: float
    items: list[str]  # the ids that it was taken for, or may be


@dataclass(frozen=True)
class OwnRatings:
    """A file's ratings on the catalogue's scale, and what became of the rows that were unclear."""

    ratings: dict[str, float]  # by item id, oldest first
    site: str | None = None
    unrated: int = 0  # rows without a rating
    close: list[Row] = field(default_factory=list)  # taken, though title or year differs a little
    doubtful: list[Row] = field(default_factory=list)  # not taken
    unknown: list[Row] = field(default_factory=list)


def read_own_ratings(
    source: str | PathLike[str] | bytes, dataset: Dataset, name: str = "the file"
) -> OwnRatings:
    """Read a site's export, or any table of ids or titles and ratings; `name` is for bytes."""
    if not isinstance(source, bytes):
        source, name = user_path(source), str(source)
    whole = read_export(source, name)
    if len(whole) > MAX_ROWS:
        raise InputError(f"{whole.name} has over the limit of {MAX_ROWS:,} rows for one person")
    if (user := whole.find(*columns.USER)) and len(set(whole.text(user))) > 1:
        raise InputError(f"{whole.name} has several people's ratings; keep only your own rows")
    site, catalogue = site_of(whole), dataset.catalogue
    table, values = _rated(whole, site, dataset)
    entries = _entries(table, site, catalogue)
    matches = match(entries, dataset)

    own = OwnRatings({}, site.name if site else None, len(whole) - len(table))
    for place in np.argsort(_times(table, site), kind="stable"):
        found, rating = matches[place], float(values[place])
        items = catalogue.ids_at(found.rows)
        row = Row(int(table.rows[place]), _name(entries[place]), rating, items)
        if found.taken:
            own.ratings.pop(items[0], None)
            own.ratings[items[0]] = rating
        if not found.taken or found.penalty > SURE:
            (own.close if found.taken else own.doubtful if items else own.unknown).append(row)
    return own


def _rated(table: Table, site: Site | None, dataset: Dataset) -> tuple[Table, Array]:
    """The rows that have a rating, and those ratings on the data's scale."""
    scale = dataset.scale
    if site is None:
        if not dataset.ratings.only_likes and not table.find(*columns.RATING):
            table.require("rating")
        return rated_rows(table, (scale.low, scale.high))
    if (column := table.find(*site.ratings)) is None:
        raise InputError(f"{table.name} is from {site.name}, but is not its file of ratings")
    table = table[table.numbers(column) != 0]  # how Goodreads marks a book as unrated
    table, values = rated_rows(table, (site.scale.low, site.scale.high), column)
    return table, site.converted(values, scale)


def _entries(table: Table, site: Site | None, catalogue: Catalogue) -> list[Entry]:
    """What each row says about its item."""
    cells = partial(printable_column, table)
    links = read_links(table)
    if site and site.book_id:
        links = {"goodreads": list(cells(site.book_id))} | links
    id_column, title_column = table.find(*columns.ID), table.find(*columns.TITLE)
    if not (links or id_column or title_column):
        table.require("id", "title")
    ids = table.text(id_column) if id_column else [""] * len(table)
    titles = cells(*columns.TITLE)
    if not title_column and id_column == table.find("item"):  # such a column may hold either
        titles = tuple("" if item in catalogue.row_of_id else one_line(item) for item in ids)
    originals, authors = cells(*columns.ORIGINAL_TITLE), cells(*columns.AUTHOR)
    years = [_YEAR.search(text) for text in cells(*columns.YEAR, columns.RELEASE_DATE, "released")]
    types = cells("title type")
    return [
        Entry(
            titles=[title for title in dict.fromkeys([titles[row], originals[row]]) if title],
            year=int(found[0]) if (found := years[row]) else None,
            author=authors[row],
            id=ids[row],
            links={scheme: keys[row] for scheme, keys in links.items() if keys[row]},
            kind=site.kind if site else None,
            title_type=types[row],
        )
        for row in range(len(table))
    ]


def _times(table: Table, site: Site | None) -> Array:
    """Each row's time, -inf if it has none. Times only order rows, so a bad column is ignored."""
    times = np.full(len(table), np.nan)
    for column in filter(None, map(table.find, site.dates if site else columns.TIME)):
        with suppress(InputError):
            times = np.where(np.isnan(times), table.times(column), times)
    return np.where(np.isnan(times), -np.inf, times)


def _name(entry: Entry) -> str:
    """The entry as it is shown to the person."""
    if not entry.titles:
        return f"id {one_line(entry.id) or next(iter(entry.links.values()), '(none)')}"
    year = "" if entry.year is None or str(entry.year) in entry.titles[0] else f" ({entry.year})"
    return entry.titles[0] + year + (f", by {entry.author}" if entry.author else "")
