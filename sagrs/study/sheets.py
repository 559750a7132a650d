"""Trials as a table: a full export, or a sheet to fill in with a spreadsheet program."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sagrs.errors import InputError
from sagrs.space import Space
from sagrs.tables.cells import name_key
from sagrs.trial import Trial

if TYPE_CHECKING:
    import pandas as pd

DETAILS = ("state", "predicted", "origin", "seconds", "error", "note")


def heading(space: Space, name: str) -> str:
    """The heading of one of our own columns. It gives way to a variable of the same name."""
    taken = set(map(name_key, space.columns))
    while name_key(name) in taken:
        name = f"sagrs {name}"
    return name


def tabulate(
    space: Space, trials: Sequence[Trial], details: Sequence[str] = DETAILS, constraints: int = 0
) -> tuple[list[str], list[list[Any]]]:
    """Column headings, and a row for each trial, with room for at least so many constraints."""
    width = max([constraints, *(len(trial.constraints) for trial in trials)])
    results = ["value", *(f"constraint {i + 1}" for i in range(width)), *details]
    rows = [
        [
            trial.number,
            *space.flatten(trial.setting).values(),
            trial.value,
            *trial.constraints,
            *[None] * (width - len(trial.constraints)),
            *(getattr(trial, name) for name in details),
        ]
        for trial in trials
    ]
    columns = [heading(space, "trial"), *space.columns, *(heading(space, r) for r in results)]
    return columns, rows


def as_dataframe(space: Space, trials: Sequence[Trial]) -> "pd.DataFrame":
    import pandas as pd

    columns, rows = tabulate(space, trials)
    return pd.DataFrame(rows, columns=columns)


def check_writable(path: str | PathLike[str], overwrite: bool | None = None) -> None:
    """A file that exists may hold results that nothing else does. None: there is no overwriting."""
    file = Path(path)
    if file.suffix.lower() in (".xlsx", ".xls", ".ods", ".json", ".parquet"):
        raise InputError(f"tables are written as CSV, so name it {file.with_suffix('.csv')}")
    if file.exists() and not overwrite:
        way_out = "" if overwrite is None else ", or pass --overwrite (overwrite=True in Python)"
        raise InputError(f"{path} exists already; choose another name{way_out}")
    if not file.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {file.parent}")
