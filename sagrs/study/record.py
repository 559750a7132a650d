"""The trials of a study in memory, with the arrays that the engine reads."""

import math
from collections.abc import Sequence

import numpy as np

from sagrs.arrays import Array, Indices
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
        self.constraint_count = max(
            (len(trial.constraints) for trial in self._told.values()), default=0
        )
        self._table = np.empty((16, self.space.dim + 1 + self.constraint_count))
        self._rows: list[Trial] = []
        self._unplaced = list(self._told.values())  # to be encoded together when next needed
        self._best: Trial | None = None
        self._lowest, self._compared = math.inf, 0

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
        if corrected or len(trial.constraints) > self.constraint_count:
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
        return [
            value,
            *trial.constraints,
            *[math.nan] * (self.constraint_count - len(trial.constraints)),
        ]

    def arrays(self, also_pending: Sequence[Trial] = ()) -> tuple[Array, Array, Array, Array]:
        """Points, values (lower is better), constraints and pending points."""
        table, dim = self._filled(), self.space.dim
        waiting = [*self.waiting(), *also_pending]
        pending = self._place(waiting)[1] if waiting else table[:0, :dim]
        return table[:, :dim], table[:, dim], table[:, dim + 1 :], pending

    def in_order(self) -> list[Trial]:
        return [self.trials[number] for number in range(1, len(self.trials) + 1)]

    def waiting(self) -> list[Trial]:
        return [self.pending[number] for number in sorted(self.pending)]

    def contains(self, trial: Trial) -> bool:
        return bool(self.space.holds([trial.setting])[0])

    def trial_at(self, row: int) -> Trial:
        return self._rows[row]

    def _ranked_rows(self, start: int, below: float) -> Indices:
        """The rows from `start` on that beat a value, are feasible and lie in today's space."""
        table, dim = self._filled(), self.space.dim
        rows = start + np.flatnonzero(table[start:, dim] < below)
        if len(rows):
            feasible = (table[rows, dim + 1 :] <= 0).all(axis=1)
            rows = rows[feasible & self.space.holds([self._rows[row].setting for row in rows])]
            rows = rows[table[rows, dim].argsort(kind="stable")]
        return rows

    def ranking(self) -> list[Trial]:
        return [self._rows[row] for row in self._ranked_rows(0, math.inf)]

    @property
    def best(self) -> Trial | None:
        if len(better := self._ranked_rows(self._compared, self._lowest)):
            self._best, self._lowest = self._rows[better[0]], self._table[better[0], self.space.dim]
        self._compared = len(self._rows)
        return self._best
