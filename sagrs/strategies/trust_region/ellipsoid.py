"""The trust region itself, and its map from genes to points."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sagrs.arrays import Array, Indices, clamp
from sagrs.space import Space
from sagrs.strategies.solvers import Outputs, local_shape

ON_BOUND = 1e-9

# The metric for a surrogate that learns none
WIDTH = 0.5  # of the region's radius: wide differences see past a model's wrinkles
FLATTEST = 0.02  # of the largest curvature
FOLLOWING, RELAXING = 0.35, 0.03  # both over the dimension, as the pool then takes longer to renew


@dataclass(frozen=True)
class Ellipsoid:
    """A ball of radius 1 in z = metric @ (x - centre)[free], less a hole of radius `hole`."""

    space: Space
    centre: Array
    free: Indices | slice
    metric: Array
    hole: float = 0.0

    @cached_property
    def axes(self) -> Array:
        """Row i is the move in the space for a unit of z[i]."""
        axes = np.zeros((len(self.metric), len(self.centre)))
        axes[:, self.free] = np.linalg.inv(self.metric).T
        return axes

    def whiten(self, points: Array) -> Array:
        return (points - self.centre)[..., self.free] @ self.metric.T

    def unwhiten(self, z: Array) -> Array:
        """The points at these z, even outside the space."""
        return self.centre + z @ self.axes

    def points(self, genes: Array) -> Array:
        """The points of the space that these genes stand for."""
        return self.place(2 * genes - 1)

    def genes(self, z: Array) -> Array:
        return (_into_shell(z, self.hole) + 1) / 2

    def place(self, z: Array, slide: bool = False) -> Array:
        """The nearest points in the region and the space; with `slide`, nearest by the metric."""
        points = self.unwhiten(_into_shell(z, self.hole))
        if slide:
            points[:, self.free] = self._slide(points)
        inside = clamp(points, 0, 1)
        if (inside != points).any():  # in a narrow region, clipping can lead far out of it
            lengths = np.linalg.norm(self.whiten(inside), axis=1, keepdims=True)
            inside = inside - (inside - self.centre) * (1 - 1 / np.maximum(lengths, 1))
        return self.space.snap(inside)

    def open_directions(self, start: Array, target: Array) -> Array:
        """Orthonormal rows that leave alone the grids, and the bounds that bar the way to `target`.

        There are none if every axis is open, or none is.
        """
        here, there = self.unwhiten(np.array([start, target]))
        barred = ((here < ON_BOUND) & (there < 0)) | ((here > 1 - ON_BOUND) & (there > 1))
        held = (barred | (self.space.steps > 0))[self.free]
        if held.all() or not held.any():
            return np.empty((0, len(held)))
        return np.asarray(np.linalg.qr(self.metric[:, ~held])[0].T, dtype=float)

    def rounder_metric(self, predict: Outputs) -> Array:
        """The metric, a step nearer to one in which the prediction is round."""
        dim = len(self.metric)
        _, curvatures, axes = local_shape(lambda z: predict(self.unwhiten(z)), np.zeros(dim), WIDTH)
        sizes = np.abs(curvatures) / (np.abs(curvatures).max() or 1) + FLATTEST
        metric = (axes * sizes ** (FOLLOWING / dim)) @ axes.T @ self.metric
        _, stretches, axes = np.linalg.svd(metric)
        stretches = np.maximum(stretches / stretches[0], 1e-9) ** (1 - RELAXING / dim)
        return np.asarray((axes.T * stretches) @ axes)

    def _slide(self, points: Array) -> Array:
        """Where a bound or a grid moves some coordinates, the nearest point with those held."""
        held = ((points < 0) | (points > 1) | (self.space.steps > 0))[:, self.free]
        if not held.any():
            return points[:, self.free]
        points, targets = points[:, self.free], self.space.snap(points)[:, self.free]
        covariance = self.axes[:, self.free].T @ self.axes[:, self.free]
        system = np.where(held[:, :, None] & held[:, None, :], covariance, 0)
        diagonal = np.arange(len(covariance))
        system[:, diagonal, diagonal] = covariance.diagonal() * (1 + 1e-12)
        pushes = np.linalg.solve(system, ((targets - points) * held)[..., None])[..., 0]
        return np.where(held, targets, points + pushes @ covariance)


def _into_shell(z: Array, hole: float) -> Array:
    lengths = np.sqrt(np.vecdot(z, z))[:, None] + 1e-300
    return np.asarray(z * (clamp(lengths, hole, 1) / lengths))
