"""A study in a SQLite file that several processes may share. docs/studies.md gives the format.

Trials are only ever appended, and memory learns of a change only by reading it back. So what a
process knows is what is on disk, wherever it was interrupted.
"""

import json
import logging
import math
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from sagrs.errors import InputError, StudyError
from sagrs.space import Space
from sagrs.space.files import describe, rebuild
from sagrs.study import claims
from sagrs.study.record import Record
from sagrs.study.search import Search
from sagrs.study.store import Store
from sagrs.trial import Trial

logger = logging.getLogger(__name__)

APPLICATION_ID = int.from_bytes(b"sagr")
FORMAT_VERSION = 1
PATIENCE = 600  # seconds to wait for another process, which may be fitting a model
DEAF_SECONDS = 0.2  # SQLite hears no Ctrl-C while it waits for a lock
SILENT_SECONDS = 5  # a longer wait is announced

_SCHEMA = [
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
    """CREATE TABLE problems (
    id INTEGER PRIMARY KEY, time REAL NOT NULL, name TEXT, maximize INTEGER NOT NULL,
    space TEXT NOT NULL)""",
    """CREATE TABLE search (
    id INTEGER PRIMARY KEY CHECK (id = 1), seed TEXT NOT NULL, options TEXT NOT NULL,
    state TEXT NOT NULL)""",
    """CREATE TABLE history (
    id INTEGER PRIMARY KEY, trial INTEGER NOT NULL, x TEXT NOT NULL, state TEXT NOT NULL,
    value REAL, constraints TEXT, error TEXT, predicted REAL, origin TEXT NOT NULL,
    seconds REAL, note TEXT NOT NULL, asked TEXT, claim TEXT, time REAL NOT NULL)""",
    """CREATE VIEW trials AS
    SELECT * FROM history WHERE id IN (SELECT max(id) FROM history GROUP BY trial)""",
]
_NEW_VERSIONS = """
    SELECT * FROM history WHERE id > :seen
    AND (state != 'pending' OR id IN (SELECT max(id) FROM history WHERE id > :seen GROUP BY +trial))
    ORDER BY id"""


class StorageError(StudyError):
    """The file could not be read or written."""


