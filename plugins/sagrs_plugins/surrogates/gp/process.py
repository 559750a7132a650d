"""The `gp` surrogate: two rival processes, of which the better forecaster answers."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from sagrs import Array
from sagrs_plugins.surrogates.gp.hyperparameters import NOISY_PRIOR, PRIOR, Prior
from sagrs_plugins.surrogates.gp.learning import Fit, entries, improved
from sagrs_plugins.surrogates.posterior import Process

MAX_ROTATED = 60  # variables; past them, no pool can pin down a full metric
FIRST_STEPS = (3, 30)  # the fewest and most learning steps when nothing is remembered
ROUNDING = 0.002  # the share of its log that each of the metric's stretches loses at a fit...
EVENING = 0.0055  # ...and the amount besides, which evens out the small ones...
UNEVEN = 0.35  # ...that is, those with a log under about this
FADING = 0.12  # the share of the rivals' record that is forgotten at each fit
# While the aligned process's lead is outside this range, the loser is fitted only now and then.
# The rotated one is given longer, because it is slower to learn.
CONTESTED = (-2.5, 8.0)
NOW_AND_THEN = 6
CLEAR_LEAD = 1.0  # past it, the loser still forecasts at each fit, but learns at every other


@dataclass
class GaussianProcess(Process):
    """A Gaussian process with a quadratic trend, a learned metric and a learned warp.

    One process may only stretch the axes, and learns quickly. Its rival may also rotate them.
    Each fit moves their hyperparameters one step on from those in `memory`.

    Options:
        noisy: expect noise in the values. Without this it is learned, but more slowly.
        warp: learn a warp of the values.
    """

    noisy: bool = False
    warp: bool = True
    memory: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    def fit(self, X: Array, y: Array) -> Self:
        self._lowest = y.min()
        self._scale = _typical(y - self._lowest)
        rises, dim = (y - self._lowest) / self._scale, X.shape[1]

        lead, fits = self.memory.get("aligned_lead", 0.0), self.memory.get("fits", 0)
        rivals = ["aligned", "rotated"] if 1 < dim <= MAX_ROTATED else ["aligned"]
        if not CONTESTED[0] < lead < CONTESTED[1] and fits % NOW_AND_THEN:
            rivals = [_leader(lead)]
        steps = 1 if fits else int(np.clip(len(X) - 2 * dim, *FIRST_STEPS))
        fitted, misses = {}, []
        for name in rivals:
            fit = self._recall(name, X, rises)
            misses.append(fit.newest_miss())  # before learning from it, so a true forecast
            rests = fits % 2 and abs(lead) > CLEAR_LEAD and name != _leader(lead)
            for _ in range(0 if rests else steps):
                fit = improved(fit, entries(dim, name == "rotated", self.noisy))
            fitted[name] = fit
        if len(rivals) == 2 and fits:
            lead = (1 - FADING) * lead + min(max(misses[1] - misses[0], -3), 3)
        elif len(rivals) == 2:  # no forecasts yet: charge the rotation for its parameters
            gain = fitted["rotated"].evidence - fitted["aligned"].evidence
            lead = float(np.clip(dim * (dim - 1) / 4 - gain, -1, 1))

        self.posterior = self.warped_ = fitted.get(_leader(lead), fit)
        self.metric_ = self.warped_.metric
        self.separable_ = bool(lead >= CONTESTED[1])
        self.memory = self.memory | {"aligned_lead": lead, "fits": fits + 1}
        for name, fit in fitted.items():
            self.memory[name] = {"metric": fit.metric.tolist(), "shape": fit.learned.tolist()}
        return self

    def predict(self, X: Array, return_std: bool = False) -> Array | tuple[Array, Array]:
        """The mean and deviation, unwarped by one factor to keep the chance of beating the best."""
        predicted = self.posterior.predict(X, return_std)
        mean, std = predicted if return_std else (predicted, None)
        stretch = self._scale * self.warped_.warp.stretch(mean)
        mean = self._lowest + stretch * mean
        return mean if std is None else (mean, stretch * std)

    @property
    def far_gain_(self) -> float:
        return self.warped_.gain_from_far_points()

    def _recall(self, name: str, X: Array, rises: Array) -> Fit:
        prior, metric = self._prior(), np.eye(X.shape[1])
        learned = prior.mean
        if name in self.memory:
            learned = np.array(self.memory[name]["shape"])
            _, stretches, axes = np.linalg.svd(self.memory[name]["metric"])
            metric = (axes.T * _rounded(stretches)) @ axes
        metric /= _typical(np.linalg.norm((X - X[rises.argmin()]) @ metric.T, axis=1))
        return Fit(X, rises, metric, learned, prior)

    def _prior(self) -> Prior:
        prior = NOISY_PRIOR if self.noisy else PRIOR
        return prior if self.warp else prior.with_normal("power", 1, 1e6)


def _rounded(stretches: Array) -> Array:
    """The stretches, drawn towards their median so that only those the data renews remain."""
    logs = np.log(np.maximum(stretches / stretches[0], 1e-9))
    logs -= _middle(logs)
    return np.asarray(np.exp((1 - ROUNDING) * logs - EVENING * np.tanh(logs / UNEVEN)))


def _leader(aligned_lead: float) -> str:
    return "aligned" if aligned_lead > 0 else "rotated"


def _typical(sizes: Array) -> float:
    """The median; but not so small beside the largest that a square would overflow."""
    ordered = np.sort(sizes)
    return float(max(_middle(ordered) or ordered[-1], 1e-50 * ordered[-1])) or 1.0


def _middle(ordered: Array) -> float:
    """The median of numbers that are in order already."""
    return float(ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2
