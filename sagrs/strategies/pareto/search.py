"""The search for candidates that would extend a front: sample, evolve, polish."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sagrs.arrays import Array
from sagrs.engine.encoding import Genomes
from sagrs.engine.step import Step
from sagrs.evolution.generations import Scheme
from sagrs.evolution.population import Scores
from sagrs.space import Space
from sagrs.strategies.pareto.acquisition import FrontAcquisition
from sagrs.strategies.pareto.tuning import TUNING
from sagrs.strategies.solvers import mixture_planes, polish, step_model

IN_BOX = Scheme(mating=0.8, mutation=0.4, offspring=20)
BRED = Scheme(mating=0.3, mutation=0.2, offspring=50)  # where the operators have to do it all
MAX_POLISHED = 100  # variables


@dataclass(frozen=True)
class FrontSearch:
    """An evolution on the predicted objectives, from starts that the policy chooses."""

    toolbox: Any  # only the slots that the user filled; with no `select`, it is selNSGA2
    population_size: int | None

    def run(self, step: Step[Any], acquisition: FrontAcquisition, generations: int) -> Genomes:
        """New candidates, the best by the policy's score of all that were bred."""
        encoding, rng, size = step.encoding, step.rng, self.population_size or TUNING.population
        parents = step.observations.genomes[acquisition.leaders]
        if encoding.in_box:
            sample = encoding.repair(_around(parents.clip(0, 1), step.space, rng))
            acquisition.set_reference(sample)
            first = sample[acquisition.best_rows(sample, size)]
        else:
            first = parents[np.resize(rng.permutation(len(parents)), size)]
            generations = max(generations, 1)  # the parents themselves are not new
        bred = []

        def optimistic(genomes: Genomes) -> Scores:
            bred.append(genomes)
            return acquisition.optimistic(genomes)

        scheme = IN_BOX if encoding.in_box else BRED
        encoding.evolve(self.toolbox, optimistic, first, generations, scheme, rng)
        candidates = np.vstack(bred)
        candidates = candidates[encoding.new(candidates, step.observations.taken(step.noisy))]
        if not len(candidates):
            return candidates
        if not encoding.in_box:
            acquisition.set_reference(candidates)
        best = candidates[acquisition.best_rows(candidates, TUNING.shortlist)]
        if encoding.in_box:
            best = np.vstack([best, _polished(step, acquisition, best[0])])
        return encoding.repair(best)


def _around(parents: Array, space: Space, rng: np.random.Generator) -> Array:
    """Points along and near the parents; crosses of them with a few variables redrawn; and any."""
    a, b, c, d, e = parents[rng.integers(len(parents), size=(5, TUNING.sample))]
    jitter = rng.standard_normal(a.shape) * 10 ** rng.uniform(-2, -0.3, (TUNING.sample, 1))
    near = (
        a + rng.uniform(0, 0.7, (TUNING.sample, 1)) * (b - c) + jitter * (rng.random(a.shape) < 0.4)
    )

    widths = [width for own in space.slices.values() if (width := own.stop - own.start)]
    lots, crossed = rng.random((2, TUNING.sample, len(widths))).repeat(widths, axis=2)
    redrawn = lots <= lots.min(axis=1, keepdims=True) + 0.7 / len(widths)
    anywhere = rng.uniform(-0.1, 1.1, (2, *a.shape))  # so that some land on the bounds
    far = np.where(redrawn, anywhere[0], np.where(crossed < 0.7, d, e))
    return np.vstack([near, far, anywhere[1, : TUNING.sample // 3]]).clip(0, 1)


def _polished(step: Step[Any], acquisition: FrontAcquisition, start: Array) -> Array:
    """A few steps of SLSQP on the numbers, which can follow a constraint; and points on the way."""
    free = step.space.ordered & step.space.applies(start[None])[0]
    if not 0 < free.sum() <= MAX_POLISHED:
        return start[None]

    def moved(moves: Array) -> Array:
        points = np.tile(start, (len(moves), 1))
        points[:, free] += TUNING.stride * moves
        return points

    model = step_model(acquisition, moved, free.sum())
    low, high = -start[free] / TUNING.stride, (1 - start[free]) / TUNING.stride
    planes = mixture_planes(step.space, free)
    iterations = TUNING.iterations * (2 if acquisition.feasibility.restricts else 1)
    move = polish(model, low, high, planes, iterations)
    points = moved(np.outer([1, 0.99, 0.8, 0.4], move))
    return np.asarray(abs(points.clip(0, 1).round(12)))  # a bound is 0, and not 1e-17 or -0
