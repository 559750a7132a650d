"""The acquisition for several objectives: a model of each, and the front that is to be beaten."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from moocore import is_nondominated, pareto_rank

from sagrs.arrays import Array, Indices
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.encoding import Genomes
from sagrs.engine.scaling import Scaling
from sagrs.engine.step import Pool, Step
from sagrs.evolution.population import Scores
from sagrs.plugins.protocols import Context
from sagrs.strategies.pareto.tuning import TUNING


@dataclass(frozen=True, kw_only=True)
class FrontPool(Pool):
    """A pool, and which part of the front a step works on."""

    limit: Array  # on the reference point, in the objectives' own units


class FrontAcquisition(Acquisition):
    """A model of each objective, and a policy that scores candidates against the front.

    The toolbox evolves on `optimistic` predictions, and not on those scores.
    """

    pool: FrontPool
    leaders: Indices  # the rows to breed from

    def _scaling(self, points: Array, outputs: Array) -> Scaling:
        values = outputs[self.rows]
        scaling = Scaling.around(points[0], values.min(axis=0), points, values)
        return replace(scaling, centre=0.0, width=1.0)

    def _fit(self, surrogate: Any, name: str) -> Context:
        context, observations = super()._fit(surrogate, name), self.step.observations
        values = context.predict(context.points) if self.step.noisy else context.values
        inside = self.step.space.contains(observations.genomes[self.rows])
        counted = inside & (observations.violations(self.rows) == 0)
        if self.step.noisy:
            counted &= self.feasibility.violations(observations.genomes[self.rows]) <= 0
        self._known = values[counted]
        if counted.sum() >= TUNING.min_leaders:
            fronts = pareto_rank(self._known)
            self.leaders = self.rows[counted][fronts <= np.sort(fronts)[TUNING.min_leaders - 1]]
        else:
            self.leaders = observations.rank(self.rows)[: TUNING.min_leaders]
        return replace(context, front=_nondominated(self._known))

    def set_pending(self, step: Step[Any]) -> None:
        super().set_pending(step)
        self.set_reference(step.observations.genomes[:0])

    def _believe(self, pending: Genomes) -> None:
        """The pending trials join the front, at their predictions."""
        front = np.vstack([self._known, self.means(self.likely_feasible(pending))])
        self.context = replace(self.context, front=_nondominated(front))

    def set_reference(self, candidates: Genomes) -> None:
        """Set the reference point just beyond the front, as these candidates may extend it."""
        front = self.context.front
        assert front is not None
        if len(candidates) and (sound := self.violations(candidates) <= 0).any():
            front = np.vstack([front, self.means(candidates[sound])])
        reference = _reference_point(front, self.context.values)
        limit = (self.pool.limit - self.scaling.level) / self.scaling.height
        self.context = replace(self.context, reference=np.minimum(reference, limit))

    def optimistic(self, genomes: Genomes) -> Scores:
        """Optimistic predictions of the objectives, and the violations."""
        mean, std = self.context.predict_with_std(self.points(genomes))
        return Scores(mean - TUNING.optimism * std, self.objections(genomes))


def _reference_point(front: Array, values: Array) -> Array:
    """A little beyond the front's worst values; `values` give the scale where it has no extent."""
    scale = np.ptp(values, axis=0)
    front = _nondominated(front if len(front) else values)
    shares = front / np.where((extent := np.ptp(front, axis=0)) > 0, extent, np.inf)
    front = front[is_nondominated(shares + TUNING.trade * shares.sum(axis=1, keepdims=True))]
    extent = np.ptp(front, axis=0)
    extent = np.where(extent > 1e-6 * scale, extent, np.where(scale > 0, scale, 1))
    spread = np.median(np.abs(values - np.median(values, axis=0)), axis=0)
    return np.asarray(front.max(axis=0) + TUNING.margin * extent + TUNING.spread * spread)


def _nondominated(values: Array) -> Array:
    values = values[np.isfinite(values).all(axis=1)]
    return values[is_nondominated(values)] if len(values) else values
