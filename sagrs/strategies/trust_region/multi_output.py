"""A local search for measured constraints and for residuals, on one model of all the outputs.

It follows Powell's COBYLA and Cartis and Roberts's DFO-GN: d + 1 points, then steps in a trust
region that grows after a gain and shrinks after a miss, with a geometry step between misses.
"""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from scipy.spatial.distance import cdist

from sagrs.arrays import Array, Indices
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.predictor import farthest_first
from sagrs.engine.step import Pool, Step, Suggestion
from sagrs.strategies.inner_search import Domain, InnerSearch
from sagrs.strategies.trust_region.box import Box
from sagrs.strategies.trust_region.joint import JointAcquisition
from sagrs.strategies.trust_region.local_search import MOST_POOL, LocalSearch
from sagrs.strategies.trust_region.merit import Merit

# The radius, as a share of each range
FIRST_RADIUS, FITTING_RADIUS = 0.25, 0.1  # a fit usually starts from a fair guess
LARGEST_RADIUS, SMALLEST_RADIUS = 0.5, 1e-9
GEOMETRY_EVERY = 2  # misses in a row
KEEP, GROW, SHRINK, GEOMETRY_SHRINK = 0.5, 2.0, 0.5, 0.7
LEAST_SHRINK = 0.1

POOL = 4  # results for each dimension, and for one more
PENALTY = 1e6  # a rise this many times the usual is no part of the objective's shape

# The end of one descent, and the next
TOLERANCE = 1e-6  # a gain below this share of the objective is none
SAME_OPTIMUM = 0.03
STARTS = 6  # of the solver, over the whole box
MOST_RESTARTS = 4  # in a row that find nothing better


