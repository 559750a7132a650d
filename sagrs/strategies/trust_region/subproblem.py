"""The trust-region subproblem: the best score in the region, by evolution and then a solver."""

from typing import Any

import numpy as np
from scipy.linalg import orth
from scipy.spatial.distance import cdist

from sagrs.arrays import Array
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.step import Step
from sagrs.strategies.inner_search import InnerSearch
from sagrs.strategies.solvers import Outputs, mixture_planes, newton_steps, polish, step_model
from sagrs.strategies.trust_region.ellipsoid import Ellipsoid

STENCIL = 0.06  # the width of finite differences, as a share of the step
DECADES = 1.5  # of distance, over which the first generation is spread
MAX_SEEDS = 8  # Newton steps in the first generation

# Moves along grids, which a small region would never reach
MAX_NEIGHBOURS = 60
JOINT_MOVES = 40  # pairs of single moves, drawn at random
SAME = 0.03  # in every real coordinate: a move that lands this near a result has been tried
RECENT = 300


def search_region(
    step: Step[Any], acquisitions: list[Acquisition], inner: InnerSearch, region: Ellipsoid
) -> Array:
    """Start from Newton steps on the prediction, evolve, and polish the best on the score."""
    dim, rng = len(region.metric), step.rng
    downhill = _descend(region, acquisitions[0].means, np.zeros(dim), STENCIL)
    downhill = region.whiten(downhill)
    z = rng.standard_normal((inner.size, dim)) / np.sqrt(dim)
    z *= 10 ** rng.uniform(-DECADES, 0, (inner.size, 1))
    z[::2] += downhill[0]
    seeds = downhill[: min(inner.size // 2, MAX_SEEDS)]
    z[1 : 2 * len(seeds) : 2] = seeds
    islands = inner.evolve(step, acquisitions, region.points, region.genes(z))

    polished = []
    for acquisition, island in zip(acquisitions, islands, strict=True):
        best = region.whiten(island[0])
        width = STENCIL * float(np.linalg.norm(best)) + 1e-9
        polished.append(steps := _descend(region, acquisition.scores, best, width))
        if acquisition.feasibility.restricts and acquisition.violations(steps).any():
            polished.append(_along_constraints(region, acquisition, best))
    return _with_grid_moves(step, region, np.vstack([*islands, *polished]))


def _descend(region: Ellipsoid, score: Outputs, start: Array, width: float) -> Array:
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

    def within(move: Array) -> Array:
        z = start + move
        free = region.unwhiten(z)[:, region.free]
        return np.column_stack([np.vecdot(z, z) - 1, -free, free - 1])

    model = step_model(acquisition, lambda move: region.unwhiten(start + move), dim, within)
    held = np.vstack([np.eye(space.dim)[space.steps > 0], mixture_planes(space)]) @ region.axes.T
    side = np.full(dim, 2.0)
    move = polish(model, -side, side, orth(held.T).T if held.any() else held[:0])
    return space.repair(region.unwhiten(start + move[None]))


def _with_grid_moves(step: Step[Any], region: Ellipsoid, candidates: Array) -> Array:
    """Add the centre's neighbours, and drop any move that all but repeats an earlier one."""
    steps, rng, centre = step.space.steps, step.rng, region.centre
    gridded = np.zeros(len(steps), dtype=bool)
    gridded[region.free] = steps[region.free] > 0
    if not gridded.any():
        return candidates
    singles = np.diag(steps)[gridded]
    singles = rng.permutation(np.vstack([singles, -singles]))[:MAX_NEIGHBOURS]
    joint = singles[rng.integers(len(singles), size=(2, JOINT_MOVES))].sum(axis=0)
    candidates = np.vstack([candidates, step.space.snap(centre + np.vstack([singles, joint]))])

    units = np.where(steps > 0, steps / 2, SAME)
    known = np.vstack([step.observations.genomes[-RECENT:], step.observations.pending])
    tried = cdist(candidates / units, known / units, "chebyshev").min(axis=1) < 1
    moved = (np.abs(candidates - centre) > units)[:, gridded].any(axis=1)
    return candidates[np.flatnonzero(~(tried & moved))]
