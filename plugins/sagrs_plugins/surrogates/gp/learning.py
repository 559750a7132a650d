"""One damped Fisher-scoring step on the evidence, for the shape and the metric together.

The metric moves to expm(S) @ metric, for a symmetric S. The Fisher matrix is replaced by the
"average information" ½·VᵀK⁻¹V, where column j of V is ∂K/∂θⱼ times the weights, which needs no
product of two n × n matrices. The damping is what lets the metric outlive the pool: what today's
points leave open stays as earlier points set it.
"""

import functools
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dposv

from sagrs import Array, Indices
from sagrs_plugins.surrogates.gp.hyperparameters import Hyperparameters, Prior
from sagrs_plugins.surrogates.gp.kernel import Kernel
from sagrs_plugins.surrogates.posterior import Posterior, inverse_root
from sagrs_plugins.surrogates.warp import Warp

OLD_DISCOUNT = 0.5  # in the evidence; old points still inform the predictions in full
NEAR_SHARE = 0.7
TINY = 1e-300

# Damping is for each point. A rotation has many more ways to fit an accident.
ROTATED_DAMPING = 0.9  # times the fourth root of the dimension
ALIGNED_DAMPING = 0.19
MANY = 40  # dimensions, past which each has ever fewer points to tell its stretch
NOISY_DAMPING = 0.65  # on top of either
MIN_STRETCH = 0.1  # the metric's log may change by 1 / dimension in a step, or by this
INFORMATION_WEIGHT = 0.4


