"""Points that need no surrogate: designs, and filling the gaps between known points."""

import numpy as np
from scipy.spatial.distance import cdist

from sagrs.arrays import Array
from sagrs.engine.evidence import Step
from sagrs.engine.novelty import new_rows
from sagrs.space.space import MOST_ENUMERATED

COARSE = 0.1
CANDIDATES = 64
NEIGHBOURS = 500  # gaps are measured to this many of the newest points


def design(step: Step, count: int, centre: Array, width: float) -> Array:
    """A Latin hypercube of allowed points around `centre`. Coarse grids are spanned whole."""
    space, rng = step.space, step.rng
    if count <= 0:
        return np.empty((0, space.dim))
    # Written out, because importing scipy.stats takes longer than most short runs.
    strata = rng.permuted(np.tile(np.arange(count)[:, None], space.dim), axis=0)
    cube = (strata + rng.random(strata.shape)) / count
    points = space.snap(np.where(space.steps > COARSE, cube, centre + width * (cube - 0.5)))
    points = points[space.allows(points)]
    missing = count - len(points)
    return np.vstack([points, space.sample(missing, rng)]) if missing else points


def fill_gaps(step: Step, count: int, taken: Array, among: Array | None = None) -> Array:
    """Up to `count` points that are not `taken`, each as far as can be from all before it."""
    space, evidence = step.space, step.evidence
    candidates = space.sample(CANDIDATES + 2 * count, step.rng) if among is None else among
    candidates = candidates[new_rows(candidates, taken)]
    listable = among is None and 0 < (space.combinations or 0) <= MOST_ENUMERATED
    if len(candidates) < count and listable:
        candidates = space.enumerate()[new_rows(space.enumerate(), taken)]
    candidates = step.rng.permutation(candidates)[: CANDIDATES + 2 * count]

    neighbours = np.vstack([evidence.points[-NEIGHBOURS:], evidence.pending[-NEIGHBOURS:]])
    gaps, picks = cdist(candidates, neighbours).min(axis=1, initial=np.inf), []
    for _ in range(min(count, len(candidates))):
        picks.append(pick := int(gaps.argmax()))
        gaps = np.minimum(gaps, np.linalg.norm(candidates - candidates[pick], axis=1))
        gaps[pick] = -1
    return candidates[picks]
