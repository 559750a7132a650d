"""What one person's answers say about every item."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from sagrs.arrays import Array, Indices
from sagrs.engine.fitting import fit
from sagrs.plugins.protocols import Surrogate
from sagrs.recommend.data import Dataset
from sagrs.recommend.prior import Prior, relevance

logger = logging.getLogger(__name__)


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
    def evidence(self) -> tuple[Indices, Array, Array]:
        """The rated items that still count, with their normal scores and their weights."""
        rated = ~np.isnan(self.ratings)
        rows, scores = self.rows[rated], self.prior.scores.of(self.ratings[rated])
        weights = relevance(self.prior.taste, rows, scores)
        return rows[weights > 0], scores[weights > 0], weights[weights > 0]

    @cached_property
    def scores(self) -> Array:
        """The normal score that they would give each item. Skips play no part."""
        rows, scores, weights = self.evidence
        if self.surrogate is not None and len(rows) > 1:
            general, attributes = self.prior.taste.mean, self.dataset.catalogue.attributes
            try:
                model = fit(self.surrogate, attributes[rows], scores - general[rows])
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
        scale = self.dataset.ratings.scale
        margins = self.scores - self.prior.scores.of(scale.liked - scale.step / 2)
        return np.asarray(known * expit(1.7 * margins / np.sqrt(self.prior.taste.noise)))

    @cached_property
    def leanings(self) -> Array:
        """How far each attribute moves their ratings from other people's, in rating units."""
        personal = self.scores - self.prior.taste.mean
        return np.asarray(self.prior.scores.slope * (self.prior.regression @ personal))
