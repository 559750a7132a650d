"""Ratings as normal scores.

People give far more fours than ones, so ratings are not Gaussian, and their scores are. The
rating at an expected score is then a median, which has the least absolute error.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from sagrs.arrays import Array
from sagrs.recommend.data import Ratings

_MOST_STEPS = 20


@dataclass(frozen=True, eq=False)
class NormalScores:
    """The map between ratings and normal scores, linear between the levels."""

    levels: Array  # ratings, evenly spaced over the scale
    scores: Array

    @classmethod
    def learn(cls, ratings: Ratings) -> "NormalScores":
        scale = ratings.scale
        steps = min(round(scale.span / scale.step), _MOST_STEPS)
        nearest = np.rint((ratings.values - scale.low) / scale.span * steps).astype(np.intp)
        counts = np.bincount(nearest, minlength=steps + 1) + 5  # even, where ratings are few
        ranks = (counts.cumsum() - counts / 2) / counts.sum()
        return cls(np.linspace(scale.low, scale.high, steps + 1), ndtri(ranks))

    @property
    def slope(self) -> float:
        """Rating units for each unit of score, over the whole scale."""
        return float(np.ptp(self.levels) / np.ptp(self.scores))

    def of(self, ratings: Array | float) -> Array:
        return np.asarray(np.interp(ratings, self.levels, self.scores))

    def ratings(self, scores: Array) -> Array:
        return np.interp(scores, self.scores, self.levels)
