"""Moving points onto the boundary of the rules that they break."""

import numpy as np

from sagrs.arrays import Array, Mask, clamp
from sagrs.space.region import Region

NEWTON_STEPS = 30
DIFFERENCE_STEP = 1e-6
OVERSHOOT = 0.1  # a step aims up to this share of its length past the boundary, so as to end inside
TO_BOUND = 0.75  # the most of its way to a bound that a coordinate goes in one step
MAX_ENTRIES = 2**21  # of the Jacobians that are computed at once


def project(region: Region, points: Array, held: Mask, rng: np.random.Generator) -> Array:
    """The points after Gauss-Newton steps onto their broken margins. `held` coordinates stay."""
    points, rows = points.copy(), np.arange(len(points) if region.ordered.any() else 0)
    for _ in range(NEWTON_STEPS):
        margins = region.margins(points[rows])
        broken = (margins > 0).any(axis=1) & np.isfinite(margins).all(axis=1)
        rows, margins = rows[broken], margins[broken]
        if not len(rows):
            break
        batches = 1 + len(rows) * region.dim**2 // MAX_ENTRIES
        for part in np.array_split(np.arange(len(rows)), min(batches, len(rows))):
            own = rows[part]
            moves = _newton(region, points[own], margins[part], region.ordered & ~held[own])
            moves *= 1 + OVERSHOOT * rng.random((len(own), 1))
            points[own] = region.snap(points[own] + moves)
    return points


def _newton(region: Region, points: Array, margins: Array, free: Mask) -> Array:
    """The shortest move that zeroes the broken margins' linear models.

    A coordinate moves by its room in that direction, or points would pile up on the bounds.
    """
    nudges = np.maximum(region.steps, DIFFERENCE_STEP) * np.where(points > 0.5, -1, 1)
    nudged = points[:, None] + nudges[:, None] * np.eye(region.dim)
    after = region.margins(nudged.reshape(-1, region.dim)).reshape(len(points), region.dim, -1)
    slopes = np.nan_to_num((after - margins[:, None]) / nudges[:, :, None], posinf=0, neginf=0)
    slopes *= (margins > 0)[:, None]
    room = np.where(slopes.sum(axis=2) > 0, points, 1 - points)
    scales = free * np.sqrt(room.clip(DIFFERENCE_STEP))
    jacobians = (slopes * scales[:, :, None]).transpose(0, 2, 1)
    norms = np.linalg.norm(jacobians, axis=2)  # so that the rules' units do not matter
    norms[norms == 0] = np.inf
    inverses = np.linalg.pinv(jacobians / norms[:, :, None], rcond=1e-6)
    moves = -scales * np.einsum("ndm,nm->nd", inverses, np.maximum(margins, 0) / norms)
    return clamp(moves, -TO_BOUND * points, TO_BOUND * (1 - points))
