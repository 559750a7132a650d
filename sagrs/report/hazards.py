"""The parts of the space where a predicted value is of no use, however good it looks."""

from typing import Any

import numpy as np

from sagrs.arrays import Array, Mask
from sagrs.engine.predictor import Predictor
from sagrs.report.readings import INFEASIBLE, Readings
from sagrs.report.values import penalties
from sagrs.strategies.presets import encoding_for

PENALISED, FAILED, STOPPED = "penalised", "failed", "stopped"
MOST_MODELS = 6  # of constraints; the less often broken ones share the last
FEWEST_ALIKE = 3  # trials with one option that ended alike, before that is taken as its way


class Hazards:
    """Models of the constraints that some trial broke, and of the ways of getting no value."""

    def __init__(self, readings: Readings, surrogate: Any, penalised: Mask) -> None:
        encoding, placed = encoding_for(readings.space), readings.placed
        self._valued = readings.genomes[placed & ~penalised]
        self._lost = {PENALISED: readings.genomes[placed & penalised]}
        self._lost |= {state: readings.genomes_of(state) for state in (FAILED, STOPPED)}
        margins = _broken(readings.constraints[placed])
        data = [(INFEASIBLE, readings.genomes[placed], own) for own in margins]
        for reason, lost in self._lost.items():
            sides = np.repeat([-0.5, 0.5], [len(self._valued), len(lost)])
            data.append((reason, np.vstack([self._valued, lost]), sides))
        self._models = [
            (reason, Predictor(encoding, genomes, values, surrogate))
            for reason, genomes, values in data
            if (values > 0).any() and np.isfinite(values).sum() > 1
        ]

    def at(self, points: Array, varied: slice | None = None) -> dict[str, Mask]:
        """For each reason, the points of which it is predicted.

        So is any value of the `varied` coordinates that has only ever ended in that way.
        """
        found: dict[str, Mask] = {}
        for reason, model in self._models:
            found[reason] = found.get(reason, False) | (model.predict(points) > 0)
            if varied and reason in self._lost:
                lost, valued = (
                    _repeats(points[:, varied], each[:, varied])
                    for each in (self._lost[reason], self._valued)
                )
                found[reason] |= (lost >= FEWEST_ALIKE) & (valued == 0)
        return found


def _repeats(rows: Array, among: Array) -> Array:
    return np.array([np.count_nonzero((np.abs(among - row) < 1e-9).all(axis=1)) for row in rows])


def _broken(constraints: Array) -> list[Array]:
    """Margins to model, in units of their own size. A huge one says only that it is broken."""
    counts = (constraints > 0).sum(axis=0)
    margins = []
    for column in constraints.T[np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]]:
        usual = np.isfinite(column) & ~penalties(column, maximize=False)
        size = np.abs(column[usual]).max(initial=0) or 1
        margins.append(column.clip(-size, size) / size)
    if len(margins) > MOST_MODELS:
        margins[MOST_MODELS - 1 :] = [np.fmax.reduce(margins[MOST_MODELS - 1 :])]
    return margins
