"""A Gaussian prior over one number for each item, of low rank so that nothing is items × items."""

from dataclasses import dataclass

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.recommend.data import Catalogue


@dataclass(frozen=True, eq=False)
class Factors:
    """A person's values are mean + loadings @ z + noise, where z is standard normal."""

    mean: Array  # (items,)
    loadings: Array  # (items, rank)
    noise: Array  # (items,) variances

    def given(self, rows: Indices, values: Array, weights: Array | float = 1.0) -> Array:
        """Every item's expected value for a person who gave these."""
        known = self.loadings[rows]
        weighted = known.T * (weights / self.noise[rows])
        precision = weighted @ known + np.eye(known.shape[1])
        person = np.linalg.solve(precision, weighted @ (values - self.mean[rows]))
        return np.asarray(self.mean + self.loadings @ person)


def attribute_loadings(catalogue: Catalogue) -> Array:
    """Centred attributes, in which two standard deviations of a number count as one flag."""
    attributes = catalogue.attributes
    spread = np.where(catalogue.flags, 1.0, 2 * attributes.std(axis=0))
    return np.asarray((attributes - attributes.mean(axis=0)) / spread)


def unit_rows(loadings: Array) -> Array:
    """The rows scaled to length one, so that their products are cosines. Zero rows stay zero."""
    lengths = np.linalg.norm(loadings, axis=1, keepdims=True)
    return np.asarray(loadings / np.where(lengths > 0, lengths, 1))
