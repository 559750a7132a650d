"""The process conditioned on data, with its hyperparameters held. It costs O(n³ + n²d)."""

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from sagrs import Array, Indices

LEVEL = 1.0  # the variance of the constant term
JITTER = 1e-10


class Posterior:
    """With r = √5·|a - b|, after each column is divided by its variable's length:

    k(a, b) = LEVEL + (1 + r + r²/3)·exp(-r) + noise·[a is b]

    `learned` holds the logs of the lengths, then of the noise. `targets` has a column for each
    output, and each output's variance is set to its most likely value.
    """

    def __init__(self, points: Array, targets: Array, groups: Indices, learned: Array) -> None:
        self.points, self.targets, self.groups, self.learned = points, targets, groups, learned
        self.noise = float(np.exp(learned[-1]))
        self._stretch = np.sqrt(5) * np.exp(-learned[groups])
        self._scaled = points * self._stretch
        matrix, self._distances = self._covariance(points)
        matrix.flat[:: len(points) + 1] = LEVEL + 1 + self.noise + JITTER
        self.whiten: Array = dtrtri(dpotrf(matrix, lower=1)[0], lower=1, overwrite_c=1)[0]
        self.errors: Array = self.whiten @ targets
        self.weights: Array = self.whiten.T @ self.errors
        self.variances: Array = np.maximum((self.errors**2).mean(axis=0), 1e-12)
        self.log_likelihood = float(
            targets.shape[1] * np.log(self.whiten.diagonal()).sum()
            - len(points) / 2 * np.log(self.variances).sum()
        )

    def predict(self, points: Array, with_std: bool) -> tuple[Array, Array | None]:
        covariance = self._covariance(points)[0]
        mean = covariance @ self.weights
        if not with_std:
            return mean, None
        known = covariance @ self.whiten.T
        left = np.maximum(LEVEL + 1 - np.vecdot(known, known), 1e-14)
        return mean, np.sqrt(left[:, None] * self.variances)

    def gradient_and_information(self) -> tuple[Array, Array]:
        """The log likelihood's gradient by `learned`, and its average information.

        The gradient is Rasmussen and Williams's eq. 5.9. The information is ½·VᵀK⁻¹V, where column
        j of V is ∂K/∂θⱼ times the weights (Gilmour, Thompson and Cullis, 1995).
        """
        z, count = self._scaled, len(self.points)
        member = np.eye(len(self.learned) - 1)[self.groups]
        weights = self.weights / np.sqrt(self.variances)
        by_matrix = (weights @ weights.T - weights.shape[1] * self.whiten.T @ self.whiten) / 2
        # ∂k/∂log(length) is `slope` times the squared difference in that variable.
        slope = (1 + self._distances) * np.exp(-self._distances) / 3
        pull = by_matrix * slope
        by_column = 2 * (pull.sum(axis=1) @ z**2 - np.vecdot(z, pull @ z, axis=0))
        gradient = np.append(by_column @ member, self.noise * by_matrix.trace())

        information = np.zeros((len(gradient), len(gradient)))
        for own, errors in zip(weights.T, (self.errors / np.sqrt(self.variances)).T, strict=True):
            pull = slope * own
            moves = z**2 * pull.sum(axis=1)[:, None] - 2 * z * (pull @ z) + pull @ z**2
            root = self.whiten @ np.column_stack([moves @ member, self.noise * own])
            root -= errors[:, None] * (errors @ root / count)  # the variance is profiled
            information += root.T @ root / 2
        return gradient, information

    def _covariance(self, points: Array) -> tuple[Array, Array]:
        """With the known points; and the distances r."""
        a, b = points * self._stretch, self._scaled
        squares = np.vecdot(a, a)[:, None] + np.vecdot(b, b) - 2 * a @ b.T
        r = np.sqrt(np.maximum(squares, 0, out=squares))
        return LEVEL + (1 + r + squares / 3) * np.exp(-r), r
