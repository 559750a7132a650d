"""Which of a run's values count, and the range and digits in which they are best shown."""

import math
from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np

from sagrs.arrays import Array
from sagrs.loop.result import Result
from sagrs.trial import Trial

PENALTY = 1e6  # the worst value is left out if it is this many times any other
REACH = 20  # on a linear scale, so is one this many times their usual spread from the others
LARGEST = 1e250  # an axis needs room beyond its values
DIGITS = 6


def contenders(result: Result) -> list[Trial]:
    """The trials that could be the best: in the space, with every constraint known to hold."""
    count = max((len(trial.constraints) for trial in result.history), default=0)
    feasible = [t for t in result.history if t.feasible and len(t.constraints) == count]
    return list(compress(feasible, result.space.holds([trial.setting for trial in feasible])))


def measured(result: Result) -> Array:
    return np.array([trial.value for trial in result.history if trial.state == "complete"])


@dataclass(frozen=True)
class View:
    """From the best value to the worst that does not flatten all the others."""

    low: float
    high: float
    log: bool = False

    @classmethod
    def of(cls, values: Array, maximize: bool) -> Self:
        sign = -1 if maximize else 1
        losses = np.unique(sign * values.clip(-LARGEST, LARGEST))  # a penalty counts once
        if len(losses) > 1 and losses[-1] / PENALTY > np.abs(losses[:-1]).max() > 0:
            losses = losses[:-1]
        if not maximize and 0 < losses[0] < losses[-1] / 100:
            return cls(losses[0], losses[-1], log=True)
        low, high = np.percentile(losses, [10, 90]).tolist()
        usual = sign * losses[losses <= high + REACH * (high - low)]
        return cls(usual.min(), usual.max())

    @property
    def limits(self) -> tuple[float, float]:
        """With a margin."""
        if self.log:
            factor = self.high**0.05 / self.low**0.05
            return self.low / factor, self.high * factor
        margin = (self.high - self.low or abs(self.high) or 1) / 12
        return self.low - margin, self.high + margin

    @property
    def digits(self) -> int:
        """Enough to tell apart values that share a large offset."""
        if self.low == self.high:
            return DIGITS
        shared = math.log10(max(abs(self.low), abs(self.high)) / (self.high - self.low) or 1)
        return min(DIGITS + max(int(shared), 0), 15)
