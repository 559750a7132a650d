"""Runs as tidy tables."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sagrs.experiments.runs import Run
from sagrs.tables import write_table

if TYPE_CHECKING:
    import pandas as pd

IDENTITY = ["problem", "objective", "dim", "method", "seed", "measure"]
COLUMNS = [*IDENTITY, "score", "budget", "evaluations", "cpu_seconds", "failures", "fallbacks"]


def as_dataframe(runs: Sequence[Run]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(map(_row, runs), columns=COLUMNS)


def write_csv(runs: Sequence[Run], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_table(folder / "runs.csv", COLUMNS, map(_row, runs))
    steps = ([*_row(run, IDENTITY), *change] for run in runs for change in run.changes)
    write_table(folder / "curves.csv", [*IDENTITY, "evaluation", "score"], steps)


def _row(run: Run, columns: Sequence[str] = COLUMNS) -> list[Any]:
    return [getattr(run, column) for column in columns]
