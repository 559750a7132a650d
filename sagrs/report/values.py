"""Which values are plainly penalties, and the range and digits in which the rest are best shown."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from sagrs.arrays import Array, Mask

HUGE = 1e6  # a penalty is at least this large, and this many times any honest value
ROUND = 1e3  # or, if it is one round number such as 9999, nearly this
REACH = 20  # a linear scale leaves out what is this many times the usual spread from the rest
LARGEST = 1e250  # an axis needs room beyond its values
DIGITS = 6


def penalties(values: Array, maximize: bool) -> Mask:
    """The values that stand for "do not go here", and measure nothing."""
    losses = -values if maximize else values
    levels = np.unique(losses[np.isfinite(losses)])
    sizes = np.maximum(np.maximum.accumulate(np.abs(levels)), 1)[:-1]  # of all that lies below
    jumps = levels[1:] / HUGE >= sizes
    jumps[: len(levels) // 4 - (len(levels) >= 4)] = False  # gaps among the best are progress
    if len(levels) > 3 and _is_round(worst := levels[-1]):
        jumps[-1] |= worst / (ROUND - 1) >= sizes[-1]
    return losses >= levels[1:][jumps][0] if jumps.any() else np.zeros(len(values), dtype=bool)


def _is_round(value: float) -> bool:
    return any(float(f"{near:.0e}") == near for near in (value, value + 1))


@dataclass(frozen=True)
class View:
    """From the best value to the worst that does not flatten all the others."""

    low: float
    high: float
    log: bool = False

    @classmethod
    def of(cls, values: Array, maximize: bool) -> Self:
        sign, honest = -1 if maximize else 1, np.isfinite(values) & ~penalties(values, maximize)
        losses = np.unique(sign * values[honest].clip(-LARGEST, LARGEST))
        if not len(losses):
            return cls(0, 0)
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

    def holds(self, values: Array) -> Mask:
        return (self.low <= values) & (values <= self.high)

    @property
    def digits(self) -> int:
        """Enough to tell apart values that share a large offset."""
        if self.low == self.high:
            return DIGITS
        shared = math.log10(max(abs(self.low), abs(self.high)) / (self.high - self.low) or 1)
        return min(DIGITS + max(int(shared), 0), 15)
