"""A study in a SQLite file that several processes may share. docs/studies.md gives the format.

Trials are only ever appended, and memory learns of a change only by reading it back. So what a
process knows is what is on disk, wherever it was interrupted.
"""

import gc
import json
import logging
import math
import os
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from itertools import pairwise
from os import PathLike
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from sagrs.errors import InputError, StudyError
from sagrs.results.outputs import Outputs
from sagrs.results.trial import Trial
from sagrs.space import Space
from sagrs.space.stored import rebuild
from sagrs.study import claims, schema
from sagrs.study.problem import Problem
from sagrs.study.record import Record
from sagrs.study.store import Search, Store, new_identity

logger = logging.getLogger(__name__)

MAX_WAIT = 600  # seconds, for another process, which may be fitting a model
ANNOUNCED_WAIT = 5  # seconds, after which the user is told
BUSY_TIMEOUT = 0.2  # seconds; short, because SQLite ignores Ctrl-C while it waits

# Every new result, every return to the queue, and the last version of a pending trial.
_NEW_VERSIONS = """
    SELECT * FROM history WHERE id > :seen AND (
    state != 'pending' OR claim = ''
    OR id IN (SELECT max(id) FROM history WHERE id > :seen GROUP BY +trial))
    ORDER BY id"""
_ATTEMPTS = """
    SELECT count(DISTINCT claim) FROM history WHERE trial = :number AND id > (
    SELECT ifnull(max(id), 0) FROM history WHERE trial = :number AND ifnull(claim, '') = '')"""


class StorageError(StudyError):
    """The file could not be read or written."""


class FileStore(Store):
    """A store that reads what is new in its file at the start of each transaction."""

    path: Path

    def __init__(self, path: str | PathLike[str], space: Space | None):
        super().__init__()
        if not isinstance(path, str | PathLike) or not path or "://" in str(path):
            raise InputError(f'a study is the name of a file, such as "name.db", not {path!r}')
        self.name, self.path = str(path), Path(path).expanduser().resolve()
        self._seen_problem = 0
        self._seen_version: tuple[int, float] | None = None  # the last row's id and time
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
            with self._lock, closing(_connect(self.path, create=not self.defined)) as self._db:
                self._begin(kind)
                yield
                _when_unlocked(self._db.commit, self.name)
                if self._db.total_changes:
                    self._begin("DEFERRED")
        except sqlite3.Error as error:
            raise StorageError(self._explain(error)) from error

    def _begin(self, kind: str) -> None:
        _when_unlocked(lambda: self._db.execute(f"BEGIN {kind}"), self.name)
        _when_unlocked(lambda: self._read_changes(writing=kind == "IMMEDIATE"), self.name)

    def _explain(self, error: Exception) -> str:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB:
            return f"{self.name} is not a sagrs study; it was left as it is"
        if self.defined and not self.path.exists():
            return f"{self.name} has been moved or deleted"
        return f"cannot use the study {self.name}: {error}"

    def _one(self, query: str, *values: object) -> Any:
        return self._db.execute(query, values).fetchone()

    def _format(self) -> int | None:
        """The file's format number, or None if it is empty. Any other kind of file is refused."""
        if self._one("PRAGMA application_id") != (schema.APPLICATION_ID,):
            if self.defined:
                raise StorageError(f"{self.name} has been replaced by a file that is not a study")
            if self.path.stat().st_size:
                raise StudyError(f"{self.name} is not a sagrs study; it was left as it is")
            return None
        if (version := int(self._one("PRAGMA user_version")[0])) > schema.FORMAT:
            raise StudyError(f"{self.name} has format {version}, which needs a newer sagrs")
        return version

    def _read_changes(self, writing: bool) -> None:
        if (version := self._format()) is None:
            return
        if version == 1:
            (schema.migrate_format_1 if writing else schema.view_format_1)(self._db)
        if self.defined:
            self._check_continuity()
        try:
            self._read_problem()
            self._read_versions()
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise StudyError(f"{self.name} is damaged: {error}") from error

    def _check_continuity(self) -> None:
        """Refuse a file that lacks what was read before, as a sync tool's older copy would."""
        study, problems = self._one("SELECT study, max(id) FROM problems")
        if study != self.identity:
            raise StorageError(f"{self.name} has been replaced by another study")
        seen, query = self._seen_version, "SELECT id, time FROM history WHERE id = ?"
        if problems < self._seen_problem or (seen and self._one(query, seen[0]) != seen):
            raise StorageError(f"{self.name} has been replaced by a copy that lacks some trials")

    def _read_problem(self) -> None:
        query = "SELECT * FROM problems WHERE id > ? ORDER BY id DESC"
        if row := self._one(query, self._seen_problem):
            number, _, self.identity, name, fingerprint, edited, roles, described, added = row
            space, missing = rebuild(json.loads(described), self._own_space)
            outputs = Outputs(**json.loads(roles))
            self.problem = Problem(
                space, outputs, name, fingerprint, edited, json.loads(added), missing
            )
            self.record, self._seen_version = Record(space, outputs, self._curves_since()), None
            self._seen_problem, self._stored_problem = number, row[3:]

    def _curves_since(self) -> float:
        """The time of the last change to the first objective's name."""
        rows = self._db.execute("SELECT time, outputs FROM problems ORDER BY id")
        names = [(began, next(iter(json.loads(roles)["objectives"]))) for began, roles in rows]
        changes = (began for (_, old), (began, new) in pairwise(names) if new != old)
        return max(changes, default=-math.inf)

    def _read_versions(self) -> None:
        seen = self._seen_version[0] if self._seen_version else 0
        if rows := self._db.execute(_NEW_VERSIONS, {"seen": seen}).fetchall():
            problem, self._seen_problem = self._seen_problem, 0  # if interrupted, read it all again
            with _no_collections():
                self.record.put(schema.from_rows(self.problem.space, rows))
            self._seen_problem, self._seen_version = problem, (rows[-1][0], rows[-1][-1])

    def create(self, problem: Problem, search: Search) -> None:
        schema.create(self._db)
        self._own_space = problem.space
        self._save_problem(new_identity(), _problem_columns(problem))
        self.save_search(search)

    def define(self, problem: Problem) -> None:
        self._own_space, columns = problem.space, _problem_columns(problem)
        if columns != self._stored_problem:
            self._save_problem(self.identity, columns)
        elif problem.space is not self.problem.space:
            self._seen_problem = 0  # to be read again, with the objects of this space

    def _save_problem(self, identity: str, columns: tuple[object, ...]) -> None:
        row = (time.time(), identity, *columns)
        self._db.execute(f"INSERT INTO problems VALUES (NULL{', ?' * len(row)})", row)

    def copy(self, store: Store) -> None:
        """Make this new file hold another store's study, with its trials' earlier results."""
        record = store.record
        with self.writing():
            self.create(store.problem, store.search())
            versions = [each for number in record.trials for each in record.versions(number)]
            self._append(record.space, sorted(versions, key=lambda version: version.time))

    def search(self) -> Search:
        seed, options, state = self._one("SELECT seed, options, state FROM search")
        return Search(int(seed), json.loads(options), json.loads(state))

    def save_search(self, search: Search) -> None:
        row = (str(search.seed), json.dumps(search.options), json.dumps(search.state))
        self._db.execute("REPLACE INTO search VALUES (1, ?, ?, ?)", row)

    def save(self, trials: Iterable[Trial]) -> None:
        self._append(self.record.space, trials)

    def _append(self, space: Space, trials: Iterable[Trial]) -> None:
        statement = f"INSERT INTO history VALUES (NULL{', ?' * 13})"
        self._db.executemany(statement, (schema.as_row(space, trial) for trial in trials))

    def claim(self) -> str:
        if self._claim is None:
            try:
                claims.sweep(self.path)
                self._claim = claims.Claim(self.path)
            except OSError as error:
                raise StorageError(self._explain(error)) from error
        return self._claim.token

    def abandoned(self, trial: Trial) -> bool:
        if trial.claim is None or (self._claim and trial.claim == self._claim.token):
            return False
        return not claims.is_held(self.path, trial.claim)

    def attempts(self, number: int) -> int:
        return int(self._db.execute(_ATTEMPTS, {"number": number}).fetchone()[0])

    def close(self) -> None:
        if self._claim:
            self._claim.close()
            self._claim = None


