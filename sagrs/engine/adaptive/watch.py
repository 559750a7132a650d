"""For an objective that changes: measure the best point again, and forget when it has moved."""

from dataclasses import dataclass, field

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.engine.evidence import Step

CHECK_EVERY = 5  # evaluations
CHANGE = 1e-3  # of the median rise above the best; less is let pass until it adds up
MOST_OPTIMA = 6


@dataclass
class Watch:
    """Plain data, stored with the study."""

    horizon: int = 0  # rows before this one describe an earlier objective
    checked: int = 0  # the number of trials at the last check
    optima: list[int] = field(default_factory=list)  # earlier ones, to be measured again

    def due(self, step: Step) -> bool:
        if due := step.evidence.trials - self.checked >= CHECK_EVERY:
            self.checked = step.evidence.trials
        return due

    def checks(self, step: Step, rows: Indices, best: int) -> Indices:
        """Those of `rows` that measured the best point again."""
        return rows[(step.evidence.points[rows] == step.evidence.points[best]).all(axis=1)]

    def sees_change(self, step: Step, checks: Indices, best: int) -> bool:
        values = step.evidence.values
        rise = np.nanmedian(np.abs(values[self.horizon :][-500:] - values[best]))
        return not (np.abs(values[checks] - values[best]) <= CHANGE * rise).all()

    def forget(self, step: Step, horizon: int, optima: Indices) -> None:
        self.horizon, self.optima = horizon, optima[:MOST_OPTIMA].tolist()
        self.checked = step.evidence.trials + 4 * step.space.dim + len(self.optima)

    def revisits(self, step: Step) -> Array:
        """The earlier optima but the best, which the check has just measured; given once."""
        rows, self.optima = self.optima[1:], self.optima[:1]
        return step.evidence.points[rows]
