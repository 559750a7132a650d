"""Which items people know: the principal components of who has rated what."""

import numpy as np

from sagrs.arrays import Array
from sagrs.recommend.data import Ratings
from sagrs.recommend.prior.factors import Factors

RANK = 64
SHRINKAGE = 3.0
ATTRIBUTE_SPREAD = 0.1
NOISE = 0.03
POWER = 0.15


def learn_familiarity(ratings: Ratings, attributes: Array, trust: float) -> Factors:
    """The chance that a person can rate each item. `trust` runs from 0, with no ratings, to 1."""
    items = len(attributes)
    people = np.count_nonzero(np.diff(ratings.starts))
    share = (np.bincount(ratings.items, minlength=items) + 0.5) / (people + 1)
    variance = share * (1 - share)
    learned = np.empty((items, 0))
    if people > 1:
        learned = _components(ratings, share**POWER)
    spread = ATTRIBUTE_SPREAD + 0.3 * (1 - trust)
    shared = spread * np.sqrt(variance)[:, None] * np.c_[np.ones(items), attributes]
    unexplained = np.maximum(variance - (learned**2).sum(axis=1), 0)
    return Factors(share, np.c_[learned, shared], unexplained + NOISE)


def _components(ratings: Ratings, scales: Array) -> Array:
    """Loadings (items, rank). Dividing by `scales` keeps the best-known items from taking over."""
    from sklearn.utils.extmath import randomized_svd

    seen = ratings.matrix(1 / scales[ratings.items], len(scales)).astype(np.float32)
    people = seen.shape[0]
    rank = min(RANK, *seen.shape)
    left, singular, right = randomized_svd(seen, rank, n_iter=4, random_state=0)
    # Centring the people's scores, not the matrix, leaves the matrix sparse.
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(left * singular, rowvar=False)))
    variances = np.maximum(variances, 0)
    # By chance alone, a component's variance is about the total over the number of people.
    chance = SHRINKAGE * float(seen.data @ seen.data) / people**2
    return np.asarray(scales[:, None] * (right.T @ axes) * variances / np.sqrt(variances + chance))
