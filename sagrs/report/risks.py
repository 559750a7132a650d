"""Where a trial is predicted to be infeasible, to fail, to stop early or to get a penalty."""

from typing import Any

import numpy as np

from sagrs.arrays import Array, Mask
from sagrs.engine.predictor import Predictor
from sagrs.report.causes import MIN_MARKED, Cause, find_causes
from sagrs.report.readings import INFEASIBLE, Readings, positions
from sagrs.results.extremes import penalties
from sagrs.strategies.presets import encoding_for

PENALISED, FAILED, STOPPED = "penalised", "failed", "stopped"
MAX_MODELS = 6  # of constraints; the less often broken ones share the last
TOLERANCE = 1e-3  # of a constraint's largest margin


class Risks:
    """Models of the constraints that some trial broke, and of each way to end without a value.

    A model can blame any accident on its setting. So an ending is expected only where a `Cause`
    shows that it is no accident.
    """

    def __init__(self, readings: Readings, surrogate: Any) -> None:
        self._space, rows = readings.space, readings.training
        encoding = encoding_for(self._space)
        self._constraints = [
            Predictor(encoding, rows.genomes[known], margins[known], surrogate)
            for margins in _broken_margins(rows.constraints)
            if (known := np.isfinite(margins)).sum() > 1
        ]
        ran = readings.in_state("complete", "stopped")
        stopped = np.array([trial.state == "stopped" for trial in ran])
        endings = {  # the trials to split, which of them ended so, and which training rows did
            PENALISED: (readings.trials, readings.penalised, rows.penalised),
            FAILED: (readings.finished, readings.failed, rows.failed & ~rows.penalised),
            STOPPED: (ran, stopped, rows.stopped),
        }
        self._endings = {}
        for ending, (trials, ended, marked) in endings.items():
            if marked.any() and (causes := find_causes(readings, trials, ended)):
                both = marked | ~(rows.failed | rows.stopped)
                # Most trials may stop early, even beside the best, so that must be more than usual.
                usual = marked[both].mean() if ending == STOPPED else 0
                margins = marked[both].astype(float) - (1 + usual) / 2
                model = Predictor(encoding, rows.genomes[both], margins, surrogate)
                self._endings[ending] = causes, model

    def infeasible_share(self, points: Array) -> float | None:
        """The share of the points that is predicted to be infeasible; None if no trial was."""
        broken = [model.predict(points) > 0 for model in self._constraints]
        return float(np.any(broken, axis=0).mean()) if broken else None

    def along(self, variable: str, points: Array) -> dict[str, Mask]:
        """For each risk, which points of a slice along a variable have it."""
        space, found = self._space, {}
        if self._constraints:
            # The best setting often lies on a constraint's limit, and so does a slice along a
            # variable that the constraint ignores. So only a clear violation counts.
            predictions = (model.predict_with_std(points) for model in self._constraints)
            found[INFEASIBLE] = np.any([mean > std + TOLERANCE for mean, std in predictions], 0)
        for ending, (causes, model) in self._endings.items():
            if own := [cause for cause in causes if space.columns[cause.column][0] == variable]:
                likely = model.predict(points) > 0
                found[ending] = np.any([self._expected(c, points, likely) for c in own], axis=0)
        return found

    def _expected(self, cause: Cause, points: Array, likely: Mask) -> Mask:
        """The points on a cause's risky side that are `likely` to end so, or where all have."""
        space, count = self._space, len(cause.cells)
        cells = [space.flatten(x)[cause.column] for x in space.decode_all(points)]
        along, options = positions(space, cause.column, cause.cells + cells)
        gaps = np.nan_to_num(np.abs(along[count:, None] - along[:count]), nan=np.inf)
        same = gaps == 0
        risky = cause.risky[gaps.argmin(axis=1)] & (same.any(axis=1) | (options is None))
        always = (same.sum(axis=1) >= MIN_MARKED) & ~(same & ~cause.marked).any(axis=1)
        return np.asarray(risky & (likely | always))


def _broken_margins(constraints: Array) -> list[Array]:
    """The margins of each constraint that was broken, scaled to lie between -1 and 1."""
    counts = (constraints > 0).sum(axis=0)
    margins = []
    for column in constraints.T[np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]]:
        usual = np.isfinite(column) & ~penalties(column, maximize=False)
        size = np.abs(column[usual]).max(initial=0) or 1
        margins.append(column.clip(-size, size) / size)
    if len(margins) > MAX_MODELS:
        margins[MAX_MODELS - 1 :] = [np.fmax.reduce(margins[MAX_MODELS - 1 :])]
    return margins
