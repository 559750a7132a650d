"""A study in a SQLite file that several processes may share. docs/studies.md gives the format.

Trials are only ever appended, and memory learns of a change only by reading it back. So what a
process knows is what is on disk, wherever it was interrupted.
"""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from sagrs.errors import StudyError
from sagrs.space import Space
from sagrs.space.files import describe, rebuild
from sagrs.study import claims
from sagrs.study.record import Record
from sagrs.study.study import Search, Study
from sagrs.trial import Trial

APPLICATION_ID = int.from_bytes(b"sagr")
FORMAT_VERSION = 1
PATIENCE = 600  # seconds to wait for another process, which may be fitting a model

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
    seconds REAL, note TEXT NOT NULL, claim TEXT, time REAL NOT NULL)""",
    """CREATE VIEW trials AS
    SELECT * FROM history WHERE id IN (SELECT max(id) FROM history GROUP BY trial)""",
]
_NEW_VERSIONS = """
    SELECT * FROM history WHERE id > :seen
    AND (state != 'pending' OR id IN (SELECT max(id) FROM history WHERE id > :seen GROUP BY +trial))
    ORDER BY id"""


class StorageError(StudyError):
    """The file could not be read or written."""


class StoredStudy(Study):
    def __init__(self, path: str | PathLike[str], space: Space | None):
        super().__init__()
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
            with self._lock, closing(sqlite3.connect(uri, PATIENCE, uri=True)) as self._db:
                self._db.execute(f"BEGIN {kind}")
                self._catch_up()
                yield
                self._db.commit()
                if self._db.total_changes:
                    self._db.execute("BEGIN")
                    self._catch_up()
        except sqlite3.Error as error:
            raise StorageError(self._explain(error)) from error

    def _explain(self, error: sqlite3.Error) -> str:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB:
            return f"{self.name} is not a sagrs study; it was left as it is"
        if self.defined and not self.path.exists():
            return f"{self.name} has been moved or deleted"
        return f"cannot use the study {self.name}: {error}"

    def _one(self, query: str, *values: object) -> Any:
        return self._db.execute(query, values).fetchone()

    def _has_study(self) -> bool:
        """False for an empty database, and an error for a foreign one."""
        if self._one("PRAGMA application_id") != (APPLICATION_ID,):
            if self.defined or self._one("SELECT 1 FROM sqlite_master"):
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
            seed, options, state = self._one("SELECT seed, options, state FROM search")
            self.search = Search(int(seed), json.loads(options), json.loads(state))
            self._read_versions()
        except (ValueError, TypeError, KeyError) as error:
            raise StudyError(f"{self.name} is damaged: {error}") from error

    def _read_problem(self) -> None:
        query = "SELECT id, name, maximize, space FROM problems WHERE id > ? ORDER BY id DESC"
        if row := self._one(query, self._seen_problem):
            number, self.problem, maximize, self._described = row
            own, description = self._own_space, json.loads(self._described)
            if own is not None and json.dumps(describe(own)) == self._described:
                space, self.missing_rules = own, []
            else:
                space, self.missing_rules = rebuild(description), description["functions"]
            self.record = Record(space, bool(maximize))
            self._seen_problem, self._seen_version = number, 0

    def _read_versions(self) -> None:
        restore, seen = self.record.space.restore, {"seen": self._seen_version}
        problem, self._seen_problem = self._seen_problem, 0  # if interrupted, read it all again
        for version, number, x, state, value, constraints, *rest in self._db.execute(
            _NEW_VERSIONS, seen
        ):
            limits = tuple(map(float, json.loads(constraints))) if constraints else ()
            self.record.put(Trial(number, restore(json.loads(x)), state, value, limits, *rest))
            self._seen_version = version
        self._seen_problem = problem

    def define(self, space: Space, maximize: bool | None, problem: str | None) -> None:
        if self.defined:
            self.check_same_problem(space, maximize, problem)
            maximize, problem = self.record.maximize, problem or self.problem
        else:
            for statement in _SCHEMA:
                self._db.execute(statement)
        self._own_space, described = space, json.dumps(describe(space))
        if not self.defined or (described, problem) != (self._described, self.problem):
            row = (time.time(), problem, bool(maximize), described)
            self._db.execute("INSERT INTO problems VALUES (NULL, ?, ?, ?, ?)", row)
        if self.defined and described != self._described:
            self._db.execute("UPDATE search SET state = '{}'")
            self.search.state = {}
        if self.defined and space is not self.record.space:
            self._seen_problem = 0

    def save(self, trials: Iterable[Trial], search: Search | None = None) -> None:
        self._db.executemany(
            f"INSERT INTO history VALUES (NULL{', ?' * 12})", map(self._row, trials)
        )
        if search:
            row = (str(search.seed), json.dumps(search.options), json.dumps(search.state))
            self._db.execute("REPLACE INTO search VALUES (1, ?, ?, ?)", row)

    def _row(self, trial: Trial) -> tuple[object, ...]:
        # JSON has no NaN or infinity, so those are written as text, which float() reads.
        limits = [c if c - c == 0 else str(c) for c in trial.constraints]
        return (
            trial.number,
            json.dumps(self.record.space.plain(trial.setting)),
            trial.state,
            trial.value,
            json.dumps(limits) if limits else None,
            trial.error,
            trial.predicted,
            trial.origin,
            trial.seconds,
            trial.note,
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
