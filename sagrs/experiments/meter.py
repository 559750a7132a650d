"""An objective that keeps the score, so that every method is measured in the same way."""

import contextlib
import math
import time
from statistics import fmean
from typing import Any

from sagrs.errors import InputError
from sagrs.experiments.cases import Problem
from sagrs.space import Space
from sagrs.trial import Outcome, Setting, as_outcome

FRESH_READINGS = 20  # their mean stands in for the true value of a noisy function


class Meter:
    def __init__(self, problem: Problem, seed: int) -> None:
        objective: Any = problem.load(seed)
        self.objective, self.space = objective, Space(objective.space)
        self.dim = len(self.space.names)
        self.budget = problem.per_dim * self.dim if problem.budget is None else problem.budget
        if self.budget < 1:
            raise InputError(f"the budget must be at least 1, not {self.budget}")
        self.sign = -1 if getattr(objective, "maximize", False) else 1
        self.optimum = getattr(objective, "optimum", None)
        if problem.maximize and self.sign > 0:
            self.sign, self.optimum = -1, None  # what it knows is its minimum
        self.noisy = problem.noisy or getattr(objective, "noisy", False)
        self._true_value = getattr(objective, "true_value", None) if self.noisy else None
        self.changing = getattr(objective, "changing", False)

        self.target: float | None = None  # a run stops at this value
        if hasattr(objective, "offline_error"):
            self.measure = "offline error"
        elif self.optimum is None:
            self.measure = "value"
        else:
            self.measure = "true error" if self.noisy else "error"
            if problem.precision is not None and not self.noisy:
                self.target = self.optimum + self.sign * problem.precision

        self.evaluations, self.successes, self.cpu_seconds = 0, 0, 0.0
        self.changes: list[tuple[int, float]] = []
        self._best_x, self._lowest = None, math.inf

    def __call__(self, x: Setting) -> Any:
        start = time.process_time()
        self.evaluations += 1
        try:
            returned = self.objective(x.copy())
            with contextlib.suppress(InputError):  # it is no number, and the caller will say so
                self._record(x, as_outcome(returned))
            return returned
        finally:
            self.cpu_seconds += time.process_time() - start

    def _record(self, x: Setting, outcome: Outcome) -> None:
        self.successes += outcome.error is None
        if self.measure == "offline error":
            self.changes.append((self.evaluations, self.objective.offline_error))
        elif is_usable(outcome) and self.sign * outcome.value < self._lowest:
            self._best_x, self._lowest = x, self.sign * outcome.value
            value = self._true_value(x) if self._true_value else outcome.value
            self.changes.append((self.evaluations, self._score(float(value))))

    @property
    def finished(self) -> bool:
        on_target = self.target is not None and self._lowest <= self.sign * self.target
        return on_target or self.evaluations >= self.budget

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
                readings.append(as_outcome(self.objective(x.copy())).value)
        return [reading for reading in readings if reading is not None]

    def _score(self, value: float) -> float:
        return value if self.optimum is None else max(self.sign * (value - self.optimum), 0.0)


def is_usable(outcome: Outcome) -> bool:
    return outcome.error is None and all(limit <= 0 for limit in outcome.constraints)