@dataclass
class MultiOutputSearch(LocalSearch):
    """When a descent converges, the model of the whole box names the start of the next.

    A descent that keeps missing, with no constraint in its way, has met an objective whose shape
    needs a model of its own. The usual local search takes over from there.
    """

    acquisition: ClassVar[type[Acquisition]] = JointAcquisition

    radius: float = 0.0
    merit: Merit = field(default_factory=Merit)
    steps: list[list[float]] = field(default_factory=list)  # pending, and meant to gain
    misses: int = 0  # in a row
    unbound_misses: int = 0  # since a constraint last bound a step
    converged: int = 0  # steps in a row from which the model expected nothing
    optima: list[int] = field(default_factory=list)  # of the earlier descents
    descending: bool = True  # or else, between two descents
    restarts: int = 0
    first: int = 0  # the first row of this descent

    def design(self, step: Step[Any]) -> list[Suggestion]:
        """A step from the centre in each direction that the results leave open."""
        if self.designed:
            return []
        self.designed, self.radius = True, self._first_radius(step)
        observations, box = step.observations, self._box(step)
        known = np.vstack([observations.genomes[self._usable(step)], observations.pending])
        _, sizes, directions = np.linalg.svd(box.coordinates(known[-MOST_POOL:]))
        open_directions = directions[int((sizes > 0.01).sum()) :]
        return [Suggestion(p, "design") for z in open_directions for p in box.probes(z)[:1]]

    def absorb(self, step: Step[Any], rows: Indices) -> None:
        rows = self.comparable(step, rows)
        self.members += rows.tolist()
        genomes = step.observations.genomes
        for row in rows.tolist():
            aimed = [s for s in self.steps if np.abs(genomes[row] - s).max() < 1e-13]
            self.steps = [s for s in self.steps if s not in aimed]
            if self.descending:
                self._judge(step, row, bool(aimed))
            elif aimed and row in self._usable(step):
                self.centre, self.first, self.descending = row, row, True
                self.radius, self.misses, self.idle = self._first_radius(step), 0, 0
            else:
                self.restarts += 1

    def has_stalled(self, step: Step[Any], best: float, worthwhile: float = 0) -> bool:
        return self.restarts > MOST_RESTARTS or self._is_rough(step)

    def successor(self, step: Step[Any]) -> LocalSearch | None:
        if self._is_rough(step):
            return LocalSearch(self.centre, self.free, self.born, self.members, designed=True)
        if self.descending and self.merit.ranges:
            self._end_descent(step)
        else:
            self.restarts += 1
        return self if self.restarts <= MOST_RESTARTS else None

    def pool(self, step: Step[Any], size: int | None, fits: int) -> Pool | None:
        if self.descending and self._has_ended(step):
            self._end_descent(step)
        size = size or min(POOL * (self.dim + 1) * (2 - self.descending), MOST_POOL)
        rows = self._nearest(step, size) if self.descending else self._spread(step, size)
        if len(rows) < 2:
            return None
        members = np.array(self.members)
        unusable = np.setdiff1d(members, self._usable(step))
        unusable = unusable[self.distances(step, unusable, None).argsort()[:size]]
        origin = "local" if self.descending else "global"
        rows, columns = np.union1d(rows, unusable), self.columns(step)
        return Pool(
            rows, self.models, origin, self.centre, 1, columns, "taylor", "best", joint=True
        )

    def learn(self, step: Step[Any], acquisition: Acquisition) -> None:
        """The radius follows the results alone."""

    def search(self, step: Step[Any], acquisitions: list[Acquisition], inner: InnerSearch) -> Array:
        """The toolbox evolves a start on the model, and a gradient solver finishes."""
        acquisition = acquisitions[step.observations.trials % len(acquisitions)]
        assert isinstance(acquisition, JointAcquisition)
        if not self.descending:
            return self._aimed(self._next_start(step, acquisition))
        observations, box = step.observations, self._box(step)
        z = step.rng.uniform(-1, 1, (inner.size, self.dim)) * np.linspace(0, 1, inner.size)[:, None]
        domain = Domain(box.decode, box.coordinates, observations.pending[:0], 0)
        evolved = np.vstack(inner.evolve(step, acquisitions, domain, box.genes(z)))
        point, solution = box.solve(acquisition, evolved[0], self.merit.ranges[1:])
        if solution:
            self.merit.update(step, self.centre, solution, self.radius, acquisition.height)
            if self.merit.restoring or solution.multipliers[: len(self.merit.penalties)].any():
                self.unbound_misses = 0
        length = float(np.abs(box.coordinates(point)).max())
        expected = abs(acquisition.predict(point[None])[0] - observations.values[self.centre])
        settled = expected < self._tolerance(step) and length < 0.9
        feasible = not observations.violations(np.array([self.centre]))[0]
        self.converged = self.converged + 1 if settled and feasible else 0
        if self._has_converged():
            return evolved[:0]

        gaps = np.abs(box.coordinates(observations.pending) - box.coordinates(point)).max(axis=1)
        if (gaps < 0.1 * length).any():  # the step is under way: learn the slope where it leads
            around = Box(step, point, box.free, self.radius * max(min(length, 1), 0.01))
            return self._geometry(step, acquisition, around)
        known = np.abs(observations.genomes[self.members] - point).max(axis=1).min() < 1e-11
        allowed = step.space.allows(point[None])[0]
        if known or not allowed or (self.misses and self.misses % GEOMETRY_EVERY == 0):
            return self._geometry(step, acquisition, box)
        policy = acquisition.policy
        if hasattr(policy, "pick") or hasattr(policy, "evaluates"):
            return self._aimed(np.vstack([point, evolved]))
        return self._aimed(point[None])

    def _aimed(self, points: Array) -> Array:
        self.steps = [*self.steps, *points.tolist()][-MOST_POOL:]
        return points

    def _box(self, step: Step[Any]) -> Box:
        return Box(step, step.observations.genomes[self.centre], np.array(self.free), self.radius)

    def _first_radius(self, step: Step[Any]) -> float:
        return FIRST_RADIUS if step.observations.residuals is None else FITTING_RADIUS

    def _usable(self, step: Step[Any]) -> Indices:
        """The members that have every output."""
        rows = step.observations.succeeded(np.array(self.members))
        return rows[np.isfinite(step.observations.constraints[rows]).all(axis=1)]

    def _judge(self, step: Step[Any], row: int, aimed: bool) -> None:
        """Move the centre and change the radius, by one new result."""
        if not self.merit.ranges:  # the design is still coming in
            return
        before, after = self.merit(step, np.array([self.centre, row]))
        length = float(np.abs(self._box(step).coordinates(step.observations.genomes[row])).max())
        self.idle = 0 if before - after > self._tolerance(step) / 10 else self.idle + 1
        if after < before:
            self.centre, self.misses = row, 0
            factor = max(GROW * length, KEEP) if aimed else 1
        else:
            self.misses += 1
            self.unbound_misses += 1
            factor = max(SHRINK * min(2 * length, 1), LEAST_SHRINK) if aimed else GEOMETRY_SHRINK
        self.radius = min(factor * self.radius, LARGEST_RADIUS)

    def _tolerance(self, step: Step[Any]) -> float:
        value, span = abs(step.observations.values[self.centre]), self.merit.ranges[0]
        return float(TOLERANCE * min(value, span) + 1e-13 * span)

    def _has_converged(self) -> bool:
        """A model of few results must say so for longer."""
        return self.converged > (0 if len(self.members) > 2 * self.dim + 1 else self.dim)

    def _has_stalled(self) -> bool:
        return self.radius < SMALLEST_RADIUS or self.idle > 2 * self.dim + 6

    def _is_rough(self, step: Step[Any]) -> bool:
        return step.observations.residuals is None and self.unbound_misses > self.dim + 2

    def _has_ended(self, step: Step[Any]) -> bool:
        rows = np.array([*self.optima, self.centre])
        if not self.optima:
            return self._has_stalled()
        offsets = step.observations.genomes[rows[:-1]] - step.observations.genomes[self.centre]
        merits = self.merit(step, rows)
        again = (np.abs(offsets).max(axis=1) < SAME_OPTIMUM) & (merits[:-1] <= merits[-1])
        return bool(again.any()) or self._has_stalled()

    def _end_descent(self, step: Step[Any]) -> None:
        best = step.better(self.centre, np.array(self.optima, dtype=np.intp))
        improved = best == self.centre and not self._has_ended_near(step)
        self.restarts = 0 if improved else self.restarts + 1
        self.optima.append(self.centre)
        self.centre, self.descending, self.converged = best, False, 0

    def _has_ended_near(self, step: Step[Any]) -> bool:
        values = step.observations.values
        return bool(
            (np.abs(values[self.optima] - values[self.centre]) < 100 * self._tolerance(step)).any()
        )

    def _nearest(self, step: Step[Any], size: int) -> Indices:
        """The results nearest the best by merit, with those of earlier descents thinned out."""
        observations, rows = step.observations, self._usable(step)
        if not self.merit.ranges:
            self.merit.start(step, rows)
        own = rows[(rows >= self.first) & step.space.contains(observations.genomes[rows])]
        if len(own):
            self.centre = int(own[self.merit(step, own).argmin()])
        distances = self.distances(step, rows, None)
        rows, distances = rows[distances.argsort()[: 3 * size]], np.sort(distances)[: 3 * size]
        if self.first:
            points = observations.genomes[rows]
            bunched = np.tril(cdist(points, points) < 0.05 * distances[:, None], -1).any(axis=1)
            kept = ~bunched | (rows >= self.first)
            rows, distances = rows[kept], distances[kept]
        rows, distances = rows[:size], distances[:size]
        rises = np.abs(observations.values[rows] - observations.values[self.centre])
        rises /= np.maximum(distances / (np.median(distances) or 1), 1) ** 4
        return rows[rises <= PENALTY * (np.median(rises) or np.inf)]

    def _spread(self, step: Step[Any], size: int) -> Indices:
        rows = self._usable(step)
        points = step.observations.genomes[rows]
        return rows[
            farthest_first(points, np.flatnonzero(rows == self.centre).tolist(), size, 0.02)
        ]

    def _geometry(self, step: Step[Any], acquisition: JointAcquisition, box: Box) -> Array:
        """A point in the direction that the nearest results and pending points span least."""
        known = np.vstack([step.observations.genomes[acquisition.rows], step.observations.pending])
        offsets = box.coordinates(known)
        squares = np.vecdot(offsets, offsets)
        near = squares.argsort()[1 : self.dim + 3]
        spanned = np.vstack([offsets[near] / (squares[near, None] + 1e-300), 1e6 * box.planes])
        probes = box.probes(np.linalg.svd(spanned)[2][-1] / 2)
        return probes[step.encoding.new(probes, known)][:1]

    def _next_start(self, step: Step[Any], acquisition: JointAcquisition) -> Array:
        """The model's best optimum that is new, or else a likely point far from all others."""
        observations = step.observations
        box = Box(step, observations.genomes[self.centre], np.array(self.free), 1.0)
        known = np.vstack([observations.genomes[self.members], observations.pending])
        samples = box.decode(step.rng.random((5 * STARTS, self.dim)))
        solved = [
            box.solve(acquisition, start, self.merit.ranges[1:]) for start in samples[:STARTS]
        ]
        points = np.array([point for point, _ in solved])
        sound = [solution is None or solution.feasible for _, solution in solved]
        points = points[(cdist(points, known, "chebyshev").min(axis=1) > 0.05) & sound]
        points = points[step.space.allows(points)]
        if len(points):
            return points[[acquisition.scores(points).argmin()]]
        samples = step.space.repair(samples) if step.space.rules else samples
        likely = samples[acquisition.violations(samples).argsort(kind="stable")[:5]]
        return likely[[cdist(likely, known).min(axis=1).argmax()]]
