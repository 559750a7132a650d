"""One person's ratings as a table, to bring in and to take away."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from sagrs.arrays import Array
from sagrs.errors import InputError
from sagrs.recommend.data import Catalogue, Dataset, Scale
from sagrs.recommend.data.files import read_file
from sagrs.recommend.data.items import ID, TITLE, YES_OR_NO
from sagrs.recommend.data.ratings import RATING, TIME, USER
from sagrs.tables import Table, write_table


def read_own_ratings(path: Path, dataset: Dataset) -> dict[str, float]:
    """Ratings by item id, oldest first. The table names each item by its id or its title."""
    table = read_file(path)
    if (user := table.find(*USER)) and len(set(table.text(user))) > 1:
        raise InputError(f"{path} has several people's ratings; keep only your own rows")
    values = _values(table, table.find(*RATING) or table.require("rating"), dataset.ratings.scale)
    table, values = table[~np.isnan(values)], values[~np.isnan(values)]
    items = _items(table, dataset.catalogue)
    time = table.find(*TIME)
    order = np.argsort(table.times(time), kind="stable") if time else range(len(table))
    return {items[row]: float(values[row]) for row in order}


def write_own_ratings(path: Path, catalogue: Catalogue, ratings: Mapping[str, float]) -> None:
    rows = [(item, catalogue.title(item), rating) for item, rating in ratings.items()]
    write_table(path, ["id", "title", "rating"], rows)


def _values(table: Table, column: str, scale: Scale) -> Array:
    words = [text.casefold() for text in table.text(column)]
    if all(word in YES_OR_NO for word in words if word):
        return np.array([scale.thumb(bool(YES_OR_NO[word])) if word else np.nan for word in words])
    values = table.numbers(column)
    for row in np.flatnonzero((values < scale.low) | (values > scale.high)).tolist():
        raise table.error(row, column, f"{values[row]:g} is off the scale {scale}")
    return values


def _items(table: Table, catalogue: Catalogue) -> list[str]:
    """Where a row has both, the id must go with the title: it may be another catalogue's."""
    titled = defaultdict(list)
    for item, title in zip(catalogue.ids, catalogue.titles, strict=True):
        titled[title.casefold()].append(item)
    id_column, title_column = table.find(*ID), table.find(*TITLE)
    column = title_column or id_column or table.require("id", "title")
    names, ids = table.text(column), table.text(id_column or column)
    known = set() if title_column else set(catalogue.ids)

    def find(row: int) -> str:
        matches = [ids[row]] if ids[row] in known else titled.get(names[row].casefold(), [])
        if ids[row] in matches:
            return ids[row]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise table.error(row, column, f"several items have the title {names[row]!r}; add ids")
        problem = f"the catalogue has no item {names[row]!r}"
        for nearest in catalogue.search(names[row], 1) if title_column else []:
            problem += f"; did you mean {catalogue.title(nearest)!r}?"
        raise table.error(row, column, problem)

    return [find(row) for row in range(len(table))]
