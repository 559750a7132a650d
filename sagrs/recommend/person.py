"""What one person's answers say about every item."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from sagrs.arrays import Array, Indices
from sagrs.engine.model import Model
from sagrs.plugins.protocols import Surrogate
from sagrs.recommend.data import Dataset
from sagrs.recommend.prior import Prior, fading, relevance

logger = logging.getLogger(__name__)

_DISLIKE = -0.5  # in likes, for data that has none to learn it from


@dataclass(frozen=True)
class Person:
    dataset: Dataset
    prior: Prior
    surrogate: Surrogate | None  # learns taste from attributes, in place of the prior's factors
    rows: Indices  # the items answered, oldest first
    ratings: Array  # NaN for one not seen

    def after(self, rows: Indices, ratings: Array) -> "Person":
        """Someone from the same audience who gave these answers."""
        return replace(self, rows=rows, ratings=ratings)

    @cached_property
    def rated(self) -> tuple[Indices, Array]:
        """The rated items and their ratings, oldest first."""
        rated = ~np.isnan(self.ratings)
        return self.rows[rated], self.ratings[rated]

    @property
    def goes_by_likes(self) -> bool:
        return self.prior.likes is not None and self.surrogate is None

    @cached_property
    def merits(self) -> Array:
        """What orders the items for them: `scores` or, from likes alone, 1 for the best unrated."""
        if self.prior.likes is None or not self.goes_by_likes:
            return self.scores
        rows, ratings = self.rated
        values = np.where(ratings >= self._likes_from, 1.0, _DISLIKE) * fading(len(rows))
        merits = self.prior.likes.given(rows, values)
        return np.asarray(merits / np.delete(merits, rows).max(initial=1e-9))

    def predicted(self, rows: Indices) -> Array:
        """Ratings. Likes alone give no more than a degree of fit, which is put on the scale."""
        if self.goes_by_likes:
            scale = self.dataset.ratings.scale
            return np.asarray(scale.low + scale.span * self.merits[rows].clip(0, 1))
        return self.prior.scores.ratings(self.scores[rows])

    @cached_property
    def evidence(self) -> tuple[Indices, Array, Array]:
        """The rated items that still count, with their normal scores and their weights."""
        rows, scores = self.rated[0], self.prior.scores.of(self.rated[1])
        weights = relevance(self.prior.taste, rows, scores)
        return rows[weights > 0], scores[weights > 0], weights[weights > 0]

    @cached_property
    def scores(self) -> Array:
        """The normal score that they would give each item. Skips play no part."""
        rows, scores, weights = self.evidence
        if self.surrogate is not None and len(rows) > 1:
            general, attributes = self.prior.taste.mean, self.dataset.catalogue.attributes
            try:
                model = Model(self.surrogate, attributes[rows], scores - general[rows])
                return general + np.asarray_chkfinite(model.predict(attributes))
            except (ValueError, ArithmeticError) as error:  # most often, too few ratings as yet
                name = type(self.surrogate).__name__
                logger.warning(
                    "%s failed on %d ratings, so the prior stands in: %s", name, len(rows), error
                )
        return self.prior.taste.given(rows, scores, weights)

    @cached_property
    def hit_chances(self) -> Array:
        """For each item, the chance that they know it, times the chance that they like it."""
        known = self.prior.familiarity.given(self.rows, 1.0 - np.isnan(self.ratings))
        known = (known + np.sqrt(known**2 + 1e-4)) / 2  # a linear estimate can fall below zero
        if self.goes_by_likes:
            return np.asarray(known)
        scale = self.dataset.ratings.scale
        margins = self.scores - self.prior.scores.of(scale.liked - scale.step / 2)
        return np.asarray(known * expit(1.7 * margins / np.sqrt(self.prior.taste.noise)))

    @cached_property
    def leanings(self) -> Array:
        """How far each attribute moves their ratings from other people's, in rating units.

        From likes alone: how much more of it theirs have than other people's, on the same scale.
        """
        if self.goes_by_likes:
            (rows, ratings), dataset = self.rated, self.dataset
            usual = dataset.counts @ dataset.catalogue.attributes / len(dataset.ratings)
            excess = dataset.catalogue.attributes[rows[ratings >= self._likes_from]] - usual
            return np.asarray(dataset.ratings.scale.span * excess.sum(axis=0) / (len(excess) + 1))
        personal = self.scores - self.prior.taste.mean
        return np.asarray(self.prior.scores.slope * (self.prior.regression @ personal))

    @property
    def _likes_from(self) -> float:
        """The lowest rating that is a like. Data may mark every like with 1, whatever its scale."""
        return min(self.dataset.ratings.scale.middle, self.dataset.overall_mean)
