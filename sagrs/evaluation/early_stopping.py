"""When a trial is not worth continuing: asynchronous successive halving (Li et al., 2020).

A trial is compared with the earlier ones at a few steps, the rungs, and goes on only if it is among
the best. Three things protect a slow starter. A curve goes on while its own trend would make it end
best; some trials skip rungs, or all of them; and the more that early ranks have disagreed with
final ones, the larger the share that goes on.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from sagrs.arrays import Array
from sagrs.trial import Trial

FIRST_RUNG = 1 / 16  # of the longest finished curve; each later rung is twice the one before
SLOPES = 3  # steps that show whether a curve is slowing; only short curves have an earlier rung
LEAST_SHARE = 0.1  # that goes on at a rung, when early ranks have predicted final ones
PRIOR_PAIRS = 2  # pairs that are taken to have agreed, before any is seen
AUDIT_EVERY = 4  # every 4th trial skips one rung, every 16th two, and so on
FULL_EVERY = 20  # these trials skip every rung
RECENT = 200  # finished trials whose ranks are compared


@dataclass(frozen=True)
class Cutoffs:
    """The rule for one trial, as plain data. With no rungs, it never stops."""

    rungs: tuple[tuple[int, float], ...] = ()  # a step, and the worst value that goes on from it
    length: int = 0  # from this step on, a trial may as well finish
    best: float = -math.inf  # the best final value

    def stop(self, curve: Sequence[float], sign: float = 1) -> bool:
        """Whether a trial with this curve so far should end. `sign` is -1 if higher is better."""
        reached = [(step, worst) for step, worst in self.rungs if step <= len(curve)]
        if not reached or len(curve) >= self.length:
            return False
        step, worst = reached[-1]
        return sign * curve[step - 1] > worst and not self._may_win(curve, sign)

    def _may_win(self, curve: Sequence[float], sign: float) -> bool:
        """Whether it would end best, if its gains went on shrinking by the same factor."""
        if len(curve) < SLOPES:
            return False
        span = (len(curve) - 1) // 2
        first, halfway, now = (sign * curve[-1 - n * span] for n in (2, 1, 0))
        earlier, gain = first - halfway, halfway - now
        if not gain > 0:
            return False
        spans = (self.length - len(curve)) / span  # still to come
        if gain < earlier:  # a geometric series, as in Aitken's extrapolation
            factor = gain / earlier
            spans = factor * (1 - factor**spans) / (1 - factor)
        return now - gain * spans < self.best


class Curves:
    """The curves of a study's trials, which give each new trial its `Cutoffs`."""

    def __init__(self, sign: float, trials: Iterable[Trial]) -> None:
        self._sign = sign
        self._finished: list[Array] = []
        self._values: list[float] = []  # of the finished, which need not be their curves' ends
        self._stopped: list[Array] = []
        for trial in trials:
            self.add(trial)

    def add(self, trial: Trial) -> None:
        """Keep a trial's curve, unless it is infeasible: no feasible trial may be as good."""
        if trial.curve and trial.feasible and trial.value is not None:
            self._finished.append(self._sign * np.array(trial.curve))
            self._values.append(self._sign * trial.value)
        elif trial.curve and trial.state == "stopped":
            self._stopped.append(self._sign * np.array(trial.curve))

    def cutoffs_for(self, trial: Trial) -> Cutoffs:
        return cutoffs(self._finished, self._values, self._stopped, trial.number)


def cutoffs(
    finished: Sequence[Array], results: Sequence[float], stopped: Sequence[Array], number: int
) -> Cutoffs:
    """The rule for the trial with this number, from the earlier curves. Lower is better.

    `results` are the finished trials' values. Curves that do not predict them stop nothing.
    """
    if not finished or not number % FULL_EVERY:
        return Cutoffs()
    lengths = {len(curve) for curve in finished}
    length = max(lengths)
    first = max(round(length * FIRST_RUNG), min(SLOPES, length // 5), 1)
    steps = [first * 2**k for k in range(length.bit_length()) if first * 2**k <= length / 2]
    # A trial that reaches a step at which another one ended may be ending too.
    steps = [step for step in steps[_powers(number, AUDIT_EVERY) :] if step not in lengths]
    rungs = tuple((step, _worst(finished, results, stopped, step)) for step in steps)
    return Cutoffs(rungs, length, float(min(curve[-1] for curve in finished)))


def _worst(
    finished: Sequence[Array], results: Sequence[float], stopped: Sequence[Array], step: int
) -> float:
    """The worst value that goes on from a step."""
    ends = zip(finished, results, strict=True)
    pairs = np.array([(curve[step - 1], result) for curve, result in ends if len(curve) > step])
    pairs = pairs[np.isfinite(pairs).all(axis=1)]
    if not len(pairs):
        return math.inf
    share = LEAST_SHARE + (1 - LEAST_SHARE) * 2 * _disagreement(*pairs[-RECENT:].T)
    if share >= 1:
        return math.inf
    values = np.array([curve[step - 1] for curve in [*finished, *stopped] if len(curve) >= step])
    winner = pairs[pairs[:, 1].argmin(), 0]  # what the trial that ended best had at this step
    return float(max(np.quantile(values[np.isfinite(values)], share), winner))


def _disagreement(early: Array, final: Array) -> float:
    """The share of pairs that changed places by the end, each weighted by its final gap.

    It is 0 when early ranks are the final ones, and 1/2 when they say nothing.
    """
    gaps = np.subtract.outer(final, final).clip(0)
    if not gaps.any():
        return 0.0
    behind = (1 - np.sign(np.subtract.outer(early, early))) / 2
    count = np.count_nonzero(gaps)
    return float((gaps * behind).sum() / gaps.sum() * count / (count + PRIOR_PAIRS))


def _powers(number: int, base: int) -> int:
    """How many times the base divides the number."""
    return 0 if number % base else 1 + _powers(number // base, base)
