"""Trials as a table: exported, filled in with a spreadsheet program, and read back."""

from collections.abc import Sequence
from typing import Any

from sagrs.space import Space
from sagrs.trial import Trial


def tabulate(space: Space, trials: Sequence[Trial]) -> tuple[list[str], list[list[Any]]]:
    """Column names and rows, with everything that is known of each trial."""
    width = max((len(trial.constraints) for trial in trials), default=0)
    constraints = [f"constraint {i + 1}" for i in range(width)]
    details = ["state", "predicted", "origin", "seconds", "error", "note"]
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
    return ["trial", *space.columns, "value", *constraints, *details], rows
