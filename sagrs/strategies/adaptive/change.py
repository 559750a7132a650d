"""For an objective that changes: measure the best point again, and notice when it has moved."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.engine.sampling import latin_hypercube
from sagrs.engine.state import State
from sagrs.engine.step import Step, Suggestion

CHECK_EVERY = 5  # evaluations
RESPITE = 4  # evaluations with no check after a change, for each dimension
TOLERANCE = 0.01  # of the first design's median rise above its best
CHANGE = 0.1  # of the tolerance; less is let pass until it adds up
REDESIGN_WIDTH = 0.05  # of each range, around the old optimum
MAX_OPTIMA = 10


@dataclass
class ChangeDetector(State):
    """The checks for a change, and the optima from which the search begins again after one."""

    horizon: int = 0  # rows before this one describe an earlier objective
    checked: int = 0  # the number of trials at the last check
    tolerance: float = 0.0  # gains below it are not worth having of an optimum that will move
    optima: list[int] = field(default_factory=list)  # before the change, best first

    def calibrate(self, step: Step[Any], rows: Indices, best: int) -> None:
        """Set the tolerance, once, by the spread of the first results."""
        self.tolerance = self.tolerance or TOLERANCE * step.observations.median_rise(rows, best)

    def check(self, step: Step[Any], best: int) -> list[Suggestion]:
        """The best point, if it is time to measure it again."""
        if step.observations.trials - self.checked < CHECK_EVERY:
            return []
        self.checked = step.observations.trials
        return [Suggestion(step.observations.genomes[best], "check")]

    def finds_change(self, step: Step[Any], checks: Indices, best: int) -> bool:
        values = step.observations.values
        return bool((np.abs(values[checks] - values[best]) > CHANGE * self.tolerance).any())

    def restart(self, step: Step[Any], horizon: int, optima: list[int]) -> None:
        self.horizon, self.optima = horizon, list(dict.fromkeys(optima))[:MAX_OPTIMA]
        self.checked = step.observations.trials + RESPITE * step.space.dim + len(self.optima)

    def design(self, step: Step[Any]) -> Array:
        """Once after each change: the earlier optima, and points around the best of them."""
        optima, self.optima = step.observations.genomes[self.optima], []
        if not len(optima):
            return optima
        around = latin_hypercube(step, 2 * step.space.group_count, optima[0], REDESIGN_WIDTH)
        return np.vstack([optima[1:], around])  # the check has measured the best
