"""The engine as an optimizer sees it: observations and state in, suggestions out."""

import copy
import functools
from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from sagrs.arrays import Array, Indices
from sagrs.engine.cycle import Cycle
from sagrs.engine.encoding import Genomes
from sagrs.engine.noise import undeclared_noise
from sagrs.engine.sampling import fill_gaps
from sagrs.engine.state import dump, load
from sagrs.engine.step import Exhausted, Step, Suggestion
from sagrs.extremes import LARGEST as LARGEST
from sagrs.observations import Observations


class Engine:
    """A cycle, run on the observations and state that it is handed; it keeps none of its own.

    `strategies.presets.configure` builds one.
    """

    def __init__(self, cycle: Cycle) -> None:
        self._cycle, self._strategy = cycle, cycle.strategy
        self._encoding = cycle.strategy.encoding
        self._repeats = cycle.settings.noisy or cycle.settings.changing

    def suggest(
        self,
        observations: Observations,
        state: dict[str, Any],
        count: int,
        rng: np.random.Generator,
        among: Genomes | None = None,
    ) -> list[Suggestion]:
        """Up to `count` suggestions. `state` is JSON data, and is updated in place.

        Raises Exhausted if there can never be another.
        """
        step = self._step(observations, state, rng)
        with one_blas_thread():
            if among is None:
                batch = self._batch(step, count)
            else:
                self._strategy.update(step)
                batch = self._cycle.run(step, count, among)
        state.clear()
        state.update(dump(step.state))
        return batch

    def recommend(
        self, observations: Observations, state: dict[str, Any]
    ) -> tuple[int, Array | None] | None:
        """The row to report, and under noise its predicted objectives.

        None if there is no noise or change, so that the best reading is neither lucky nor stale.
        """
        if not self._repeats:
            return None
        step = self._step(observations, copy.deepcopy(state), np.random.default_rng(0))
        rows = observations.since(self._strategy.horizon(step))
        if (best := step.best(rows)) is None:
            return None
        if self._cycle.settings.noisy and len(observations.succeeded(rows)) > 1:
            with one_blas_thread():
                pool = self._strategy.final_pool(step, rows, best)
                if acquisitions := self._cycle.fit(step, pool):
                    row = _choice(step, acquisitions[0].rank())
                    return row, acquisitions[0].predict(observations.genomes[[row]]).ravel()
        return best, None

    def undeclared_noise(self, observations: Observations) -> tuple[float, float] | None:
        """If readings prove noisy, the best one's estimated true value, and their deviation."""
        step = self._step(observations, {}, np.random.default_rng(0))
        if self._repeats or observations.objectives.shape[1] > 1 or not step.space.ordered.any():
            return None
        best = step.best(observations.since(0))
        with one_blas_thread():
            return None if best is None else undeclared_noise(step, best)

    def summary(self, observations: Observations) -> dict[str, Any]:
        return self._strategy.summary(observations)

    def _step(
        self, observations: Observations, state: dict[str, Any], rng: np.random.Generator
    ) -> Step[Any]:
        tamed = replace(observations, objectives=observations.objectives.clip(-LARGEST, LARGEST))
        return Step(self._encoding, tamed, load(self._strategy.state, state), rng)

    def _batch(self, step: Step[Any], count: int) -> list[Suggestion]:
        """Up to `count` suggestions. Any more from one cycle wait in the state's queue."""
        restore, plain = self._encoding.restore, self._encoding.plain
        batch = self._new(step, [Suggestion(restore(g), *rest) for g, *rest in step.state.queue])
        try:
            while len(batch) < count and (more := self._more(step, batch, count)):
                batch += more
        except Exhausted:
            if not batch:
                raise
        step.state.queue = [[plain(s.genome), s.origin, s.predicted] for s in batch[count:]]
        return batch[:count]

    def _more(self, step: Step[Any], batch: list[Suggestion], count: int) -> list[Suggestion]:
        step, count = step.awaiting(batch), count - len(batch)
        self._strategy.update(step)
        more = self._new(step, self._strategy.design(step))
        if more := more or self._cycle.run(step, self._cycle.settings.batch_size or count):
            return more
        if not self._repeats:
            raise Exhausted("the space is used up")
        return [Suggestion(g, "check") for g in fill_gaps(step, count, step.observations.pending)]

    def _new(self, step: Step[Any], suggestions: list[Suggestion]) -> list[Suggestion]:
        if not suggestions:
            return []
        genomes = np.stack([suggestion.genome for suggestion in suggestions])
        taken = step.observations.pending if self._repeats else self._cycle.taken(step)
        return [suggestions[row] for row in self._encoding.new(genomes, taken)]


def _choice(step: Step[Any], ranked: Indices) -> int:
    """The model's first; of several objectives, its first on the front that a result lists."""
    observations = step.observations
    if observations.objectives.shape[1] > 1:
        front = observations.front(ranked[step.space.contains(observations.genomes[ranked])])
        ranked = ranked[np.argsort(~np.isin(ranked, front), kind="stable")]
    return int(ranked[0])


def one_blas_thread() -> Any:
    """A context for our small matrices: more threads only slow them, and change the rounding."""
    return _blas().limit(limits=1)


@functools.cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")
