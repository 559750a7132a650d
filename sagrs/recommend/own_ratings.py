"""One person's ratings as a table, to bring in and to take away."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from sagrs.errors import InputError
from sagrs.recommend.data import Catalogue, Dataset
from sagrs.recommend.data.files import read_file
from sagrs.recommend.data.items import ID, TITLE, one_line
from sagrs.recommend.data.ratings import TIME, USER, rated_rows
from sagrs.tables import Table, write_table

_EXPORTED = ["id", "title", "rating"]


def read_own_ratings(path: Path, dataset: Dataset) -> dict[str, float]:
    """Ratings by item id, oldest first. The table names each item by its id or its title."""
    table = read_file(path)
    if (user := table.find(*USER)) and len(set(table.text(user))) > 1:
        raise InputError(f"{path} has several people's ratings; keep only your own rows")
    scale = dataset.ratings.scale
    table, values = rated_rows(table, (scale.low, scale.high))
    items = _items(table, dataset.catalogue)
    time = table.find(*TIME)
    order = np.argsort(table.times(time), kind="stable") if time else range(len(table))
    return {items[row]: float(values[row]) for row in order}


def write_own_ratings(
    path: Path, catalogue: Catalogue, answers: Mapping[str, float | None]
) -> None:
    """Only an earlier export of the same items is replaced: another file may be the only copy."""
    rows = [(item, catalogue.title(item), rating) for item, rating in answers.items()]
    if path.is_file() and path.stat().st_size and not _is_export_of(path, {r[:2] for r in rows}):
        raise InputError(
            f"exporting would overwrite {path}, which holds more than an earlier export of these "
            "ratings; name another file, or delete that one"
        )
    write_table(path, _EXPORTED, (row for row in rows if row[2] is not None))


def _is_export_of(path: Path, items: set[tuple[str, str]]) -> bool:
    with suppress(InputError):
        if (table := read_file(path)).columns == _EXPORTED:
            return items.issuperset(zip(table.text("id"), table.text("title"), strict=True))
    return False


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
        matches = [ids[row]] if ids[row] in known else titled[one_line(names[row]).casefold()]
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