class FileStore(Store):
    path: Path

    def __init__(self, path: str | PathLike[str], space: Space | None):
        super().__init__()
        if not isinstance(path, str | PathLike) or not path or "://" in str(path):
            raise InputError(f'a study is the name of a file, such as "name.db", not {path!r}')
        self.name, self.path = str(path), Path(path).expanduser().resolve()
        self._seen_problem = self._seen_version = 0
        self._own_space = space  # it has the objects that the file only names
        self._claim: claims.Claim | None = None
        if self.path.is_dir():
            raise StudyError(f"{path} is a folder, not a study")
        if self.path.exists():
            with self.reading():
                pass

    def reading(self) -> AbstractContextManager[object]:
        return self._transaction("DEFERRED")

    def writing(self) -> AbstractContextManager[object]:
        return self._transaction("IMMEDIATE")

    @contextmanager
    def _transaction(self, kind: str) -> Iterator[None]:
        # A connection costs little beside a commit, and none is left open across a fork.
        try:
            if not self.defined:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            uri = f"{self.path.as_uri()}?mode={'rw' if self.defined else 'rwc'}"
            with (
                self._lock,
                closing(sqlite3.connect(uri, timeout=DEAF_SECONDS, uri=True)) as self._db,
            ):
                self._begin(kind)
                yield
                self._patiently(self._db.commit)
                if self._db.total_changes:
                    self._begin("DEFERRED")
        except sqlite3.Error as error:
            raise StorageError(self._explain(error)) from error

    def _begin(self, kind: str) -> None:
        self._patiently(lambda: self._db.execute(f"BEGIN {kind}"))
        self._patiently(self._catch_up)

    def _patiently(self, action: Callable[[], object]) -> None:
        """Try again for as long as another process has the file locked."""
        start, announced = time.monotonic(), False
        while True:
            try:
                action()
                return
            except sqlite3.OperationalError as error:
                waited = time.monotonic() - start
                if not error.sqlite_errorname.startswith("SQLITE_BUSY") or waited > PATIENCE:
                    raise
            if waited > SILENT_SECONDS and not announced:
                logger.warning("Waiting for another process that is using %s.", self.name)
                announced = True

    def _explain(self, error: sqlite3.Error) -> str:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB:
            return f"{self.name} is not a sagrs study; it was left as it is"
        if self.defined and not self.path.exists():
            return f"{self.name} has been moved or deleted"
        return f"cannot use the study {self.name}: {error}"

    def _one(self, query: str, *values: object) -> Any:
        return self._db.execute(query, values).fetchone()

    def _has_study(self) -> bool:
        """False for an empty file, and an error for a foreign one."""
        if self._one("PRAGMA application_id") != (APPLICATION_ID,):
            if self.defined or self.path.stat().st_size:
                raise StudyError(f"{self.name} is not a sagrs study; it was left as it is")
            return False
        if (version := self._one("PRAGMA user_version")[0]) > FORMAT_VERSION:
            raise StudyError(f"{self.name} has format {version}, which needs a newer sagrs")
        return True

    def _catch_up(self) -> None:
        if not self._has_study():
            return
        try:
            self._read_problem()
            self._read_versions()
        except (ValueError, TypeError, KeyError) as error:
            raise StudyError(f"{self.name} is damaged: {error}") from error

    def _read_problem(self) -> None:
        query = "SELECT id, name, maximize, space FROM problems WHERE id > ? ORDER BY id DESC"
        if row := self._one(query, self._seen_problem):
            number, self.problem, maximize, self._described = row
            space, self.missing_rules = rebuild(json.loads(self._described), self._own_space)
            self.record = Record(space, bool(maximize))
            self._seen_problem, self._seen_version = number, 0

    def _read_versions(self) -> None:
        restore, seen = self.record.space.restore, {"seen": self._seen_version}
        problem, self._seen_problem = self._seen_problem, 0  # if interrupted, read it all again
        for version, *fields in self._db.execute(_NEW_VERSIONS, seen):
            # The columns stand in the order of Trial's fields. Three of them hold JSON.
            x, limits, asked = fields[1], fields[4], fields[10]
            fields[1], fields[10] = restore(json.loads(x)), asked and restore(json.loads(asked))
            fields[4] = tuple(map(float, json.loads(limits))) if limits else ()
            self.record.put(Trial(*fields))
            self._seen_version = version
        self._seen_problem = problem

    def create(self, space: Space, maximize: bool, problem: str | None, search: Search) -> None:
        for statement in _SCHEMA:
            self._db.execute(statement)
        self._save_problem(problem, maximize, json.dumps(describe(space)))
        self.save_search(search)

    def redefine(self, space: Space, problem: str | None = None) -> None:
        self._own_space, described = space, json.dumps(describe(space))
        if described != self._described:
            logger.warning("The space of %s has changed. Its results are kept.", self.name)
            self.restart_search()
        if described != self._described or (problem and not self.problem):
            self._save_problem(problem or self.problem, self.record.maximize, described)
        elif space is not self.record.space:
            self._seen_problem = 0  # to be read again, with the objects of this space

    def _save_problem(self, name: str | None, maximize: bool, described: str) -> None:
        row = (time.time(), name, maximize, described)
        self._db.execute("INSERT INTO problems VALUES (NULL, ?, ?, ?, ?)", row)

    def search(self) -> Search:
        seed, options, state = self._one("SELECT seed, options, state FROM search")
        return Search(int(seed), json.loads(options), json.loads(state))

    def save_search(self, search: Search) -> None:
        row = (str(search.seed), json.dumps(search.options), json.dumps(search.state))
        self._db.execute("REPLACE INTO search VALUES (1, ?, ?, ?)", row)

    def save(self, trials: Iterable[Trial]) -> None:
        statement = f"INSERT INTO history VALUES (NULL{', ?' * 13})"
        self._db.executemany(statement, map(self._row, trials))

    def _row(self, trial: Trial) -> tuple[object, ...]:
        space = self.record.space
        # JSON has no NaN or infinity, so those are written as text, which float() reads.
        limits = [c if math.isfinite(c) else str(c) for c in trial.constraints]
        return (
            trial.number,
            json.dumps(space.plain(trial.setting)),
            trial.state,
            trial.value,
            json.dumps(limits) if limits else None,
            trial.error,
            trial.predicted,
            trial.origin,
            trial.seconds,
            trial.note,
            None if trial.asked is None else json.dumps(space.plain(trial.asked)),
            trial.claim,
            trial.time,
        )

    def claim(self) -> str:
        if self._claim is None:
            claims.sweep(self.path)
            self._claim = claims.Claim(self.path)
        return self._claim.token

    def abandoned(self, trial: Trial) -> bool:
        if trial.claim is None or (self._claim and trial.claim == self._claim.token):
            return False
        return not claims.is_held(self.path, trial.claim)

    def close(self) -> None:
        if self._claim:
            self._claim.close()
            self._claim = None
