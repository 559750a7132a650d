"""What a result means to a model. The search, `predict` and the reports all read these rows."""

from dataclasses import replace

import numpy as np

from sagrs.arrays import Array
from sagrs.results.extremes import LARGEST, penalised_rows
from sagrs.results.observations import Observations

MAX_CURVES = 300  # the newest, from which the usual change of a curve is taken


def training_rows(observations: Observations) -> Observations:
    """The same rows, in which a penalty is a failure and a stopped trial has its forecast."""
    objectives = observations.objectives.clip(-LARGEST, LARGEST)
    constraints, residuals = observations.constraints, observations.residuals
    if (penalised := penalised_rows(observations.objectives)).any():
        objectives[penalised] = np.nan
        constraints = np.where(penalised[:, None], np.nan, constraints)
        residuals = None if residuals is None else np.where(penalised[:, None], np.nan, residuals)
    if observations.stopped.any():
        objectives[observations.stopped, 0] = _forecasts(observations, objectives[:, 0])
    return replace(
        observations,
        objectives=objectives,
        constraints=constraints,
        residuals=residuals,
        penalised=penalised,
    )


def _forecasts(observations: Observations, finals: Array) -> Array:
    """Where each stopped trial's curve would have ended; NaN while no curve has an end.

    From its last step on, a curve is taken to change as those that went further typically did,
    as in the chain-ladder method.
    """
    stopped = [observations.curves[row] for row in np.flatnonzero(observations.stopped).tolist()]
    steps, places = np.unique_inverse([len(curve) - 1 for curve in stopped])
    rows = np.fromiter(observations.curves, dtype=np.intp)
    rows = np.union1d(rows[-MAX_CURVES:], rows[~np.isnan(finals[rows])][-MAX_CURVES:])
    # One column for each step at which a trial was stopped, and one for the final values.
    table = np.full((len(rows), len(steps) + 1), np.nan)
    for own, row in zip(table, rows.tolist(), strict=True):
        curve = observations.curves[row]
        reached = steps[steps < len(curve)].tolist()
        own[: len(reached)], own[-1] = [curve[step] for step in reached], finals[row]
    known = (column[np.isfinite(column)] for column in np.diff(table).T)
    changes = np.array([np.median(column) if len(column) else 0.0 for column in known])
    to_come = changes[::-1].cumsum()[::-1]
    best = np.fmin.reduce(table[:, -1])  # what was stopped did not promise to beat it
    forecasts = np.maximum([curve[-1] for curve in stopped] + to_come[places], best)
    return np.where(np.isfinite(forecasts), forecasts.clip(-LARGEST, LARGEST), np.nan)
