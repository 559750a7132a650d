"""The nearest of many fixed points, in time that is linear in their number."""

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Array, Indices

BATCH = 2**22  # distances held at once


class Nearest:
    """Called with queries, it gives the index of the nearest of `points` to each.

    A query that is one of the points is found by its hash, and any other by a matrix product.
    A k-d tree is slower than either once there are more than about ten coordinates.
    """

    def __init__(self, points: Array):
        self._points, self._norms = points, np.einsum("nd,nd->n", points, points)
        rng = np.random.default_rng(0)
        self._factors = rng.integers(2**63, size=points.shape[1], dtype=np.uint64) * 2 + 1
        hashes = self._hash(points)
        self._order = hashes.argsort()
        self._hashes = hashes[self._order]

    def _hash(self, points: Array) -> NDArray[np.uint64]:
        bits = (points + 0.0).view(np.uint64)
        return np.asarray((bits ^ (bits >> 32)) @ self._factors)  # 0 and 1 differ in high bits only

    def __call__(self, queries: Array) -> Indices:
        places = np.searchsorted(self._hashes, self._hash(queries))
        found = self._order[np.minimum(places, len(self._order) - 1)]
        others = np.flatnonzero((self._points[found] != queries).any(axis=1))
        batch = max(BATCH // len(self._points), 16)
        for start in range(0, len(others), batch):
            rows = others[start : start + batch]
            closeness = queries[rows] @ self._points.T
            closeness -= self._norms / 2
            found[rows] = closeness.argmax(axis=1)
        return found
