"""What every local search has: a centre, the results around it, and the variables that it moves."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.state import State
from sagrs.engine.step import Pool, Step, Suggestion
from sagrs.strategies.inner_search import InnerSearch

MAX_POOL = 300


@dataclass(frozen=True, kw_only=True)
class LocalPool(Pool):
    """The pool of a local search."""

    search: "LocalSearch"


@dataclass
class LocalSearch(State, ABC):
    """One run of a trust region, from its start until it stalls."""

    generations: ClassVar[int]  # of the inner search, unless it is restricted

    centre: int
    free: list[int]  # the coordinates that it moves
    first_row: int  # the first row that it asked for
    members: list[int] = field(default_factory=list)  # the rows that the pool is chosen from
    designed: bool = False
    level: float | None = None  # the prediction at the centre, where readings are noisy
    idle: float = 0  # results since the last real gain
    models: dict[str, Any] = field(default_factory=dict)

    @property
    def dim(self) -> int:
        return len(self.free)

    @abstractmethod
    def design(self, step: Step[Any]) -> list[Suggestion]:
        """The points that it needs around the centre before a model can show a slope."""

    @abstractmethod
    def absorb(self, step: Step[Any], rows: Indices, count: int) -> None:
        """Take in the `comparable` rows among `count` new results."""

    @abstractmethod
    def has_stalled(self, step: Step[Any], best: float, worthwhile: float = 0) -> bool:
        """Whether it has converged, stopped gaining, or cannot catch up with the `best` value.

        `worthwhile` is the least gain over its latest results for which it should go on.
        """

    @abstractmethod
    def pool(self, step: Step[Any], size: int | None) -> LocalPool | None:
        """The results nearest the centre, or None if they have nothing more to teach."""

    @abstractmethod
    def search(self, step: Step[Any], acquisitions: list[Acquisition], inner: InnerSearch) -> Array:
        """Candidates in the region."""

    def learn(self, step: Step[Any], acquisition: Acquisition) -> None:
        """Take what the region needs from a new fit."""

    def successor(self, step: Step[Any]) -> "LocalSearch | None":
        """The search that goes on now that this one has stalled or found nothing new, if any."""
        return None

    def resume(self, step: Step[Any]) -> None:
        """Begin another turn, after a pause."""
        self.first_row = len(step.observations)

    def comparable(self, step: Step[Any], rows: Indices) -> Indices:
        """Those of the rows that agree with the centre in all that this search holds still."""
        if self.dim == step.space.dim:
            return rows
        differences = step.observations.genomes[rows] != step.observations.genomes[self.centre]
        return np.compress(~np.delete(differences, self.free, axis=1).any(axis=1), rows)

    def excludes(self, step: Step[Any], row: int | None) -> bool:
        """Whether a result differs from the centre in something that this search holds still."""
        return row is not None and not len(self.comparable(step, np.array([row])))

    def _columns(self, step: Step[Any]) -> Indices | slice:
        """`free` as an index, which is a slice, and so faster, if it holds every coordinate."""
        return slice(None) if self.dim == step.space.dim else np.array(self.free)

    def _distances(self, step: Step[Any], rows: Indices, metric: Any = None) -> Array:
        genomes = step.observations.genomes
        offsets = (genomes[rows] - genomes[self.centre])[:, self._columns(step)]
        z = offsets if metric is None else offsets @ np.transpose(metric)
        return np.asarray(np.sqrt(np.vecdot(z, z)))

    def _pool(self, step: Step[Any], rows: Indices, origin: str = "local", **how: Any) -> LocalPool:
        columns = self._columns(step)
        return LocalPool(
            rows, self.models, origin, centre=self.centre, columns=columns, search=self, **how
        )
