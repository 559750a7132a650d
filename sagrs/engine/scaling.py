"""The units in which a surrogate sees its pool."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sagrs.arrays import Array

OUTLIER = 100  # times the rise that nine in ten of the pool stay under


@dataclass(frozen=True)
class Scaling:
    """An affine map of the points, and one of each output. By default it changes nothing."""

    centre: Array | float = 0.0
    width: float = 1.0
    level: Array | float = 0.0
    height: Array | float = 1.0
    ceiling: Array | float = np.inf  # so that one huge penalty does not decide a fit

    @classmethod
    def around(cls, centre: Array, level: Array | float, points: Array, values: Array) -> Self:
        """Points and values of about unit size, however small the pool or large its values."""
        rises = np.sort(np.abs(values - level), axis=0)
        middle, largest = rises[len(rises) // 2], rises[-1]
        height = np.where(middle > 0, middle, np.where(largest > 0, largest, 1.0))
        ceiling = OUTLIER * np.maximum(rises[(len(rises) - 1) * 9 // 10] / height, 1)
        width = np.sqrt(np.mean((points - centre) ** 2)) or 1.0
        return cls(centre, float(width), level, height, np.minimum(ceiling, 1e30))

    @classmethod
    def of_outputs(cls, values: Array) -> Self:
        """Each output with a mean of 0 and a range of 1, and the points as they are."""
        ranges = np.ptp(values, axis=0)
        return cls(level=values.mean(axis=0), height=np.where(ranges > 0, ranges, 1.0))

    def spanning(self, points: Array) -> Self:
        """This scaling, with the points moved into the unit box, which they then span."""
        return replace(self, centre=points.min(axis=0), width=np.ptp(points, axis=0).max() or 1.0)

    def points(self, points: Array) -> Array:
        return (points - self.centre) / self.width

    def values(self, values: Array) -> Array:
        with np.errstate(over="ignore"):
            return np.minimum((values - self.level) / self.height, self.ceiling)

    def true_values(self, values: Array) -> Array:
        return values * self.height + self.level
