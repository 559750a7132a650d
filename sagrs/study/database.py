"""Transactions on a SQLite file that other processes may have locked."""

import logging
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path, PurePath
from urllib.parse import quote

logger = logging.getLogger(__name__)

LONGEST_WAIT = 600  # seconds, for another process, which may be fitting a model
ANNOUNCED_WAIT = 5  # seconds, after which the user is told
BUSY_TIMEOUT = 0.2  # seconds; short, because SQLite ignores Ctrl-C while it waits


def connect(path: Path, create: bool) -> sqlite3.Connection:
    if create:
        path.parent.mkdir(parents=True, exist_ok=True)
    uri = f"{sqlite_uri(path)}?mode={'rwc' if create else 'rw'}"
    return sqlite3.connect(uri, timeout=BUSY_TIMEOUT, uri=True)


def sqlite_uri(path: PurePath) -> str:
    """A path as a URI. `Path.as_uri` would make a host of a Windows share, which SQLite refuses."""
    text = quote(path.as_posix(), safe="/:", errors="surrogateescape")
    return f"file://{text}" if text.startswith("/") else f"file:///{text}"


def when_unlocked(action: Callable[[], object], name: str) -> None:
    """Repeat an action for as long as another process has the file of this name locked."""
    start, announced = time.monotonic(), False
    while True:
        try:
            action()
            return
        except sqlite3.OperationalError as error:
            waited = time.monotonic() - start
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or waited > LONGEST_WAIT:
                raise
        if waited > ANNOUNCED_WAIT and not announced:
            logger.warning("Waiting for another process that is using %s.", name)
            announced = True
