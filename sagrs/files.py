"""Writing files safely: in one step, and never over a file that is not the writer's to replace.

Each writer gives a test, `replaceable`, for the file that is already there.
"""

import hashlib
import os
import secrets
import shutil
from collections.abc import Callable, Container
from pathlib import Path
from typing import TypeAlias

from sagrs.errors import InputError

Replaceable: TypeAlias = Callable[[Path], bool]

ADVICE = "choose another name, or move that file away"
SQLITE_HEADER = b"SQLite format 3\0"  # how studies and saved ratings begin


def no_file(path: Path) -> bool:
    """The test of a writer that only makes new files."""
    return False


def any_file(path: Path) -> bool:
    """The test for a user who asked to overwrite. A database is still never replaced."""
    return True


def with_digest(digests: Container[str]) -> Replaceable:
    """A test that passes a file whose content has one of these digests."""

    def matches(path: Path) -> bool:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() in digests

    return matches


def digest(content: bytes) -> str:
    """The content's SHA-256, in hexadecimal."""
    return hashlib.sha256(content).hexdigest()


def check_writable(
    path: str | os.PathLike[str], replaceable: Replaceable = no_file, advice: str = ADVICE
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
        if file.stat().st_size and not replaceable(file):
            raise InputError(
                f"{path} exists already, and is not this command's own output as it left it; "
                f"{advice}"
            )
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def write_file(
    path: str | os.PathLike[str],
    content: bytes,
    replaceable: Replaceable = no_file,
    advice: str = ADVICE,
) -> None:
    """Write a file in one step, so that a failure leaves any old one whole.

    Args:
        path: the file, in a folder that exists.
        content: all of it.
        replaceable: whether a file that is there may be replaced. One that is empty, or has this
            content, always may.
        advice: what the error tells a user to do about any other.
    """
    is_the_same = with_digest({digest(content)})
    check_writable(path, lambda file: is_the_same(file) or replaceable(file), advice)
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


def _is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(SQLITE_HEADER)) == SQLITE_HEADER
