"""The search behind `OptunaSampler`: an Optimizer that is kept up to date with a study."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np
from optuna.trial import FrozenTrial, TrialState

from sagrs.integration.optuna_space import InferredSpace, nearest, values_of
from sagrs.loop.optimizer import Optimizer
from sagrs.results.outcome import Outcome
from sagrs.results.trial import Setting, Trial

SUGGESTED = "sagrs:suggested"  # a system attribute, by which other processes see a trial's values
CLASH = 0.01  # of each range: two trials that are chosen at once must lie further apart


class StudySearch:
    """Tells an Optimizer each of Optuna's trials once, and starts anew if one changes the space.

    Attributes:
        inferred: the space, as far as the trials show it.
        suggested: the values that this search has suggested, by Optuna's trial number.
    """

    def __init__(self, directions: Sequence[Any], options: Mapping[str, Any]):
        self._options = {**options, "objectives": [d.name.lower() for d in directions]}
        self.suggested: dict[int, dict[str, float]] = {}
        self._start([])

    def _start(self, trials: Sequence[FrozenTrial]) -> None:
        complete = [trial for trial in trials if trial.state == TrialState.COMPLETE]
        pruned = [trial for trial in trials if trial.state == TrialState.PRUNED]
        self.inferred = InferredSpace(complete or pruned, trials)  # a pruned one may lack some
        self._from_complete = bool(complete)
        self._is_flag: dict[str, bool] = {}  # by constraint: whether it is only ever true or false
        for key, value in (item for trial in complete for item in _constraints(trial).items()):
            self._is_flag[key] = self._is_flag.get(key, True) and value in (0, 1)
        self._optimizer = _Optimizer(self.inferred.space, **self._options)
        self._pending: dict[int, Trial] = {}
        self._unfinished: list[int] = []
        self._count = 0

    def update(self, trials: Sequence[FrozenTrial]) -> dict[int, Setting]:
        """Catch up with all the study's trials. Returns the settings that are news, by number."""
        if not all(self._fits_the_space(trial, trials) for trial in self._unseen(trials)):
            self._start(trials)
        unseen, self._count = self._unseen(trials), len(trials)
        self._unfinished = [trial.number for trial in unseen if not trial.state.is_finished()]
        news = {}
        for trial in unseen:
            if not (values := _suggestion(trial) | values_of(trial)):
                continue
            setting, held = self.inferred.setting(values), self._pending.get(trial.number)
            if is_news := held is None or held.setting != setting:
                news[trial.number] = setting
            if trial.state.is_finished():
                self._tell(trial, setting)
            elif is_news and self.inferred.values(setting).keys() <= values.keys():
                self._withdraw(trial.number)
                self._pending[trial.number] = self._optimizer.expect(setting)
        return news

    def ask(self, number: int, skip: int = 0) -> dict[str, float]:
        """Values for Optuna's trial of this number. There are none if the space is used up.

        It leaves the first `skip` settings of a batch to other processes.
        """
        self._withdraw(number)
        self.suggested[number] = {}
        for trial in self._optimizer.ask(skip + 1):
            self._withdraw(number)
            self._pending[number], self.suggested[number] = trial, self.inferred.values(trial.x)
        return self.suggested[number]

    def clashes(self, number: int, others: Mapping[int, Setting]) -> list[int]:
        """The numbers of the other trials whose settings are nearly that of this one."""
        if number not in self._pending or not others:
            return []
        own, *rows = self.inferred.space.encode_all(
            [self._pending[number].setting, *others.values()]
        )
        near = (np.abs(row - own).max(initial=0) < CLASH for row in rows)
        return [other for other in compress(others, near) if other != number]

    def _withdraw(self, number: int) -> None:
        if held := self._pending.pop(number, None):
            self._optimizer.retract(held)

    def _unseen(self, trials: Sequence[FrozenTrial]) -> list[FrozenTrial]:
        """The trials that are new, or were unfinished, since the last update."""
        return [*(trials[number] for number in self._unfinished), *trials[self._count :]]

    def _fits_the_space(self, trial: FrozenTrial, everyone: Sequence[FrozenTrial]) -> bool:
        if trial.state.is_finished() and not self.inferred.has_ranges_of(trial, everyone):
            return False
        if trial.state == TrialState.COMPLETE:
            known = all(
                key in self._is_flag and (value in (0, 1) or not self._is_flag[key])
                for key, value in _constraints(trial).items()
            )
            return self._from_complete and known and self.inferred.explains(trial)
        if trial.state == TrialState.PRUNED and not self._from_complete:
            return self.inferred.explains(trial)
        return True

    def _tell(self, trial: FrozenTrial, setting: Setting) -> None:
        """Tell the setting that was used. A suggestion outside the trial's range is a failure."""
        outcome, suggestion = self._outcome(trial), _suggestion(trial)
        if held := self._pending.pop(trial.number, None):
            self._optimizer.tell(held, outcome, None if setting == held.setting else setting)
        else:
            self._optimizer.add(setting, outcome)
        irregular = suggestion.keys() & trial.params.keys() & set(self.inferred.irregular)
        if any(nearest(trial.distributions[n], suggestion[n]) != suggestion[n] for n in irregular):
            self._optimizer.add(self.inferred.setting(suggestion), Outcome(error="out of range"))

    def _outcome(self, trial: FrozenTrial) -> Outcome:
        curve = [value for _, value in sorted(trial.intermediate_values.items())]
        if trial.state == TrialState.COMPLETE:
            # A flag is centred on 0, since a model cannot tell "just met" from "just broken".
            given = _constraints(trial)
            limits = [float(given.get(key, 0)) - flag / 2 for key, flag in self._is_flag.items()]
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


def _suggestion(trial: FrozenTrial) -> dict[str, float]:
    return dict(trial.system_attrs.get(SUGGESTED, {}))


def _constraints(trial: FrozenTrial) -> dict[str, float]:
    if hasattr(trial, "constraints"):
        return dict(trial.constraints)
    listed = trial.system_attrs.get("constraints") or ()  # before Optuna 5
    return {str(place): value for place, value in enumerate(listed)}
