"""The people most like a newcomer, judged by the newcomer's first ratings."""

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.recommend.data import Ratings


def most_similar(ratings: Ratings, user: int, first: int) -> Indices:
    """The other users who rated any of this user's first items, as positions, most similar first.

    They go by how many of those items they rated, then by Pearson correlation on them (0 where it
    is undefined), then by mean absolute difference, then by their order in the data.
    """
    known = ratings.by(user).where(slice(first))
    shared = ratings.where(np.isin(ratings.items, known.items) & (ratings.users != user))
    order = known.items.argsort()
    mine = known.values[order[known.items.searchsorted(shared.items, sorter=order)]]
    others, whose, counts = np.unique(shared.users, return_inverse=True, return_counts=True)

    def mean(values: Array) -> Array:
        return np.asarray(np.bincount(whose, values) / counts)

    x, y = mine - mean(mine)[whose], shared.values - mean(shared.values)[whose]
    spread = np.sqrt(mean(x * x) * mean(y * y))
    pearson = np.divide(mean(x * y), spread, out=np.zeros(len(others)), where=spread > 1e-12)
    distance = mean(abs(mine - shared.values))
    # Rounding makes ties of what differs only by arithmetic.
    return others[np.lexsort((distance.round(9), -pearson.round(9), -counts))].astype(np.intp)
