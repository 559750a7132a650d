"""The `kriging` surrogate."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from sagrs import Array
from sagrs_plugins.surrogates.kriging.kernel import Columns, Kernel
from sagrs_plugins.surrogates.kriging.learning import Fit, PriorDensity, improved
from sagrs_plugins.surrogates.kriging.priors import priors_for
from sagrs_plugins.surrogates.posterior import Process

MAX_LEARNED_FROM = 200  # points; any more inform the predictions alone
WARM_STEPS, COLD_STEPS = 2, 25  # the most, from remembered hyperparameters and from none


@dataclass
class Kriging(Process):
    """A Gaussian process on the unit box, with a length for each variable and learned noise.

    A choice is one variable, whatever its number of options. Several outputs, as the columns of
    `y`, share one kernel and one factorisation.

    Options:
        noisy: expect noise in the values. Without this it is learned, but more slowly.
        rough: expect neighbours to differ more, and main effects to explain more, as they do in
            tables of experiments.
    """

    noisy: bool = False
    rough: bool = False
    memory: dict[str, Any] = field(default_factory=dict, init=False, repr=False)
    groups: Any = field(default=None, init=False, repr=False)
    categorical: Any = field(default=None, init=False, repr=False)
    multi_output = True

    def fit(self, X: Array, y: Array) -> Self:
        self._mean, spread = y.mean(axis=0), y.std(axis=0)
        self._spread = np.where(spread > 0, spread, 1.0)
        targets = ((y - self._mean) / self._spread).reshape(len(y), -1)
        labels, groups = np.unique_inverse(
            range(X.shape[1]) if self.groups is None else self.groups
        )
        priors = priors_for(len(labels), self.noisy, self.rough)
        columns = Columns(groups, self.categorical, priors)
        prior = PriorDensity(len(labels), priors)

        warm = len(self.memory.get("learned", ())) == len(prior.mean)
        learned = np.array(self.memory["learned"]) if warm else prior.mean
        some = np.linspace(0, len(y) - 1, min(len(y), MAX_LEARNED_FROM)).round().astype(int)
        fit = Fit(Kernel(columns, learned, columns.inputs(X[some])), targets[some])
        fit, determined = improved(fit, prior, WARM_STEPS if warm else COLD_STEPS)
        if len(some) < len(y):
            fit = Fit(Kernel(columns, fit.kernel.learned, columns.inputs(X)), targets)

        # Akaike's final prediction error: what was fitted to these points misses others by more.
        share = min(determined / targets.size, 0.5)
        self._widening = self._spread * np.sqrt((1 + share) / (1 - share))
        self.posterior, self.memory = fit, {"learned": fit.kernel.learned.tolist()}
        self.noise_ = self._spread * np.sqrt(fit.kernel.noise * fit.variance).reshape(y.shape[1:])
        return self

    def predict(self, X: Array, return_std: bool = False) -> Array | tuple[Array, Array]:
        """The mean, and if asked the true value's deviation: a reading has `noise_` besides."""
        predicted = self.posterior.predict(X, return_std)
        mean, std = predicted if return_std else (predicted, None)
        shape = len(X), *self._spread.shape
        mean = self._mean + self._spread * mean.reshape(shape)
        return mean if std is None else (mean, self._widening * std.reshape(shape))
