"""A folder for each trial of a program, and the files that its command names.

An input looks the same as an output that an earlier run has left. So a trial gets its own copy of
every file but the code, and the few paths that trials must share are watched.
"""

import json
import logging
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import chain, count, islice
from pathlib import Path
from typing import Any, NamedTuple, Self

from sagrs.errors import InputError

logger = logging.getLogger(__name__)

OWNER = ".study"  # in each trial's folder: the identity of its study
SETTINGS = "settings.json"
SCRIPTS = {
    *(".awk", ".bash", ".bat", ".cmd", ".dll", ".exe", ".ipynb", ".jar", ".jl", ".js", ".lua"),
    *(".m", ".mjs", ".php", ".pl", ".ps1", ".py", ".pyz", ".r", ".rb", ".sh", ".tcl", ".ts"),
    *(".wls", ".zsh"),
}
WATCHED_FILES = 200  # of a folder
WATCHED_BYTES = 4096  # of a file
MAX_KEPT_BYTES = 100_000_000  # bytes, of one file or folder; more is taken for an input


class SharedOutput(InputError):
    """Trials that run at the same time write one file."""


def study_folder(study: Path, identity: str, settings: Mapping[int, Any]) -> Path:
    """The folder for wing.db: wing.trials, or wing.2.trials if that is another study's.

    `settings` are those of the study's trials so far, by number and as plain data.
    """
    names = _numbered(study.name.removesuffix(".db"))
    folders = (study.with_name(f"{name}.trials") for name in names)
    return next(folder for folder in folders if _may_use(folder, identity, settings))


def _may_use(folder: Path, identity: str, settings: Mapping[int, Any]) -> bool:
    """Whether a folder is free or this study's. Those of format 1 have only their settings."""
    if not folder.is_dir():
        return not folder.exists()
    for mark in folder.glob(f"*/{OWNER}"):
        return mark.read_text() in (identity, "")  # empty while another run writes it
    for number, setting in settings.items():
        with suppress(OSError, ValueError):
            return bool(json.loads((folder / f"{number:04}" / SETTINGS).read_text()) == setting)
    return not any(folder.iterdir())


def new_trial_folder(root: Path, number: int, identity: str) -> Path:
    """Make a trial's folder: 0007, or for a second attempt 0007.2, to keep their files apart."""
    folder = next(root / name for name in _numbered(f"{number:04}") if not (root / name).exists())
    folder.mkdir(parents=True)
    (folder / OWNER).write_text(identity)
    return folder


def _numbered(name: str) -> Iterator[str]:
    return chain([name], (f"{name}.{number}" for number in count(2)))


def path_in(word: str) -> tuple[str, str]:
    """A word as an option, such as "--mesh=", and the rest. A number is never a path."""
    option, name = re.fullmatch(r"([\w.-]+=|)(.*)", word, re.DOTALL).groups()  # type: ignore[union-attr]
    return (option, name) if re.search(r"[^\d.-]", name) else (word, "")


def is_outside(word: str) -> bool:
    """Whether a word, if it is a path, leads out of the folder that it is used in."""
    path = Path(path_in(word)[1])
    return path.is_absolute() or ".." in path.parts


def is_code(path: Path) -> bool:
    """Whether a file is a script or a program, which must run beside its neighbours."""
    if path.suffix.lower() in SCRIPTS:
        return True
    with path.open("rb") as file:
        return file.read(4).startswith((b"#!", b"\x7fELF")) or (
            not path.suffix and os.access(path, os.X_OK)
        )


