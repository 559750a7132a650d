"""Lock files that show whether the run which claimed a trial is still alive.

A run locks an empty file beside the study, and the operating system unlocks it however the run
ends. Unlike a process id, this holds across containers and reboots. The lock belongs to one open
file: a POSIX record lock would end as soon as the process copied the study's folder.
"""

import os
import secrets
import sys
import weakref
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

_locked: "weakref.WeakSet[BinaryIO]" = weakref.WeakSet()

if sys.platform == "win32":
    import msvcrt

    def _try_lock(file: BinaryIO) -> None:
        file.seek(2**30)  # a byte that no copying will read
        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _try_lock(file: BinaryIO) -> None:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)

    # A forked child that outlives its parent must not keep the parent's claims alive.
    os.register_at_fork(after_in_child=lambda: [file.close() for file in _locked])


class Claim:
    """A run's lock file, which is held until this is closed or garbage-collected."""

    def __init__(self, study: Path):
        self.token = secrets.token_hex(6)
        path = _path(study, self.token)
        file = path.open("wb")
        self.close = weakref.finalize(self, _unlock, file, path, os.getpid())
        _try_lock(file)
        _locked.add(file)


def is_held(study: Path, token: str) -> bool:
    """Whether the run with this token is alive."""
    if not token.isalnum():
        return False
    try:
        path = _path(study, token)
        with path.open("r+b" if os.access(path, os.W_OK) else "rb") as file:  # NFS locks need "+"
            _try_lock(file)
    except FileNotFoundError:
        return False
    except OSError:
        return True
    return False


def sweep(study: Path) -> None:
    """Remove the lock files of runs that have died."""
    prefix = _path(study, "").name
    for path in study.parent.iterdir():
        if path.name.startswith(prefix) and not is_held(study, path.name.removeprefix(prefix)):
            with suppress(OSError):
                path.unlink()


def _path(study: Path, token: str) -> Path:
    return study.parent / f".{study.name}.run-{token}"


def _unlock(file: BinaryIO, path: Path, owner: int) -> None:
    file.close()
    if os.getpid() == owner:  # a forked child must not end its parent's claim
        path.unlink(missing_ok=True)
