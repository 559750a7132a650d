"""The range in which a picture shows an output's values."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from sagrs.arrays import Array, Mask
from sagrs.extremes import penalties

SHOWN_SPREADS = 20  # a linear scale leaves out what is this many usual spreads from the rest
LARGEST = 1e250  # an axis needs room beyond its values
DIGITS = 6


@dataclass(frozen=True)
class ValueRange:
    """The values that a picture shows: all but those so bad that they would flatten the rest."""

    low: float
    high: float
    log: bool = False

    @classmethod
    def of(cls, values: Array, maximize: bool) -> Self:
        sign, measured = -1 if maximize else 1, np.isfinite(values) & ~penalties(values, maximize)
        losses = np.unique(sign * values[measured].clip(-LARGEST, LARGEST))
        if not len(losses):
            return cls(0, 0)
        if not maximize and 0 < losses[0] < losses[-1] / 100:
            return cls(losses[0], losses[-1], log=True)
        low, high = np.percentile(losses, [10, 90]).tolist()
        usual = sign * losses[losses <= high + SHOWN_SPREADS * (high - low)]
        return cls(usual.min(), usual.max())

    @property
    def limits(self) -> tuple[float, float]:
        """The ends of an axis, which has a margin around the range."""
        if self.log:
            factor = self.high**0.05 / self.low**0.05
            return self.low / factor, self.high * factor
        margin = (self.high - self.low or abs(self.high) or 1) / 12
        return self.low - margin, self.high + margin

    def contains(self, values: Array) -> Mask:
        return (self.low <= values) & (values <= self.high)

    @property
    def digits(self) -> int:
        """How many digits to print: more where the values share a large offset."""
        if self.low == self.high:
            return DIGITS
        shared = math.log10(max(abs(self.low), abs(self.high)) / (self.high - self.low) or 1)
        return min(DIGITS + max(int(shared), 0), 15)
