"""Expected hypervolume improvement (Emmerich, Giannakoglou and Naujoks, 2006)."""

import functools
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from sagrs import Array, Context, Indices, InputError

TINY = 1e-300
FLOOR = 1


@dataclass
class Hypervolume:
    """Evaluates the candidates that are expected to add the most to what the front dominates.

    With one objective, that is the expected improvement.

    Options:
        boldness: a factor on the predictions' deviations; more of it explores more.
    """

    boldness: float = 0.5
    several_objectives = True

    def __post_init__(self) -> None:
        if not self.boldness > 0:
            raise InputError(f"boldness must be positive, not {self.boldness}")

    def score(self, candidates: Array, context: Context) -> Array:
        """Minus its logarithm.

        The objectives' errors are taken as independent, so a box from l to u that the front leaves
        open adds the product over the objectives of E[(u - Y)⁺] - E[(l - Y)⁺].
        """
        mean, std = (
            each.reshape(len(candidates), -1) for each in context.predict_with_std(candidates)
        )
        if context.front is None or context.reference is None:
            front, reference = np.empty((0, 1)), np.array([context.best])
        else:
            front, reference = context.front, context.reference
        levels, lows, highs = _open_boxes(front.tobytes(), reference.tobytes())
        values = context.values.reshape(-1, len(reference))
        floor = values.min(axis=0)
        ties = (values <= floor + 1e-9 * np.ptp(values, axis=0)).sum(axis=0)
        trust = FLOOR * (1 - 0.1 ** np.minimum(ties - 1, 3)) * (ties < len(values))
        levels = np.c_[levels, np.minimum(floor, levels[:, 0])]
        gains = levels[:, :, None] - mean.T[:, None]  # by objective, level and candidate
        spread = np.maximum(self.boldness * std.T[:, None], 1e-12 * np.abs(gains) + TINY)
        u = gains / spread
        shortfalls = gains * ndtr(u) + spread * np.exp(-u * u / 2) / np.sqrt(2 * np.pi)
        shortfalls[:, -1] *= trust[:, None]
        volumes = np.ones((len(lows), len(candidates)))
        for own, low, high in zip(shortfalls, lows.T, highs.T, strict=True):
            volumes *= own[high] - own[low]
        return np.asarray(-np.log(np.maximum(volumes.sum(axis=0), TINY)))


@functools.lru_cache(maxsize=2)
def _open_boxes(front: bytes, reference: bytes) -> tuple[Array, Indices, Indices]:
    """Disjoint boxes that fill what lies below the reference, and that no point dominates.

    Returns each objective's levels in order, and the boxes' low and high corners as indices of
    those, where -1 is minus infinity. There is one box for each local upper bound (Lacour, Klamroth
    and Fonseca, 2017), which is found from the k points that define it, one for each objective.
    """
    top = np.frombuffer(reference)
    points = np.frombuffer(front).reshape(-1, len(top))
    points = points[(points < top).all(axis=1)]
    points = points[np.lexsort(points.T)]  # so that ties never lift a point over one it dominates
    own = np.eye(len(top), dtype=bool)
    defining = np.where(own, len(points), -1).astype(np.int32)[None]
    for point in points.argsort(axis=0, kind="stable").argsort(axis=0):
        cut = (point < defining.diagonal(axis1=1, axis2=2)).all(axis=1)
        old = defining[cut]
        bounds, objectives = (point > np.where(own, -1, old).max(axis=1)).nonzero()
        new = old[bounds]
        new[np.arange(len(new)), objectives] = point
        defining = np.concatenate([defining[~cut], new])
    lows = np.where(np.triu(~own), defining, -1).max(axis=1)
    highs = defining.diagonal(axis1=1, axis2=2)
    levels = np.vstack([np.sort(points, axis=0), top]).T
    return levels, lows.astype(np.intp), highs.astype(np.intp)
