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
from sagrs.results.observations import Observations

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

    A strategy only says where to look. Pending trials, failures, penalties, stopped trials and
    noisy readings are the cycle's work. It calls `update` when results have arrived, and `design`;
    then, if there is no design, `pool`, `learn`, and `search` for each pick.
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

    def update(self, step: Step[StateT], rows: Indices) -> None:
        """Take in these new results."""

    def design(self, step: Step[StateT]) -> list[Suggestion]:
        """What to evaluate with no surrogate's advice."""
        return []

    @abstractmethod
    def pool(self, step: Step[StateT]) -> Pool | None:
        """What to fit the surrogate to, or None if there is too little to learn from."""

    def learn(self, step: Step[StateT], acquisitions: list[Acquisition]) -> None:
        """Called once after each fit, before the searches."""

    def generations(self, acquisitions: list[Acquisition]) -> int:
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

    def final_pools(self, step: Step[StateT]) -> list[Pool]:
        """Under noise, the pools to judge the answer by: the first that has a feasible result."""
        observations = step.observations
        rows = observations.since(self.horizon(step))
        rows = np.union1d(rows[-FINAL_NEWEST:], observations.rank(rows)[:FINAL_BEST])
        return [Pool(rows)]

    def horizon(self, step: Step[StateT]) -> int:
        """The first row of the observations that still describes the objective."""
        return 0

    def summary(self, observations: Observations) -> dict[str, Any]:
        """Further keys for the result."""
        return {}
