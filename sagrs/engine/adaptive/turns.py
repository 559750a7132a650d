"""Whose turn it is: a first design, then descents and surveys in alternation."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.engine.adaptive.atlas import Atlas, count_apart
from sagrs.engine.adaptive.descent import Descent
from sagrs.engine.adaptive.searches import Breeder
from sagrs.engine.evidence import Focus, Step, Suggestion
from sagrs.engine.judge import Judge
from sagrs.engine.spreading import design
from sagrs.engine.strategy import Strategy
from sagrs.space import Space

MOST_SPARE = 13  # points in the design beyond one for each variable
MOST_FITS = 4  # on one pool, when several results arrive together
POPULATION = 14  # and one more for every two dimensions
RESTRICTED_EFFORT = 2  # times the individuals and generations, on grids and edges


@dataclass
class Progress:
    """Plain data, stored with the study. Rows are the evidence's."""

    seen: int = 0
    best: int | None = None
    designed: bool = False
    survey_left: int = 0


@dataclass(frozen=True)
class Adaptive(Strategy):
    """A descent runs until it stalls. A survey of the whole box then finds where to start anew."""

    toolbox: Any
    pool_size: int | None
    population_size: int | None

    picks_singly = True
    descent_kind: ClassVar[type[Descent]] = Descent
    # Of each range: the rim is farther, on average, from wherever the best lies.
    design_width: ClassVar[float] = 0.62
    survey_length: ClassVar[float] = 4  # evaluations for each dimension, and for three more
    basin_width: ClassVar[float] = 0.05  # a result this near a better one shares its basin

    def preliminaries(self, step: Step) -> list[Suggestion]:
        progress, evidence = step.stored(Progress, "progress"), step.evidence
        if progress.designed:
            return []
        progress.designed, count = True, self._design_size(_variables(step.space))
        count -= len(evidence.pending) + count_apart(evidence, evidence.since(progress.seen))
        return [Suggestion(point, "design") for point in self._design(step, count)]

    def focus(self, step: Step) -> Focus | None:
        progress = step.stored(Progress, "progress")
        rows = step.evidence.since(progress.seen)
        if progress.best is None:
            self._begin(step, progress, rows)
        elif len(rows):
            self._absorb(step, progress, rows, progress.best)
        if progress.best is None:
            return None
        fits = min(max(len(rows), 1), MOST_FITS)
        while descent := self._descent(step):
            stalled = self._has_stalled(step, descent, progress.best)
            if not stalled and (focus := descent.focus(step, self.pool_size, fits)):
                return focus
            self.move_on(step)
        return step.stored(Atlas, "atlas").focus(step, progress.best, fits)

    def learn(self, step: Step, judges: list[Judge]) -> None:
        if descent := self._descent(step):
            shaped = (judge for judge in judges if hasattr(judge.model.surrogate, "metric_"))
            descent.learn(step, next(shaped, judges[0]))

    def search(self, step: Step, judges: list[Judge], generations: int) -> Array:
        effort = RESTRICTED_EFFORT if judges[0].doubt.restricts or step.space.steps.any() else 1
        size = self.population_size or effort * (POPULATION + step.space.dim // 2)
        breeder = Breeder(self.toolbox, size, effort * generations)
        if descent := self._descent(step):
            return breeder.search_region(step, judges, descent.region(step))
        best = step.stored(Progress, "progress").best
        return breeder.search_box(step, judges, step.evidence.points[best])

    def move_on(self, step: Step) -> bool:
        """End the descent, if one is running, and begin a survey."""
        if (descent := self._descent(step)) is None:
            return False
        visited = np.r_[descent.centre, step.evidence.since(descent.born)]
        step.stored(Atlas, "atlas").add(step.evidence, visited, spent=True)
        step.stored(Progress, "progress").survey_left = int(
            self.survey_length * (step.space.dim + 3)
        )
        del step.state["descent"]
        return True

    def _design_size(self, variables: int) -> int:
        return min(2 * variables + 1, variables + MOST_SPARE)

    def _design(self, step: Step, count: int) -> Array:
        return design(step, count, np.full(step.space.dim, 0.5), self.design_width)

    def _begin(self, step: Step, progress: Progress, rows: Indices) -> None:
        """Start the first descent, once there are enough results to show a slope."""
        enough = len(step.evidence.succeeded(rows)) >= _variables(step.space) + 2
        if enough and (start := step.best(rows)) is not None:
            progress.best, progress.seen = start, len(step.evidence.points)
            step.stored(Atlas, "atlas").add(step.evidence, rows)
            self._descend(step, start, rows.tolist())

    def _absorb(self, step: Step, progress: Progress, rows: Indices, best: int) -> None:
        progress.seen, progress.best = len(step.evidence.points), step.better(best, rows)
        if descent := self._descent(step):
            descent.absorb(step, rows)
            return
        atlas = step.stored(Atlas, "atlas")
        atlas.add(step.evidence, rows)
        progress.survey_left -= len(rows)
        if progress.survey_left > 0:
            return
        if (start := atlas.next_start(step, self.basin_width)) is not None:
            self._descend(step, start, atlas.surroundings(step.evidence, start))

    def _descend(self, step: Step, start: int, members: list[int]) -> None:
        step.stored(Atlas, "atlas").spent.append(start)
        step.state["descent"] = vars(self.descent_kind(start, members, len(step.evidence.points)))

    def _descent(self, step: Step) -> Descent | None:
        return step.stored(self.descent_kind, "descent") if "descent" in step.state else None

    def _has_stalled(self, step: Step, descent: Descent, best: int) -> bool:
        return descent.has_stalled(step, float(step.evidence.values[best]))


def _variables(space: Space) -> int:
    """The dimension, but counting a choice once and not once for each option."""
    owned = [space.steps[own] for own in space.slices.values() if own.stop > own.start]
    return sum(1 if (steps == 1).all() else len(steps) for steps in owned)
