"""The record of a run, and grouping such records."""

import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from sagrs.arrays import Array
from sagrs.experiments.cases import PRECISION

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Run:
    """What one method achieved on one problem with one seed."""

    problem: str  # the name under which it is shown
    objective: str  # with its options, such as an instance
    dim: int
    method: str
    is_peer: bool
    seed: int
    budget: int
    measure: str  # "error", "true error", "offline error"; else "value" or "hypervolume"
    maximize: bool  # whether a higher score is better
    score: float | None  # None if nothing was feasible
    changes: list[tuple[int, float]]  # the score so far, at each evaluation that changed it
    evaluations: int
    cpu_seconds: float  # the method's own, without the objective's
    failures: int = 0
    fallbacks: int = 0  # points that were chosen without the surrogate, because it failed
    # With several objectives: the number of each evaluation that joined the front, and its losses.
    archive: list[list[float]] = field(default_factory=list)
    accepted_shares: list[float] = field(default_factory=list)  # of the paper's presets

    @property
    def is_error(self) -> bool:
        """Whether the score is a distance from a known optimum, and so goes on a log scale."""
        return self.measure.endswith("error")

    @property
    def loss(self) -> float:
        """The score, turned so that lower is better."""
        if self.score is None:
            return math.inf
        return -self.score if self.maximize else self.score

    @property
    def solved_at(self) -> int | None:
        """The evaluation that reached the last target."""
        hits = (evaluation for evaluation, error in self.changes if error <= PRECISION)
        return next(hits, None) if self.measure == "error" else None

    def curve(self, evaluations: ArrayLike) -> Array:
        """The score after each of these numbers of evaluations; infinitely bad before the first."""
        when, scores = np.array([(0, -math.inf if self.maximize else math.inf), *self.changes]).T
        return np.asarray(scores[when.searchsorted(np.asarray(evaluations), "right") - 1])


def grouped(runs: Iterable[Run], key: Callable[[Run], Key]) -> dict[Key, list[Run]]:
    groups: dict[Key, list[Run]] = {}
    for run in runs:
        groups.setdefault(key(run), []).append(run)
    return groups


def by_method(runs: Iterable[Run]) -> dict[str, list[Run]]:
    return grouped(runs, lambda run: run.method)
