"""A local search under noise, where no reading is trusted alone."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sagrs.arrays import Indices
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.step import Pool, Step
from sagrs.strategies.trust_region.ellipsoid import Ellipsoid
from sagrs.strategies.trust_region.local_search import (
    CATCH_UP,
    MOST_POOL,
    MOST_STOPPED,
    LocalSearch,
    median,
    usual_pool,
)

NOISY_POOL = 50  # the newest results that are kept, for each dimension
NEAR = 2.0  # the pool is those within this many radii...
FEWEST = 3.1  # ...but at least this many times the usual pool
NOISY_REACH = 0.6
NOISY_HOLE = 0.7
SIGNAL = 18  # the least rise at the region's rim, in deviations of the noise
# Evaluations with no gain above the noise, for each dimension and one more:
NOISY_PATIENCE = 50
CHOICE_PATIENCE = 8  # each option of a choice may have an optimum of its own
CHALLENGER_PATIENCE = 3
WIDENING = 1.4


@dataclass
class NoisyLocalSearch(LocalSearch):
    """A local search with a large pool, a centre that the model names, and a wide region."""

    noise: float = 0.0
    runs: int = 1  # how often it has been taken up

    def absorb(self, step: Step[Any], rows: Indices) -> None:
        self._count_stopped(step, rows)
        self.members += self.comparable(step, rows).tolist()
        if self.level is not None:
            self.centre_values += [self.level] * len(rows)

    def has_stalled(self, step: Step[Any], best: float, worthwhile: float = 0) -> bool:
        """Whether its level has stopped falling. The leader gets longer, at each resumption."""
        lag = (self.level or 0) - best
        patience = CHOICE_PATIENCE if self.dim < step.space.dim else NOISY_PATIENCE
        window = (self.dim + 1) * (CHALLENGER_PATIENCE if lag > 0 else patience * self.runs)
        del self.centre_values[:-window]
        needed, values = max(CATCH_UP * lag, self.noise), self.centre_values
        is_flat = len(values) == window and values[0] - values[-1] < needed
        return is_flat or self.stopped >= MOST_STOPPED

    def resume(self, step: Step[Any]) -> None:
        super().resume(step)
        self.runs += 1

    def pool(self, step: Step[Any], size: int | None, fits: int) -> Pool:
        self.members = sorted({*self.members[-(size or noisy_pool(self.dim)) :], self.centre})
        rows = np.array(self.members)
        if self.metric is not None:  # far results have large values, whose misfit drowns the noise
            distances = self.distances(step, rows, self.metric)
            fewest = min(int(FEWEST * usual_pool(self.dim)), len(rows))
            rows = rows[distances <= max(NEAR, np.sort(distances)[fewest - 1])]
        return self.pool_of(step, rows, fits)

    def learn(self, step: Step[Any], acquisition: Acquisition) -> None:
        observations, rows = step.observations, acquisition.rows
        self.centre = int(acquisition.rank()[0])
        self.shape_region(step, acquisition, NOISY_REACH)
        predicted = acquisition.predict(observations.genomes[rows])
        misses = np.abs(observations.values[rows] - predicted)
        self.noise = 1.5 * median(misses[predicted <= median(predicted)])  # large values miss more
        self.level = float(predicted[rows == self.centre][0])
        self.metric = (np.array(self.metric) / self._widening(step, acquisition)).tolist()

    def region(self, step: Step[Any]) -> Ellipsoid:
        return replace(super().region(step), hole=NOISY_HOLE if step.observations.trials % 2 else 0)

    def _widening(self, step: Step[Any], acquisition: Acquisition) -> float:
        """The factor on the radius at which the predicted rise clears the noise."""
        region, axes, factor = self.region(step), np.eye(self.dim), 1.0
        level = acquisition.predict(region.centre[None])
        while True:
            rim = region.unwhiten(factor * np.vstack([axes, -axes]))
            spans_the_box = np.linalg.norm(rim - region.centre, axis=1).min() > 0.5
            if spans_the_box or not median(acquisition.predict(rim) - level) < SIGNAL * self.noise:
                return factor
            factor *= WIDENING


def noisy_pool(dim: int) -> int:
    return min(NOISY_POOL * dim, MOST_POOL)
