"""A local turn: the pool is the results nearest the centre, and the region shrinks with it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.engine.adaptive.region import Region
from sagrs.engine.evidence import Step
from sagrs.engine.judge import Focus, Judge

POOL = 0.83
REACH = 0.73  # the region's radius, where the pool's median point lies at 1
HOLE = 0.52  # of the radius, on the steps that are for learning the shape
VALUE_WEIGHT = 0.07  # a point counts as farther by this power of its rise above the centre
GROWTH_RATE, WORTH_GROWING, MOST_GROWTH = 0.2, 0.15, 0.8
NOISY_POOL, NOISY_REACH = 40, 1.2
MOST_POOL = 300
PATIENCE = 15  # evaluations for each dimension, with no real gain
REAL_GAIN = 1e-3  # of the pool's median rise
CATCH_UP = 0.2
RESOLUTION = 1e-12


@dataclass
class Descent:
    """Its fields are plain data, and are stored with the study."""

    centre: int  # the row of its best result
    members: list[int]  # the rows that the pool is chosen from
    noisy: bool = False
    metric: list[list[float]] | None = None
    growth: float = 0.0  # the log of the pool's size over the usual
    trail: list[float] = field(default_factory=list)  # the centre's latest values
    age: int = 0
    idle: int = 0
    won: bool = False
    height: float = 0.0
    models: dict[str, Any] = field(default_factory=dict)

    def absorb(self, step: Step, rows: Indices) -> None:
        values, before = step.evidence.values, self.centre
        self.members += rows.tolist()
        best = None if self.noisy else step.best(np.r_[before, rows])
        self.centre = before if best is None else best
        self.won = self.centre != before
        real = self.won and abs(values[before] - values[self.centre]) > REAL_GAIN * self.height
        self.idle = 0 if real else self.idle + len(rows)
        self.age += len(rows)
        self.trail = (self.trail + [float(values[self.centre])] * len(rows))[
            -3 * step.space.dim - 4 :
        ]

    def is_over(self, step: Step, best: int) -> bool:
        evidence, dim = step.evidence, step.space.dim
        if self.noisy:
            return False
        if self.idle > PATIENCE * dim + 10:
            return True
        lag = evidence.values[self.centre] - evidence.values[best]
        return len(self.trail) >= 3 * dim + 4 and self.trail[0] - self.trail[-1] < CATCH_UP * lag

    def focus(self, step: Step, size: int | None, fits: int) -> Focus | None:
        """None once the pool is flat, down to the last digits."""
        evidence, dim = step.evidence, step.space.dim
        size = size or min(int(usual_pool(dim) * np.exp(self.growth)), MOST_POOL)
        if self.noisy:
            self.members = sorted({*self.members[-int(NOISY_POOL * dim) :], self.centre})
            return Focus(np.array(self.members), self.models, "local", self.centre, fits)
        rows, level = np.array(self.members), evidence.values[self.centre]
        rises = np.abs(evidence.values[rows] - level)
        failed = np.isnan(rises)
        distances = np.linalg.norm(self._whitened(step, rows), axis=1)
        typical = np.median(rises[~failed])
        rises[failed] = typical
        order = np.argsort(
            distances * (rises + 1e-3 * typical + 1e-300) ** VALUE_WEIGHT, kind="stable"
        )
        successes = np.cumsum(~failed[order])
        near = order[successes <= size][: 2 * size]
        self.members = np.sort(rows[order[: 4 * size]]).tolist()
        if len(self.members) > size:
            pass
        self.height = float(np.median(rises[near][~failed[near]]))
        if self.height <= RESOLUTION * abs(level):
            return None
        return Focus(np.sort(rows[near]), self.models, "local", self.centre, fits)

    def learn(self, step: Step, judge: Judge) -> None:
        """Take the surrogate's word on the region's shape, and on the pool's size."""
        surrogate = judge.model.surrogate
        if self.noisy:
            self.centre = judge.best_row(step)
        metric = np.asarray(getattr(surrogate, "metric_", np.eye(step.space.dim)))
        offsets = step.evidence.points[judge.pool] - step.evidence.points[self.centre]
        distances = np.linalg.norm(offsets @ metric.T, axis=1)
        self.metric = (
            metric
            / (
                (NOISY_REACH if self.noisy else REACH)
                * (np.median(distances) or distances.max() or 1)
            )
        ).tolist()
        if self.noisy:
            return
        gain = getattr(surrogate, "far_gain_", WORTH_GROWING) - WORTH_GROWING
        if gain < 0 or len(self.members) > len(judge.pool):
            self.growth = min(max(self.growth + GROWTH_RATE * gain, 0), MOST_GROWTH)

    def region(self, step: Step, judge: Judge) -> Region:
        """Every other step keeps its distance, unless the last one gained."""
        hole = HOLE if step.evidence.trials % 2 and not self.won else 0
        return Region(step.space, step.evidence.points[self.centre], np.array(self.metric), hole)

    def _whitened(self, step: Step, rows: Indices) -> Array:
        offsets = step.evidence.points[rows] - step.evidence.points[self.centre]
        return offsets if self.metric is None else offsets @ np.transpose(self.metric)


def usual_pool(dim: int) -> float:
    """A little more than a quadratic has coefficients."""
    return POOL * (6 * dim + dim * dim // 2 + 4)
