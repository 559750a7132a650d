"""Where a program's trials keep their files: beside the study, in a folder that is its alone."""

import itertools
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

OWNER = ".study"  # in each trial's folder: the identity of its study
SETTINGS = "settings.json"


def study_folder(study: Path, identity: str, settings: Mapping[int, Any]) -> Path:
    """wing.trials, or wing.2.trials if that belongs to another study of the same name.

    `settings` are those of the study's trials so far, by number and as plain data.
    """
    names = _numbered(study.name.removesuffix(".db"))
    folders = (study.with_name(f"{name}.trials") for name in names)
    return next(folder for folder in folders if _may_use(folder, identity, settings))


def _may_use(folder: Path, identity: str, settings: Mapping[int, Any]) -> bool:
    if not folder.is_dir():
        return not folder.exists()
    for mark in folder.glob(f"*/{OWNER}"):
        return mark.read_text() in (identity, "")  # empty while another run writes it
    for number, setting in settings.items():
        with suppress(OSError, ValueError):
            return bool(json.loads((folder / f"{number:04}" / SETTINGS).read_text()) == setting)
    return not any(folder.iterdir())


def new_trial_folder(root: Path, number: int, identity: str) -> Path:
    """0007, then 0007.2: a second attempt neither sees nor overwrites the first one's files."""
    folder = next(root / name for name in _numbered(f"{number:04}") if not (root / name).exists())
    folder.mkdir(parents=True)
    (folder / OWNER).write_text(identity)
    return folder


def _numbered(name: str) -> Iterator[str]:
    return itertools.chain([name], (f"{name}.{count}" for count in itertools.count(2)))
