"""A finite catalogue, which is cheaper to score whole than to evolve."""

from dataclasses import dataclass

from sagrs.arrays import Array
from sagrs.engine.evidence import Focus, Step
from sagrs.engine.judge import Judge
from sagrs.engine.strategy import Strategy


@dataclass(frozen=True)
class Catalogue(Strategy):
    """The pool is every result, and the region every item."""

    has_prior: bool  # the surrogate can advise before any result

    def focus(self, step: Step) -> Focus | None:
        pool = step.evidence.succeeded(step.evidence.since(0))
        if len(pool) < 2 and not self.has_prior:
            return None
        return Focus(pool, step.state.setdefault("models", {}))

    def search(self, step: Step, judges: list[Judge], generations: int) -> Array:
        return step.space.enumerate()
