"""A quadratic held as a vector and a matrix, so that predicting never expands its terms."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sagrs import Array, Indices


@dataclass(frozen=True)
class Quadratic:
    constant: float
    slopes: Array  # (d,)
    products: Array  # (d, d): the coefficient of each x_i x_j, for i <= j

    @classmethod
    def from_terms(cls, constant: float, coefficients: Array, pairs: Indices) -> Self:
        """From the d linear coefficients, followed by one for each (i, j) in `pairs`."""
        dim = len(coefficients) - len(pairs)
        products = np.zeros((dim, dim))
        products[pairs[:, 0], pairs[:, 1]] = coefficients[dim:]
        return cls(constant, coefficients[:dim], products)

    def __call__(self, X: Array) -> Array:
        values: Array = np.vecdot(X @ self.products + self.slopes, X) + self.constant
        return values


def all_pairs(dim: int) -> Indices:
    """Each (i, j) with i <= j, in the order of scikit-learn's PolynomialFeatures."""
    return np.column_stack(np.triu_indices(dim))
