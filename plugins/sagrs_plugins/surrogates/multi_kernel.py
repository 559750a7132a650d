"""A Gaussian process whose kernel is a learned sum of kernels, each on one view of the input."""

import copy
import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sagrs import Array
from sagrs_plugins.surrogates.posterior import Posterior, Process, inverse_root
from sagrs_plugins.surrogates.warp import Warp, misfit

DECAY, JOINT_DECAY = 2.5, 8.0  # across the pool, the exponential kernels fall to exp(-decay)
PRIOR_COUNT = 0.05  # the degrees of freedom that the prior lends to each weight
NOISE, DECLARED_NOISE = 0.02, 2.0  # the prior weight of noise, where each kernel has 1
LEVEL = 4.0  # the prior variance of the mean
JITTER = 1e-6
FIRST_STEPS, LATER_STEPS = 6, 2  # of the fixed point, from the prior and from the last fit
MAX_VIEWS = 12
WARP_COST = 2.0  # the log likelihood that each stronger warp must gain
OUTLIER = 4.0  # a warped value is cut at this many times the one that nine in ten stay under


@dataclass(eq=False)
class MultiKernel(Process):
    """A Gaussian process that learns which views of a genome matter. It suits discrete genomes.

    Each group of columns is a view, with a linear and an exponential kernel; one more kernel spans
    them all. Their weights maximise the marginal likelihood, by MacKay's (1992) fixed point.

    Options:
        noisy: expect readings to scatter.
    """

    noisy: bool = False
    groups: Any = field(default=None, init=False, repr=False)
    memory: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    def fit(self, X: Array, y: Array) -> "MultiKernel":
        views = [_View(X, columns) for columns in _views(self.groups, X.shape[1])]
        count = 2 * len(views) + 1
        prior = np.r_[np.ones(count), DECLARED_NOISE if self.noisy else NOISE]
        prior /= prior.sum()
        remembered = len(self.memory.get("weights", ())) == len(prior)
        weights = np.array(self.memory["weights"]) if remembered else prior
        shares = weights[: count - 1].reshape(-1, 2).sum(axis=1)
        shares /= shares.sum()
        stack = np.concatenate([_stack(views, shares, X)[0], np.eye(len(X))[None]])
        stack = stack.reshape(count + 1, -1)

        for step in range(LATER_STEPS if remembered else FIRST_STEPS):
            whitener = inverse_root(_matrix(weights, stack))
            if not step:
                self._warp = warp = _likeliest_targets(np.asarray(y, dtype=float), whitener)
            inverse = whitener.T @ whitener
            duals = inverse @ warp.targets
            explained, spent = (stack @ np.outer(duals, duals).ravel()), stack @ inverse.ravel()
            pull = PRIOR_COUNT * prior * weights.sum()
            weights = (weights**2 * explained + pull) / (weights * spent + PRIOR_COUNT)
            weights = weights.clip(1e-5, 1e3)
        self.memory = {"weights": weights.tolist()}
        kernel = _Kernel(views, shares, weights, _matrix(weights, stack))
        self.posterior = self.warped_ = Posterior(kernel, warp.targets)
        self.noise_ = float(np.sqrt(weights[-1]) * warp.values(np.median(warp.targets))[1])
        return self

    def predict(self, X: Array, return_std: bool = False) -> Any:
        if not return_std:
            return self._warp.values(self.posterior.predict(X))[0]
        mean, std = self.posterior.predict(X, return_std=True)
        mean, slopes = self._warp.values(mean)
        return mean, std * slopes


def _views(groups: Any, width: int) -> list[Any]:
    """The columns of each view. Of too many groups, the narrowest make one view together."""
    groups = np.arange(width) if groups is None else np.asarray(groups)
    views = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    if len(views) <= MAX_VIEWS:
        return views
    views.sort(key=len, reverse=True)
    wide = sum(len(view) > len(views[MAX_VIEWS - 1]) for view in views)
    return [*views[:wide], np.concatenate(views[wide:])]


