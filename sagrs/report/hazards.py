"""The parts of the space where a predicted value is of no use, however good it looks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Array, Mask
from sagrs.engine.predictor import Predictor
from sagrs.report.readings import INFEASIBLE, Readings
from sagrs.report.values import penalties
from sagrs.strategies.presets import encoding_for

PENALISED, FAILING = "penalised", "failing"
MOST_MODELS = 6  # of constraints; the less often broken ones share the last


class Hazards:
    """Models of the constraints that some trial broke, of the penalties, and of failing."""

    def __init__(self, readings: Readings, surrogate: Any, penalised: Mask) -> None:
        self._encoding, self._surrogate = encoding_for(readings.space), surrogate
        self._models: list[tuple[str, Predictor]] = []
        genomes = readings.genomes[readings.placed]
        for margins in _broken(readings.constraints[readings.placed]):
            self._add(INFEASIBLE, genomes, margins)
        self._add(PENALISED, genomes, penalised[readings.placed] - 0.5)
        failing = readings.failed_genomes
        sides = np.repeat([-0.5, 0.5], [len(genomes), len(failing)])
        self._add(FAILING, np.vstack([genomes, failing]), sides)

    def _add(self, reason: str, genomes: NDArray[Any], margins: Array) -> None:
        if (margins > 0).any() and np.isfinite(margins).sum() > 1:
            model = Predictor(self._encoding, genomes, margins, self._surrogate)
            self._models.append((reason, model))

    def at(self, points: Array) -> dict[str, Mask]:
        """For each reason, the points of which it is predicted."""
        found: dict[str, Mask] = {}
        for reason, model in self._models:
            found[reason] = found.get(reason, False) | (model.predict(points) > 0)
        return found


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
