"""What the policies that pick among evolved candidates have in common."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from sagrs import Array, Indices, InputError
from sagrs_plugins.policies.best import Best


@dataclass
class Shortlisting(Best):
    """Evolves on the predicted value, and then picks among the best candidates."""

    shortlist: float = 0.5

    def __post_init__(self) -> None:
        if not 0 < self.shortlist <= 1:
            raise InputError(f"shortlist must be above 0 and at most 1, not {self.shortlist}")

    def shortlisted(self, candidates: Array, count: int) -> Array:
        return candidates[: max(count, math.ceil(self.shortlist * len(candidates)))]


def gaps(candidates: Array, known: Array) -> Array:
    """Each candidate's distance from the nearest known point."""
    nearest: Array = cdist(candidates, known).min(axis=1, initial=np.inf)
    return nearest


def farthest_first(candidates: Array, count: int, known: Array, weights: Array) -> Indices:
    """Take the candidate with the largest weighted gap, count it as known, and repeat."""
    room = gaps(candidates, known)
    left, picked = list(range(len(candidates))), []
    for _ in range(count):
        picked.append(left.pop(np.argmax(weights[left] * room[left])))
        room = np.minimum(room, gaps(candidates, candidates[picked[-1:]]))
    return np.array(picked, dtype=np.intp)
