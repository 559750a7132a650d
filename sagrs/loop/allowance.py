"""The limits on a search's time and cost: whether one is reached, and what is left of each."""

import math
import time
from dataclasses import replace

import numpy as np

from sagrs.arrays import Array
from sagrs.errors import InputError
from sagrs.results.observations import Observations, Spending
from sagrs.results.outputs import is_finite
from sagrs.results.trial import Trial
from sagrs.study.record import Record

# Roughly the seconds that choosing a trial takes. Below them, no setting is quicker than another.
OVERHEAD = 0.05
ROUNDING = 1e-9  # of a sum of costs


def require_seconds(**limits: object) -> None:
    """Refuse a time limit that is neither None nor a positive number."""
    for name, seconds in limits.items():
        if seconds is not None and not (is_finite(seconds) and seconds > 0):
            raise InputError(f"{name} must be a number of seconds above 0, not {seconds!r}")


class Allowance:
    """The seconds that one optimiser may take from its first ask, and its study's `max_cost`."""

    def __init__(self, max_time: float | None) -> None:
        require_seconds(max_time=max_time)
        self._max_time = max_time or math.inf
        self._began: float | None = None

    def _seconds_left(self) -> float:
        now = time.monotonic()
        if self._began is None:
            self._began = now
        return self._max_time - (now - self._began)

    def _left(self, record: Record) -> dict[str, float]:
        """What is left of each limit in force, by its name in a message."""
        roles, left = record.outputs, {}
        if self._max_time < math.inf:
            left[f"the time limit of {self._max_time:g} s"] = self._seconds_left()
        if roles.max_cost:
            left[f"the limit of {roles.max_cost:g} {roles.cost}"] = roles.max_cost - record.spent
        return left

    def reached(self, record: Record) -> str | None:
        """Which limit is reached, in words, if any is."""
        return next(
            (f"{n} is reached" for n, left in self._left(record).items() if left <= 0), None
        )

    def too_little(self, record: Record) -> str:
        """Why a search ends before a limit is reached."""
        return f"too little is left of {' or '.join(self._left(record))} for another trial"

    def affordable(self, record: Record, trials: list[Trial]) -> list[Trial]:
        """The new trials that fit in what is left, if the cost is one of their variables."""
        roles = record.outputs
        if not roles.max_cost or roles.cost not in record.space.columns:
            return trials

        def cost(trial: Trial) -> float:
            return roles.cost_of(record.operands(trial), None, failed=False) or 0.0

        left = roles.max_cost * (1 + ROUNDING) - record.spent
        left -= sum(map(cost, record.pending.values()))
        kept: list[Trial] = []
        for trial in trials:
            if cost(trial) <= left:
                left -= cost(trial)
                kept.append(replace(trial, number=record.last + 1 + len(kept)))
        return kept

    def timed(self, record: Record, trial: Trial) -> Trial:
        """Under a time limit, a result that states no seconds has taken those since its ask."""
        asked = record.pending.get(trial.number)
        if self._max_time < math.inf and asked and trial.finished and trial.seconds is None:
            return replace(trial, seconds=trial.time - asked.time)
        return trial

    def limiting(self, observations: Observations, record: Record, room: float) -> Observations:
        """The observations with each limit that may be reached within `room` more trials."""
        limits, trials = [], record.matrix.trials
        if self._max_time < math.inf:
            seconds = np.array([trial.seconds for trial in trials], dtype=float)
            if (seconds > OVERHEAD).any():
                costs = _informative(seconds + OVERHEAD, observations)
                limits.append(Spending(costs, self._max_time, self._seconds_left(), shared=False))
        if total := record.outputs.max_cost:
            costs = _informative(np.array([t.cost for t in trials], dtype=float), observations)
            limits.append(Spending(costs, total, total - record.spent))
        binding = [s for s in limits if room * np.fmax.reduce(s.costs, initial=math.nan) > s.left]
        return replace(observations, spending=binding) if binding else observations


def _informative(costs: Array, observations: Observations) -> Array:
    """The costs but those of cheap failures, which would make a bargain of a failing region."""
    usual = costs[np.isfinite(observations.values + costs)]
    is_cheap = costs < (np.median(usual) if len(usual) else math.inf)
    return np.where(observations.failed & is_cheap, math.nan, costs)
