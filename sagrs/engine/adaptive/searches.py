"""The inner searches: evolve candidates on the judges' scores, in a region or in the whole box."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from sagrs.arrays import Array, Mask
from sagrs.engine.adaptive.atlas import GRAIN
from sagrs.engine.adaptive.grids import with_grid_moves
from sagrs.engine.adaptive.newton import Score, back_to_edge, newton_steps
from sagrs.engine.adaptive.region import Region
from sagrs.engine.evidence import Step
from sagrs.engine.feasibility import Doubt
from sagrs.engine.judge import Judge, forbid
from sagrs.evolution.generations import Scheme
from sagrs.evolution.islands import evolve_islands

SCHEME = Scheme(mating=0.8, mutation=0.3, elites=2)
STENCIL = 0.06  # the width of finite differences, as a share of the step
DECADES = 1.5  # of distance, over which a region's first generation is spread
MOST_SEEDS = 8  # Newton steps in the first generation
PENDING_GAP = 0.2  # of the region's radius
ALONG_ONE = 0.5  # the share of a survey's steps that change one variable alone
NEARBY = 0.2  # the widest deviation of a survey's samples around the best point


@dataclass(frozen=True)
class Ground:
    """Where genes lead, and which points the candidates should keep away from."""

    place: Callable[[Array], Array]
    view: Callable[[Array], Array]  # the coordinates in which gaps are measured
    occupied: Array
    gap: float

    def score(self, judge: Judge, genes: Array) -> Array:
        points = self.place(genes)
        return forbid(judge(points), self._crowding(points))

    def roomiest(self, points: Array) -> Array:
        """All that keep the gap, or else the one that comes nearest to it."""
        crowding = self._crowding(points)
        return points[np.flatnonzero(crowding <= crowding.min(initial=np.inf))]

    def _crowding(self, points: Array) -> Array:
        if not len(self.occupied):
            return np.zeros(len(points))
        gaps: Array = cdist(self.view(points), self.view(self.occupied)).min(axis=1)
        return (self.gap - gaps).clip(min=0)


@dataclass(frozen=True)
class Breeder:
    toolbox: Any
    size: int
    generations: int

    def search_region(self, step: Step, judges: list[Judge], region: Region) -> Array:
        """Start from Newton steps on the prediction, evolve, and polish the best on the score."""
        dim, rng, doubt = step.space.dim, step.rng, judges[0].doubt
        ground = Ground(region.points, region.whiten, step.evidence.pending, PENDING_GAP)
        downhill = region.whiten(_descend(region, judges[0].height, doubt, np.zeros(dim), STENCIL))
        z = rng.standard_normal((self.size, dim)) / np.sqrt(dim)
        z *= 10 ** rng.uniform(-DECADES, 0, (self.size, 1))
        z[::2] += downhill[0]
        seeds = downhill[: min(self.size // 2, MOST_SEEDS)]
        z[1 : 2 * len(seeds) : 2] = seeds
        islands = self._evolve(step, judges, ground, region.genes(z))

        polished = []
        for judge, island in zip(judges, islands, strict=True):
            best = region.whiten(island[0])
            width = STENCIL * float(np.linalg.norm(best)) + 1e-9
            polished.append(_descend(region, judge.merit, doubt, best, width))
        candidates = np.vstack([*islands, *polished])
        if step.space.steps.any():
            candidates = with_grid_moves(step, region.centre, candidates)
        return ground.roomiest(candidates)

    def search_box(self, step: Step, judges: list[Judge], best: Array) -> Array:
        """Start from the best of a wide sample, and evolve, away from the points in the pool."""
        space, rng, free = step.space, step.rng, _free_axes(step)
        known = np.vstack([step.evidence.points[judges[0].pool], step.evidence.pending])
        ground = Ground(
            lambda genes: space.snap(np.where(free, genes, best)),
            np.asarray,
            known,
            GRAIN * np.sqrt(space.dim),
        )
        shape = 3 * self.size, space.dim
        nearby = best + rng.uniform(GRAIN, NEARBY, (shape[0], 1)) * rng.standard_normal(shape)
        genes = np.vstack([rng.random(shape), nearby.clip(0, 1)])
        genes = genes[ground.score(judges[0], genes).argsort()[: self.size]]
        return ground.roomiest(np.vstack(self._evolve(step, judges, ground, genes)))

    def _evolve(self, step: Step, judges: list[Judge], ground: Ground, genes: Array) -> list[Array]:
        """Each island's last generation, as points, best first."""
        scores = [partial(ground.score, judge) for judge in judges]
        islands = evolve_islands(self.toolbox, scores, genes, self.generations, SCHEME, step.rng)
        return [ground.place(island) for island in islands]


def _descend(region: Region, score: Score, doubt: Doubt, start: Array, width: float) -> Array:
    """Points of the region on the way down `score`, from a whitened start."""
    steps = newton_steps(lambda z: score(region.unwhiten(z)), start, width)
    if len(along := region.open_directions(start, steps[0])):
        zero = np.zeros(len(along))
        within = newton_steps(lambda w: score(region.unwhiten(start + w @ along)), zero, width)
        steps = np.vstack([start + within @ along, steps])
    points = region.place(steps, slide=True)
    if not doubt.restricts:
        return points
    inside = back_to_edge(lambda z: doubt(region.unwhiten(z)), region.whiten(points))
    return region.place(inside, slide=True)


def _free_axes(step: Step) -> Mask:
    """All of them, or by turns one variable's: a better point often differs in only one."""
    if step.rng.random() >= ALONG_ONE:
        return np.ones(step.space.dim, dtype=bool)
    variables = [own for own in step.space.slices.values() if own.stop > own.start]
    free = np.zeros(step.space.dim, dtype=bool)
    free[variables[step.evidence.trials % len(variables)]] = True
    return free
