"""The engine as an optimizer sees it: observations and state in, suggestions out."""

import copy
import functools
from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from sagrs.arrays import Array
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.cost import Costs
from sagrs.engine.cycle import Cycle
from sagrs.engine.encoding import Genomes
from sagrs.engine.incumbent import Incumbent, incumbent, undeclared_noise
from sagrs.engine.sampling import fill_gaps
from sagrs.engine.state import SearchState, dump, load
from sagrs.engine.step import MAX_FITS, Exhausted, Step, Suggestion, Unaffordable
from sagrs.engine.training import training_rows
from sagrs.plugins.registry import accepted
from sagrs.results.observations import Observations

MIN_FOR_GAINS = 3  # results, before a model can compare batches
# A sum counts one doubt once for each trial, and would send whole batches where least is known.
BATCH_BOLDNESS = 0.4
HOPELESS = 1e6  # as a score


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
        with one_blas_thread():
            chosen = max(count, self._cycle.settings.batch_size or 1)
            step = self._step(observations, state, rng, len(observations.pending) + chosen)
            step = replace(step, costs=Costs(self._encoding, step.observations, step.state.costs))
            if among is None:
                batch = self._batch(step, count)
            else:
                batch = self._cycle.run(step, count, among)
        state.clear()
        state.update(dump(step.state))
        return batch

    def gains(
        self, observations: Observations, batches: list[Genomes], rng: np.random.Generator
    ) -> Array:
        """The logarithm of what each batch should gain as a whole, by one model of all the results.

        That is the sum of its trials' gains, each beside the pending trials and those before it.
        """
        observations, gains = training_rows(observations), np.zeros(len(batches))
        if len(batches) < 2 or len(observations.succeeded(observations.since(0))) < MIN_FOR_GAINS:
            return gains
        state, noisy = self._strategy.state(), self._cycle.settings.noisy
        with one_blas_thread():
            costs = Costs(self._encoding, observations, state.costs)
            step = Step(self._encoding, observations, state, rng, noisy, MAX_FITS, costs)
            pool = self._strategy.pool(step) or self._strategy.final_pools(step)[-1]
            name = (pool.policy or self._strategy.policy).partition(",")[0]
            if accepted("policy", name, {"boldness": BATCH_BOLDNESS}):
                pool = replace(pool, policy=f"{name},boldness={BATCH_BOLDNESS}")
            if not (acquisitions := self._cycle.fit(step, pool)):
                return gains
            acquisition = acquisitions[0]
            acquisition.set_pending(step)
            gains = _log_gains(acquisition, np.stack([batch[0] for batch in batches]))
            for number, batch in enumerate(batches):
                for place in range(1, len(batch)):
                    acquisition.set_pending(
                        step.awaiting([Suggestion(g, "") for g in batch[:place]])
                    )
                    [gain] = _log_gains(acquisition, batch[[place]])
                    gains[number] = np.logaddexp(gains[number], gain)
        return gains

    def incumbent(self, observations: Observations, state: dict[str, Any]) -> Incumbent | None:
        """The best results; or None if the best readings are neither lucky nor stale."""
        if not self._repeats:
            return None
        with one_blas_thread():
            step = self._step(observations, copy.deepcopy(state), np.random.default_rng(0))
            rows = step.observations.succeeded(observations.since(self._strategy.horizon(step)))
            found = None
            for pool in self._strategy.final_pools(step) if step.noisy and len(rows) > 1 else []:
                if acquisitions := self._cycle.fit(replace(step, arrived=MAX_FITS), pool):
                    found = incumbent(acquisitions[0])
                    if len(found.front):
                        break
        rows = rows[step.space.contains(observations.genomes[rows])]
        return found or Incumbent(observations.rank(rows), observations.front(rows))

    def undeclared_noise(self, observations: Observations) -> tuple[float, float] | None:
        """If readings prove noisy, the best one's estimated true value, and their deviation."""
        step = Step(
            self._encoding, training_rows(observations), SearchState(), np.random.default_rng(0)
        )
        if self._repeats or observations.objectives.shape[1] > 1 or not step.space.ordered.any():
            return None
        best = step.best(observations.since(0))
        with one_blas_thread():
            return None if best is None else undeclared_noise(step, best)

    def summary(self, observations: Observations) -> dict[str, Any]:
        return self._strategy.summary(observations)

    def _step(
        self,
        observations: Observations,
        stored: dict[str, Any],
        rng: np.random.Generator,
        under_way: int = 1,
    ) -> Step[Any]:
        """A step whose strategy has taken in the new results."""
        observations, state = training_rows(observations), load(self._strategy.state, stored)
        if observations.penalised[: state.seen].sum() != state.penalties:
            state = self._strategy.state()  # it was learned from values that prove to be penalties
        rows = observations.since(state.seen)
        # A round may be asked for a trial at a time, so it is measured until results come back.
        state.parallel = max(under_way, state.under_way if len(rows) else state.parallel)
        state.under_way, state.seen = under_way, len(observations)
        state.penalties = int(observations.penalised.sum())
        step = Step(self._encoding, observations, state, rng, self._cycle.settings.noisy, len(rows))
        if len(rows):
            self._strategy.update(step, rows)
        return step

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
        if design := _affordable(step, self._new(step, self._strategy.design(step))):
            return design
        more = self._cycle.run(step, self._cycle.settings.batch_size or count)
        if not more and self._repeats:
            pending = step.observations.pending
            more = [Suggestion(genome, "check") for genome in fill_gaps(step, count, pending)]
        elif not more:
            raise Exhausted("the space is used up")
        if more and not (more := _affordable(step, more)):
            raise Unaffordable("the next trial would take more than is left")
        return more

    def _new(self, step: Step[Any], suggestions: list[Suggestion]) -> list[Suggestion]:
        if not suggestions:
            return []
        genomes = np.stack([suggestion.genome for suggestion in suggestions])
        taken = step.observations.pending if self._repeats else self._cycle.taken(step)
        return [suggestions[row] for row in self._encoding.new(genomes, taken)]


def _log_gains(acquisition: Acquisition, genomes: Genomes) -> Array:
    """Minus the scores, which the default policies make a log gain. A violation outweighs any."""
    scores, violations = acquisition.scores(genomes), acquisition.violations(genomes)
    return np.where(violations > 0, -HOPELESS * (1 + violations), -np.fmin(scores, HOPELESS))


def _affordable(step: Step[Any], suggestions: list[Suggestion]) -> list[Suggestion]:
    """Those that are expected to stay within the limits on cost, each beside those before it."""
    if not step.costs:
        return suggestions
    kept: list[Suggestion] = []
    for each in suggestions:
        pending = step.awaiting(kept).observations.pending
        if step.costs.log_shares(each.genome[None], pending, caution=0)[0] <= 0:
            kept.append(each)
    return kept


def one_blas_thread() -> Any:
    """A context for our small matrices: more threads only slow them, and change the rounding."""
    return _blas().limit(limits=1)


@functools.cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")
