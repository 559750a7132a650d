"""The most-uncertain strategy."""

import numpy as np

from sagrs import Array, Context, Indices
from sagrs_plugins.policies.shortlist import Shortlisting, farthest_first, gaps


class MostUncertain(Shortlisting):
    """Evaluates the good candidates whose predictions are the least sure.

    Options:
        shortlist: the share of the candidates, best first, that count as good.
    """

    def pick(self, candidates: Array, count: int, context: Context) -> Indices:
        good = self.shortlisted(candidates, count)
        _, std = context.predict_with_std(good)
        # The first pick has the largest deviation. A pending or picked point will settle its
        # neighbourhood, so a deviation is taken to shrink with the gap to the nearest point.
        to_pool = gaps(good, context.points)
        per_distance = std / np.where(to_pool > 0, to_pool, np.inf)
        tried = np.vstack([context.points, context.pending])
        return farthest_first(good, count, tried, weights=per_distance)
