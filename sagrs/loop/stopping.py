"""The limits that end a run, and the callback that may."""

import inspect
import math
import operator
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sagrs.errors import InputError, require_count
from sagrs.loop.allowance import require_seconds
from sagrs.loop.optimizer import Optimizer
from sagrs.results.outputs import Outputs, is_finite
from sagrs.results.trial import EDIT, Setting, Trial

GIVE_UP = 15  # failures in a row; where half of a space works, 1 run in 30,000 has them
CALLBACK_STOPPED = "the callback stopped the run"


@dataclass(frozen=True)
class Progress:
    """What a callback is given after each evaluation."""

    trial: Trial  # the one that has just ended
    x: Setting  # the best so far, as measured; None until one is feasible
    fun: Any  # its value; for several objectives, those of the balanced choice
    nfev: int
    budget: int | None
    front: list[Trial] = field(default_factory=list)  # the feasible that nothing dominates


@dataclass(frozen=True)
class Limits:
    """What ends a run, besides the optimiser's budget, time and cost."""

    target: float | None = None
    stall: int | None = None
    trial_timeout: float | None = None
    give_up: int = GIVE_UP
    callback: Callable[[Progress], Any] | None = None

    def __post_init__(self) -> None:
        require_count(stall=self.stall, give_up=self.give_up)
        require_seconds(trial_timeout=self.trial_timeout)
        if self.target is not None and not is_finite(self.target):
            raise InputError(f"target must be a number, not {self.target!r}")
        if self.callback is not None and not _takes_one_argument(self.callback):
            raise InputError(f"callback must be a function of one Progress, not {self.callback!r}")

    def require_fit(self, outputs: Outputs) -> None:
        """Refuse a target beside several objectives."""
        if self.target is not None and len(outputs.objectives) > 1:
            name, direction = outputs.scored[0], "max" if outputs.maximize else "min"
            rule = f"{name} {'<=' if direction == 'min' else '>='} {self.target:g}"
            raise InputError(
                f"a target is for one objective, not {len(outputs.objectives)}. Stop with stall or "
                f"a callback; or if it is a limit, give it as a constraint, such as {rule!r}"
            )


def _takes_one_argument(function: Any) -> bool:
    try:
        with suppress(ValueError):  # a built-in, such as print, may have no signature
            inspect.signature(function, follow_wrapped=False).bind(None)
    except TypeError:
        return False
    return True


class Stopping:
    """Holds a run to its `Limits`, and calls its callback."""

    def __init__(self, optimizer: Optimizer, limits: Limits) -> None:
        self._optimizer, self._limits = optimizer, limits
        limits.require_fit(optimizer.outputs)
        self._reason: str | None = None
        self._best, self._front = optimizer.best, optimizer.front
        latest = max((trial.number for trial in self._front), default=math.inf)
        self._stalled = {t.number for t in optimizer.trials if t.evaluated and t.number > latest}
        self._failed: set[int] = set()  # in a row; they stall the search once a success follows

    def see(self, trial: Trial) -> None:
        """Take note of a result, and call the callback."""
        before, self._front = self._front, self._optimizer.front
        if self._front != before:
            self._best = self._optimizer.best
        if trial.origin == EDIT:  # the search starts anew
            before, self._stalled = [], set()
        if trial.state == "failed":
            self._failed.add(trial.number)
        else:
            gained = {t.values for t in self._front} - {t.values for t in before}
            self._stalled |= {*self._failed, trial.number}
            self._failed = set()
            if gained or not before:
                self._stalled = set()
        if self._limits.callback and self._callback_stops(self._limits.callback, trial):
            self._reason = self._reason or CALLBACK_STOPPED

    def _callback_stops(self, callback: Callable[[Progress], Any], trial: Trial) -> bool:
        x, values = (self._best.x, self._best.values) if self._best else (None, (math.nan,))
        fun = values[0] if len(values) == 1 else np.array(values)
        nfev, budget = self._optimizer.nfev, self._optimizer.budget
        try:
            answer = callback(Progress(trial, x, fun, nfev, budget, self._front))
        except StopIteration:  # scipy's way
            return True
        return answer is True or answer is np.True_

    def due(self) -> bool:
        """Whether to start no more trials."""
        self._reason = self._reason or self._limit_reached()
        return self._reason is not None

    def _limit_reached(self) -> str | None:
        limits = self._limits
        if limits.target is not None and self._meets(limits.target):
            return f"the target of {limits.target:g} is reached"
        if limits.stall is not None and len(self._stalled) >= limits.stall:
            return f"stalled: no improvement in {limits.stall} evaluations"
        return None

    def _meets(self, target: float) -> bool:
        """Whether a reading meets the target, and the answer too: under noise it may be luck."""
        meets = operator.ge if self._optimizer.maximize else operator.le
        measured = self._best and meets(self._best.values[0], target)
        return bool(measured and meets(self._optimizer.result().fun, target))

    def message(self) -> str:
        """Why the run ended."""
        waiting = f"waiting for another run or a person ({len(self._optimizer.pending)} pending)"
        return self._reason or self._optimizer.exhausted or waiting
