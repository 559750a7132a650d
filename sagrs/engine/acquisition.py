"""The acquisition function: what a policy makes of a model's predictions for candidates."""

from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
from scipy.spatial.distance import cdist

from sagrs.arrays import Array, Indices
from sagrs.engine.encoding import Genomes
from sagrs.engine.feasibility import Feasibility
from sagrs.engine.model import Model
from sagrs.engine.scaling import Scaling
from sagrs.engine.step import Pool, Step
from sagrs.engine.target import DistanceModel
from sagrs.errors import PluginError
from sagrs.evolution.population import Scores
from sagrs.plugins.protocols import Context

MAX_BELIEVED = 256  # pending points that enter the model; older ones are only kept at a distance
MIN_GAP = 1e-5  # in features, between two trials that are under way
CROWDED = 1e6  # the violation of a candidate beside a pending point, which outweighs any other


class Acquisition:
    """A model of the objectives, fitted to a pool, and a policy on it.

    Call it on genomes for their scores, where lower is better, and their violations. These count
    only what a genome adds to the pending trials, so picking one at a time builds a batch.
    """

    models_constraints: ClassVar[bool] = False  # in one fit with the objective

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
        self.rows = step.observations.modelled(pool.rows)
        self.context = self._fit(surrogate, f"surrogate {island}")
        self._believer, self._best = self.model.warped, self.context.best
        self._gaps = np.empty(0)

    def _fit(self, surrogate: Any, name: str) -> Context:
        """Set the scaling and the model, and return what a policy may know of them."""
        step, pool, observations = self.step, self.pool, self.step.observations
        points = pool.features(step, observations.genomes[self.rows])
        several = observations.objectives.shape[1] > 1
        outputs = observations.objectives if several else observations.values
        self.scaling = self._scaling(points, outputs)
        points = self.scaling.points(points)
        fit = partial(pool.fit, step, surrogate, name, points, separately=True)
        if observations.offsets:
            self.model = DistanceModel(fit, observations, self.rows, self.scaling)
        else:
            self.model = fit(self.scaling.values(outputs[self.rows]))
        return Context(
            predict=self.model.warped.predict,
            predict_with_std=lambda points: self._believer.predict_with_std(points),
            points=_read_only(points),
            values=_read_only(self.model.warped.values),
            best=np.inf if several else self._value_to_beat(),
            pending=points[:0],
            step=0,
            rng=step.rng,
        )

    def _scaling(self, points: Array, outputs: Array) -> Scaling:
        if (centre := self.pool.centre) is None:
            return Scaling()
        [middle] = self.pool.features(self.step, self.step.observations.genomes[[centre]])
        return Scaling.around(middle, outputs[centre], points, outputs[self.rows])

    def _value_to_beat(self) -> float:
        """The best feasible value; or its prediction, if that may be lucky or out of reach."""
        step, model, observations = self.step, self.model.warped, self.step.observations
        if self.pool.centre is not None:
            return float(model.predict(self.points(observations.genomes[[self.pool.centre]]))[0])
        feasible = observations.violations(self.rows) == 0
        counted = feasible if feasible.any() else ~feasible
        genomes = observations.genomes[self.rows[counted]]
        if step.encoding.in_box and not step.space.within_bounds(genomes).all():
            return float(model.predict(self.points(step.space.snap(genomes))).min())
        values = model.predict(model.points) if step.noisy and len(genomes) else model.values
        return float(values[counted].min(initial=np.inf))

    def set_pending(self, step: Step[Any]) -> None:
        """Take the pending trials as measured, at their predictions (Ginsbourger et al., 2010)."""
        genomes = step.observations.pending
        pending = _read_only(self.points(genomes))
        self.context = replace(self.context, pending=pending, step=step.observations.trials)
        if not len(pending):
            return
        self._believer = self.model.warped.expecting(pending[-MAX_BELIEVED:])
        self._believe(genomes[-MAX_BELIEVED:])
        self.feasibility.set_pending(step)
        self._gaps = self._gaps_around(pending) if self.pool.spacing else self._gaps

    def _believe(self, pending: Genomes) -> None:
        """Lower what is to be beaten by what the pending trials are expected to reach."""
        best = self.means(self.likely_feasible(pending)).min(initial=self._best)
        self.context = replace(self.context, best=float(best))

    def likely_feasible(self, genomes: Genomes) -> Genomes:
        """Those of the genomes that are predicted to meet the constraints."""
        return genomes[(self.feasibility.constraints(genomes)[0] <= 0).all(axis=1)]

    def points(self, genomes: Genomes) -> Array:
        """Genomes as the surrogate and the policy see them."""
        return self.scaling.points(self.pool.features(self.step, genomes))

    def predict(self, genomes: Genomes) -> Array:
        """The objectives, in their own units."""
        return self.scaling.true_values(self.model.predict(self.points(genomes)))

    def means(self, genomes: Genomes) -> Array:
        """The prediction as the policy sees it, with none of the objective's offset or scale."""
        return (
            self.context.predict(self.points(genomes)) if len(genomes) else self.context.values[:0]
        )

    def scores(self, genomes: Genomes) -> Array:
        """The policy's scores, which are defined outside the space too."""
        scores = self.policy.score(self.points(genomes), self.context)
        if np.shape(scores) != (len(genomes),):
            name = type(self.policy).__name__
            raise PluginError(f"{name}.score returned {np.shape(scores)} for {len(genomes)} points")
        if self.step.costs and getattr(self.policy, "logarithmic", False):
            scores = scores + self.step.costs.log_divisors(genomes)
        return np.asarray(scores, dtype=float)

    def margins(self, genomes: Genomes) -> Array:
        """(n, m) smooth constraints for a solver, each at most 0 where it holds."""
        return self.feasibility.margins(genomes)

    def violations(self, genomes: Genomes) -> Array:
        """How far each genome is expected to break a rule or constraint, or to fail; 0 if not."""
        return self.feasibility.violations(genomes)

    def crowding(self, genomes: Genomes) -> Array:
        """How deep each genome lies in the gap around a pending point, from 0 to 1."""
        if not len(self._gaps):
            return np.zeros(len(genomes))
        return self._crowding(self.points(genomes), self.context.pending, self._gaps)

    def objections(self, genomes: Genomes) -> Array:
        """The violations, and far above any of them, the crowding."""
        crowding = self.crowding(genomes)
        return self.violations(genomes) + CROWDED * (crowding + (crowding > 0))

    def __call__(self, genomes: Genomes) -> Scores:
        return Scores(self.scores(genomes), self.objections(genomes))

    def best_rows(self, genomes: Genomes, count: int) -> Indices:
        """The places of the best `count` genomes: by their objections, and then by their scores."""
        return np.lexsort(np.array(self(genomes)))[:count]

    def pick(self, candidates: Genomes, count: int | None, spread: bool = False) -> Genomes:
        """`count` of the candidates, or with no count all that have no violation.

        With `spread`, they also keep their gaps from each other, and so may be fewer.
        """
        scores, violations = self.scores(candidates), self.objections(candidates)
        sound = int((violations <= 0).sum())
        ranked = candidates[np.lexsort((scores, violations))[: max(sound, count or 1)]]
        if count is None or not hasattr(self.policy, "pick"):
            return ranked[self._apart(ranked, count)] if spread and count else ranked[:count]
        count = min(count, len(ranked))
        picks = self.policy.pick(self.points(ranked), count, self.context)
        return ranked[list(dict.fromkeys(np.asarray(picks, dtype=int).tolist()))[:count]]

    def _apart(self, ranked: Genomes, count: int) -> Indices:
        """Up to `count` rows, each the first that keeps the gaps of those before it."""
        picks, left = [0], np.arange(len(ranked))
        points = self.points(ranked) if count > 1 else ranked
        while len(picks) < count:
            last = points[picks[-1:]]
            left = left[self._crowding(points[left], last, self._gaps_around(last)) == 0]
            if not len(left):
                break
            picks.append(left[0])
        return np.array(picks)

    def _crowding(self, points: Array, taken: Array, gaps: Array) -> Array:
        shares = self._distances(points, taken) / gaps
        shares = np.minimum(shares, cdist(points, taken) * (self.scaling.width / MIN_GAP))
        return np.asarray((1 - shares).max(axis=1, initial=0))

    def _gaps_around(self, points: Array) -> Array:
        distances = self._distances(points, self.model.points)
        # A replicate has no distance from its first reading, and takes that from the next result.
        nearest = distances.min(axis=1, where=distances > 0, initial=np.inf)
        return np.asarray(self.pool.spacing * np.where(np.isfinite(nearest), nearest, 0) + 1e-300)

    def _distances(self, a: Array, b: Array) -> Array:
        metric = self.model.metric if self.pool.centre is not None else None
        return cdist(a, b) if metric is None else cdist(a @ metric.T, b @ metric.T)


def _read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view
