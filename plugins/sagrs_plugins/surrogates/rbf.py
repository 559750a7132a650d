"""Radial basis function networks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from scipy.spatial.distance import cdist, pdist

from sagrs import Array, Indices, InputError
from sagrs_plugins.surrogates.quadratic import Quadratic, all_pairs
from sagrs_plugins.surrogates.scaling import Standardiser

POINTS_PER_TERM = 1.2  # what the tail needs before it takes on squares, and then cross terms
CUBIC_RIDGE = 1e-9
GAUSSIAN_RIDGE = 1e-6
TAIL_RIDGE = 1e-10  # settles the terms that points on a line or a plane leave open
NOISY_RIDGES = np.logspace(-5, 3, 9)


@dataclass
class RBFNetwork:
    """A radial basis function network: cubic units, and a polynomial tail.

    Options:
        form: "paper" has the units 1 - exp(-r² / 2σ²), with σ the mean distance, and no tail.
        centres: this many units at k-means centres, fitted by least squares, which smooths.
            By default there is a unit at each point, and the network interpolates.
        ridge: how far the fit may miss the values; 1e-9 by default, and 1e-6 in the paper's form.
        noisy: choose the cubic network's ridge by cross-validation. Declared noise sets this.
    """

    form: Literal["default", "paper"] = "default"
    centres: int | None = None
    ridge: float | None = None
    noisy: bool = False

    def __post_init__(self) -> None:
        if self.centres is not None and self.centres < 1:
            raise InputError(f"centres must be at least 1, not {self.centres}")
        if self.ridge is not None and not self.ridge > 0:
            raise InputError(f"ridge must be positive, not {self.ridge}")

    def fit(self, X: Array, y: Array) -> Self:
        self.network_: Callable[[Array], Array]
        if self.form == "paper":
            self.network_ = _GaussianNetwork(X, y, self.centres, self.ridge or GAUSSIAN_RIDGE)
        else:
            ridge = self.ridge or (None if self.noisy else CUBIC_RIDGE)
            self.network_ = _CubicNetwork(X, y, self.centres, ridge)
        return self

    def predict(self, X: Array) -> Array:
        return self.network_(X)


class _CubicNetwork:
    """s(x) = Σ w_i |x - c_i|³ + p(x), on standardised points.

    With a unit at each point, w and the coefficients a of p solve, in O(n³),

        [Φ + ridge·I   P] [w]   [y]
        [Pᵀ            0] [a] = [0]
    """

    def __init__(self, X: Array, y: Array, centres: int | None, ridge: float | None) -> None:
        self.standardise = Standardiser(X)
        X = self.standardise(X)
        self.centres = _place_centres(X, centres)
        pairs = _supported_pairs(*X.shape)
        tail = np.column_stack([np.ones(len(X)), X, X[:, pairs[:, 0]] * X[:, pairs[:, 1]]])
        design = np.hstack([self.units(X), tail])
        level = y.mean()

        def ridges(ridge: float) -> Array:
            return np.repeat([ridge, TAIL_RIDGE], [len(self.centres), tail.shape[1]])

        if self.centres is not X:
            solution = _least_squares(design, y - level, ridges(ridge or CUBIC_RIDGE))
        else:
            ridge = ridge or min(
                NOISY_RIDGES, key=lambda r: _leave_one_out_error(design, y - level, ridges(r))
            )
            solution = _interpolate(design, y - level, ridges(ridge))
        self.weights, a = np.split(solution, [len(self.centres)])
        self.tail = Quadratic.from_terms(level + a[0], a[1:], pairs)

    def units(self, X: Array) -> Array:
        # Over d, so that the ridge means the same in every dimension.
        squared: Array = cdist(X, self.centres, "sqeuclidean") / X.shape[1]
        return squared * np.sqrt(squared)

    def __call__(self, X: Array) -> Array:
        X = self.standardise(X)
        return self.units(X) @ self.weights + self.tail(X)


class _GaussianNetwork:
    """s(x) = Σ w_i (1 - exp(-|x - c_i|² / 2σ²)), as in Gabor and Altmann, section 3."""

    def __init__(self, X: Array, y: Array, centres: int | None, ridge: float) -> None:
        distances = pdist(X)
        if not distances.any():
            raise ValueError("the paper's network needs two different points")
        self.sigma = distances.mean()
        self.centres = _place_centres(X, centres)
        ridges = np.full(len(self.centres), ridge)
        if self.centres is X:
            # Φ is a constant less a positive definite matrix, so the ridge is subtracted.
            self.weights = _interpolate(self.units(X), y, -ridges)
        else:
            self.weights = _least_squares(self.units(X), y, ridges)

    def units(self, X: Array) -> Array:
        values: Array = 1 - np.exp(cdist(X, self.centres, "sqeuclidean") / (-2 * self.sigma**2))
        return values

    def __call__(self, X: Array) -> Array:
        return self.units(X) @ self.weights


def _place_centres(X: Array, count: int | None) -> Array:
    """The k-means centres; or X itself, if it has no more than `count` different points."""
    if count is None or count >= len(np.unique(X, axis=0)):
        return X
    from sklearn.cluster import KMeans  # slow to import, and needed only here

    centres: Array = KMeans(count, n_init=1, random_state=0).fit(X).cluster_centers_
    return centres


def _supported_pairs(count: int, dim: int) -> Indices:
    """The second-order terms that `count` points can carry: all, the squares, or none."""
    pairs = all_pairs(dim)
    for richest in pairs, pairs[pairs[:, 0] == pairs[:, 1]]:
        if count >= POINTS_PER_TERM * (1 + dim + len(richest)):
            return richest
    return pairs[:0]


def _square_system(design: Array, ridges: Array) -> Array:
    """The matrix of `_CubicNetwork`, given its top rows [Φ P]."""
    count = len(design)
    system = np.diag(np.r_[ridges[:count], -ridges[count:]])
    system[:count] += design
    system[count:, :count] = design[:, count:].T
    return system


def _interpolate(design: Array, y: Array, ridges: Array) -> Array:
    padded = np.r_[y, np.zeros(len(ridges) - len(y))]
    return np.asarray(np.linalg.solve(_square_system(design, ridges), padded))


def _leave_one_out_error(design: Array, y: Array, ridges: Array) -> float:
    """Rippa's formula: left out, point i is missed by w_i / (A⁻¹)_ii."""
    inverse = np.linalg.inv(_square_system(design, ridges))[: len(y), : len(y)]
    return float(np.linalg.norm(inverse @ y / inverse.diagonal()))


def _least_squares(design: Array, y: Array, ridges: Array) -> Array:
    """Minimise |design·w - y|² + Σ ridge_i w_i²."""
    stacked = np.vstack([design, np.diag(np.sqrt(ridges))])
    weights: Array = np.linalg.lstsq(stacked, np.r_[y, np.zeros(len(ridges))])[0]
    return weights
