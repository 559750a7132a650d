"""When the global search hands over to a local one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sagrs.arrays import Indices
from sagrs.engine.state import State
from sagrs.engine.step import Step

REAL_GAIN = 0.02  # of the median rise above the best
PATIENCE = 0.8  # results with no real gain, for each doubling of the variables past two...
PATIENCE_EACH = 4  # ...and more for each variable of the best point that refining cannot help


@dataclass
class Handover(State):
    """The global search goes on while it gains, and longer where a trust region has less to do.

    A trust region pays inside a smooth basin. Each choice, each whole number, and each number whose
    best value so far is a bound is evidence that the best point does not lie in one.
    """

    earliest: int = 0  # the fewest rows at which to hand over
    gained: int | None = None  # the row of the last real gain

    def see(self, step: Step[Any], best: int, known: Indices) -> None:
        observations = step.observations
        if self.gained is None:
            self.gained = best
        elif self.gained != best:
            values = observations.values
            height = np.nanmedian(np.abs(values[np.append(known, best)] - values[best]))
            infeasible = observations.violations(np.array([self.gained]))[0] > 0
            if infeasible or values[self.gained] - values[best] > REAL_GAIN * height:
                self.gained = best

    def is_due(self, step: Step[Any], best: int) -> bool:
        observations, space = step.observations, step.space
        if self.gained is None or len(observations) < self.earliest:
            return False
        point = observations.genomes[best]
        rigid = (space.steps > 0) | (np.abs(point - 0.5) > 0.5 - 1e-9)
        misses = len(observations.succeeded(observations.since(self.gained + 1)))
        patience = int(PATIENCE * np.log2((space.groups.max() + 1) / 2))
        return misses >= patience + PATIENCE_EACH * len(np.unique(space.groups[rigid]))
