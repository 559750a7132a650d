"""One person's answers in SQLite, each on disk as soon as it is given."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import click
import numpy as np

from sagrs.errors import InputError
from sagrs.recommend.data import Dataset
from sagrs.recommend.data.dataset import latest_of_each
from sagrs.recommend.data.titles import is_corrected

State = Literal["rated", "skipped", "dismissed", "removed"]

FORMAT_VERSION = 2
_APPLICATION_ID = int.from_bytes(b"SAGr")
_FORMAT_1 = """CREATE TABLE IF NOT EXISTS answers (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    item TEXT NOT NULL, title TEXT NOT NULL, rating REAL, low REAL NOT NULL, high REAL NOT NULL,
    given TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP)"""
_ADDED_IN_2 = {"state": "TEXT", "window": "TEXT", "batch": "INTEGER", "undone": "INTEGER"}


class Answer(NamedTuple):
    """A row of the log."""

    number: int
    item: str
    title: str  # the item's, when the answer was given
    rating: float | None
    state: State
    window: str | None  # the tab or terminal that gave it; not known in format 1
    batch: int | None  # the import that it came with
    undone: bool
    given: str  # when, in UTC


def latest_answers(log: Iterable[Answer]) -> dict[str, Answer]:
    """Each item's latest answer that is not undone, oldest first."""
    return latest_of_each((answer.item, answer) for answer in log if not answer.undone)


def default_path(dataset: Dataset) -> Path:
    """Where this computer's user keeps their ratings of this data."""
    name = re.sub(r"[^\w.-]", "_", dataset.name)
    return Path(click.get_app_dir("sagrs"), "ratings", f"{name}.db")


class AnswerStore:
    """A log of answers from which nothing is deleted. Without a path, it is in memory.

    Each answer is stored with its title and its scale, since other data may use the same ids.
    A file of format 1 is read as it is, and gains the newer columns when it is first written to.
    """

    def __init__(self, dataset: Dataset, path: str | Path | None = None) -> None:
        self.path = None if path is None else Path(path)
        self._catalogue, self._scale = dataset.catalogue, dataset.scale
        self._is_ours = cache(self._is_in_catalogue)
        with self._as_input_error():
            if self.path and not self.path.exists():
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self.path.touch(mode=0o600)
            name = self.path.absolute() if self.path else ":memory:"
            self._db = sqlite3.connect(name, check_same_thread=False, isolation_level=None)
            try:
                self._check_format()
            except BaseException:
                self.close()
                raise

    def log(self) -> list[Answer]:
        """Every answer about this catalogue's items, oldest first, the undone among them."""
        return [answer for answer in self._rows() if self._is_ours(answer.item, answer.title)]

    def ratings(self) -> dict[str, float]:
        """The rating of each item that has one now, oldest first."""
        latest = latest_answers(self.log()).values()
        return {answer.item: answer.rating for answer in latest if answer.rating is not None}

    def unused(self) -> list[Answer]:
        """The latest answers about items that this catalogue lacks. They stay in the file."""
        latest = {(row.item, row.title): row for row in self._rows() if not row.undone}
        return [
            row for key, row in latest.items() if not self._is_ours(*key) and row.state != "removed"
        ]

    def revision(self) -> tuple[int, int]:
        """A value that differs after any write, by this connection or by another."""
        with self._as_input_error():
            return self._db.execute("PRAGMA data_version").fetchone()[0], self._db.total_changes

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """A block in which nobody else can write. Its writes are all saved or, on an error, none.

        The methods below must be called within one.
        """
        with self._as_input_error(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            if self._db.execute("PRAGMA user_version").fetchone()[0] < FORMAT_VERSION:
                self._db.execute(_FORMAT_1)
                for column, kind in _ADDED_IN_2.items():
                    self._db.execute(f'ALTER TABLE answers ADD COLUMN "{column}" {kind}')
                self._db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                self._db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            yield

    def append(
        self,
        item: str,
        said: float | State,
        window: str,
        batch: int | None = None,
        undone: bool = False,
    ) -> None:
        """Add an answer to the log: a rating, or a state that has none."""
        scale, title = self._scale, self._catalogue.title(item)
        rating, state = (None, said) if isinstance(said, str) else (scale.rating(said), "rated")
        self._db.execute(
            'INSERT INTO answers (item, title, rating, low, high, state, "window", batch, undone) '
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (item, title, rating, scale.low, scale.high, state, window, batch, undone),
        )

    def undo(self, number: int) -> None:
        """Mark this answer as undone."""
        self._db.execute("UPDATE answers SET undone = 1 WHERE number = ?", [number])

    def undo_batch(self, batch: int) -> None:
        """Take back a whole import, as though it had never been made."""
        self._db.execute("UPDATE answers SET undone = 1, batch = NULL WHERE batch = ?", [batch])

    def close(self) -> None:
        self._db.close()

    def _is_in_catalogue(self, item: str, title: str) -> bool:
        """Whether the item with this id is the one that had this title, perhaps since corrected."""
        if item not in self._catalogue.row_of_id:
            return False
        present, taken = self._catalogue.title(item), title in self._catalogue.title_counts
        return present == title or (not taken and is_corrected(title, present))

    def _rows(self) -> list[Answer]:
        """Every answer in the file."""
        with self._as_input_error():
            rows = self._db.execute("SELECT * FROM answers ORDER BY number").fetchall()
        answers, ours = [], (self._scale.low, self._scale.high)
        for number, item, title, rating, low, high, given, *added in rows:
            said, window, batch, undone = added or [None] * len(_ADDED_IN_2)
            state: State = said or ("skipped" if rating is None else "rated")
            if rating is not None and (low, high) != ours:
                rating = self._rescaled(rating, low, high)
            answers.append(
                Answer(number, item, title, rating, state, window, batch, bool(undone), given)
            )
        return answers

    def _rescaled(self, rating: float, low: float, high: float) -> float:
        """A rating from `low` to `high`, on the data's present scale."""
        if high == self._scale.high > 1 and min(low, self._scale.low) >= 0:
            # Three out of five stays three, whether the scale starts at 0, a half or 1.
            return max(rating, self._scale.low)
        return float(np.interp(rating, (low, high), (self._scale.low, self._scale.high)))

    def _check_format(self) -> None:
        """Set up an empty file, and refuse one of another kind or of a later format."""
        pragmas = "SELECT * FROM pragma_page_count, pragma_application_id, pragma_user_version"
        pages, application, version = self._db.execute(pragmas).fetchone()
        if pages == 0:
            with self.transaction():
                pass  # which makes the table
        elif application != _APPLICATION_ID:
            raise InputError(f"{self.path} is not a file of saved ratings")
        elif version > FORMAT_VERSION:
            raise InputError(
                f"{self.path} has format {version}, and this sagrs reads up to {FORMAT_VERSION}"
            )

    @contextmanager
    def _as_input_error(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise InputError(f"cannot keep ratings in {self.path}: {error}") from None
