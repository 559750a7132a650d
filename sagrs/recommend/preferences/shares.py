"""The paper's model: a rating is a weighted mean of the item's attributes (its equation 2)."""

import numpy as np

from sagrs.arrays import Array
from sagrs.recommend.data import Catalogue, Ratings
from sagrs.recommend.preferences.genetic import Settings

_CELLS_AT_ONCE = 1_000_000


class Shares:
    """Weights that are at least 0 and sum to 1. Its ratings run from 0 to 1."""

    settings = Settings()

    def __init__(self, catalogue: Catalogue, training: Ratings) -> None:
        self._attributes = catalogue.attributes
        self._scale = training.scale
        self._x = catalogue.attributes[training.items]
        self._y = (training.values - self._scale.low) / self._scale.span

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return rng.dirichlet(np.ones(self._x.shape[1]), count)

    def repair(self, genes: Array) -> Array:
        genes = np.where(genes.any(axis=1, keepdims=True), genes, 1.0)
        return np.asarray(genes / genes.sum(axis=1, keepdims=True))

    def loss(self, genes: Array) -> Array:
        """The training MAE (equation 1)."""
        blocks = np.array_split(genes, 1 + len(genes) * len(self._y) // _CELLS_AT_ONCE)
        return np.concatenate([abs(block @ self._x.T - self._y).mean(axis=1) for block in blocks])

    def weights(self, genes: Array) -> Array:
        return genes

    def predict(self, genes: Array) -> Array:
        """Every item's rating, on the data's scale."""
        return self._scale.low + self._scale.span * (self._attributes @ genes)

    def verdicts(self, genes: Array) -> list[str]:
        """Essential from twice an even share or a half, and dispensable below half an even one."""
        even = 1 / len(genes)
        limits = [even / 2, min(2 * even, 0.5)]
        return [("dispensable", "minor", "essential")[rank] for rank in np.digitize(genes, limits)]

    def optimum(self) -> Array:
        """The exact minimum of the loss, through the dual linear program.

        That has one constraint for each attribute, however many ratings there are:
        maximise y·u − t where Xᵀu <= t and |u| <= 1. Its multipliers are the weights.
        """
        from scipy.optimize import linprog

        count, width = self._x.shape
        dual = linprog(
            np.append(-self._y, 1.0),
            A_ub=np.column_stack([self._x.T, -np.ones(width)]),
            b_ub=np.zeros(width),
            bounds=[(-1, 1)] * count + [(None, None)],
        )
        return np.abs(dual.ineqlin.marginals)
