"""Forecasts of where the curves of stopped trials would have ended."""

from dataclasses import replace

import numpy as np

from sagrs.arrays import Indices
from sagrs.observations import Observations


def with_forecasts(observations: Observations, rows: Indices) -> Observations:
    """The observations, with a value for each of these rows that was stopped. For models alone.

    From its last step on, a curve is taken to change as those that went further typically did,
    as in the chain-ladder method.
    """
    rows = np.array([row for row in rows.tolist() if len(observations.curves.get(row, ()))], int)
    stopped = np.isnan(observations.values[rows])
    if not stopped.any():
        return observations
    curves = [np.asarray(observations.curves[row], dtype=float) for row in rows.tolist()]
    lasts = np.array([len(curve) - 1 for curve in curves])
    steps = np.unique(lasts[stopped])
    # One column for each step at which a trial was stopped, and one for the final values.
    table = np.full((len(rows), len(steps) + 1), np.nan)
    for own, curve in zip(table, curves, strict=True):
        reached = steps[steps < len(curve)]
        own[: len(reached)] = curve[reached]
    table[:, -1] = observations.values[rows]
    known = (column[np.isfinite(column)] for column in np.diff(table).T)
    changes = np.array([np.median(column) if len(column) else 0.0 for column in known])
    to_come = changes[::-1].cumsum()[::-1]

    places = steps.searchsorted(lasts[stopped])
    objectives = observations.objectives.copy()
    best = np.fmin.reduce(table[:, -1])  # what was stopped did not promise to beat it
    forecasts = np.maximum(table[stopped, places] + to_come[places], best)
    objectives[rows[stopped], 0] = np.where(np.isfinite(forecasts), forecasts, np.nan)
    return replace(observations, objectives=objectives)
