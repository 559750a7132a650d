"""A local turn: the pool is the results nearest the centre, and the region shrinks with it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.engine.adaptive.curvature import rounder_metric
from sagrs.engine.adaptive.region import Region
from sagrs.engine.evidence import Focus, Step
from sagrs.engine.judge import Judge

# The pool
MOST_POOL = 300
VALUE_WEIGHT = 0.16  # a point counts as farther by this power of its rise above the centre
WORTH_GROWING = 0.17  # the surrogate's `far_gain_` above which the pool grows
GROWTH_RATE = 0.2
MOST_GROWTH = 0.8

# The region
NARROWING = 0.2  # a pool that has grown reaches farther than the region should
MOST_STRIDE = 2
HOLE = 0.55  # of the radius, on the steps that keep their distance

# The end
PATIENCE = 15  # evaluations with no real gain, for each dimension
REAL_GAIN = 1e-3  # of the pool's median rise
CATCH_UP = 0.2  # the share of its lag behind the best that a descent must be making up
RESOLUTION = 1e-12  # values that differ by less than this share of themselves are tied
CLOSE = 0.05  # of the radius: a tie this near shows convergence, and one farther off a plateau
MOST_TIES = 2


@dataclass
class Descent:
    """Its fields are plain data, and are stored with the study. Rows are the evidence's."""

    centre: int
    members: list[int]  # the rows that the pool is chosen from
    born: int  # the first row that it asked for
    metric: list[list[float]] | None = None  # in which the region has radius 1
    growth: float = 0.0  # the log of the pool's size over the usual
    height: float = 0.0  # the pool's median rise above the centre
    trail: list[float] = field(default_factory=list)  # the centre's latest values
    idle: int = 0
    ties: int = 0
    beaten: int | None = None  # the last centre, if the newest results replaced it
    models: dict[str, Any] = field(default_factory=dict)

    def absorb(self, step: Step, rows: Indices) -> None:
        values, level = step.evidence.values, step.evidence.values[self.centre]
        tied = np.abs(values[rows] - level) <= RESOLUTION * abs(level)
        self.ties += int((self.distances(step, rows[tied], self.metric) < CLOSE).sum())
        self.members += rows.tolist()

        centre = step.better(self.centre, rows)
        self.beaten, self.centre = None if centre == self.centre else self.centre, centre
        gained = abs(level - values[centre]) > REAL_GAIN * self.height
        self.idle = 0 if gained else self.idle + len(rows)
        self.trail += [float(values[centre])] * len(rows)
        del self.trail[: -_trail_length(step)]

    def has_stalled(self, step: Step, best: float, worthwhile: float = 0) -> bool:
        """`worthwhile` is the least gain over its latest results for which it should go on."""
        if self.ties >= MOST_TIES or self.idle > PATIENCE * step.space.dim + 10:
            return True
        lag = float(step.evidence.values[self.centre]) - best
        needed = max(CATCH_UP * lag, worthwhile)
        return (
            len(self.trail) == _trail_length(step) and abs(self.trail[0] - self.trail[-1]) < needed
        )

    def focus(self, step: Step, size: int | None, fits: int) -> Focus | None:
        """None once the pool is flat, down to its last digits."""
        size = size or min(int(usual_pool(step.space.dim) * np.exp(self.growth)), MOST_POOL)
        rows, level = np.array(self.members), step.evidence.values[self.centre]
        rises = np.abs(step.evidence.values[rows] - level)
        failed = np.isnan(rises)
        typical = median(rises[~failed])
        weights = (np.where(failed, typical, rises) + 1e-3 * typical + 1e-300) ** VALUE_WEIGHT
        order = (self.distances(step, rows, self.metric) * weights).argsort(kind="stable")
        self.members = np.sort(rows[order[: 4 * size]]).tolist()

        near = order[np.cumsum(~failed[order]) <= size][: 2 * size]  # with the failures among them
        self.height = median(rises[near[~failed[near]]])
        if self.height <= RESOLUTION * abs(level):
            return None
        return Focus(np.sort(rows[near]), self.models, "local", self.centre, fits)

    def learn(self, step: Step, judge: Judge) -> None:
        """Take the surrogate's word on the region's shape, and on the pool's size."""
        self.shape_region(
            step, judge, usual_reach(step.space.dim) / np.exp(NARROWING * self.growth)
        )
        gain = getattr(judge.model.surrogate, "far_gain_", WORTH_GROWING) - WORTH_GROWING
        if gain < 0 or len(self.members) > len(judge.pool):
            self.growth = min(max(self.growth + GROWTH_RATE * gain, 0), MOST_GROWTH)

    def region(self, step: Step) -> Region:
        """Steps that only chase the prediction bunch up: every other one keeps its distance."""
        hole = HOLE if step.evidence.trials % 2 and self.beaten is None else 0
        return Region(step.space, step.evidence.points[self.centre], np.array(self.metric), hole)

    def shape_region(self, step: Step, judge: Judge, reach: float) -> None:
        """`reach` is the radius, where the pool's median point lies at 1."""
        metric = getattr(judge.model.surrogate, "metric_", None)
        if metric is None and self.metric is not None:
            metric = rounder_metric(self.region(step), judge.height)
        metric = np.eye(step.space.dim) if metric is None else np.asarray(metric)
        distances = self.distances(step, judge.pool, metric)
        radius = reach * (median(distances) or distances.max() or 1)
        if self.beaten is not None:
            # On a long slope the pool lags behind: a step that gained may be followed by a longer.
            [stride] = self.distances(step, np.array([self.beaten]), metric)
            radius = max(radius, min(0.4 * step.space.dim, MOST_STRIDE) * stride)
        self.metric = (metric / radius).tolist()

    def distances(self, step: Step, rows: Indices, metric: Any) -> Array:
        offsets = step.evidence.points[rows] - step.evidence.points[self.centre]
        z = offsets if metric is None else offsets @ np.transpose(metric)
        return np.asarray(np.sqrt(np.vecdot(z, z)))


def usual_pool(dim: int) -> float:
    """Nearly twice as many results as a quadratic has coefficients."""
    return max((0.65 * dim + 4.5) * dim, 7)


def usual_reach(dim: int) -> float:
    """In few dimensions the pool is small, and its median point may lie far out."""
    return min(0.42 * float(dim**0.3), 1)


def median(numbers: Array) -> float:
    """A tenth of the cost of np.median on arrays this short."""
    ordered = np.sort(numbers)
    return float(ordered[len(ordered) // 2] / 2 + ordered[(len(ordered) - 1) // 2] / 2)


def _trail_length(step: Step) -> int:
    return 3 * step.space.dim + 4
