"""A result as arrays, worked out once for all the pictures and tables of a report."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Array, Indices, Mask
from sagrs.engine.training import training_rows
from sagrs.errors import unknown
from sagrs.loop.prediction import MAX_VALUE
from sagrs.loop.result import Result
from sagrs.results.extremes import penalties
from sagrs.results.observations import Observations
from sagrs.results.outputs import number
from sagrs.results.trial import EDIT, Trial
from sagrs.space import Real, Space
from sagrs.study.record import Record

FEASIBLE, INFEASIBLE = "feasible", "infeasible"
UNCHECKED, OUTSIDE = "constraint not measured", "outside the bounds or rules"
ABSENT = "(does not apply)"
SHOWN_SPREADS = 20  # a linear scale leaves out what is this many usual spreads from the rest
MAX_PLAIN = 1e9  # a number below this is written without an exponent


@dataclass(frozen=True)
class ValueRange:
    """The values that a picture shows: all but those so bad that they would flatten the rest."""

    low: float
    high: float
    log: bool = False

    @classmethod
    def of(cls, values: Array, maximize: bool) -> Self:
        sign, measured = -1 if maximize else 1, np.isfinite(values) & ~penalties(values, maximize)
        losses = np.unique(sign * values[measured].clip(-MAX_VALUE, MAX_VALUE))
        if not len(losses):
            return cls(0, 0)
        if not maximize and 0 < losses[0] < losses[-1] / 100:
            return cls(losses[0], losses[-1], log=True)
        low, high = np.percentile(losses, [10, 90]).tolist()
        usual = sign * losses[losses <= high + SHOWN_SPREADS * (high - low)]
        return cls(usual.min(), usual.max())

    @property
    def limits(self) -> tuple[float, float]:
        """The ends of an axis, which has a margin around the range."""
        if self.log:
            factor = self.high**0.05 / self.low**0.05
            return self.low / factor, self.high * factor
        margin = (self.high - self.low or abs(self.high) or 1) / 12
        return self.low - margin, self.high + margin

    def contains(self, values: Array) -> Mask:
        return (self.low <= values) & (values <= self.high)

    def format(self, value: float, digits: int = 6) -> str:
        """A value with so many digits, and more if the range shares a large offset."""
        if self.low < self.high:
            shared = math.log10(max(abs(self.low), abs(self.high)) / (self.high - self.low) or 1)
            digits += max(int(shared), 0)
        if abs(value) < MAX_PLAIN:
            digits = max(digits, len(f"{abs(value):.0f}"))
        return f"{value:.{min(digits, 15)}g}"


class Readings:
    """A result's complete trials that are not outdated, with a row for each, by number.

    Attributes:
        trials, numbers, objectives, constraints: the rows.
        finished, failed: the trials that ended in any way, and which of them failed.
    """

    def __init__(self, result: Result) -> None:
        self.result, self.roles, self.noisy = result, result.outputs, result.noisy
        self.outdated = [trial for trial in result.history if trial.outdated]
        self._current = [trial for trial in result.history if not trial.outdated]
        self.record = Record(result.space, result.outputs)
        # An edit outdates what was told before it, and none of these was.
        self.record.put(sorted(self._current, key=lambda trial: trial.origin != EDIT))
        self.space = self.record.space
        self.has_variables = self.space.dtype is not object  # a user's DEAP individuals have none
        self.several_objectives = len(self.roles.objectives) > 1
        self.trials = self.in_state("complete")
        self.finished = self.in_state("complete", "failed", "stopped")
        self.failed = np.array([trial.state == "failed" for trial in self.finished], dtype=bool)
        self.with_curves = [trial for trial in self.in_state("complete", "stopped") if trial.curve]
        self.numbers = np.array([trial.number for trial in self.trials], dtype=int)
        shape = len(self.trials), len(self.roles.objectives)
        self.objectives: Array = np.reshape([trial.values for trial in self.trials], shape)
        width = max((len(trial.constraints) for trial in self.trials), default=0)
        self.constraints = np.full((len(self.trials), width), math.nan)
        for row, trial in enumerate(self.trials if width else ()):
            self.constraints[row, : len(trial.constraints)] = trial.constraints
        self.value_range = cache(self._value_range)
        self._cells: dict[int, dict[str, Any]] = {}

    def in_state(self, *states: str) -> list[Trial]:
        """The trials that are in one of these states, and not outdated."""
        return [trial for trial in self._current if trial.state in states]

    def rows_of(self, trials: Iterable[Trial]) -> Indices:
        """The rows of some complete trials."""
        return self.numbers.searchsorted([trial.number for trial in trials])

    @cached_property
    def status(self) -> NDArray[np.str_]:
        """For each row, FEASIBLE or the reason why it is not."""
        inside = self.space.holds([trial.setting for trial in self.trials])
        broken, unchecked = self.constraints > 0, np.isnan(self.constraints)
        reasons = [~inside, broken.any(axis=1), unchecked.any(axis=1)]
        return np.select(reasons, [OUTSIDE, INFEASIBLE, UNCHECKED], FEASIBLE)

    @cached_property
    def training(self) -> Observations:
        """What the search learns from: a row for each of `record.matrix.trials`."""
        return training_rows(self.record.matrix.observations())

    @cached_property
    def penalised(self) -> Mask:
        """Which rows have a penalty in place of an objective."""
        rows = np.flatnonzero(self.training.penalised)
        return np.isin(self.numbers, [self.record.matrix.trials[row].number for row in rows])

    @cached_property
    def front(self) -> Indices:
        """The rows of the result's front, without the penalised unless there are no others."""
        rows = self.rows_of(self.result.front)
        return rows if self.penalised[rows].all() else rows[~self.penalised[rows]]

    @cached_property
    def best_in_each(self) -> dict[str, int]:
        """For each objective, the row of the front that is best in it."""
        places = (self.roles.signs * self.objectives[self.front]).argmin(axis=0)
        return dict(zip(self.roles.objectives, self.front[places].tolist(), strict=True))

    @cached_property
    def feasible(self) -> Indices:
        """The rows whose readings qualify as the answer, in the order of their numbers."""
        return np.sort(self._feasible_ranking)

    @cached_property
    def _feasible_ranking(self) -> Indices:
        return self.rows_of(self.record.front.ranking())

    @cached_property
    def ranking(self) -> Indices:
        """The answer's row, and then by their readings: the feasible, infeasible and outside."""
        answer = self.rows_of([self.result.best] if self.result.best else [])
        no_genomes, losses = np.empty((len(self.trials), 0)), self.roles.signs * self.objectives
        rank = Observations(no_genomes, losses, self.constraints, no_genomes[:0]).rank
        measured = np.isfinite(losses).all(axis=1)
        kinds = np.isin(self.status, [INFEASIBLE, UNCHECKED]), self.status == OUTSIDE
        others = (rank(np.flatnonzero(measured & kind)) for kind in kinds)
        rows = np.concatenate([answer, self._feasible_ranking, *others])
        return np.array(list(dict.fromkeys(rows.tolist())), dtype=int)

    def cells(self, column: str, trials: Sequence[Trial]) -> list[Any]:
        """What each of these trials has in one column of the space."""
        if column not in self.space.columns:
            raise unknown("variable", column, self.space.columns)
        for trial in trials:
            if trial.number not in self._cells:
                self._cells[trial.number] = self.space.flatten(trial.setting)
        return [self._cells[trial.number][column] for trial in trials]

    def texts(self, trials: Sequence[Trial]) -> list[dict[str, str]]:
        """Trials' settings as text, by column; with more digits where a constraint is close."""
        near = zip(trials, self.result.near_a_limit(trials), strict=True)
        return [self.space.readable(trial.setting, digits) for trial, digits in near]

    @cached_property
    def output_names(self) -> list[str]:
        """The name of every output, the objectives first."""
        measured = (name for trial in self.trials for name in trial.outputs)
        return list(dict.fromkeys([*self.roles.objectives, *measured]))

    def chosen_output(self, output: str | None) -> str:
        """The output that a user named, or by default the first objective."""
        if output is not None and output not in self.output_names:
            raise unknown("output", output, self.output_names)
        return self.output_names[0] if output is None else output

    def values(self, output: str) -> Array:
        """An output in each row, with NaN where it is no number."""
        if output in self.roles.objectives:
            return self.objectives[:, self.output_names.index(output)]
        return np.array([number(trial.outputs.get(output)) for trial in self.trials])

    def _value_range(self, output: str) -> ValueRange:
        """The range in which an output is shown."""
        return ValueRange.of(self.values(output), self.roles.higher_is_better(output))

    def is_cost(self, output: str) -> bool:
        """Whether an output is the objective of least squares."""
        return bool(self.roles.residuals) and output in self.roles.objectives

    def title(self, output: str) -> str:
        """What a page calls an output."""
        return "cost" if self.is_cost(output) else output


