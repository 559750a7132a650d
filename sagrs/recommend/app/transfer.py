"""Moves ratings in and out of the saved answers: merging an import, and writing an export."""

import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from sagrs.errors import InputError
from sagrs.recommend.app.store import AnswerStore, latest_answers
from sagrs.recommend.app.views import count_ratings
from sagrs.recommend.data import Catalogue
from sagrs.recommend.data.sources import read_file
from sagrs.recommend.importing import OwnRatings
from sagrs.tables import write_table
from sagrs.tables.writing import is_as_written

_COLUMNS = ["id", "title", "rating"]


@dataclass(frozen=True)
class Merge:
    """What an import did with each of its items."""

    batch: int  # its number, by which it can be undone
    new: list[str] = field(default_factory=list)
    changed: dict[str, tuple[float, float]] = field(default_factory=dict)  # from and to
    same: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)  # as the person edited them after an import

    @property
    def taken(self) -> int:
        return len(self.new) + len(self.changed)

    def summary(self, own: OwnRatings) -> str:
        """What became of all the rows of the imported file, in a sentence or two."""
        text = f"Imported {count_ratings(self.taken)}"
        text += f" from {own.site}" if own.site else ""
        text += f", {len(self.changed):,} in place of earlier ones." if self.changed else "."
        counts = {
            "here already": len(self.same),
            "changed or undone since the last import": len(self.kept),
            "doubtful": len(own.doubtful),
            "not in the catalogue": len(own.unknown),
            "without a rating": own.unrated,
        }
        left = ", ".join(f"{count:,} {why}" for why, count in counts.items() if count)
        return f"{text} Left out: {left}." if left else text


def merge(
    store: AnswerStore, ratings: Mapping[str, float], window: str, overwrite: bool = False
) -> Merge:
    """Save the ratings that say something new: all of them or, if one is not valid, none.

    A rating that was imported before does not replace what the person has changed, removed or
    undone since, unless `overwrite` is set.
    """
    with store.transaction():
        # Not the next row's number: an import may save no row until a doubtful one is accepted.
        log, result = store.log(), Merge(1 + secrets.randbits(48))
        latest = latest_answers(log)
        last_imported = {a.item: a.rating for a in log if a.batch is not None}
        # Format 1, which has no windows, did not record which answers were imported.
        ever_imported = {(a.item, a.rating) for a in log if a.batch is not None or a.window is None}
        for item, rating in ratings.items():
            now = latest.get(item)
            present = now.rating if now else None
            unedited = now and now.batch is not None and present == last_imported[item]
            kept = (item, rating) in ever_imported and not (unedited or overwrite)
            if present == rating or kept:
                (result.same if present == rating else result.kept).append(item)
                if last_imported.get(item) != rating:  # no change, but the next import must know
                    store.append(item, rating, window, result.batch, undone=True)
            else:
                store.append(item, rating, window, result.batch)
                if present is None:
                    result.new.append(item)
                else:
                    result.changed[item] = present, rating
    return result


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
