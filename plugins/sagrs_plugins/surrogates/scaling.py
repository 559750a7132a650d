"""Coordinates in which a model's numbers do not depend on the problem's units."""

import numpy as np

from sagrs import Array

ROUNDING = 8 * np.finfo(float).eps


class Standardiser:
    """Gives each variable of the training points a mean of 0 and a deviation of 1."""

    def __init__(self, X: Array) -> None:
        self.centre: Array = X.mean(axis=0)
        # A variable that differs only by rounding says nothing, and is given no weight.
        varies = np.ptp(X, axis=0) > ROUNDING * np.abs(self.centre)
        self.factors: Array = 1 / np.where(varies, X.std(axis=0), np.inf)

    def __call__(self, X: Array) -> Array:
        return (X - self.centre) * self.factors
