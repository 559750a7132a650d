"""The engine for a script's real genes: a search on numbers says where, and its operators breed."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from sagrs.arrays import Array, Mask
from sagrs.engine.cycle import Cycle
from sagrs.engine.encoding import Genomes
from sagrs.engine.engine import Engine, one_blas_thread
from sagrs.engine.step import Exhausted, Suggestion
from sagrs.genomes.breeder import Breeder
from sagrs.genomes.steering import Steering
from sagrs.results.observations import Observations
from sagrs.space.variables.individuals import Genome, as_column


@dataclass(frozen=True)
class Tuning:
    """The steered search's tuned constants."""

    design: int = 5  # of the first population, before the first target
    nearest: int = 20  # results that are parents, beside...
    others: int = 10  # ...some of the first population
    max_miss: float = 0.6  # a child's distance from its target, over that of the nearest result
    edge: float = 0.02  # of the box: when a best result is this near a side...
    widening: float = 0.25  # ...the side moves out by up to this much
    # Plain breeding has two turns in three, after so many results for each gene, within limits.
    turn: int = 100
    alone: int = 50
    min_alone: int = 300
    max_alone: int = 1000


TUNING = Tuning()
ROUNDING = 1e-12  # of the box, by which a replicate may miss its target


class Steered(Engine):
    """An engine whose `guide`, on the unit box, names targets that the operators are steered to.

    The box holds the first population and every result. Plain breeding, which is `cycle`, takes the
    first trials, any whose target is out of reach, and two turns in three of a long run: on a rough
    objective, a population finds what local searches miss.
    """

    def __init__(self, cycle: Cycle, guide: Engine, breeder: Breeder) -> None:
        super().__init__(cycle)
        self._guide, self._steering, self._breeder = guide, Steering(breeder), breeder
        self._known: tuple[Genomes, Array] | None = None

    def suggest(
        self,
        observations: Observations,
        state: dict[str, Any],
        count: int,
        rng: Generator,
        among: Genomes | None = None,
    ) -> list[Suggestion]:
        if "box" not in state:  # each gene's least and greatest value, in the rows `seen` so far
            state.clear()
            state.update(box=self._first_box().tolist(), seen=0, guide={}, breeding={})
        batch = []
        if among is None and len(observations) and observations.trials >= TUNING.design:
            with one_blas_thread():
                batch = self._steered(observations, state, count, rng)
        if missing := count - len(batch):
            pending = np.vstack([observations.pending, *(each.genome for each in batch)])
            awaiting = replace(observations, pending=pending)
            try:
                batch += super().suggest(awaiting, state["breeding"], missing, rng, among)
            except Exhausted:
                if not batch:
                    raise
        return batch

    def _steered(
        self, observations: Observations, state: dict[str, Any], count: int, rng: Generator
    ) -> list[Suggestion]:
        """Individuals at the guide's next `count` targets, less those that were missed."""
        if (breeds := _breeding_turns(observations, self._breeder.reals))[-1]:
            return []
        points = self._points(observations.genomes)
        box = self._widened(np.array(state["box"]), observations, state["seen"], rng)
        state.update(box=box.tolist(), seen=len(observations))
        # The guide would take breeding's results for its own failures, so it sees only the gains.
        values = observations.values
        shown = ~breeds[: len(points)] | (values == np.fmin.accumulate(values))
        low, widths = box[0], _widths(box)
        units = (points - low) / widths
        pending = self._steering.points([*observations.pending[:, 0]]).reshape(-1, len(low))
        seen = Observations(
            units[shown],
            observations.objectives[shown],
            observations.constraints[shown],
            (pending - low) / widths,
            spending=[replace(each, costs=each.costs[shown]) for each in observations.spending],
        )
        targets = self._guide.suggest(seen, state["guide"], count, rng)
        batch, taken = [], observations.taken(self._repeats)
        for target in targets:
            gaps = np.linalg.norm(units - target.genome, axis=1)
            parents = observations.genomes[gaps.argsort()[: TUNING.nearest], 0]
            child = self._bred(goal := low + widths * target.genome, parents, widths, rng)
            miss = np.linalg.norm((self._steering.points([child]) - goal) / widths)
            genomes = self._encoding.repair(as_column([child]))
            is_near = miss <= TUNING.max_miss * gaps.min() + ROUNDING
            if is_near and len(self._encoding.new(genomes, taken)):
                batch.append(replace(target, genome=genomes[0]))
                taken = np.vstack([taken, genomes])
        return batch

    def _widened(self, box: Array, observations: Observations, seen: int, rng: Generator) -> Array:
        """The box around the new results too, and as far as the operators go past a best one."""
        points = self._points(observations.genomes)
        box, front = _hull(box, points[seen:]), observations.front(observations.since(0))
        if (best := front.max(initial=-1)) < seen:
            return box
        widths = _widths(box)
        at_low, at_high = np.abs(box - points[best]) < TUNING.edge * widths
        if not (at_low | at_high).any():
            return box
        beyond = points[best] + TUNING.widening * widths * (1.0 * at_high - at_low)
        reached = self._bred(beyond, observations.genomes[best], widths, rng)
        return _hull(box, self._steering.points([reached]))

    def _first_box(self) -> Array:
        """The range of the first population; or of its children too, if it has little variety."""
        box = _hull(self._steering.points(self._breeder.first))
        wider = _hull(self._steering.points(self._breeder.examples))
        return np.where(_widths(box) > _widths(wider) / 3, box, wider)

    def _bred(self, target: Array, parents: Genomes, widths: Array, rng: Generator) -> Genome:
        others = rng.permutation(as_column(self._breeder.first))[: TUNING.others, 0]
        return self._steering.towards(target, [*parents, *others], widths, rng)

    def _points(self, genomes: Genomes) -> Array:
        """The results' genes as they were bred. Only those of new results are read."""
        known, points = self._known or (genomes[:0], np.empty(0))
        if not 0 < len(known) <= len(genomes) or known[-1, 0] is not genomes[len(known) - 1, 0]:
            points = self._steering.points([genome.bred for genome in genomes[:, 0]])
        elif len(fresh := genomes[len(known) :, 0]):
            points = np.vstack([points, self._steering.points([genome.bred for genome in fresh])])
        self._known = genomes.copy(), points
        return points


def _breeding_turns(observations: Observations, genes: int) -> Mask:
    """Which trials so far, and whether the next, fall to plain breeding. On a front, none."""
    alone = min(max(TUNING.alone * genes, TUNING.min_alone), TUNING.max_alone)
    turns = (np.arange(observations.trials + 1) - alone) // TUNING.turn
    return np.asarray((turns >= 0) & (turns % 3 < 2) & (observations.objectives.shape[1] == 1))


def _hull(*tables: Array) -> Array:
    """The least and the greatest value in each column."""
    points = np.vstack(tables)
    return np.array([points.min(axis=0), points.max(axis=0)])


def _widths(box: Array) -> Array:
    return np.asarray(np.ptp(box, axis=0).clip(1e-100))
