"""The covariance: a constant, a main effect of each variable, and a Matérn term in all of them."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from sagrs import Array, Indices
from sagrs_plugins.surrogates.kriging.priors import Priors

# Variances are relative to the Matérn term's.
LEVEL = 0.5
JITTER = 1e-10
OPTION_EFFECT = 3.5  # the variance of an option's effect, where a slope's is 1
DEGREE = 4  # of a number's main effect
TIE = 0.75  # a main effect's deviation falls with this power of its variable's length


class Inputs(NamedTuple):
    """Points as the kernel needs them, before any hyperparameter is applied."""

    positions: Array
    basis: Array  # of the main effects


class Columns:
    """Which variable each column of the points belongs to, and which columns are options."""

    def __init__(self, groups: Indices, categorical: Any, priors: Priors) -> None:
        self.groups, self.count = groups, int(groups.max()) + 1
        self._gap, self._decay = priors.option_gap, priors.decay
        self._options = (
            np.zeros(len(groups), bool) if categorical is None else np.asarray(categorical)
        )
        one_hot = self._options & (np.bincount(self.groups)[self.groups] > 1)
        self._centre = np.where(one_hot, 0, 0.5)
        self._scale = np.where(self._options, self._gap, 1) / np.where(one_hot, np.sqrt(2), 1)
        numbers = self.groups[~self._options]
        self.basis_groups = np.r_[self.groups[self._options], np.tile(numbers, DEGREE)]

    def inputs(self, points: Array) -> Inputs:
        positions = (points - self._centre) * self._scale
        t = (2 * positions[:, ~self._options]).clip(-1, 1)
        legendre: list[Any] = [1.0, t]
        for k in range(1, DEGREE):  # Bonnet's recursion
            legendre.append((2 * k + 1) / (k + 1) * t * legendre[k] - k / (k + 1) * legendre[k - 1])
        effects = positions[:, self._options] * (np.sqrt(2 * OPTION_EFFECT) / self._gap)
        return Inputs(
            positions,
            np.hstack([effects, *(self._decay**k * p for k, p in enumerate(legendre[1:]))]),
        )


class Kernel:
    """The covariance. With r = 2·|a - b|, after each column is divided by its variable's length:

    k(a, b) = LEVEL + φ(a)·φ(b) + (1 + r + smooth·r²/3)·exp(-r)

    φ holds the main effects: one for each option, and Legendre polynomials of each number. The last
    term is Matérn's 3/2 where `smooth` is 0, and his 5/2 where it is 1. `learned` holds the logs of
    the lengths, of the main effects' variance, of the odds of `smooth`, and of the noise.
    """

    def __init__(self, columns: Columns, learned: Array, inputs: Inputs) -> None:
        self.columns, self.learned, self.inputs = columns, learned, inputs
        lengths, (effects, odds, noise) = learned[:-3], learned[-3:]
        self.smooth, self.noise = float(expit(odds)), float(np.exp(noise))
        self._stretch = 2 * np.exp(-lengths)[columns.groups]
        size = np.log(columns.count) / 2
        self._weights = np.exp(effects / 2 - TIE * (lengths - size) - size)[columns.basis_groups]
        self.known = self._scaled(inputs)
        self.matrix, self.distances, self.decay = self._with_known(self.known)
        np.fill_diagonal(self.matrix, _variances(self.known) * (1 + JITTER) + self.noise)

    def at(self, X: Array) -> tuple[Array, Array]:
        scaled = self._scaled(self.columns.inputs(X))
        return self._with_known(scaled)[0], _variances(scaled)

    def extended(self, X: Array) -> "Kernel":
        both = zip(self.inputs, self.columns.inputs(X), strict=True)
        return Kernel(self.columns, self.learned, Inputs(*map(np.vstack, both)))

    def _scaled(self, inputs: Inputs) -> Inputs:
        return Inputs(inputs.positions * self._stretch, inputs.basis * self._weights)

    def _with_known(self, a: Inputs) -> tuple[Array, Array, Array]:
        """The covariances of scaled inputs; and r and exp(-r), for their derivatives."""
        b = self.known
        squares = a.positions @ (-2 * b.positions.T)
        squares += np.vecdot(a.positions, a.positions)[:, None]
        squares += np.vecdot(b.positions, b.positions)
        r = np.sqrt(np.maximum(squares, 0, out=squares))
        decay = np.exp(-r)
        return (1 + r + self.smooth / 3 * squares) * decay + a.basis @ b.basis.T + LEVEL, r, decay


def _variances(scaled: Inputs) -> Array:
    return np.asarray(np.vecdot(scaled.basis, scaled.basis) + (1 + LEVEL))
