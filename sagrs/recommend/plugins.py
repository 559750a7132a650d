"""The surrogate and the policy of a session's optimizer. A point is an item's row, in [0, 1]."""

import numpy as np
from scipy.special import expit

from sagrs.arrays import Array, Indices
from sagrs.plugins.protocols import Context
from sagrs.recommend.posterior import Posterior

DIVERSITY = 0.3  # the share of its score that an item loses when an identical one is on offer
_SHORTLIST = 20  # candidates considered for each pick


class PosteriorSurrogate:
    """Predicts minus the chance that an item is a hit, from the ratings and skips told to it."""

    has_prior = True

    def __init__(self, posterior: Posterior) -> None:
        self._posterior, self._items = posterior, len(posterior.dataset.catalogue)
        scale = posterior.dataset.ratings.scale
        self._skip = scale.span - scale.low
        self.all_known = False  # whether the person can rate whatever is on offer

    def __deepcopy__(self, memo: object) -> "PosteriorSurrogate":
        return self  # it is one session's own already, and holds the whole dataset

    def value(self, rating: float | None) -> float:
        """What to tell the optimizer. Lower is better, and a skip lies beyond every rating."""
        return self._skip if rating is None else -rating

    def fit(self, X: Array, y: Array) -> None:
        ratings = np.where(y == self._skip, np.nan, -y)
        self._posterior = self._posterior.given(_rows(X, self._items), ratings)

    def predict(self, X: Array) -> Array:
        chances = expit(self._posterior.scores) if self.all_known else self._posterior.hit_chances
        return -chances[_rows(X, self._items)]


class DiversePolicy:
    """Picks the best items in turn, each marked down by its similarity to those on offer."""

    def __init__(self, embeddings: Array) -> None:
        self._embeddings = embeddings

    def score(self, candidates: Array, context: Context) -> Array:
        return context.predict(candidates)

    def pick(self, candidates: Array, count: int, context: Context) -> list[int]:
        shortlist = candidates[: _SHORTLIST * count]
        chances = -context.predict(shortlist)
        listed, offered = self._embed(shortlist), self._embed(context.pending[-_SHORTLIST:])
        similarity = (listed @ offered.T).max(axis=1, initial=0)
        picks: list[int] = []
        for _ in range(count):
            scores = chances * (1 - DIVERSITY * similarity)
            scores[picks] = -np.inf
            picks.append(int(scores.argmax()))
            similarity = np.maximum(similarity, listed @ listed[picks[-1]])
        return picks

    def _embed(self, points: Array) -> Array:
        return self._embeddings[_rows(points, len(self._embeddings))]


def _rows(points: Array, items: int) -> Indices:
    return np.rint(points[:, 0] * (items - 1)).astype(np.intp)
