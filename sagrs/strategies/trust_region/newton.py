"""Newton steps on any smooth function, from finite differences taken in one call."""

import functools
from collections.abc import Callable

import numpy as np

from sagrs.arrays import Array, Indices

Score = Callable[[Array], Array]

MOST_MIXED = 24  # dimensions; past them the metric has to stand in for the mixed derivatives
DAMPINGS = np.r_[0, np.geomspace(0.03, 100, 7)]  # times the slope, for ever shorter steps


def local_shape(score: Score, start: Array, width: float) -> tuple[Array, Array, Array]:
    """The slope, and the Hessian's eigenvalues and axes, per `width` and up to a common factor."""
    dim = len(start)
    stencil, i, j = _stencil(dim)
    values = score(start + width * stencil)
    rises = values[1:] - values[0] if np.isfinite(values).all() else np.zeros(len(values) - 1)
    rises /= np.abs(rises).max() or 1
    up, down, mixed = rises[:dim], rises[dim : 2 * dim], rises[2 * dim :]
    hessian = np.diag(up + down)
    hessian[i, j] = mixed - up[i] - up[j]
    return (up - down) / 2, *np.linalg.eigh(hessian, "U")


def newton_steps(score: Score, start: Array, width: float) -> Array:
    """A few points on the way from `start` down `score`, the full Newton step first."""
    slope, curvatures, axes = local_shape(score, start, width)
    # Curvature counts by its size, so that the step leads downhill from a saddle too.
    dampings = DAMPINGS[:, None] * width * np.linalg.norm(slope) + 1e-12
    steps = -width * (slope @ axes / (np.abs(curvatures) + dampings)) @ axes.T
    return np.asarray(start + np.concatenate([steps, steps[:1] / 2, steps[:1] * 2]))


@functools.cache
def _stencil(dim: int) -> tuple[Array, Indices, Indices]:
    axes = np.eye(dim)
    i, j = np.triu_indices(dim if dim <= MOST_MIXED else 0, 1)
    return np.vstack([np.zeros(dim), axes, -axes, axes[i] + axes[j]]), i, j
