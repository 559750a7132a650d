"""Moves along grids, which a small region would never reach."""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from sagrs.arrays import Array
from sagrs.engine.step import Step
from sagrs.strategies.trust_region.ellipsoid import Ellipsoid

MOST_NEIGHBOURS = 60
JOINT_MOVES = 40  # pairs of single moves, drawn at random
SAME = 0.03  # in every real coordinate: a move that lands this near a result has been tried
RECENT = 300


def with_grid_moves(step: Step[Any], region: Ellipsoid, candidates: Array) -> Array:
    """Add the centre's neighbours, and drop any move that all but repeats an earlier one."""
    steps, rng, centre = step.space.steps, step.rng, region.centre
    gridded = np.zeros(len(steps), dtype=bool)
    gridded[region.free] = steps[region.free] > 0
    if not gridded.any():
        return candidates
    singles = np.diag(steps)[gridded]
    singles = rng.permutation(np.vstack([singles, -singles]))[:MOST_NEIGHBOURS]
    joint = singles[rng.integers(len(singles), size=(2, JOINT_MOVES))].sum(axis=0)
    candidates = np.vstack([candidates, step.space.snap(centre + np.vstack([singles, joint]))])

    units = np.where(steps > 0, steps / 2, SAME)
    known = np.vstack([step.observations.genomes[-RECENT:], step.observations.pending])
    tried = cdist(candidates / units, known / units, "chebyshev").min(axis=1) < 1
    moved = (np.abs(candidates - centre) > units)[:, gridded].any(axis=1)
    return candidates[np.flatnonzero(~(tried & moved))]