class Inputs:
    """Makes the files at `home` that a command names reachable from one trial's `folder`."""

    def __init__(self, home: Path, folder: Path) -> None:
        self._home, self._folder = home, folder
        self._copies: dict[Path, _Snapshot] = {}

    def provide(self, word: str, typed: bool) -> str:
        """The word to run with. One that was not `typed` is a variable's value, and stays so."""
        option, name = path_in(word)
        source, relative = self._home / name, Path(name)
        if not name or relative.is_absolute() or self._folder == self._home:
            return word
        in_full = f"{option}{self._home}{os.sep}{name}"
        try:
            is_file, is_folder = source.is_file(), source.is_dir()
        except (OSError, ValueError):  # no name at all, as an inline script may be
            return word
        if ".." in relative.parts:
            return in_full if is_file or is_folder else word
        is_folder = is_folder and ("/" in name or os.sep in name)  # a bare word may be just a word
        if typed and (is_folder or (is_file and (is_code(source) or _read_only(source)))):
            return in_full
        copy = self._folder / relative
        if copy.exists():  # it is named twice, or as one of the trial's own files
            return in_full if typed and is_file and copy not in self._copies else word
        if source.parent.is_dir():
            copy.parent.mkdir(parents=True, exist_ok=True)
        if is_folder:
            copy.symlink_to(source, target_is_directory=True)
        elif is_file:
            shutil.copy2(source, copy)
            self._copies[copy] = _Snapshot.of(copy)
        return word

    def close(self) -> None:
        """Delete the copies that the program only read."""
        for copy, snapshot in self._copies.items():
            with suppress(OSError):
                if _Snapshot.of(copy) == snapshot:
                    copy.unlink()


def _read_only(path: Path) -> bool:
    return not os.access(path, os.W_OK)


class _Snapshot(NamedTuple):
    """Enough of a file to tell later whether it has changed. One that is gone looks empty."""

    path: Path
    modified: int = 0
    size: int = 0
    start: bytes = b""  # two quick writes may get one time stamp

    @classmethod
    def of(cls, path: Path) -> Self:
        with suppress(OSError), path.open("rb") as file:
            status = path.stat()
            return cls(path, status.st_mtime_ns, status.st_size, file.read(WATCHED_BYTES))
        return cls(path)

    def was_rewritten(self) -> bool:
        """Whether the file has lost what it held. One that has only grown has not."""
        now = self.of(self.path)
        has_grown = now.size > self.size and now.start.startswith(self.start)
        return bool(self.start) and now != self and not has_grown


@contextmanager
def unshared(words: list[str], folder: Path, root: Path) -> Iterator[None]:
    """Refuse a result if a file that trials share was rewritten meanwhile. A log may grow.

    The command's `words` are relative to `folder`. The trials' own folders lie in `root`.
    """
    files = [file for word in words for file in _watched(word, folder, root)]
    yield
    for file in files:
        if file.was_rewritten():
            raise SharedOutput(
                f"trials that run at the same time all write {file.path}, so one could read "
                f"another's result. Write {{folder}}/{file.path.name} in the command, or use one "
                "worker"
            )


@contextmanager
def originals_kept(words: list[str], home: Path, root: Path) -> Iterator[None]:
    """Copy the files that these words name, and keep the copies of any that get rewritten."""
    copies = {}
    for word in words:
        room = MAX_KEPT_BYTES
        for file in _watched(word, home, root):
            if 0 < file.size <= room and file not in copies and not _read_only(file.path):
                room -= file.size
                root.mkdir(exist_ok=True)
                folder = tempfile.mkdtemp(prefix="original-", dir=root)
                copies[file] = Path(shutil.copy2(file.path, folder))
    try:
        yield
    finally:
        for file, copy in copies.items():
            if file.was_rewritten():
                notice = "The program has rewritten %s. What it held is in %s"
                logger.warning(notice, file.path, copy)
            else:
                shutil.rmtree(copy.parent, ignore_errors=True)


def _watched(word: str, folder: Path, root: Path) -> list[_Snapshot]:
    """The data files that a word names, or whose folder it names, outside the trials' folders."""
    with suppress(OSError, ValueError):
        path = (folder / (name := path_in(word)[1])).resolve()
        if name and not path.is_relative_to(root) and not root.is_relative_to(path):
            files = islice(path.iterdir(), WATCHED_FILES) if path.is_dir() else [path]
            return [_Snapshot.of(file) for file in files if file.is_file() and not is_code(file)]
    return []
