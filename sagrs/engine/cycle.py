"""The one cycle: choose a pool, fit, search, pick."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from sagrs.arrays import Array
from sagrs.engine.evidence import Focus, Step, Suggestion
from sagrs.engine.feasibility import Doubt
from sagrs.engine.judge import FORBIDDEN, Judge
from sagrs.engine.novelty import new_rows
from sagrs.engine.spreading import fill_gaps
from sagrs.engine.strategy import Strategy
from sagrs.errors import PluginError, SagrsError

MOST_FOCUSES = 4  # tried in one cycle, before it settles for filling a gap
LONGEST_WAIT = 10_000  # generations, for a policy to ask for a true evaluation


@dataclass(frozen=True)
class Cycle:
    """It keeps the promises that plugins need not: inside the space, and no point twice."""

    strategy: Strategy
    surrogates: list[Any]  # one for each island
    policy: Any
    generations: int = 0
    batch_size: int | None = None
    noisy: bool = False

    def run(self, step: Step, count: int, among: Array | None = None) -> list[Suggestion]:
        """`count` suggestions, or a whole generation; none only if no new point is left."""
        origin = "design"
        for _ in range(MOST_FOCUSES):
            if (focus := self.strategy.focus(step)) is None:
                break
            origin = "fallback"
            if (judges := self.fit(step, focus)) is None:
                break
            self.strategy.learn(step, judges)
            if among is None:
                batch = self._search_and_pick(step, focus, judges, count)
            else:
                batch = self._pick(step, focus, judges, among, count)
            if batch:
                return batch
            if among is not None or not self.strategy.move_on(step):
                break
        return [Suggestion(p, origin) for p in fill_gaps(step, count, self.taken(step), among)]

    def fit(self, step: Step, focus: Focus) -> list[Judge] | None:
        try:
            doubt = Doubt(step, focus)
            return [
                Judge(step, focus, surrogate, island, self.policy, doubt)
                for island, surrogate in enumerate(self.surrogates)
            ]
        except SagrsError:
            raise
        except Exception as error:  # a costly run outlives a model that one pool defeats
            cause = f"{type(error).__name__}: {error}"
            message = f"the surrogate could not be fitted ({cause}); filling a gap in the space"
            warnings.warn(message, RuntimeWarning, stacklevel=1)
            return None

    def taken(self, step: Step) -> Array:
        """The points that a search must not find again."""
        evidence = step.evidence
        first = len(evidence.points) if self.noisy else self.strategy.remembered(step)
        return np.vstack([evidence.points[first:], evidence.pending])

    def _search_and_pick(
        self, step: Step, focus: Focus, judges: list[Judge], count: int
    ) -> list[Suggestion]:
        if hasattr(self.policy, "evaluates"):
            generation = self.strategy.search(step, judges, self._until_true_generation(step))
            return self._pick(step, focus, judges, generation, None)
        singly = self.strategy.picks_singly and not hasattr(self.policy, "pick")
        batch: list[Suggestion] = []
        for size in [1] * count if singly else [count]:
            ahead = step.awaiting(batch)
            for judge in judges:
                judge.mind_pending(ahead)
            candidates = self.strategy.search(ahead, judges, self.generations)
            batch += self._pick(ahead, focus, judges, candidates, size)
        return batch

    def _pick(
        self, step: Step, focus: Focus, judges: list[Judge], candidates: Array, count: int | None
    ) -> list[Suggestion]:
        """`count` of the new and allowed candidates, or with no count all that are not doubted."""
        candidates = candidates[new_rows(candidates, self.taken(step))]
        candidates = step.rng.permutation(candidates[step.space.allows(candidates)])  # for ties
        if not len(candidates):
            return []
        judge = judges[step.evidence.trials % len(judges)]  # islands take turns
        scores = judge(candidates)
        sound = len(scores) - int((scores >= FORBIDDEN).sum())
        ranked = candidates[scores.argsort(kind="stable")[: max(sound, count or 1)]]
        picks = ranked if count is None else judge.pick(ranked, count)
        return [
            Suggestion(point, focus.origin, value if np.isfinite(value) else None)
            for point, value in zip(picks, judge.predict(picks).tolist(), strict=True)
        ]

    def _until_true_generation(self, step: Step) -> int:
        done = step.state.get("generation", 0)
        for more in range(1, LONGEST_WAIT):
            if self.policy.evaluates(done + more):
                step.state["generation"] = done + more
                return more
        name = type(self.policy).__name__
        raise PluginError(f"{name} evaluates none of {LONGEST_WAIT:,} generations")
