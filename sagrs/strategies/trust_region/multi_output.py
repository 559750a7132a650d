"""A local search for measured constraints and for residuals, on one model of all the outputs.

As in Powell's COBYLA (1994) and Cartis and Roberts's DFO-GN (2019): d + 1 points, then steps in a
trust region that grows after a gain and shrinks after a miss, with geometry steps between misses.
"""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from scipy.spatial.distance import cdist

from sagrs.arrays import Array, Indices
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.sampling import RESOLUTION, farthest_first
from sagrs.engine.step import Pool, Step, Suggestion
from sagrs.strategies.inner_search import Domain, InnerSearch
from sagrs.strategies.trust_region.box import Box
from sagrs.strategies.trust_region.joint import JointAcquisition
from sagrs.strategies.trust_region.local_search import MOST_POOL, LocalSearch
from sagrs.strategies.trust_region.merit import Merit
from sagrs.strategies.trust_region.restarts import Restarts, next_start

# The radius, as a share of each range
FIRST_RADIUS, FITTING_RADIUS = 0.25, 0.1  # a fit usually starts from a fair guess
LARGEST_RADIUS, SMALLEST_RADIUS = 0.5, 1e-9
AFTER_GAIN, AFTER_MISS = (0.8, 2.0), (0.3, 0.5)  # its factor after the shortest and longest step
GEOMETRY_EVERY = 3  # misses in a row

# The pool
POOL = 6  # results for each dimension, and for one more; twice as many between descents
BUNCHED = 0.05  # of their distance from the centre: results of earlier descents this close are one
PENALTY = 1e6  # a rise this many times the usual is no part of the objective's shape

# The end of a descent: the model expects less gain than these shares...
TOLERANCE = 1e-6  # ...of the objective,
CATCH_UP = 0.01  # or of its lag behind an earlier descent.


