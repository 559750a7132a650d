"""The engine for a script's real genes: a search on numbers says where, and its operators breed."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sagrs.arrays import Array, Mask
from sagrs.engine.cycle import Cycle
from sagrs.engine.encoding import Genomes
from sagrs.engine.engine import Engine, one_blas_thread
from sagrs.engine.state import State, dump, load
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


@dataclass
class SteeredState(State):
    seen: int = 0  # rows that have been taken in
    box: list[list[float]] = field(default_factory=list)  # each gene's least and greatest value


class Steered(Engine):
    """An engine whose `guide`, on the unit box, names targets that the operators are steered to.

    The box holds the first population and every result. Plain breeding, which is `cycle`, takes the
    first trials, any whose target is out of reach, and two turns in three of a long run: on a rough
    objective, a population finds what local searches miss.
    """

    def __init__(self, cycle: Cycle, guide: Engine, breeder: Breeder) -> None:
        super().__init__(cycle)
        self._guide, self._steering, self._first = guide, Steering(breeder), breeder.first
        self._examples, self._genes = breeder.examples, breeder.reals
        self._known: tuple[Genomes, Array] | None = None

    def suggest(
        self,
        observations: Observations,
        state: dict[str, Any],
        count: int,
        rng: np.random.Generator,
        among: Genomes | None = None,
    ) -> list[Suggestion]:
        parts = {name: state.get(name, {}) for name in ("steering", "guide", "breeding")}
        own, batch = load(SteeredState, parts["steering"]), list[Suggestion]()
        if among is None and len(observations) and observations.trials >= TUNING.design:
            with one_blas_thread():
                batch = self._steered(observations, own, parts["guide"], count, rng)
        if len(batch) < count:
            pending = np.vstack([observations.pending, *(each.genome for each in batch)])
            awaiting = replace(observations, pending=pending)
            try:
                batch += super().suggest(
                    awaiting, parts["breeding"], count - len(batch), rng, among
                )
            except Exhausted:
                if not batch:
                    raise
        state.clear()
        state.update(parts, steering=dump(own))
        return batch

    def _steered(
        self,
        observations: Observations,
        state: SteeredState,
        guides_state: dict[str, Any],
        count: int,
        rng: np.random.Generator,
    ) -> list[Suggestion]:
        """Individuals at the guide's next `count` targets, less those that were missed."""
        points = self._points(observations.genomes)
        self._update(observations, points, state, rng)
        breeds = self._breeding_turns(observations)
        if breeds[-1]:
            return []
        # The guide would take breeding's results for its own failures, so it sees only the gains.
        values = observations.values
        shown = ~breeds[: len(points)] | (values == np.fmin.accumulate(values))
        low, widths = np.array(state.box[0]), _widths(state.box)
        units = (points - low) / widths
        pending = self._steering.points([*observations.pending[:, 0]]).reshape(-1, len(low))
        seen = Observations(
            units[shown],
            observations.objectives[shown],
            observations.constraints[shown],
            (pending - low) / widths,
        )
        targets = self._guide.suggest(seen, guides_state, count, rng)
        batch, taken = [], observations.taken(self._repeats)
        for target in targets:
            gaps = np.linalg.norm(units - target.genome, axis=1)
            parents = [*observations.genomes[gaps.argsort()[: TUNING.nearest], 0]]
            goal = low + widths * target.genome
            line = self._bred(goal, parents, widths, rng)
            miss = np.linalg.norm((self._steering.points(line) - goal) / widths)
            genomes = self._encoding.repair(as_column(line))
            if miss <= TUNING.max_miss * gaps.min() and len(self._encoding.new(genomes, taken)):
                batch.append(replace(target, genome=genomes[0]))
                taken = np.vstack([taken, genomes])
        return batch

    def _breeding_turns(self, observations: Observations) -> Mask:
        """Which trials so far, and whether the next, fall to plain breeding. On a front, none."""
        alone = min(max(TUNING.alone * self._genes, TUNING.min_alone), TUNING.max_alone)
        later = np.arange(observations.trials + 1) - alone
        return (
            (later >= 0) & (later // TUNING.turn % 3 < 2) & (observations.objectives.shape[1] == 1)
        )

    def _update(
        self,
        observations: Observations,
        points: Array,
        state: SteeredState,
        rng: np.random.Generator,
    ) -> None:
        """Take in the new results, and widen the box as far as the operators go past the best."""
        rows, state.seen = observations.since(state.seen), len(observations)
        box = _hull(state.box or self._first_box(), points[rows])
        for row in np.intersect1d(observations.front(observations.since(0)), rows)[-1:]:
            widths = _widths(box)
            at_low, at_high = np.abs(box - points[row]) < TUNING.edge * widths
            if (at_low | at_high).any():
                beyond = points[row] + TUNING.widening * widths * (1.0 * at_high - at_low)
                reached = self._bred(beyond, [observations.genomes[row, 0]], widths, rng)
                box = _hull(box, self._steering.points(reached))
        state.box = box.tolist()

    def _first_box(self) -> Array:
        """The range of the first population; or of its children too, if it has little variety."""
        box = _hull(self._steering.points(self._first))
        wider = _hull(self._steering.points(self._examples))
        return np.where(_widths(box) > _widths(wider) / 3, box, wider)

    def _bred(
        self, target: Array, parents: list[Genome], widths: Array, rng: np.random.Generator
    ) -> list[Genome]:
        others = [self._first[i] for i in rng.permutation(len(self._first))[: TUNING.others]]
        return self._steering.towards(target, parents + others, widths, rng)

    def _points(self, genomes: Genomes) -> Array:
        """The results' genes as they were bred. Only those of new results are read."""
        known, points = self._known or (genomes[:0], np.empty(0))
        if not 0 < len(known) <= len(genomes) or known[-1, 0] is not genomes[len(known) - 1, 0]:
            points = self._steering.points([genome.bred for genome in genomes[:, 0]])
        elif len(fresh := genomes[len(known) :, 0]):
            points = np.vstack([points, self._steering.points([genome.bred for genome in fresh])])
        self._known = genomes.copy(), points
        return points


def _hull(*tables: Any) -> Array:
    """The least and the greatest value in each column."""
    points = np.vstack(tables)
    return np.array([points.min(axis=0), points.max(axis=0)])


def _widths(box: Any) -> Array:
    return np.asarray(np.ptp(box, axis=0).clip(1e-100))
