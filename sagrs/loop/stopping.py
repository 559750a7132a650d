"""When a run ends, and what it says on the way."""

import inspect
import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from sagrs.errors import EvaluationError, InputError
from sagrs.loop.optimizer import Optimizer, require_count
from sagrs.trial import Setting, Trial

logger = logging.getLogger(__name__)

GIVE_UP = 15  # failures before any success; where half of a space works, 1 run in 30,000 has them
WARNED_FAILURES = 3  # later ones are logged as information


@dataclass(frozen=True)
class Progress:
    """What a callback is given after each evaluation."""

    trial: Trial  # the one that has just ended
    x: Setting  # the best so far, as measured; None until one is feasible
    fun: float
    nfev: int
    budget: int


@dataclass(frozen=True)
class Limits:
    """What ends a run, besides the optimiser's budget."""

    target: float | None = None
    stall: int | None = None
    max_time: float | None = None
    trial_timeout: float | None = None
    give_up: int = GIVE_UP
    callback: Callable[[Progress], Any] | None = None

    def __post_init__(self) -> None:
        require_count(stall=self.stall, give_up=self.give_up)
        self._require("a number of seconds above 0", 0, "max_time", "trial_timeout")
        self._require("a number", -math.inf, "target")
        if self.callback is not None and not _takes_one_argument(self.callback):
            raise InputError(f"callback must be a function of one Progress, not {self.callback!r}")

    def _require(self, demand: str, above: float, *names: str) -> None:
        for name in names:
            value = getattr(self, name)
            if value is not None and not (
                isinstance(value, Real) and above < float(value) < math.inf
            ):
                raise InputError(f"{name} must be {demand}, not {value!r}")


def _takes_one_argument(function: Any) -> bool:
    try:
        with suppress(ValueError):  # a built-in, such as print, may have no signature
            inspect.signature(function, follow_wrapped=False).bind(None)
    except TypeError:
        return False
    return True


class Stopping:
    """Follows one run, and knows when to start no more trials."""

    def __init__(self, optimizer: Optimizer, limits: Limits) -> None:
        self.optimizer, self.limits = optimizer, limits
        self._deadline = time.monotonic() + (limits.max_time or math.inf)
        self._failures: list[Trial] = []
        self._reason: str | None = None
        earlier = [trial for trial in optimizer.trials if trial.finished]
        self.succeeded = False  # in this run: what worked before a resume may be broken now
        best = self._best = optimizer.best
        self._stalled = (
            sum(t.number > best.number and t.origin != "imported" for t in earlier) if best else 0
        )

    def see(self, trial: Trial) -> None:
        if trial.error is None:
            self.succeeded = True
        else:
            self._failures.append(trial)
            level = logging.WARNING if len(self._failures) <= WARNED_FAILURES else logging.INFO
            logger.log(level, "Trial %d failed: %s", trial.number, trial.error.partition("\n")[0])
        before, self._best = self._best, self.optimizer.best
        self._stalled = self._stalled + 1 if before and before is self._best else 0
        if self._callback_stops(trial):
            self._reason = self._reason or "the callback stopped the run"

    def _callback_stops(self, trial: Trial) -> bool:
        if self.limits.callback is None:
            return False
        x, fun = (self._best.x, self._best_value) if self._best else (None, math.nan)
        try:
            answer = self.limits.callback(
                Progress(trial, x, fun, self.optimizer.nfev, self.optimizer.budget or 0)
            )
        except StopIteration:  # scipy's way
            return True
        return answer is True or answer is np.True_

    @property
    def _best_value(self) -> float:
        return math.nan if self._best is None or self._best.value is None else self._best.value

    def due(self) -> bool:
        self._reason = self._reason or self._limit_reached()
        return self._hopeless or self._reason is not None

    @property
    def _hopeless(self) -> bool:
        return not self.succeeded and len(self._failures) >= self.limits.give_up

    def _limit_reached(self) -> str | None:
        limits, sign = self.limits, -1 if self.optimizer.maximize else 1
        if limits.target is not None and sign * self._best_value <= sign * limits.target:
            return f"the target of {limits.target:g} is reached"
        if limits.stall is not None and self._stalled >= limits.stall:
            return f"stalled: no improvement in {limits.stall} evaluations"
        if time.monotonic() >= self._deadline:
            return f"the time limit of {limits.max_time:g} s is reached"
        return None

    def message(self) -> str:
        """Why the run ended. If nothing succeeded, that is an error."""
        results = [trial for trial in self.optimizer.trials if trial.finished]
        if results and all(trial.state == "failed" for trial in results):
            raise self._nothing_succeeded(results)
        if self._hopeless:
            raise self._nothing_succeeded(self._failures)
        if reason := self._reason or self.optimizer.exhausted:
            return reason
        return f"waiting for another run or a person ({len(self.optimizer.pending)} pending)"

    def _nothing_succeeded(self, failures: list[Trial]) -> EvaluationError:
        first, study = failures[0], self.optimizer.path
        advice = (
            f"\n{study.name} keeps these as results, and does not try them again. "
            "If they came from a mistake, retract them or name a new study."
            if study
            else ""
        )
        return EvaluationError(
            f"none of {len(failures)} evaluations succeeded. The first, trial {first.number} "
            f"at {self.optimizer.space.format(first.x)}: {first.error}{advice}"
        )
