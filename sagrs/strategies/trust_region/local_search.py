"""A local search whose pool is the results nearest its centre, and whose region shrinks with it."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.sampling import latin_hypercube
from sagrs.engine.state import State
from sagrs.engine.step import Pool, Step, Suggestion
from sagrs.strategies.inner_search import InnerSearch
from sagrs.strategies.trust_region.curvature import rounder_metric
from sagrs.strategies.trust_region.ellipsoid import Ellipsoid
from sagrs.strategies.trust_region.subproblem import search_region

DESIGN_WIDTH = 0.3  # of each range, where too few results share the centre's choices

# The pool
MOST_POOL = 300
VALUE_WEIGHT = 0.1  # a point counts as farther by this power of its rise above the centre
WORTH_GROWING = 0.17  # the surrogate's `far_gain_` above which the pool grows
GROWTH_RATE = 0.2
MOST_GROWTH = 0.8
SEPARABLE_POOL = 4  # for each dimension and two more, where the model needs no cross terms

# The region
NARROWING = 0.2  # a pool that has grown reaches farther than the region should
MOST_STRIDE = 2
HOLE, HOLE_EVERY = 0.55, 3  # of the radius; and how often a step keeps that distance

# Steps that explore more teach a full metric sooner. In many variables that takes too long to pay.
MOST_BOLD, BOLD_POLICY = 14, "expected-improvement,boldness=2.5"

# The end
PATIENCE = 15  # evaluations with no real gain, for each dimension
REAL_GAIN = 1e-3  # of the pool's median rise
CATCH_UP = 0.2  # the share of its lag behind the best that a search must be making up
RESOLUTION = 1e-12  # values that differ by less than this share of themselves are tied
CLOSE = 0.05  # of the radius: a tie this near shows convergence, and one farther off a plateau
MOST_TIES = 2
MOST_STOPPED = 2  # its model cannot learn from them, and would offer their like for ever


@dataclass
class LocalSearch(State):
    """One run of the trust region, from its start until it stalls."""

    acquisition: ClassVar[type[Acquisition]] = Acquisition
    generations: ClassVar[int] = 1  # it begins from Newton steps, and gains nothing by more

    centre: int
    free: list[int]  # the coordinates that it moves
    first_row: int  # the first row that it asked for
    members: list[int] = field(default_factory=list)  # the rows that the pool is chosen from
    designed: bool = False
    metric: list[list[float]] | None = None  # in which the region has radius 1
    growth: float = 0.0  # the log of the pool's size over the usual
    separable: bool = False  # by the surrogate's last fit
    level: float | None = None  # the prediction at the centre, where readings are noisy
    height: float = 0.0  # the pool's median rise above the centre
    centre_values: list[float] = field(default_factory=list)  # the centre's latest values
    idle: int = 0  # results since the last real gain
    ties: int = 0  # results beside the centre that had its value
    stopped: int = 0  # trials in a row that were stopped early
    beaten: int | None = None  # the last centre, if the newest results replaced it
    models: dict[str, Any] = field(default_factory=dict)

    @property
    def dim(self) -> int:
        return len(self.free)

    def columns(self, step: Step[Any]) -> Indices | slice:
        """`free` as an index, which is a slice, and so faster, if it holds every coordinate."""
        return slice(None) if self.dim == step.space.dim else np.array(self.free)

    def comparable(self, step: Step[Any], rows: Indices) -> Indices:
        """Those of the rows that have the centre's choices, and were not stopped early."""
        observations = step.observations
        if observations.curves:
            rows = rows[observations.failed[rows] | ~np.isnan(observations.values[rows])]
        if self.dim == step.space.dim:
            return rows
        differences = observations.genomes[rows] != observations.genomes[self.centre]
        return np.compress(~np.delete(differences, self.free, axis=1).any(axis=1), rows)

    def excludes(self, step: Step[Any], row: int | None) -> bool:
        """Whether a result differs from the centre in something that this search holds still."""
        return row is not None and not len(self.comparable(step, np.array([row])))

    def design(self, step: Step[Any]) -> list[Suggestion]:
        """Enough points around the centre to show a slope, if it has too few."""
        missing = 0 if self.designed else self.dim + 1 - len(self.members)
        self.designed = True
        if missing <= 0:
            return []
        centre = step.observations.genomes[self.centre]
        points = np.tile(centre, (missing, 1))
        points[:, self.free] = latin_hypercube(step, missing, centre, DESIGN_WIDTH)[:, self.free]
        points = step.space.snap(points)
        return [Suggestion(point, "local") for point in points[step.space.allows(points)]]

    def absorb(self, step: Step[Any], rows: Indices) -> None:
        """Take in new results, and move the centre to the best."""
        values, level = step.observations.values, step.observations.values[self.centre]
        self._count_stopped(step, rows)
        count, rows = len(rows), self.comparable(step, rows)
        tied = np.abs(values[rows] - level) <= RESOLUTION * abs(level)
        self.ties += int((self.distances(step, rows[tied], self.metric) < CLOSE).sum())
        self.members += rows.tolist()

        centre = step.better(self.centre, rows)
        self.beaten, self.centre = None if centre == self.centre else self.centre, centre
        gained = abs(level - values[centre]) > REAL_GAIN * self.height
        self.idle = 0 if gained else self.idle + count
        self.centre_values += [float(values[centre])] * count
        del self.centre_values[: -self.window]

    def _count_stopped(self, step: Step[Any], rows: Indices) -> None:
        observations = step.observations
        for row in rows.tolist() if observations.curves else ():
            stopped = np.isnan(observations.values[row]) and not observations.failed[row]
            self.stopped = self.stopped + 1 if stopped else 0

    @property
    def window(self) -> int:
        """Over how many results its progress is measured."""
        return 3 * self.dim + 4

    def has_stalled(self, step: Step[Any], best: float, worthwhile: float = 0) -> bool:
        """Whether it has converged, stopped gaining, or cannot catch up with the `best` value.

        `worthwhile` is the least gain over its latest results for which it should go on.
        """
        if (
            self.ties >= MOST_TIES
            or self.stopped >= MOST_STOPPED
            or self.idle > PATIENCE * self.dim + 10
        ):
            return True
        lag = float(step.observations.values[self.centre]) - best
        needed, values = max(CATCH_UP * lag, worthwhile), self.centre_values
        return len(values) == self.window and abs(values[0] - values[-1]) < needed

    def successor(self, step: Step[Any]) -> "LocalSearch | None":
        """The search that goes on now that this one has stalled or found nothing new, if any."""
        return None

    def resume(self, step: Step[Any]) -> None:
        """Go on after being put aside."""
        self.centre_values, self.stopped, self.first_row = [], 0, len(step.observations)

    def pool(self, step: Step[Any], size: int | None, fits: int) -> Pool | None:
        """The results nearest the centre; None once they are equal down to their last digits."""
        most = size or min(int(usual_pool(self.dim) * np.exp(self.growth)), MOST_POOL)
        size = size or (min(most, SEPARABLE_POOL * (self.dim + 2)) if self.separable else most)
        rows, level = np.array(self.members), step.observations.values[self.centre]
        rises = np.abs(step.observations.values[rows] - level)
        failed = np.isnan(rises)
        typical = median(rises[~failed])
        weights = (np.where(failed, typical, rises) + 1e-3 * typical + 1e-300) ** VALUE_WEIGHT
        order = (self.distances(step, rows, self.metric) * weights).argsort(kind="stable")
        self.members = np.sort(rows[order[: 4 * most]]).tolist()

        near = order[np.cumsum(~failed[order]) <= size][: 2 * size]  # with the failures among them
        self.height = median(rises[near[~failed[near]]])
        if self.height <= RESOLUTION * abs(level):
            return None
        pool = self.pool_of(step, np.sort(rows[near]), fits)
        if self.dim > MOST_BOLD or self.separable or step.space.steps.any():
            return pool
        return replace(pool, policy=BOLD_POLICY)

    def pool_of(self, step: Step[Any], rows: Indices, fits: int) -> Pool:
        centre, columns = self.centre, self.columns(step)
        return Pool(
            rows, self.models, "local", centre=centre, fits=fits, columns=columns, surrogate="gp"
        )

    def learn(self, step: Step[Any], acquisition: Acquisition) -> None:
        """Set the region's shape and the pool's size by the surrogate's hints."""
        self.shape_region(
            step, acquisition, usual_reach(self.dim) / np.exp(NARROWING * self.growth)
        )
        self.separable = acquisition.model.separable
        far_gain = acquisition.model.far_gain
        gain = 0 if far_gain is None else far_gain - WORTH_GROWING
        if gain < 0 or len(self.members) > len(acquisition.rows):
            self.growth = min(max(self.growth + GROWTH_RATE * gain, 0), MOST_GROWTH)

    def search(self, step: Step[Any], acquisitions: list[Acquisition], inner: InnerSearch) -> Array:
        return search_region(step, acquisitions, inner, self.region(step))

    def region(self, step: Step[Any]) -> Ellipsoid:
        """This step's region. Now and then it has a hole, or the steps would bunch up."""
        hole = HOLE if self.beaten is None and not step.observations.trials % HOLE_EVERY else 0
        centre = step.observations.genomes[self.centre]
        return Ellipsoid(step.space, centre, self.columns(step), np.array(self.metric), hole)

    def shape_region(self, step: Step[Any], acquisition: Acquisition, reach: float) -> None:
        """Set the metric, for a radius of `reach` times the distance of the pool's median point."""
        metric = acquisition.model.metric
        if metric is None and self.metric is not None:
            metric = rounder_metric(self.region(step), acquisition.means)
        metric = np.eye(self.dim) if metric is None else metric
        distances = self.distances(step, acquisition.rows, metric)
        radius = reach * (median(distances) or distances.max() or 1)
        if self.beaten is not None:
            # On a long slope the pool lags behind: a step that gained may be followed by a longer.
            [stride] = self.distances(step, np.array([self.beaten]), metric)
            radius = max(radius, min(0.4 * self.dim, MOST_STRIDE) * stride)
        self.metric = (metric / radius).tolist()

    def distances(self, step: Step[Any], rows: Indices, metric: Any) -> Array:
        genomes = step.observations.genomes
        offsets = (genomes[rows] - genomes[self.centre])[:, self.columns(step)]
        z = offsets if metric is None else offsets @ np.transpose(metric)
        return np.asarray(np.sqrt(np.vecdot(z, z)))


def usual_pool(dim: int) -> float:
    """The size of the pool: about half as many results again as a quadratic has coefficients."""
    return max((0.6 * dim + 4) * dim, 7)


def usual_reach(dim: int) -> float:
    """The radius, over the pool's median distance, which in a small pool may lie far out."""
    return min(0.42 * float(dim**0.3), 1)


def median(numbers: Array) -> float:
    """The median, at a tenth of the cost of np.median on arrays this short."""
    ordered = np.sort(numbers)
    return float(ordered[len(ordered) // 2] / 2 + ordered[(len(ordered) - 1) // 2] / 2)
