"""The acquisition over the whole space, which also learns from stopped and pending trials."""

import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from sagrs.arrays import Array
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.model import own_copy
from sagrs.engine.scaling import Scaling
from sagrs.engine.step import Pool, Step
from sagrs.engine.training import training_rows
from sagrs.plugins.protocols import Context

KNEE = 0.8  # deviations above the median, past which values count by their logarithm...
MOST_KNEE = 4.0  # ...or so many times the median's rise above the best, if that is less
MOST_BELIEVED = 64  # pending points; the older ones are only kept at a distance


@dataclass(frozen=True)
class TailWarp(Scaling):
    """Values above the median grow logarithmically: how bad the worst are says little."""

    @classmethod
    def of(cls, values: Array) -> Self:
        level = float(np.median(values))
        rise = level - values.min() or float(np.abs(values - level).max()) or 1.0
        spread = np.std((values - level).clip(max=100 * rise) / rise)
        return cls(level=level, height=rise * (min(KNEE * spread, MOST_KNEE) or 1), ceiling=1e3)

    def values(self, values: Array) -> Array:
        rises = super().values(values)
        return np.where(rises > 0, np.log1p(np.abs(rises)), rises)

    def true_values(self, values: Array) -> Array:
        return super().true_values(np.where(values > 0, np.expm1(values.clip(0, 50)), values))


class WholeAcquisition(Acquisition):
    """An acquisition on the unit box, with warped values and a forecast for each stopped trial."""

    def __init__(self, step: Step[Any], pool: Pool, *parts: Any) -> None:
        observations = step.observations
        if observations.stopped.any():
            observations = replace(
                training_rows(observations), stopped=observations.stopped & False
            )
        super().__init__(replace(step, observations=observations), pool, *parts)

    def _scaling(self, points: Array, outputs: Array) -> Scaling:
        return TailWarp.of(outputs[self.rows])

    def _fit(self, surrogate: Any, name: str) -> Context:
        context, self._name = super()._fit(surrogate, name), name
        space, observations = self.step.space, self.step.observations
        rows = observations.feasible(self.rows)
        genomes = observations.genomes[rows if len(rows) else self.rows]
        if self.pool.noisy or not space.within_bounds(genomes).all():
            # The best reading may be lucky, or out of reach.
            best = context.predict(self.points(space.snap(genomes))).min()
            context = replace(context, best=float(best))
        return context

    def set_pending(self, step: Step[Any]) -> None:
        """Take pending points as measured, at their predictions (Ginsbourger et al., 2010)."""
        super().set_pending(step)
        model, pending = self.model, self.context.pending[-MOST_BELIEVED:]
        if not len(pending) or not model.gives_std or model.warped is not model:
            return
        believed = np.maximum(model.predict(pending), self.context.best)
        believer = replace(self.pool, memory=copy.deepcopy(self.pool.memory), fits=1).fit(
            step,
            own_copy(model.surrogate),
            self._name,
            np.vstack([model.points, pending]),
            np.r_[model.values, believed],
        )
        self.context = replace(
            self.context, predict=believer.predict, predict_with_std=believer.predict_with_std
        )
