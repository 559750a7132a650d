"""A bounded summary of the whole search, which surveys learn from and descents start from."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from sagrs.arrays import Array, Indices
from sagrs.engine.evidence import Evidence, Focus, Step

MOST_LANDMARKS = 120
MOST_COMPARED = 600
# Distances are root mean squares over the unit coordinates.
GRAIN = 0.02  # a result this near a better one adds nothing to the whole picture


@dataclass
class Atlas:
    """Rows of the evidence. A finished descent leaves little here but its best point."""

    landmarks: list[int] = field(default_factory=list)  # no better result stands close to them
    spent: list[int] = field(default_factory=list)  # those that a descent has been through
    models: dict[str, Any] = field(default_factory=dict)

    def add(self, evidence: Evidence, rows: Indices, spent: bool = False) -> None:
        known, gaps = isolation(evidence, np.union1d(self.rows, rows))
        loneliest = np.argsort(-gaps, kind="stable")[:MOST_LANDMARKS]
        kept = np.sort(known[loneliest[gaps[loneliest] > GRAIN]])
        self.spent = kept[np.isin(kept, np.r_[self.spent, rows if spent else []])].tolist()
        self.landmarks = kept.tolist()

    @property
    def rows(self) -> Indices:
        return np.array(self.landmarks, dtype=np.intp)

    def focus(self, step: Step, best: int, fits: int) -> Focus | None:
        """A survey's pool; None while everything seen is alike."""
        evidence, pool = step.evidence, np.union1d(self.rows, [best])
        varied = (
            np.ptp(evidence.values[evidence.succeeded(pool)]) or evidence.violations(pool).any()
        )
        return Focus(pool, self.models, "global", best, fits) if varied else None

    def basins(self, step: Step, width: float) -> Indices:
        """The landmarks with no better one within `width`, best first."""
        rows, gaps = isolation(step.evidence, self.rows)
        return step.evidence.succeeded(rows[gaps > width])

    def next_start(self, step: Step, width: float) -> int | None:
        """The best landmark that seems to lie in a basin not yet descended."""
        rows = self.basins(step, width)
        return step.best(rows[~np.isin(rows, self.spent)])

    def surroundings(self, evidence: Evidence, start: int) -> list[int]:
        """What a descent may learn from. Better results would only draw it to a known optimum."""
        feasible = evidence.violations(self.rows) == 0
        better = feasible & (evidence.values[self.rows] < evidence.values[start])
        return list(np.union1d(self.rows[~better], [start]).tolist())


def count_apart(evidence: Evidence, rows: Indices) -> int:
    """How many of these results would do as points of a design."""
    return int((isolation(evidence, rows)[1] > GRAIN).sum())


def isolation(evidence: Evidence, rows: Indices) -> tuple[Indices, Array]:
    """The rows, best first and failures last, and each one's distance to the nearest better."""
    rows = np.concatenate([evidence.ranked(rows), rows[np.isnan(evidence.values[rows])]])
    if len(rows) > MOST_COMPARED:  # the best, and an even sample of the rest
        half = MOST_COMPARED // 2
        rows = rows[np.r_[:half, np.linspace(half, len(rows) - 1, half).astype(int)]]
    points = evidence.points[rows]
    distances = cdist(points, points) / np.sqrt(points.shape[1])
    return rows, distances.min(axis=1, where=np.tri(len(rows), k=-1, dtype=bool), initial=np.inf)
