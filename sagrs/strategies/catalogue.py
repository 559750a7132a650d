"""A finite catalogue, which is cheaper to score whole than to evolve."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from sagrs.engine.acquisition import Acquisition
from sagrs.engine.encoding import Encoding, Genomes
from sagrs.engine.state import SearchState
from sagrs.engine.step import Pool, Step
from sagrs.engine.strategy import Settings, Strategy
from sagrs.errors import InputError


@dataclass
class CatalogueState(SearchState):
    models: dict[str, Any] = field(default_factory=dict)


class Catalogue(Strategy[CatalogueState]):
    """The strategy whose pool is every result, and whose candidates are every item."""

    state = CatalogueState
    defaults: ClassVar[dict[str, Any]] = {"surrogate": None, "policy": None}
    policy = "best"

    def __init__(self, encoding: Encoding, settings: Settings) -> None:
        if encoding.space.size is None:
            raise InputError("the preset 'catalogue' needs a finite space")
        super().__init__(encoding, settings)

    def pool(self, step: Step[CatalogueState]) -> Pool | None:
        rows = step.observations.succeeded(step.observations.since(0))
        if len(rows) < 2 and not self.settings.has_prior:
            return None
        return Pool(rows, step.state.models, spacing=0)  # alike items are still different ones

    def search(
        self, step: Step[CatalogueState], acquisitions: list[Acquisition], generations: int
    ) -> Genomes:
        return step.space.enumerate()
