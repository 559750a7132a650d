"""For an objective that changes: measure the best point again, and forget when it has moved."""

from dataclasses import dataclass, field

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.engine.adaptive.atlas import Atlas
from sagrs.engine.adaptive.descent import Descent
from sagrs.engine.adaptive.turns import Adaptive, Progress
from sagrs.engine.evidence import Step, Suggestion
from sagrs.engine.spreading import design

CHECK_EVERY = 5  # evaluations
RESPITE = 4  # evaluations with no check after a change, for each dimension
TOLERANCE = 0.01  # of the first design's median rise above its best
CHANGE = 0.1  # of the tolerance; less is let pass until it adds up
REDESIGN_WIDTH = 0.05  # of each range, around the old optimum
MOST_OPTIMA = 10


@dataclass
class Watch:
    """Plain data, stored with the study. Rows are the evidence's."""

    horizon: int = 0  # rows before this one describe an earlier objective
    checked: int = 0  # the number of trials at the last check
    tolerance: float = 0.0  # gains below it are not worth having of an optimum that will move
    optima: list[int] = field(default_factory=list)  # before the change, best first


class ChangingTurns(Adaptive):
    """After a change the search begins again, from the optima that it knew."""

    # Time is short, and is best spent climbing hills that are clearly other ones.
    survey_length = 1
    basin_width = 0.2

    def preliminaries(self, step: Step) -> list[Suggestion]:
        watch, progress = step.stored(Watch, "watch"), step.stored(Progress, "progress")
        if progress.best is None or self._forget_if_changed(step, progress.seen, progress.best):
            return super().preliminaries(step)
        if step.evidence.trials - watch.checked < CHECK_EVERY:
            return []
        watch.checked = step.evidence.trials
        return [Suggestion(step.evidence.points[progress.best], "check")]

    def remembered(self, step: Step) -> int:
        return step.stored(Watch, "watch").horizon

    def _design(self, step: Step, count: int) -> Array:
        if not (optima := step.stored(Watch, "watch").optima):
            return super()._design(step, count)
        best, *others = step.evidence.points[optima]  # the check has just measured the best
        return np.vstack([*others, design(step, count, best, REDESIGN_WIDTH)])

    def _begin(self, step: Step, progress: Progress, rows: Indices) -> None:
        super()._begin(step, progress, rows)
        watch, values = step.stored(Watch, "watch"), step.evidence.values
        if progress.best is not None and not watch.tolerance:
            rises = np.abs(values[rows] - values[progress.best])
            watch.tolerance = TOLERANCE * float(np.nanmedian(rises))

    def _absorb(self, step: Step, progress: Progress, rows: Indices, best: int) -> None:
        super()._absorb(step, progress, np.setdiff1d(rows, _checks(step, rows, best)), best)

    def _has_stalled(self, step: Step, descent: Descent, best: int) -> bool:
        tolerance = step.stored(Watch, "watch").tolerance
        return descent.has_stalled(step, float(step.evidence.values[best]), tolerance)

    def _forget_if_changed(self, step: Step, seen: int, best: int) -> bool:
        watch, values = step.stored(Watch, "watch"), step.evidence.values
        checks = step.evidence.succeeded(_checks(step, step.evidence.since(seen), best))
        if not (np.abs(values[checks] - values[best]) > CHANGE * watch.tolerance).any():
            return False
        self.move_on(step)
        watch.horizon = int(checks[-1])
        others = step.stored(Atlas, "atlas").basins(step, self.basin_width)
        watch.optima = [best, *others[others != best].tolist()][:MOST_OPTIMA]
        watch.checked = step.evidence.trials + RESPITE * step.space.dim + len(watch.optima)
        step.state["progress"] = vars(Progress(seen=watch.horizon))
        del step.state["atlas"]
        return True


def _checks(step: Step, rows: Indices, best: int) -> Indices:
    """Those of `rows` that measured the best point again."""
    points = step.evidence.points
    return rows[np.flatnonzero((points[rows] == points[best]).all(axis=1))]
