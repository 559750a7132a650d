"""The ellipsoid's search under noise, where no reading is trusted alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sagrs.arrays import Indices
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.incumbent import incumbent
from sagrs.engine.step import Step
from sagrs.strategies.trust_region.ellipsoid_search import EllipsoidSearch, median, usual_pool
from sagrs.strategies.trust_region.local_search import MAX_POOL, LocalPool


@dataclass(frozen=True)
class Tuning:
    """The tuned constants of a local search under noise."""

    members: int = 50  # the newest results that are kept, for each dimension
    near: float = 2.0  # the pool is those within this many radii...
    min_pool: float = 3.1  # ...but at least this many times the usual pool
    reach: float = 0.8  # the radius, over the pool's median distance
    hole: float = 0.7  # the share of the radius that every other step keeps from the centre
    signal: float = 10  # the least rise at the region's rim, in deviations of the noise
    spacing: float = 1.0  # see `Pool`: readings that are close tell less apart than the noise
    boldness: float = 1.7
    # Results with no gain above the noise, times the dimensions plus one
    patience: int = 50
    choice_patience: int = 8  # each option of a choice may have an optimum of its own
    challenger_patience: int = 3
    catch_up: float = 0.2  # the share of its lag behind the leader that it must be making up


TUNING = Tuning()


@dataclass
class NoisySearch(EllipsoidSearch):
    """A local search with a large pool, a centre that the model names, and a wide region."""

    noise: float = 0.0
    turns: int = 1

    def absorb(self, step: Step[Any], rows: Indices, count: int) -> None:
        self.members += rows.tolist()
        if self.level is not None:
            self.centre_values += [self.level] * count

    def has_stalled(self, step: Step[Any], best: float, worthwhile: float = 0) -> bool:
        """Whether its level has stopped falling. The leader gets longer at each turn."""
        lag = (self.level or 0) - best
        patience = TUNING.choice_patience if self.dim < step.space.dim else TUNING.patience
        window = (self.dim + 1) * (TUNING.challenger_patience if lag > 0 else patience * self.turns)
        window += step.state.parallel - 1
        del self.centre_values[:-window]
        needed, values = max(TUNING.catch_up * lag, self.noise), self.centre_values
        return len(values) == window and values[0] - values[-1] < needed

    def resume(self, step: Step[Any]) -> None:
        super().resume(step)
        self.centre_values, self.turns = [], self.turns + 1

    def pool(self, step: Step[Any], size: int | None) -> LocalPool:
        self.members = sorted({*self.members[-(size or noisy_pool(self.dim)) :], self.centre})
        rows = np.array(self.members)
        if self.metric is not None:  # far results have large values, whose misfit drowns the noise
            distances = self._distances(step, rows, self.metric)
            fewest = min(int(TUNING.min_pool * usual_pool(self.dim)), len(rows))
            rows = rows[distances <= max(TUNING.near, np.sort(distances)[fewest - 1])]
        policy = f"expected-improvement,boldness={TUNING.boldness}"
        return self._pool(step, rows, surrogate="gp", policy=policy, spacing=TUNING.spacing)

    def learn(self, step: Step[Any], acquisition: Acquisition) -> None:
        observations, rows = step.observations, acquisition.rows
        self.centre = int(incumbent(acquisition).ranking[0])
        self._shape_region(step, acquisition, TUNING.reach)
        predicted = acquisition.predict(observations.genomes[rows])
        misses = np.abs(observations.values[rows] - predicted)
        self.noise = 1.5 * median(misses[predicted <= median(predicted)])  # large values miss more
        self.level = float(predicted[rows == self.centre][0])
        self.metric = (np.array(self.metric) / self._widening(step, acquisition)).tolist()

    def _hole(self, step: Step[Any]) -> float:
        return TUNING.hole if step.observations.trials % 2 else 0

    def _widening(self, step: Step[Any], acquisition: Acquisition) -> float:
        """The factor on the radius at which the predicted rise clears the noise."""
        region, axes, factor = self._region(step), np.eye(self.dim), 1.0
        level = acquisition.predict(region.centre[None])
        while True:
            rim = region.unwhiten(factor * np.vstack([axes, -axes]))
            spans_the_box = np.linalg.norm(rim - region.centre, axis=1).min() > 0.5
            rise = median(acquisition.predict(rim) - level)
            if spans_the_box or not rise < TUNING.signal * self.noise:
                return factor
            factor *= np.sqrt(2)


def noisy_pool(dim: int) -> int:
    return min(TUNING.members * dim, MAX_POOL)
