"""Points that need no surrogate: Latin hypercubes, and maximin points between known ones."""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from sagrs.arrays import Array
from sagrs.engine.encoding import Genomes
from sagrs.engine.step import Exhausted, Step

COARSE = 0.1
CANDIDATES = 64
NEIGHBOURS = 500  # gaps are measured to this many of the newest points


def latin_hypercube(step: Step[Any], count: int, centre: Array, width: float) -> Array:
    """Allowed points in a box around `centre`. Coarse grids are spanned whole."""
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


def fill_gaps(step: Step[Any], count: int, taken: Genomes, among: Genomes | None = None) -> Genomes:
    """Up to `count` genomes that are not `taken`, each as far as can be from all before it."""
    encoding, observations = step.encoding, step.observations
    candidates = encoding.sample(CANDIDATES + 2 * count, step.rng) if among is None else among
    candidates = candidates[encoding.new(candidates, taken)]
    if len(candidates) < count and among is None:
        candidates, complete = encoding.unseen(taken, CANDIDATES + 2 * count, step.rng)
        if not len(candidates) and not complete:
            raise Exhausted("no untried setting was found")
    candidates = step.rng.permutation(candidates)[: CANDIDATES + 2 * count]
    if not len(candidates):
        return candidates

    known = np.vstack([observations.genomes[-NEIGHBOURS:], observations.pending[-NEIGHBOURS:]])
    points = encoding.features(candidates)
    gaps, picks = cdist(points, encoding.features(known)).min(axis=1, initial=np.inf), []
    for _ in range(min(count, len(candidates))):
        picks.append(pick := int(gaps.argmax()))
        gaps = np.minimum(gaps, np.linalg.norm(points - points[pick], axis=1))
        gaps[pick] = -1
    return candidates[picks]
