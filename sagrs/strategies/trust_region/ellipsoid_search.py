"""A local search on a model of the objective, in an ellipsoid that shrinks with its pool."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.sampling import latin_hypercube
from sagrs.engine.step import Step, Suggestion
from sagrs.strategies.inner_search import InnerSearch
from sagrs.strategies.trust_region.ellipsoid import Ellipsoid
from sagrs.strategies.trust_region.local_search import MAX_POOL, LocalPool, LocalSearch
from sagrs.strategies.trust_region.subproblem import search_region

ROUNDING = 1e-12  # values that differ by less than this share of themselves are tied


@dataclass(frozen=True)
class Tuning:
    """The ellipsoid's tuned constants."""

    design_width: float = 0.33  # of each range, where too few results share the centre's choices
    max_design: int = 12  # points; from there, the model finds the open directions and gains too
    # The pool
    value_weight: float = 0.1  # a point counts as farther by this power of its rise
    worth_growing: float = 0.17  # the surrogate's `far_gain_` above which the pool grows
    growth_rate: float = 0.2
    max_growth: float = 0.8
    separable_pool: int = 4  # times the dimensions plus two, where no cross terms are needed
    # The region
    reach: float = 0.42  # its radius over the pool's median distance, in one dimension
    narrowing: float = 0.2  # a pool that has grown reaches farther than the region should
    max_stride: float = 2  # the radius, over a step that has gained
    hole: float = 0.55  # the share of the radius that every third step keeps from the centre
    # Bolder steps teach a full metric sooner. Past `max_bold`, that takes too long to pay.
    boldness: float = 2.5
    max_bold: int = 14
    # From `many` variables, the pool would shrink long before the slope is known. So for some
    # results for each dimension, two steps in three probe around the centre, ever more closely.
    many: int = 30
    wide_boldness: float = 3
    probing: int = 5
    probe_decay: float = 0.6  # of the design's width, for each of those
    probes: int = 30  # from which the policy picks one
    # The end
    patience: int = 15  # results with no real gain, for each dimension
    real_gain: float = 1e-3  # of the pool's median rise
    catch_up: float = 0.2  # the share of its lag behind the best that it must be making up
    close: float = 0.05  # of the radius: a tie this near shows convergence, and not a plateau
    max_ties: int = 2


TUNING = Tuning()


