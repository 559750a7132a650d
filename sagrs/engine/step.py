"""What goes into one turn of the cycle, and what comes out of it."""

from dataclasses import KW_ONLY, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.engine.cost import Costs
from sagrs.engine.encoding import Encoding, Genomes
from sagrs.engine.model import Model
from sagrs.engine.state import SearchState
from sagrs.errors import SagrsError
from sagrs.results.observations import Observations
from sagrs.space import Space

if TYPE_CHECKING:
    from sagrs.engine.acquisition import Acquisition

StateT = TypeVar("StateT", bound=SearchState, covariant=True)

MAX_FITS = 4  # on one pool: a surrogate with a memory learns once for each new result, up to this


@dataclass(frozen=True)
class Suggestion:
    """A genome to evaluate."""

    genome: Genomes
    origin: str  # why this one, in a word: "design", "local", "global", "fallback", ...
    predicted: float | None = None  # the first objective


@dataclass(frozen=True)
class Step(Generic[StateT]):
    """All that one turn of the cycle may depend on. The state is changed in place."""

    encoding: Encoding
    observations: Observations  # as training rows
    state: StateT
    rng: np.random.Generator
    noisy: bool = False  # the best reading may be lucky, and a point may be measured again
    arrived: int = 0  # results that are new since the last turn
    costs: Costs | None = None  # if time or money is limited

    @property
    def space(self) -> Space:
        return self.encoding.space

    def awaiting(self, suggestions: list[Suggestion]) -> Self:
        """This step with more pending."""
        if not suggestions:
            return self
        pending = np.vstack([self.observations.pending, [each.genome for each in suggestions]])
        return replace(self, observations=replace(self.observations, pending=pending))

    def turn(self, first: int, period: int) -> tuple[bool, int]:
        """Whether the next trial is among the `first` of each `period`, and how many in a row."""
        place = self.observations.trials % period
        return place < first, (first if place < first else period) - place

    def best(self, rows: Indices) -> int | None:
        """The best of these results that lies in today's space."""
        rows = self.observations.rank(rows)
        inside = rows[self.space.contains(self.observations.genomes[rows])]
        return int(inside[0]) if len(inside) else None

    def better(self, holder: int, rows: Indices) -> int:
        """The best of these results if it beats `holder`, and else `holder`."""
        best = self.best(np.append(holder, rows))
        return holder if best is None else best


@dataclass(frozen=True)
class Pool:
    """The results that the models learn from, and how."""

    rows: Indices  # oldest first, failures included
    memory: dict[str, Any] = field(default_factory=dict)  # of the models that are fitted to it
    origin: str = "surrogate"
    _: KW_ONLY
    acquisition: "type[Acquisition] | None" = None  # if not the plain kind
    centre: int | None = None  # a row; if given, the surrogate's units are relative to it
    columns: Indices | slice = field(default_factory=lambda: slice(None))  # the features in use
    scales: Array | None = None  # by which those are divided
    surrogate: str | None = None  # in place of the strategy's default; a user's choice wins
    policy: str | None = None  # likewise
    spacing: float = 0.3  # the gap around a pending point, over its distance from any result
    max_picks: int | None = None  # the rest of a batch comes from the next pool

    def features(self, step: Step[Any], genomes: Genomes) -> Array:
        features = step.encoding.features(genomes)[:, self.columns]
        return features if self.scales is None else features / self.scales

    def fit(
        self,
        step: Step[Any],
        surrogate: Any,
        name: str,
        points: Array,
        values: Array,
        separately: bool = False,
    ) -> Model:
        """A model on this pool's features, with the memory that is kept under `name`."""
        groups = step.encoding.groups[self.columns]
        return Model(
            surrogate,
            points,
            values,
            self.memory.setdefault(name, {}),
            fits=min(max(step.arrived, 1), MAX_FITS),
            groups=groups if isinstance(self.columns, slice) else np.unique_inverse(groups)[1],
            categorical=step.encoding.categorical[self.columns],
            separately=separately,
        )


class Exhausted(SagrsError):
    """Nothing more can ever be suggested."""


class Unaffordable(Exhausted):
    """Too little time or money is left for another trial, beside those that are pending."""
