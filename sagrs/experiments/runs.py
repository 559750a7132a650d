"""What a run achieved: its score so far, and the targets that it reached."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sagrs.arrays import Array
from sagrs.experiments.cases import PRECISION
from sagrs.results.hypervolume import hypervolumes

COCO_TARGETS = np.logspace(2, -8, 51)  # errors
POOLED_TARGETS = 51  # for a problem with neither targets nor a known optimum
STEPS = 50  # the budget is looked at in this many equal parts


@dataclass(frozen=True)
class Run:
    """What one method achieved on one problem with one seed."""

    problem: str  # the name under which it is shown
    objective: str  # with its options, such as an instance
    dim: int
    method: str
    is_peer: bool
    seed: int
    budget: int
    measure: str  # "error", "true error", "offline error"; else "value" or "hypervolume"
    maximize: bool  # whether a higher score is better
    score: float | None  # None if nothing was feasible
    changes: list[tuple[int, float]]  # the score so far, at each evaluation that changed it
    evaluations: int
    cpu_seconds: float  # the method's own, without the objective's
    failures: int = 0
    fallbacks: int = 0  # points that were chosen without the surrogate, because it failed
    # With several objectives: the number of each evaluation that joined the front, and its losses.
    archive: list[list[float]] = field(default_factory=list)
    accepted_shares: list[float] = field(default_factory=list)  # of the paper's presets
    group: str = ""  # the problems of a group get one speed-up; "" stands for the dimension
    own_targets: Sequence[float] = ()  # the problem's, with the hardest last
    pooled_targets: Sequence[float] = ()  # else those that all of the problem's runs give it
    curve_is_noisy: bool = False  # `changes` holds mere readings, which reach no target

    @property
    def is_error(self) -> bool:
        """Whether the score is a distance from a known optimum, and so goes on a log scale."""
        return self.measure.endswith("error")

    @property
    def loss(self) -> float:
        """The score, turned so that lower is better."""
        if self.score is None:
            return math.inf
        return -self.score if self.maximize else self.score

    @property
    def group_name(self) -> str:
        return self.group or f"{self.dim}-d"

    @property
    def targets(self) -> Array:
        """The scores that the run should reach, with the hardest last. There may be none."""
        if self.curve_is_noisy or self.measure == "offline error":
            return np.empty(0)
        if self.is_error and not self.own_targets:
            return COCO_TARGETS
        return np.array(self.own_targets or self.pooled_targets)

    def share(self, scores: ArrayLike) -> Array:
        """The share of the targets that each of these scores reaches."""
        sign = -1 if self.maximize else 1
        losses = sign * np.asarray(scores)[..., None]
        return np.asarray(((losses <= sign * self.targets) & (losses < math.inf)).mean(axis=-1))

    @property
    def solved_at(self) -> int | None:
        """The evaluation that reached the last of COCO's targets, or of the problem's own."""
        if self.measure not in ("error", "value") or self.curve_is_noisy or not self.changes:
            return None
        evaluations, scores = zip(*self.changes, strict=True)
        if self.own_targets:
            solved = self.share(scores) == 1
        else:
            solved = np.less_equal(scores, PRECISION) & self.is_error
        return evaluations[solved.argmax()] if solved.any() else None

    @property
    def steps(self) -> Array:
        """The score after each step of the budget."""
        return self.curve(np.ceil(np.arange(1, STEPS + 1) * self.budget / STEPS))

    def curve(self, evaluations: ArrayLike) -> Array:
        """The score after each of these numbers of evaluations; infinitely bad before the first."""
        when, scores = np.array([(0, -math.inf if self.maximize else math.inf), *self.changes]).T
        return np.asarray(scores[when.searchsorted(np.asarray(evaluations), "right") - 1])


def with_hypervolumes(runs: list[Run], extremes: Any = None) -> list[Run]:
    """The runs of one problem; with several objectives, each with its hypervolume so far.

    The scale runs between the `extremes`, an ideal and a nadir point; or else those of the runs.
    """
    archives = [np.array(run.archive) for run in runs if run.archive]
    if not archives:
        return runs
    if extremes is None:
        from moocore import filter_dominated

        fronts = [filter_dominated(archive[:, 1:]) for archive in archives]
        joint = filter_dominated(np.vstack(fronts))
        # The joint front's own box could leave every run of a weak method at 0.
        usual = np.median([front.max(axis=0) for front in fronts], axis=0)
        extremes = joint.min(axis=0), np.maximum(joint.max(axis=0), usual)
    ideal, nadir = np.array(extremes, float)

    def scored(run: Run) -> Run:
        archive = np.array(run.archive)
        rows, volumes = hypervolumes(archive[:, 1:], ideal, nadir)
        changes = list(zip(archive[rows, 0].astype(int).tolist(), volumes.tolist(), strict=True))
        return replace(run, score=changes[-1][1], changes=changes)

    return [scored(run) if run.archive else run for run in runs]


def with_pooled_targets(runs: list[Run]) -> list[Run]:
    """The runs of one problem. If it has no targets, they are quantiles of the scores that occur.

    Quantiles need no scale, so that one huge first value does not make every later one look good.
    """
    scores = np.ravel([run.steps for run in runs])
    if runs[0].is_error or runs[0].own_targets or not np.isfinite(scores).any():
        return runs
    levels = np.linspace(0, 1, POOLED_TARGETS)
    targets = np.quantile(np.unique(scores[np.isfinite(scores)]), levels, method="nearest").tolist()
    targets.sort(reverse=not runs[0].maximize)
    return [replace(run, pooled_targets=targets) for run in runs]


def grouped(runs: Iterable[Run], key: Callable[[Run], str]) -> dict[str, list[Run]]:
    groups: dict[str, list[Run]] = {}
    for run in runs:
        groups.setdefault(key(run), []).append(run)
    return groups


def by_method(runs: Iterable[Run]) -> dict[str, list[Run]]:
    return grouped(runs, lambda run: run.method)