@dataclass
class MultiOutputSearch(LocalSearch):
    """A series of descents on a joint model, which also names the start of each next one.

    A descent that keeps failing, or missing with no constraint in its way, needs bolder steps and
    a model of the objective alone. The usual local search takes over from there.
    """

    acquisition: ClassVar[type[Acquisition]] = JointAcquisition
    generations: ClassVar[int] = 2

    radius: float = 0.0
    merit: Merit = field(default_factory=Merit)
    restarts: Restarts = field(default_factory=Restarts)
    descending: bool = True  # or else, between two descents
    descent_row: int = 0  # the first row of this descent
    steps: list[list[float]] = field(default_factory=list)  # pending, and meant to gain
    misses: int = 0  # in a row
    unbound_misses: int = 0  # since a constraint last bound a step
    settled: int = 0  # steps in a row from which the model expected nothing

    def design(self, step: Step[Any]) -> list[Suggestion]:
        """A step from the centre in each direction that the results leave open."""
        if self.designed:
            return []
        self.designed, self.radius = True, _first_radius(step)
        observations, box = step.observations, self._box(step, self.radius)
        known = np.vstack([observations.genomes[self._usable(step)], observations.pending])
        spanned = np.vstack([box.coordinates(known[-MOST_POOL:]), box.planes])
        _, sizes, directions = np.linalg.svd(spanned)
        unexplored = directions[int((sizes > 0.01).sum()) :]
        return [Suggestion(point, "design") for z in unexplored for point in box.probes(z)[:1]]

    def absorb(self, step: Step[Any], rows: Indices) -> None:
        rows = self.comparable(step, rows)
        self.members += rows.tolist()
        if not self.merit.fits(step):  # the design is still coming in
            return
        for row in rows.tolist():
            genome = step.observations.genomes[row]
            others = [each for each in self.steps if np.abs(genome - each).max() >= 1e-13]
            is_step, self.steps = len(others) < len(self.steps), others
            if self.descending:
                self._update_region(step, row, is_step)
            elif is_step and row in self._usable(step):
                self.centre, self.descent_row, self.descending = row, row, True
                self.radius, self.misses, self.idle = _first_radius(step), 0, 0
            elif is_step:
                self.restarts.fruitless += 1

    def has_stalled(self, step: Step[Any], best: float, worthwhile: float = 0) -> bool:
        return self.restarts.spent or self._is_rough(step)

    def successor(self, step: Step[Any]) -> LocalSearch | None:
        if self._is_rough(step):
            return LocalSearch(self.centre, self.free, self.first_row, self.members, designed=True)
        if self.descending and self.merit.fits(step):
            self._end_descent(step)
        else:
            self.restarts.fruitless += 1
        return None if self.restarts.spent else self

    def pool(self, step: Step[Any], size: int | None, fits: int) -> Pool | None:
        usable, size = self._usable(step), size or min(POOL * (self.dim + 1), MOST_POOL // 2)
        if len(usable) < 2 or self.centre not in usable:
            return None
        if not self.merit.fits(step):
            self.merit.start(step, usable)
        stalled = self.radius < SMALLEST_RADIUS or self.idle > 2 * self.dim + 6
        if self.descending and (
            stalled or self.restarts.has_reached(step, self.centre, self.merit)
        ):
            self._end_descent(step)
        if self.descending:
            rows = self._nearest(step, usable, size)
        else:
            points, centre = step.observations.genomes[usable], usable.tolist().index(self.centre)
            rows = usable[farthest_first(points, [centre], 2 * size, RESOLUTION)]
        others = np.setdiff1d(self.members, usable)
        rows = np.union1d(rows, others[self.distances(step, others, None).argsort()[:size]])
        return Pool(
            rows,
            self.models,
            "local" if self.descending else "global",
            centre=self.centre,
            columns=self.columns(step),
            # A residual is wanted near 0, and a warp serves an output that is wanted low.
            surrogate=f"taylor,warp={step.observations.residuals is None}",
            policy="best",
            joint=True,
        )

    def learn(self, step: Step[Any], acquisition: Acquisition) -> None:
        """The radius follows the results alone."""

    def search(self, step: Step[Any], acquisitions: list[Acquisition], inner: InnerSearch) -> Array:
        """The toolbox evolves a start on the model, and a gradient solver finishes."""
        observations = step.observations
        acquisition = acquisitions[observations.trials % len(acquisitions)]
        assert isinstance(acquisition, JointAcquisition)
        known = np.vstack([observations.genomes[self.members], observations.pending])
        if not self.descending:
            return self._as_steps(next_start(self._box(step, 1), acquisition, self.merit, known))
        box = self._box(step, self.radius)
        z = step.rng.uniform(-1, 1, (inner.size, self.dim)) * np.linspace(0, 1, inner.size)[:, None]
        domain = Domain(box.decode, box.coordinates, known[:0], 0)
        evolved = np.vstack(inner.evolve(step, acquisitions, domain, box.genes(z)))
        point, solution = box.solve(acquisition, evolved[0], self.merit)
        if solution and self.merit.update(step, self.centre, solution, self.radius, acquisition):
            self.unbound_misses = 0
        length = float(np.abs(box.coordinates(point)).max())
        if self._has_converged(step, float(acquisition.predict(point[None])[0]), length):
            return known[:0]

        gaps = np.abs(known - point).max(axis=1)
        if (gaps[len(self.members) :] < 0.1 * length * self.radius).any():
            # This step is under way, so learn the slope where it leads.
            around = Box(step, point, box.free, self.radius * np.clip(length, 0.01, 1))
            return around.geometry(known)
        is_new = gaps.min() > 1e-11 and step.space.allows(point[None])[0]
        if not is_new or (self.misses and not self.misses % GEOMETRY_EVERY):
            return box.geometry(known)
        chooses = hasattr(acquisition.policy, "pick") or hasattr(acquisition.policy, "evaluates")
        return self._as_steps(np.vstack([point, evolved]) if chooses else point[None])

    def _as_steps(self, points: Array) -> Array:
        """These points, noted as steps that are meant to gain, unlike geometry steps."""
        self.steps = [*self.steps, *points.tolist()][-MOST_POOL:]
        return points

    def _box(self, step: Step[Any], radius: float) -> Box:
        return Box(step, step.observations.genomes[self.centre], np.array(self.free), radius)

    def _usable(self, step: Step[Any]) -> Indices:
        """The members that have every output."""
        rows = step.observations.succeeded(np.array(self.members))
        return rows[step.observations.has_constraints(rows)]

    def _update_region(self, step: Step[Any], row: int, is_step: bool) -> None:
        """Move the centre and change the radius, by one new result."""
        before, after = self.merit(step, np.array([self.centre, row]))
        z = self._box(step, self.radius).coordinates(step.observations.genomes[row])
        self.idle = 0 if before - after > self._tolerance(step) / 10 else self.idle + 1
        if after < before:
            self.centre, self.misses = row, 0
        else:
            self.misses, self.unbound_misses = self.misses + 1, self.unbound_misses + 1
        if is_step:
            length = float(np.abs(z).max())
            factor = (
                np.clip(2 * length, *AFTER_GAIN) if after < before else np.clip(length, *AFTER_MISS)
            )
            self.radius = min(float(factor) * self.radius, LARGEST_RADIUS)

    def _tolerance(self, step: Step[Any]) -> float:
        value, span = abs(step.observations.values[self.centre]), self.merit.ranges[0]
        return float(TOLERANCE * min(value, span) + 1e-13 * span)

    def _has_converged(self, step: Step[Any], predicted: float, length: float) -> bool:
        """Whether the model expects nothing of a step. On few results, it must keep saying so."""
        observations = step.observations
        needed = max(self._tolerance(step), CATCH_UP * self.restarts.lag(step, self.centre))
        settled = abs(predicted - observations.values[self.centre]) < needed and length < 0.9
        feasible = not observations.violations(np.array([self.centre]))[0]
        self.settled = self.settled + 1 if settled and feasible else 0
        return self.settled > (0 if len(self.members) > 2 * self.dim + 1 else self.dim)

    def _is_rough(self, step: Step[Any]) -> bool:
        """Whether the descent keeps failing, or missing with no constraint in its way."""
        since = max(self.descent_row, self.first_row)
        failures = step.observations.failed[since:].sum() if self.descending else 0
        rough = self.unbound_misses > self.dim + 2 or failures > self.dim + 1
        return bool(rough) and step.observations.residuals is None

    def _end_descent(self, step: Step[Any]) -> None:
        self.centre = self.restarts.add(step, self.centre, 100 * self._tolerance(step))
        self.descending, self.settled = False, 0

    def _nearest(self, step: Step[Any], rows: Indices, size: int) -> Indices:
        """Move the centre to this descent's best by merit, and return the results nearest it."""
        observations = step.observations
        own = rows[(rows >= self.descent_row) & step.space.contains(observations.genomes[rows])]
        self.centre = int(own[self.merit(step, own).argmin()]) if len(own) else self.centre
        distances = self.distances(step, rows, None)
        order = np.lexsort((rows != self.centre, distances))[: 3 * size]
        if self.descent_row:
            points = observations.genomes[rows[order]]
            bunched = np.tril(cdist(points, points) < BUNCHED * distances[order, None], -1)
            order = order[~bunched.any(axis=1) | (rows[order] >= self.descent_row)]
        rows, distances = rows[order[:size]], distances[order[:size]]
        rises = np.abs(observations.values[rows] - observations.values[self.centre])
        rises /= np.maximum(distances / (np.median(distances) or 1), 1) ** 4
        return np.compress(rises <= PENALTY * (np.median(rises) or np.inf), rows)


def _first_radius(step: Step[Any]) -> float:
    return FIRST_RADIUS if step.observations.residuals is None else FITTING_RADIUS
