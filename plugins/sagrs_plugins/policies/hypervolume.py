"""Expected hypervolume improvement (Emmerich, Giannakoglou and Naujoks, 2006)."""

import functools
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from sagrs import Array, Context, Indices, InputError

TINY = 1e-300
SAME = 1e-9  # of the values' range
CHANCE_TIE = 0.1  # that the least value is reached once more, though it is no limit


@dataclass
class Hypervolume:
    """Evaluates the candidates that are expected to add the most to what the front dominates.

    With one objective, that is the expected improvement.

    Options:
        boldness: a factor on the predictions' deviations; more of it explores more.
    """

    boldness: float = 1.0
    several_objectives = True
    logarithmic = True

    def __post_init__(self) -> None:
        if not self.boldness > 0:
            raise InputError(f"boldness must be positive, not {self.boldness}")

    def score(self, candidates: Array, context: Context) -> Array:
        """Minus its logarithm.

        The objectives' errors are taken as independent, so a box from l to u that the front leaves
        open adds the product over the objectives of E[(u - Y)⁺] - E[(l - Y)⁺].
        """
        predicted = context.predict_with_std(candidates)
        mean, std = (each.reshape(len(candidates), -1).T[:, None] for each in predicted)
        front, reference = context.front, context.reference
        if front is None or reference is None:
            front, reference = np.empty((0, 1)), np.array([context.best])
        levels, lows, highs = _open_boxes(_key(front), _key(reference))
        floors, firmness = _floors(_key(context.values), len(reference))
        levels = np.c_[levels, np.minimum(floors, levels[:, 0])]

        gains = levels[:, :, None] - mean  # by objective, level and candidate
        spread = np.maximum(self.boldness * std, 1e-12 * np.abs(gains) + TINY)
        u = gains / spread
        shortfalls = gains * ndtr(u) + spread * np.exp(-u * u / 2) / np.sqrt(2 * np.pi)
        shortfalls[:, -1] *= firmness[:, None]  # what the lowest boxes lose under a floor
        volumes = np.ones((len(lows), len(candidates)))
        for own, low, high in zip(shortfalls, lows.T, highs.T, strict=True):
            volumes *= own[high] - own[low]
        return np.asarray(-np.log(np.maximum(volumes.sum(axis=0), TINY)))


def _key(array: Array) -> bytes:
    """A search scores many candidates in one context, whose arrays are thus worked on once."""
    return np.asarray(array, dtype=float).tobytes()


@functools.lru_cache(maxsize=2)
def _floors(values: bytes, objectives: int) -> tuple[Array, Array]:
    """Each objective's least value, and the chance that it can go no lower.

    If values seldom repeat, and the least does, it is a limit such as no cost or no error. A smooth
    model would promise to go below it for ever.
    """
    table = np.sort(np.frombuffer(values).reshape(-1, objectives), axis=0)
    new = np.diff(table, axis=0) > SAME * np.ptp(table, axis=0)
    repeats = (new.cumsum(axis=0) == 0).sum(axis=0)
    seldom = 2 * new.sum(axis=0) > len(new) - repeats
    return table[0], seldom * (1 - CHANCE_TIE ** np.minimum(repeats, 3))


@functools.lru_cache(maxsize=2)
def _open_boxes(front: bytes, reference: bytes) -> tuple[Array, Indices, Indices]:
    """Disjoint boxes that fill what lies below the reference, and that no point dominates.

    Returns each objective's levels in order, and the boxes' low and high corners as indices of
    those, where -1 is below them all. There is one box for each local upper bound (Lacour, Klamroth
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
