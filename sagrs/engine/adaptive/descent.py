"""A local turn: the pool is the results nearest the centre, and the region shrinks with it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.engine.adaptive.newton import local_shape
from sagrs.engine.adaptive.region import Region
from sagrs.engine.evidence import Focus, Step
from sagrs.engine.judge import Judge

POOL = 1.0
MOST_POOL = 300
VALUE_WEIGHT = 0.14  # a point counts as farther by this power of its rise above the centre
GROWTH_RATE, WORTH_GROWING, MOST_GROWTH = 0.2, 0.15, 0.8
POOL_D, HOLE_D, REACH_D = 0.1, -0.3, 0.15
NARROW = 0.2
REACH = 0.78  # the region's radius, where the pool's median point lies at 1
HOLE = 0.57  # of the radius, on the steps that are for learning the shape

WIDE, FLAT, FOLLOWING, RELAX = 0.5, 0.02, 0.35, 0.03
PATIENCE = 15  # evaluations for each dimension, with no real gain
REAL_GAIN = 1e-3  # of the pool's median rise
CATCH_UP = 0.2  # the share of its lag behind the best that a descent must be making up
RESOLUTION = 1e-12  # of the values
SETTLED, CLOSE, MOST_TIES = 1e-12, 0.05, 2
TRAIL = 3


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
    won: bool = False
    models: dict[str, Any] = field(default_factory=dict)

    def absorb(self, step: Step, rows: Indices) -> None:
        values, before = step.evidence.values, self.centre
        self.members += rows.tolist()
        if self.metric is not None:
            level = np.abs(values[rows] - values[before]) <= SETTLED * abs(values[before])
            close = self._distances(step, rows, np.array(self.metric)) < CLOSE
            self.ties += int((level & close).sum())
        self.centre = step.better(before, rows)
        self.won = self.centre != before
        gained = abs(values[before] - values[self.centre]) > REAL_GAIN * self.height
        self.idle = 0 if gained else self.idle + len(rows)
        self.trail += [float(values[self.centre])] * len(rows)
        del self.trail[: -_trail_length(step)]

    def has_stalled(self, step: Step, best: int, worthwhile: float) -> bool:
        """`worthwhile` is the least gain over its latest results for which it should go on."""
        lag = step.evidence.values[self.centre] - step.evidence.values[best]
        needed = max(CATCH_UP * lag, worthwhile) or -np.inf
        slow = len(self.trail) == _trail_length(step) and self.trail[0] - self.trail[-1] < needed
        return bool(slow or self.ties >= MOST_TIES or self.idle > PATIENCE * step.space.dim + 10)

    def focus(self, step: Step, size: int | None, fits: int) -> Focus | None:
        """None once the pool is flat, down to its last digits."""
        size = size or min(int(usual_pool(step.space.dim) * np.exp(self.growth)), MOST_POOL)
        rows, level = np.array(self.members), step.evidence.values[self.centre]
        rises = np.abs(step.evidence.values[rows] - level)
        failed = np.isnan(rises)
        typical = median(rises[~failed])
        weights = (np.where(failed, typical, rises) + 1e-3 * typical + 1e-300) ** VALUE_WEIGHT
        metric = np.eye(step.space.dim) if self.metric is None else np.array(self.metric)
        order = (self._distances(step, rows, metric) * weights).argsort(kind="stable")
        self.members = np.sort(rows[order[: 4 * size]]).tolist()

        near = order[np.cumsum(~failed[order]) <= size][: 2 * size]
        self.height = median(rises[near[~failed[near]]])
        if self.height <= RESOLUTION * abs(level):
            return None
        return Focus(np.sort(rows[near]), self.models, "local", self.centre, fits)

    def learn(self, step: Step, judge: Judge) -> None:
        """Take the surrogate's word on the region's shape, and on the pool's size."""
        self.shape_region(
            step, judge, REACH * (step.space.dim / 5) ** REACH_D * np.exp(-NARROW * self.growth)
        )
        gain = getattr(judge.model.surrogate, "far_gain_", WORTH_GROWING) - WORTH_GROWING
        if gain < 0 or len(self.members) > len(judge.pool):
            self.growth = min(max(self.growth + GROWTH_RATE * gain, 0), MOST_GROWTH)

    def region(self, step: Step) -> Region:
        """Steps that only chase the prediction bunch up: every other one keeps its distance."""
        hole = (
            min(HOLE * (step.space.dim / 5) ** HOLE_D, 0.9)
            if step.evidence.trials % 2 and not self.won
            else 0
        )
        return Region(step.space, step.evidence.points[self.centre], np.array(self.metric), hole)

    def shape_region(self, step: Step, judge: Judge, reach: float) -> None:
        metric = getattr(judge.model.surrogate, "metric_", None)
        metric = self._follow_curvature(step, judge) if metric is None else np.asarray(metric)
        distances = self._distances(step, judge.pool, metric)
        self.metric = (metric / (reach * (median(distances) or distances.max() or 1))).tolist()

    def _follow_curvature(self, step: Step, judge: Judge) -> Array:
        """For a surrogate with no metric: a step towards one in which its prediction is round."""
        dim = step.space.dim
        if self.metric is None:
            return np.eye(dim)
        region = self.region(step)
        _, curvatures, axes = local_shape(
            lambda z: judge.height(region.unwhiten(z)), np.zeros(dim), WIDE
        )
        sizes = np.abs(curvatures) + FLAT * np.abs(curvatures).max() + 1e-300
        metric = (axes * (sizes / sizes.max()) ** (FOLLOWING / dim)) @ axes.T @ region.metric
        _, stretches, axes = np.linalg.svd(metric)
        return np.asarray(
            (axes.T * np.maximum(stretches / stretches[0], 1e-9) ** (1 - RELAX / dim)) @ axes
        )

    def _distances(self, step: Step, rows: Indices, metric: Array) -> Array:
        z = (step.evidence.points[rows] - step.evidence.points[self.centre]) @ metric.T
        return np.asarray(np.sqrt(np.vecdot(z, z)))


def usual_pool(dim: int) -> float:
    """A little more than a quadratic has coefficients."""
    return POOL * (5 * dim + dim * dim / 2 - 1) * (dim / 5) ** POOL_D + 1


def median(numbers: Array) -> float:
    """A tenth of the cost of np.median on arrays this short."""
    ordered = np.sort(numbers)
    return float(ordered[len(ordered) // 2] / 2 + ordered[(len(ordered) - 1) // 2] / 2)


def _trail_length(step: Step) -> int:
    return int(TRAIL * step.space.dim) + 4
