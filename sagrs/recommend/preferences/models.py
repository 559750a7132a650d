"""The two models whose weights the GA fits: signed weights, and the paper's shares.

`sample`, `repair` and `loss` take or give genes as rows, one for each individual.
"""

import numpy as np

from sagrs.arrays import Array
from sagrs.recommend.data import Catalogue, Ratings
from sagrs.recommend.preferences.genetic import Settings
from sagrs.recommend.taste_profile import too_few

_RIDGE = 15.0  # as if this many ratings had shown that each attribute makes no difference
_SHRINKAGE = 3.0  # as if this many people had given each item the overall mean
_MIN_Z = 1.28  # standard errors: nine chances in ten that the sign is right

_BLOCK_CELLS = 1_000_000  # predictions at a time, which bounds the memory


class SignedModel:
    """rating = the item's general rating + the person's offset + weights · attributes.

    The general rating is the shrunk mean of `others`. The loss is the squared error plus a ridge
    penalty. A gene of one half is a weight of zero.
    """

    def __init__(self, catalogue: Catalogue, training: Ratings, others: Ratings) -> None:
        general = others.shrunk_means(len(catalogue), _SHRINKAGE)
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
        self._limits = (np.ptp(seen, axis=0) > 0) * np.sqrt(y @ y / self._gram.diagonal())
        # A wide interval from few parents keeps the population varied until it has converged.
        self.settings = Settings(
            population_size=150,
            generations=min(100 + 2 * len(self._limits), 400),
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
        return np.asarray((2 * genes - 1) * self._limits + 0.0)  # adding 0 turns -0 into 0

    def predict(self, genes: Array) -> Array:
        taste = (self._attributes - self._centre) @ self.weights(genes)
        return np.asarray(self._baseline + taste).clip(self._scale.low, self._scale.high)

    def verdicts(self, genes: Array) -> list[str]:
        """A weight is a like or a dislike where it lies clear of zero by its standard error."""
        margins = _MIN_Z * np.sqrt(self._variance * np.linalg.inv(self._gram).diagonal())
        weights = self.weights(genes)
        return list(
            np.select(
                [self._too_few, weights > margins, weights < -margins],
                ["too few ratings to say", "likes", "dislikes"],
                "no clear effect",
            ).tolist()
        )


class ShareModel:
    """The paper's model: a rating is a weighted mean of the item's attributes (its equation 2).

    The weights are at least 0 and sum to 1, and ratings run from 0 to 1.
    """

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
        blocks = np.array_split(genes, 1 + len(genes) * len(self._y) // _BLOCK_CELLS)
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


Model = SignedModel | ShareModel