def as_readings(source: Result | Readings) -> Readings:
    """The readings of a result. A page works them out once, and hands them to each picture."""
    return source if isinstance(source, Readings) else Readings(source)


def variable_of(space: Space, column: str) -> Any:
    """The variable to which a column belongs."""
    return space.variables[space.columns[column][0]]


def positions(space: Space, column: str, cells: Sequence[Any]) -> tuple[Array, list[str] | None]:
    """Each cell's position along its column, and the column's options if it is not numeric.

    A position is the cell's number, NaN if it has none, or the index of its option.
    """
    variable = variable_of(space, column)
    kinds = {type(cell) for cell in cells if cell is not None or not variable.when}
    ranged = isinstance(variable, Real) or getattr(variable, "ordered", False)
    if kinds == {float} or (ranged and kinds and kinds <= {int, float}):
        return np.array(cells, dtype=float), None
    texts = [ABSENT if cell is None and variable.when else str(cell) for cell in cells]
    options, found = np.unique(texts, return_inverse=True)
    return found.astype(float), options.tolist()


def is_logarithmic(space: Space, column: str, numbers: Array) -> bool:
    """Whether a column needs a log scale: its range has one, or its options span decades."""
    variable = variable_of(space, column)
    if getattr(variable, "ordered", False):
        return bool(0 < np.nanmin(numbers) < np.nanmax(numbers) / 100)
    return bool(getattr(variable, "log", False))