def _connect(path: Path, create: bool) -> sqlite3.Connection:
    if create:
        path.parent.mkdir(parents=True, exist_ok=True)
    uri = f"{sqlite_uri(path)}?mode={'rwc' if create else 'rw'}"
    return sqlite3.connect(uri, timeout=BUSY_TIMEOUT, uri=True)


def sqlite_uri(path: PurePath) -> str:
    """A path as a URI. `Path.as_uri` would make a host of a Windows share, which SQLite refuses."""
    text = quote(path.as_posix(), safe="/:", errors="surrogateescape")
    return f"file://{text}" if text.startswith("/") else f"file:///{text}"


def _when_unlocked(action: Callable[[], object], name: str) -> None:
    """Repeat an action for as long as another process has the file of this name locked."""
    start, announced = time.monotonic(), False
    while True:
        try:
            action()
            return
        except sqlite3.OperationalError as error:
            waited = time.monotonic() - start
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or waited > MAX_WAIT:
                raise
        if waited > ANNOUNCED_WAIT and not announced:
            logger.warning("Waiting for another process that is using %s.", name)
            announced = True


@contextmanager
def _no_collections() -> Iterator[None]:
    """Pause the garbage collector, which would go through a large study again and again."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def copy_in_memory(path: str | PathLike[str], space: Space | None) -> Store:
    """A study as its file has it, or an empty store, on which a change can be tried."""
    stored, copy = FileStore(path, space), Store()
    if stored.defined:
        with stored.reading():
            copy = stored.in_memory(stored.search())
    copy.name = stored.name
    return copy


def rescue_to_file(memory: Store, lost: Path) -> Store:
    """A new file with all that is in memory, beside the lost one if possible; or else `memory`."""
    for folder in (lost.parent, tempfile.gettempdir()):
        try:
            handle, name = tempfile.mkstemp(".db", f"{lost.stem}-rescued-", folder)
            os.close(handle)
        except OSError:
            continue
        try:
            file = FileStore(name, memory.problem.space)
            file.copy(memory)
            return file
        except StorageError:
            Path(name).unlink()
    return memory


def _problem_columns(problem: Problem) -> tuple[object, ...]:
    described = (problem.outputs.describe(), problem.described_space(), problem.added_rules)
    return problem.name, problem.fingerprint, problem.edited_after, *map(json.dumps, described)
