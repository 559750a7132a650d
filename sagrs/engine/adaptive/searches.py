"""The inner searches: evolve candidates on the judges' scores, in a region or in the whole box."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from sagrs.arrays import Array, Mask
from sagrs.engine.adaptive.atlas import GRAIN
from sagrs.engine.adaptive.newton import Score, back_to_edge, newton_steps
from sagrs.engine.adaptive.region import Region
from sagrs.engine.evidence import Step
from sagrs.engine.feasibility import Doubt
from sagrs.engine.judge import Judge, forbid
from sagrs.evolution.generations import Scheme
from sagrs.evolution.islands import evolve_islands

SCHEME = Scheme(mating=0.8, mutation=0.3, elites=2)
STENCIL = 0.06  # the width of finite differences, as a share of the step
PENDING_GAP = 0.2  # of the region's radius
ALONG_ONE = 0.5
MOST_NEIGHBOURS = 60


@dataclass(frozen=True)
class Breeder:
    toolbox: Any
    size: int
    generations: int

    def search_region(self, step: Step, judges: list[Judge], region: Region) -> Array:
        """Start from Newton steps on the prediction, evolve, and polish the best on the score."""
        dim, rng = step.space.dim, step.rng
        pending = region.whiten(step.evidence.pending)

        def crowding(points: Array) -> Array:
            if not len(pending):
                return np.zeros(len(points))
            return np.maximum(PENDING_GAP - cdist(region.whiten(points), pending).min(axis=1), 0)

        def scorer(judge: Judge) -> Any:
            return lambda genes: forbid(judge(points := region.points(genes)), crowding(points))

        downhill = _descend(region, judges[0].height, judges[0].doubt, np.zeros(dim), STENCIL)
        z = rng.standard_normal((self.size, dim)) / np.sqrt(dim)
        z *= 10 ** rng.uniform(-1.5, 0, (self.size, 1))
        z[::2] += region.whiten(downhill[0])
        z[1 : 2 * len(downhill) : 2] = region.whiten(downhill)[: self.size // 2]
        islands = self._evolve([scorer(judge) for judge in judges], region.genes(z), rng)

        found = [region.points(genes) for genes in islands]
        for judge, island in zip(judges, found.copy(), strict=True):
            best = region.whiten(island[0])
            width = STENCIL * np.linalg.norm(best) + 1e-9
            found.append(_descend(region, judge.merit, judge.doubt, best, width))
        candidates = np.vstack([*found, _neighbours(step, region.centre)])
        crowded = crowding(candidates)
        return candidates[crowded <= crowded.min()]

    def search_box(self, step: Step, judges: list[Judge], best: Array, known: Array) -> Array:
        """Start from the best of a wide sample, and evolve. Known points are given a wide berth."""
        space, rng, count = step.space, step.rng, 3 * self.size
        known, free = np.vstack([known, step.evidence.pending]), _free_axes(step)

        def place(genes: Array) -> Array:
            return space.snap(np.where(free, genes, best))

        def crowding(points: Array) -> Array:
            return np.maximum(GRAIN - cdist(points, known).min(axis=1) / np.sqrt(space.dim), 0)

        def scorer(judge: Judge) -> Any:
            return lambda genes: forbid(judge(points := place(genes)), crowding(points))

        spreads = rng.uniform(GRAIN, 0.2, (count, 1))
        nearby = best + spreads * rng.standard_normal((count, space.dim))
        genes = np.vstack([rng.random((count, space.dim)), nearby.clip(0, 1)])
        genes = genes[scorer(judges[0])(genes).argsort()[: self.size]]
        candidates = place(np.vstack(self._evolve([scorer(j) for j in judges], genes, rng)))
        crowded = crowding(candidates)
        return candidates[crowded <= crowded.min()]

    def _evolve(self, scores: list[Any], genes: Array, rng: np.random.Generator) -> list[Array]:
        return evolve_islands(self.toolbox, scores, genes, self.generations, SCHEME, rng)


def _descend(region: Region, score: Score, doubt: Doubt, start: Array, width: float) -> Array:
    """Points of the region on the way down `score`, from a whitened start."""
    steps = newton_steps(lambda z: score(region.unwhiten(z)), start, width)
    if doubt.restricts:
        steps = back_to_edge(
            lambda z: doubt(region.unwhiten(z)), region.whiten(region.place(steps, slide=True))
        )
    return region.place(steps, slide=True)


def _free_axes(step: Step) -> Mask:
    """All of them, or by turns one variable's: a better point often differs in only one."""
    free = np.ones(step.space.dim, dtype=bool)
    variables = [own for own in step.space.slices.values() if own.stop > own.start]
    if step.rng.random() < ALONG_ONE:
        free[:] = False
        free[variables[step.evidence.trials % len(variables)]] = True
    return free


def _neighbours(step: Step, centre: Array) -> Array:
    """One grid step or one other choice away. A small region would never reach them."""
    steps = step.space.steps
    moves = np.diag(steps)[steps > 0]
    if not len(moves):
        return moves
    loosened = np.where(steps == 1, 0.25 + centre / 2, centre)  # so a raised one-hot entry wins
    points = step.rng.permutation(loosened + np.vstack([moves, -moves]))
    return step.space.snap(points[:MOST_NEIGHBOURS])
