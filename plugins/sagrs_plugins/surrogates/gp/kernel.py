"""The covariance: a quadratic trend, a smooth term and a rough one, in whitened coordinates."""

import numpy as np

from sagrs import Array
from sagrs_plugins.surrogates.gp.hyperparameters import Hyperparameters

LEVEL = 10.0  # the variance of the constant term
ROUGH_RATE = 4.8


class Covariance:
    """The covariances of two sets of points. With d = |a - b| / length, and r = d·√ROUGH_RATE:

    k(a, b) = LEVEL + slope·(a·b) + curvature·(a·b)² + bowl·|a|²|b|²
              + exp(-d² / 2) + roughness·(1 + r)·exp(-r)
    """

    def __init__(self, a: Array, b: Array, shape: Hyperparameters) -> None:
        self._shape = shape
        self._products = products = a @ b.T
        self._a_squares, self._b_squares = np.vecdot(a, a)[:, None], np.vecdot(b, b)
        # -d² / 2, which rounding must not lift above 0
        self._exponent = exponent = products - self._a_squares / 2
        exponent -= self._b_squares / 2
        np.minimum(exponent, 0, out=exponent)
        exponent /= shape.length**2
        r = np.sqrt(-2 * ROUGH_RATE * exponent)
        self._smooth, self._decay = np.exp(exponent), np.exp(np.log(shape.roughness) - r)
        r += 1
        self._rough = np.multiply(r, self._decay, out=r)
        # The trends but the curvature's are of low rank, and come as one product.
        left = np.hstack(
            [shape.slope * a, shape.bowl * self._a_squares, np.full((len(a), 1), LEVEL)]
        )
        self.matrix: Array = left @ np.vstack([b.T, self._b_squares, np.ones(len(b))])
        self._curved = shape.curvature * products**2
        self.matrix += self._curved
        self.matrix += self._smooth
        self.matrix += self._rough

    def variances(self) -> Array:
        """k(a, a) for each point of the first set."""
        shape, squares = self._shape, self._a_squares[:, 0]
        trend: Array = squares * (shape.slope + (shape.curvature + shape.bowl) * squares)
        return trend + (LEVEL + 1 + shape.roughness)

    def derivatives(self) -> tuple[list[Array], Array, Array]:
        """A square matrix's derivatives: by the first six hyperparameters' logs, a·b and |a|²."""
        shape, products = self._shape, self._products
        by_exponent = self._smooth + ROUGH_RATE * self._decay
        by_shape = [
            -2 * by_exponent * self._exponent,
            np.diag(np.full(len(products), shape.noise)),
            shape.slope * products,
            self._curved,
            shape.bowl * self._a_squares * self._b_squares,
            self._rough,
        ]
        by_exponent /= shape.length**2
        by_product = shape.slope + 2 * shape.curvature * products + by_exponent
        return by_shape, by_product, shape.bowl * self._b_squares - by_exponent / 2
