"""The results so far, as arrays: what the engine learns from, and how results are ranked."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Array, Indices, Mask
from sagrs.results.extremes import penalised_rows

BARELY = 1e-300  # the violation of a constraint that was not measured


def _no_rows() -> Mask:
    return np.zeros(0, dtype=bool)


@dataclass(frozen=True)
class Spending:
    """What each result has taken of something that is limited, such as time or money."""

    costs: Array  # (n,); NaN where not known
    total: float  # the limit
    left: float
    shared: bool = True  # pending trials will draw on what is left; False if they run side by side


@dataclass(frozen=True)
class Observations:
    """One row for each result, in the order of telling. Lower is better in every objective."""

    genomes: NDArray[Any]  # (n, d), from `Space.encode_all`; an imported one may be out of bounds
    objectives: Array  # (n, k); all NaN where the evaluation failed or was stopped early
    constraints: Array  # (n, m); feasible where all are <= 0, NaN where not known; m may be 0
    pending: NDArray[Any]  # (p, d): suggested, with no result yet
    residuals: Array | None = None  # (n, r); the objective is then half their sum of squares
    curves: dict[int, Sequence[float]] = field(default_factory=dict)  # by row: step by step
    stopped: Mask = field(default_factory=_no_rows)  # early; by default, those with only a curve
    penalised: Mask = field(default_factory=_no_rows)  # in training rows, where they have failed
    exact_constraints: Sequence[int] = ()  # the columns that limit variables alone
    # For each objective that is the distance from a target: the output less that target.
    offsets: dict[int, Array] = field(default_factory=dict)
    spending: Sequence[Spending] = ()

    def __post_init__(self) -> None:
        if len(self.stopped) != len(self):
            stopped = np.zeros(len(self), dtype=bool)
            stopped[[row for row, curve in self.curves.items() if len(curve)]] = True
            object.__setattr__(self, "stopped", stopped & np.isnan(self.values))
        if len(self.penalised) != len(self):
            object.__setattr__(self, "penalised", np.zeros(len(self), dtype=bool))

    def __len__(self) -> int:
        return len(self.genomes)

    @property
    def trials(self) -> int:
        return len(self.genomes) + len(self.pending)

    @property
    def values(self) -> Array:
        """The first objective, which is usually the only one."""
        return self.objectives[:, 0]

    @cached_property
    def failed(self) -> Mask:
        """Which evaluations gave nothing. One that was stopped early has its curve."""
        return np.isnan(self.values) & ~self.stopped

    def since(self, row: int) -> Indices:
        """The numbers of the rows from this one on."""
        return np.arange(row, len(self))

    def taken(self, repeats: bool = False, since: int = 0) -> NDArray[Any]:
        """The genomes that a search must not offer; if it `repeats` readings, only the pending."""
        if repeats:
            return self.pending
        known = self.genomes[since:]
        return np.vstack([known, self.pending]) if len(self.pending) else known

    def median_rise(self, rows: Indices, best: int) -> float:
        """How far these results typically lie above the best one."""
        return float(np.nanmedian(np.abs(self.values[rows] - self.values[best])))

    def succeeded(self, rows: Indices) -> Indices:
        """Those of the rows whose objectives were measured."""
        return rows[~(self.failed[rows] | self.stopped[rows])]

    def modelled(self, rows: Indices) -> Indices:
        """Those of the rows that have every objective, measured or forecast."""
        return rows[~np.isnan(self.objectives[rows]).any(axis=1)]

    def has_constraints(self, rows: Indices) -> Mask:
        """Which of these results have a finite value for every constraint."""
        return np.asarray(np.isfinite(self.constraints[rows]).all(axis=1))

    def violations(self, rows: Indices) -> Array:
        """The sum of each result's excesses over its constraints: 0 where it is feasible."""
        if not self.constraints.shape[1]:
            return np.zeros(len(rows))
        constraints = self.constraints[rows]
        return np.asarray(np.where(np.isnan(constraints), BARELY, constraints.clip(0)).sum(axis=1))

    def feasible(self, rows: Indices) -> Indices:
        rows = self.succeeded(rows)
        return rows[(self.constraints[rows] <= 0).all(axis=1)]

    def rank(self, rows: Indices) -> Indices:
        """Those that succeeded, best first: the feasible, and then the rest by their violation.

        Several objectives rank by Pareto front, and within a front the more balanced come first.
        """
        rows = self.succeeded(rows)
        violations = self.violations(rows)
        if self.objectives.shape[1] == 1 or not len(rows):
            return rows[np.lexsort((self.values[rows], violations))]
        from moocore import pareto_rank

        leaders = self.objectives[self.front(rows) if (violations == 0).any() else rows]
        fronts = np.zeros(len(rows))
        fronts[violations == 0] = pareto_rank(self.objectives[rows[violations == 0]])
        return rows[np.lexsort((_imbalance(self.objectives[rows], leaders), fronts, violations))]

    def front(self, rows: Indices) -> Indices:
        """The feasible results that no other dominates, in the order of the first objective."""
        rows = self.feasible(rows)
        if self.objectives.shape[1] == 1 or not len(rows):
            return self.rank(rows)[:1]
        from moocore import is_nondominated

        rows = rows[is_nondominated(self.objectives[rows], keep_weakly=True)]
        return np.asarray(rows[self.values[rows].argsort(kind="stable")])


def _imbalance(objectives: Array, front: Array) -> Array:
    """The distance from the ideal point, where the front spans 0 to 1 in each objective."""
    sound = ~penalised_rows(front)  # a penalty on the front does not set its scale
    front = front[sound] if sound.any() else front
    ideal, span = front.min(axis=0) / 2, np.ptp(front / 2, axis=0)  # halved, against overflow
    shares = (objectives / 2 - ideal) / np.where(span > 0, span, np.inf)
    return np.asarray(np.hypot.reduce(shares, axis=1))
