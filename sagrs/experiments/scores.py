"""The figures by which methods are compared."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sagrs.arrays import Array
from sagrs.experiments.cases import PRECISION
from sagrs.experiments.runs import Run

TARGETS = np.logspace(2, -8, 51)  # COCO's
STEPS = 50  # the budget is looked at in this many equal parts
LEVEL = 0.05  # of significance


def targets_reached(runs: Sequence[Run]) -> Array:
    """The mean share of the targets reached after each step of the budget."""
    steps = np.arange(1, STEPS + 1)
    errors = np.array([run.curve(np.ceil(steps * run.budget / STEPS)) for run in runs])
    return np.asarray((errors[..., None] <= TARGETS).mean(axis=(0, 2)))


def speedup(ours: Array, theirs: Array) -> float | None:
    """How many times sooner than the budget's end we reach their final share of the targets.

    Each argument is a share after every step. If we never reach theirs, the result is the part of
    the budget in which they reach ours, which is below 1. It is None if they reach no target.
    """
    if ours[-1] < theirs[-1]:
        return _part_needed(theirs, ours[-1])
    return 1 / _part_needed(ours, theirs[-1]) if theirs[-1] else None


def _part_needed(shares: Array, level: float) -> float:
    step = int(np.argmax(shares >= level))
    before = shares[step - 1] if step else 0.0
    return float(step + np.interp(level, [before, shares[step]], [0, 1])) / STEPS if level else 0.0


def losses(runs: Sequence[Run]) -> Array:
    """What runs are ranked by: the log of an error, less for a run that is solved sooner."""

    def loss(run: Run) -> float:
        if not run.is_error:
            return run.loss
        return math.log10(max(run.loss, PRECISION) * (run.solved_at or run.budget) / run.budget)

    return np.array([loss(run) for run in runs])


def quartiles_and_mean(runs: Sequence[Run]) -> dict[str, float]:
    """The quartiles and mean of the scores. A run that found nothing counts as the worst."""
    sign = -1 if runs[0].maximize else 1
    scores = np.array([sign * run.loss for run in runs])
    method: Any = "linear" if np.isfinite(scores).all() else "nearest"
    low, median, high = np.percentile(scores, [25, 50, 75], method=method).tolist()
    return {"median": median, "q1": low, "q3": high, "mean": float(scores.mean())}


@dataclass(frozen=True)
class PairedTest:
    """The comparison of one method with another, on the same problems and seeds."""

    wins: int
    ties: int
    losses: int
    p: float  # with Holm's correction
    ahead: bool  # whether its wins outweigh its losses

    @property
    def verdict(self) -> str:
        return "unclear" if self.p >= LEVEL else "better" if self.ahead else "worse"

    @property
    def tally(self) -> str:
        return f"{self.wins}–{self.ties}–{self.losses}"

    def reversed(self) -> "PairedTest":
        return PairedTest(self.losses, self.ties, self.wins, self.p, not self.ahead)


def paired_tests(pairs: Sequence[tuple[Array, Array]]) -> list[PairedTest]:
    """Wilcoxon's signed-rank test on each pair of losses, with Holm's correction."""
    from scipy.stats import rankdata, wilcoxon  # slow to import, and workers never need it

    # Halved, so that the difference from an infinite loss does not overflow.
    leads = [np.nan_to_num(theirs) / 2 - np.nan_to_num(ours) / 2 for ours, theirs in pairs]
    signed_ranks = [np.sign(lead[lead != 0]) * rankdata(abs(lead[lead != 0])) for lead in leads]
    p = np.array([wilcoxon(ranks).pvalue if len(ranks) else 1.0 for ranks in signed_ranks])
    order = p.argsort()
    p[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
    signs = [np.sign(lead).tolist() for lead in leads]
    return [
        PairedTest(
            own.count(1), own.count(0), own.count(-1), corrected, ahead=bool(ranks.sum() > 0)
        )
        for own, ranks, corrected in zip(signs, signed_ranks, p.tolist(), strict=True)
    ]


def fewest_pairs(comparisons: int) -> int:
    """The pairs of runs that a verdict needs. Winning all n has p = comparisons × 2 / 2**n."""
    return math.floor(math.log2(2 * comparisons / LEVEL)) + 1 if comparisons else 0
