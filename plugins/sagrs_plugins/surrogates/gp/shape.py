"""The process's scalar hyperparameters, and what is believed about them before any data."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from sagrs import Array


class Shape(NamedTuple):
    """Variances are relative to the smooth term's. All but `power` are learned as logarithms."""

    length: float  # of the smooth and rough terms, where the median point lies at 1
    noise: float
    slope: float  # the variance of a linear trend
    curvature: float  # of any quadratic trend
    bowl: float  # of the trend |z|², which is exact once the metric is the Hessian's root
    roughness: float  # of the Matérn term
    knee: float  # where the warp begins to bend, where the median value is 1
    power: float  # the warp's exponent

    @classmethod
    def from_learned(cls, learned: Array) -> Self:
        return cls(*np.exp(learned[:-1]).tolist(), float(learned[-1]))  # type: ignore[call-arg]


@dataclass(frozen=True)
class Prior:
    """A truncated normal belief about each entry of a Shape, as it is learned."""

    mean: Array
    precision: Array
    low: Array
    high: Array
    largest_step: Array
    damping: Array

    def log_density(self, learned: Array) -> float:
        return float(-self.precision @ (learned - self.mean) ** 2 / 2)

    def believing(self, name: str, mean: float, precision: float) -> Self:
        entry = np.array(Shape._fields) == name
        return replace(
            self,
            mean=np.where(entry, mean, self.mean),
            precision=np.where(entry, precision, self.precision),
        )


# fmt: off
PRIOR = Prior(*np.array([
    # mean  precision  low  high  largest step  damping
    [-0.13,   0.9,    -2.5,    3,    0.5,   10.0],  # length
    [-11.0,   0.027,   -25,    5,    2.0,   0.75],  # noise
    [  0.7,   0.04,     -8,   22,    2.0,   0.75],  # slope
    [ -1.0,   0.04,     -8,   22,    2.0,   0.75],  # curvature
    [-0.25,   0.04,     -8,   22,    2.0,   0.75],  # bowl
    [ -4.0,   0.05,    -20,    6,    2.0,   0.75],  # roughness
    [  1.0,   0.3,      -4,    3,    1.0,    2.5],  # knee
    [ 0.65,   8.0,      -1,    2,    0.3,   25.0],  # power
]).T)
# fmt: on
