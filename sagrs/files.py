"""The one rule for writing: no command replaces a file that is not its own earlier output.

A writer says how it knows its own output, by a test of the file that is there: `own`.
"""

import hashlib
import os
import secrets
import shutil
from collections.abc import Callable, Container
from pathlib import Path
from typing import TypeAlias

from sagrs.errors import InputError

Own: TypeAlias = Callable[[Path], bool]

WAY_OUT = "choose another name, or move that file away"
DATABASE = b"SQLite format 3\0"  # how studies and saved ratings begin


def nothing(path: Path) -> bool:
    """The `own` of a writer that only makes new files."""
    return False


def anything(path: Path) -> bool:
    """The `own` of a user who asked to overwrite. A database is still never replaced."""
    return True


def unchanged(digests: Container[str]) -> Own:
    """The `own` of a writer that keeps the digests which `write_file` gave it."""

    def own(path: Path) -> bool:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() in digests

    return own


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def check_writable(
    path: str | os.PathLike[str], own: Own = nothing, way_out: str = WAY_OUT
) -> None:
    """Raise what `write_file` would, so that a command can stop before it does its work."""
    file = Path(path)
    try:
        if not file.resolve().parent.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {file.parent}")
        if not file.exists():
            return
        if not file.is_file():
            raise InputError(f"cannot write {path}: it is not an ordinary file")
        if _is_database(file):
            raise InputError(f"{path} is a study or another database; choose another name")
        if not os.access(file, os.W_OK):
            raise InputError(f"cannot write {path}: it is read-only")
        if file.stat().st_size and not own(file):
            raise InputError(
                f"{path} exists already, and is not this command's own output as it left it; "
                f"{way_out}"
            )
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def write_file(
    path: str | os.PathLike[str], content: bytes, own: Own = nothing, way_out: str = WAY_OUT
) -> str:
    """Write in one step, so that a failure leaves the old file whole. Returns the digest.

    A file that is there is replaced only if it is empty, has this content, or passes `own`.
    """
    written = digest(content)
    check_writable(path, lambda file: unchanged({written})(file) or own(file), way_out)
    target = Path(path).resolve()  # a link stays a link
    draft = target.with_name(f".sagrs-{secrets.token_hex(6)}")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)  # a private file stays private
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if draft.exists():
            draft.unlink()
    return written


def _is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(DATABASE)) == DATABASE
