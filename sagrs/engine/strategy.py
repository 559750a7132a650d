"""What a configuration of the cycle decides: the pool, and how candidates are searched for."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from sagrs.arrays import Indices
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.encoding import Encoding, Genomes
from sagrs.engine.state import SearchState
from sagrs.engine.step import Pool, Step, Suggestion
from sagrs.observations import Observations

StateT = TypeVar("StateT", bound=SearchState)

FINAL_NEWEST, FINAL_BEST = 300, 50  # results from which a recommendation is learned


@dataclass(frozen=True)
class Settings:
    """A user's settings, over a strategy's defaults. None leaves it to the strategy."""

    toolbox: Any = None  # only the slots that the user filled
    generations: int | None = None
    batch_size: int | None = None
    pool_size: int | None = None
    population_size: int | None = None
    reset: bool = True
    noisy: bool = False
    changing: bool = False
    budget: int | None = None
    has_prior: bool = False  # the surrogate can advise before any result


class Strategy(ABC, Generic[StateT]):
    """One configuration of the cycle. It holds only settings; what it learns goes into the state.

    For each suggestion the cycle calls `update` and `design`; then, if there is no design,
    `pool`, `learn` and `search`.
    """

    state: ClassVar[type[SearchState]] = SearchState
    defaults: ClassVar[dict[str, Any]]  # the options that a user may set
    surrogate: ClassVar[Any] = "kriging"  # the defaults, by name
    policy: ClassVar[str] = "expected-improvement"
    constraint_surrogate: ClassVar[Any] = "kriging"
    surrogate_options: ClassVar[dict[str, Any]] = {}  # for any named surrogate that takes them
    several_objectives: ClassVar[bool] = False
    picks_singly: ClassVar[bool] = False  # a batch takes one search for each point

    def __init__(self, encoding: Encoding, settings: Settings) -> None:
        self.encoding, self.settings = encoding, settings

    def update(self, step: Step[StateT]) -> None:
        """Take in any results that are new."""

    def design(self, step: Step[StateT]) -> list[Suggestion]:
        """What to evaluate with no surrogate's advice."""
        return []

    @abstractmethod
    def pool(self, step: Step[StateT]) -> Pool | None:
        """What to fit the surrogate to, or None if there is too little to learn from."""

    def acquisition(self, step: Step[StateT]) -> type[Acquisition]:
        """The kind of acquisition to build on that pool."""
        return Acquisition

    def learn(self, step: Step[StateT], acquisitions: list[Acquisition]) -> None:
        """Called once after each fit, before the searches."""

    def generations(self, step: Step[StateT], acquisitions: list[Acquisition]) -> int:
        """For how long the next search evolves, unless the policy says."""
        return self.settings.generations or 0

    @abstractmethod
    def search(
        self, step: Step[StateT], acquisitions: list[Acquisition], generations: int
    ) -> Genomes:
        """Repaired candidates with low scores. Each acquisition has an island."""

    def move_on(self, step: Step[StateT]) -> bool:
        """Whether another pool is worth a try, now that the search has found nothing new."""
        return False

    def final_pool(self, step: Step[StateT], rows: Indices, best: int) -> Pool:
        """Under noise, what the recommendation is learned from; `best` has the best reading."""
        return Pool(np.union1d(rows[-FINAL_NEWEST:], step.observations.rank(rows)[:FINAL_BEST]))

    def horizon(self, step: Step[StateT]) -> int:
        """The first row of the observations that still describes the objective."""
        return 0

    def summary(self, observations: Observations) -> dict[str, Any]:
        """Further keys for the result."""
        return {}
