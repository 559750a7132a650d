"""When the first global search hands over to a local one, and on which variables."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sagrs.arrays import Indices, Mask
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.sampling import COARSE
from sagrs.engine.state import State
from sagrs.engine.step import Step


@dataclass(frozen=True)
class Tuning:
    """The handover's tuned constants."""

    # A local search needs at least a·(variables) + b results.
    min_results: tuple[int, int] = 1, 3
    noisy_min_results: tuple[int, int] = 1, 5
    sparse_min_results: tuple[int, int] = 4, 15  # counting only the variables that matter
    # The patience is how many results in a row may bring no real gain.
    real_gain: float = 0.02  # of the median rise above the best
    patience: float = 0.8  # for each doubling of the variables past two
    rigid_patience: int = 5  # for each variable of the best point that refining cannot help
    real_rigid_patience: int = 2  # the same among real numbers, where refining gains the most
    max_patience_each: int = 3  # for each variable of the space
    max_patience: int = 28
    pairs_for_a_miss: float = 5  # of variables, on grids: a small space is soon known as a whole
    parallel_power: float = 0.5  # with such variables, it grows with the trials run at once
    # A few variables among many
    many: int = 30
    few: float = 1 / 8  # of those
    explained: float = 0.98  # of the prediction's variation
    probes: int = 6


TUNING = Tuning()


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
        if count < TUNING.many or step.observations.trials % 3 >= step.arrived:
            return
        starts = step.observations.genomes[step.rng.choice(acquisition.rows, TUNING.probes)]
        own, effects = np.arange(count)[:, None] == space.groups, np.zeros(count)
        for start, other in zip(starts, space.scatter(TUNING.probes, step.rng), strict=True):
            means = acquisition.means(np.vstack([start, np.where(own, other, start)]))
            effects += (means[1:] - means[0]) ** 2
        order = np.argsort(-effects)
        needed = 1 + effects[order].cumsum().searchsorted(TUNING.explained * effects.sum())
        self.few = (
            order[:needed].tolist() if effects.any() and needed <= TUNING.few * count else None
        )

    def has_enough(self, step: Step[Any], rows: Indices) -> bool:
        """Whether these results can give a local search a start."""
        count, (each, besides) = (
            step.space.group_count,
            TUNING.noisy_min_results if step.noisy else TUNING.min_results,
        )
        if self.few:
            count, (each, besides) = len(self.few), TUNING.sparse_min_results
        return bool(len(step.observations.succeeded(rows)) >= each * count + besides)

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
        rigid = np.unique(space.groups[((space.steps > COARSE) | on_bound) & self.matter(step)])
        variables = space.group_count
        each = TUNING.rigid_patience if space.steps.any() else TUNING.real_rigid_patience
        patience: float = int(TUNING.patience * np.log2(variables / 2)) + each * len(rigid)
        if space.steps.any():
            patience = min(patience, variables**2 / TUNING.pairs_for_a_miss)
        patience = min(patience, TUNING.max_patience_each * variables, TUNING.max_patience)
        if len(rigid):
            patience *= step.state.parallel**TUNING.parallel_power
        return len(observations.succeeded(observations.since(self.gained + 1))) >= patience
