"""The recommender's parts of the ask/tell cycle. A point is an item's row, scaled to [0, 1]."""

import numpy as np
from scipy.special import expit

from sagrs.arrays import Array, Indices
from sagrs.plugins.protocols import Context
from sagrs.recommend.person import Person

_SHORTLIST = 20  # candidates weighed for each pick


class PersonSurrogate:
    """Predicts how promising each item is, from the ratings and skips told to the optimizer."""

    has_prior = True

    def __init__(self, newcomer: Person) -> None:
        self._person, self._items = newcomer, len(newcomer.dataset.catalogue)
        scale = newcomer.dataset.ratings.scale
        self._unseen = scale.span - scale.low
        self.all_known = False  # whether the person can rate whatever is on offer

    def __deepcopy__(self, memo: object) -> "PersonSurrogate":
        return self  # it is one session's own already, and holds the whole dataset

    def value(self, rating: float | None) -> float:
        """What to tell the optimizer. Lower is better, and a skip lies beyond every rating."""
        return self._unseen if rating is None else -rating

    def fit(self, X: Array, y: Array) -> None:
        ratings = np.where(y == self._unseen, np.nan, -y)
        self._person = self._person.after(_rows(X, self._items), ratings)

    def predict(self, X: Array) -> Array:
        promise = expit(self._person.merits) if self.all_known else self._person.hit_chances
        return -promise[_rows(X, self._items)]


class BestWithVariety:
    """The most promising items, each marked down for resembling one already on offer."""

    def __init__(self, directions: Array, variety: float) -> None:
        self._directions, self._variety = directions, variety

    def score(self, candidates: Array, context: Context) -> Array:
        return context.predict(candidates)

    def pick(self, candidates: Array, count: int, context: Context) -> list[int]:
        shortlist = candidates[: _SHORTLIST * count]
        promise = -context.predict(shortlist)
        looks, offered = self._looks(shortlist), self._looks(context.pending[-_SHORTLIST:])
        likeness = (looks @ offered.T).max(axis=1, initial=0)
        picks: list[int] = []
        for _ in range(count):
            worth = promise * (1 - self._variety * likeness)
            worth[picks] = -np.inf
            picks.append(int(worth.argmax()))
            likeness = np.maximum(likeness, looks @ looks[picks[-1]])
        return picks

    def _looks(self, points: Array) -> Array:
        return self._directions[_rows(points, len(self._directions))]


def _rows(points: Array, items: int) -> Indices:
    return np.rint(points[:, 0] * (items - 1)).astype(np.intp)
