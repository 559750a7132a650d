"""The one cycle: choose a pool, fit, search, pick."""

import warnings
from typing import Any

import numpy as np

from sagrs.engine.acquisition import Acquisition
from sagrs.engine.encoding import Genomes
from sagrs.engine.feasibility import Feasibility
from sagrs.engine.model import own_copy
from sagrs.engine.sampling import fill_gaps
from sagrs.engine.step import Pool, Step, Suggestion
from sagrs.engine.strategy import Strategy
from sagrs.errors import PluginError, SagrsError
from sagrs.plugins.registry import accepted, load_plugin

MAX_POOLS = 4  # tried in one cycle, before it settles for filling a gap
MAX_WAIT = 10_000  # generations, for a policy to ask for a true evaluation
PENDING_FOR_A_PICK = 16  # a search yields one pick, and one more for every so many pending trials


class Cycle:
    """A strategy and its plugins, turned into suggestions that lie in the space and are new.

    Args:
        surrogates: the user's, one for each island. With none, the strategy names its own.
        policy: likewise.
    """

    def __init__(self, strategy: Strategy[Any], surrogates: list[Any], policy: Any) -> None:
        self.strategy, self.settings = strategy, strategy.settings
        self._surrogates, self._policy = surrogates, policy
        self._plugins: dict[tuple[object, ...], Any] = {}

    def run(self, step: Step[Any], count: int, among: Genomes | None = None) -> list[Suggestion]:
        """`count` suggestions, or a whole generation; none only if no new point is left."""
        origin = "design"
        for _ in range(MAX_POOLS):
            if (pool := self.strategy.pool(step)) is None:
                break
            origin = "fallback"
            if (acquisitions := self.fit(step, pool)) is None:
                break
            self.strategy.learn(step, acquisitions)
            size = min(count, pool.max_picks or count) if among is None else count
            batch = self._search_and_pick(step, acquisitions, size, among)
            if batch:
                return batch
            if among is not None or not self.strategy.move_on(step):
                break
        return [Suggestion(g, origin) for g in fill_gaps(step, count, self.taken(step), among)]

    def fit(self, step: Step[Any], pool: Pool) -> list[Acquisition] | None:
        """One acquisition for each island, or None with a warning if a surrogate fails."""
        strategy, policy = self.strategy, self._policy or self._default_policy(pool)
        default = pool.surrogate or step.encoding.surrogate or strategy.surrogate
        defaults = {"constraints": strategy.constraint_surrogate, "failures": Strategy.surrogate}
        kind = pool.acquisition or Acquisition
        try:
            feasibility = Feasibility(
                step,
                pool,
                lambda role: self._surrogate(role, step.encoding.surrogate or defaults[role]),
                not kind.models_constraints,
            )
            return [
                kind(step, pool, self._surrogate("objective", default, i), i, policy, feasibility)
                for i in range(len(self._surrogates) or 1)
            ]
        except SagrsError:
            raise
        except Exception as error:  # a costly run outlives a model that one pool defeats
            cause = f"{type(error).__name__}: {error}"
            message = f"the surrogate could not be fitted ({cause}); filling a gap in the space"
            warnings.warn(message, RuntimeWarning, stacklevel=1)
            return None

    def taken(self, step: Step[Any]) -> Genomes:
        """The genomes that a search must not find again."""
        return step.observations.taken(self.settings.noisy, self.strategy.horizon(step))

    def _surrogate(self, role: str, default: Any, island: int = 0) -> Any:
        """The surrogate for a role: a copy of its own, so that one fit does not undo another.

        A user's surrogate models the outputs. Where evaluations fail is none of them, and is a
        step that a model of smooth outputs may not be able to follow.
        """
        if (key := (role, default, island)) not in self._plugins:
            if self._surrogates and role != "failures":
                surrogate = self._surrogates[island]
            else:
                options = accepted("surrogate", default, self.strategy.surrogate_options)
                surrogate = load_plugin("surrogate", default, **options)
            self._plugins[key] = own_copy(surrogate, self.settings.noisy)
        return self._plugins[key]

    def _default_policy(self, pool: Pool) -> Any:
        name = pool.policy or self.strategy.policy
        if (key := ("policy", name)) not in self._plugins:
            self._plugins[key] = load_plugin("policy", name)
        return self._plugins[key]

    def _search_and_pick(
        self, step: Step[Any], acquisitions: list[Acquisition], count: int, among: Genomes | None
    ) -> list[Suggestion]:
        """Up to `count` picks, each made with those before it pending, so that it adds the most."""
        policy, strategy = acquisitions[0].policy, self.strategy
        if among is None and hasattr(policy, "evaluates"):
            _set_pending(step, acquisitions)
            generation = strategy.search(step, acquisitions, _until_true_generation(step, policy))
            return self._pick(step, acquisitions, generation, None)
        singly = strategy.picks_singly and not hasattr(policy, "pick")
        batch: list[Suggestion] = []
        while len(batch) < count:
            _set_pending(step, acquisitions)
            candidates = among
            if candidates is None:
                candidates = strategy.search(step, acquisitions, strategy.generations(acquisitions))
            size = 1 + len(step.observations.pending) // PENDING_FOR_A_PICK if singly else count
            picks = self._pick(
                step, acquisitions, candidates, min(size, count - len(batch)), singly
            )
            batch += picks
            if not (singly and picks):
                break
            step = step.awaiting(picks)
        return batch

    def _pick(
        self,
        step: Step[Any],
        acquisitions: list[Acquisition],
        candidates: Genomes,
        count: int | None,
        spread: bool = False,
    ) -> list[Suggestion]:
        """The policy's choice among the candidates that are new and obey the rules."""
        candidates = candidates[step.encoding.new(candidates, self.taken(step))]
        candidates = step.rng.permutation(candidates[step.space.allows(candidates)])  # for ties
        if not len(candidates):
            return []
        acquisition = acquisitions[step.observations.trials % len(acquisitions)]  # by turns
        picks = acquisition.pick(candidates, count, spread)
        predicted = acquisition.predict(picks).reshape(len(picks), -1)[:, 0]
        return [
            Suggestion(genome, acquisition.pool.origin, value if np.isfinite(value) else None)
            for genome, value in zip(picks, predicted.tolist(), strict=True)
        ]


def _set_pending(step: Step[Any], acquisitions: list[Acquisition]) -> None:
    for acquisition in acquisitions:
        acquisition.set_pending(step)


def _until_true_generation(step: Step[Any], policy: Any) -> int:
    """How many generations pass before the next one that the policy has evaluated."""
    for more in range(1, MAX_WAIT):
        if policy.evaluates(step.state.generation + more):
            step.state.generation += more
            return more
    raise PluginError(f"{type(policy).__name__} evaluates none of {MAX_WAIT:,} generations")
