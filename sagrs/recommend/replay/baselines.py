"""The usual methods that the recommender has to beat."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import inv

from sagrs.arrays import Array, Indices
from sagrs.recommend.data import Dataset

EASE_ITEMS = 3000  # its matrix is items × items, so it keeps to the most liked
_SHRINKAGE = 10  # ratings' worth of the overall mean in each item's


class BaselineSession:
    """Suggests items by fixed scores, and predicts each item's mean rating.

    `scores` rank the whole catalogue, and `scores_among` the items that the person is known to
    have rated.
    """

    def __init__(self, dataset: Dataset, scores: Array, scores_among: Array, seed: int) -> None:
        self.dataset, self.scores, self._scores_among = dataset, scores.copy(), scores_among
        self._tie_breaks = np.random.default_rng(seed).random(len(scores))  # 0 once used

    def suggest(self, n: int = 1, among: Iterable[str] | None = None) -> list[str]:
        catalogue = self.dataset.catalogue
        rows = np.arange(len(catalogue)) if among is None else catalogue.rows(among)
        scores = self.scores if among is None else self._scores_among
        picks: list[int] = []
        while len(picks) < n and len(rows := rows[self._tie_breaks[rows] > 0]):
            best = rows[scores[rows] == scores[rows].max()]
            picks.append(best[self._tie_breaks[best].argmax()])
            self._tie_breaks[picks[-1]] = 0
        return [catalogue.ids[row] for row in picks]

    def rate(self, item: str, rating: float) -> None:
        self.skip(item)

    def skip(self, item: str) -> None:
        self._tie_breaks[self.dataset.catalogue.row(item)] = 0

    def predict(self, items: Iterable[str]) -> Array:
        rows, dataset = self.dataset.catalogue.rows(items), self.dataset
        return np.where(dataset.counts[rows], dataset.means[rows], dataset.overall_mean)


@dataclass(frozen=True)
class Random:
    """Suggests items in a random order."""

    dataset: Dataset

    def session(self, seed: int) -> BaselineSession:
        ties = np.zeros(len(self.dataset.catalogue))
        return BaselineSession(self.dataset, ties, ties, seed)


class MostLiked:
    """Discovers by the number of hits, ranks by a shrunk mean, and predicts the item's mean."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset, self._hits = dataset, _hits(dataset)
        self._shrunk = dataset.ratings.shrunk_means(len(dataset.catalogue), _SHRINKAGE)

    def session(self, seed: int) -> BaselineSession:
        return BaselineSession(self._dataset, self._hits, self._shrunk, seed)


class Ease:
    """EASE (Steck, 2019): each item's hits regressed on the others'. It learns from hits alone."""

    def __init__(self, dataset: Dataset, penalty: float) -> None:
        ratings, self.dataset, self._hits = dataset.ratings, dataset, _hits(dataset)
        self.rows: Indices = np.argsort(-self._hits, kind="stable")[:EASE_ITEMS]
        liked = ratings.matrix(
            (ratings.values >= ratings.scale.liked).astype(float), len(self._hits)
        )
        liked = liked[:, self.rows]
        inverse = inv((liked.T @ liked).toarray() + penalty * np.eye(len(self.rows)))
        self.weights = np.eye(len(self.rows)) - inverse / inverse.diagonal()  # equation 8

    def session(self, seed: int) -> BaselineSession:
        return _EaseSession(self, 1e-9 * self._hits, seed)  # most liked, until the first hit


class _EaseSession(BaselineSession):
    def __init__(self, ease: Ease, scores: Array, seed: int) -> None:
        super().__init__(ease.dataset, scores, scores, seed)
        self._ease = ease

    def rate(self, item: str, rating: float) -> None:
        super().rate(item, rating)
        if rating >= self.dataset.ratings.scale.liked:
            place = self._ease.rows == self.dataset.catalogue.row(item)
            self.scores[self._ease.rows] += self._ease.weights[place].sum(axis=0)


def _hits(dataset: Dataset) -> Array:
    ratings = dataset.ratings
    liked = ratings.items[ratings.values >= ratings.scale.liked]
    return np.bincount(liked, minlength=len(dataset.catalogue)).astype(float)
