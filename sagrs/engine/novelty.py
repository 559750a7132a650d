"""Telling new points from known ones."""

import numpy as np

from sagrs.arrays import Array, Indices

_ROUNDING = 4e-15  # what a trip from unit coordinates to settings and back may add


def new_rows(points: Array, known: Array) -> Indices:
    """The indices, in order, of the points that repeat neither a known nor an earlier one."""
    # Along a direction in general position, different points have different shadows.
    direction = 1.5 + np.sin(np.arange(1, points.shape[1] + 1) ** 2) / 2
    shadows, rounding = points @ direction, _ROUNDING * direction.sum()
    order = shadows.argsort(kind="stable")
    ordered = shadows[order]
    # Only the points are sorted: in a long run the known ones are many more.
    others = known @ direction
    lows = ordered.searchsorted(others - rounding)
    repeats = lows[np.append(ordered, np.inf)[lows] <= others + rounding]
    starts = np.diff(ordered, prepend=-np.inf) > rounding
    firsts = np.minimum.reduceat(order, starts.nonzero()[0]) if len(order) else order
    return np.sort(np.delete(firsts, np.cumsum(starts)[repeats] - 1))
