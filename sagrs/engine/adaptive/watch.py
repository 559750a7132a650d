"""For an objective that changes: measure the best point again, and forget when it has moved."""

from dataclasses import dataclass, field

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.engine.evidence import Step

CHECK_EVERY = 5  # evaluations
TOLERANCE = 0.01  # of the first design's median rise above its best
MOST_OPTIMA = 6


@dataclass
class Watch:
    """Plain data, stored with the study."""

    horizon: int = 0  # rows before this one describe an earlier objective
    checked: int = 0  # the number of trials at the last check
    tolerance: float = 0.0  # gains below it are not worth having of an optimum that will move
    optima: list[int] = field(default_factory=list)  # earlier ones, to be measured again

    def due(self, step: Step) -> bool:
        if due := step.evidence.trials - self.checked >= CHECK_EVERY:
            self.checked = step.evidence.trials
        return due

    def checks(self, step: Step, rows: Indices, best: int) -> Indices:
        """Those of `rows` that measured the best point again."""
        points = step.evidence.points
        return rows[np.flatnonzero((points[rows] == points[best]).all(axis=1))]

    def calibrate(self, step: Step, design: Indices, best: int) -> None:
        rises = step.evidence.values[step.evidence.succeeded(design)] - step.evidence.values[best]
        self.tolerance = self.tolerance or TOLERANCE * float(np.median(np.abs(rises)))

    def sees_change(self, step: Step, checks: Indices, best: int) -> bool:
        changes = np.abs(step.evidence.values[checks] - step.evidence.values[best])
        return bool((changes > self.tolerance / 10).any())  # a failed check shows nothing

    def forget(self, step: Step, horizon: int, optima: Indices) -> None:
        self.horizon, self.optima = horizon, optima[:MOST_OPTIMA].tolist()
        self.checked = step.evidence.trials + 4 * step.space.dim + len(self.optima)

    def revisits(self, step: Step) -> Array:
        """The earlier optima but the best, which the check has just measured; given once."""
        rows, self.optima = self.optima[1:], self.optima[:1]
        return step.evidence.points[rows]
