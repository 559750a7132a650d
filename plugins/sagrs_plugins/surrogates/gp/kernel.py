"""The covariance: a quadratic trend, a smooth term and a rough one, in whitened coordinates."""

import numpy as np

from sagrs import Array
from sagrs_plugins.surrogates.gp.shape import Shape

LEVEL = 10.0  # the variance of the constant term
ROUGH_RATE = 4.8


class Covariance:
    """Between two sets of points. With d = |a - b| / length, and r = d·√ROUGH_RATE:

    k(a, b) = LEVEL + slope·(a·b) + curvature·(a·b)² + bowl·|a|²|b|²
              + exp(-d² / 2) + roughness·(1 + r)·exp(-r)
    """

    def __init__(self, a: Array, b: Array, shape: Shape) -> None:
        self._shape = shape
        self._products = products = a @ b.T
        self._a_squares, self._b_squares = np.vecdot(a, a)[:, None], np.vecdot(b, b)
        # -d² / 2, which rounding must not lift above 0
        self._exponent = np.minimum(products - self._a_squares / 2 - self._b_squares / 2, 0)
        self._exponent /= shape.length**2
        self._smooth = np.exp(self._exponent)
        r = np.sqrt(-2 * ROUGH_RATE * self._exponent)
        self._decay = shape.roughness * np.exp(-r)
        self._rough = self._decay * (1 + r)
        self.matrix: Array = products * (shape.slope + shape.curvature * products)
        self.matrix += shape.bowl * self._a_squares * self._b_squares
        self.matrix += self._smooth
        self.matrix += self._rough
        self.matrix += LEVEL

    def variances(self) -> Array:
        """k(a, a) for each point of the first set."""
        shape, squares = self._shape, self._a_squares[:, 0]
        trend: Array = squares * (shape.slope + (shape.curvature + shape.bowl) * squares)
        return trend + (LEVEL + 1 + shape.roughness)

    def derivatives(self) -> tuple[Array, Array, Array]:
        """For a set with itself: by the logs of Shape's first six entries, by a·b, and by |a|²."""
        shape, products = self._shape, self._products
        by_exponent = self._smooth + ROUGH_RATE * self._decay
        by_shape = np.array(
            [
                -2 * by_exponent * self._exponent,
                shape.noise * np.eye(len(products)),
                shape.slope * products,
                shape.curvature * products**2,
                shape.bowl * self._a_squares * self._b_squares,
                self._rough,
            ]
        )
        by_exponent /= shape.length**2
        by_product = shape.slope + 2 * shape.curvature * products + by_exponent
        return by_shape, by_product, shape.bowl * self._b_squares - by_exponent / 2
