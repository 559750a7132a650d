"""What goes into the engine, and what comes out. Points are in the space's unit coordinates."""

from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.errors import SagrsError
from sagrs.space import Space

LARGEST = 1e100

Part = TypeVar("Part")


@dataclass(frozen=True)
class Evidence:
    """Everything known so far. Results stand in the order in which they were told."""

    points: Array  # (n, d); an imported one may lie outside the unit box
    values: Array  # (n,); lower is better, and NaN where the evaluation failed
    constraints: Array  # (n, m); feasible where all are <= 0, NaN where not known; m may be 0
    pending: Array  # (p, d)

    @property
    def trials(self) -> int:
        return len(self.points) + len(self.pending)

    def tamed(self) -> Self:
        """With the largest floats, a common penalty, cut down to where squares do not overflow."""
        return replace(self, values=self.values.clip(-LARGEST, LARGEST))

    def since(self, row: int) -> Indices:
        return np.arange(row, len(self.points))

    def succeeded(self, rows: Indices) -> Indices:
        return rows[np.isfinite(self.values[rows])]

    def violations(self, rows: Indices) -> Array:
        """0 where feasible. A constraint that is not known counts as barely broken."""
        constraints = self.constraints[rows]
        return np.asarray(np.where(np.isnan(constraints), 1e-300, constraints.clip(0)).sum(axis=1))

    def ranked(self, rows: Indices) -> Indices:
        """Those that succeeded, best first: the feasible by value, then the rest by violation."""
        rows = self.succeeded(rows)
        return rows[np.lexsort((self.values[rows], self.violations(rows)))]


@dataclass(frozen=True)
class Suggestion:
    point: Array
    origin: str  # why this point, in a word: "design", "local", "global", "fallback", ...
    predicted: float | None = None


@dataclass(frozen=True)
class Step:
    """All that one cycle may depend on. The state is plain data, and is changed in place."""

    space: Space
    evidence: Evidence
    state: dict[str, Any]
    rng: np.random.Generator

    def stored(self, kind: type[Part], key: str) -> Part:
        """A dataclass whose fields live in the state, so that changing it changes the state."""
        if key not in self.state:
            self.state[key] = vars(kind())
        part = object.__new__(kind)
        part.__dict__ = self.state[key]
        return part

    def awaiting(self, suggestions: list[Suggestion]) -> Self:
        if not suggestions:
            return self
        pending = np.vstack([self.evidence.pending, *(each.point for each in suggestions)])
        return replace(self, evidence=replace(self.evidence, pending=pending))

    def best(self, rows: Indices) -> int | None:
        """The best of these results that lies in today's space."""
        rows = self.evidence.ranked(rows)
        inside = rows[self.space.contains(self.evidence.points[rows])]
        return int(inside[0]) if len(inside) else None

    def better(self, holder: int, rows: Indices) -> int:
        """The best of these results if it beats `holder`, and else `holder`."""
        best = self.best(np.append(holder, rows))
        return holder if best is None else best


@dataclass(frozen=True)
class Focus:
    """The results that a surrogate learns from."""

    pool: Indices  # oldest first, failures included
    memory: dict[str, Any] = field(default_factory=dict)  # of the models that are fitted to it
    origin: str = "surrogate"
    centre: int | None = None  # a row; if given, the surrogate's units are relative to it
    fits: int = 1  # how often a surrogate with a memory may learn from this pool


class Exhausted(SagrsError):
    """Nothing more can ever be suggested."""
