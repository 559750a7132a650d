"""What goes into the engine, and what comes out. Points are in the space's unit coordinates."""

from dataclasses import dataclass

import numpy as np

from sagrs.arrays import Array, Indices, Mask
from sagrs.errors import SagrsError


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

    @property
    def succeeded(self) -> Mask:
        return np.isfinite(self.values)

    @property
    def violations(self) -> Array:
        return np.asarray(np.fmax(self.constraints, 0).sum(axis=1))

    def ranking(self) -> Indices:
        """The rows that succeeded, best first: the feasible by value, then the rest by violation."""
        order = np.lexsort((self.values, self.violations))
        return order[self.succeeded[order]]


@dataclass(frozen=True)
class Suggestion:
    point: Array
    origin: str  # why this point, in a word or two: "design", "local", "fallback", ...
    predicted: float | None = None


class Exhausted(SagrsError):
    """Nothing more can ever be suggested."""