class Fit(Posterior):
    """The posterior for one choice of hyperparameters, with its evidence.

    The points come oldest first, and `rises` are their values above the best. The evidence is the
    weighted sum of the log densities with which each point is predicted from the earlier ones.
    """

    def __init__(self, X: Array, rises: Array, metric: Array, learned: Array, prior: Prior) -> None:
        self.rises, self.metric, self.learned, self.prior = rises, metric, learned, prior
        shape = Hyperparameters.from_learned(learned)
        self.warp = Warp(rises, shape.knee, shape.power)
        super().__init__(Kernel(X, X[rises.argmin()], metric, shape), self.warp.targets)
        self.old = int(prior.old_share * len(rises))
        self.importance = np.ones(len(rises))
        self.importance[: self.old] -= OLD_DISCOUNT
        # The best value is 0 by construction, so it counts as no observation.
        self.freedom = max(float(self.importance.sum()) - 1, 0.5)
        self.variance = max(float(self.importance @ self.errors**2) / self.freedom, TINY)
        self.evidence = float(
            self.importance @ (np.log(self.whiten.diagonal()) + self.warp.log_slopes)
            + learned[Hyperparameters._fields.index("knee")]
            - self.freedom / 2 * np.log(self.variance)
            + prior.log_density(learned)
        )

    def newest_miss(self) -> float:
        """The log of the error in predicting the newest value from the others."""
        miss = abs(self.errors[-1]) / self.whiten[-1, -1]
        return float(np.log(miss + TINY) - self.warp.log_slopes[-1])

    def gain_from_far_points(self) -> float:
        """The mean log factor by which far points cut the nearest ones' leave-one-out errors."""
        order = np.vecdot(self.kernel.known, self.kernel.known).argsort()
        near, judged = order[: max(int(NEAR_SHARE * len(order)), 1)], max(len(order) // 3, 1)
        whiten = inverse_root(self.kernel.matrix[near[:, None], near])
        without = _leave_one_out_errors(whiten, self.values[near])[:judged]
        with_far = _leave_one_out_errors(self.whiten, self.values)[order[:judged]]
        return float(np.log(without / with_far).mean())


def _leave_one_out_errors(whiten: Array, targets: Array) -> Array:
    """Their sizes, by Rasmussen and Williams's eq. 5.12."""
    misses: Array = np.abs(whiten.T @ (whiten @ targets)) / (whiten**2).sum(axis=0) + 1e-150
    return misses


@dataclass(frozen=True)
class Entries:
    """The entries of S that may move, each scaled to a unit step in the Frobenius norm."""

    rows: Indices
    columns: Indices
    scales: Array
    damping: float


@functools.cache
def entries(dim: int, rotated: bool, noisy: bool = False) -> Entries:
    rows, columns = np.triu_indices(dim) if rotated else np.diag_indices(dim)
    damping = ROTATED_DAMPING * dim**0.25 if rotated else ALIGNED_DAMPING
    if not rotated:
        damping *= max(dim / MANY, 1) ** 2
    if noisy:
        damping += NOISY_DAMPING
    return Entries(rows, columns, np.where(rows == columns, 1, np.sqrt(2)), damping)


def improved(fit: Fit, free: Entries) -> Fit:
    """The posterior after one step, or `fit` itself if no step raises the evidence."""
    prior, scalars = fit.prior, len(fit.learned)
    gradient, root = gradient_and_information(fit, free)
    limit = np.where(gradient[:scalars] < 0, prior.low, prior.high)
    damping = np.full(len(gradient), free.damping * fit.importance.sum())
    damping[:scalars] = np.where(fit.learned == limit, 1e12, prior.damping + prior.precision)
    step = _solve(root, damping, gradient)

    change = np.zeros_like(fit.metric)
    change[free.rows, free.columns] = step[scalars:] / free.scales
    stretches, axes = np.linalg.eigh(change, "U")
    excess = max(
        np.abs(stretches).max() / max(1 / len(change), MIN_STRETCH),
        np.abs(step[:scalars] / prior.largest_step).max(),
        1,
    )
    for share in 1 / excess, 0.3 / excess:
        metric = (axes * np.exp(share * stretches)) @ axes.T @ fit.metric
        learned = (fit.learned + share * step[:scalars]).clip(prior.low, prior.high)
        trial = Fit(fit.kernel.X, fit.rises, metric, learned, prior)
        if trial.evidence > fit.evidence:
            return trial
    return fit


def gradient_and_information(fit: Fit, free: Entries) -> tuple[Array, Array]:
    """The evidence's gradient, and a matrix R such that RᵀR is the average information."""
    by_shape, by_product, by_square = fit.kernel.derivatives()
    by_matrix, by_targets = _evidence_derivatives(fit)
    targets_by_warp, slopes_by_warp = fit.warp.derivatives()
    z, weights, i, j = fit.kernel.known, fit.weights, free.rows, free.columns

    # Under z -> (I + S)z, a product a·b changes by 2aᵀSb.
    pull = (by_matrix * by_product) @ z + 2 * np.vecdot(by_matrix, by_square)[:, None] * z
    shape_gradient = np.concatenate(
        [
            [np.vdot(by_matrix, each) for each in by_shape],
            targets_by_warp @ by_targets + slopes_by_warp @ fit.importance + [1, 0],
        ]
    )
    shape_gradient -= fit.prior.precision * (fit.learned - fit.prior.mean)
    gradient = np.concatenate([shape_gradient, 2 * (z.T @ pull)[i, j] * free.scales])

    left, right, mixed = z[:, i], z[:, j], by_product @ (weights[:, None] * z)
    by_metric, squares = left * mixed[:, j] + right * mixed[:, i], 2 * left * right
    by_metric += (by_square @ weights)[:, None] * squares + (by_square.T * weights) @ squares
    by_scalars = [*(each @ weights for each in by_shape), *(-2 * targets_by_warp)]
    moves = np.concatenate([np.transpose(by_scalars), by_metric * free.scales], axis=1)

    emphasis = np.sqrt(fit.importance)
    root, errors = emphasis[:, None] * (fit.whiten @ moves), emphasis * fit.errors
    root -= errors[:, None] * (errors @ root / (fit.variance * fit.freedom))  # variance is profiled
    return gradient, root * np.sqrt(INFORMATION_WEIGHT / 2 / fit.variance)


def _evidence_derivatives(fit: Fit) -> tuple[Array, Array]:
    """The evidence's derivatives by the covariances and targets (Rasmussen and Williams, 5.9).

    The weighted evidence is that of all the points, less a share of that of the old ones alone.
    """
    old, emphasis = fit.old, np.sqrt(fit.importance / 2)[:, None]
    weights, old_weights = fit.weights, np.zeros(len(fit.weights))
    old_weights[:old] = fit.whiten[:old, :old].T @ fit.errors[:old]
    both, shares = np.array([weights, old_weights]), np.array([1, -OLD_DISCOUNT]) / fit.variance
    weighted = emphasis * fit.whiten
    return (both.T * shares / 2) @ both - weighted.T @ weighted, -shares @ both


def _solve(root: Array, damping: Array, gradient: Array) -> Array:
    """(RᵀR + diag(damping))⁻¹·gradient, by Woodbury's identity: R has few rows, many columns."""
    scaled = root / damping
    inner = scaled @ root.T
    inner.flat[:: len(inner) + 1] += 1
    return np.asarray(gradient / damping - dposv(inner, scaled @ gradient)[1] @ scaled)
