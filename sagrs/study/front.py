"""A study's best results: its Pareto front, the balanced choice and the ranking."""

import math
from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np

from sagrs.arrays import Array
from sagrs.observations import Observations
from sagrs.space import Space
from sagrs.trial import Trial


class Front:
    """The feasible results within the bounds and rules that no other dominates.

    A new result is compared with the front alone. Of equal results, the first told comes first.
    """

    def __init__(self, space: Space, signs: Array):
        self._space, self._signs = space, signs
        self._feasible: list[Trial] = []  # in the order of telling
        self._compared = 0  # how many of those the front takes into account
        self._members: list[Trial] = []  # in the order of telling
        self._by_first_objective: list[Trial] = []
        self._balanced: Trial | None = None

    def add(self, results: Iterable[Trial]) -> None:
        self._feasible += [t for t in results if t.feasible and not any(map(math.isnan, t.values))]

    @property
    def trials(self) -> list[Trial]:
        """The front, from the best in the first objective."""
        self._update()
        return self._by_first_objective.copy()

    @property
    def best(self) -> Trial | None:
        """The most balanced trial of the front."""
        self._update()
        return self._balanced

    def ranking(self) -> list[Trial]:
        """Every feasible result within the bounds and rules, the best first."""
        return self._ranked(self._inside(self._feasible))

    def _update(self) -> None:
        new = self._feasible[self._compared :]
        if self._balanced and len(self._signs) == 1:  # most results end here, at little cost
            sign, best = float(self._signs[0]), self._balanced.values[0]
            new = [trial for trial in new if sign * trial.values[0] < sign * best]
        if new:
            candidates = self._members + new
            rows = self._undominated(candidates)
            # Asking the space is the slow part, so it is first asked only about the winners.
            winners = [candidates[row] for row in rows if row >= len(self._members)]
            if len(self._inside(winners)) < len(winners):
                candidates = self._members + self._inside(new)
                rows = self._undominated(candidates)
            self._by_first_objective = [candidates[row] for row in rows]
            self._members = [candidates[row] for row in sorted(rows)]
            self._balanced = next(iter(self._ranked(self._members)), None)
        self._compared = len(self._feasible)

    def _inside(self, trials: list[Trial]) -> list[Trial]:
        return trials and list(compress(trials, self._space.holds([t.setting for t in trials])))

    def _undominated(self, trials: Sequence[Trial]) -> list[int]:
        return list(self._observations(trials).front(np.arange(len(trials))))

    def _ranked(self, trials: Sequence[Trial]) -> list[Trial]:
        return [trials[row] for row in self._observations(trials).rank(np.arange(len(trials)))]

    def _observations(self, trials: Sequence[Trial]) -> Observations:
        """The objectives alone, which is all that ranks feasible results."""
        values = np.array([trial.values for trial in trials]).reshape(-1, len(self._signs))
        nothing = np.empty((len(trials), 0))
        return Observations(nothing, self._signs * values, nothing, nothing[:0])
