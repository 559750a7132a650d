"""Values that say nothing of an output's shape: penalties and outliers."""

import numpy as np

from sagrs.arrays import Array, Indices, Mask

LARGEST = 1e100  # models cut values here, so that their squares do not overflow
PENALTY_FACTOR = 1e6  # a penalty is at least this large, and this many times any other value
ROUND_PENALTY_FACTOR = 1e3  # or, if it is one round number such as 9999, nearly this
OUTLIER_GAP = 4  # an outlier is this many times the range of all the other values away from them
MAX_OUTLIERS, OUTLIER_SHARE = 2, 0.01  # more far values than both are a part of the function
MIN_OTHERS = 10  # with fewer other values, their range says too little
NEARBY = 0.1  # in unit coordinates


def penalties(values: Array, maximize: bool) -> Mask:
    """Which values are penalties: huge ones that an objective returns in place of a result."""
    losses = -values if maximize else values
    levels = np.unique(losses[np.isfinite(losses)])
    sizes = np.maximum(np.maximum.accumulate(np.abs(levels)), 1)[:-1]  # of all that lies below
    jumps = levels[1:] / PENALTY_FACTOR >= sizes
    jumps[: len(levels) // 4 - (len(levels) >= 4)] = False  # gaps among the best are progress
    if len(levels) > 3 and _is_round(worst := levels[-1]):
        jumps[-1] |= worst / (ROUND_PENALTY_FACTOR - 1) >= sizes[-1]
    return losses >= levels[1:][jumps][0] if jumps.any() else np.zeros(len(values), dtype=bool)


def penalised_rows(losses: Array) -> Mask:
    """Which rows of (n, k) losses have a penalty in any column."""
    penalised = np.zeros(len(losses), dtype=bool)
    for column in losses.T:
        if (column >= ROUND_PENALTY_FACTOR - 1).any():  # most runs end here, with no sorting
            penalised |= penalties(column, maximize=False)
    return penalised


def _is_round(value: float) -> bool:
    return any(float(f"{near:.0e}") == near for near in (value, value + 1))


def outliers(losses: Array, points: Array, cells: Indices) -> Mask:
    """Which losses are outliers: a few that are far worse than all the rest, yet lie among them.

    A point well outside the range of the others, such as the only trial of an option, may be truly
    that bad, and so is no outlier. Results count by their `cells`, because a search crowds its
    best ones together, and beside those every other result would look like an outlier.
    """
    levels = np.unique(losses)
    for level in levels[2:][np.diff(levels)[1:] / OUTLIER_GAP > levels[1:-1] - levels[0]]:
        far: Mask = losses >= level
        count, others = len(set(cells[far])), len(set(cells[~far]))
        if others >= MIN_OTHERS and count <= max(MAX_OUTLIERS, OUTLIER_SHARE * others):
            low, high = points[~far].min(axis=0) - NEARBY, points[~far].max(axis=0) + NEARBY
            if ((low <= points[far]) & (points[far] <= high)).all():
                return far
    return np.zeros(len(losses), dtype=bool)
