"""The units in which a surrogate sees its pool."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sagrs.arrays import Array

OUTLIER = 100  # times the rise that nine in ten of the pool stay under


@dataclass(frozen=True)
class Frame:
    """By default, the space's unit coordinates and the objective's own values."""

    centre: Array | float = 0.0
    width: float = 1.0
    level: float = 0.0
    height: float = 1.0
    ceiling: float = np.inf

    @classmethod
    def around(cls, centre: Array, level: float, points: Array, values: Array) -> Self:
        """Points and values of about unit size, however small the pool or large its values."""
        rises = np.sort(np.abs(values - level))
        height = rises[len(rises) // 2] or rises[-1] or 1.0
        ceiling = OUTLIER * max(rises[(len(rises) - 1) * 9 // 10] / height, 1)
        width = np.sqrt(np.mean((points - centre) ** 2)) or 1.0
        return cls(centre, float(width), level, float(height), float(min(ceiling, 1e30)))

    def points(self, points: Array) -> Array:
        return (points - self.centre) / self.width

    def values(self, values: Array) -> Array:
        with np.errstate(over="ignore"):
            return np.minimum((values - self.level) / self.height, self.ceiling)

    def true_values(self, values: Array) -> Array:
        return values * self.height + self.level
