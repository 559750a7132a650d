"""Runs as tidy tables."""

from collections.abc import Sequence
from typing import Any

from sagrs.experiments.runs import Run
from sagrs.tables import csv_bytes

IDENTITY = ["problem", "objective", "dim", "method", "seed", "measure"]
COLUMNS = [*IDENTITY, "score", "budget", "evaluations", "cpu_seconds", "failures", "fallbacks"]
CURVE_COLUMNS = [*IDENTITY, "evaluation", "score"]
RUN_FILES = ("runs.csv", "curves.csv")


def run_files(runs: Sequence[Run]) -> dict[str, bytes]:
    """The content of runs.csv and curves.csv, by name."""
    steps = ([*_row(run, IDENTITY), *change] for run in runs for change in run.changes)
    tables = csv_bytes(COLUMNS, map(_row, runs)), csv_bytes(CURVE_COLUMNS, steps)
    return dict(zip(RUN_FILES, tables, strict=True))


def _row(run: Run, columns: Sequence[str] = COLUMNS) -> list[Any]:
    return [getattr(run, column) for column in columns]
