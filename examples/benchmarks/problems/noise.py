"""Noise: ten BBOB functions in 3 and 6 dimensions, whose readings scatter."""

import numpy as np

from sagrs.experiments import Problem
from sagrs_plugins.objectives.suites import BBOB

FUNCTIONS = [1, 5, 6, 7, 8, 13, 14, 17, 20, 21]


class Noisy:
    """A function's error, compressed so that a typical point has 1, plus a tenth of its spread.

    Uncompressed, the noise would be nothing at the start of a run, and everything at its end.
    """

    noisy, optimum = True, 0.0

    def __init__(self, function, dim, seed=None):
        self.bbob, self.rng = BBOB(function, dim=dim), np.random.default_rng(seed)
        self.space = self.bbob.space
        errors = [self.error(x) for x in np.random.default_rng(0).uniform(-5, 5, (1000, dim))]
        self.small = np.percentile(errors, 2)  # beyond it, errors count by their logarithm
        compressed = np.log1p(errors / self.small)
        self.typical = np.median(compressed)
        self.deviation = compressed.std() / self.typical / 10

    def error(self, x):
        return self.bbob(x) - self.bbob.optimum

    def true_value(self, x):
        return np.log1p(self.error(x) / self.small) / self.typical

    def __call__(self, x):
        return self.rng.normal(self.true_value(x), self.deviation)


def noise():
    """The targets shrink the true error of the method's answer by up to two decades."""
    return [
        Problem(
            f"{__file__}:Noisy,function={function}",  # a class, so that each run has its own noise
            dim,
            per_dim=20,
            name=f"noisy f{function}",
            targets=np.geomspace(1, 0.01, 101),
        )
        for function in FUNCTIONS
        for dim in (3, 6)
    ]
