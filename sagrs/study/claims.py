"""Telling a run that is still alive from one that died.

A run locks an empty file beside the study, and the operating system unlocks it however the run
ends. Unlike a process id, this holds across containers and reboots. SQLite does the locking, as
it does for the study itself.
"""

import os
import secrets
import sqlite3
import weakref
from contextlib import closing, suppress
from pathlib import Path


class Claim:
    """Held until it is closed or collected."""

    def __init__(self, study: Path):
        self.token = secrets.token_hex(6)
        path = _path(study, self.token)
        self.close = weakref.finalize(self, _unlock, _lock(path), path, os.getpid())


def is_held(study: Path, token: str) -> bool:
    path = _path(study, token)
    if not token.isalnum() or not path.exists():
        return False
    try:
        with closing(_lock(path)):
            pass
    except sqlite3.OperationalError:
        return True
    return False


def sweep(study: Path) -> None:
    """Remove what dead runs left behind."""
    prefix = _path(study, "").name
    for path in study.parent.iterdir():
        if path.name.startswith(prefix) and not is_held(study, path.name.removeprefix(prefix)):
            with suppress(OSError):
                path.unlink()


def _path(study: Path, token: str) -> Path:
    return study.parent / f".{study.name}.run-{token}"


def _lock(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=0, check_same_thread=False)
    try:
        connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def _unlock(connection: sqlite3.Connection, path: Path, owner: int) -> None:
    if os.getpid() == owner:  # a forked child must not end its parent's claim
        connection.close()
        path.unlink(missing_ok=True)
