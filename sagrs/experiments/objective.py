"""An objective that keeps its own score, so that every method is measured in the same way."""

import contextlib
import copy
import inspect
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from sagrs.arrays import Array
from sagrs.errors import InputError, require_count
from sagrs.experiments.cases import Problem
from sagrs.plugins.registry import load_objective
from sagrs.results.outcome import as_outcome
from sagrs.results.outputs import Outputs
from sagrs.results.trial import Setting
from sagrs.space import Space
from sagrs.testing.evaluating import declared_roles, named_values, run_to_end

FRESH_READINGS = 20  # their mean stands in for the true value of a noisy function


class RunFinished(BaseException):
    """Ends a run at its budget or last target. It is no Exception, which an optimiser may catch."""


@dataclass(frozen=True)
class Evaluation:
    """What was measured at one setting."""

    losses: Array  # one for each objective, turned so that lower is better
    margins: Array  # one for each constraint, which holds at 0 or below
    residuals: Array | None = None  # of a least-squares problem
    failed: bool = False

    @property
    def loss(self) -> float:
        """The first objective's loss."""
        return float(self.losses[0])

    @property
    def feasible(self) -> bool:
        return not self.failed and bool((self.margins <= 0).all())


class ScoredObjective:
    """A problem's objective for one run. It counts the evaluations and records their scores.

    Attributes:
        measure: what the score is, as in a `Run`; so are `changes`, `archive` and `maximize`.
        goal: the run stops at this score.
        latest: the last evaluation, or None if it failed.
        cpu_seconds: the time that was spent here, and so is not the method's.
    """

    def __init__(self, problem: Problem, seed: int = 0) -> None:
        self.problem = problem
        function: Any = problem.objective
        self.space: Any = None  # a toolbox takes its place
        if problem.toolbox is None:
            function = load_objective(function, problem.dim, problem.bounds, seed)
            self.space, declared = Space(function.space), declared_roles(function)
            self.dim = len(self.space.names)
        else:
            individual = _first_individual(problem.toolbox)
            declared = Outputs(["max" if w > 0 else "min" for w in individual.fitness.weights])
            self.dim = problem.dim or len(individual)
        self._function, self.roles = function, _roles(problem, declared)
        self.budget = problem.per_dim * self.dim if problem.budget is None else problem.budget
        require_count(budget=self.budget)
        self.noisy = problem.noisy or getattr(function, "noisy", False)
        self.changing = getattr(function, "changing", False)
        self.true_value = getattr(function, "true_value", None) if self.noisy else None
        # Under other roles it is another problem, whose optimum is not known.
        self._optimum = getattr(function, "optimum", None) if self.roles == declared else None
        self.measure = self._measure()
        self.maximize = self.measure == "hypervolume" or (
            self.measure == "value" and self.roles.maximize
        )
        self.targets = sorted(_targets(problem), reverse=not self.maximize)  # the hardest is last
        self.goal = self._goal()

        self.evaluations, self.successes, self.cpu_seconds = 0, 0, 0.0
        self.changes: list[tuple[int, float]] = []
        self.archive: list[list[float]] = []
        self.latest: Evaluation | None = None
        self.first_error: Exception | None = None
        self._front = np.empty((0, len(self.roles.objectives)))
        self._answer, self._lowest, self._recommended = None, math.inf, False

    def _measure(self) -> str:
        if len(self.roles.objectives) > 1:
            return "hypervolume"
        if hasattr(self._function, "offline_error"):
            return "offline error"
        if self._optimum is None:
            return "value"
        return "true error" if self.noisy else "error"

    def _goal(self) -> float | None:
        if self.noisy or self.measure not in ("error", "value"):
            return None
        if self.targets:
            return self.targets[-1]
        return self.problem.precision if self.measure == "error" else None

    @property
    def finished(self) -> bool:
        """Whether the budget is spent or the goal is reached."""
        if self.goal is not None and self.changes:
            score = self.changes[-1][1]
            if score >= self.goal if self.maximize else score <= self.goal:
                return True
        return self.evaluations >= self.budget

    def __call__(self, x: Setting) -> Any:
        """Evaluate a setting for sagrs, and return what the objective did."""
        return self.steps(x) if self.problem.counts_steps else next(self.steps(x))

    def steps(self, x: Setting) -> Iterator[Any]:
        """Evaluate a setting, and yield each result that costs an evaluation; usually just one."""
        results = self._results(x)
        while True:
            if self.finished:
                raise RunFinished
            with self.untimed():
                self.latest = None
                try:
                    returned = next(results)
                except StopIteration:
                    return
                except Exception as error:
                    self.fail(error)
                    raise
                try:
                    self._record(x, self._read(x, returned))
                except InputError as error:  # it is no result, which `minimize` will say too
                    self.fail(error)
            yield returned

    def fail(self, error: Exception) -> None:
        """Count an evaluation that gave no result."""
        self.evaluations += 1
        self.first_error = self.first_error or error

    def recommend(self, x: Setting) -> None:
        """Take a setting as the method's answer. Under noise it replaces the best reading's."""
        if not self.noisy or self.measure not in ("true error", "value") or x is None:
            return
        self._answer, self._recommended = copy.copy(x), True
        if self.true_value:
            self.changes.append((self.evaluations, self._score(self.true_value(x))))

    def final_score(self) -> float | None:
        """The last score. A noisy function with no true value is read afresh at the answer."""
        if not self.noisy or self.true_value or self._answer is None:
            return self.changes[-1][1] if self.changes else None
        readings = []
        for _ in range(FRESH_READINGS):
            with contextlib.suppress(Exception):  # as in the run, a failure is only left out
                *_, returned = self._results(self._answer)
                readings.append(self._read(self._answer, returned))
        losses = [reading.loss for reading in readings if reading]
        return self._score(self.roles.signs[0] * fmean(losses)) if losses else None

    @contextlib.contextmanager
    def untimed(self) -> Iterator[None]:
        """Leave what is done meanwhile out of the method's CPU time."""
        start = time.process_time()
        try:
            yield
        finally:
            self.cpu_seconds += time.process_time() - start

    def _results(self, x: Setting) -> Iterator[Any]:
        returned = self._function(copy.copy(x))
        if self.problem.counts_steps and inspect.isgenerator(returned):
            yield from returned
        else:
            yield run_to_end(returned, self.roles)

    def _read(self, x: Setting, returned: Any) -> Evaluation | None:
        """What the objective returned as an Evaluation, or None for a failure."""
        outcome, roles = as_outcome(returned), self.roles
        if outcome.error is not None or outcome.stopped:
            return None
        if self.space is None:
            named, variables = roles.named(outcome.value), ()
        else:
            named, variables = named_values(outcome, roles, self.space, x), self.space.columns
        losses = roles.signs * roles.values(named)
        margins = np.array([*roles.margins([named], variables)[0], *outcome.constraints])
        residuals = np.atleast_1d(named[roles.residuals]) if roles.residuals else None
        return Evaluation(losses, margins, residuals) if np.isfinite(losses).all() else None

    def _record(self, x: Setting, evaluation: Evaluation | None) -> None:
        """Count one evaluation, and update the score."""
        self.latest = evaluation
        self.evaluations += 1
        self.successes += evaluation is not None
        if self.measure == "offline error":
            self.changes.append((self.evaluations, self._function.offline_error))
        elif evaluation is None or not evaluation.feasible:
            return
        elif self.measure == "hypervolume":
            self._join_front(x, evaluation.losses)
        elif evaluation.loss < self._lowest and not self._recommended:
            self._answer, self._lowest = copy.copy(x), evaluation.loss
            value = self.true_value(x) if self.true_value else self.roles.signs[0] * self._lowest
            self.changes.append((self.evaluations, self._score(value)))

    def _join_front(self, x: Setting, losses: Array) -> None:
        if not (self._front <= losses).all(axis=1).any():
            self._front = np.vstack([self._front, losses])
            true = self.roles.signs * self.true_value(x) if self.true_value else losses
            self.archive.append([self.evaluations, *true.tolist()])

    def _score(self, value: float) -> float:
        """A value's error if the optimum is known, or else the value."""
        if self._optimum is None:
            return float(value)
        return max(float(self.roles.signs[0] * (value - self._optimum)), 0.0)


def _first_individual(toolbox: Any) -> Any:
    if not callable(getattr(toolbox, "population", None)):
        raise InputError("a problem's toolbox needs `population`, which takes no arguments")
    return toolbox.population()[0]


def _targets(problem: Problem) -> list[float]:
    with contextlib.suppress(TypeError, ValueError):
        targets = np.array([] if problem.targets is None else problem.targets, float)
        if targets.ndim == 1 and not np.isnan(targets).any():
            return list(targets.tolist())
    raise InputError(f"the targets of {problem.name or problem.spec} must be a list of numbers")


def _roles(problem: Problem, declared: Outputs) -> Outputs:
    """The roles that the problem gives the outputs, or else those that its objective declares."""
    if problem.maximize and (problem.objectives or len(declared.objectives) > 1):
        raise InputError("maximize is for one unnamed value; give each objective a direction")
    objectives = problem.objectives or (["max"] if problem.maximize else declared.objectives)
    return Outputs(objectives, problem.constraints or (), problem.residuals)
