"""A bounded summary of the whole search: results with no better one close by."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from sagrs.arrays import Array, Indices
from sagrs.engine.sampling import RESOLUTION
from sagrs.engine.state import State
from sagrs.engine.step import Step
from sagrs.results.observations import Observations

MAX_KEPT = 120
MAX_COMPARED = 600


@dataclass
class Archive(State):
    """The results farthest from any better one, as in nearest-better clustering (Preuss, 2010).

    The global search learns from them, and local searches start from them. A finished local search
    leaves little here but its best point.
    """

    kept: list[int] = field(default_factory=list)
    visited: list[int] = field(default_factory=list)  # those that a local search has been through

    def add(self, observations: Observations, rows: Indices, visited: bool = False) -> None:
        known, gaps = nearest_better(observations, np.union1d(self.rows, rows))
        by_gap = np.argsort(-gaps, kind="stable")[:MAX_KEPT]
        kept = np.sort(known[by_gap[gaps[by_gap] > RESOLUTION]])
        self.visited = kept[np.isin(kept, np.r_[self.visited, rows if visited else []])].tolist()
        self.kept = kept.tolist()

    @property
    def rows(self) -> Indices:
        return np.array(self.kept, dtype=np.intp)

    def basins(self, observations: Observations, width: float) -> Indices:
        """The results with no better one within `width`, best first."""
        rows, gaps = nearest_better(observations, self.rows)
        return observations.succeeded(rows[gaps > width])

    def next_start(self, step: Step[Any], width: float) -> int | None:
        """The best result that seems to lie in a basin not yet searched."""
        rows = self.basins(step.observations, width)
        return step.best(rows[~np.isin(rows, self.visited)])

    def surroundings(self, observations: Observations, start: int) -> Indices:
        """What a local search may learn from. Better results would draw it to a known optimum."""
        feasible = observations.violations(self.rows) == 0
        better = feasible & (observations.values[self.rows] < observations.values[start])
        return np.union1d(self.rows[~better], [start])


def nearest_better(observations: Observations, rows: Indices) -> tuple[Indices, Array]:
    """The rows, best first and failures last, and each one's distance to the nearest better."""
    rows = np.concatenate(
        [observations.rank(rows), rows[(observations.failed | observations.stopped)[rows]]]
    )
    if len(rows) > MAX_COMPARED:  # the best, and an even sample of the rest
        half = MAX_COMPARED // 2
        rows = rows[np.r_[:half, np.linspace(half, len(rows) - 1, half).astype(int)]]
    points = observations.genomes[rows]
    distances = cdist(points, points) / np.sqrt(points.shape[1])
    return rows, distances.min(axis=1, where=np.tri(len(rows), k=-1, dtype=bool), initial=np.inf)
