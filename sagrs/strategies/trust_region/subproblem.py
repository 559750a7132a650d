"""The trust-region subproblem: the best score within the region, by evolution and Newton steps."""

from typing import Any

import numpy as np

from sagrs.arrays import Array
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.feasibility import Feasibility
from sagrs.engine.step import Step
from sagrs.strategies.inner_search import Domain, InnerSearch
from sagrs.strategies.trust_region.ellipsoid import Ellipsoid
from sagrs.strategies.trust_region.grids import with_grid_moves
from sagrs.strategies.trust_region.newton import Score, back_to_edge, newton_steps

STENCIL = 0.06  # the width of finite differences, as a share of the step
DECADES = 1.5  # of distance, over which the first generation is spread
MOST_SEEDS = 8  # Newton steps in the first generation
PENDING_GAP = 0.2  # of the region's radius


def search_region(
    step: Step[Any], acquisitions: list[Acquisition], inner: InnerSearch, region: Ellipsoid
) -> Array:
    """Start from Newton steps on the prediction, evolve, and polish the best on the score."""
    dim, rng, feasibility = len(region.metric), step.rng, acquisitions[0].feasibility
    domain = Domain(region.points, region.whiten, step.observations.pending, PENDING_GAP)
    downhill = _descend(region, acquisitions[0].means, feasibility, np.zeros(dim), STENCIL)
    downhill = region.whiten(downhill)
    z = rng.standard_normal((inner.size, dim)) / np.sqrt(dim)
    z *= 10 ** rng.uniform(-DECADES, 0, (inner.size, 1))
    z[::2] += downhill[0]
    seeds = downhill[: min(inner.size // 2, MOST_SEEDS)]
    z[1 : 2 * len(seeds) : 2] = seeds
    islands = inner.evolve(step, acquisitions, domain, region.genes(z))

    polished = []
    for acquisition, island in zip(acquisitions, islands, strict=True):
        best = region.whiten(island[0])
        width = STENCIL * float(np.linalg.norm(best)) + 1e-9
        polished.append(_descend(region, acquisition.scores, feasibility, best, width))
    return domain.least_crowded(with_grid_moves(step, region, np.vstack([*islands, *polished])))


def _descend(
    region: Ellipsoid, score: Score, feasibility: Feasibility, start: Array, width: float
) -> Array:
    """Points of the region on the way down `score`, from a whitened start."""
    steps = newton_steps(lambda z: score(region.unwhiten(z)), start, width)
    if len(along := region.open_directions(start, steps[0])):
        zero = np.zeros(len(along))
        within = newton_steps(lambda w: score(region.unwhiten(start + w @ along)), zero, width)
        steps = np.vstack([start + within @ along, steps])
    points = region.place(steps, slide=True)
    if not feasibility.restricts:
        return points
    inside = back_to_edge(
        lambda z: feasibility.violations(region.unwhiten(z)), region.whiten(points)
    )
    return region.place(inside, slide=True)
