"""A Gaussian process over the terms of a Taylor expansion, for many outputs at once."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist

from sagrs import Array
from sagrs_plugins.surrogates.warp import Warp, misfit

POWERS = np.array([2, 3, 4])
# The variances to start from: of one variable's powers, of all products of each degree, of |a-b|³.
VARIANCES = np.array([1, 0.01, 0.001, 0.1, 0.003, 0.0003, 0.03])
MIN_VARIANCE = 1e-7  # of the largest, so that a term can come back
MIN_WEIGHT = 1e-3
STEPS = (2, 6)  # of learning, from remembered hyperparameters and from none
INERTIA = 0.05  # degrees of freedom that hold each variance where it is
EVENING = 0.2  # the prior's precision on the log weights
NUGGET = 1e-12
KNEES = 0.003, 0.03, 0.3  # of the warps, as shares of an output's range
WORTH_WARPING = 5.0  # the gain in log likelihood that a warp must bring


@dataclass
class Taylor:
    """An interpolant for smooth outputs near the origin: a line, and terms up to degree four.

    With each variable multiplied by the root of a learned weight, the covariance beyond the line is

        k(a, b) = Σₚ uₚ Σᵢ (aᵢbᵢ)ᵖ + Σₚ vₚ (a·b)ᵖ + c·|a - b|³,    p = 2, 3, 4

    All outputs share the weights and the variances u, v and c, and so one O(n³) factorisation.
    A linear output is exact from d + 1 points. The high powers let far points inform a prediction
    without bending it.

    Options:
        warp: model an output's logarithm, where the kernel explains that much better.
    """

    warp: bool = True
    memory: dict[str, Any] = field(default_factory=dict, init=False, repr=False)
    multi_output = True

    def fit(self, X: Array, y: Array) -> Self:
        self._shape, y = y.shape[1:], y.reshape(len(y), -1)
        self._lowest, self._range = y.min(axis=0), np.ptp(y, axis=0) + 1e-300
        shares = (y - self._lowest) / self._range
        remembered = len(self.memory.get("weights", ())) == X.shape[1]
        variances = np.array(self.memory["variances"]) if remembered else VARIANCES
        weights = np.array(self.memory["weights"]) if remembered else np.ones(X.shape[1])
        fit = _Posterior(X, shares, variances, weights)
        knees = _likeliest_knees(fit, shares) if self.warp else np.zeros(y.shape[1])
        self._warped = np.flatnonzero(knees)
        self._warp = Warp(shares[:, self._warped], knees[self._warped])
        if len(self._warped):
            shares[:, self._warped] = self._warp.targets
            fit.condition(shares)
        for _ in range(STEPS[not remembered]):
            if fit.can_learn:
                fit = _Posterior(X, fit.values, *fit.improved())
        self._posterior = fit
        self.memory = {"variances": fit.variances.tolist(), "weights": fit.weights.tolist()}
        return self

    def predict(self, X: Array, return_std: bool = False) -> Array | tuple[Array, Array]:
        shape, warped = (len(X), *self._shape), self._warped
        shares = self._posterior.mean(X)
        if len(warped):
            shares[:, warped] = self._warp.inverse(np.minimum(shares[:, warped], 50))
        mean: Array = (self._lowest + shares * self._range).reshape(shape)
        if not return_std:
            return mean
        std = self._posterior.std(X) * self._range
        std[:, warped] *= self._warp.slope(shares[:, warped])
        return mean, std.reshape(shape)


def _likeliest_knees(fit: "_Posterior", shares: Array) -> Array:
    """For each output, the knee of the log warp that the kernel explains best, or 0 for none."""
    warps = (Warp(shares, knee) for knee in KNEES)
    misfits = [
        misfit(fit.whiten, shares, np.zeros_like(shares)) - WORTH_WARPING,
        *(misfit(fit.whiten, warp.targets, warp.log_slopes) for warp in warps),
    ]
    return np.asarray(np.r_[0, KNEES][np.argmin(misfits, axis=0)])


class _Posterior:
    """Universal kriging: the kernel is fitted to the contrasts Qᵀy, which a line leaves at 0.

    Its kernel is positive definite only on those, so it cannot use the shared Cholesky posterior.
    """

    def __init__(self, X: Array, values: Array, variances: Array, weights: Array) -> None:
        self.variances, self.weights = variances, weights
        self._stretch = np.sqrt(weights)
        self._points = points = X * self._stretch
        self._powers = _powers(points)
        self._products, self._distances = points @ points.T, cdist(points, points)
        self._terms = variances[:, None, None] * np.concatenate(
            [
                self._powers @ self._powers.mT,
                _powers(self._products),
                [self._distances * self._distances**2],
            ]
        )
        self._matrix = self._terms.sum(axis=0)

        # Rows are scaled to a like size, since near and far points differ by many decades.
        line = np.column_stack([np.ones(len(X)), points])
        scales = (self._matrix.diagonal() + 0.01 * np.vecdot(line, line))[:, None] ** -0.5
        left, sizes, right = np.linalg.svd(line * scales)
        rank = int((sizes > 1e-9 * sizes[0]).sum())
        contrasts = left[:, rank:] * scales
        self._line_inverse = (right[:rank].T / sizes[:rank]) @ (left[:, :rank] * scales).T
        spectrum, axes = np.linalg.eigh(contrasts.T @ self._matrix @ contrasts)
        spectrum = spectrum.clip(0) + NUGGET * spectrum.max(initial=0) + 1e-100
        self.whiten = (contrasts @ axes / np.sqrt(spectrum)).T
        self._scales, self._contrasts = scales, contrasts
        self.condition(values)

    def condition(self, values: Array) -> None:
        self.values, errors = values, self.whiten @ values
        self._coefficients = self.whiten.T @ errors
        self._line = self._line_inverse @ (values - self._matrix @ self._coefficients)
        self._deviations = np.sqrt((errors**2).sum(axis=0) / max(len(errors), 1))
        departures = np.abs(self._contrasts.T @ values).max(axis=0, initial=0)
        self._curved = departures > 1e-10 * np.abs(values * self._scales).max(axis=0) + 1e-100
        self.can_learn = len(errors) > 1 and self._curved.any()

    def mean(self, X: Array) -> Array:
        points = X * self._stretch
        line = self._line[0] + points @ self._line[1:]
        return np.asarray(self._covariance(points) @ self._coefficients + line)

    def std(self, X: Array) -> Array:
        points = X * self._stretch
        covariance = self._covariance(points)
        shares = np.column_stack([np.ones(len(X)), points]) @ self._line_inverse
        squares = np.vecdot(points, points)
        own = self.variances[:3] @ (_powers(points) ** 2).sum(axis=2)
        own += self.variances[3:6] @ _powers(squares)
        rest = covariance - shares @ self._matrix
        known = rest @ self.whiten.T
        left = own - np.vecdot(covariance + rest, shares) - np.vecdot(known, known)
        return np.outer(np.sqrt(left.clip(0)), self._deviations)

    def improved(self) -> tuple[Array, Array]:
        """The variances and weights after one fixed-point step on the marginal likelihood.

        Each moves by the ratio of αᵀ(∂K)α to tr(K⁻¹∂K), as in MacKay (1992), over the outputs.
        """
        standard = self._coefficients[:, self._curved] / self._deviations[self._curved]
        both = np.array([standard @ standard.T / standard.shape[1], self.whiten.T @ self.whiten])
        used, allowed = np.abs(np.tensordot(both, self._terms, ([1, 2], [1, 2]))) + INERTIA
        variances = self.variances * (used / allowed) ** 0.7

        used, allowed = self._by_weights(both)
        pull = used - allowed - EVENING * np.log(self.weights)
        logs = np.log(self.weights) + np.clip(pull / (np.abs(used) + np.abs(allowed) + 1), -1, 1)
        return (
            np.maximum(variances / variances.max(), MIN_VARIANCE),
            np.maximum(np.exp(logs - logs.mean()), MIN_WEIGHT),
        )

    def _by_weights(self, matrices: Array) -> Array:
        """For each matrix M, Σ M·∂K by the log of each weight."""
        z, products = self._points, self._products
        singles = (matrices[:, None] @ self._powers * self._powers).sum(axis=2)
        a, b, c = POWERS * self.variances[3:6]
        by_distance = matrices * (3 * self.variances[6] * self._distances)
        by_product = matrices * (products * (a + products * (b + products * c))) - by_distance
        return np.asarray(
            (POWERS * self.variances[:3]) @ singles
            + (by_product @ z * z).sum(axis=1)
            + by_distance.sum(axis=2) @ z**2
        )

    def _covariance(self, points: Array) -> Array:
        a, b, c, cubic = self.variances[3:]
        products, distances = points @ self._points.T, cdist(points, self._points)
        singles = (self.variances[:3, None, None] * _powers(points)) @ self._powers.mT
        joint = products**2 * (a + products * (b + products * c))
        return np.asarray(singles.sum(axis=0) + joint + cubic * distances * distances**2)


def _powers(numbers: Array) -> Array:
    squares = numbers * numbers
    return np.array([squares, squares * numbers, squares * squares])
