"""When a trial is not worth continuing: asynchronous successive halving (Li et al., 2020).

A trial is compared with the earlier ones at a few steps, the rungs, and goes on only if it is among
the best. Three things protect a slow starter. A curve goes on while its own trend would make it end
best; some trials skip rungs, or all of them; and the more that early ranks have disagreed with
final ones, the larger the share that goes on.

With several objectives, the curve is of the first. Each trial of the front sets a rule of its own,
from the trials that are at least as good in the other objectives. That rule stops only trials that
cannot beat it in any of those, and so would have to beat it in the first to join the front.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from sagrs.arrays import Array, Indices, Mask
from sagrs.results.outputs import Outputs
from sagrs.results.trial import CHECK, Trial

FIRST_RUNG = 1 / 16  # of the longest finished curve; each later rung is twice the one before
SLOPES = 3  # steps that show whether a curve is slowing; only short curves have an earlier rung
MIN_SHARE = 0.1  # that goes on at a rung, when early ranks have predicted final ones
PRIOR_PAIRS = 2  # pairs that are taken to have agreed, before any is seen
AUDIT_EVERY = 4  # every 4th trial skips one rung, every 16th two, and so on
FULL_EVERY = 20  # these trials skip every rung
RECENT = 200  # finished trials whose ranks are compared


@dataclass(frozen=True)
class Cutoffs:
    """The rule for one trial, as plain data. With no rungs, it never stops."""

    rungs: dict[int, float]  # by step: the worst value that goes on from it
    length: int  # from this step on, a trial may as well finish
    best: float  # the best final value
    others: Array  # a trial that may beat any of these other objectives goes on

    def stop(
        self,
        curve: Sequence[float],
        sign: float = 1,
        others: Sequence[tuple[Sequence[float], float]] = (),
    ) -> bool:
        """Whether a trial with this curve so far should end. `sign` is -1 if higher is better.

        `others` has the values so far and the sign of each other objective.
        """
        step = max((step for step in self.rungs if step <= len(curve)), default=0)
        if not step or len(curve) >= self.length:
            return False
        ends = (self._best_case(*other, len(curve)) for other in others)
        if not all(end >= bar for end, bar in zip(ends, self.others, strict=True)):
            return False
        return sign * curve[step - 1] > self.rungs[step] and not self._may_win(curve, sign)

    def _best_case(self, values: Sequence[float], sign: float, steps: int) -> float:
        """Where another objective would end, if it went on gaining as fast as of late."""
        if not values or steps < SLOPES:
            return -math.inf
        span = len(values) // 2
        gain = max(sign * (values[-1 - span] - values[-1]), 0) / (span or 1)
        return sign * values[-1] - gain * len(values) * (self.length / steps - 1)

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
    """The curves of a study's trials, which give each new trial its `Cutoffs`. Lower is better."""

    def __init__(self, roles: Outputs, trials: Iterable[Trial]) -> None:
        self._roles = roles
        self._finished: list[Array] = []
        self._values: list[Array] = []  # of the finished, which need not be their curves' ends
        self._stopped: list[Array] = []
        for trial in trials:
            self.add(trial)

    def add(self, trial: Trial) -> None:
        """Keep a trial's curve, unless it is infeasible: no feasible trial may be as good."""
        if trial.curve and trial.feasible and not np.isnan(trial.values).any():
            self._finished.append(self._roles.losses(trial.curve))
            self._values.append(self._roles.signs * trial.values)
        elif trial.curve and trial.state == "stopped":
            self._stopped.append(self._roles.losses(trial.curve))

    def cutoffs_for(self, trial: Trial) -> tuple[Cutoffs, ...]:
        """The rules for a trial: one for each trial of the front, or none if it must finish."""
        if self._roles.targets:  # a curve may pass one on its way, so its early rank says little
            return ()
        if not self._finished or not trial.number % FULL_EVERY or trial.origin == CHECK:
            return ()
        values = np.array(self._values)
        length = max(map(len, self._finished))
        front = values[_front(values), 1:]
        contests = [(values[:, 1:] <= others).all(axis=1) for others in front]
        steps = self._steps(length, trial.number)
        bars = {step: self._worst_to_go_on(step, values[:, 0], contests) for step in steps}
        ends = np.array([curve[-1] for curve in self._finished])
        return tuple(
            Cutoffs({step: bars[step][i] for step in steps}, length, ends[rivals].min(), front[i])
            for i, rivals in enumerate(contests)
        )

    def _steps(self, length: int, number: int) -> list[int]:
        """The rungs of the trial with this number."""
        first = max(round(length * FIRST_RUNG), min(SLOPES, length // 5), 1)
        steps = [first * 2**k for k in range(length.bit_length()) if first * 2**k <= length / 2]
        # A trial that reaches a step at which another one ended may be ending too.
        lengths = set(map(len, self._finished))
        return [step for step in steps[_powers(number, AUDIT_EVERY) :] if step not in lengths]

    def _worst_to_go_on(self, step: int, results: Array, contests: list[Mask]) -> list[float]:
        """The worst value that goes on from a step, against each group of the finished trials."""
        finished, stopped = (
            np.array([curve[step - 1] if len(curve) >= step else math.nan for curve in curves])
            for curves in (self._finished, self._stopped)
        )
        known = np.flatnonzero(np.isfinite(finished))[-RECENT:]
        share = MIN_SHARE + (1 - MIN_SHARE) * 2 * _disagreement(finished[known], results[known])
        # A stopped trial's other objectives are not known, and so neither is whose rival it is.
        stopped = stopped[np.isfinite(stopped) & (len(self._roles.signs) == 1)]

        def worst(rivals: Mask) -> float:
            if share >= 1 or not rivals.any():  # curves that do not predict results stop nothing
                return math.inf
            winner = finished[rivals][results[rivals].argmin()]  # what the best one had here
            return float(max(np.quantile([*finished[rivals], *stopped], share), winner))

        return [worst(rivals & np.isfinite(finished)) for rivals in contests]


def _front(values: Array) -> Indices:
    """The rows that no other dominates. Of equal rows, that is the first."""
    if values.shape[1] == 1:
        return np.array([values.argmin()])
    import moocore

    return np.flatnonzero(moocore.is_nondominated(values))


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
