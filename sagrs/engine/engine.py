"""The engine as an optimizer sees it: evidence and state in, suggestions out."""

import copy
import functools
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from sagrs.arrays import Array
from sagrs.engine.evidence import Evidence, Exhausted, Step, Suggestion
from sagrs.engine.novelty import new_rows
from sagrs.engine.presets import configure
from sagrs.engine.spreading import fill_gaps
from sagrs.space import Space


class Engine:
    """It holds no state of its own. Options are those of `presets.configure`."""

    def __init__(self, space: Space, **options: Any) -> None:
        self._space, self._cycle = space, configure(space, **options)
        self._strategy = self._cycle.strategy
        self._repeats = bool(options.get("noisy") or options.get("changing"))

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
        step = Step(self._space, evidence.tamed(), state, rng)
        with _blas().limit(limits=1):
            if among is not None:
                return self._cycle.run(step, count, among)
            queued = [Suggestion(np.array(point), *rest) for point, *rest in state.get("queue", [])]
            batch = self._new(step, queued)
            try:
                while len(batch) < count and (more := self._more(step, batch, count)):
                    batch += more
            except Exhausted:
                if not batch:
                    raise
        state["queue"] = [[s.point.tolist(), s.origin, s.predicted] for s in batch[count:]]
        return batch[:count]

    def recommend(
        self, evidence: Evidence, state: dict[str, Any]
    ) -> tuple[int, float | None] | None:
        """The best row, where the best reading may be lucky or stale; under noise, a prediction."""
        if not self._repeats:
            return None
        step = Step(self._space, evidence.tamed(), copy.deepcopy(state), np.random.default_rng(0))
        rows = evidence.since(self._strategy.remembered(step))
        if (best := step.best(rows)) is None:
            return None
        with _blas().limit(limits=1):
            if self._cycle.noisy:
                focus = self._strategy.final_focus(step, rows, best)
                if judges := self._cycle.fit(step, focus):
                    row = judges[0].best_row(step)
                    return row, float(judges[0].predict(evidence.points[[row]])[0])
        return best, None

    def summary(self, evidence: Evidence) -> dict[str, Any]:
        return self._strategy.summary(evidence)

    def _more(self, step: Step, batch: list[Suggestion], count: int) -> list[Suggestion]:
        step, count = step.awaiting(batch), count - len(batch)
        more = self._new(step, self._strategy.preliminaries(step))
        if more := more or self._cycle.run(step, self._cycle.batch_size or count):
            return more
        if not self._repeats:
            raise Exhausted("the space is used up")
        return [
            Suggestion(point, "check") for point in fill_gaps(step, count, step.evidence.pending)
        ]

    def _new(self, step: Step, suggestions: list[Suggestion]) -> list[Suggestion]:
        if not suggestions:
            return []
        points = np.array([suggestion.point for suggestion in suggestions])
        taken = step.evidence.pending if self._repeats else self._cycle.taken(step)
        return [suggestions[row] for row in new_rows(points, taken)]


@functools.cache
def _blas() -> Any:
    """Our matrices are small: more threads only slow them, and would change the rounding."""
    return ThreadpoolController().select(user_api="blas")
