"""Where a trial is predicted to be infeasible, to fail, to stop early or to get a penalty."""

from typing import Any

import numpy as np

from sagrs.arrays import Array, Mask
from sagrs.engine.predictor import Predictor
from sagrs.extremes import penalties
from sagrs.report.readings import INFEASIBLE, Readings
from sagrs.strategies.presets import encoding_for
from sagrs.study.matrix import encodable

PENALISED, FAILED, STOPPED = "penalised", "failed", "stopped"
MOST_MODELS = 6  # of constraints; the less often broken ones share the last
FEWEST_ALIKE = 3  # trials with one value that all ended alike, before more are expected to
TOLERANCE = 1e-3  # of a constraint's largest margin


class Risks:
    """Models of the constraints that some trial broke, and of each way to end without a value."""

    def __init__(self, readings: Readings, surrogate: Any, penalised: Mask) -> None:
        encoding, placed = encoding_for(readings.space), readings.placed
        self._valued = readings.genomes[placed & ~penalised]
        self._unvalued = {PENALISED: readings.genomes[placed & penalised]}
        for state in FAILED, STOPPED:
            self._unvalued[state] = encodable(readings.space, readings.in_state(state))[1]
        self._constraints = [
            Predictor(encoding, readings.genomes[placed], margins, surrogate)
            for margins in _broken_margins(readings.constraints[placed])
            if np.isfinite(margins).sum() > 1
        ]
        self._classifiers = {}
        for reason, genomes in self._unvalued.items():
            if len(genomes):
                classes = np.repeat([-0.5, 0.5], [len(self._valued), len(genomes)])
                both = np.vstack([self._valued, genomes])
                self._classifiers[reason] = Predictor(encoding, both, classes, surrogate)

    def infeasible_share(self, points: Array) -> float | None:
        """The share of the points that is predicted to be infeasible; None if no trial was."""
        broken = [model.predict(points) > 0 for model in self._constraints]
        return float(np.any(broken, axis=0).mean()) if broken else None

    def along(self, points: Array, varied: slice) -> dict[str, Mask]:
        """For each risk, the points of a slice that have it. `varied` are its coordinates."""
        found = {}
        if self._constraints:
            # The best setting often lies on a constraint's limit, and so does a slice along a
            # variable that the constraint ignores. So only a clear violation counts.
            predictions = (model.predict_with_std(points) for model in self._constraints)
            found[INFEASIBLE] = np.any([mean > std + TOLERANCE for mean, std in predictions], 0)
        for reason, model in self._classifiers.items():
            unvalued = _repeats(points[:, varied], self._unvalued[reason][:, varied])
            valued = _repeats(points[:, varied], self._valued[:, varied])
            always = (unvalued >= FEWEST_ALIKE) & (valued == 0)
            found[reason] = always | (model.predict(points) + 0.5 > self._least_chance(reason))
        return found

    def _least_chance(self, reason: str) -> float:
        """The chance above which a risk is shown. Most trials stop early, even beside the best."""
        count = len(self._unvalued[reason])
        usual = count / (count + len(self._valued)) if reason == STOPPED else 0
        return (1 + usual) / 2


def _repeats(rows: Array, among: Array) -> Array:
    """How often each row occurs among the others."""
    return np.array([np.count_nonzero((np.abs(among - row) < 1e-9).all(axis=1)) for row in rows])


def _broken_margins(constraints: Array) -> list[Array]:
    """The margins of each constraint that was broken, scaled to lie between -1 and 1."""
    counts = (constraints > 0).sum(axis=0)
    margins = []
    for column in constraints.T[np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]]:
        usual = np.isfinite(column) & ~penalties(column, maximize=False)
        size = np.abs(column[usual]).max(initial=0) or 1
        margins.append(column.clip(-size, size) / size)
    if len(margins) > MOST_MODELS:
        margins[MOST_MODELS - 1 :] = [np.fmax.reduce(margins[MOST_MODELS - 1 :])]
    return margins
