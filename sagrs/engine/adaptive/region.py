"""The part of the space that one search covers, and its map from genes to points."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sagrs.arrays import Array
from sagrs.space import Space

ON_BOUND = 1e-9


@dataclass(frozen=True)
class Region:
    """A ball of radius 1 in z = metric @ (x - centre), less a hole of radius `hole`."""

    space: Space
    centre: Array
    metric: Array
    hole: float = 0.0

    @cached_property
    def _inverse(self) -> Array:
        return np.asarray(np.linalg.inv(self.metric), dtype=float)

    def whiten(self, points: Array) -> Array:
        return (points - self.centre) @ self.metric.T

    def unwhiten(self, z: Array) -> Array:
        """Anywhere, even outside the space."""
        return self.centre + z @ self._inverse.T

    def points(self, genes: Array) -> Array:
        """The points of the space that these genes stand for."""
        return self.place(2 * genes - 1)

    def genes(self, z: Array) -> Array:
        return (_into_shell(z, self.hole) + 1) / 2

    def place(self, z: Array, slide: bool = False) -> Array:
        """Into the region and the space. To slide is to follow the metric along a bound."""
        points = self.unwhiten(_into_shell(z, self.hole))
        if slide:
            points = self._slide(points)
        inside = np.minimum(np.maximum(points, 0), 1)
        if (inside != points).any():  # in a narrow region, clipping can lead far out of it
            steps = inside - self.centre
            lengths = np.linalg.norm(steps @ self.metric.T, axis=1, keepdims=True)
            inside = inside - steps * (1 - 1 / np.maximum(lengths, 1))
        return self.space.snap(inside)

    def open_directions(self, start: Array, target: Array) -> Array:
        """Orthonormal rows that leave alone the grids, and the bounds that bar the way to `target`.

        There are none if every axis is open, or none is.
        """
        here, there = self.unwhiten(np.array([start, target]))
        barred = ((here < ON_BOUND) & (there < 0)) | ((here > 1 - ON_BOUND) & (there > 1))
        held = barred | (self.space.steps > 0)
        if held.all() or not held.any():
            return np.empty((0, len(held)))
        return np.asarray(np.linalg.qr(self.metric[:, ~held])[0].T, dtype=float)

    def _slide(self, points: Array) -> Array:
        """Where a bound or a grid moves some coordinates, the nearest point with those held."""
        targets = self.space.snap(points)
        held = (points < 0) | (points > 1) | (self.space.steps > 0)
        if not held.any():
            return points
        covariance = self._inverse @ self._inverse.T
        system = np.where(held[:, :, None] & held[:, None, :], covariance, 0)
        diagonal = np.arange(len(covariance))
        system[:, diagonal, diagonal] = covariance.diagonal() * (1 + 1e-12)
        pushes = np.linalg.solve(system, ((targets - points) * held)[..., None])[..., 0]
        return np.where(held, targets, points + pushes @ covariance)


def _into_shell(z: Array, hole: float) -> Array:
    lengths = np.sqrt(np.vecdot(z, z))[:, None] + 1e-300
    return np.asarray(z * (np.minimum(np.maximum(lengths, hole), 1) / lengths))
