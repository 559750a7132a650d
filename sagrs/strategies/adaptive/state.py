"""What the default strategy has learned, and which of its searches are running."""

from dataclasses import dataclass, field
from typing import Any

from sagrs.engine.state import SearchState
from sagrs.engine.step import Step
from sagrs.strategies.adaptive.archive import Archive
from sagrs.strategies.adaptive.change import ChangeDetector
from sagrs.strategies.adaptive.handover import Handover
from sagrs.strategies.trust_region.local_search import LocalSearch


@dataclass
class AdaptiveState(SearchState):
    seen: int = 0  # rows that have been taken in
    arrived: int = 0  # how many of them at the last update
    best: int | None = None
    predicted_best: int | None = None  # under noise, the best row as the whole-space model sees it
    designed: bool = False
    handed_over: bool = False  # the first global search is over
    refined: bool = False  # a local search has run
    global_until: int = 0  # the number of rows at which the next local search may start
    fits: int = 0
    is_local: bool = False  # whose pool the last one was
    handover: Handover = field(default_factory=Handover)
    archive: Archive = field(default_factory=Archive)
    models: dict[str, Any] = field(default_factory=dict)  # of the whole space
    basin_models: dict[str, Any] = field(default_factory=dict)  # between local searches
    local: LocalSearch | None = None  # the one that is running
    leader: LocalSearch | None = None  # under noise, the best one, put aside for a challenger
    change: ChangeDetector = field(default_factory=ChangeDetector)

    @property
    def local_in_turn(self) -> LocalSearch | None:
        """The local search, if the last pool was its own."""
        return self.local if self.is_local else None

    @property
    def leading(self) -> LocalSearch | None:
        """The running local search or the one put aside: whichever predicts less at its centre."""
        searches = [each for each in (self.local, self.leader) if each]
        return min(searches, key=lambda each: (each.level is None, each.level or 0), default=None)

    def resume_leader(self, step: Step[Any]) -> None:
        self.local, self.leader = self.leader, None
        if self.local:
            self.local.resume(step)
