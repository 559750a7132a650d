"""Finding points that obey a space's rules, even when chance alone would never hit one."""

from typing import TYPE_CHECKING

import numpy as np

from sagrs.arrays import Array
from sagrs.errors import InputError
from sagrs.space.choices import label_of

if TYPE_CHECKING:
    from sagrs.space.space import Space

MOST_COUNTED = 200_000  # the rules are tried on every point of a finite space up to this size
WALKERS = 200


def find_allowed(space: "Space") -> Array:
    """Some allowed points, the same ones every time. It is an error if none can be found."""
    rng = np.random.default_rng(0)
    points = space.draw(WALKERS, rng)
    if len(found := points[space.allows(points)]):
        return found
    if space.combinations and space.combinations <= MOST_COUNTED:
        found, verdict = space.enumerate(), "no setting obeys"
    else:
        for _ in range(40):
            points = _walk(space, points, 25, rng)
            if len(found := points[space.allows(points)]) > WALKERS / 2:
                break
        verdict = "a long search found no setting that obeys"
    if not len(found):
        rules = "; ".join(map(label_of, space.rules))
        raise InputError(f"{verdict} the rules within the bounds: {rules}")
    return found


def sample_allowed(space: "Space", known: Array, count: int, rng: np.random.Generator) -> Array:
    """Allowed points by rejection, and if that is too slow, by walks from `known` ones."""
    points = np.empty((0, space.dim))
    for size in (2 * count + 10, 20 * count + 200):
        drawn = space.draw(size, rng)
        points = np.vstack([points, drawn[space.allows(drawn)]])
        if len(points) >= count:
            return points[:count]
    starts = rng.choice(np.vstack([points, known]), max(count, 20))
    return np.vstack([points, _walk(space, starts, 30, rng)])[:count]


def _walk(space: "Space", points: Array, steps: int, rng: np.random.Generator) -> Array:
    """Random moves that never make a violation worse, so that an allowed point stays allowed."""
    count, violation = len(points), space.violation(points)
    for _ in range(steps):
        # Differences between walkers follow a thin region; fresh coordinates lead out of a trap.
        along = points + rng.random((count, 1)) * (
            rng.permutation(points) - rng.permutation(points)
        )
        few = rng.random(points.shape) < 1 / space.dim
        across = points + few * rng.random((count, 1)) ** 2 * (space.draw(count, rng) - points)
        moved = space.snap(np.where(rng.random((count, 1)) < 0.5, along, across))
        after = space.violation(moved)
        points = np.where((after <= violation)[:, None], moved, points)
        violation = np.minimum(after, violation)
    return points
