"""An output's values: which are penalties or outliers, and the range in which to show the rest."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from sagrs.arrays import Array, Indices, Mask

PENALTY_FACTOR = 1e6  # a penalty is at least this large, and this many times any other value
ROUND_PENALTY_FACTOR = 1e3  # or, if it is one round number such as 9999, nearly this
OUTLIER_GAP = 4  # an outlier is this many times the range of all the other values away from them
MOST_OUTLIERS, OUTLIER_SHARE = 2, 0.01  # more far values than both are a part of the function
FEWEST_OTHERS = 10  # with fewer other values, their range says too little
NEARBY = 0.1  # in unit coordinates
SHOWN_SPREADS = 20  # a linear scale leaves out what is this many usual spreads from the rest
LARGEST = 1e250  # an axis needs room beyond its values
DIGITS = 6


def penalties(values: Array, maximize: bool) -> Mask:
    """Which values are penalties: huge ones that an objective returns in place of a result."""
    losses = -values if maximize else values
    levels = np.unique(losses[np.isfinite(losses)])
    sizes = np.maximum(np.maximum.accumulate(np.abs(levels)), 1)[:-1]  # of all that lies below
    jumps = levels[1:] / PENALTY_FACTOR >= sizes
    jumps[: len(levels) // 4 - (len(levels) >= 4)] = False  # gaps among the best are progress
    if len(levels) > 3 and _is_round(worst := levels[-1]):
        jumps[-1] |= worst / (ROUND_PENALTY_FACTOR - 1) >= sizes[-1]
    return losses >= levels[1:][jumps][0] if jumps.any() else np.zeros(len(values), dtype=bool)


def _is_round(value: float) -> bool:
    return any(float(f"{near:.0e}") == near for near in (value, value + 1))


def outliers(losses: Array, points: Array, cells: Indices) -> Mask:
    """Which losses are outliers: a few that are far worse than all the rest, yet lie among them.

    A point well outside the range of the others, such as the only trial of an option, may be truly
    that bad, and so is no outlier. Results count by their `cells`, because a search crowds its
    best ones together, and beside those every other result would look like an outlier.
    """
    levels = np.unique(losses)
    for level in levels[2:][np.diff(levels)[1:] / OUTLIER_GAP > levels[1:-1] - levels[0]]:
        far: Mask = losses >= level
        count, others = len(set(cells[far])), len(set(cells[~far]))
        if others >= FEWEST_OTHERS and count <= max(MOST_OUTLIERS, OUTLIER_SHARE * others):
            low, high = points[~far].min(axis=0) - NEARBY, points[~far].max(axis=0) + NEARBY
            if ((low <= points[far]) & (points[far] <= high)).all():
                return far
    return np.zeros(len(losses), dtype=bool)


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
