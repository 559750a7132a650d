"""The search behind `OptunaSampler`: an Optimizer that is kept up to date with a study."""

from collections.abc import Mapping, Sequence
from typing import Any

from optuna.trial import FrozenTrial, TrialState

from sagrs.integration.optuna_space import InferredSpace, nearest, values_of
from sagrs.loop.optimizer import Optimizer
from sagrs.outcome import Outcome
from sagrs.trial import Setting, Trial


class StudySearch:
    """Tells an Optimizer each of Optuna's trials once, and starts anew if one changes the space.

    Attributes:
        inferred: the space, as far as the trials show it.
        suggested: the values that were suggested, by Optuna's trial number.
    """

    def __init__(self, directions: Sequence[Any], options: Mapping[str, Any]):
        self._options = {**options, "objectives": [d.name.lower() for d in directions]}
        self.suggested: dict[int, dict[str, float]] = {}
        self._start([])

    def _start(self, trials: Sequence[FrozenTrial]) -> None:
        complete = [trial for trial in trials if trial.state == TrialState.COMPLETE]
        pruned = [trial for trial in trials if trial.state == TrialState.PRUNED]
        self.inferred = InferredSpace(complete or pruned)  # a pruned one may lack parameters
        self._from_complete = bool(complete)
        self._constraints = list(dict.fromkeys(k for t in complete for k in _constraints(t)))
        self._optimizer = _Optimizer(self.inferred.space, **self._options)
        self._pending: dict[int, Trial] = {}
        self._unfinished: list[int] = []
        self._count = 0

    def update(self, trials: Sequence[FrozenTrial]) -> None:
        """Catch up with all of the study's trials, which are in the order of their numbers."""
        if not all(map(self._fits_the_space, self._unseen(trials))):
            self._start(trials)
        unseen, self._count = self._unseen(trials), len(trials)
        self._unfinished = [trial.number for trial in unseen if not trial.state.is_finished()]
        for trial in unseen:
            if trial.state.is_finished():
                self._tell(trial)
            elif trial.number not in self._pending:
                self._expect(trial)

    def _expect(self, trial: FrozenTrial) -> None:
        """Hold a trial that is under way elsewhere as pending, so that the search avoids it."""
        setting = self.inferred.setting(values := self._values(trial))
        if values and self.inferred.values(setting).keys() <= values.keys():
            self._pending[trial.number] = self._optimizer.expect(setting)

    def ask(self, number: int) -> dict[str, float]:
        """Values for Optuna's trial of this number. There are none if the space is used up."""
        if earlier := self._pending.pop(number, None):
            self._optimizer.retract(earlier)
        for trial in self._optimizer.ask():
            self._pending[number], self.suggested[number] = trial, self.inferred.values(trial.x)
        return self.suggested.get(number, {})

    def _unseen(self, trials: Sequence[FrozenTrial]) -> list[FrozenTrial]:
        """The trials that are new, or were unfinished, since the last update."""
        return [*(trials[number] for number in self._unfinished), *trials[self._count :]]

    def _fits_the_space(self, trial: FrozenTrial) -> bool:
        if trial.state == TrialState.COMPLETE:
            known = _constraints(trial).keys() <= set(self._constraints)
            return self._from_complete and known and self.inferred.explains(trial)
        if trial.state == TrialState.PRUNED and not self._from_complete:
            return self.inferred.explains(trial)
        return True

    def _values(self, trial: FrozenTrial) -> dict[str, float]:
        """What the trial used. A suggestion stands for the nearest value in a narrower range."""
        suggested = self.suggested.get(trial.number, {})
        return suggested | {
            name: value
            for name, value in values_of(trial).items()
            if name not in suggested or nearest(trial.distributions[name], suggested[name]) != value
        }

    def _tell(self, trial: FrozenTrial) -> None:
        values, asked = self._values(trial), self._pending.pop(trial.number, None)
        setting, outcome = self.inferred.setting(values), self._outcome(trial)
        if asked:
            self._optimizer.tell(asked, outcome, None if setting == asked.setting else setting)
        elif values:
            self._optimizer.add(setting, outcome)

    def _outcome(self, trial: FrozenTrial) -> Outcome:
        curve = [value for _, value in sorted(trial.intermediate_values.items())]
        if trial.state == TrialState.COMPLETE:
            limits = [_constraints(trial).get(key, 0.0) for key in self._constraints]
            return Outcome(trial.values, limits, curve=curve)
        if trial.state == TrialState.PRUNED and curve:
            return Outcome(curve=curve, stopped=True)
        return Outcome(error="it failed, or was pruned before its first report")


class _Optimizer(Optimizer):
    def expect(self, x: Setting) -> Trial:
        """A pending trial at a setting that was chosen elsewhere."""
        with self._store.writing():
            self._store.save([trial := Trial(self._store.record.last + 1, x, origin="start")])
        return trial


def _constraints(trial: FrozenTrial) -> dict[str, float]:
    if hasattr(trial, "constraints"):
        return dict(trial.constraints)
    listed = trial.system_attrs.get("constraints") or ()  # before Optuna 5
    return {str(place): value for place, value in enumerate(listed)}
