"""The process conditioned on data, with its hyperparameters held. It costs O(n³)."""

import numpy as np

from sagrs import Array
from sagrs_plugins.surrogates.cholesky import inverse_root
from sagrs_plugins.surrogates.gp.hyperparameters import Hyperparameters, Prior
from sagrs_plugins.surrogates.gp.kernel import Covariance, Kernel
from sagrs_plugins.surrogates.gp.warp import Warp

OLD_DISCOUNT = 0.5  # in the evidence; old points still inform the predictions in full
NEAR_SHARE = 0.7
TINY = 1e-300


class Posterior:
    """The process given offsets from the best point and values above the best, oldest first.

    With K = LLᵀ, entry i of L⁻¹t is the error in predicting point i from the earlier ones, in
    deviations. The evidence is the weighted sum of these predictions' log densities, with the
    overall variance set to its best value.
    """

    def __init__(
        self, offsets: Array, values: Array, metric: Array, learned: Array, prior: Prior
    ) -> None:
        self.offsets, self.values, self.metric = offsets, values, metric
        self.learned, self.prior, self.shape = learned, prior, Hyperparameters.from_learned(learned)
        self.points = offsets @ metric.T
        self.warp = Warp(values, self.shape.knee, self.shape.power)
        self._kernel = Kernel(self.points, self.shape)
        self.covariance = Covariance(self._kernel, self.points)
        self.covariance.matrix.flat[:: len(values) + 1] += self.shape.noise
        self.whiten = inverse_root(self.covariance.matrix)
        self.errors: Array = self.whiten @ self.warp.targets
        self.weights: Array = self.whiten.T @ self.errors

        self.old = int(prior.old_share * len(values))
        self.importance = np.ones(len(values))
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

    def predict(self, offsets: Array, with_std: bool) -> tuple[Array, Array | None]:
        """The mean, and if asked the deviation, on the warped scale."""
        covariance = Covariance(self._kernel, offsets @ self.metric.T)
        mean = covariance.matrix @ self.weights
        if not with_std:
            return mean, None
        known, prior = covariance.matrix @ self.whiten.T, covariance.variances()
        left = np.maximum(prior - np.vecdot(known, known), 1e-15 * prior)
        return mean, np.sqrt(self.variance * left)

    def newest_miss(self) -> float:
        """The log of the error in predicting the newest value from the others."""
        miss = abs(self.errors[-1]) / self.whiten[-1, -1]
        return float(np.log(miss + TINY) - self.warp.log_slopes[-1])

    def gain_from_far_points(self) -> float:
        """The mean log factor by which far points cut the nearest ones' leave-one-out errors."""
        order = np.vecdot(self.points, self.points).argsort()
        near, judged = order[: max(int(NEAR_SHARE * len(order)), 1)], max(len(order) // 3, 1)
        whiten = inverse_root(self.covariance.matrix[near[:, None], near])
        without = _left_out_misses(whiten, self.warp.targets[near])[:judged]
        with_far = _left_out_misses(self.whiten, self.warp.targets)[order[:judged]]
        return float(np.log(without / with_far).mean())


def _left_out_misses(whiten: Array, targets: Array) -> Array:
    """The size of each point's leave-one-out error (Rasmussen and Williams, eq. 5.12)."""
    misses: Array = np.abs(whiten.T @ (whiten @ targets)) / (whiten**2).sum(axis=0) + 1e-150
    return misses
