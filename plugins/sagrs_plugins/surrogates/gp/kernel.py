"""The covariance: a quadratic trend, a smooth term and a rough one, in whitened coordinates."""

import math

import numpy as np

from sagrs import Array
from sagrs_plugins.surrogates.gp.hyperparameters import Hyperparameters

LEVEL = 10.0  # the variance of the constant term
ROUGH_RATE = 4.8


class Kernel:
    """The kernel, with known points as b. With d = |a - b| / length, and r = d·√ROUGH_RATE:

    k(a, b) = LEVEL + slope·(a·b) + curvature·(a·b)² + bowl·|a|²|b|²
              + exp(-d² / 2) + roughness·(1 + r)·exp(-r)

    Both -d² / 2 and the trends but the curvature's are linear in (a, |a|², 1), and so take one
    product of matrices each.
    """

    def __init__(self, known: Array, shape: Hyperparameters) -> None:
        self.known, self.shape, lifted = known, shape, _lifted(known).T
        self.to_trend = lifted * shape.slope
        self.to_trend[-2], self.to_trend[-1] = shape.bowl * lifted[-2], LEVEL
        self.to_exponent = lifted.copy()
        self.to_exponent[-2], self.to_exponent[-1] = -0.5, -0.5 * lifted[-2]
        self.to_exponent /= shape.length**2


class Covariance:
    """The kernel between some points and its known ones."""

    def __init__(self, kernel: Kernel, points: Array) -> None:
        self._shape, lifted = kernel.shape, _lifted(points)
        self._squares, self._products = lifted[:, -2], points @ kernel.known.T
        self._exponent = exponent = lifted @ kernel.to_exponent
        np.minimum(exponent, 0, out=exponent)  # which rounding may have lifted above 0
        r = np.sqrt(-2 * ROUGH_RATE * exponent)
        self._smooth, self._decay = np.exp(exponent), np.exp(math.log(kernel.shape.roughness) - r)
        r += 1
        self._rough = np.multiply(r, self._decay, out=r)
        self._curved = kernel.shape.curvature * self._products**2
        self.matrix: Array = lifted @ kernel.to_trend
        self.matrix += self._curved
        self.matrix += self._smooth
        self.matrix += self._rough

    def variances(self) -> Array:
        """k(a, a) for each of the points."""
        shape, squares = self._shape, self._squares
        trend: Array = squares * (shape.slope + (shape.curvature + shape.bowl) * squares)
        return trend + (LEVEL + 1 + shape.roughness)

    def derivatives(self) -> tuple[list[Array], Array, Array]:
        """The known points' derivatives: by the first six hyperparameters' logs, a·b and |a|²."""
        shape, products, squares = self._shape, self._products, self._squares
        by_exponent = self._smooth + ROUGH_RATE * self._decay
        by_shape = [
            -2 * by_exponent * self._exponent,
            np.diag(np.full(len(products), shape.noise)),
            shape.slope * products,
            self._curved,
            shape.bowl * squares[:, None] * squares,
            self._rough,
        ]
        by_exponent /= shape.length**2
        by_product = shape.slope + 2 * shape.curvature * products + by_exponent
        return by_shape, by_product, shape.bowl * squares - by_exponent / 2


def _lifted(points: Array) -> Array:
    """The row (a, |a|², 1) for each point a."""
    lifted = np.empty((len(points), points.shape[1] + 2))
    lifted[:, :-2], lifted[:, -2], lifted[:, -1] = points, np.vecdot(points, points), 1
    return lifted
