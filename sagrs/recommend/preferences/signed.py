"""The default model: signed weights on top of what other people think of each item."""

import numpy as np

from sagrs.arrays import Array
from sagrs.recommend.data import Catalogue, Ratings
from sagrs.recommend.preferences.attributes import too_few
from sagrs.recommend.preferences.genetic import Settings

_RIDGE = 15.0  # as if this many ratings had shown that each attribute makes no difference
_ITEM_DOUBT = 3.0  # as if this many people had given each item the overall mean
_CLEAR = 1.28  # standard errors: nine chances in ten that the sign is right


def general_ratings(others: Ratings, items: int) -> Array:
    """Each item's mean rating, drawn towards the overall mean where it has few."""
    overall = others.values.mean() if len(others) else 0.0
    excess = np.bincount(others.items, others.values - overall, minlength=items)
    return np.asarray(overall + excess / (np.bincount(others.items, minlength=items) + _ITEM_DOUBT))


class Signed:
    """rating = the item's general rating + the person's offset + weights · attributes.

    The loss is the squared error plus a ridge penalty. A gene of one half is a weight of zero.
    """

    def __init__(self, catalogue: Catalogue, training: Ratings, general: Array) -> None:
        self._scale = training.scale
        seen = catalogue.attributes[training.items]
        residuals = training.values - general[training.items]
        self._attributes, self._centre = catalogue.attributes, seen.mean(axis=0)
        self._baseline = general + residuals.mean()
        self._too_few = too_few(seen, catalogue.flags)
        x, y = seen - self._centre, residuals - residuals.mean()
        # The loss needs only these, so its cost does not grow with the ratings.
        self._gram, self._moments = x.T @ x + _RIDGE * np.eye(x.shape[1]), x.T @ y
        self._count, self._variance = len(y), float(y @ y) / max(len(y) - 1, 1)
        # No weight alone could explain more than all of the residuals.
        self._reach = (np.ptp(seen, axis=0) > 0) * np.sqrt(y @ y / self._gram.diagonal())
        # A wide interval from few parents keeps the population varied until it has converged.
        self.settings = Settings(
            population_size=150,
            generations=min(100 + 2 * len(self._reach), 400),
            confidence=0.99,
            parents=0.03,
            mutation=0.5,
            mutated_genes=1,
        )

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """Weights around zero, about as large as chance alone would make them."""
        return rng.normal(0.5, 0.5 / np.sqrt(self._count), (count, len(self._centre)))

    def repair(self, genes: Array) -> Array:
        return genes

    def loss(self, genes: Array) -> Array:
        weights = self.weights(genes)
        return np.asarray(((weights @ self._gram - 2 * self._moments) * weights).sum(axis=1))

    def weights(self, genes: Array) -> Array:
        return np.asarray((2 * genes - 1) * self._reach + 0.0)

    def predict(self, genes: Array) -> Array:
        taste = (self._attributes - self._centre) @ self.weights(genes)
        return np.asarray(self._baseline + taste).clip(self._scale.low, self._scale.high)

    def verdicts(self, genes: Array) -> list[str]:
        doubt = _CLEAR * np.sqrt(self._variance * np.linalg.inv(self._gram).diagonal())
        weights = self.weights(genes)
        return list(
            np.select(
                [self._too_few, weights > doubt, weights < -doubt],
                ["too few ratings to say", "likes", "dislikes"],
                "no clear effect",
            ).tolist()
        )
