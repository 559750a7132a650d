"""Points that need no surrogate: Latin hypercubes, and maximin points between known ones."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from sagrs.arrays import Array, Indices
from sagrs.engine.encoding import Genomes
from sagrs.engine.step import Exhausted, Step

COARSE = 0.1  # a grid with longer steps is searched like a choice
# A result this near a better one adds nothing to a model of the whole space.
RESOLUTION = 0.02  # a root mean square over the unit coordinates
CANDIDATES = 64  # from which a gap is filled
NEIGHBOURS = 500  # gaps are measured to this many of the newest points
MIN_TAKEN = 10  # by `farthest_first`, however close they lie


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
    picks = _by_largest_gap(encoding.features(candidates), encoding.features(known))
    return candidates[[row for row, _ in islice(picks, count)]]


def farthest_first(points: Array, taken: list[int], most: int, closest: float) -> Indices:
    """The rows `taken`, and then always the farthest from them, while it is `closest` away."""
    for row, gap in _by_largest_gap(points, points[taken]):
        if len(taken) >= most or gap <= (closest if len(taken) > MIN_TAKEN else 0):
            break
        taken = [*taken, row]
    return np.unique(taken)


def _by_largest_gap(points: Array, known: Array) -> Iterator[tuple[int, float]]:
    """Each row and its distance from the known points and all earlier rows, the largest first."""
    gaps = cdist(points, known).min(axis=1, initial=np.inf)
    for _ in points:
        yield (row := int(gaps.argmax())), float(gaps[row])
        gaps = np.minimum(gaps, cdist(points, points[[row]])[:, 0])
        gaps[row] = -1
