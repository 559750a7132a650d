"""Moves that bring points into the allowed region, or spread them within it."""

from collections.abc import Callable

import numpy as np

from sagrs.arrays import Array, Mask, clamp
from sagrs.space.region import Region
from sagrs.space.unit_box import UnitBox

NEWTON_STEPS = 30
NUDGE = 1e-6  # for finite differences
OVERSHOOT = 0.1  # a step aims up to this share of its length past the boundary, so as to end inside
TO_BOUND = 0.75  # the most of its way to a bound that a coordinate goes in one step
BATCH = 2**21  # coordinates handled at once


def walk(
    space: UnitBox,
    violation: Callable[[Array], Array],
    points: Array,
    steps: int,
    rng: np.random.Generator,
    draw: Callable[[int, np.random.Generator], Array] | None = None,
) -> Array:
    """The points after random moves that never raise `violation`, so allowed points stay allowed.

    A move is a differential-evolution step, or takes a few variables towards a point from `draw`.
    """
    count, before, groups = len(points), violation(points), max(space.group_count, 1)
    for _ in range(steps):
        # The first kind follows a thin region, and the second leaves a local minimum.
        lengths = rng.random((count, 1))
        along = points + lengths * (rng.permutation(points) - rng.permutation(points))
        few = rng.random((count, groups))[:, space.groups] < rng.choice([1, 2], (count, 1)) / groups
        way = np.minimum(1.5 * rng.random((count, 1)) ** 2, 1)  # 1 can reach an exact zero
        across = points + few * way * ((draw or space.scatter)(count, rng) - points)
        moved = space.snap(np.where(rng.random((count, 1)) < 0.5, along, across))
        after = violation(moved)
        points = np.where((after <= before)[:, None], moved, points)
        before = np.minimum(after, before)
    return points


def project(region: Region, points: Array, held: Mask, rng: np.random.Generator) -> Array:
    """The points after Gauss-Newton steps onto their broken margins. `held` coordinates stay."""
    movable = region.ordered
    points, rows = points.copy(), np.arange(len(points) if movable.any() else 0)
    for _ in range(NEWTON_STEPS):
        margins = region.margins(points[rows])
        broken = (margins > 0).any(axis=1) & np.isfinite(margins).all(axis=1)
        rows, margins = rows[broken], margins[broken]
        if not len(rows):
            break
        batches = 1 + len(rows) * region.dim**2 // BATCH
        for part in np.array_split(np.arange(len(rows)), min(batches, len(rows))):
            own = rows[part]
            moves = _newton(region, points[own], margins[part], movable & ~held[own])
            points[own] = region.snap(
                points[own] + moves * (1 + OVERSHOOT * rng.random((len(own), 1)))
            )
    return points


def _newton(region: Region, points: Array, margins: Array, free: Mask) -> Array:
    """The shortest move that zeroes the broken margins' linear models.

    A coordinate moves by its room in that direction, or points would pile up on the bounds.
    """
    nudges = np.maximum(region.steps, NUDGE) * np.where(points > 0.5, -1, 1)
    nudged = points[:, None] + nudges[:, None] * np.eye(region.dim)
    after = region.margins(nudged.reshape(-1, region.dim)).reshape(len(points), region.dim, -1)
    slopes = np.nan_to_num((after - margins[:, None]) / nudges[:, :, None], posinf=0, neginf=0)
    slopes *= (margins > 0)[:, None]
    scales = free * np.sqrt(np.where(slopes.sum(axis=2) > 0, points, 1 - points).clip(NUDGE))
    jacobians = (slopes * scales[:, :, None]).transpose(0, 2, 1)
    norms = np.linalg.norm(jacobians, axis=2)  # so that the rules' units do not matter
    norms[norms == 0] = np.inf
    inverses = np.linalg.pinv(jacobians / norms[:, :, None], rcond=1e-6)
    moves = -scales * np.einsum("ndm,nm->nd", inverses, np.maximum(margins, 0) / norms)
    return clamp(moves, -TO_BOUND * points, TO_BOUND * (1 - points))