class _View:
    """Some columns of the pool, centred, in units in which its farthest points are 1 apart."""

    def __init__(self, X: Array, columns: Any) -> None:
        adjacent = (np.diff(columns) == 1).all()
        self._columns = slice(columns[0], columns[-1] + 1) if adjacent else columns
        part = np.asarray(X[:, self._columns], dtype=float)
        self._mean, self._varied = part.mean(axis=0), np.flatnonzero((part != part[0]).any(axis=0))
        self._points = (part - self._mean)[:, self._varied]
        products = self._points @ self._points.T
        norms = products.diagonal()
        self._diameter = (norms[:, None] + norms - 2 * products).max() or 1.0
        self._products, self._pool = products / self._diameter, X
        self.norms = norms / self._diameter

    def products(self, X: Array) -> tuple[Array, Array]:
        """Inner products with the pool, and squared norms."""
        if X is self._pool:
            return self._products, self.norms
        points = X[:, self._columns] - self._mean
        norms = np.einsum("ij,ij->i", points, points)
        return points[:, self._varied] @ self._points.T / self._diameter, norms / self._diameter

    def extended(self, X: Array) -> "_View":
        """This view in the same units, with X known too."""
        known = np.zeros((len(self.norms), len(self._mean)))
        known[:, self._varied] = self._points
        known = np.vstack([known, X[:, self._columns] - self._mean])
        view = copy.copy(self)
        view._varied = np.flatnonzero(known.any(axis=0))
        view._points, view.norms = known[:, view._varied], np.vecdot(known, known) / self._diameter
        return view


def _stack(views: list[_View], shares: Array, X: Array) -> tuple[Array, Array]:
    """Each kernel between X and the known points, (k, m, n), and between X and itself, (k, m).

    `shares` are the views' in the last kernel, which spans them all.
    """
    stack = np.zeros((2 * len(views) + 1, len(X), len(views[0].norms)))
    own = np.ones(stack.shape[:2])
    for index, (view, share) in enumerate(zip(views, shares, strict=True)):
        products, norms = view.products(X)
        stack[2 * index], own[2 * index] = 2 * products, 2 * norms
        distances = norms[:, None] + view.norms - stack[2 * index]  # squared
        stack[2 * index + 1] = np.exp(-DECAY * distances)
        stack[-1] += share * distances
    stack[-1] = np.exp(-JOINT_DECAY * stack[-1])
    return stack, own


def _matrix(weights: Array, stack: Array) -> Array:
    """The known points' covariances, from a flat row for each kernel and one for the noise."""
    size = math.isqrt(stack.shape[1])
    return np.asarray((weights @ stack).reshape(size, size) + LEVEL + JITTER * np.eye(size))


@dataclass(frozen=True)
class _Kernel:
    """The weighted sum of the views' kernels. The last weight is the noise."""

    views: list[_View]
    shares: Array
    weights: Array
    matrix: Array

    def at(self, X: Array) -> tuple[Array, Array]:
        stack, own = _stack(self.views, self.shares, X)
        return np.tensordot(self.weights[:-1], stack, 1) + LEVEL, self.weights[:-1] @ own + LEVEL

    def extended(self, X: Array) -> "_Kernel":
        kernel = replace(self, views=[view.extended(X) for view in self.views])
        rows, count = kernel.at(X)[0], len(self.matrix)
        rows[:, count:] += (self.weights[-1] + JITTER) * np.eye(len(X))
        return replace(kernel, matrix=np.block([[self.matrix, rows[:, :count].T], [rows]]))


class _Targets:
    """Values on a log warp, with outliers cut, and standardised."""

    def __init__(self, values: Array, knee: float) -> None:
        self._least = values.min()
        self._warp = Warp(values - self._least, knee)
        logs = self._warp.targets
        self._top = min(logs.max(), OUTLIER * np.sort(logs)[len(logs) * 9 // 10] or np.inf)
        logs = np.minimum(logs, self._top)
        self._mean, self._spread = logs.mean(), logs.std() or 1e-9
        self.targets: Array = (logs - self._mean) / self._spread
        self.log_slopes: Array = -logs - np.log(knee * self._spread)

    def values(self, targets: Any) -> tuple[Array, Array]:
        """The inverse and its slope. It goes on in a straight line beyond the values seen."""
        logs = targets * self._spread + self._mean
        rises = self._warp.inverse(inside := np.clip(logs, 0, self._top))
        slopes = self._warp.slope(rises)
        return self._least + rises + slopes * (logs - inside), slopes * self._spread


def _likeliest_targets(values: Array, whitener: Array) -> _Targets:
    """The warp that the kernel explains best: errors that span decades need a logarithm."""
    rises = np.unique(values)[1:] - values.min()
    if not len(rises):
        return _Targets(values, abs(values[0]) or 1.0)
    low, lower, middle = rises[[len(rises) // 10, len(rises) // 4, len(rises) // 2]]
    # A knee far above the rises changes nothing.
    warps = [_Targets(values, knee) for knee in (1e3 * middle, 3 * middle, lower, low / 2)]
    misfits = [misfit(whitener, warp.targets, warp.log_slopes) for warp in warps]
    return warps[int(np.argmin(misfits + WARP_COST * np.arange(len(warps))))]
