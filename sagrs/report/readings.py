"""A run's complete trials as arrays, worked out once for all the parts of a report."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Array, Indices, Mask
from sagrs.errors import unknown
from sagrs.extremes import penalties
from sagrs.loop.result import Result
from sagrs.observations import Observations
from sagrs.outputs import number
from sagrs.report.values import ValueRange
from sagrs.study.matrix import encodable
from sagrs.trial import Trial

FEASIBLE, INFEASIBLE = "feasible", "infeasible"
UNCHECKED, OUTSIDE = "constraint not measured", "outside the bounds or rules"


class Readings:
    """One row for each complete trial, in the order of their numbers."""

    def __init__(self, result: Result) -> None:
        self.result, self.space, self.roles = result, result.space, result.outputs
        self.noisy = result.noisy
        self.several_objectives = len(self.roles.objectives) > 1
        self.trials = self.in_state("complete")
        self.finished = [trial for trial in result.history if trial.finished]
        self.numbers = np.array([trial.number for trial in self.trials], dtype=int)
        shape = len(self.trials), len(self.roles.objectives)
        self.objectives: Array = np.reshape([trial.values for trial in self.trials], shape)
        width = max((len(trial.constraints) for trial in self.trials), default=0)
        self.constraints = np.full((len(self.trials), width), math.nan)
        for row, trial in enumerate(self.trials if width else ()):
            self.constraints[row, : len(trial.constraints)] = trial.constraints

        # A trial has no place in today's space if, say, its option has since been withdrawn.
        placed, genomes = encodable(self.space, self.trials)
        self.placed = np.isin(self.numbers, [trial.number for trial in placed])
        self.genomes = np.full((len(self.trials), *genomes.shape[1:]), math.nan, genomes.dtype)
        self.genomes[self.placed] = genomes
        self.has_variables = bool(genomes.dtype != object)  # a user's DEAP individuals have none

        self._ranges: dict[str, ValueRange] = {}
        self._cells: dict[int, dict[str, Any]] = {}

    def in_state(self, *states: str) -> list[Trial]:
        """The run's trials that are in one of these states."""
        return [trial for trial in self.result.history if trial.state in states]

    @cached_property
    def inside(self) -> Mask:
        """Which rows lie within the bounds and rules."""
        return self.space.holds([trial.setting for trial in self.trials])

    @cached_property
    def status(self) -> NDArray[np.str_]:
        """For each row, FEASIBLE or the reason why it is not."""
        broken, unchecked = self.constraints > 0, np.isnan(self.constraints)
        reasons = [~self.inside, broken.any(axis=1), unchecked.any(axis=1)]
        return np.select(reasons, [OUTSIDE, INFEASIBLE, UNCHECKED], FEASIBLE)

    @cached_property
    def observations(self) -> Observations:
        losses = self.roles.signs * self.objectives
        return Observations(self.genomes, losses, self.constraints, self.genomes[:0])

    @cached_property
    def feasible(self) -> Indices:
        """The rows that are feasible, with every objective measured."""
        measured = np.isfinite(self.objectives).all(axis=1)
        return np.flatnonzero(measured & (self.status == FEASIBLE))

    @cached_property
    def penalised(self) -> Mask:
        """Which rows have a penalty in place of an objective."""
        each = [
            penalties(self.values(n), self.roles.higher_is_better(n)) for n in self.roles.objectives
        ]
        return np.asarray(np.any(each, axis=0))

    @cached_property
    def front(self) -> Indices:
        """The rows of the Pareto front, without the penalised unless there are no others."""
        rows = self.observations.front(self.feasible)
        return rows if self.penalised[rows].all() else rows[~self.penalised[rows]]

    @cached_property
    def ranking(self) -> Indices:
        """The rows, best first. The infeasible follow, and then those outside the space."""
        rows = np.flatnonzero(np.isfinite(self.objectives).all(axis=1))
        inside = self.inside[rows]
        return np.concatenate([self.observations.rank(rows[own]) for own in (inside, ~inside)])

    def best_row(self, variable: str | None = None) -> int | None:
        """The row of the run's best trial, or of the best in which a given variable applies."""
        best = self.result.best
        for row in chain(self.numbers.searchsorted([best.number] if best else []), self.ranking):
            setting = self.trials[row].setting
            if self.placed[row] and (not variable or not self.space.named or variable in setting):
                return int(row)
        return None

    def cells(self, trial: Trial) -> dict[str, Any]:
        """A trial's setting, by column."""
        if trial.number not in self._cells:
            self._cells[trial.number] = self.space.flatten(trial.setting)
        return self._cells[trial.number]

    def texts(self, trials: Sequence[Trial]) -> list[dict[str, str]]:
        """Trials' settings as text, by column; with every digit where a constraint is close."""
        near = zip(trials, self.result.near_a_limit(trials), strict=True)
        return [self.space.readable(trial.setting, exact) for trial, exact in near]

    @property
    def constraint_names(self) -> list[str]:
        """The name of each column of `constraints`. A rule with two sides has two columns."""
        written = self.roles.margin_rules
        numbered = range(1, self.constraints.shape[1] - len(written) + 1)
        return [*written, *(f"constraint {count}" for count in numbered)]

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

    def value_range(self, output: str) -> ValueRange:
        if output not in self._ranges:
            self._ranges[output] = ValueRange.of(
                self.values(output), self.roles.higher_is_better(output)
            )
        return self._ranges[output]

    def title(self, output: str) -> str:
        """What a page calls an output: the objective of least squares is the cost."""
        return "cost" if self.roles.residuals and output in self.roles.objectives else output


def as_readings(source: Result | Readings) -> Readings:
    return source if isinstance(source, Readings) else Readings(source)
