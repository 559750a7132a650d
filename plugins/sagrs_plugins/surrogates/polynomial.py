"""Second-order polynomial regression, the paper's "LSM"."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from sklearn import config_context
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import PolynomialFeatures

from sagrs import Array
from sagrs_plugins.surrogates.quadratic import Quadratic, all_pairs
from sagrs_plugins.surrogates.scaling import Standardiser

# Where the points leave a choice, least squares takes the smallest coefficients. Shrinking a
# term's column makes it dearer, so linear terms are used first, then squares, then cross terms.
SQUARE_WEIGHT = 1e-3
CROSS_WEIGHT = 1e-6
RANK_TOLERANCE = 1e-12


@dataclass
class Polynomial:
    """A quadratic fitted by least squares; with few points, the plainest one through them.

    Options:
        form: "paper" has no cross terms, which leaves 2d + 1 coefficients.
    """

    form: Literal["default", "paper"] = "default"

    def fit(self, X: Array, y: Array) -> Self:
        dim = X.shape[1]
        self.standardise_ = Standardiser(X)
        pairs = all_pairs(dim)
        is_square = pairs[:, 0] == pairs[:, 1]
        cross_weight = 0.0 if self.form == "paper" else CROSS_WEIGHT
        weights = np.r_[np.ones(dim), np.where(is_square, SQUARE_WEIGHT, cross_weight)]
        used = weights > 0
        with config_context(skip_parameter_validation=True, transform_output="default"):
            terms = PolynomialFeatures(2, include_bias=False).fit_transform(self.standardise_(X))
            regression = LinearRegression(tol=RANK_TOLERANCE).fit((terms * weights)[:, used], y)
        weights[used] *= regression.coef_
        self.quadratic_ = Quadratic.from_terms(regression.intercept_, weights, pairs)
        return self

    def predict(self, X: Array) -> Array:
        return self.quadratic_(self.standardise_(X))