@dataclass
class EllipsoidSearch(LocalSearch):
    """A local search whose pool is the results nearest its centre, in the surrogate's metric."""

    generations: ClassVar[int] = 1  # it begins from Newton steps, and gains nothing by more

    metric: list[list[float]] | None = None  # in which the region has radius 1
    growth: float = 0.0  # the log of the pool's size over the usual
    separable: bool = False  # by the surrogate's last fit
    height: float = 0.0  # the pool's median rise above the centre
    centre_values: list[float] = field(default_factory=list)  # the centre's latest values
    ties: int = 0  # results beside the centre that had its value
    beaten: int | None = None  # the last centre, if the newest results replaced it

    def design(self, step: Step[Any]) -> list[Suggestion]:
        missing = 0 if self.designed else min(self.dim + 1, TUNING.max_design) - len(self.members)
        self.designed = True
        if missing <= 0:
            return []
        return [Suggestion(x, "local") for x in self._around(step, missing, TUNING.design_width)]

    def absorb(self, step: Step[Any], rows: Indices, count: int) -> None:
        values, level = step.observations.values, step.observations.values[self.centre]
        tied = rows[np.abs(values[rows] - level) <= ROUNDING * abs(level)]
        self.ties += int((self._distances(step, tied, self.metric) < TUNING.close).sum())
        self.members += rows.tolist()

        centre = step.better(self.centre, rows)
        self.beaten, self.centre = None if centre == self.centre else self.centre, centre
        gained = abs(level - values[centre]) > TUNING.real_gain * self.height
        self.idle = 0 if gained else self.idle + count
        self.centre_values += [float(values[centre])] * count
        del self.centre_values[: -self._window(step)]

    def has_stalled(self, step: Step[Any], best: float, worthwhile: float = 0) -> bool:
        if self.ties >= TUNING.max_ties or self.idle > TUNING.patience * self.dim + 10:
            return True
        lag = float(step.observations.values[self.centre]) - best
        needed, values = max(TUNING.catch_up * lag, worthwhile), self.centre_values
        return len(values) >= self._window(step) and abs(values[0] - values[-1]) < needed

    def pool(self, step: Step[Any], size: int | None) -> LocalPool | None:
        most = size or min(int(usual_pool(self.dim) * np.exp(self.growth)), MAX_POOL)
        separable = min(most, TUNING.separable_pool * (self.dim + 2))
        size = size or (separable if self.separable else most)
        rows, level = np.array(self.members), step.observations.values[self.centre]
        rises = np.abs(step.observations.values[rows] - level)
        failed = np.isnan(rises)
        typical = median(rises[~failed])
        weights = (
            np.where(failed, typical, rises) + 1e-3 * typical + 1e-300
        ) ** TUNING.value_weight
        order = (self._distances(step, rows, self.metric) * weights).argsort(kind="stable")
        self.members = np.sort(rows[order[: 4 * most]]).tolist()

        near = order[np.cumsum(~failed[order]) <= size][: 2 * size]  # with the failures among them
        self.height = median(rises[near[~failed[near]]])
        if self.height <= ROUNDING * abs(level):  # they are equal down to their last digits
            return None
        bold = self.dim <= TUNING.max_bold and not (self.separable or step.space.steps.any())
        policy = f"expected-improvement,boldness={TUNING.boldness}" if bold else None
        if self.dim >= TUNING.many:
            policy = f"expected-improvement,boldness={TUNING.wide_boldness}"
        return self._pool(step, np.sort(rows[near]), surrogate="gp", policy=policy)

    def learn(self, step: Step[Any], acquisition: Acquisition) -> None:
        """Set the region's shape and the pool's size by the surrogate's hints."""
        reach = min(TUNING.reach * self.dim**0.3, 1) / np.exp(TUNING.narrowing * self.growth)
        self._shape_region(step, acquisition, reach)
        self.separable = acquisition.model.separable
        far_gain = acquisition.model.far_gain
        gain = 0 if far_gain is None else far_gain - TUNING.worth_growing
        if gain < 0 or len(self.members) > len(acquisition.rows):
            self.growth = min(max(self.growth + TUNING.growth_rate * gain, 0), TUNING.max_growth)

    def search(self, step: Step[Any], acquisitions: list[Acquisition], inner: InnerSearch) -> Array:
        trials = step.observations.trials
        age = (trials - self.first_row) / self.dim
        if self.dim >= TUNING.many and age < TUNING.probing and trials % 3:
            width = TUNING.design_width * TUNING.probe_decay**age
            probes = self._around(step, TUNING.probes, width)
            if len(probes) and not acquisitions[0].objections(probes).all():
                return probes
        return search_region(step, acquisitions, inner, self._region(step))

    def _around(self, step: Step[Any], count: int, width: float) -> Array:
        """The allowed points of a Latin hypercube around the centre, in the free coordinates."""
        centre = step.observations.genomes[self.centre]
        points = np.tile(centre, (count, 1))
        points[:, self.free] = latin_hypercube(step, count, centre, width)[:, self.free]
        points = step.space.snap(points)
        return points[step.space.allows(points)]

    def _window(self, step: Step[Any]) -> int:
        """Over how many results its progress is measured: more than a round of them."""
        return int(3 * self.dim + 3 + step.state.parallel)

    def _region(self, step: Step[Any]) -> Ellipsoid:
        centre = step.observations.genomes[self.centre]
        metric = np.array(self.metric)
        return Ellipsoid(step.space, centre, self._columns(step), metric, self._hole(step))

    def _hole(self, step: Step[Any]) -> float:
        """The distance that this step keeps from the centre. Without one, steps would bunch up."""
        return TUNING.hole if self.beaten is None and not step.observations.trials % 3 else 0

    def _shape_region(self, step: Step[Any], acquisition: Acquisition, reach: float) -> None:
        """Set the metric, for a radius of `reach` times the distance of the pool's median point."""
        metric = acquisition.model.metric
        if metric is None and self.metric is not None:
            metric = self._region(step).rounder_metric(acquisition.means)
        metric = np.eye(self.dim) if metric is None else metric
        distances = self._distances(step, acquisition.rows, metric)
        radius = reach * (median(distances) or distances.max() or 1)
        if self.beaten is not None:
            # On a long slope the pool lags behind: a step that gained may be followed by a longer.
            [stride] = self._distances(step, np.array([self.beaten]), metric)
            radius = max(radius, min(0.4 * self.dim, TUNING.max_stride) * stride)
        self.metric = (metric / radius).tolist()


def usual_pool(dim: int) -> float:
    """The size of the pool: about half as many results again as a quadratic has coefficients."""
    return max((0.6 * dim + 4) * dim, 7)


def median(numbers: Array) -> float:
    """The median, at a tenth of the cost of np.median on arrays this short."""
    ordered = np.sort(numbers)
    return float(ordered[len(ordered) // 2] / 2 + ordered[(len(ordered) - 1) // 2] / 2)
