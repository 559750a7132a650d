"""The warp that the Gaussian processes share. It can tame a long tail, or round off a cone."""

import numpy as np
from scipy.special import inv_boxcox1p

from sagrs import Array

NEAR_ZERO = 1e-3  # the formulas divide by the power


class Warp:
    """t = ((1 + y / knee) ** power - 1) / power, for values y that start at 0 (Box and Cox, 1964).

    At the default power, it is log(1 + y / knee) to within a few thousandths.
    """

    def __init__(self, values: Array, knee: float, power: float = 0) -> None:
        self._knee, self._power = knee, power if abs(power) > NEAR_ZERO else NEAR_ZERO
        self._logs = np.log1p(values / knee)
        self._logs_by_knee = -values / (knee + values)
        self.targets: Array = np.expm1(self._power * self._logs) / self._power
        self.log_slopes: Array = (self._power - 1) * self._logs - np.log(knee)

    def derivatives(self) -> tuple[Array, Array]:
        """The targets' derivatives and the log slopes': a row by the log knee, one by the power."""
        raised = 1 + self._power * self.targets
        by_power = (self._logs * raised - self.targets) / self._power
        return (
            np.array([raised * self._logs_by_knee, by_power]),
            np.array([(self._power - 1) * self._logs_by_knee - 1, self._logs]),
        )

    def stretch(self, targets: Array) -> Array:
        """A value over its target. Outside the targets seen, it stays as at their ends."""
        inside = np.minimum(np.maximum(targets, 1e-100), max(self.targets.max(), 1e-100))
        ratio: Array = self._knee * inv_boxcox1p(inside, self._power) / inside
        return np.minimum(ratio, 1e100)
