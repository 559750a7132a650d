"""Whose turn it is: a first design, then descents and surveys in alternation."""

from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.engine.adaptive.atlas import Atlas, count_apart
from sagrs.engine.adaptive.descent import Descent
from sagrs.engine.adaptive.noisy import NoisyDescent, noisy_pool
from sagrs.engine.adaptive.searches import Breeder
from sagrs.engine.adaptive.watch import Watch
from sagrs.engine.evidence import Focus, Step, Suggestion
from sagrs.engine.judge import Judge
from sagrs.engine.spreading import design
from sagrs.engine.strategy import Strategy
from sagrs.space import Space

MOST_SPARE = 13  # points in the design beyond one for each variable
DESIGN_WIDTH = 0.62  # of each range: the rim is farther, on average, from wherever the best lies
REDESIGN_WIDTH = 0.05  # around the old optimum, after a change
SURVEY = 4  # evaluations for each dimension, and for three more
MOST_FITS = 4  # on one pool, when several results arrive together
POPULATION = 14  # and one more for every two dimensions
RESTRICTED_EFFORT = 2  # times the individuals and generations, on grids and edges

Part = TypeVar("Part")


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
    noisy: bool
    changing: bool

    picks_singly = True

    def preliminaries(self, step: Step) -> list[Suggestion]:
        progress, watch = _stored(Progress, step, "progress"), _stored(Watch, step, "watch")
        if self._watches and progress.best is not None:
            self._look_for_change(step, progress, watch, progress.best)
            progress = _stored(Progress, step, "progress")
        points, origin = step.evidence.points[:0], "design"
        if not progress.designed:
            progress.designed = True
            points = self._design(step, watch)
        elif self._watches and progress.best is not None and watch.due(step):
            points, origin = step.evidence.points[[progress.best]], "check"
        return [Suggestion(point, origin) for point in points]

    def focus(self, step: Step) -> Focus | None:
        progress = _stored(Progress, step, "progress")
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
        return _stored(Atlas, step, "atlas").focus(step, progress.best, fits)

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
        best = _stored(Progress, step, "progress").best
        return breeder.search_box(step, judges, step.evidence.points[best])

    def move_on(self, step: Step) -> bool:
        """End the descent, if one is running, and begin a survey."""
        if (descent := self._descent(step)) is None:
            return False
        visited = np.r_[descent.centre, step.evidence.since(descent.born)]
        _stored(Atlas, step, "atlas").add(step.evidence, visited, spent=True)
        _stored(Progress, step, "progress").survey_left = SURVEY * (step.space.dim + 3)
        ended = step.state.pop("descent")
        if self.noisy:  # the leader is put aside, and taken up again after each challenger
            challenged = "leader" in step.state
            step.state["leader"] = _leading(ended, step.state.get("leader"))
            if challenged:
                self._resume_leader(step)
        return True

    def final_focus(self, step: Step, rows: Indices, best: int) -> Focus:
        if "leader" in step.state:
            step.state["descent"] = _leading(step.state.pop("leader"), step.state.get("descent"))
        if descent := self._descent(step):
            descent.absorb(step, step.evidence.since(_stored(Progress, step, "progress").seen))
        focus = descent and descent.focus(step, self.pool_size, MOST_FITS)
        return focus or super().final_focus(step, rows, best)

    def remembered(self, step: Step) -> int:
        if self.noisy and self.changing:
            window = self.pool_size or noisy_pool(step.space.dim)
            return max(len(step.evidence.points) - window, 0)
        return _stored(Watch, step, "watch").horizon

    @property
    def _watches(self) -> bool:
        """Under noise a second reading proves no change, and the pool forgets by age alone."""
        return self.changing and not self.noisy

    def _design(self, step: Step, watch: Watch) -> Array:
        variables = _variables(step.space)
        count = min(2 * variables + 1, variables + MOST_SPARE)
        evidence = step.evidence
        count -= len(evidence.pending) + count_apart(evidence, evidence.since(watch.horizon))
        if not watch.optima:
            return design(step, count, np.full(step.space.dim, 0.5), DESIGN_WIDTH)
        nearby = design(step, count, step.evidence.points[watch.optima[0]], REDESIGN_WIDTH)
        return np.vstack([watch.revisits(step), nearby])

    def _begin(self, step: Step, progress: Progress, rows: Indices) -> None:
        """Start the first descent, once there are enough results to show a slope."""
        enough = len(step.evidence.succeeded(rows)) >= _variables(step.space) + 2
        if enough and (start := step.best(rows)) is not None:
            progress.best, progress.seen = start, len(step.evidence.points)
            _stored(Atlas, step, "atlas").add(step.evidence, rows)
            if self._watches:
                _stored(Watch, step, "watch").calibrate(step, rows, start)
            self._descend(step, start, rows.tolist())

    def _absorb(self, step: Step, progress: Progress, rows: Indices, best: int) -> None:
        progress.seen = len(step.evidence.points)
        if self._watches:
            rows = np.setdiff1d(rows, _stored(Watch, step, "watch").checks(step, rows, best))
        progress.best = step.better(best, rows)
        if descent := self._descent(step):
            descent.absorb(step, rows)
            return
        atlas = _stored(Atlas, step, "atlas")
        atlas.add(step.evidence, rows)
        progress.survey_left -= len(rows)
        if progress.survey_left > 0:
            return
        if (start := atlas.next_start(step)) is not None:
            self._descend(step, start, atlas.surroundings(step.evidence, start))
        elif "leader" in step.state:
            self._resume_leader(step)

    def _descend(self, step: Step, start: int, members: list[int]) -> None:
        _stored(Atlas, step, "atlas").spent.append(start)
        step.state["descent"] = vars(self._kind(start, members, len(step.evidence.points)))

    def _resume_leader(self, step: Step) -> None:
        step.state["descent"] = step.state.pop("leader")
        _stored(NoisyDescent, step, "descent").resume(step)

    def _descent(self, step: Step) -> Descent | None:
        return _stored(self._kind, step, "descent") if "descent" in step.state else None

    @property
    def _kind(self) -> type[Descent]:
        return NoisyDescent if self.noisy else Descent

    def _has_stalled(self, step: Step, descent: Descent, best: int) -> bool:
        if not self.noisy:
            tolerance = _stored(Watch, step, "watch").tolerance
            return descent.has_stalled(step, float(step.evidence.values[best]), tolerance)
        leader = _leading(step.state["descent"], step.state.get("leader"))
        return not self.changing and descent.has_stalled(step, leader["level"] or 0, 0)

    def _look_for_change(self, step: Step, progress: Progress, watch: Watch, best: int) -> None:
        checks = watch.checks(step, step.evidence.since(progress.seen), best)
        if len(checks) and watch.sees_change(step, checks, best):
            self.move_on(step)
            watch.forget(step, int(checks[-1]), _stored(Atlas, step, "atlas").optima(step, best))
            step.state["progress"] = vars(Progress(seen=watch.horizon))
            del step.state["atlas"]


def _leading(descent: dict[str, Any], other: dict[str, Any] | None) -> dict[str, Any]:
    """Of two stored noisy descents, the one with the lower prediction at its centre."""
    rated = [each for each in (descent, other) if each and each["level"] is not None]
    return min(rated, key=lambda each: each["level"], default=descent)


def _variables(space: Space) -> int:
    """The dimension, but counting a choice once and not once for each option."""
    owned = [space.steps[own] for own in space.slices.values() if own.stop > own.start]
    return sum(1 if (steps == 1).all() else len(steps) for steps in owned)


def _stored(kind: type[Part], step: Step, key: str) -> Part:
    """An instance whose fields live in the step's state, so that changing it changes the state."""
    if key not in step.state:
        step.state[key] = vars(kind())
    part = object.__new__(kind)
    part.__dict__ = step.state[key]
    return part
