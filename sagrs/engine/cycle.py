"""The one cycle: choose a pool, fit, search, pick."""

import copy
import functools
import warnings
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from sagrs.arrays import Array
from sagrs.engine.evidence import Evidence, Exhausted, Focus, Step, Suggestion
from sagrs.engine.feasibility import Doubt
from sagrs.engine.judge import FORBIDDEN, Judge
from sagrs.engine.novelty import new_rows
from sagrs.engine.presets import configure
from sagrs.engine.spreading import fill_gaps
from sagrs.errors import PluginError, SagrsError
from sagrs.space import Space

MOST_FOCUSES = 4  # tried in one cycle, before it settles for filling a gap
LONGEST_WAIT = 10_000  # generations, for a policy to ask for a true evaluation


class Engine:
    """Keeps the promises that plugins need not: inside the space, and never the same point twice.

    It holds no state of its own. Options are those of `presets.configure`.
    """

    def __init__(self, space: Space, **options: Any) -> None:
        self._space, self._setup = space, configure(space, **options)
        self._strategy = self._setup.strategy
        self._noisy, self._changing = options.get("noisy"), options.get("changing")

    def suggest(
        self,
        evidence: Evidence,
        state: dict[str, Any],
        count: int,
        rng: np.random.Generator,
        among: Array | None = None,
    ) -> list[Suggestion]:
        """Up to `count` points. What a cycle yields beyond them waits in `state` for the next call.

        Raises Exhausted if there can never be another.
        """
        step = Step(self._space, evidence, state, rng)
        with _one_thread():
            if among is not None:
                return self._cycle(step, count, among)
            waiting = [
                Suggestion(np.array(point), *rest) for point, *rest in state.get("queue", [])
            ]
            batch = self._new(step, waiting)
            try:
                while len(batch) < count:
                    ahead = step.awaiting(batch) if batch else step
                    wanted = self._setup.batch_size or count - len(batch)
                    more = self._new(ahead, self._strategy.preliminaries(ahead))
                    if not (more := more or self._cycle(ahead, wanted)):
                        raise Exhausted("the space is used up")
                    batch += more
            except Exhausted:
                if not batch and not (self._repeats and len(evidence.pending)):
                    raise
        state["queue"] = [[s.point.tolist(), s.origin, s.predicted] for s in batch[count:]]
        return batch[:count]

    def recommend(
        self, evidence: Evidence, state: dict[str, Any]
    ) -> tuple[int, float | None] | None:
        """The best row, where the best reading is not to be trusted; and, if noisy, its true value."""
        step = Step(self._space, evidence, state, np.random.default_rng(0))
        rows = evidence.since(self._strategy.remembered(step)) if self._repeats else None
        if rows is None or (best := step.best(rows)) is None:
            return None
        if not self._noisy:
            return best, None
        step = replace(step, state=copy.deepcopy(state))
        with _one_thread():
            focus = self._strategy.final_focus(step, rows, best)
            if (judges := self._fit(step, focus)) is None:
                return best, None
            row = judges[0].best_row(step)
            return row, float(judges[0].predict(evidence.points[[row]])[0])

    def summary(self, evidence: Evidence, state: dict[str, Any]) -> dict[str, Any]:
        return self._strategy.summary(evidence)

    def _cycle(self, step: Step, count: int, among: Array | None = None) -> list[Suggestion]:
        origin = "design"
        for _ in range(MOST_FOCUSES):
            if (focus := self._strategy.focus(step)) is None:
                break
            origin = "fallback"
            if (judges := self._fit(step, focus)) is None:
                break
            self._strategy.learn(step, judges)
            if batch := self._choose(step, focus, judges, count, among):
                return batch
            if among is not None or not self._strategy.move_on(step):
                break
        return [Suggestion(p, origin) for p in fill_gaps(step, count, self._taken(step), among)]

    def _fit(self, step: Step, focus: Focus) -> list[Judge] | None:
        try:
            doubt = Doubt(step, focus)
            return [
                Judge(step, focus, surrogate, island, self._setup.policy, doubt)
                for island, surrogate in enumerate(self._setup.surrogates)
            ]
        except SagrsError:
            raise
        except Exception as error:
            warnings.warn(
                f"the surrogate could not be fitted ({type(error).__name__}: {error}); "
                "filling a gap in the space instead",
                RuntimeWarning,
                stacklevel=1,
            )
            return None

    def _choose(
        self, step: Step, focus: Focus, judges: list[Judge], count: int, among: Array | None
    ) -> list[Suggestion]:
        policy, batch = self._setup.policy, list[Suggestion]()
        whole = hasattr(policy, "evaluates") and among is None
        singly = self._strategy.picks_singly and not (hasattr(policy, "pick") or among is not None)
        while True:
            candidates = among
            if candidates is None:
                candidates = self._strategy.search(step, judges, self._generations(step))
            judge = judges[step.evidence.trials % len(judges)]  # islands take turns to pick
            ranked = self._ranked(step, judge, candidates, count)
            if not len(ranked):
                break
            picks = ranked if whole else judge.pick(ranked, 1 if singly else count)
            predicted = judge.predict(picks).tolist()
            chosen = [
                Suggestion(point, focus.origin, value if np.isfinite(value) else None)
                for point, value in zip(picks, predicted, strict=True)
            ]
            batch += chosen
            if len(batch) >= count or whole or not singly:
                break
            step = step.awaiting(chosen)
            for judge in judges:
                judge.mind_pending(step)
        return batch

    def _ranked(self, step: Step, judge: Judge, candidates: Array, count: int) -> Array:
        """The new and allowed candidates, best first; doubtful ones only to make up `count`."""
        candidates = candidates[new_rows(candidates, self._taken(step))]
        candidates = step.rng.permutation(candidates[self._space.allows(candidates)])  # for ties
        if not len(candidates):
            return candidates
        scores = judge(candidates)
        return candidates[scores.argsort(kind="stable")][
            : max((~(scores >= FORBIDDEN)).sum(), count)
        ]

    def _generations(self, step: Step) -> int:
        """How many to evolve now. Under generation-based control, up to the next true one."""
        policy, done = self._setup.policy, step.state.get("generation", 0)
        if not hasattr(policy, "evaluates"):
            return self._setup.generations
        for more in range(1, LONGEST_WAIT):
            if policy.evaluates(done + more):
                step.state["generation"] = done + more
                return more
        raise PluginError(f"{type(policy).__name__} evaluates none of {LONGEST_WAIT:,} generations")

    @property
    def _repeats(self) -> bool:
        return bool(self._noisy or self._changing)

    def _taken(self, step: Step) -> Array:
        """What a search must not find again."""
        evidence = step.evidence
        first = len(evidence.points) if self._noisy else self._strategy.remembered(step)
        return np.vstack([evidence.points[first:], evidence.pending])

    def _new(self, step: Step, suggestions: list[Suggestion]) -> list[Suggestion]:
        if not suggestions:
            return []
        points = np.array([suggestion.point for suggestion in suggestions])
        taken = step.evidence.pending if self._repeats else self._taken(step)
        return [suggestions[row] for row in new_rows(points, taken)]


@functools.cache
def _thread_pools() -> Any:
    return ThreadpoolController().select(user_api="blas")


def _one_thread() -> AbstractContextManager[Any]:
    """Our matrices are small: threads only slow them, and would change the rounding."""
    limit: AbstractContextManager[Any] = _thread_pools().limit(limits=1)
    return limit
