"""Writes a person's ratings as a table, which can be imported again."""

from contextlib import suppress
from pathlib import Path

from sagrs.errors import InputError
from sagrs.recommend.app.store import AnswerStore
from sagrs.recommend.data import Catalogue
from sagrs.recommend.data.files import read_file
from sagrs.tables import write_table
from sagrs.tables.writing import is_as_written

_COLUMNS = ["id", "title", "rating"]


def export_ratings(path: Path, store: AnswerStore, catalogue: Catalogue) -> None:
    """Write the present ratings. Only an unedited export of this store's ratings is replaced."""
    ever_given = {
        (a.item, title, a.rating)
        for a in store.log()
        for title in (a.title, catalogue.title(a.item))
    }

    def is_export(file: Path) -> bool:
        with suppress(InputError):
            if (table := read_file(file)).columns == _COLUMNS:
                given = table.numbers("rating").tolist()
                found = list(zip(table.text("id"), table.text("title"), given, strict=True))
                return ever_given >= set(found) and is_as_written(file, _COLUMNS, found)
        return False

    rows = [(item, catalogue.title(item), rating) for item, rating in store.ratings().items()]
    write_table(path, _COLUMNS, rows, replaceable=is_export)
