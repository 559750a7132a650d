"""Results as the arrays that the engine reads, and their front."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Indices
from sagrs.observations import Observations
from sagrs.outputs import Outputs
from sagrs.space import Space
from sagrs.trial import Trial


def place(space: Space, trials: Sequence[Trial]) -> tuple[Sequence[Trial], NDArray[Any]]:
    """The trials that have a place in a space, with their genomes."""
    trials = [trial for trial in trials if space.has_fixed_values(trial.setting)]
    genomes = space.encode_all([trial.setting for trial in trials])
    if genomes.dtype != object and math.isnan(genomes.sum()):
        placed = ~np.isnan(genomes).any(axis=1)
        return [trials[i] for i in np.flatnonzero(placed)], genomes[placed]
    return trials, genomes


class Matrix:
    """A row for each result, in the order of telling. Adding one costs the same at any size."""

    def __init__(self, space: Space, roles: Outputs, constraint_count: int, residual_count: int):
        self._space, self._roles = space, roles
        self.waiting: list[Trial] = []  # results that are encoded together when next needed
        self.trials: list[Trial] = []  # of each row
        self._genomes = _Growing(space.encode_all([]))
        self._objectives = _Growing(np.empty((0, len(roles.objectives))))
        self._constraints = _Growing(np.empty((0, constraint_count)))
        self._residuals = _Growing(np.empty((0, residual_count)))
        self._curves: dict[int, Sequence[float]] = {}
        self._front: Indices = np.empty(0, dtype=int)
        self._balanced = self._front
        self._compared = 0  # rows that the front has seen

    def _add_rows(self) -> None:
        """A result that never measured an objective is no failure, so it gets no row."""
        scored = [trial for trial in self.waiting if not any(map(math.isnan, trial.values))]
        trials, genomes = place(self._space, scored)
        signs, name = self._roles.signs, self._roles.residuals
        for row, trial in enumerate(trials, len(self.trials)):
            if trial.curve and trial.error is None:
                self._curves[row] = (signs[0] * np.array(trial.curve)).tolist()
        self._genomes.extend(genomes)
        self._objectives.extend([signs * t.values if t.values else None for t in trials])
        self._constraints.extend([t.constraints or None for t in trials])
        self._residuals.extend([t.outputs[name] if name and t.values else None for t in trials])
        self.trials += trials
        self.waiting = []

    def observations(self, pending: Sequence[Trial] = ()) -> Observations:
        if self.waiting:
            self._add_rows()
        genomes = self._genomes.rows
        return Observations(
            genomes,
            self._objectives.rows,
            self._constraints.rows,
            place(self._space, pending)[1] if pending else genomes[:0],
            self._residuals.rows if self._roles.residuals else None,
            self._curves,
        )

    def _eligible(self, observations: Observations, start: int) -> Indices:
        """The rows from `start` on that are feasible, and lie within today's bounds and rules."""
        rows = observations.feasible(observations.since(start))
        if not len(rows):
            return rows
        return np.asarray(rows[self._space.holds([self.trials[row].setting for row in rows])])

    def ranking(self) -> list[Trial]:
        observations = self.observations()
        return [self.trials[row] for row in observations.rank(self._eligible(observations, 0))]

    def _update_front(self) -> None:
        observations = self.observations()
        if self._compared < len(observations):
            rows = np.append(self._front, self._eligible(observations, self._compared))
            self._front, self._compared = observations.front(np.sort(rows)), len(observations)
            self._balanced = observations.rank(np.sort(self._front))[:1]

    @property
    def front(self) -> list[Trial]:
        self._update_front()
        return [self.trials[row] for row in self._front]

    @property
    def best(self) -> Trial | None:
        self._update_front()
        return next((self.trials[row] for row in self._balanced), None)


class _Growing:
    """A 2-d array to which rows are added in amortised constant time."""

    def __init__(self, empty: NDArray[Any]):
        self._table, self._count = empty, 0

    def extend(self, rows: Sequence[Any] | NDArray[Any]) -> None:
        """None is a row of NaN."""
        start, end = self._count, self._count + len(rows)
        if end > len(self._table):
            room = np.empty((2 * end - start, self._table.shape[1]), self._table.dtype)
            self._table = np.concatenate([self._table[:start], room])
        for place, row in enumerate(rows if self._table.shape[1] else (), start):
            self._table[place] = math.nan if row is None else row
        self._count = end

    @property
    def rows(self) -> NDArray[Any]:
        rows = self._table[: self._count]
        rows.flags.writeable = False
        return rows
