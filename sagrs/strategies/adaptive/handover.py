"""When the first global search hands over to a local one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sagrs.arrays import Indices
from sagrs.engine.sampling import COARSE
from sagrs.engine.state import State
from sagrs.engine.step import Step


@dataclass(frozen=True)
class Tuning:
    """The handover's tuned constants."""

    # A local search needs at least a·(variables) + b results.
    min_results: tuple[int, int] = 1, 3
    noisy_min_results: tuple[int, int] = 1, 5
    # The patience is how many results in a row may bring no real gain.
    real_gain: float = 0.02  # of the median rise above the best
    patience: float = 0.8  # for each doubling of the variables past two
    rigid_patience: int = 7  # for each variable of the best point that refining cannot help
    real_rigid_patience: int = 2  # the same among real numbers, where refining gains the most
    max_patience_each: int = 3  # for each variable of the space
    max_patience: int = 28
    pairs_for_a_miss: float = 3  # of variables, on grids: a small space is soon known as a whole
    parallel_power: float = 0.5  # with such variables, it grows with the trials run at once


TUNING = Tuning()


@dataclass
class Handover(State):
    """The evidence for ending the first global search.

    That goes on while it gains, and longer where a trust region has less to do. A trust region pays
    inside a smooth basin, and each choice, coarse grid, or number whose best value so far is a
    bound suggests that the best point does not lie in one.
    """

    gained: int | None = None  # the row of the last real gain

    def has_enough(self, step: Step[Any], rows: Indices) -> bool:
        """Whether these results can give a local search a start."""
        each, besides = TUNING.noisy_min_results if step.noisy else TUNING.min_results
        rows = rows[step.space.contains(step.observations.genomes[rows])]
        return len(step.observations.succeeded(rows)) >= int(
            each * step.space.group_count + besides
        )

    def has_stalled(self, step: Step[Any], rows: Indices, best: int) -> bool:
        """Whether too many results in a row have brought no real gain. It notes any new gain."""
        observations, space = step.observations, step.space
        values, last = observations.values, best if self.gained is None else self.gained
        height = observations.median_rise(rows, best)
        infeasible = observations.violations(np.array([last]))[0] > 0
        self.gained = (
            best if infeasible or values[last] - values[best] > TUNING.real_gain * height else last
        )

        on_bound = np.abs(observations.genomes[best] - 0.5) > 0.5 - 1e-9
        rigid = np.unique(space.groups[(space.steps > COARSE) | on_bound])
        variables = space.group_count
        each = TUNING.rigid_patience if space.steps.any() else TUNING.real_rigid_patience
        patience: float = int(TUNING.patience * np.log2(variables / 2)) + each * len(rigid)
        if space.steps.any():
            patience = min(patience, variables**2 / TUNING.pairs_for_a_miss)
        patience = min(patience, TUNING.max_patience_each * variables, TUNING.max_patience)
        if len(rigid):
            patience *= step.state.parallel**TUNING.parallel_power
        return len(observations.succeeded(observations.since(self.gained + 1))) >= patience
