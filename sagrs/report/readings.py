"""A run's complete trials as arrays: what each measured, and whether it counts."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Array, Indices, Mask
from sagrs.errors import unknown
from sagrs.loop.result import Result
from sagrs.observations import Observations
from sagrs.outputs import number
from sagrs.report.values import View, penalties
from sagrs.space import Space
from sagrs.trial import Setting, Trial

FEASIBLE, INFEASIBLE = "feasible", "infeasible"
UNCHECKED, OUTSIDE = "constraint not measured", "outside the bounds or rules"


class Readings:
    """One row for each complete trial, in the order of their numbers."""

    def __init__(self, result: Result) -> None:
        self.result, self.space, self.roles = result, result.space, result.outputs
        self.noisy = result.fun_is == "predicted"
        self._views: dict[str, View] = {}
        self.trials = [trial for trial in result.history if trial.state == "complete"]
        self.numbers = np.array([trial.number for trial in self.trials], dtype=int)
        shape = len(self.trials), len(self.roles.objectives)
        self.objectives: Array = np.reshape([trial.values for trial in self.trials], shape)
        width = max((len(trial.constraints) for trial in self.trials), default=0)
        self.constraints = np.full((len(self.trials), width), math.nan)
        for row, trial in enumerate(self.trials if width else ()):
            self.constraints[row, : len(trial.constraints)] = trial.constraints

    @cached_property
    def genomes(self) -> NDArray[Any]:
        return self.space.encode_all([trial.setting for trial in self.trials])

    @property
    def has_coordinates(self) -> bool:
        """False for a DEAP user's own individuals, which have no variables to draw along."""
        return bool(self.genomes.dtype != object)

    @cached_property
    def placed(self) -> Mask:
        """Which have a place in today's space: not those with an option that is withdrawn."""
        return _placed(self.space, [trial.setting for trial in self.trials], self.genomes)

    def genomes_of(self, state: str) -> NDArray[Any]:
        settings = [trial.setting for trial in self.result.history if trial.state == state]
        genomes = self.space.encode_all(settings)
        return genomes[_placed(self.space, settings, genomes)]

    @cached_property
    def inside(self) -> Mask:
        return self.space.holds([trial.setting for trial in self.trials])

    @cached_property
    def standing(self) -> NDArray[np.str_]:
        """FEASIBLE for a trial that could be the best; for another, why not."""
        broken, unchecked = self.constraints > 0, np.isnan(self.constraints)
        reasons = [~self.inside, broken.any(axis=1), unchecked.any(axis=1)]
        return np.select(reasons, [OUTSIDE, INFEASIBLE, UNCHECKED], FEASIBLE)

    @cached_property
    def observations(self) -> Observations:
        losses = self.roles.signs * self.objectives
        return Observations(self.genomes, losses, self.constraints, self.genomes[:0])

    @cached_property
    def contenders(self) -> Indices:
        """The rows that are feasible, with every objective measured."""
        measured = np.isfinite(self.objectives).all(axis=1)
        return np.flatnonzero(measured & (self.standing == FEASIBLE))

    @cached_property
    def front(self) -> Indices:
        """Without penalties, which are on it only because they gave up an objective."""
        rows = self.observations.front(self.contenders)
        marked = [penalties(self.values(n), self.maximises(n)) for n in self.roles.objectives]
        honest = rows[~np.any(marked, axis=0)[rows]]
        return honest if len(honest) else rows

    @cached_property
    def ranking(self) -> Indices:
        """The rows, best first. The infeasible follow, and then those outside the space."""
        rows = np.flatnonzero(np.isfinite(self.objectives).all(axis=1))
        inside = self.inside[rows]
        return np.concatenate([self.observations.rank(rows[own]) for own in (inside, ~inside)])

    def best_with(self, name: str | None = None) -> int | None:
        """The row of the run's answer; or if a variable does not apply there, the next best."""
        best = self.result.best
        rows = [*self.numbers.searchsorted([best.number] if best else []), *self.ranking]
        for row in (row for row in rows if self.placed[row]):
            if name is None or not self.space.named or name in self.trials[row].setting:
                return int(row)
        return None

    def setting(self, trial: Trial) -> dict[str, str]:
        """By column. Near a constraint it has every digit, since rounding could break that."""
        return self.space.readable(trial.setting, exact=self.result.near_a_limit([trial])[0])

    @property
    def constraint_names(self) -> list[str]:
        """For each column of `constraints`. A rule with two sides has two columns."""
        written = self.roles.margin_rules
        numbered = range(1, self.constraints.shape[1] - len(written) + 1)
        return [*written, *(f"constraint {place}" for place in numbered)]

    @cached_property
    def names(self) -> list[str]:
        """Of every output: the objectives first."""
        measured = (name for trial in self.trials for name in trial.outputs)
        return list(dict.fromkeys([*self.roles.objectives, *measured]))

    def named(self, output: str | None) -> str:
        """The first objective, unless another output is given."""
        if output is not None and output not in self.names:
            raise unknown("output", output, self.names)
        return self.names[0] if output is None else output

    def values(self, output: str) -> Array:
        """NaN where the output is no number."""
        if output in self.roles.objectives:
            return self.objectives[:, self.names.index(output)]
        return np.array([number(trial.outputs.get(output)) for trial in self.trials])

    def view(self, output: str) -> View:
        if output not in self._views:
            self._views[output] = View.of(self.values(output), self.maximises(output))
        return self._views[output]

    def maximises(self, output: str) -> bool:
        return self.roles.objectives.get(output) == "max"

    def title(self, output: str) -> str:
        return "cost" if self.roles.residuals and output == self.names[0] else output


def _placed(space: Space, settings: list[Setting], genomes: NDArray[Any]) -> Mask:
    placed = np.array([space.has_fixed_values(x) for x in settings], dtype=bool)
    return placed if genomes.dtype == object else placed & np.isfinite(genomes).all(axis=1)


def as_readings(source: Result | Readings) -> Readings:
    return source if isinstance(source, Readings) else Readings(source)
