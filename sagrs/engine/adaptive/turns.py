"""Whose turn it is: a first design, then descents and surveys in alternation."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.engine.adaptive.descent import Descent
from sagrs.engine.adaptive.landmarks import isolation, landmarks
from sagrs.engine.adaptive.searches import Breeder
from sagrs.engine.evidence import Step, Suggestion
from sagrs.engine.judge import Focus, Judge
from sagrs.engine.spreading import latin_hypercube
from sagrs.engine.strategy import Strategy

DESIGN = 2.0
DESIGN_WIDTH = 0.7  # of each range: the rim is farther, on average, from wherever the best lies
SURVEY = 2.0
APART = 0.05
MOST_FITS = 4
POPULATION = 20
BEST_TRUST = 1.0


@dataclass
class Progress:
    """Plain data, stored with the study. Rows are the evidence's."""

    seen: int = 0
    best: int | None = None
    landmarks: list[int] = field(default_factory=list)
    spent: list[int] = field(default_factory=list)  # landmarks that a descent has been through
    survey_left: int = 0
    descent: dict[str, Any] | None = None
    models: dict[str, Any] = field(default_factory=dict)  # the surveys'


def _bound(kind: Any, holder: dict[str, Any], key: str) -> Any:
    """An instance whose fields live in the state, so that changing it changes the state."""
    instance = kind(**holder.get(key, {}))
    holder[key] = vars(instance)
    return instance


@dataclass(frozen=True)
class Adaptive(Strategy):
    toolbox: Any
    pool_size: int | None
    population_size: int | None
    noisy: bool
    changing: bool

    picks_singly = True

    def preliminaries(self, step: Step) -> list[Suggestion]:
        space = step.space
        missing = int(DESIGN * space.dim + 1) - step.evidence.trials
        if missing <= 0 or step.state.get("designed"):
            return []
        step.state["designed"] = True
        widths = np.where(space.steps > 0.1, 1, DESIGN_WIDTH)
        points = space.snap(0.5 + widths * (latin_hypercube(missing, space.dim, step.rng) - 0.5))
        if not (allowed := space.allows(points)).all():
            points = np.vstack([points[allowed], space.sample((~allowed).sum(), step.rng)])
        return [Suggestion(point, "design") for point in points]

    def focus(self, step: Step) -> Focus | None:
        evidence, progress = step.evidence, _bound(Progress, step.state, "progress")
        rows, progress.seen = evidence.since(progress.seen), len(evidence.points)
        before = progress.best
        progress.best = step.best(rows if before is None else np.r_[before, rows])
        fits = min(max(len(rows), 1), MOST_FITS)
        if progress.descent is not None:
            descent = _bound(Descent, vars(progress), "descent")
            if len(rows):
                descent.absorb(step, rows)
            if not descent.is_over(step, progress.best):
                if focus := descent.focus(step, self.pool_size, fits):
                    return focus
            self.move_on(step)
            return self.focus(step)

        known = np.r_[progress.landmarks, rows].astype(np.intp)
        if (
            progress.best is None
            or len(evidence.succeeded(known)) < step.space.dim + 2
            and not progress.spent
        ):
            progress.landmarks = known.tolist()
            return None
        first = not progress.spent
        progress.landmarks = (
            known if first and len(known) < 300 else landmarks(evidence, known)
        ).tolist()
        progress.survey_left -= len(rows)
        start = progress.best if progress.best != before or first else None
        if start is None and progress.survey_left <= 0:
            start = self._next_start(step, progress)
        if start is not None:
            progress.spent.append(start)
            members = known if first else known[~(evidence.values[known] < evidence.values[start])]
            progress.descent = vars(
                Descent(start, np.union1d(members, [start]).tolist(), self.noisy)
            )
            return self.focus(step)
        pool = np.union1d(progress.landmarks, [progress.best])
        if not np.ptp(evidence.values[evidence.succeeded(pool)]):
            return None
        return Focus(pool, progress.models, "global", progress.best, fits)

    def final_focus(self, step: Step, rows: Indices, best: int) -> Focus:
        return self.focus(step) or super().final_focus(step, rows, best)

    def move_on(self, step: Step) -> bool:
        progress = _bound(Progress, step.state, "progress")
        if progress.descent is None:
            return False
        descent = Descent(**progress.descent)
        known = np.union1d(
            progress.landmarks,
            np.r_[
                descent.members, descent.centre, step.evidence.since(progress.seen - descent.age)
            ],
        )
        kept = landmarks(step.evidence, known)
        progress.spent = [
            row for row in kept.tolist() if row in progress.spent or row not in progress.landmarks
        ] or [descent.centre]
        progress.landmarks, progress.descent = kept.tolist(), None
        progress.survey_left = int(SURVEY * (step.space.dim + 3))
        return True

    def search(self, step: Step, judges: list[Judge], generations: int) -> Array:
        progress = _bound(Progress, step.state, "progress")
        if judges[0]._doubt.restricts or step.space.steps.any():
            generations *= 4
        breeder = Breeder(
            self.toolbox, self.population_size or POPULATION + step.space.dim, generations
        )
        points = step.evidence.points
        descent = progress.descent and _bound(Descent, vars(progress), "descent")
        if descent and not hasattr(judges[0], "looked"):
            descent.learn(step, judges[0])
        centre = points[descent.centre if descent else progress.best]
        judges[0].looked = True
        for judge in judges:
            judge.look_again(step, BEST_TRUST * float(judge.predict(centre[None])[0]))
        if not descent:
            return breeder.search_box(step, judges, centre, points[judges[0].pool])
        return breeder.search_region(step, judges, descent.region(step, judges[0]))

    def _next_start(self, step: Step, progress: Progress) -> int | None:
        """The best landmark that no descent has been through, and that stands apart."""
        rows, distances = isolation(step.evidence, np.array(progress.landmarks))
        return step.best(rows[(distances > APART) & ~np.isin(rows, progress.spent)])
