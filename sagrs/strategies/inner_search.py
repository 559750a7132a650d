"""Evolving candidates on an acquisition, away from points that are taken."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from sagrs.arrays import Array
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.step import Step
from sagrs.evolution.generations import Scheme
from sagrs.evolution.islands import evolve_islands
from sagrs.evolution.population import Scores

SCHEME = Scheme(mating=0.8, mutation=0.3, elites=2)


@dataclass(frozen=True)
class Domain:
    """The points that a search's genes stand for, less a gap around each that is occupied."""

    decode: Callable[[Array], Array]
    coordinates: Callable[[Array], Array]  # in which gaps are measured
    occupied: Array
    gap: float | Array  # for all of them, or for each

    def score(self, acquisition: Acquisition, genes: Array) -> Scores:
        points = self.decode(genes)
        violations = acquisition.violations(points) + self._crowding(points)
        return Scores(acquisition.scores(points), violations)

    def least_crowded(self, points: Array) -> Array:
        """All that keep the gap, or else the one that comes nearest to it."""
        crowding = self._crowding(points)
        return points[np.flatnonzero(crowding <= crowding.min(initial=np.inf))]

    def _crowding(self, points: Array) -> Array:
        if not len(self.occupied):
            return np.zeros(len(points))
        gaps: Array = cdist(self.coordinates(points), self.coordinates(self.occupied))
        return np.asarray((self.gap - gaps).max(axis=1, initial=0))


@dataclass(frozen=True)
class InnerSearch:
    """A DEAP toolbox, and how much work it may do for one suggestion."""

    toolbox: Any
    size: int
    generations: int

    def evolve(
        self, step: Step[Any], acquisitions: list[Acquisition], domain: Domain, genes: Array
    ) -> list[Array]:
        """Each island's last generation, as points, best first."""
        scores = [partial(domain.score, acquisition) for acquisition in acquisitions]
        islands = evolve_islands(self.toolbox, scores, genes, self.generations, SCHEME, step.rng)
        return [domain.decode(island) for island in islands]
