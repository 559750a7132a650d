"""An objective that keeps the score, so that every method is measured in the same way."""

import contextlib
import math
import time
from statistics import fmean
from typing import Any

import numpy as np

from sagrs.arrays import Array
from sagrs.errors import InputError
from sagrs.experiments.cases import Problem
from sagrs.outcome import as_outcome
from sagrs.outputs import Outputs
from sagrs.space import Space
from sagrs.study.mismatches import missing_output, wrong_count
from sagrs.testing.objectives import run_to_end
from sagrs.trial import Setting

FRESH_READINGS = 20  # their mean stands in for the true value of a noisy function


class Meter:
    def __init__(self, problem: Problem, seed: int) -> None:
        objective: Any = problem.load(seed)
        self.objective, self.space = objective, Space(objective.space)
        self.dim = len(self.space.names)
        self.budget = problem.per_dim * self.dim if problem.budget is None else problem.budget
        if self.budget < 1:
            raise InputError(f"the budget must be at least 1, not {self.budget}")
        self.optimum = getattr(objective, "optimum", None)
        own = getattr(objective, "objectives", None)
        own = own or ["max" if getattr(objective, "maximize", False) else "min"]
        aims = problem.objectives or (["max"] if problem.maximize else own)
        self.roles = Outputs(aims, problem.constraints or (), problem.residuals)
        if self.roles != Outputs(own):
            self.optimum = None  # what it knows is the optimum of its own problem
        if problem.maximize and (problem.objectives or len(own) > 1):
            raise InputError("maximize is for one unnamed value; give each objective a direction")
        self.sign = int(self.roles.signs[0])
        self.noisy = problem.noisy or getattr(objective, "noisy", False)
        self._true_value = getattr(objective, "true_value", None) if self.noisy else None
        self.changing = getattr(objective, "changing", False)

        self.target: float | None = None  # a run stops at this value
        if len(self.roles.objectives) > 1:
            self.measure = "hypervolume"
        elif hasattr(objective, "offline_error"):
            self.measure = "offline error"
        elif self.optimum is None:
            self.measure = "value"
        else:
            self.measure = "true error" if self.noisy else "error"
            if problem.precision is not None and not self.noisy:
                self.target = self.optimum + self.sign * problem.precision

        self.evaluations, self.successes, self.cpu_seconds = 0, 0, 0.0
        self.changes: list[tuple[int, float]] = []
        # With several objectives: each evaluation that joined the front, and then its losses.
        self.archive: list[list[float]] = []
        self.last: Array | None = None  # the losses of the last evaluation, if it was usable
        self._front = np.empty((0, len(self.roles.objectives)))
        self._best_x, self._lowest = None, math.inf

    def __call__(self, x: Setting) -> Any:
        start = time.process_time()
        self.evaluations, self.last = self.evaluations + 1, None
        try:
            returned = run_to_end(self.objective(x.copy()), self.roles)
            with contextlib.suppress(InputError):  # it is no number, and the caller will say so
                self._record(x, *self.read(x, returned))
            return returned
        finally:
            self.cpu_seconds += time.process_time() - start

    def read(self, x: Setting, returned: Any) -> tuple[Array | None, bool]:
        """The objectives' values, or None for a failure; and whether they are feasible."""
        outcome, roles = as_outcome(returned), self.roles
        if outcome.error is not None or outcome.stopped:
            return None, False
        if misfit := wrong_count(roles, outcome.value):
            raise InputError(misfit)
        measured = roles.named(outcome.value)
        if lacking := [name for name in roles.scored if name not in measured]:
            raise InputError(missing_output(roles, lacking[0], measured))
        operands = [self.space.flatten(x) | measured] if roles.constraints else [measured]
        margins = [*roles.margins(operands)[0], *outcome.constraints]
        values = np.array(roles.values(measured))
        return values if np.isfinite(values).all() else None, all(m <= 0 for m in margins)

    def _record(self, x: Setting, values: Array | None, feasible: bool) -> None:
        self.successes += values is not None
        if self.measure == "offline error":
            self.changes.append((self.evaluations, self.objective.offline_error))
        if values is None or not feasible:
            return
        self.last = self.roles.signs * values
        if self.measure == "hypervolume":
            if not (self._front <= self.last).all(axis=1).any():
                self._front = np.vstack([self._front, self.last])
                true = self.roles.signs * self._true_value(x) if self._true_value else self.last
                self.archive.append([self.evaluations, *true.tolist()])
        elif self.measure != "offline error" and self.last[0] < self._lowest:
            self._best_x, self._lowest = x, self.last[0]
            value = self._true_value(x) if self._true_value else values[0]
            self.changes.append((self.evaluations, self._score(float(value))))

    @property
    def finished(self) -> bool:
        on_target = self.target is not None and self._lowest <= self.sign * self.target
        return bool(on_target) or self.evaluations >= self.budget

    def final_score(self, recommended: Setting) -> float | None:
        """Under noise, that of the recommended point, or else of the best reading's."""
        if not self.noisy or self._best_x is None:
            return self.changes[-1][1] if self.changes else None
        x = self._best_x if recommended is None else recommended
        readings = [self._true_value(x)] if self._true_value else self._fresh_readings(x)
        return self._score(fmean(readings)) if readings else None

    def _fresh_readings(self, x: Setting) -> list[float]:
        readings = []
        for _ in range(FRESH_READINGS):
            with contextlib.suppress(Exception):  # here too, a failure ends nothing
                readings.append(self.read(x, run_to_end(self.objective(x.copy()), self.roles))[0])
        return [float(values[0]) for values in readings if values is not None]

    def _score(self, value: float) -> float:
        return value if self.optimum is None else max(self.sign * (value - self.optimum), 0.0)
