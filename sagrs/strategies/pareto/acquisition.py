"""The acquisition for several objectives: a model of each, and the front that is to be beaten."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from moocore import is_nondominated, pareto_rank
from scipy.spatial.distance import cdist

from sagrs.arrays import Array, Indices
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.encoding import Genomes
from sagrs.engine.scaling import Scaling
from sagrs.engine.step import Pool, Step
from sagrs.evolution.population import Scores
from sagrs.plugins.protocols import Context

OPTIMISM = 0.5  # deviations by which the evolution takes a candidate to beat its prediction
FEWEST_LEADERS = 4
REACH = 2.0  # a pending point narrows the deviations up to this many times the gap to the pool

# The reference point. One that hugs the front would give no reason to extend it.
MARGIN = 0.1  # beyond the front, as a share of its extent...
SPREAD = 2.0  # ...and as a multiple of all the values' median absolute deviation
TRADE = 0.003  # a gain of less than this for each unit of loss does not count as extending it


@dataclass(frozen=True, kw_only=True)
class FrontPool(Pool):
    """A pool, and which part of the front a step works on."""

    counted: Indices  # the rows that may be on the front: feasible, and in today's space
    limit: Array  # on the reference point, in the objectives' own units


class FrontAcquisition(Acquisition):
    """A model of each objective, and a policy that scores candidates against the front.

    The toolbox evolves on `optimistic` predictions, and not on those scores.
    """

    pool: FrontPool
    leaders: Indices  # the rows to breed from
    taken: Genomes  # what is not worth finding again

    def _scaling(self, points: Array, outputs: Array) -> Scaling:
        values = outputs[self.rows]
        scaling = Scaling.around(points[0], values.min(axis=0), points, values)
        return replace(scaling, centre=0.0, width=1.0)

    def _fit(self, surrogate: Any, name: str) -> Context:
        context, counted = super()._fit(surrogate, name), self.pool.counted
        values = context.predict(context.points) if self.pool.noisy else context.values
        self._known = values[np.isin(self.rows, counted)]
        if len(counted) >= FEWEST_LEADERS:
            fronts = pareto_rank(self._known)
            self.leaders = counted[fronts <= np.sort(fronts)[FEWEST_LEADERS - 1]]
        else:
            self.leaders = self.step.observations.rank(self.rows)[:FEWEST_LEADERS]
        return context

    def set_pending(self, step: Step[Any]) -> None:
        """Pending points join the front at their predictions, and narrow the deviations nearby."""
        super().set_pending(step)
        observations, front = step.observations, self._known
        self.taken = observations.taken(self.pool.noisy)
        if len(pending := self.context.pending):
            front = np.vstack([front, self.model.predict(pending)])
        self._front = front = _nondominated(front[np.isfinite(front).all(axis=1)])
        self.context = replace(self.context, predict_with_std=self._predict_with_std, front=front)
        self.set_reference(observations.genomes[:0])

    def set_reference(self, candidates: Genomes) -> None:
        """Set the reference point just beyond the front, as these candidates may extend it."""
        front = self._front
        if len(candidates) and (sound := self.violations(candidates) <= 0).any():
            front = np.vstack([front, self.means(candidates[sound])])
        reference = _reference_point(front[np.isfinite(front).all(axis=1)], self.context.values)
        limit = (self.pool.limit - self.scaling.level) / self.scaling.height
        self.context = replace(self.context, reference=np.minimum(reference, limit))

    def optimistic(self, genomes: Genomes) -> Scores:
        """Optimistic predictions of the objectives, and the violations."""
        mean, std = self.context.predict_with_std(self.points(genomes))
        return Scores(mean - OPTIMISM * std, self.violations(genomes))

    def _predict_with_std(self, points: Array) -> tuple[Array, Array]:
        mean, std = self.model.predict_with_std(points)
        if len(pending := self.context.pending):
            to_pool, to_pending = (
                cdist(points, known).min(axis=1) for known in (self.model.points, pending)
            )
            std = std * np.minimum(to_pending / (REACH * to_pool + 1e-12), 1)[:, None]
        return mean, std


def _reference_point(front: Array, values: Array) -> Array:
    """A little beyond the front's worst values; `values` give the scale where it has no extent."""
    scale = np.ptp(values, axis=0)
    front = _nondominated(front if len(front) else values)
    shares = front / np.where((extent := np.ptp(front, axis=0)) > 0, extent, np.inf)
    front = front[is_nondominated(shares + TRADE * shares.sum(axis=1, keepdims=True))]
    extent = np.ptp(front, axis=0)
    extent = np.where(extent > 1e-6 * scale, extent, np.where(scale > 0, scale, 1))
    spread = np.median(np.abs(values - np.median(values, axis=0)), axis=0)
    return np.asarray(front.max(axis=0) + MARGIN * extent + SPREAD * spread)


def _nondominated(values: Array) -> Array:
    return values[is_nondominated(values)] if len(values) else values
