"""One evaluation on a worker: what it is sent, and how it may end before its time."""

import math
import signal
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sagrs.errors import EvaluationError
from sagrs.evaluation.early_stopping import Cutoffs
from sagrs.results.outcome import MAX_VECTOR_LENGTH, InvalidResult, Outcome
from sagrs.results.outputs import Outputs, number
from sagrs.results.trial import Trial

NAN_STEPS = 3  # in a row, after which a curve has diverged

_REQUESTS_TO_STOP = {s for s in signal.Signals if s.name in ("SIGHUP", "SIGINT", "SIGTERM")}


class Interrupted(EvaluationError):
    """An evaluation was told to stop, as a scheduler or a shutdown tells every process."""


class WorkerLost(EvaluationError):
    """The process that made a call crashed, or was stopped at the time limit."""


def was_told_to_stop(status: object) -> bool:
    """Whether an exit status is that of a request to stop. A shell adds 128 to the signal."""
    return isinstance(status, int) and not _REQUESTS_TO_STOP.isdisjoint([-status, status - 128])


@dataclass(frozen=True)
class Job:
    """A trial, and the rules for stopping it early. Any one of them may stop it."""

    trial: Trial
    cutoffs: tuple[Cutoffs, ...] = ()


@dataclass(frozen=True)
class Goal:
    """The objectives that are followed step by step. A trial's curve is that of the first."""

    signs: Mapping[str, float]  # by name; -1 if higher is better

    @classmethod
    def of(cls, outputs: Outputs) -> "Goal | None":
        """The goal, or None for residuals, which have no curve."""
        if outputs.residuals:
            return None
        return cls(dict(zip(outputs.objectives, outputs.signs.tolist(), strict=True)))


class Steps:
    """The objectives that a running trial has reported so far."""

    def __init__(self, goal: Goal, job: Job) -> None:
        self._signs, self._cutoffs = goal.signs, job.cutoffs
        self._series: dict[str, list[float]] = {name: [] for name in goal.signs}
        first, *self._others = goal.signs
        self.curve = self._series[first]
        self._sign = goal.signs[first]
        if isinstance(setting := job.trial.setting, Mapping):  # an objective may be a variable
            self.add({name: setting[name] for name in self._others if name in setting})

    def add(self, outputs: Any) -> None:
        """Take a step's outputs by name, or the objectives in order, or the first of them alone."""
        if not isinstance(outputs, Mapping):
            numbers = outputs if isinstance(outputs, tuple) else [outputs]
            outputs = dict(zip(self._series, numbers, strict=False))
        for name in self._series.keys() & outputs.keys():
            self._series[name].append(number(outputs[name]))

    def early_end(self) -> Outcome | None:
        """The outcome of a trial that should end at this point of its curve."""
        curve = self.curve
        if len(curve) > MAX_VECTOR_LENGTH:
            raise InvalidResult(
                f"a trial may have {MAX_VECTOR_LENGTH:,} steps; give fewer, longer ones"
            )
        last = curve[-NAN_STEPS:]
        if not any(map(math.isfinite, last)) and any(map(math.isfinite, curve)):
            return Outcome(error=f"the value was {last[-1]} at step {len(curve)}", curve=curve)
        if not curve or not math.isfinite(curve[-1]):
            return None
        others = [(self._series[name], self._signs[name]) for name in self._others]
        stop = any(rule.stop(curve, self._sign, others) for rule in self._cutoffs)
        return Outcome(curve=curve, stopped=True) if stop else None
