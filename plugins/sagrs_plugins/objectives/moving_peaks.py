"""Branke's Moving Peaks, a landscape that changes as it is searched."""

import random
from typing import NoReturn

import numpy as np
from deap.benchmarks import movingpeaks

from sagrs import Array, InputError


class MovingPeaks:
    """Ten cones that drift, grow and shrink (DEAP's scenario 2). It is maximised.

    Options:
        period: how many evaluations pass between moves.
    """

    maximize = True
    changing = True

    def __init__(self, dim: int = 2, period: int = 100, seed: int | None = None) -> None:
        if min(dim, period) < 1:
            raise InputError(f"dim and period must be at least 1, not {dim} and {period}")
        scenario = movingpeaks.SCENARIO_2 | {"period": period}
        self.space = [(scenario["min_coord"], scenario["max_coord"])] * dim
        self._peaks = movingpeaks.MovingPeaks(dim, random=random.Random(seed), **scenario)

    def __call__(self, x: Array) -> float:
        return float(self._peaks(np.asarray(x, dtype=float).tolist())[0])

    @property
    def offline_error(self) -> float:
        """The mean, over evaluations, of how far the best since the last move is from the top."""
        return float(self._peaks.offlineError()) if self._peaks.nevals else np.nan

    def __reduce__(self) -> NoReturn:
        raise InputError(
            "Moving Peaks counts its evaluations, so a copy on a worker would never move; "
            "use one worker"
        )
