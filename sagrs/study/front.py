"""A study's best results: its Pareto front, the balanced choice and the ranking."""

import math
from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np

from sagrs.results.observations import Observations
from sagrs.results.outputs import Outputs
from sagrs.results.trial import Trial
from sagrs.space import Space


def inside(space: Space, trials: list[Trial]) -> list[Trial]:
    """Those of the trials that lie within the bounds and rules."""
    return trials and list(compress(trials, space.holds([trial.setting for trial in trials])))


class Front:
    """The feasible results within the bounds and rules that no other dominates.

    A new result is compared with the front alone. Ties go by the outputs that break them, and then
    to the first told.
    """

    def __init__(self, space: Space, roles: Outputs):
        self._space, self._roles, self._signs = space, roles, roles.signs
        self._feasible: list[Trial] = []  # in the order of telling
        self._compared = 0  # how many of those the front takes into account
        self._members: list[Trial] = []  # in the order that breaks ties
        self._balanced: Trial | None = None

    def add(self, results: Iterable[Trial]) -> None:
        self._feasible += [t for t in results if t.feasible and not any(map(math.isnan, t.values))]

    @property
    def trials(self) -> list[Trial]:
        """The front, from the best in the first objective."""
        self._update()
        return sorted(self._members, key=lambda trial: self._signs[0] * trial.values[0])

    @property
    def best(self) -> Trial | None:
        """The most balanced trial of the front."""
        self._update()
        return self._balanced

    def ranking(self) -> list[Trial]:
        """Every feasible result within the bounds and rules, the best first."""
        return self._ranked(self._by_ties(inside(self._space, self._feasible)))

    def _update(self) -> None:
        new = self._feasible[self._compared :]
        if self._balanced and len(self._signs) == 1:  # most results end here, at little cost
            best = self._key(self._balanced)
            new = [trial for trial in new if self._key(trial) < best]
        if new := inside(self._space, new):
            candidates = self._by_ties(self._members + new)
            rows = self._observations(candidates).front(np.arange(len(candidates)))
            self._members = [candidates[row] for row in sorted(rows)]
            self._balanced = next(iter(self._ranked(self._members)), None)
        self._compared = len(self._feasible)

    def _key(self, trial: Trial) -> tuple[float, ...]:
        return self._signs[0] * trial.values[0], *self._roles.tie_key(trial.outputs)

    def _by_ties(self, trials: list[Trial]) -> list[Trial]:
        """The trials in the order that the rankings, which are stable, keep among equal results."""
        return sorted(trials, key=lambda trial: self._roles.tie_key(trial.outputs))

    def _ranked(self, trials: Sequence[Trial]) -> list[Trial]:
        return [trials[row] for row in self._observations(trials).rank(np.arange(len(trials)))]

    def _observations(self, trials: Sequence[Trial]) -> Observations:
        """The objectives alone, which is all that ranks feasible results."""
        values = np.array([trial.values for trial in trials]).reshape(-1, len(self._signs))
        nothing = np.empty((len(trials), 0))
        return Observations(nothing, self._signs * values, nothing, nothing[:0])
