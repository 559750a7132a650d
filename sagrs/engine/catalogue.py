"""A finite catalogue, which is cheaper to score whole than to evolve."""

import numpy as np

from sagrs.arrays import Array
from sagrs.engine.fitting import Model
from sagrs.engine.strategy import Focus, PointScore, Step, Strategy


class Catalogue(Strategy):
    """The pool is every result, and the region every item."""

    def focus(self, step: Step) -> Focus:
        pool = np.flatnonzero(step.evidence.succeeded)
        return Focus(pool, memory=step.state.setdefault("surrogate", {}))

    def search(self, step: Step, focus: Focus, model: Model, score: PointScore) -> Array:
        return step.space.enumerate()
