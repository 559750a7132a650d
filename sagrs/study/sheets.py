"""Trials as a table: a full export, or a sheet to fill in with a spreadsheet program."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from sagrs.results.outputs import VALUE, Outputs, is_blank
from sagrs.results.trial import Trial
from sagrs.space import Space
from sagrs.study.headings import DETAILS, heading
from sagrs.study.record import Record

if TYPE_CHECKING:
    import pandas as pd

Sheet: TypeAlias = tuple[list[str], list[list[Any]]]  # the headings, and the rows


def output_widths(space: Space, roles: Outputs, trials: Sequence[Trial]) -> dict[str, int]:
    """The outputs that have a role or were ever measured, with a vector's length, or else 0."""
    widths = dict.fromkeys(roles.required(space.columns), 0)
    widths |= {roles.residuals: 1} if roles.residuals else {}
    for trial in trials:
        for name, output in trial.outputs.items():
            if not is_blank(output):
                length = len(output) if isinstance(output, np.ndarray) else 0
                widths[name] = max(widths.get(name, 0), length)
    return widths


def _tabulate(
    space: Space, widths: dict[str, int], trials: Sequence[Trial], details: Sequence[str]
) -> Sheet:
    """Column headings, and a row for each trial. A vector has a column for each element."""
    outputs = []
    for name, width in widths.items():
        outputs += [f"{name}[{i}]" for i in range(width)] or [heading(name, space.columns)]
    taken = [*space.columns, *outputs]
    rows = [
        [
            trial.number,
            *space.flatten(trial.setting).values(),
            *(cell for name, width in widths.items() for cell in _cells(trial, name, width)),
            *(_detail(trial, name) for name in details),
        ]
        for trial in trials
    ]
    return [heading("trial", taken), *taken, *(heading(name, taken) for name in details)], rows


def _cells(trial: Trial, name: str, width: int) -> list[Any]:
    """An output's cells, padded to the width of the longest vector of its name."""
    output = trial.outputs.get(name)
    cells = output.tolist() if isinstance(output, np.ndarray) else [output]
    return [*cells, *[None] * (max(width, 1) - len(cells))]


def _detail(trial: Trial, name: str) -> Any:
    if name == "curve":
        return str(list(trial.curve)) if trial.curve else None
    return "outdated" if name == "state" and trial.outdated else getattr(trial, name)


def to_fill_in(record: Record, trials: Sequence[Trial]) -> Sheet:
    """A sheet of these trials, with a column for every output of the study and for a note."""
    widths = output_widths(record.space, record.outputs, record.in_order())
    if (cost := record.outputs.cost) and cost not in record.space.columns:
        widths.setdefault(cost, 0)
    return _tabulate(record.space, widths, trials, ["note"])


def export(space: Space, roles: Outputs, trials: Sequence[Trial]) -> Sheet:
    """A sheet with every detail of the trials. Least squares adds its `value`."""
    details = [*DETAILS, *["curve"] * any(trial.curve for trial in trials)]
    derived = [VALUE] if roles.residuals else []
    return _tabulate(space, output_widths(space, roles, trials), trials, derived + details)


def as_dataframe(space: Space, roles: Outputs, trials: Sequence[Trial]) -> "pd.DataFrame":
    """The export, as a DataFrame."""
    import pandas as pd

    columns, rows = export(space, roles, trials)
    return pd.DataFrame(rows, columns=columns)
