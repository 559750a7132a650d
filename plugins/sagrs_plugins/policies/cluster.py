"""Cluster-based model management, after Jin and Sendhoff (2004)."""

import warnings

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from sagrs import Array, Context, Indices
from sagrs_plugins.policies.shortlist import Shortlisting


class ClusterRepresentatives(Shortlisting):
    """Groups the good candidates by k-means, and evaluates the most central of each group.

    Options:
        shortlist: the share of the candidates, best first, that count as good.
    """

    def pick(self, candidates: Array, count: int, context: Context) -> Indices:
        good = self.shortlisted(candidates, count)
        # Near-duplicates give fewer groups than asked for, and so centres that coincide.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            groups = KMeans(count, n_init=1, random_state=context.rng.integers(2**32)).fit(good)
        # An assignment gives each centre a representative of its own all the same.
        _, central = linear_sum_assignment(cdist(groups.cluster_centers_, good, "sqeuclidean"))
        return np.sort(central)
