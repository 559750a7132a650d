"""A descent under noise, where no reading is trusted alone."""

import numpy as np

from sagrs.arrays import Indices
from sagrs.engine.adaptive.descent import MOST_POOL, Descent, median
from sagrs.engine.evidence import Focus, Step
from sagrs.engine.judge import Judge

NOISY_POOL = 50  # for each dimension
NOISY_REACH = 0.9
SIGNAL = 6  # the least rise at the region's rim, in deviations of the noise
WIDENING = 1.4


class NoisyDescent(Descent):
    """The pool is large, the surrogate names the centre, and the region never shrinks to noise."""

    def absorb(self, step: Step, rows: Indices) -> None:
        self.members += rows.tolist()

    def has_stalled(self, step: Step, best: int, worthwhile: float) -> bool:
        return False

    def focus(self, step: Step, size: int | None, fits: int) -> Focus:
        # The newest and not the nearest, so that the wide steps stay in the pool.
        self.members = sorted({*self.members[-(size or noisy_pool(step.space.dim)) :], self.centre})
        return Focus(np.array(self.members), self.models, "local", self.centre, fits)

    def learn(self, step: Step, judge: Judge) -> None:
        self.centre = judge.best_row(step)
        self.shape_region(step, judge, NOISY_REACH)
        self.metric = (np.array(self.metric) / self._widening(step, judge)).tolist()

    def _widening(self, step: Step, judge: Judge) -> float:
        """Near the optimum readings say nothing: reach out to where the rise clears the noise."""
        evidence, region, axes = step.evidence, self.region(step), np.eye(step.space.dim)
        noise = np.std(evidence.values[judge.pool] - judge.predict(evidence.points[judge.pool]))
        level, factor = judge.predict(region.centre[None]), 1.0
        while True:
            rim = region.unwhiten(factor * np.vstack([axes, -axes]))
            spans_the_box = np.linalg.norm(rim - region.centre, axis=1).min() > 0.5
            if spans_the_box or not median(judge.predict(rim) - level) < SIGNAL * noise:
                return factor
            factor *= WIDENING


def noisy_pool(dim: int) -> int:
    return min(NOISY_POOL * dim, MOST_POOL)
