"""The warp that the Gaussian processes share. It can tame a long tail, or round off a cone."""

import numpy as np
from scipy.special import inv_boxcox1p

from sagrs import Array

NEAR_ZERO = 1e-3  # the formulas divide by the power


class Warp:
    """t = ((1 + y / knee) ** power - 1) / power, for values y that start at 0 (Box and Cox, 1964).

    With no power it is log(1 + y / knee). Each column of the values may have a knee of its own.
    """

    def __init__(self, values: Array, knee: Array | float, power: float | None = None) -> None:
        self._values, self._knee, self._logs = values, knee, np.log1p(values / knee)
        self._power = 0 if power is None else power if abs(power) > NEAR_ZERO else NEAR_ZERO
        self.targets: Array = self._logs
        if self._power:
            self.targets = np.expm1(self._power * self._logs) / self._power
        self.log_slopes: Array = (self._power - 1) * self._logs - np.log(knee)

    def inverse(self, targets: Array) -> Array:
        return np.asarray(self._knee * inv_boxcox1p(targets, self._power))

    def slope(self, values: Array) -> Array:
        """The inverse's derivative, where it gives these values."""
        return np.asarray(self._knee * (1 + values / self._knee) ** (1 - self._power))

    def derivatives(self) -> tuple[Array, Array]:
        """The targets' derivatives and the log slopes': a row by the log knee, one by the power."""
        logs_by_knee = -self._values / (self._knee + self._values)
        raised = 1 + self._power * self.targets
        by_power = (self._logs * raised - self.targets) / self._power
        return (
            np.array([raised * logs_by_knee, by_power]),
            np.array([(self._power - 1) * logs_by_knee - 1, self._logs]),
        )

    def stretch(self, targets: Array) -> Array:
        """A value over its target. Outside the targets seen, it stays as at their ends."""
        inside = np.minimum(np.maximum(targets, 1e-100), max(self.targets.max(), 1e-100))
        return np.minimum(self.inverse(inside) / inside, 1e100)


def misfit(whiten: Array, targets: Array, log_slopes: Array) -> Array:
    """Minus the log likelihood of warped values under a kernel, up to a constant, for each column.

    The slopes make it compare between warps.
    """
    squares = np.square(whiten @ targets).sum(axis=0) + 1e-300
    return np.asarray(len(whiten) * (np.log(squares) / 2 - log_slopes.mean(axis=0)))
