"""A complete surrogate plugin. It needs nothing from sagrs: `fit` and `predict` are enough."""

from dataclasses import dataclass
from typing import Self

import numpy as np

RIDGE = 1e-6


@dataclass
class FourierFeatures:
    """Bayesian linear regression on random cosine waves.

    Options:
        waves: how many waves there are.
        length: their typical length, in units of the points' spread.
    """

    waves: int = 200
    length: float = 1.5

    def __post_init__(self) -> None:
        if self.waves < 1 or self.length <= 0:
            raise ValueError("waves and length must be positive")

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        # Points and values come in any units, so standardise both.
        self.centre_, self.level_, self.spread_ = X.mean(axis=0), y.mean(), y.std()
        radius = np.linalg.norm(X.std(axis=0)) or 1.0

        rng = np.random.default_rng(0)  # the same data give the same model
        self.frequencies_ = rng.normal(size=(X.shape[1], self.waves)) / (self.length * radius)
        self.phases_ = rng.uniform(0, 2 * np.pi, self.waves)

        features = self._features(X)
        precision = features.T @ features + RIDGE * np.eye(self.waves)
        self.weights_ = np.linalg.solve(precision, features.T @ (y - self.level_))
        self.covariance_ = RIDGE * np.linalg.inv(precision)
        return self

    def predict(
        self, X: np.ndarray, return_std: bool = False
    ) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
        features = self._features(X)
        mean = self.level_ + features @ self.weights_
        if not return_std:
            return mean
        variance = np.sum(features @ self.covariance_ * features, axis=1)
        return mean, self.spread_ * np.sqrt(variance.clip(min=0))

    def _features(self, X: np.ndarray) -> np.ndarray:
        angles = (X - self.centre_) @ self.frequencies_ + self.phases_
        return np.sqrt(2 / self.waves) * np.cos(angles)
