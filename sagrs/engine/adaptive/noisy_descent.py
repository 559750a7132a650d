"""A descent under noise, where no reading is trusted alone."""

from dataclasses import dataclass, replace

import numpy as np

from sagrs.arrays import Indices
from sagrs.engine.adaptive.descent import CATCH_UP, MOST_POOL, Descent, median, usual_pool
from sagrs.engine.adaptive.region import Region
from sagrs.engine.evidence import Focus, Step
from sagrs.engine.judge import Judge

NOISY_POOL = 50  # the newest results that are kept, for each dimension
NEAR = 2.0  # the pool is those within this many radii...
FEWEST = 2.8  # ...but at least this many times the usual pool
NOISY_REACH = 0.6
NOISY_HOLE = 0.7
SIGNAL = 18  # the least rise at the region's rim, in deviations of the noise
# Evaluations with no gain above the noise, for each dimension and one more:
NOISY_PATIENCE = 50
CHOICE_PATIENCE = 8  # each option of a choice may have an optimum of its own
CHALLENGER_PATIENCE = 3
WIDENING = 1.4


@dataclass
class NoisyDescent(Descent):
    """The pool is large, the surrogate names the centre, and the region never shrinks to noise."""

    level: float | None = None  # the prediction at the centre
    noise: float = 0.0
    stint: int = 1  # how often it has been taken up

    def absorb(self, step: Step, rows: Indices) -> None:
        self.members += rows.tolist()
        if self.level is not None:
            self.trail += [self.level] * len(rows)

    def has_stalled(self, step: Step, best: float, worthwhile: float = 0) -> bool:
        """Averaging on is worth it for the leader, and for longer each time that it stays so."""
        lag = (self.level or 0) - best
        patience = CHOICE_PATIENCE if (step.space.steps == 1).any() else NOISY_PATIENCE
        window = (step.space.dim + 1) * (CHALLENGER_PATIENCE if lag > 0 else patience * self.stint)
        del self.trail[:-window]
        needed = max(CATCH_UP * lag, self.noise)
        return len(self.trail) == window and self.trail[0] - self.trail[-1] < needed

    def resume(self, step: Step) -> None:
        self.stint, self.trail, self.born = self.stint + 1, [], len(step.evidence.points)

    def focus(self, step: Step, size: int | None, fits: int) -> Focus:
        self.members = sorted({*self.members[-(size or noisy_pool(step.space.dim)) :], self.centre})
        rows = np.array(self.members)
        if self.metric is not None:  # far results have large values, whose misfit drowns the noise
            distances = self.distances(step, rows, self.metric)
            fewest = min(int(FEWEST * usual_pool(step.space.dim)), len(rows))
            rows = rows[distances <= max(NEAR, np.sort(distances)[fewest - 1])]
        return Focus(rows, self.models, "local", self.centre, fits)

    def learn(self, step: Step, judge: Judge) -> None:
        self.centre = judge.best_row(step)
        self.shape_region(step, judge, NOISY_REACH)
        predicted = judge.predict(step.evidence.points[judge.pool])
        misses = np.abs(step.evidence.values[judge.pool] - predicted)
        self.noise = 1.5 * median(misses[predicted <= median(predicted)])  # large values miss more
        self.level = float(predicted[judge.pool == self.centre][0])
        self.metric = (np.array(self.metric) / self._widening(step, judge)).tolist()

    def region(self, step: Step) -> Region:
        return replace(super().region(step), hole=NOISY_HOLE if step.evidence.trials % 2 else 0)

    def _widening(self, step: Step, judge: Judge) -> float:
        """Near the optimum readings say nothing: reach out to where the rise clears the noise."""
        region, axes, factor = self.region(step), np.eye(step.space.dim), 1.0
        level = judge.predict(region.centre[None])
        while True:
            rim = region.unwhiten(factor * np.vstack([axes, -axes]))
            spans_the_box = np.linalg.norm(rim - region.centre, axis=1).min() > 0.5
            if spans_the_box or not median(judge.predict(rim) - level) < SIGNAL * self.noise:
                return factor
            factor *= WIDENING


def noisy_pool(dim: int) -> int:
    return min(NOISY_POOL * dim, MOST_POOL)
