"""A finite catalogue, which is cheaper to score whole than to evolve."""

from sagrs.arrays import Array
from sagrs.engine.evidence import Focus, Step
from sagrs.engine.judge import Judge
from sagrs.engine.strategy import Strategy


class Catalogue(Strategy):
    """The pool is every result, or none at first; the region is every item."""

    def focus(self, step: Step) -> Focus:
        pool = step.evidence.succeeded(step.evidence.since(0))
        return Focus(pool, step.state.setdefault("models", {}))

    def search(self, step: Step, judges: list[Judge], generations: int) -> Array:
        return step.space.enumerate()
