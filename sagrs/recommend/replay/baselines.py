"""The usual methods that the recommender has to beat."""

from collections.abc import Iterable

import numpy as np
from scipy.linalg import inv

from sagrs.arrays import Array
from sagrs.recommend.data import Dataset

EASE_ITEMS = 3000  # its matrix is items × items, so it keeps to the most liked
_SHRINKAGE = 10  # ratings' worth of the overall mean in each item's


class Baseline:
    """Suggests items in a random order, and predicts each item's mean rating.

    A subclass sets `scores`, which rank the whole catalogue, and `scores_among`, which rank the
    items that the person is known to have rated.
    """

    def __init__(self, dataset: Dataset) -> None:
        self.dataset, ratings, items = dataset, dataset.ratings, len(dataset.catalogue)
        self.scores = self.scores_among = np.zeros(items)
        self.is_hit = ratings.values >= ratings.scale.liked
        self.hits = np.bincount(ratings.items[self.is_hit], minlength=items).astype(float)

    def session(self, seed: int) -> "BaselineSession":
        return BaselineSession(self, seed)

    def learn(self, scores: Array, row: int) -> None:
        """Update a person's scores, now that the item in this row was a hit."""


class MostLiked(Baseline):
    """Discovers by the number of hits, and ranks by a shrunk mean."""

    def __init__(self, dataset: Dataset) -> None:
        super().__init__(dataset)
        self.scores = self.hits
        self.scores_among = dataset.ratings.shrunk_means(len(self.hits), _SHRINKAGE)


class Ease(Baseline):
    """EASE (Steck, 2019): each item's hits regressed on the others'. It learns from hits alone."""

    def __init__(self, dataset: Dataset, penalty: float) -> None:
        super().__init__(dataset)
        self.scores = 1e-9 * self.hits  # most liked, until the first hit
        self.rows = np.argsort(-self.hits, kind="stable")[:EASE_ITEMS]
        liked = dataset.ratings.matrix(self.is_hit.astype(float), len(self.hits))[:, self.rows]
        inverse = inv((liked.T @ liked).toarray() + penalty * np.eye(len(self.rows)))
        self.weights = np.eye(len(self.rows)) - inverse / inverse.diagonal()  # equation 8

    def learn(self, scores: Array, row: int) -> None:
        scores[self.rows] += self.weights[self.rows == row].sum(axis=0)


class BaselineSession:
    """One person's session with a baseline. It has the methods of a Session that a replay uses."""

    def __init__(self, method: Baseline, seed: int) -> None:
        self._method, self._dataset, self._scores = method, method.dataset, method.scores.copy()
        self._tie_breaks = np.random.default_rng(seed).random(len(self._scores))  # 0 once used

    def suggest(self, n: int = 1, among: Iterable[str] | None = None) -> list[str]:
        catalogue = self._dataset.catalogue
        rows = np.arange(len(catalogue)) if among is None else catalogue.rows(among)
        scores = self._scores if among is None else self._method.scores_among
        picks: list[int] = []
        while len(picks) < n and len(rows := rows[self._tie_breaks[rows] > 0]):
            best = rows[scores[rows] == scores[rows].max()]
            picks.append(best[self._tie_breaks[best].argmax()])
            self._tie_breaks[picks[-1]] = 0
        return catalogue.ids_at(picks)

    def rate(self, item: str, rating: float) -> None:
        self.skip(item)
        if rating >= self._dataset.scale.liked:
            self._method.learn(self._scores, self._dataset.catalogue.row(item))

    def skip(self, item: str) -> None:
        self._tie_breaks[self._dataset.catalogue.row(item)] = 0

    def predict(self, items: Iterable[str]) -> Array:
        rows, dataset = self._dataset.catalogue.rows(items), self._dataset
        return np.where(dataset.counts[rows], dataset.means[rows], dataset.overall_mean)
