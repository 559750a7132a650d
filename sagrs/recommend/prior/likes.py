"""What else a person would like, where the data holds nothing but likes.

This is EASE (Steck, 2019) at low rank: each item's likes are regressed on all the other items',
with the Gram matrix replaced by its leading components and a few more for the attributes.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.recommend.data import Ratings

RANK = 256
WEIGHTING = 0.25  # an item counts as its number of likes to minus this power
DISCOUNT = 0.16  # and its score likewise, since the penalty favours what everyone likes
ATTRIBUTE_WEIGHT = 2.0
PENALTY = 3.0  # for a person with 30 likes, in units of the variance of a minor component
PENALTY_DECAY = 0.65  # the shorter a history, the less it means that an item is not in it
_MINOR = 20  # the rank of the minor component that is the penalty's unit


@dataclass(frozen=True, eq=False)
class Likes:
    """The low-rank model of which items are liked by the same people."""

    counts: Array  # (items,) of likes, and a few more so that none is 0
    loadings: Array  # (items, rank), with orthogonal columns

    def given(self, rows: Indices, values: Array) -> Array:
        """A score for each item; `values` are 1 for a like, and less for an old one."""
        weights = self.counts**-WEIGHTING
        penalty = PENALTY * (max(np.abs(values).sum(), 1) / 30) ** -PENALTY_DECAY
        gains = (1 / (self._variances + penalty)).astype(np.float32)
        person = ((values * weights[rows]) @ self.loadings[rows]).astype(np.float32)
        # Dividing by one less the leverage leaves each item out of its own regression.
        leverage = np.einsum("ij,ij,j->i", self.loadings, self.loadings, gains)
        scores = self.loadings @ (gains * person) / (1 - leverage) / weights
        return np.asarray(scores * self.counts**-DISCOUNT + 1e-6 * self.counts / self.counts.max())

    @cached_property
    def _variances(self) -> Array:
        return np.asarray(np.einsum("ij,ij->j", self.loadings, self.loadings), dtype=float)


def learn_likes(ratings: Ratings, attributes: Array) -> Likes:
    """The model of these likes. `attributes` are centred, and cover items that few have liked."""
    from sklearn.utils.extmath import randomized_svd

    counts = np.bincount(ratings.items, minlength=len(attributes)).astype(float) + 3
    weights = counts**-WEIGHTING
    liked = ratings.matrix(weights[ratings.items], len(counts)).astype(np.float32)
    _, singular, right = randomized_svd(liked, min(RANK, *liked.shape), n_iter=4, random_state=0)
    mean_singular = np.linalg.norm(liked.data) / min(liked.shape) ** 0.5  # their root mean square
    unit = max([*singular[_MINOR : _MINOR + 1], mean_singular])
    spread = np.sqrt(counts - 2.5) * weights
    spread *= ATTRIBUTE_WEIGHT / np.linalg.norm(spread)
    loadings = np.c_[right.T * singular / unit, spread[:, None] * attributes]
    axes = np.linalg.eigh(loadings.T @ loadings)[1]
    return Likes(counts, (loadings @ axes).astype(np.float32))
