"""Reads a table of ratings: who, which item, how much and, if it says, when."""

import re

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Array, Indices
from sagrs.errors import InputError
from sagrs.recommend.data.catalogue import Catalogue, unique_rows
from sagrs.recommend.data.columns import ITEM, RATING, TIME, USER, YES_OR_NO
from sagrs.recommend.data.dataset import Ratings
from sagrs.recommend.data.items import one_line
from sagrs.recommend.data.scale import Scale
from sagrs.tables import Table
from sagrs.tables.cells import is_missing, name_key

_THUMBS = YES_OR_NO | {"up": 1, "like": 1, "👍": 1, "down": 0, "dislike": 0, "👎": 0}
# The names of numeric columns that are no ratings.
_NO_RATING = re.compile(r"count|play|quantity|qty|amount|price|total|weight|times|listen|view|id$")


def read_ratings(
    table: Table, catalogue: Catalogue, item: str, ends: tuple[float, float] | None
) -> Ratings:
    """The table's ratings. Where someone rated an item twice, the later rating counts.

    Args:
        item: the column that names the items.
        ends: the lowest and highest rating, if the user stated them.
    """
    table, values = rated_rows(table, ends)
    scale = Scale.of(values, ends)
    user_ids, users = _users(table, table.find(*USER) or table.require("user"))
    rows = _rows(table, item, catalogue)
    time = table.find(*TIME)
    times = table.times(time) if time else np.arange(len(table), dtype=float)

    return Ratings(user_ids, users, rows, values, times, scale).where(_order(users, rows, times))


def rated_rows(
    table: Table, ends: tuple[float, float] | None, column: str | None = None
) -> tuple[Table, Array]:
    """The rows that have a rating, and those ratings. Thumbs are the scale's ends, or 0 and 1.

    In a table without ratings, such as one of purchases, every row is a thumb up.
    """
    if (column := column or table.find(*RATING)) is None:
        _check_unrated(table)
        return table, np.full(len(table), float((ends or (0, 1))[1]))
    codes, texts = table.codes(column)
    if all(text.casefold() in _THUMBS or is_missing(text) for text in texts):
        thumbs = {word: (ends or (0, 1))[up] for word, up in _THUMBS.items()}
        values = np.array([thumbs.get(text.casefold(), np.nan) for text in texts], float)[codes]
    else:
        values = table.numbers(column)
    if not (rated := ~np.isnan(values)).all():
        table, values = table[rated], values[rated]

    low, high = ends or _plausible(values)
    if (outside := np.flatnonzero(np.isinf(values) | (values < low) | (values > high))).size:
        problem = "lies far from the other ratings; correct it, or state the scale"
        if ends:
            problem = f"is off the scale {low:g} to {high:g}"
        raise table.error(outside[0], column, f"{values[outside[0]]:g} {problem}")
    return table, values


def _check_unrated(table: Table) -> None:
    """Refuse a table with a column that looks like ratings, whose rows would all be likes."""
    known = {table.find(name) for name in (*USER, *ITEM, *TIME)}
    for column in table.columns:
        if column in known or _NO_RATING.search(name_key(column)):
            continue
        texts = [text.casefold() for text in table.codes(column)[1] if not is_missing(text)]
        if table.is_numeric(column):
            like_ratings = bool(texts) and np.nanmax(np.abs(table.numbers(column))) <= 100
        else:
            like_ratings = set(texts) <= set(_THUMBS)
        if like_ratings:
            raise InputError(
                f"{table.name} has no column 'rating'. If {column!r} holds ratings, call it that; "
                "if every row is a like, remove it"
            )


def _plausible(values: Array) -> tuple[float, float]:
    """The range beyond which a rating is a slip, such as 45 for 4.5, and no part of the scale."""
    inner = np.unique(values)[1:-1]
    if len(inner) < 3:
        return -np.inf, np.inf
    return inner[0] - 2 * np.ptp(inner), inner[-1] + 2 * np.ptp(inner)


def _order(users: NDArray[np.int32], rows: NDArray[np.int32], times: Array) -> Indices:
    """The positions of each user's latest rating of each item, by user, then time, then item."""
    pairs = users.astype(np.int64) << 32 | rows
    order = np.argsort(pairs, kind="stable")
    # Complex numbers sort by one part and then the other: here, three times as fast as lexsort.
    moments = users[order] + 1j * np.nan_to_num(times[order], nan=np.finfo(float).max)
    order = order[np.argsort(moments, kind="stable")]
    from_the_end = np.unique(pairs[order[::-1]], return_index=True)[1]
    kept: Indices = order[np.sort(len(order) - 1 - from_the_end)]
    return kept


def _users(table: Table, column: str) -> tuple[tuple[str, ...], NDArray[np.int32]]:
    """The users' ids in order, and each row's position among them."""
    codes, names = table.codes(column)
    if "" in names:
        raise table.error(int(np.argmax(codes == names.index(""))), column, "no user is named")
    # Shorter first puts numbers in their own order, whatever the order of the rows.
    order = sorted(range(len(names)), key=lambda code: (len(names[code]), names[code]))
    return tuple(names[code] for code in order), np.argsort(order).astype(np.int32)[codes]


def _rows(table: Table, column: str, catalogue: Catalogue) -> NDArray[np.int32]:
    """Each cell's row in the catalogue, by id or, if that finds more of them, by title."""
    codes, names = table.codes(column)
    titles = unique_rows(catalogue.titles)
    by_id = [catalogue.row_of_id.get(name, -1) for name in names]
    by_title = [titles.get(one_line(name), -1) for name in names]
    found = min(by_id, by_title, key=lambda rows: rows.count(-1))
    rows = np.array(found, np.int32).take(codes)
    if (unknown := np.flatnonzero(rows < 0)).size:
        problem = "no item with the id" if found is by_id else "no single item with the title"
        name = names[codes[unknown[0]]]
        raise table.error(unknown[0], column, f"the catalogue has {problem} {name!r}")
    return rows
