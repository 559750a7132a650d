"""An objective that keeps its own score, so that every method is measured in the same way."""

import contextlib
import math
import time
from collections.abc import Iterator
from statistics import fmean
from typing import Any

import numpy as np

from sagrs.arrays import Array
from sagrs.errors import InputError, require_count
from sagrs.experiments.cases import Problem
from sagrs.outcome import as_outcome
from sagrs.outputs import Outputs
from sagrs.plugins.registry import load_objective
from sagrs.space import Space
from sagrs.testing.evaluating import declared_roles, named_values, run_to_end
from sagrs.trial import Setting

FRESH_READINGS = 20  # their mean stands in for the true value of a noisy function


class ScoredObjective:
    """A problem's objective for one run. It counts the evaluations and records their scores."""

    def __init__(self, problem: Problem, seed: int = 0) -> None:
        function: Any = load_objective(problem.objective, problem.dim, problem.bounds, seed)
        self._function, self.space = function, Space(function.space)
        self.dim = len(self.space.names)
        self.budget = problem.per_dim * self.dim if problem.budget is None else problem.budget
        require_count(budget=self.budget)
        declared = declared_roles(function)
        self.roles = _roles(problem, declared)
        self.sign = int(self.roles.signs[0])
        self.noisy = problem.noisy or getattr(function, "noisy", False)
        self.changing = getattr(function, "changing", False)
        self._true_value = getattr(function, "true_value", None) if self.noisy else None
        # Under other roles it is another problem, whose optimum is not known.
        self._optimum = getattr(function, "optimum", None) if self.roles == declared else None

        self.target: float | None = None  # a run stops at this value
        if len(self.roles.objectives) > 1:
            self.measure = "hypervolume"
        elif hasattr(function, "offline_error"):
            self.measure = "offline error"
        elif self._optimum is None:
            self.measure = "value"
        else:
            self.measure = "true error" if self.noisy else "error"
            if problem.precision is not None and not self.noisy:
                self.target = self._optimum + self.sign * problem.precision

        self.evaluations, self.successes, self.cpu_seconds = 0, 0, 0.0
        self.changes: list[tuple[int, float]] = []  # these two are as in a Run
        self.archive: list[list[float]] = []
        self._front = np.empty((0, len(self.roles.objectives)))
        self._best_x, self._lowest = None, math.inf

    def __call__(self, x: Setting) -> Any:
        """Evaluate a setting for `minimize`, and return what the objective did."""
        with self._counted():
            returned = self._evaluate(x)
            with contextlib.suppress(InputError):  # it is no result, and `minimize` will say so
                self._record(x, returned)
            return returned

    def losses(self, x: Setting) -> Array | None:
        """Evaluate a setting for a peer: each objective's loss, or None if it is not feasible."""
        with self._counted():
            return self._record(x, self._evaluate(x))

    @property
    def finished(self) -> bool:
        """Whether the budget is spent or the target is reached."""
        on_target = self.target is not None and self._lowest <= self.sign * self.target
        return bool(on_target) or self.evaluations >= self.budget

    def final_score(self, recommended: Setting) -> float | None:
        """The best score; under noise, the true one at the recommended setting or best reading."""
        if not self.noisy or self._best_x is None:
            return self.changes[-1][1] if self.changes else None
        x = self._best_x if recommended is None else recommended
        readings = [self._true_value(x)] if self._true_value else self._fresh_readings(x)
        return self._score(fmean(readings)) if readings else None

    @contextlib.contextmanager
    def _counted(self) -> Iterator[None]:
        start = time.process_time()
        self.evaluations += 1
        try:
            yield
        finally:
            self.cpu_seconds += time.process_time() - start

    def _evaluate(self, x: Setting) -> Any:
        return run_to_end(self._function(x.copy()), self.roles)

    def _read(self, x: Setting, returned: Any) -> tuple[Array | None, bool]:
        """The objectives' values, or None for a failure; and whether they are feasible."""
        outcome = as_outcome(returned)
        if outcome.error is not None or outcome.stopped:
            return None, False
        named = named_values(outcome, self.roles, self.space, x)
        margins = [*self.roles.margins([named], self.space.columns)[0], *outcome.constraints]
        values = np.array(self.roles.values(named))
        return values if np.isfinite(values).all() else None, all(m <= 0 for m in margins)

    def _record(self, x: Setting, returned: Any) -> Array | None:
        """Update the score with one result. Returns its losses, if it is feasible."""
        values, feasible = self._read(x, returned)
        self.successes += values is not None
        if self.measure == "offline error":
            self.changes.append((self.evaluations, self._function.offline_error))
        if values is None or not feasible:
            return None
        losses = self.roles.signs * values
        if self.measure == "hypervolume":
            if not (self._front <= losses).all(axis=1).any():
                self._front = np.vstack([self._front, losses])
                true = self.roles.signs * self._true_value(x) if self._true_value else losses
                self.archive.append([self.evaluations, *true.tolist()])
        elif self.measure != "offline error" and losses[0] < self._lowest:
            self._best_x, self._lowest = x, losses[0]
            value = self._true_value(x) if self._true_value else values[0]
            self.changes.append((self.evaluations, self._score(float(value))))
        return losses

    def _fresh_readings(self, x: Setting) -> list[float]:
        readings = []
        for _ in range(FRESH_READINGS):
            with contextlib.suppress(Exception):  # as in the run, a failure is only left out
                readings.append(self._read(x, self._evaluate(x))[0])
        return [float(values[0]) for values in readings if values is not None]

    def _score(self, value: float) -> float:
        return value if self._optimum is None else max(self.sign * (value - self._optimum), 0.0)


def _roles(problem: Problem, declared: Outputs) -> Outputs:
    """The roles that the problem gives the outputs, or else those that its objective declares."""
    if problem.maximize and (problem.objectives or len(declared.objectives) > 1):
        raise InputError("maximize is for one unnamed value; give each objective a direction")
    objectives = problem.objectives or (["max"] if problem.maximize else declared.objectives)
    return Outputs(objectives, problem.constraints or (), problem.residuals)
