"""The parts of a prior: a low-rank Gaussian over the items, and ratings as normal scores."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from sagrs.arrays import Array, Indices
from sagrs.recommend.data import Catalogue, Ratings

_MAX_STEPS = 20


@dataclass(frozen=True, eq=False)
class Factors:
    """A person's values are mean + loadings @ z + noise, where z is standard normal.

    There is one value for each item. The rank is low, so that no matrix is items × items.
    """

    mean: Array  # (items,)
    loadings: Array  # (items, rank)
    noise: Array  # (items,) variances

    def given(self, rows: Indices, values: Array, weights: Array | float = 1.0) -> Array:
        """Every item's expected value for a person who gave these."""
        known = self.loadings[rows]
        weighted = known.T * (weights / self.noise[rows])
        precision = weighted @ known + np.eye(known.shape[1])
        person = np.linalg.solve(precision, weighted @ (values - self.mean[rows]))
        return np.asarray(self.mean + self.loadings @ person)


def attribute_loadings(catalogue: Catalogue) -> Array:
    """Centred attributes, in which two standard deviations of a number count as one flag."""
    attributes = catalogue.attributes
    spread = np.where(catalogue.flags, 1.0, 2 * attributes.std(axis=0))
    return np.asarray((attributes - attributes.mean(axis=0)) / spread)


def unit_rows(loadings: Array) -> Array:
    """The rows scaled to length one, so that their products are cosines. Zero rows stay zero."""
    lengths = np.linalg.norm(loadings, axis=1, keepdims=True)
    return np.asarray(loadings / np.where(lengths > 0, lengths, 1))


@dataclass(frozen=True, eq=False)
class NormalScores:
    """The map between ratings and normal scores, linear between the levels.

    People give far more fours than ones, so ratings are not Gaussian, and their scores are. The
    rating at an expected score is then a median, which has the least absolute error.
    """

    levels: Array  # ratings, evenly spaced over the scale
    scores: Array

    @classmethod
    def learn(cls, ratings: Ratings) -> "NormalScores":
        scale = ratings.scale
        steps = min(round(scale.span / scale.step), _MAX_STEPS)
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
