"""The trust-region subproblem: the best score in the region, by evolution and then a solver."""

from typing import Any

import numpy as np
from scipy.linalg import orth

from sagrs.arrays import Array
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.step import Step
from sagrs.strategies.inner_search import Domain, InnerSearch
from sagrs.strategies.solvers import Differences, mixture_planes, retreat, sqp
from sagrs.strategies.trust_region.ellipsoid import Ellipsoid
from sagrs.strategies.trust_region.grids import with_grid_moves
from sagrs.strategies.trust_region.newton import Score, newton_steps

STENCIL = 0.06  # the width of finite differences, as a share of the step
DECADES = 1.5  # of distance, over which the first generation is spread
MOST_SEEDS = 8  # Newton steps in the first generation
PENDING_GAP = 0.2  # of the region's radius


def search_region(
    step: Step[Any], acquisitions: list[Acquisition], inner: InnerSearch, region: Ellipsoid
) -> Array:
    """Start from Newton steps on the prediction, evolve, and polish the best on the score."""
    dim, rng = len(region.metric), step.rng
    domain = Domain(region.points, region.whiten, step.observations.pending, PENDING_GAP)
    downhill = _descend(region, acquisitions[0].means, np.zeros(dim), STENCIL)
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
        polished.append(steps := _descend(region, acquisition.scores, best, width))
        if acquisition.feasibility.restricts and acquisition.violations(steps).any():
            polished.append(_along_constraints(region, acquisition, best))
    return domain.least_crowded(with_grid_moves(step, region, np.vstack([*islands, *polished])))


def _descend(region: Ellipsoid, score: Score, start: Array, width: float) -> Array:
    """Points of the region on the way down `score`, from a whitened start."""
    steps = newton_steps(lambda z: score(region.unwhiten(z)), start, width)
    if len(along := region.open_directions(start, steps[0])):
        zero = np.zeros(len(along))
        within = newton_steps(lambda w: score(region.unwhiten(start + w @ along)), zero, width)
        steps = np.vstack([start + within @ along, steps])
    return region.place(steps, slide=True)


def _along_constraints(region: Ellipsoid, acquisition: Acquisition, start: Array) -> Array:
    """The best score within the rules and the modelled constraints, by SLSQP, with grids held."""
    space, dim = region.space, len(start)

    def outputs(z: Array) -> Array:
        points = region.unwhiten(z)
        margins, free = acquisition.feasibility.margins(points), points[:, region.free]
        return np.column_stack(
            [acquisition.scores(points), margins, np.vecdot(z, z) - 1, -free, free - 1]
        )

    model, side = Differences(lambda move: outputs(start + move), dim), np.full(dim, 2.0)
    held = np.vstack([np.eye(space.dim)[space.steps > 0], mixture_planes(space)]) @ region.axes.T
    planes = orth(held.T).T if held.any() else None
    solution = sqp(model, np.zeros(dim), -side, side, planes)
    move = retreat(model, solution, np.zeros(len(solution.multipliers)), -side, side)
    return space.repair(region.unwhiten(start + move[None]))
