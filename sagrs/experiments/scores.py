"""The statistics by which methods are compared: speed-ups, ranks, and tests on pairs of runs."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sagrs.arrays import Array
from sagrs.experiments.cases import PRECISION
from sagrs.experiments.runs import Run, by_method

NEARLY = 0.98  # mean scores flatten towards the end, where the last 2% would be mostly luck
LEVEL = 0.05  # of significance; an interval leaves out as much
RESAMPLES = 1999


def targets_reached(runs: Sequence[Run]) -> Array:
    """The mean share of the targets reached after each step of the budget."""
    return np.asarray(_shares(runs).mean(axis=0))


def _shares(runs: Sequence[Run]) -> Array:
    return np.array([run.share(run.steps) for run in runs])


def speedup(ours: Array, theirs: Array, budget: float = math.inf) -> float:
    """Their evaluations over ours, to reach 98% of the lower of the two final scores.

    The scores are those after each step of the budget. No level takes less than one evaluation, and
    if only one side scores at all, the other needs the whole budget for what takes it one.
    """
    level = NEARLY * min(ours[-1], theirs[-1])
    if not level:
        return float(budget ** np.sign(ours[-1] - theirs[-1]))
    one_evaluation = len(ours) / budget
    ours_need, they_need = (max(_steps_to(level, s), one_evaluation) for s in (ours, theirs))
    return they_need / ours_need


def _steps_to(level: float, scores: Array) -> float:
    step = int(np.argmax(scores >= level))
    before = scores[step - 1] if step else 0.0
    return step + float((level - before) / (scores[step] - before))


@dataclass(frozen=True)
class Speedup:
    """A speed-up, with the values that it takes when the pairs of runs are drawn again."""

    ratio: float
    resampled: Array = field(repr=False)  # empty for a single pair

    @classmethod
    def of(cls, ours: Sequence[Run], theirs: Sequence[Run]) -> "Speedup":
        """The speed-up of our runs over a peer's, on the same problems and seeds."""
        our_shares, their_shares = _shares(ours), _shares(theirs)
        budget, count = max(run.budget for run in ours), len(ours)

        def ratio(rows: Any) -> float:
            return speedup(our_shares[rows].mean(axis=0), their_shares[rows].mean(axis=0), budget)

        rng = np.random.default_rng(0)
        resampled = [ratio(rng.choice(count, count)) for _ in range(RESAMPLES if count > 1 else 0)]
        return cls(ratio(slice(None)), np.array(resampled))

    @classmethod
    def mean(cls, speedups: Sequence["Speedup"]) -> "Speedup":
        """The geometric mean of speed-ups on different problems."""
        ratio = float(np.exp(np.log([each.ratio for each in speedups]).mean()))
        if not all(len(each.resampled) for each in speedups):
            return cls(ratio, np.empty(0))
        rng = np.random.default_rng(0)  # the groups drew the same rows, but are independent
        logs = np.log([rng.permutation(each.resampled) for each in speedups])
        return cls(ratio, np.exp(logs.mean(axis=0)))

    @property
    def interval(self) -> tuple[float, float] | None:
        """The 95% percentile interval."""
        if not len(self.resampled):
            return None
        low, high = np.quantile(self.resampled, [LEVEL / 2, 1 - LEVEL / 2]).tolist()
        return low, high


def losses(runs: Sequence[Run]) -> Array:
    """What runs are ranked by. Of two that are solved, the sooner has the lower loss."""

    def loss(run: Run) -> float:
        spent = (run.solved_at or run.budget) / run.budget
        if run.own_targets and not run.curve_is_noisy and run.score is not None:
            return -float(run.share(run.score)) / spent
        return math.log10(max(run.loss, PRECISION) * spent) if run.is_error else run.loss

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
        if not self.wins and not self.losses:
            return "tie"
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
        PairedTest(own.count(1), own.count(0), own.count(-1), corrected, bool(ranks.sum() > 0))
        for own, ranks, corrected in zip(signs, signed_ranks, p.tolist(), strict=True)
    ]


def all_tests(runs: Sequence[Run]) -> dict[tuple[str, str], PairedTest]:
    """The test between each two methods on these runs, both ways round."""
    loss = {name: losses(own) for name, own in by_method(runs).items()}
    pairs = list(itertools.combinations(loss, 2))
    found = dict(zip(pairs, paired_tests([(loss[a], loss[b]) for a, b in pairs]), strict=True))
    return found | {(b, a): test.reversed() for (a, b), test in found.items()}


def mean_ranks(runs: Sequence[Run]) -> dict[str, float]:
    """Each method's mean rank on the same problem and seed. Those that tie share their ranks."""
    from scipy.stats import rankdata

    groups = by_method(runs)
    ranks = rankdata([losses(own) for own in groups.values()], axis=0)
    return dict(zip(groups, ranks.mean(axis=1).tolist(), strict=True))


def min_pairs(comparisons: int) -> int:
    """The pairs of runs that a verdict needs. Winning all n has p = comparisons × 2 / 2**n."""
    return math.floor(math.log2(2 * comparisons / LEVEL)) + 1 if comparisons else 0
