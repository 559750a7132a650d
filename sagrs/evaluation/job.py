"""One evaluation on a worker: what it is sent, and how it may end before its time."""

import math
import signal
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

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
    """A trial, the objectives to follow step by step, and the rules for stopping it early."""

    trial: Trial
    signs: Mapping[str, float]  # of those objectives, by name; -1 if higher is better
    cutoffs: tuple[Cutoffs, ...] = ()  # any one of them may stop it
    to_keep: tuple[str, ...] = ()  # even if it ends early: its cost and uncontrolled variables

    @classmethod
    def of(
        cls,
        trial: Trial,
        roles: Outputs,
        cutoffs: tuple[Cutoffs, ...],
        uncontrolled: Sequence[str] = (),
    ) -> Self:
        """The job for a trial of a study. Residuals have no curve, so none is followed."""
        signs = dict(zip(roles.scored, roles.signs.tolist(), strict=True))
        to_keep = tuple(filter(None, [roles.cost, *uncontrolled]))
        return cls(trial, {} if roles.residuals else signs, cutoffs, to_keep)


Runner: TypeAlias = Callable[[Job], Outcome]  # it is sent to the workers


class Steps:
    """The objectives that a running trial has reported so far. Its `curve` is that of the first."""

    def __init__(self, job: Job) -> None:
        self._job, self.to_keep = job, job.to_keep
        self._series: dict[str, list[float]] = {name: [] for name in job.signs}
        self.curve = next(iter(self._series.values()), [])
        self.kept: dict[str, Any] | None = None  # the latest outputs of those names
        if isinstance(x := job.trial.setting, Mapping):  # another objective may be a variable
            self.add({name: x[name] for name in list(job.signs)[1:] if name in x})

    def add(self, outputs: Any) -> None:
        """Take a step's outputs by name, or the objectives in order, or the first of them alone."""
        if not isinstance(outputs, Mapping):
            numbers = outputs if isinstance(outputs, tuple) else [outputs]
            outputs = dict(zip(self._series, numbers, strict=False))
        if latest := {name: outputs[name] for name in self.to_keep if name in outputs}:
            self.kept = (self.kept or {}) | latest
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
            error = f"the value was {last[-1]} at step {len(curve)}"
            return Outcome(self.kept, error=error, curve=curve)
        if not curve or not math.isfinite(curve[-1]):
            return None
        first, *others = [(self._series[name], sign) for name, sign in self._job.signs.items()]
        stop = any(rule.stop(*first, others) for rule in self._job.cutoffs)
        return Outcome(self.kept, curve=curve, stopped=True) if stop else None
