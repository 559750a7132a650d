"""A table of ratings: who, which item, how much and, if it says, when."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Array
from sagrs.recommend.data.dataset import Catalogue, Ratings
from sagrs.recommend.data.items import ID, TITLE, YES_OR_NO
from sagrs.recommend.data.scale import Scale
from sagrs.tables import Table
from sagrs.tables.cells import is_missing

USER = ("user id", "user", "person", "customer id", "customer", "member", "reader", "username")
ITEM = (*(name for name in ID if name != "id"), *TITLE, "id")  # "id" may number the rows
RATING = ("rating", "stars", "score", "thumb", "thumbs", "liked", "like", "vote")
TIME = ("timestamp", "time", "date", "rated at", "rated")

_THUMBS = YES_OR_NO | {"up": 1, "like": 1, "👍": 1, "down": 0, "dislike": 0, "👎": 0}


def read_ratings(
    table: Table, catalogue: Catalogue, item: str, ends: tuple[float, float] | None
) -> Ratings:
    """`item` is the column of items. Where someone rated one twice, the later rating counts."""
    column = table.find(*RATING) or table.require("rating")
    values = _values(table, column)
    if not (rated := ~np.isnan(values)).all():
        table, values = table[rated], values[rated]
    scale = _scale(table, column, values, ends)
    user_ids, users = _users(table, table.find(*USER) or table.require("user"))
    rows = _rows(table, item, catalogue)
    time = table.find(*TIME)
    times = table.times(time) if time else np.arange(len(table), dtype=float)

    ratings = Ratings(user_ids, users, rows, values, times, scale)
    ratings = ratings.where(np.lexsort((rows, times, users)))
    pairs = ratings.users.astype(np.int64) * len(catalogue) + ratings.items
    from_the_end = np.unique(pairs[::-1], return_index=True)[1]
    return ratings.where(np.sort(len(pairs) - 1 - from_the_end))


def _values(table: Table, column: str) -> Array:
    """NaN where the cell is empty."""
    codes, texts = table.codes(column)
    if all(text.casefold() in _THUMBS or is_missing(text) for text in texts):
        return np.take([float(_THUMBS.get(text.casefold(), np.nan)) for text in texts], codes)
    return table.numbers(column)


def _scale(table: Table, column: str, values: Array, ends: tuple[float, float] | None) -> Scale:
    scale = Scale.of(values[np.isfinite(values)], ends)
    low, high = ends or _plausible(values)
    if (outside := np.flatnonzero(np.isinf(values) | (values < low) | (values > high))).size:
        value = f"{values[outside[0]]:g}"
        if ends:
            raise table.error(outside[0], column, f"{value} is off the scale {low:g} to {high:g}")
        problem = f"{value} lies far from the other ratings; correct it, or state the scale"
        raise table.error(outside[0], column, problem)
    return scale


def _plausible(values: Array) -> tuple[float, float]:
    """A slip such as 45 for 4.5 must not stretch the scale for everyone."""
    inner = np.unique(values)[1:-1]
    if len(inner) < 3:
        return -np.inf, np.inf
    return inner[0] - 2 * np.ptp(inner), inner[-1] + 2 * np.ptp(inner)


def _users(table: Table, column: str) -> tuple[tuple[str, ...], NDArray[np.int32]]:
    codes, names = table.codes(column)
    if "" in names:
        raise table.error(int(np.argmax(codes == names.index(""))), column, "no user is named")
    # Shorter first puts numbers in their own order, whatever the order of the rows.
    order = sorted(range(len(names)), key=lambda code: (len(names[code]), names[code]))
    return tuple(names[code] for code in order), np.argsort(order).astype(np.int32)[codes]


def _rows(table: Table, column: str, catalogue: Catalogue) -> NDArray[np.int32]:
    """The column holds ids or, if that fits more of its cells, titles."""
    codes, names = table.codes(column)
    by_id = {item: row for row, item in enumerate(catalogue.ids)}
    copies = Counter(catalogue.titles)
    by_title = {title: row for row, title in enumerate(catalogue.titles) if copies[title] == 1}
    rows = max(by_id, by_title, key=lambda lookup: len(lookup.keys() & names))
    for code, name in enumerate(names):
        if name not in rows:
            problem = "no item with the id" if rows is by_id else "no single item with the title"
            index = int(np.argmax(codes == code))
            raise table.error(index, column, f"the catalogue has {problem} {name!r}")
    return np.array([rows[name] for name in names], np.int32).take(codes)
