"""When the first global search hands over to a local one, and on which variables."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sagrs.arrays import Indices, Mask
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.sampling import COARSE
from sagrs.engine.state import State
from sagrs.engine.step import Step

# The fewest results: so many for each variable, and so many besides.
FEWEST, NOISY_FEWEST, SPARSE_FEWEST = (1, 3), (2, 15), (4, 15)

# How many results in a row may bring no real gain.
REAL_GAIN = 0.02  # of the median rise above the best
PATIENCE = 0.8  # for each doubling of the variables past two
PATIENCE_EACH = 5  # for each variable of the best point that refining cannot help
REAL_PATIENCE_EACH = 2  # the same among real numbers alone, where refining has the most to gain
PATIENCE_EACH_AT_MOST, MOST_PATIENCE = 3, 28  # for each variable of the space, and in all
PAIRS_A_MISS = 5  # of variables, on grids: a small space is soon known as a whole

# A few variables among many
MANY, FEW = 30, 1 / 8  # variables, and a share of them
EXPLAINED = 0.98  # of the prediction's variation
PROBES = 6


@dataclass
class Handover(State):
    """The evidence for ending the first global search.

    That goes on while it gains, and longer where a trust region has less to do. A trust region pays
    inside a smooth basin, and each choice, coarse grid, or number whose best value so far is a
    bound suggests that the best point does not lie in one.
    """

    gained: int | None = None  # the row of the last real gain
    few: list[int] | None = None  # the variables that matter, if they are few among many

    def matter(self, step: Step[Any]) -> Mask:
        """Which coordinates belong to variables that matter."""
        groups = step.space.groups
        return np.isin(groups, groups if self.few is None else self.few)

    def learn(self, step: Step[Any], acquisition: Acquisition) -> None:
        """Screen the variables by their elementary effects on the model (Morris, 1991)."""
        space, count = step.space, step.space.group_count
        if count < MANY or step.observations.trials % 3:
            return
        starts = step.observations.genomes[step.rng.choice(acquisition.rows, PROBES)]
        own, effects = np.arange(count)[:, None] == space.groups, np.zeros(count)
        for start, other in zip(starts, space.scatter(PROBES, step.rng), strict=True):
            means = acquisition.means(np.vstack([start, np.where(own, other, start)]))
            effects += (means[1:] - means[0]) ** 2
        order = np.argsort(-effects)
        needed = 1 + effects[order].cumsum().searchsorted(EXPLAINED * effects.sum())
        self.few = order[:needed].tolist() if effects.any() and needed <= FEW * count else None

    def has_enough(self, step: Step[Any], rows: Indices, noisy: bool) -> bool:
        """Whether these results can give a local search a start."""
        count, (each, besides) = step.space.group_count, NOISY_FEWEST if noisy else FEWEST
        if self.few:
            count, (each, besides) = len(self.few), SPARSE_FEWEST
        return bool(len(step.observations.succeeded(rows)) >= each * count + besides)

    def has_stalled(self, step: Step[Any], rows: Indices, best: int) -> bool:
        """Whether too many results in a row have brought no real gain. It notes any new gain."""
        observations, space = step.observations, step.space
        values, last = observations.values, best if self.gained is None else self.gained
        height = observations.median_rise(rows, best)
        infeasible = observations.violations(np.array([last]))[0] > 0
        self.gained = (
            best if infeasible or values[last] - values[best] > REAL_GAIN * height else last
        )

        on_bound = np.abs(observations.genomes[best] - 0.5) > 0.5 - 1e-9
        rigid = np.unique(space.groups[((space.steps > COARSE) | on_bound) & self.matter(step)])
        variables = space.group_count
        each = PATIENCE_EACH if space.steps.any() else REAL_PATIENCE_EACH
        patience: float = int(PATIENCE * np.log2(variables / 2)) + each * len(rigid)
        misses = len(observations.succeeded(observations.since(self.gained + 1)))
        if space.steps.any():
            patience = min(patience, variables**2 / PAIRS_A_MISS)
        return bool(misses >= min(patience, PATIENCE_EACH_AT_MOST * variables, MOST_PATIENCE))
