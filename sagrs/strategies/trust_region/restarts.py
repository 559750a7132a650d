"""Multistart on a model: the optima that a search has reached, and where to look next.

The schedule's archive and global search could do this job, but the joint model names a better start
in one trial than they do in many: under constraints they need 1.6 times the evaluations.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from sagrs.arrays import Array, Indices
from sagrs.engine.state import State
from sagrs.engine.step import Step
from sagrs.strategies.trust_region.box import Box
from sagrs.strategies.trust_region.joint import JointAcquisition
from sagrs.strategies.trust_region.merit import Merit

MAX_FRUITLESS = 4
SAME, NEW = 0.03, 0.05  # of each range: an optimum is a known one; a start is not
STARTS = 6  # of the solver
SAMPLES, LIKELY = 30, 5


@dataclass
class Restarts(State):
    """The descents that have ended."""

    optima: list[int] = field(default_factory=list)
    fruitless: float = 0  # restarts in a row that found nothing better

    @property
    def spent(self) -> bool:
        return self.fruitless > MAX_FRUITLESS

    def add(self, step: Step[Any], optimum: int, tolerance: float) -> int:
        """Record where a descent ended, and return the best row of all."""
        values, best = step.observations.values, step.better(optimum, self._rows)
        tied = (np.abs(values[self._rows] - values[optimum]) < tolerance).any()
        self.fruitless = 0 if best == optimum and not tied else self.fruitless + 1
        self.optima.append(optimum)
        return best

    def has_reached(self, box: Box, row: int, merit: Merit) -> bool:
        """Whether a result lies beside a feasible optimum that is no worse."""
        step = box.step
        genomes, rows = step.observations.genomes, step.observations.feasible(self._rows)
        beside = rows[box.distances(genomes[rows], genomes[row]) < SAME]
        return bool(len(beside) and merit(step, beside).min() <= merit(step, np.array([row]))[0])

    @property
    def _rows(self) -> Indices:
        return np.array(self.optima, dtype=np.intp)


def next_start(box: Box, acquisition: JointAcquisition, merit: Merit, known: Array) -> Array:
    """The model's best optimum that is new, or else a likely point far from all that is known."""
    space = box.step.space
    samples = box.decode(box.step.rng.random((SAMPLES, len(box.free))))
    solved = [box.solve(acquisition, start, merit) for start in samples[:STARTS]]
    points = np.array([point for point, _ in solved])
    sound = space.allows(points) & [solution is None or solution.feasible for _, solution in solved]
    points = points[sound & (box.distances(points[:, None], known).min(axis=1) > NEW)]
    if len(points):
        return np.take(points, [acquisition.scores(points).argmin()], axis=0)
    samples = space.repair(samples) if space.rules else samples
    likely = samples[acquisition.violations(samples).argsort(kind="stable")[:LIKELY]]
    return likely[[cdist(likely, known).min(axis=1).argmax()]]
