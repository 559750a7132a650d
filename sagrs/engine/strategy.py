"""What a configuration of the cycle decides: the pool, the region, and how it is searched."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.engine.evidence import Evidence, Focus, Step, Suggestion
from sagrs.engine.judge import Judge


@dataclass(frozen=True)
class Strategy(ABC):
    """A strategy holds only settings. What it learns goes into `step.state`."""

    picks_singly: ClassVar[bool] = False  # a batch takes one search for each point

    def preliminaries(self, step: Step) -> list[Suggestion]:
        """Points to evaluate with no surrogate's advice, such as the first design."""
        return []

    @abstractmethod
    def focus(self, step: Step) -> Focus | None:
        """What to fit the surrogate to, or None if there is too little to learn from."""

    def learn(self, step: Step, judges: list[Judge]) -> None:  # noqa: B027 (optional)
        """Called once after each fit, before the searches."""

    @abstractmethod
    def search(self, step: Step, judges: list[Judge], generations: int) -> Array:
        """Candidates with low scores, as points of the space. Each judge has an island."""

    def move_on(self, step: Step) -> bool:
        """The search found nothing new. Returns whether another focus is worth a try."""
        return False

    def final_focus(self, step: Step, rows: Indices, best: int) -> Focus:
        """Under noise, what the recommendation is learned from; `best` has the best reading."""
        return Focus(np.union1d(rows[-300:], step.evidence.ranked(rows)[:50]), centre=best)

    def remembered(self, step: Step) -> int:
        """The first row of the evidence that still describes the objective."""
        return 0

    def summary(self, evidence: Evidence) -> dict[str, Any]:
        return {}
