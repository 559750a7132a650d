"""The `kriging` surrogate."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from sagrs import Array
from sagrs_plugins.surrogates.kriging.posterior import Posterior

OPTION_SCALE = 0.42
MOST_LEARNED_FROM = 200
STEPS = (2, 25)  # the most, from remembered hyperparameters and from none
SETTLED = 0.02  # a gain in log density that is not worth another step


@dataclass
class Kriging:
    """A Matérn 5/2 process on the unit box, with a length for each variable and learned noise.

    Several outputs, as the columns of `y`, share one kernel and one factorisation.

    Options:
        noisy: expect noise in the values. Without this it is learned, but more slowly.
    """

    noisy: bool = False
    memory: dict[str, Any] = field(default_factory=dict, init=False, repr=False)
    groups: Any = field(default=None, init=False, repr=False)
    categorical: Any = field(default=None, init=False, repr=False)
    multi_output = True

    def fit(self, X: Array, y: Array) -> Self:
        dim = X.shape[1]
        labels = np.arange(dim) if self.groups is None else self.groups
        groups = np.unique(labels, return_inverse=True)[1]
        self._scales = np.where(
            False if self.categorical is None else self.categorical, OPTION_SCALE, 1.0
        )
        self._mean, spread = y.mean(axis=0), y.std(axis=0)
        self._spread = np.where(spread > 0, spread, 1.0)
        points, targets = (
            (X - 0.5) * self._scales,
            ((y - self._mean) / self._spread).reshape(len(y), -1),
        )

        count = groups.max() + 1
        mean = np.append(np.full(count, np.log(count) / 2 - 0.5), -2.5 if self.noisy else -7.0)
        precision = np.append(np.full(count, 1.2), 0.4 if self.noisy else 0.1)
        remembered = len(self.memory.get("learned", ())) == len(mean)
        learned = np.array(self.memory["learned"]) if remembered else mean
        some = slice(None, None, -(-len(y) // MOST_LEARNED_FROM))
        fit = Posterior(points[some], targets[some], groups, learned)

        def density(fit: Posterior) -> float:
            return fit.log_likelihood - float(precision @ (fit.learned - mean) ** 2) / 2

        for _ in range(STEPS[not remembered]):
            gradient, information = fit.gradient_and_information()
            gradient -= precision * (fit.learned - mean)
            step = np.linalg.solve(information + np.diag(precision + 0.2), gradient)
            if step @ gradient < SETTLED:
                break
            step /= max(1, np.abs(step).max() / 1.5)
            for share in 1, 0.3, 0.1:
                trial = Posterior(fit.points, fit.targets, groups, fit.learned + share * step)
                if density(trial) > density(fit):
                    fit = trial
                    break
            else:
                break
        if len(fit.points) < len(y):
            fit = Posterior(points, targets, groups, fit.learned)
        self._posterior, self.memory = fit, {"learned": fit.learned.tolist()}
        self.noise_ = self._spread * np.sqrt(fit.noise * fit.variances).reshape(y.shape[1:])
        return self

    def predict(self, X: Array, return_std: bool = False) -> Array | tuple[Array, Array]:
        """The deviation is of the true value: a new reading has `noise_` besides."""
        mean, std = self._posterior.predict((X - 0.5) * self._scales, return_std)
        shape = len(X), *self._spread.shape
        mean = self._mean + self._spread * mean.reshape(shape)
        return mean if std is None else (mean, self._spread * std.reshape(shape))
