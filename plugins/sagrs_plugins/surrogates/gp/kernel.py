"""The covariance: a quadratic trend, a smooth term and a rough one, in whitened coordinates."""

import math

import numpy as np

from sagrs import Array
from sagrs_plugins.surrogates.gp.hyperparameters import Hyperparameters

LEVEL = 10.0  # the variance of the constant term
ROUGH_RATE = 4.8


class Kernel:
    """The kernel on z = metric @ (x - origin). With d = |a - b| / length, and r = d·√ROUGH_RATE:

    k(a, b) = LEVEL + slope·(a·b) + curvature·(a·b)² + bowl·|a|²|b|²
              + exp(-d² / 2) + roughness·(1 + r)·exp(-r)

    Both -d² / 2 and the trends but the curvature's are linear in (a, |a|², 1), and so take one
    product of matrices each.
    """

    def __init__(self, X: Array, origin: Array, metric: Array, shape: Hyperparameters) -> None:
        self.X, self.origin, self.metric, self.shape = X, origin, metric, shape
        self.known = (X - origin) @ metric.T
        lifted = _lifted(self.known).T
        self.to_trend = lifted * shape.slope
        self.to_trend[-2], self.to_trend[-1] = shape.bowl * lifted[-2], LEVEL
        self.to_exponent = lifted.copy()
        self.to_exponent[-2], self.to_exponent[-1] = -0.5, -0.5 * lifted[-2]
        self.to_exponent /= shape.length**2
        self._own = _Terms(self, self.known)
        self.matrix = self._own.total
        self.matrix.flat[:: len(X) + 1] += shape.noise

    def at(self, X: Array) -> tuple[Array, Array]:
        terms, shape = _Terms(self, (X - self.origin) @ self.metric.T), self.shape
        trend = terms.squares * (shape.slope + (shape.curvature + shape.bowl) * terms.squares)
        return terms.total, trend + (LEVEL + 1 + shape.roughness)

    def extended(self, X: Array) -> "Kernel":
        return Kernel(np.vstack([self.X, X]), self.origin, self.metric, self.shape)

    def derivatives(self) -> tuple[list[Array], Array, Array]:
        """The matrix's derivatives: by the first six hyperparameters' logs, by a·b and by |a|²."""
        shape, own = self.shape, self._own
        by_exponent = own.smooth + ROUGH_RATE * own.decay
        by_shape = [
            -2 * by_exponent * own.exponent,
            np.diag(np.full(len(self.X), shape.noise)),
            shape.slope * own.products,
            own.curved,
            shape.bowl * own.squares[:, None] * own.squares,
            own.rough,
        ]
        by_exponent /= shape.length**2
        by_product = shape.slope + 2 * shape.curvature * own.products + by_exponent
        return by_shape, by_product, shape.bowl * own.squares - by_exponent / 2


class _Terms:
    """The kernel's terms between some whitened points and its known ones."""

    def __init__(self, kernel: Kernel, points: Array) -> None:
        lifted = _lifted(points)
        self.squares, self.products = lifted[:, -2], points @ kernel.known.T
        self.exponent = exponent = lifted @ kernel.to_exponent
        np.minimum(exponent, 0, out=exponent)  # which rounding may have lifted above 0
        r = np.sqrt(-2 * ROUGH_RATE * exponent)
        self.smooth, self.decay = np.exp(exponent), np.exp(math.log(kernel.shape.roughness) - r)
        r += 1
        self.rough = np.multiply(r, self.decay, out=r)
        self.curved = kernel.shape.curvature * self.products**2
        self.total: Array = lifted @ kernel.to_trend
        self.total += self.curved
        self.total += self.smooth
        self.total += self.rough


def _lifted(points: Array) -> Array:
    """The row (a, |a|², 1) for each point a."""
    lifted = np.empty((len(points), points.shape[1] + 2))
    lifted[:, :-2], lifted[:, -2], lifted[:, -1] = points, np.vecdot(points, points), 1
    return lifted
