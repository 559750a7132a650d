"""A bounded summary of the whole search: the results that no better one stands close to."""

import numpy as np
from scipy.spatial.distance import cdist

from sagrs.arrays import Array, Indices
from sagrs.engine.evidence import Evidence

MOST_LANDMARKS = 120
MOST_COMPARED = 600
GRAIN = 0.02  # as a root mean square over the unit coordinates


def isolation(evidence: Evidence, rows: Indices) -> tuple[Indices, Array]:
    """The rows, best first and failures last, and each one's distance to the nearest better."""
    rows = np.concatenate([evidence.ranked(rows), rows[np.isnan(evidence.values[rows])]])
    if (spare := len(rows) - MOST_COMPARED) > 0:  # the best, and an even sample of the rest
        half = MOST_COMPARED // 2
        rows = rows[np.r_[:half, np.linspace(half, half * 2 + spare - 1, half).astype(int)]]
    points = evidence.points[rows]
    distances = cdist(points, points) / np.sqrt(points.shape[1])
    return rows, distances.min(axis=1, where=np.tri(len(rows), k=-1, dtype=bool), initial=np.inf)


def landmarks(evidence: Evidence, rows: Indices) -> Indices:
    """Oldest first. A finished descent leaves little more than its best point."""
    rows, distances = isolation(evidence, rows)
    loneliest = np.argsort(-distances, kind="stable")[:MOST_LANDMARKS]
    return np.sort(rows[loneliest[distances[loneliest] > GRAIN]])
