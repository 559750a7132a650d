"""The hypervolume of a growing set of results, which measures a search for a Pareto front."""

import numpy as np

from sagrs.arrays import Array, Indices

REFERENCE = 1.1  # in each objective, where 0 is the ideal and 1 the nadir (Ishibuchi et al., 2018)
MAX_EXACT = 4  # objectives; with more, the exact volume takes too long
DIRECTIONS = 10_000  # of the estimate beyond that
MAX_STEPS = 100


def hypervolumes(losses: Array, ideal: Array, nadir: Array) -> tuple[Indices, Array]:
    """Up to `MAX_STEPS` rows, the last among them, and the volume dominated up to each.

    Lower losses are better. They are scaled so that the `ideal` point alone has a volume of 1.
    """
    import moocore

    span = nadir / 2 - ideal / 2  # halved, against overflow
    with np.errstate(over="ignore"):
        shares = (losses / 2 - ideal / 2) / np.where(span > 0, span, 1) / REFERENCE
    count, reference = len(losses), np.ones(losses.shape[1])
    rows = np.unique(np.linspace(0, count - 1, min(count, MAX_STEPS)).round()).astype(int)
    front, volumes = shares[:0], []
    for new in np.split(shares, rows[:-1] + 1)[:count]:
        front = np.vstack([front, new[(new < 1).all(axis=1)]])
        if not len(front):
            volumes.append(0.0)
            continue
        front = moocore.filter_dominated(front)
        if len(reference) <= MAX_EXACT:
            volumes.append(moocore.hypervolume(front, ref=reference))
        else:
            volumes.append(moocore.hv_approx(front, ref=reference, nsamples=DIRECTIONS))
    return rows, np.array(volumes)
