"""One person's answers in SQLite, each on disk as soon as it is given."""

import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import click
import numpy as np

from sagrs.errors import InputError
from sagrs.recommend.answers import Answer, Changes, State, changes, last_imported, standing
from sagrs.recommend.data import Dataset

FORMAT_VERSION = 2
_APPLICATION_ID = int.from_bytes(b"SAGr")
_FORMAT_1 = f"""
    BEGIN IMMEDIATE;
    PRAGMA application_id = {_APPLICATION_ID};
    CREATE TABLE IF NOT EXISTS answers (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        item TEXT NOT NULL, title TEXT NOT NULL, rating REAL, low REAL NOT NULL, high REAL NOT NULL,
        given TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
    );
    COMMIT;
"""
_ADDED_IN_2 = {"state": "TEXT", "window": "TEXT", "batch": "INTEGER", "undone": "INTEGER"}


def usual_place(dataset: Dataset) -> Path:
    """Where this computer's user keeps their ratings of this data."""
    name = re.sub(r"[^\w.-]", "_", dataset.name)
    return Path(click.get_app_dir("sagrs"), "ratings", f"{name}.db")


class SavedAnswers:
    """A log from which nothing is deleted. Without a path, nothing is kept.

    Each answer is stored with its title and its scale, since other data may use the same ids.
    A file of format 1 is read as it is, and gains the newer columns with its next answer.
    """

    def __init__(self, dataset: Dataset, path: str | Path | None = None) -> None:
        self.path = None if path is None else Path(path)
        self._catalogue, self._scale = dataset.catalogue, dataset.ratings.scale
        self._titles = dict(zip(self._catalogue.ids, self._catalogue.titles, strict=True))
        with self._explaining():
            if self.path and not self.path.exists():
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self.path.touch(mode=0o600)
            self._db = sqlite3.connect(
                self.path or ":memory:", check_same_thread=False, isolation_level=None
            )
            try:
                self._prepare()
            except BaseException:
                self.close()
                raise

    def log(self) -> list[Answer]:
        """Every answer about this catalogue's items, oldest first, the undone among them."""
        return [answer for title, answer in self._rows() if self._titles.get(answer.item) == title]

    def answers(self) -> dict[str, float | None]:
        """The rating of each item, or None for one that is skipped or dismissed; oldest first."""
        latest = standing(self.log()).values()
        return {answer.item: answer.rating for answer in latest if answer.state != "removed"}

    def unused(self) -> int:
        """How many answers are about items that this catalogue lacks. They stay in the file."""
        rows = self._rows()
        return sum(self._titles.get(row.item) != title and not row.undone for title, row in rows)

    @contextmanager
    def writing(self) -> Iterator[list[Answer]]:
        """The log, which nobody else can change until the block ends. An error saves nothing."""
        with self._explaining(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            if self._version() < FORMAT_VERSION:
                for column, kind in _ADDED_IN_2.items():
                    self._db.execute(f'ALTER TABLE answers ADD COLUMN "{column}" {kind}')
                self._db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            yield self.log()

    def append(
        self,
        item: str,
        rating: float | None,
        state: State,
        window: str,
        batch: int | None = None,
        undone: bool = False,
    ) -> None:
        """Within `writing`."""
        scale, title = self._scale, self._catalogue.title(item)
        rating = None if rating is None else scale.rating(rating)
        self._db.execute(
            'INSERT INTO answers (item, title, rating, low, high, state, "window", batch, undone) '
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (item, title, rating, scale.low, scale.high, state, window, batch, undone),
        )

    def strike(self, numbers: Iterable[int]) -> None:
        """Mark these answers as undone, within `writing`."""
        self._db.executemany("UPDATE answers SET undone = 1 WHERE number = ?", zip(numbers))

    def bring(
        self, ratings: Mapping[str, float], window: str, overrule: bool = False
    ) -> tuple[int, Changes]:
        """Import all of these or, if one is not valid, none. Returns the batch's number too."""
        with self.writing() as log:
            (batch,) = self._db.execute("SELECT ifnull(max(number), 0) + 1 FROM answers").fetchone()
            found, before = changes(log, ratings, overrule), last_imported(log)
            for item, rating in ratings.items():
                if item in found.new or item in found.changed:
                    self.append(item, rating, "rated", window, batch)
                elif before.get(item) != rating:  # no change, but the next import must know
                    self.append(item, rating, "rated", window, batch, undone=True)
        return batch, found

    def unbring(self, batch: int) -> None:
        """Take back a whole import, as though it had never been made."""
        with self.writing():
            self._db.execute("UPDATE answers SET undone = 1, batch = NULL WHERE batch = ?", [batch])

    def close(self) -> None:
        self._db.close()

    def _rows(self) -> list[tuple[str, Answer]]:
        """Each answer, after the title that its item had."""
        with self._explaining():
            rows = self._db.execute("SELECT * FROM answers ORDER BY number").fetchall()
        answers = []
        for number, item, title, rating, low, high, _, *added in rows:
            said, window, batch, undone = added or [None] * len(_ADDED_IN_2)
            state: State = said or ("skipped" if rating is None else "rated")
            rating = self._on_our_scale(rating, low, high)
            answer = Answer(number, item, rating, state, window, batch, bool(undone))
            answers.append((title, answer))
        return answers

    def _on_our_scale(self, rating: float | None, low: float, high: float) -> float | None:
        if rating is None:
            return None
        if high == self._scale.high > 1 and min(low, self._scale.low) >= 0:
            # Three out of five stays three, whether the scale starts at 0, a half or 1.
            return max(rating, self._scale.low)
        ours = (self._scale.low, self._scale.high)
        return rating if (low, high) == ours else float(np.interp(rating, (low, high), ours))

    def _version(self) -> int:
        return int(self._db.execute("PRAGMA user_version").fetchone()[0])

    def _prepare(self) -> None:
        pragmas = "SELECT * FROM pragma_page_count, pragma_application_id, pragma_user_version"
        pages, application, version = self._db.execute(pragmas).fetchone()
        if pages == 0:
            self._db.executescript(_FORMAT_1)
            with self.writing():
                pass  # a new file is brought up to date as an old one is
        elif application != _APPLICATION_ID:
            raise InputError(f"{self.path} is not a file of saved ratings")
        elif version > FORMAT_VERSION:
            raise InputError(
                f"{self.path} has format {version}, and this sagrs reads up to {FORMAT_VERSION}"
            )

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise InputError(f"cannot keep ratings in {self.path}: {error}") from None
