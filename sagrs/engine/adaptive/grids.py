"""Moves along grids and between choices, which a small region would never reach."""

import numpy as np
from scipy.spatial.distance import cdist

from sagrs.arrays import Array
from sagrs.engine.evidence import Step

MOST_NEIGHBOURS = 60
JOINT_MOVES = 40  # pairs of single moves, drawn at random
SAME = 0.03  # in every real coordinate: a move that lands this near a result has been tried
RECENT = 300


def with_grid_moves(step: Step, centre: Array, candidates: Array) -> Array:
    """Add the centre's neighbours, and drop any move that all but repeats an earlier one."""
    steps, rng = step.space.steps, step.rng
    gridded = steps > 0
    singles = np.diag(steps)[gridded]
    singles = rng.permutation(np.vstack([singles, -singles]))[:MOST_NEIGHBOURS]
    joint = singles[rng.integers(len(singles), size=(2, JOINT_MOVES))].sum(axis=0)
    loosened = np.where(steps == 1, 0.25 + centre / 2, centre)  # so a raised one-hot entry wins
    moves = step.space.snap(loosened + np.vstack([singles, joint]))
    candidates = np.vstack([candidates, moves])

    units = np.where(gridded, steps / 2, SAME)
    known = np.vstack([step.evidence.points[-RECENT:], step.evidence.pending])
    tried = cdist(candidates / units, known / units, "chebyshev").min(axis=1) < 1
    moved = (np.abs(candidates - centre) > units)[:, gridded].any(axis=1)
    return candidates[np.flatnonzero(~(tried & moved))]
