"""The process's scalar hyperparameters, and their priors."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from sagrs import Array


class Hyperparameters(NamedTuple):
    """The kernel's and the warp's scalars. All but `power` are learned as logarithms.

    Variances are relative to the smooth term's.
    """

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
    """A truncated normal prior on each hyperparameter, in the form in which it is learned."""

    mean: Array
    precision: Array
    low: Array
    high: Array
    largest_step: Array
    damping: Array
    old_share: float = 0.7  # of the points: the oldest, which count for less in the evidence

    def log_density(self, learned: Array) -> float:
        return float(-self.precision @ (learned - self.mean) ** 2 / 2)

    def with_normal(self, name: str, mean: float, precision: float) -> Self:
        entry = np.array(Hyperparameters._fields) == name
        return replace(
            self,
            mean=np.where(entry, mean, self.mean),
            precision=np.where(entry, precision, self.precision),
        )


# fmt: off
PRIOR = Prior(*np.array([
    # mean  precision  low  high  largest step  damping
    [ -0.3,   2.3,    -2.5,    3,    0.5,    3.5],  # length
    [-12.0,   0.03,    -25,    5,    2.0,    0.3],  # noise
    [ -2.0,   0.03,     -8,   22,    2.0,    0.3],  # slope
    [ -2.0,   0.03,     -8,   22,    2.0,    0.3],  # curvature
    [ -1.5,   0.03,     -8,   22,    2.0,    0.3],  # bowl
    [ -4.7,   0.035,   -20,    6,    2.0,    0.3],  # roughness
    [  1.2,   0.25,     -4,    3,    1.0,    1.0],  # knee
    [  0.6,   4.0,      -1,    2,    0.3,    9.0],  # power
]).T)
# fmt: on

# Noise is easily mistaken for shape, so under it more points count in full, and the warp is held
# nearer to none.
NOISY_PRIOR = (
    replace(PRIOR, old_share=0.5)
    .with_normal("noise", -2.5, 0.04)
    .with_normal("bowl", -3.5, 0.03)
    .with_normal("roughness", -2.0, 0.08)
    .with_normal("knee", 0.3, 0.5)
    .with_normal("power", 0.83, 7.0)
)
