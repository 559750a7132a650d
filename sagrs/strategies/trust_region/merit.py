"""The merit function, which lets a search pass through infeasible points."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.engine.state import State
from sagrs.engine.step import Step
from sagrs.strategies.solvers import Solution
from sagrs.strategies.trust_region.joint import JointAcquisition

SAFETY = 2.0  # times the multiplier: any factor above 1 makes the penalty exact
DECAY = 0.5
FLOOR = 0.3  # of the objective's slope over the constraint's
SLIGHT = 0.1  # of a gain: a centre whose penalty is less counts as feasible


@dataclass
class Merit(State):
    """f + Σ μⱼ·max(gⱼ, 0), with each μⱼ above its constraint's multiplier (Nocedal and Wright,
    section 17.2). While no step can meet the constraints, it is the violation alone.
    """

    ranges: list[float] = field(default_factory=list)  # of f and each g, over the first results
    penalties: list[float] = field(default_factory=list)
    floors: list[float] = field(default_factory=list)  # of the penalties, in this descent
    restoring: bool = False

    def start(self, step: Step[Any], rows: Indices) -> None:
        observations = step.observations
        outputs = np.hstack([observations.objectives[rows], observations.constraints[rows]])
        # One huge value must not set the scale, and a constant needs one too.
        ranges = np.ptp(outputs, axis=0)
        usual = np.median(np.abs(outputs - np.median(outputs, axis=0)), axis=0)
        ranges = np.where(
            usual > 1e-9 * np.abs(outputs).min(axis=0), np.minimum(ranges, 1e3 * usual), ranges
        )
        ranges = np.where(ranges > 0, ranges, np.abs(outputs[0]) + (outputs[0] == 0))
        self.floors = []
        self.ranges, self.penalties = ranges.tolist(), (SAFETY * ranges[0] / ranges[1:]).tolist()

    def fits(self, step: Step[Any]) -> bool:
        """Whether it has been started, on as many constraints as the results now have."""
        return len(self.ranges) == 1 + len(step.observations.constraints.T)

    def update(
        self,
        step: Step[Any],
        centre: int,
        solution: Solution,
        radius: float,
        acquisition: JointAcquisition,
    ) -> bool:
        """Follow a step's multipliers, and return whether a measured constraint bound the step."""
        count = len(self.penalties)
        broken = (step.observations.constraints[centre] > 0).any()
        self.restoring = bool(broken and not solution.feasible)
        if not self.restoring:
            floors = np.maximum(DECAY * np.array(self.penalties), self.floors or 0)
            slopes = np.maximum(
                solution.slopes[1:][:count], 1e-3 * radius * np.array(self.ranges[1:])
            )
            needed = np.maximum(
                SAFETY * solution.multipliers[:count], FLOOR * solution.slopes[0] / slopes
            )
            self.penalties = np.maximum(acquisition.height * needed, floors).tolist()
        return self.restoring or bool(solution.multipliers[:count].any())

    def compare(self, step: Step[Any], centre: int, row: int) -> Array:
        """The merits of the centre and a new result, which may not go deeper into a violation."""
        rows = np.array([centre, row])
        before, after = self(step, rows)
        old, new = step.observations.constraints[rows].clip(0) @ self.penalties
        if not self.restoring and after < before and new > old > SLIGHT * (before - after):
            self.raise_penalties(step, row, centre)
        return self(step, rows)

    def raise_penalties(self, step: Step[Any], loser: int, winner: int) -> None:
        """Raise them for the rest of the descent, until the result with less violation wins.

        A penalty that is exact near the optimum may be too low where a constraint flattens out.
        """
        values = step.observations.values
        more, less = step.observations.constraints[[loser, winner]].clip(0)
        factor = (
            SAFETY * (values[winner] - values[loser]) / ((more - less) @ self.penalties + 1e-300)
        )
        raised = np.where(more > 0, np.clip(factor, 1, 1e6), 0) * self.penalties
        self.floors = np.maximum(raised, self.floors or 0).tolist()
        self.penalties = np.maximum(self.penalties, self.floors).tolist()

    def __call__(self, step: Step[Any], rows: Indices) -> Array:
        """Each result's merit, in the objective's units; infinite if it lacks an output."""
        values, excess = step.observations.values[rows], step.observations.constraints[rows].clip(0)
        if self.restoring:
            merits = (
                self.ranges[0] * np.linalg.norm(excess / self.ranges[1:], axis=1) + 1e-12 * values
            )
        else:
            merits = values + excess @ self.penalties
        return np.where(step.observations.stopped[rows], np.inf, np.fmin(merits, np.inf))
