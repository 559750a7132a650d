"""The trials of a study in memory, under its present roles."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from sagrs.outputs import Measured, Outputs, constraint_number, number
from sagrs.space import Space
from sagrs.study.matrix import Matrix
from sagrs.trial import Trial


class Record:
    """Every trial as it now stands, and every result as a row of `matrix`.

    A new result adds a row, whatever the size of the study. Only a correction rebuilds the rows.
    """

    def __init__(self, space: Space, outputs: Outputs):
        self.trials: dict[int, Trial] = {}
        self.pending: dict[int, Trial] = {}
        self.superseded: dict[int, list[Trial]] = {}  # results that were amended or retracted
        self.nfev = 0  # results that were asked for, not imported
        self.last = 0  # the highest number; a file that was tampered with may lack lower ones
        self.revision = 0  # grows whenever the results change
        self._told: dict[int, None] = {}  # numbers, in the order of telling
        self.redefine(space, outputs)

    def redefine(self, space: Space, outputs: Outputs) -> None:
        self._own_space, self.outputs = space, outputs
        required = outputs.required(space.columns)
        self._variables_with_a_role = {*outputs.scored, *outputs.limited}.difference(required)
        self._rebuild()

    def put(self, trials: Iterable[Trial]) -> None:
        """Add trials, or replace those with their numbers."""
        fresh, corrected = {}, False
        for trial in trials:
            key = trial.number
            before, self.trials[key] = self.trials.get(key), trial
            if before and before.finished:
                self.superseded.setdefault(key, []).append(before)
                self.nfev -= before.evaluated
                corrected = True
            self.nfev += trial.evaluated
            if trial.finished:
                self._told[key] = None
            else:
                self._told.pop(key, None)
            self.last, fresh[key] = max(self.last, key), trial
        results = [trial for trial in fresh.values() if trial.finished]
        self.revision += bool(results)
        if corrected or self.is_widened_by(results) or self._survey(results):
            self._rebuild()
        else:
            self._keep(fresh.values())
            newest = list(islice(reversed(self._told), len(results)))
            self.matrix.waiting += [self.trials[key] for key in reversed(newest)]

    def is_widened_by(self, results: Sequence[Trial]) -> bool:
        """Whether these lie further from a fixed variable's value than the model reaches."""
        return bool(results) and self.space.covering([t.setting for t in results]) is not self.space

    def _rebuild(self) -> None:
        self.revision += 1
        self.names: dict[str, None] = {}  # of every output that a result has, as they first came
        self.numbered_constraints = 0
        self.residual_count: int | None = None
        results = [self.trials[key] for key in self._told]
        self._survey(results)
        self.space = self._own_space.covering([trial.setting for trial in results])
        self._keep(list(self.trials.values()))
        width = len(self.outputs.margin_rules) + self.numbered_constraints
        self.matrix = Matrix(self.space, self.outputs, width, self.residual_count or 0)
        self.matrix.waiting = [self.trials[key] for key in self._told]

    def _survey(self, results: Sequence[Trial]) -> bool:
        """Note what these results measure, and say whether that widens the arrays."""
        before = self.numbered_constraints, self.residual_count
        for trial in results:
            for name in trial.outputs:
                if name not in self.names:
                    self.names[name] = None
                    count = max(self.numbered_constraints, constraint_number(name))
                    self.numbered_constraints = count
            name = self.outputs.residuals or ""
            first = name in trial.outputs and self.residual_count is None
            if (
                first
                and trial.failure is None
                and not self.outputs.why_unusable(trial.outputs, None)
            ):
                self.residual_count = int(np.size(trial.outputs[name]))
        return before != (self.numbered_constraints, self.residual_count)

    def _keep(self, trials: Iterable[Trial]) -> None:
        for trial in self._judged(list(trials), self.numbered_constraints):
            self.trials[trial.number] = trial
            self.pending.pop(trial.number, None)
            if trial.state == "pending":
                self.pending[trial.number] = trial

    def versions(self, key: int) -> list[Trial]:
        """A trial's earlier results, oldest first, and then the trial as it stands."""
        earlier = self.superseded.get(key, [])
        count = max((constraint_number(n) for trial in earlier for n in trial.outputs), default=0)
        return [*self._judged(earlier, max(count, self.numbered_constraints)), self.trials[key]]

    def _judged(self, trials: Sequence[Trial], constraint_count: int) -> list[Trial]:
        """The trials with all that follows from the roles."""
        outputs, judged = self.outputs, []
        measured = [self.operands(trial) for trial in trials if trial.finished and trial.outputs]
        margins = iter(outputs.margins(measured).tolist() if measured else [])
        numbered = [f"constraint {i + 1}" for i in range(constraint_count)]
        first = next(iter(outputs.objectives))
        for trial in trials:
            state, error = trial.state, trial.failure
            values: tuple[float, ...] = ()
            limits: tuple[float, ...] = ()
            if trial.finished and trial.outputs:
                limits = (*next(margins), *(number(trial.outputs.get(name)) for name in numbered))
            if trial.reported_state == "complete":
                error = outputs.why_unusable(trial.outputs, self.residual_count)
                state = "failed" if error else "complete"
                values = () if error else outputs.values(self.operands(trial))
            judged.append(trial.judged(state, values, limits, trial.predictions.get(first), error))
        return judged

    def operands(self, trial: Trial) -> Measured:
        """What a role may name: the outputs, and behind them the variables."""
        if not self._variables_with_a_role:
            return trial.outputs
        cells = self.space.flatten(trial.setting)
        return {**{name: cells[name] for name in self._variables_with_a_role}, **trial.outputs}

    @property
    def scored(self) -> list[str]:
        """The outputs that a result needs for its objectives."""
        return self.outputs.measured_objectives(self.space.columns)

    def counts(self, name: str) -> bool:
        """Whether an output has a role."""
        return name in self.outputs.scored + self.outputs.limited or bool(constraint_number(name))

    def lacking(self, measured: Measured) -> list[str]:
        """The outputs that have a role, and are not among these."""
        return [name for name in self.outputs.required(self.space.columns) if name not in measured]

    def in_order(self) -> list[Trial]:
        return [self.trials[key] for key in sorted(self.trials)]

    def waiting(self) -> list[Trial]:
        return [self.pending[key] for key in sorted(self.pending)]

    def contains(self, trial: Trial) -> bool:
        return bool(self.space.holds([trial.setting])[0])
