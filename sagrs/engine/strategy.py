"""What a configuration of the cycle decides: the pool, the region, and how it is searched."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.engine.evidence import Evidence
from sagrs.engine.fitting import Model
from sagrs.space.space import Space

PointScore = Callable[[Array], Array]  # of points of the space; lower is better


@dataclass(frozen=True)
class Step:
    """All that one cycle may depend on."""

    space: Space
    evidence: Evidence
    state: dict[str, Any]
    rng: np.random.Generator


@dataclass(frozen=True)
class Focus:
    """The results that the surrogate learns from, and the coordinates in which it sees them."""

    pool: Indices
    origin: str = "surrogate"
    view: Callable[[Array], Array] = np.asarray
    memory: dict[str, Any] = field(default_factory=dict)


class Strategy(ABC):
    def design(self, step: Step) -> Array:
        """Points to evaluate before any surrogate is asked; none once there are enough."""
        return np.empty((0, step.space.dim))

    @abstractmethod
    def focus(self, step: Step) -> Focus: ...

    @abstractmethod
    def search(self, step: Step, focus: Focus, model: Model, score: PointScore) -> Array:
        """Candidates with low scores, as points of the space."""

    def summary(self, evidence: Evidence) -> dict[str, Any]:
        return {}
