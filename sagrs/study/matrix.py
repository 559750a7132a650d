"""Results as the arrays that the engine reads."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sagrs.results.observations import Observations
from sagrs.results.outputs import Outputs, number
from sagrs.results.trial import Trial
from sagrs.space import Space


def encodable(space: Space, trials: Sequence[Trial]) -> tuple[Sequence[Trial], NDArray[Any]]:
    """The trials that a space can encode, with their genomes."""
    trials = [trial for trial in trials if space.has_fixed_values(trial.setting)]
    genomes = space.encode_all([trial.setting for trial in trials])
    if genomes.dtype != object and math.isnan(genomes.sum()):
        known = ~np.isnan(genomes).any(axis=1)
        return [trials[i] for i in np.flatnonzero(known)], genomes[known]
    return trials, genomes


class Matrix:
    """A row for each result, in the order of telling. Adding one costs the same at any size."""

    def __init__(self, space: Space, roles: Outputs, constraint_count: int, residual_count: int):
        self._space, self._roles = space, roles
        self._unencoded: list[Trial] = []  # encoded together, when next needed
        self.trials: list[Trial] = []  # of each row
        self._genomes = _GrowingArray(space.encode_all([]))
        self._objectives = _GrowingArray(np.empty((0, len(roles.objectives))))
        self._constraints = _GrowingArray(np.empty((0, constraint_count)))
        self._residuals = _GrowingArray(np.empty((0, residual_count)))
        self._offsets = _GrowingArray(np.empty((0, len(roles.targets))))
        self._curves: dict[int, Sequence[float]] = {}
        self._exact = [
            column
            for column, rule in enumerate(roles.margin_rules)
            if space.columns.keys() >= set(roles.read_by(rule))
        ]

    def add(self, results: Iterable[Trial]) -> None:
        self._unencoded += results

    def _add_rows(self) -> None:
        # A result that never measured an objective is no failure, so it gets no row.
        scored = [trial for trial in self._unencoded if not any(map(math.isnan, trial.values))]
        trials, genomes = encodable(self._space, scored)
        signs, name = self._roles.signs, self._roles.residuals
        for row, trial in enumerate(trials, len(self.trials)):
            if trial.curve and trial.error is None:
                self._curves[row] = self._roles.losses(trial.curve).tolist()
        self._genomes.extend(genomes)
        failed = [math.nan] * len(signs)
        self._objectives.extend(
            signs * np.reshape([t.values or failed for t in trials], (-1, len(signs)))
        )
        self._constraints.extend([t.constraints or None for t in trials])
        self._residuals.extend([t.outputs[name] if name and t.values else None for t in trials])
        self._offsets.extend(list(map(self._from_targets, trials)) if self._roles.targets else [])
        self.trials += trials
        self._unencoded = []

    def _from_targets(self, trial: Trial) -> list[float]:
        """Each output less its target. A stopped trial's first is the end of its curve."""
        last = {self._roles.scored[0]: trial.curve[-1]} if trial.curve else {}
        readings = {**self._space.arguments(trial.setting), **last, **trial.outputs}
        return [number(readings.get(name)) - aim for name, aim in self._roles.targets.items()]

    def observations(self, pending: Sequence[Trial] = ()) -> Observations:
        """The results so far, and the genomes of these pending trials."""
        if self._unencoded:
            self._add_rows()
        genomes = self._genomes.rows
        columns = map(self._roles.scored.index, self._roles.targets)
        return Observations(
            genomes,
            self._objectives.rows,
            self._constraints.rows,
            encodable(self._space, pending)[1] if pending else genomes[:0],
            self._residuals.rows if self._roles.residuals else None,
            self._curves,
            exact_constraints=self._exact,
            offsets=dict(zip(columns, self._offsets.rows.T, strict=True)),
        )


class _GrowingArray:
    """A 2-d array to which rows are added in amortised constant time."""

    def __init__(self, empty: NDArray[Any]):
        self._table, self._count = empty, 0

    def extend(self, rows: Sequence[Any] | NDArray[Any]) -> None:
        """Append rows, of which None is all NaN."""
        start, end = self._count, self._count + len(rows)
        if end > len(self._table):
            room = np.empty((2 * end - start, self._table.shape[1]), self._table.dtype)
            self._table = np.concatenate([self._table[:start], room])
        for index, row in enumerate(rows if self._table.shape[1] else (), start):
            self._table[index] = math.nan if row is None else row
        self._count = end

    @property
    def rows(self) -> NDArray[Any]:
        rows = self._table[: self._count]
        rows.flags.writeable = False
        return rows
