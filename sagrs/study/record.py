"""The trials of a study in memory, with the arrays that the engine reads."""

import math
from collections.abc import Sequence

import numpy as np

from sagrs.arrays import Array
from sagrs.space import Space
from sagrs.trial import Trial


class Record:
    """Every trial as it now stands, and every result as a row of unit coordinates.

    A new result adds a row, whatever the size of the study. Only a correction rebuilds the rows.
    """

    def __init__(self, space: Space, maximize: bool):
        self.space, self.maximize, self.sign = space, maximize, -1.0 if maximize else 1.0
        self.trials: dict[int, Trial] = {}
        self.pending: dict[int, Trial] = {}
        self.superseded: dict[int, list[Trial]] = {}  # results that were amended or retracted
        self.nfev = 0  # results that were asked for, not imported
        self._told: dict[int, Trial] = {}  # in the order of telling
        self._clear()

    def _clear(self) -> None:
        self._width = max((len(trial.constraints) for trial in self._told.values()), default=0)
        self._table = np.empty((16, self.space.dim + 1 + self._width))
        self._rows: list[Trial] = []
        self._unplaced = list(self._told.values())  # to be encoded together when next needed
        self._best: Trial | None = None
        self._lowest, self._ranked = math.inf, 0

    def move_to(self, space: Space) -> None:
        self.space = space
        self._clear()

    def put(self, trial: Trial) -> None:
        """Add a trial, or replace the one with its number."""
        number = trial.number
        before, self.trials[number] = self.trials.get(number), trial
        if before and before.finished:
            self.superseded.setdefault(number, []).append(before)
        self.pending.pop(number, None)
        if trial.state == "pending":
            self.pending[number] = trial
        corrected = number in self._told
        if trial.origin != "imported":
            self.nfev += trial.finished - corrected
        if trial.finished:
            self._told[number] = trial
            self._unplaced.append(trial)
        elif corrected:
            del self._told[number]
        if corrected or len(trial.constraints) > self._width:
            self._clear()

    def _place(self, trials: Sequence[Trial]) -> tuple[Sequence[Trial], Array]:
        """The trials that have a place in today's space, with their coordinates."""
        trials = [trial for trial in trials if self.space.has_fixed_values(trial.setting)]
        points = self.space.encode_all([trial.setting for trial in trials])
        if math.isnan(points.sum()):
            placed = ~np.isnan(points).any(axis=1)
            return [trials[i] for i in np.flatnonzero(placed)], points[placed]
        return trials, points

    def _filled(self) -> Array:
        if self._unplaced:
            trials, points = self._place(self._unplaced)
            start, end, dim = len(self._rows), len(self._rows) + len(trials), self.space.dim
            if end > len(self._table):
                self._table = np.resize(self._table, (2 * end, self._table.shape[1]))
            self._table[start:end, :dim] = points
            if trials:
                self._table[start:end, dim:] = [self._measurements(trial) for trial in trials]
            self._rows += trials
            self._unplaced = []
        table = self._table[: len(self._rows)]
        table.flags.writeable = False
        return table

    def _measurements(self, trial: Trial) -> list[float]:
        value = math.nan if trial.value is None else self.sign * trial.value
        return [value, *trial.constraints, *[math.nan] * (self._width - len(trial.constraints))]

    def arrays(self) -> tuple[Array, Array, Array, Array]:
        """Points, values (lower is better), constraints and pending points."""
        table, dim = self._filled(), self.space.dim
        pending = self._place(self.waiting())[1] if self.pending else table[:0, :dim]
        return table[:, :dim], table[:, dim], table[:, dim + 1 :], pending

    def waiting(self) -> list[Trial]:
        return [self.pending[number] for number in sorted(self.pending)]

    def contains(self, trial: Trial) -> bool:
        return bool(self.space.contains(self._place([trial])[1]).any())

    def trial_at(self, row: int) -> Trial:
        return self._rows[row]

    @property
    def best(self) -> Trial | None:
        """The best measured result that is feasible and lies in today's space."""
        fresh, dim = self._filled()[self._ranked :], self.space.dim
        better = np.flatnonzero(fresh[:, dim] < self._lowest)
        if len(better):
            feasible = (fresh[better, dim + 1 :] <= 0).all(axis=1)
            better = better[feasible & self.space.contains(fresh[better, :dim])]
        if len(better):
            row = better[fresh[better, dim].argmin()]
            self._best, self._lowest = self._rows[self._ranked + row], fresh[row, dim]
        self._ranked = len(self._rows)
        return self._best
