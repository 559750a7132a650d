"""A Gaussian process whose kernel is a learned sum of kernels, each on one view of the input."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sagrs import Array
from sagrs_plugins.surrogates.cholesky import inverse_root

DECAY, JOINT_DECAY = 2.5, 8.0  # across the pool, the exponential kernels fall to exp(-decay)
PRIOR_COUNT = 0.05  # the degrees of freedom that the prior lends to each weight
NOISE, DECLARED_NOISE = 0.02, 2.0  # the prior weight of noise, where each kernel has 1
LEVEL = 4.0  # the prior variance of the mean
JITTER = 1e-6
FIRST_STEPS, LATER_STEPS = 6, 2  # of the fixed point, from the prior and from the last fit
MOST_VIEWS = 12
WARP_COST = 2.0  # the log likelihood that each stronger warp must gain
OUTLIER = 4.0  # a warped value is cut at this many times the one that nine in ten stay under


@dataclass(eq=False)
class MultiKernel:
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
        kernels = _Kernels(views, shares / shares.sum())
        stack = np.concatenate([kernels.at(X)[0], np.eye(len(X))[None]]).reshape(count + 1, -1)

        whitener = _whitener(weights @ stack, len(X))
        self._warp = warp = _likeliest_warp(np.asarray(y, dtype=float), whitener)
        for _ in range(LATER_STEPS if remembered else FIRST_STEPS):
            inverse = whitener.T @ whitener
            duals = inverse @ warp.targets
            explained, spent = (stack @ np.outer(duals, duals).ravel()), stack @ inverse.ravel()
            pull = PRIOR_COUNT * prior * weights.sum()
            weights = (weights**2 * explained + pull) / (weights * spent + PRIOR_COUNT)
            weights = weights.clip(1e-5, 1e3)
            whitener = _whitener(weights @ stack, len(X))
        self.memory = {"weights": weights.tolist()}
        self.warped_ = _Posterior(kernels, weights[:-1], whitener, warp.targets)
        self.noise_ = float(np.sqrt(weights[-1]) * warp.slope(np.median(warp.targets)))
        return self

    def predict(self, X: Array, return_std: bool = False) -> Any:
        if not return_std:
            return self._warp.values(self.warped_.predict(X))
        mean, std = self.warped_.predict(X, return_std=True)
        return self._warp.values(mean), std * self._warp.slope(mean)


def _views(groups: Any, width: int) -> list[Any]:
    """The columns of each view. Of too many groups, the narrowest make one view together."""
    groups = np.arange(width) if groups is None else np.asarray(groups)
    views = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    if len(views) <= MOST_VIEWS:
        return views
    views.sort(key=len, reverse=True)
    wide = sum(len(view) > len(views[MOST_VIEWS - 1]) for view in views)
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


@dataclass(frozen=True)
class _Kernels:
    views: list[_View]
    shares: Array  # of each view in the kernel that spans them all

    def at(self, X: Array) -> tuple[Array, Array]:
        """Each kernel between X and the pool, (k, m, n), and between X and itself, (k, m)."""
        stack = np.zeros((2 * len(self.views) + 1, len(X), len(self.views[0].norms)))
        own = np.ones(stack.shape[:2])
        for index, (view, share) in enumerate(zip(self.views, self.shares, strict=True)):
            products, norms = view.products(X)
            stack[2 * index], own[2 * index] = 2 * products, 2 * norms
            distances = norms[:, None] + view.norms - stack[2 * index]  # squared
            stack[2 * index + 1] = np.exp(-DECAY * distances)
            stack[-1] += share * distances
        stack[-1] = np.exp(-JOINT_DECAY * stack[-1])
        return stack, own


class _Posterior:
    """The process on the warped, standardised values."""

    def __init__(self, kernels: _Kernels, weights: Array, whitener: Array, values: Array) -> None:
        self._kernels, self._weights, self._whitener = kernels, weights, whitener
        self.values, self._duals = values, whitener.T @ (whitener @ values)

    def predict(self, X: Array, return_std: bool = False) -> Any:
        stack, own = self._kernels.at(X)
        covariances = np.tensordot(self._weights, stack, 1) + LEVEL
        mean = covariances @ self._duals
        if not return_std:
            return mean
        known = np.square(covariances @ self._whitener.T).sum(axis=1)
        return mean, np.sqrt(np.maximum(self._weights @ own + LEVEL - known, 0))


def _whitener(kernel: Array, size: int) -> Array:
    """The inverse of the covariance's Cholesky factor."""
    return inverse_root(kernel.reshape(size, size) + LEVEL + JITTER * np.eye(size))


class _Warp:
    """log(1 + rise / knee), standardised. A knee far above the rises changes nothing."""

    def __init__(self, values: Array, knee: float) -> None:
        self._least, self._knee = values.min(), knee
        logs = np.log1p((values - self._least) / knee)
        self._top = min(logs.max(), OUTLIER * np.sort(logs)[len(logs) * 9 // 10] or np.inf)
        logs = np.minimum(logs, self._top)
        self._mean, self._spread = logs.mean(), logs.std() or 1e-9
        self.targets: Array = (logs - self._mean) / self._spread
        self.log_slopes = -float(np.sum(logs + np.log(knee * self._spread)))

    def values(self, targets: Array) -> Array:
        """The inverse, which goes on in a straight line beyond the values seen."""
        logs = targets * self._spread + self._mean
        inside = logs.clip(0, self._top)
        rises = np.expm1(inside) + np.exp(inside) * (logs - inside)
        return np.asarray(self._least + self._knee * rises)

    def slope(self, targets: Any) -> Any:
        inside = np.clip(targets * self._spread + self._mean, 0, self._top)
        return self._knee * self._spread * np.exp(inside)


def _likeliest_warp(values: Array, whitener: Array) -> _Warp:
    """The warp that the kernel explains best: errors that span decades need a logarithm."""
    rises = np.unique(values)[1:] - values.min()
    if not len(rises):
        return _Warp(values, abs(values[0]) or 1.0)
    low, lower, middle = rises[[len(rises) // 10, len(rises) // 4, len(rises) // 2]]
    warps = [_Warp(values, knee) for knee in (1e3 * middle, 3 * middle, lower, low / 2)]
    misfits = np.square(whitener @ np.transpose([warp.targets for warp in warps])).sum(axis=0)
    likelihoods = [warp.log_slopes for warp in warps] - len(values) / 2 * np.log(misfits)
    return warps[int(np.argmax(likelihoods - WARP_COST * np.arange(len(warps))))]
