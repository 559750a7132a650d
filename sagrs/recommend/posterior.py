"""What is predicted for one person: the prior given their answers, of which old ones fade."""

import logging
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import expit

from sagrs.arrays import Array, Indices
from sagrs.engine.model import Model
from sagrs.plugins.protocols import Surrogate
from sagrs.recommend.data import Dataset
from sagrs.recommend.prior import Prior
from sagrs.recommend.prior.factors import Factors

logger = logging.getLogger(__name__)

_DISLIKE = -0.5  # a thumb down, where a like is 1; data of likes has none to learn it from
_PROBIT = 1.7  # expit(1.7 z) is within 0.01 of the normal distribution function

MAX_RATINGS = 500  # only the latest count
HALF_LIFE = 150  # ratings
CHANGE_ODDS = 1000  # against a change of taste at any one rating
_MIN_SEGMENT = 4  # ratings on either side of a change


@dataclass(frozen=True)
class Posterior:
    """Predictions for a person who gave these answers, each computed when it is first needed."""

    dataset: Dataset
    prior: Prior
    surrogate: Surrogate | None  # learns taste from attributes, in place of the prior's factors
    rows: Indices = field(default_factory=lambda: np.empty(0, np.intp))  # oldest answer first
    ratings: Array = field(default_factory=lambda: np.empty(0))  # NaN for a skip

    def given(self, rows: Indices, ratings: Array) -> "Posterior":
        """The same prior, conditioned on these answers instead."""
        return replace(self, rows=rows, ratings=ratings)

    @cached_property
    def rated(self) -> tuple[Indices, Array]:
        """The rated items and their ratings, oldest first."""
        rated = ~np.isnan(self.ratings)
        return self.rows[rated], self.ratings[rated]

    @property
    def from_likes(self) -> bool:
        """Whether the model of likes ranks the items, in place of the model of ratings."""
        return self.prior.likes is not None and self.surrogate is None

    @cached_property
    def scores(self) -> Array:
        """What ranks the items: normal scores or, from likes, a fit of 1 for the best unrated."""
        if self.prior.likes is None or not self.from_likes:
            return self._normal_scores()
        rows, ratings = self.rated
        values = np.where(ratings >= self._lowest_like, 1.0, _DISLIKE) * _age_weights(len(rows))
        scores = self.prior.likes.given(rows, values)
        return np.asarray(scores / np.delete(scores, rows).max(initial=1e-9))

    def predicted(self, rows: Indices) -> Array:
        """These items' predicted ratings. From likes, their fit is stretched over the scale."""
        if self.from_likes:
            scale = self.dataset.scale
            return np.asarray(scale.low + scale.span * self.scores[rows].clip(0, 1))
        return self.prior.scores.ratings(self.scores[rows])

    @cached_property
    def hit_chances(self) -> Array:
        """For each item, the chance that they know it, times the chance that they like it."""
        known = self.prior.familiarity.given(self.rows, 1.0 - np.isnan(self.ratings))
        known = (known + np.sqrt(known**2 + 1e-4)) / 2  # a linear estimate can fall below zero
        if self.from_likes:
            return np.asarray(known)
        scale = self.dataset.scale
        margins = self.scores - self.prior.scores.of(scale.liked - scale.step / 2)
        return np.asarray(known * expit(_PROBIT * margins / np.sqrt(self.prior.taste.noise)))

    @cached_property
    def attribute_effects(self) -> Array:
        """How far each attribute moves their ratings from other people's, in rating points.

        From likes: how much more of it their likes have than other people's, on the same scale.
        """
        if self.from_likes:
            (rows, ratings), dataset = self.rated, self.dataset
            usual = dataset.counts @ dataset.catalogue.attributes / len(dataset.ratings)
            excess = dataset.catalogue.attributes[rows[ratings >= self._lowest_like]] - usual
            return np.asarray(dataset.scale.span * excess.sum(axis=0) / (len(excess) + 1))
        personal = self.scores - self.prior.taste.mean
        return np.asarray(self.prior.scores.slope * (self.prior.regression @ personal))

    def _normal_scores(self) -> Array:
        """The normal score that they would give each item. Skips play no part."""
        rows, scores = self.rated[0], self.prior.scores.of(self.rated[1])
        weights = _rating_weights(self.prior.taste, rows, scores)
        rows, scores, weights = rows[weights > 0], scores[weights > 0], weights[weights > 0]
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

    @property
    def _lowest_like(self) -> float:
        """The lowest rating that is a like. Data may mark every like with 1, whatever its scale."""
        return min(self.dataset.scale.middle, self.dataset.overall_mean)


def _age_weights(count: int) -> Array:
    """A weight for each of `count` ratings, oldest first, by its age alone."""
    return np.asarray(0.5 ** (np.arange(count)[::-1] / HALF_LIFE))


def _rating_weights(taste: Factors, rows: Indices, scores: Array) -> Array:
    """A weight for each rating, oldest first. It is by age, and 0 before a change of taste."""
    weights = _age_weights(len(rows))
    start = max(len(rows) - MAX_RATINGS, 0)
    while change := _change_point(taste, rows[start:], scores[start:]):
        start += change
    weights[:start] = 0
    return weights


def _change_point(taste: Factors, rows: Indices, scores: Array) -> int:
    """The split at which the ratings are far likelier to be two people's than one's, or 0."""
    if len(rows) < 2 * _MIN_SEGMENT:
        return 0
    # Centred, since listing favourites first and pet hates last is no change of taste.
    loadings = taste.loadings[rows] - taste.loadings[rows].mean(axis=0)
    residuals = scores - taste.mean[rows]
    residuals -= residuals.mean()
    covariance = loadings @ loadings.T + np.diag(taste.noise[rows])
    before = _log_likelihoods(covariance, residuals)
    after = _log_likelihoods(covariance[::-1, ::-1], residuals[::-1])[::-1]
    gains = (before + after - before[-1])[_MIN_SEGMENT:-_MIN_SEGMENT]
    return _MIN_SEGMENT + int(gains.argmax()) if gains.max() > np.log(CHANGE_ODDS) else 0


def _log_likelihoods(covariance: Array, values: Array) -> Array:
    """The log-likelihoods of the first 0, 1, ..., n values, each without its constant term."""
    root = np.linalg.cholesky(covariance)
    whitened = solve_triangular(root, values, lower=True, check_finite=False)
    return np.append(0.0, np.cumsum(-(whitened**2) / 2 - np.log(root.diagonal())))
