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
    return itertools.chain([name], (f"{name}.{count}" for count in itertools.count(2)))
