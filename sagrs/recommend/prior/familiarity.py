"""Which items people know: the principal components of who has rated what."""

import numpy as np

from sagrs.arrays import Array
from sagrs.recommend.data import Ratings
from sagrs.recommend.prior.factors import Factors

RANK = 64
SHRINKAGE = 1.5  # of the components that may be chance
ATTRIBUTE_SPREAD = 0.1  # of an attribute's effect, in an item's standard deviations
NOISE = 0.01  # added to each item's variance


def learn_familiarity(ratings: Ratings, attributes: Array, scarcity: float) -> Factors:
    """The prior of the chance that a person can rate each item.

    `scarcity` is 1 with no ratings and falls to 0 with many; it widens the attributes' effects.
    """
    items = len(attributes)
    people = np.count_nonzero(np.diff(ratings.starts))
    share = (np.bincount(ratings.items, minlength=items) + 0.5) / (people + 1)
    variance = share * (1 - share)
    learned = np.empty((items, 0))
    if people > 1:
        learned = _components(ratings, items)
    spread = ATTRIBUTE_SPREAD + 0.3 * scarcity
    shared = spread * np.sqrt(variance)[:, None] * np.c_[np.ones(items), attributes]
    unexplained = np.maximum(variance - (learned**2).sum(axis=1), 0)
    return Factors(share, np.c_[learned, shared], unexplained + NOISE)


def _components(ratings: Ratings, items: int) -> Array:
    """Loadings (items, rank), each component shrunk by how much of it may be chance."""
    from sklearn.utils.extmath import randomized_svd

    seen = ratings.matrix(np.ones(len(ratings)), items).astype(np.float32)
    people = seen.shape[0]
    rank = min(RANK, *seen.shape)
    left, singular, right = randomized_svd(seen, rank, n_iter=4, random_state=0)
    # Centring the people's scores, not the matrix, leaves the matrix sparse.
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(left * singular, rowvar=False)))
    variances = np.maximum(variances, 0)
    # By chance alone, a component's variance is about the total over the number of people.
    chance = SHRINKAGE * len(ratings) / people**2
    return np.asarray(right.T @ axes * variances / np.sqrt(variances + chance))
