"""A trust region that is a box, and steps within it on a model of all the outputs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sagrs.arrays import Array, Indices, Mask
from sagrs.engine.step import Step
from sagrs.strategies.solvers import (
    Differences,
    Solution,
    gauss_newton,
    mixture_planes,
    retreat,
    sqp,
    step_model,
)
from sagrs.strategies.trust_region.joint import JointAcquisition
from sagrs.strategies.trust_region.merit import Merit

BALL = 1.5  # the radius for residuals, whose steps are shortest in a round region
CLEARANCE = 1.0  # deviations by which a step keeps inside each measured constraint
ROUNDING = (1e-12, 1e-8)  # and the least and most of its range besides
MIN_RETREAT = 1e-7  # of each range: a step may always be drawn back by this much


@dataclass(frozen=True)
class Box:
    """The points centre + reach·z in the free coordinates, for z in [-1, 1] and in the space."""

    step: Step[Any]
    centre: Array
    free: Indices
    radius: float
    scales: Array  # of each free coordinate: its reach, over the radius

    @cached_property
    def _reach(self) -> Array:
        return self.radius * self.scales

    @cached_property
    def _limits(self) -> tuple[Array, Array]:
        """The least and most z that lie in the space."""
        return -self.centre[self.free] / self._reach, (1 - self.centre[self.free]) / self._reach

    @cached_property
    def _sides(self) -> tuple[Array, Array]:
        """The least and most z that lie in the box too, which always holds a grid's next step."""
        reach = np.maximum(self.step.space.steps[self.free] / self._reach, 1)
        return np.maximum(self._limits[0], -reach), np.minimum(self._limits[1], reach)

    @cached_property
    def planes(self) -> Array:
        """The directions in z that a step must not take."""
        return mixture_planes(self.step.space, self.free) * self.scales

    def points(self, z: Array) -> Array:
        points = np.tile(self.centre, (len(z), 1))
        points[:, self.free] += self._reach * z
        return points

    def coordinates(self, points: Array) -> Array:
        return (points - self.centre)[..., self.free] / self._reach

    def distances(self, points: Array, point: Array) -> Array:
        """From one point to others, in the units of the radius."""
        return np.asarray(np.abs((points - point)[..., self.free] / self.scales).max(axis=-1))

    def decode(self, genes: Array) -> Array:
        low, high = self._sides
        return self.step.space.snap(self.points(low + genes * (high - low)))

    def genes(self, z: Array) -> Array:
        low, high = self._sides
        return np.asarray(((z - low) / np.maximum(high - low, 1e-300)).clip(0, 1))

    def probes(self, z: Array) -> Array:
        """The allowed points at z and at -z, the one that the bounds cut shorter last."""
        space = self.step.space
        reach = np.maximum(space.steps[self.free] / self._reach, 1)
        points = space.snap(self.points(np.array([z, -z]) * reach))
        points = space.repair(points) if space.rules else points
        points = points[space.allows(points)]
        lengths = np.linalg.norm(self.coordinates(points), axis=1).round(6)
        return points[np.argsort(-lengths, kind="stable")]

    def geometry(self, known: Array, nearest: int) -> Array:
        """Up to two new points, either way along the direction that the `nearest` span least."""
        offsets = self.coordinates(known)
        squares = np.vecdot(offsets, offsets)
        near = squares.argsort()[1 : nearest + 1]
        spanned = np.vstack([offsets[near] / (squares[near, None] + 1e-300), 1e6 * self.planes])
        probes = self.probes(np.linalg.svd(spanned)[2][-1] / 2)
        return probes[self.step.encoding.new(probes, known)]

    def solve(
        self, acquisition: JointAcquisition, start: Array, merit: Merit
    ) -> tuple[Array, Solution | None]:
        """The best point that a gradient solver finds from `start`, and its multipliers, if any.

        Grids are first relaxed. They are then rounded and held, while the rest is solved again.
        """
        space, low, high = self.step.space, *self._sides
        gridded = space.steps[self.free] > 0
        z, solution = self._solve(
            acquisition, self.coordinates(start).clip(low, high), merit, False
        )
        if gridded.any():
            z = self.coordinates(space.snap(self.points(z[None]))[0])
            z, solution = self._solve(acquisition, z, merit, gridded)
        points = space.snap(self.points(z[None]))
        return (points if space.allows(points)[0] else space.repair(points))[0], solution

    def _solve(
        self, acquisition: JointAcquisition, start: Array, merit: Merit, held: Mask | bool
    ) -> tuple[Array, Solution | None]:
        def holding(limits: tuple[Array, Array]) -> tuple[Array, Array]:
            return np.where(held, start, limits[0]), np.where(held, start, limits[1])

        dim, limited = len(start), acquisition.margins(self.centre[None]).size + self.planes.size
        if self.step.observations.residuals is not None and not limited:
            residuals = Differences(lambda z: acquisition.residuals(self.points(z)), dim)
            radius = max(BALL, float(np.linalg.norm(start)))
            return gauss_newton(residuals, start, *holding(self._limits), radius), None
        ranges = np.array(merit.ranges[1:])
        model, (low, high) = step_model(acquisition, self.points, dim), holding(self._sides)
        solution = sqp(model, start, low, high, self.planes)
        if solution.feasible or (model(np.zeros(dim))[0][1:] <= 0).all():
            clearances = CLEARANCE * acquisition.deviations(self.points(solution.z[None])[0])
            # A model's rounding can hold a converged search just outside a constraint.
            outside = 10 * model(np.zeros(dim))[0][1:][: len(ranges)]
            clearances[: len(ranges)] += np.clip(outside, *np.outer(ROUNDING, ranges))
            least = MIN_RETREAT / self.radius
            return retreat(model, solution, clearances, *holding(self._limits), least), solution
        # Restoration: no step meets the constraints, so take the one that comes nearest.
        scales = np.r_[ranges, solution.slopes[1 + len(ranges) :]]
        margins = Differences(lambda z: model.outputs(z)[:, 1:] / scales, dim)
        return gauss_newton(margins, start, low, high, np.inf, hinge=True), solution
