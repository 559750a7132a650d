"""Novelty-based model management."""

import numpy as np

from sagrs import Array, Context, Indices
from sagrs_plugins.policies.shortlist import Shortlisting, farthest_first


class Novelty(Shortlisting):
    """Evaluates the good candidates that lie farthest from everything tried.

    Options:
        shortlist: the share of the candidates, best first, that count as good.
    """

    def pick(self, candidates: Array, count: int, context: Context) -> Indices:
        good = self.shortlisted(candidates, count)
        tried = np.vstack([context.points, context.pending])
        return farthest_first(good, count, tried, weights=np.ones(len(good)))
