"""Telling new points from known ones, in n log n time."""

import numpy as np

from sagrs.arrays import Array, Indices

_ROUNDING = 4e-15  # what a trip from unit coordinates to settings and back may add


def new_rows(points: Array, known: Array) -> Indices:
    """The indices, in order, of the points that repeat neither a known nor an earlier one."""
    # Along a direction in general position, different points have different shadows.
    direction = 1.5 + np.sin(np.arange(1, points.shape[1] + 1) ** 2) / 2
    shadows = np.concatenate([known @ direction, points @ direction])
    order = shadows.argsort(kind="stable")
    starts = np.diff(shadows[order], prepend=-np.inf) > _ROUNDING * direction.sum()
    firsts = np.minimum.reduceat(order, starts.nonzero()[0]) if len(order) else order
    return np.sort(firsts[firsts >= len(known)]) - len(known)
