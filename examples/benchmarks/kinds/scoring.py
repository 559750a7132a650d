"""How a run is scored, and how two optimisers' scores become a speed-up."""

import math
import time

import numpy as np

from sagrs.experiments.scores import STEPS

NEARLY = 0.98  # mean scores flatten towards the end, where the last 2% would be mostly luck


class Stop(BaseException):
    """Ends a run. It is no Exception, because optimisers catch those and go on."""


class Problem:
    """An objective that counts its calls and stops the optimiser when the budget is spent.

    A subclass defines `evaluate` and `score`.
    """

    target = -math.inf  # a loss below this also ends the run

    def __init__(self, seed, budget):
        self.seed, self.budget = seed, budget
        self.limit = budget  # lowered for a warm-up, without the optimiser's knowing
        self.losses, self.cpu_seconds = [], 0.0

    def evaluate(self, x):
        """What the optimiser is told about `x`, and the loss by which the run is scored."""
        raise NotImplementedError

    def score(self, loss):
        """The lowest loss so far, as a score from 0 to 1."""
        raise NotImplementedError

    def __call__(self, x):
        start = time.process_time()
        answer, loss = self.evaluate(x)
        self.cpu_seconds += time.process_time() - start
        self.losses.append(loss)
        if len(self.losses) >= self.limit or loss < self.target:
            raise Stop
        return answer

    def curve(self):
        """The score after each fiftieth of the budget. A run that ended early keeps its last."""
        spent = (math.ceil(step * self.budget / STEPS) for step in range(1, STEPS + 1))
        return [float(self.score(np.nanmin([np.inf, *self.losses[:count]]))) for count in spent]


def log_score(error, zero_at, one_at):
    """0 for an error of `zero_at` or more, 1 for `one_at` or less, and linear in its logarithm."""
    return math.log(zero_at / np.clip(error, one_at, zero_at), zero_at / one_at)


def speedup(ours, theirs):
    """Their evaluations over ours, until each curve nearly reaches the lower final score."""
    level = NEARLY * min(ours[-1], theirs[-1])
    return _steps_to(level, theirs) / _steps_to(level, ours) if level else None


def _steps_to(level, curve):
    scores = np.array([0, *curve])
    below = np.count_nonzero(scores < level) - 1
    return below + float(np.interp(level, scores[below : below + 2], [0, 1]))
