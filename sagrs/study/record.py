"""The trials of a study in memory, under its present roles."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile

import numpy as np

from sagrs.results.outputs import Measured, Outputs, constraint_number, number
from sagrs.results.trial import EDIT, Trial
from sagrs.space import Space
from sagrs.study.front import Front, inside
from sagrs.study.matrix import Matrix


class Record:
    """Every trial as it now stands, with the results as arrays in `matrix` and the best in `front`.

    A new result costs the same at any size of the study. Only a correction rebuilds both.
    `curves_since` is the time at which the first objective became the present one.
    """

    def __init__(self, space: Space, outputs: Outputs, curves_since: float = -math.inf):
        self._curves_since = curves_since
        self.trials: dict[int, Trial] = {}
        self.pending: dict[int, Trial] = {}
        self.superseded: dict[int, list[Trial]] = {}  # results that were amended or retracted
        self.nfev = 0  # results that were asked for, not imported
        self.last = 0  # the highest number; a file that was tampered with may lack lower ones
        self.revision = 0  # grows whenever the results change
        self._told: dict[int, None] = {}  # numbers, in the order of telling
        self.redefine(space, outputs)

    def redefine(self, space: Space, outputs: Outputs) -> None:
        """Take another space or other roles."""
        self._own_space, self.outputs = space, outputs
        self.required = outputs.required(space.columns)  # outputs that have a role
        self._with_a_role = {*outputs.scored, *outputs.limited}
        self._variables_with_a_role = self._with_a_role.difference(self.required)
        self._variables_with_a_role |= space.columns.keys() & {outputs.cost}
        self._rebuild()

    def put(self, trials: Iterable[Trial]) -> None:
        """Add trials, or replace those with their numbers."""
        fresh, corrected = {}, False
        for trial in trials:
            key = trial.number
            before, self.trials[key], fresh[key] = self.trials.get(key), trial, trial
            if before and before.finished:
                self.superseded.setdefault(key, []).append(before)
                self.nfev -= before.evaluated
                corrected = True
            corrected |= trial.origin == EDIT or (before is not None and before.origin == EDIT)
            if trial.finished:
                self._told[key] = None
                self.nfev += trial.evaluated
            else:
                self._told.pop(key, None)
        self.last = max([self.last, *fresh])
        results = [trial for trial in fresh.values() if trial.finished]
        self.revision += bool(results)
        if corrected or self.widens_space(results) or self._note_outputs(results):
            self._rebuild()
        else:
            self._store_with_roles(fresh.values())
            newest = list(islice(reversed(self._told), len(results)))
            self._add_results(reversed(newest))

    def widens_space(self, results: Sequence[Trial]) -> bool:
        """Whether any of these results lies further from a fixed value than all earlier ones."""
        return bool(results) and self.space.covering([t.setting for t in results]) is not self.space

    def _rebuild(self) -> None:
        self.revision += 1
        self.names: dict[str, None] = {}  # of every output that a result has, as they first came
        self.numbered_constraints = 0
        self.residual_count: int | None = None
        self._outdated = self._find_outdated()
        results = [self.trials[key] for key in self._told]
        self._note_outputs(results)
        self.space = self._own_space.covering([trial.setting for trial in results])
        self._store_with_roles(list(self.trials.values()))
        width = len(self.outputs.margin_rules) + self.numbered_constraints
        self.matrix = Matrix(self.space, self.outputs, width, self.residual_count or 0)
        self.front = Front(self.space, self.outputs)
        self._add_results(self._told)

    def _find_outdated(self) -> set[int]:
        """The results that came before a check that differed, of trials that were asked before."""
        outdated: set[int] = set()
        for edit in (key for key, trial in self.trials.items() if trial.origin == EDIT):
            outdated.update(key for key in takewhile(edit.__ne__, self._told) if key < edit)
        return outdated

    def _add_results(self, keys: Iterable[int]) -> None:
        results = [self.trials[key] for key in keys if key not in self._outdated]
        self.matrix.add(self._with_comparable_curves(results))
        self.front.add(results)

    def _with_comparable_curves(self, results: Iterable[Trial]) -> Iterator[Trial]:
        """The results without the curves of an earlier objective, which is all that some have."""
        for trial in results:
            if not trial.curve or self._first_told(trial) >= self._curves_since:
                yield trial
            elif trial.state != "stopped":
                yield trial.with_fields(curve=())

    def _first_told(self, trial: Trial) -> float:
        """When a trial's curve was told. A later note or output does not make it newer."""
        versions = [*self.superseded.get(trial.number, []), trial]
        return next(each.time for each in versions if repr(each.curve) == repr(trial.curve))

    def _note_outputs(self, results: Sequence[Trial]) -> bool:
        """Note which outputs these results have. Returns whether the arrays need more columns."""
        before = self.numbered_constraints, self.residual_count
        self.names |= {name: None for trial in results for name in trial.outputs}
        results = [trial for trial in results if trial.number not in self._outdated]
        names = {name for trial in results for name in trial.outputs}
        self.numbered_constraints = max([self.numbered_constraints, *map(constraint_number, names)])
        if (residuals := self.outputs.residuals) and self.residual_count is None:
            for trial in results:
                if residuals not in trial.outputs or trial.failure is not None:
                    continue
                if not self.outputs.why_unusable(trial.outputs, None):
                    self.residual_count = int(np.size(trial.outputs[residuals]))
                    break
        return before != (self.numbered_constraints, self.residual_count)

    def _store_with_roles(self, trials: Iterable[Trial]) -> None:
        for trial in self._with_roles(list(trials), self.numbered_constraints):
            self.trials[trial.number] = trial
            self.pending.pop(trial.number, None)
            if trial.state == "pending":
                self.pending[trial.number] = trial

    def versions(self, key: int) -> list[Trial]:
        """A trial's earlier results, oldest first, and then the trial as it stands."""
        earlier = self.superseded.get(key, [])
        count = max((constraint_number(n) for trial in earlier for n in trial.outputs), default=0)
        return [*self._with_roles(earlier, max(count, self.numbered_constraints)), self.trials[key]]

    def _with_roles(self, trials: Sequence[Trial], constraint_count: int) -> list[Trial]:
        """The trials with the values, constraints and errors that follow from the roles."""
        roles, derived = self.outputs, []
        margins = iter(
            self._margins([t for t in trials if t.outputs and t.finished], constraint_count)
        )
        first = next(iter(roles.objectives))
        for trial in trials:
            state, error = trial.reported_state, trial.failure
            outdated = trial.number in self._outdated
            values: tuple[float, ...] = ()
            if state == "complete":
                values = roles.values(self.operands(trial))
                if roles.residuals or not math.isfinite(sum(values)):
                    error = roles.why_unusable(
                        trial.outputs, None if outdated else self.residual_count
                    )
            derived.append(
                trial.with_fields(
                    state=state if error is None else "failed",
                    values=values if error is None else (),
                    constraints=next(margins) if trial.outputs and trial.finished else (),
                    cost=self.cost(trial),
                    predicted=trial.predictions.get(first),
                    error=error,
                    outdated=outdated,
                )
            )
        return derived

    def _margins(self, results: Sequence[Trial], constraint_count: int) -> list[tuple[float, ...]]:
        """Each result's margins: of the written constraints, and then of the numbered ones."""
        if not results or not (constraint_count or self.outputs.constraints):
            return [()] * len(results)
        rows = [self.operands(trial) for trial in results]
        written = self.outputs.margins(rows, self._variables_with_a_role).tolist()
        numbered = [f"constraint {i + 1}" for i in range(constraint_count)]
        return [
            (*margins, *map(number, map(trial.outputs.get, numbered)))
            for margins, trial in zip(written, results, strict=True)
        ]

    def operands(self, trial: Trial) -> Measured:
        """A trial's outputs, and the values of those variables that have a role."""
        if not self._variables_with_a_role:
            return trial.outputs
        values = self.space.arguments(trial.setting)  # of those that apply
        names = self._variables_with_a_role & values.keys()
        return {**{name: values[name] for name in names}, **trial.outputs}

    @property
    def scored(self) -> list[str]:
        """The outputs that a result needs for its objectives."""
        return self.outputs.measured_objectives(self.space.columns)

    def cost(self, trial: Trial) -> float | None:
        """What a trial has cost, if the study limits that and its result says."""
        if not (self.outputs.cost and trial.finished):
            return None
        return self.outputs.cost_of(self.operands(trial), trial.seconds, trial.failure is not None)

    @property
    def spent(self) -> float:
        """The evaluated trials' costs. One that is not known counts as the mean of the others."""
        costs = [trial.cost for trial in self.trials.values() if trial.evaluated]
        known = [cost for cost in costs if cost is not None]
        return math.fsum(known) * (len(costs) / len(known)) if known else 0.0

    def has_role(self, name: str) -> bool:
        """Whether an output is an objective, the residuals or constrained, or breaks ties."""
        breaks_ties = name in self.outputs.tie_breakers
        return name in self._with_a_role or breaks_ties or bool(constraint_number(name))

    def in_order(self) -> list[Trial]:
        return [self.trials[key] for key in sorted(self.trials)]

    def current(self) -> list[Trial]:
        """The results that are not outdated, in the order of telling."""
        return [self.trials[key] for key in self._told if key not in self._outdated]

    def with_curves(self) -> list[Trial]:
        """The current results within the bounds and rules that have the first objective's curve."""
        trials = self._with_comparable_curves(self.current())
        return inside(self.space, [trial for trial in trials if trial.curve])

    def pending_in_order(self) -> list[Trial]:
        return [self.pending[key] for key in sorted(self.pending)]

    def contains(self, trial: Trial) -> bool:
        """Whether a trial lies within the present bounds and rules."""
        return bool(inside(self.space, [trial]))
