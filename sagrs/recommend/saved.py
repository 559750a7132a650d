"""One person's answers in SQLite, each on disk as soon as it is given."""

import re
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np

from sagrs.errors import InputError
from sagrs.recommend.data import Dataset

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"SAGr")
_SCHEMA = f"""
    BEGIN IMMEDIATE;
    PRAGMA application_id = {_APPLICATION_ID};
    PRAGMA user_version = {FORMAT_VERSION};
    CREATE TABLE IF NOT EXISTS answers (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        item TEXT NOT NULL, title TEXT NOT NULL, rating REAL, low REAL NOT NULL, high REAL NOT NULL,
        given TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
    );
    COMMIT;
"""


class Answer(NamedTuple):
    number: int
    item: str
    rating: float | None  # None: has not seen it


def usual_place(dataset: Dataset) -> Path:
    """Where this computer's user keeps their ratings of this data."""
    name = re.sub(r"[^\w.-]", "_", dataset.name)
    return Path(click.get_app_dir("sagrs"), "ratings", f"{name}.db")


class SavedAnswers:
    """A log, so that a changed answer can be undone too. Without a path, nothing is kept.

    Each answer is stored with its title and its scale, since other data may use the same ids.
    """

    def __init__(self, dataset: Dataset, path: str | Path | None = None) -> None:
        self.path = None if path is None else Path(path)
        self._catalogue, self._scale = dataset.catalogue, dataset.ratings.scale
        self._titles = dict(zip(self._catalogue.ids, self._catalogue.titles, strict=True))
        with self._explaining():
            if self.path and not self.path.exists():
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self.path.touch(mode=0o600)
            self._db = sqlite3.connect(self.path or ":memory:", check_same_thread=False)
            try:
                self._prepare()
            except BaseException:
                self.close()
                raise

    def log(self) -> list[Answer]:
        """Every answer about this catalogue's items, oldest first."""
        return [
            Answer(number, item, self._on_our_scale(rating, low, high))
            for number, item, title, rating, low, high in self._rows()
            if self._titles.get(item) == title
        ]

    def answers(self) -> dict[str, float | None]:
        """The latest answer about each item, oldest first."""
        latest: dict[str, float | None] = {}
        for _, item, rating in self.log():
            latest.pop(item, None)
            latest[item] = rating
        return latest

    def unused(self) -> int:
        """How many answers are about items that this catalogue lacks. They stay in the file."""
        return len(self._rows()) - len(self.log())

    def add(self, answers: Mapping[str, float | None]) -> None:
        """All of them or, if one is not valid, none."""
        title, scale = self._catalogue.title, self._scale
        rows = [
            (
                item,
                title(item),
                None if given is None else scale.rating(given),
                scale.low,
                scale.high,
            )
            for item, given in answers.items()
        ]
        insert = "INSERT INTO answers (item, title, rating, low, high) VALUES (?, ?, ?, ?, ?)"
        with self._explaining(), self._db:
            self._db.executemany(insert, rows)

    def undo(self) -> str | None:
        """Take back the latest answer, and return its item."""
        if not (log := self.log()):
            return None
        with self._explaining(), self._db:
            self._db.execute("DELETE FROM answers WHERE number = ?", [log[-1].number])
        return log[-1].item

    def close(self) -> None:
        self._db.close()

    def _rows(self) -> list[Any]:
        query = "SELECT number, item, title, rating, low, high FROM answers ORDER BY number"
        with self._explaining():
            return self._db.execute(query).fetchall()

    def _on_our_scale(self, rating: float | None, low: float, high: float) -> float | None:
        if rating is None:
            return None
        if high == self._scale.high > 1 and min(low, self._scale.low) >= 0:
            # Three out of five stays three, whether the scale starts at 0, a half or 1.
            return max(rating, self._scale.low)
        ours = (self._scale.low, self._scale.high)
        return rating if (low, high) == ours else float(np.interp(rating, (low, high), ours))

    def _prepare(self) -> None:
        pragmas = "SELECT * FROM pragma_page_count, pragma_application_id, pragma_user_version"
        pages, application, version = self._db.execute(pragmas).fetchone()
        if pages == 0:
            self._db.executescript(_SCHEMA)
        elif application != _APPLICATION_ID:
            raise InputError(f"{self.path} is not a file of saved ratings")
        elif version != FORMAT_VERSION:
            raise InputError(
                f"{self.path} has format {version}, and this sagrs reads format {FORMAT_VERSION}"
            )

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise InputError(f"cannot keep ratings in {self.path}: {error}") from None
