"""The acquisition function: what a policy makes of a model's predictions for candidates."""

from dataclasses import replace
from typing import Any

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.engine.encoding import Genomes
from sagrs.engine.feasibility import Feasibility
from sagrs.engine.model import Model
from sagrs.engine.scaling import Scaling
from sagrs.engine.step import Pool, Step
from sagrs.errors import PluginError
from sagrs.evolution.population import Scores
from sagrs.observations import Observations
from sagrs.plugins.protocols import Context


class Acquisition:
    """A model of the objectives, fitted to a pool, and a policy on it.

    Call it on genomes for their scores, where lower is better, and their violations.
    """

    model: Model  # in the units of `scaling`
    scaling: Scaling

    def __init__(
        self,
        step: Step[Any],
        pool: Pool,
        surrogate: Any,
        island: int,
        policy: Any,
        feasibility: Feasibility,
    ) -> None:
        self.step, self.pool, self.policy, self.feasibility = step, pool, policy, feasibility
        self.rows = step.observations.succeeded(pool.rows)
        self.context = self._fit(surrogate, f"surrogate {island}")
        self.set_pending(step)

    def _fit(self, surrogate: Any, name: str) -> Context:
        """Set the scaling and the model, and return what a policy may know of them."""
        step, pool, observations = self.step, self.pool, self.step.observations
        points = pool.features(step, observations.genomes[self.rows])
        several = observations.objectives.shape[1] > 1
        outputs = observations.objectives if several else observations.values
        self.scaling = self._scaling(points, outputs)
        points, values = self.scaling.points(points), self.scaling.values(outputs[self.rows])
        self.model = pool.fit(step, surrogate, name, points, values, separately=True)
        seen = self.model.warped
        if pool.centre is None or several:
            feasible = observations.violations(self.rows) == 0
            best = seen.values[feasible if feasible.any() else slice(None)].min(initial=np.inf)
        else:  # the model's value, which under noise is not the reading
            best = seen.predict(self.points(observations.genomes[[pool.centre]]))[0]
        return Context(
            predict=seen.predict,
            predict_with_std=seen.predict_with_std,
            points=_read_only(points),
            values=_read_only(seen.values),
            best=float(best),
            pending=points[:0],
            step=0,
            rng=step.rng,
        )

    def _scaling(self, points: Array, outputs: Array) -> Scaling:
        if (centre := self.pool.centre) is None:
            return Scaling()
        [middle] = self.pool.features(self.step, self.step.observations.genomes[[centre]])
        return Scaling.around(middle, outputs[centre], points, outputs[self.rows])

    def set_pending(self, step: Step[Any]) -> None:
        """Let the policy know of the suggestions that were made since the fit."""
        pending = _read_only(self.points(step.observations.pending))
        self.context = replace(self.context, pending=pending, step=step.observations.trials)

    def points(self, genomes: Genomes) -> Array:
        """Genomes as the surrogate and the policy see them."""
        return self.scaling.points(self.pool.features(self.step, genomes))

    def predict(self, genomes: Genomes) -> Array:
        """The objectives, in their own units."""
        return self.scaling.true_values(self.model.predict(self.points(genomes)))

    def means(self, genomes: Genomes) -> Array:
        """The prediction as the policy sees it, with none of the objective's offset or scale."""
        return self.context.predict(self.points(genomes))

    def scores(self, genomes: Genomes) -> Array:
        """The policy's scores, which are defined outside the space too."""
        scores = self.policy.score(self.points(genomes), self.context)
        if np.shape(scores) != (len(genomes),):
            name = type(self.policy).__name__
            raise PluginError(f"{name}.score returned {np.shape(scores)} for {len(genomes)} points")
        return np.asarray(scores, dtype=float)

    def violations(self, genomes: Genomes) -> Array:
        """How far each genome is expected to break a rule or constraint, or to fail; 0 if not."""
        return self.feasibility.violations(genomes)

    def __call__(self, genomes: Genomes) -> Scores:
        return Scores(self.scores(genomes), self.violations(genomes))

    def pick(self, candidates: Genomes, count: int | None) -> Genomes:
        """`count` of the candidates, or with no count all that have no violation."""
        scores, violations = self.scores(candidates), self.violations(candidates)
        sound = int((violations <= 0).sum())
        ranked = candidates[np.lexsort((scores, violations))[: max(sound, count or 1)]]
        if count is None or not hasattr(self.policy, "pick"):
            return ranked[:count]
        count = min(count, len(ranked))
        picks = self.policy.pick(self.points(ranked), count, self.context)
        return ranked[list(dict.fromkeys(np.asarray(picks, dtype=int).tolist()))[:count]]

    def rank(self) -> Indices:
        """The pool's results as the model ranks them, whatever their readings."""
        observations = self.step.observations
        genomes = observations.genomes[self.rows]
        predicted = self.means(genomes).reshape(len(genomes), -1)
        outside = ~self.step.space.contains(genomes)
        constraints = np.c_[observations.constraints[self.rows], np.where(outside, np.inf, 0)]
        smoothed = Observations(genomes, predicted, constraints, genomes[:0])
        return self.rows[smoothed.rank(smoothed.since(0))]


def _read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view
