"""The posterior that the Gaussian processes share. Each plugin adds a kernel and its learning."""

import copy
from typing import Any, Protocol, Self

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from sagrs import Array


class Kernel(Protocol):
    """A covariance function, with its hyperparameters and its known points held."""

    @property
    def matrix(self) -> Array:
        """The covariances of the known points' readings, noise included."""

    def at(self, X: Array, /) -> tuple[Array, Array]:
        """The covariances between X and the known points, and the variances at X."""

    def extended(self, X: Array, /) -> "Kernel":
        """The same function, with X known too."""


class Posterior:
    """A process conditioned on a vector of values, or on a column for each output. It costs O(n³).

    With K = LLᵀ, entry i of `errors` = L⁻¹y is the error in predicting point i from the earlier
    ones. The kernel is relative to `variance`, which may differ between the outputs.
    """

    variance: Any = 1.0

    def __init__(self, kernel: Kernel, values: Array) -> None:
        self.kernel: Any = kernel
        self.values, self.whiten = values, inverse_root(kernel.matrix)
        self.errors: Array = self.whiten @ values
        self.weights: Array = self.whiten.T @ self.errors

    def predict(self, X: Array, return_std: bool = False) -> Any:
        covariances, prior = self.kernel.at(X)
        mean = covariances @ self.weights
        if not return_std:
            return mean
        known = covariances @ self.whiten.T
        left = np.maximum(prior - np.vecdot(known, known), 1e-15 * prior)
        return mean, np.sqrt(np.multiply.outer(left, self.variance))

    def expecting(self, X: Array) -> Self:
        """This posterior once X is measured too, if the readings are as predicted."""
        other = copy.copy(self)
        other.kernel = self.kernel.extended(X)
        other.whiten = inverse_root(other.kernel.matrix)
        other.weights = np.concatenate([self.weights, np.zeros((len(X), *self.weights.shape[1:]))])
        return other


class Process:
    """A surrogate whose fit leaves a `posterior`."""

    posterior: Posterior

    def expecting(self, X: Array) -> Self:
        """This surrogate as sure as it will be once X is measured too."""
        other = copy.copy(self)
        other.posterior = self.posterior.expecting(X)
        return other


def inverse_root(matrix: Array) -> Array:
    """L⁻¹ for matrix = LLᵀ. The diagonal is raised, in place, by as little as rounding needs."""
    for jitter in 1e-14, 1e-12, 1e-10, 1e-8, 1e-6, 1e-3:
        matrix.flat[:: len(matrix) + 1] *= 1 + jitter
        root, failed = dpotrf(matrix, lower=1)
        if not failed:
            return np.asarray(dtrtri(root, lower=1, overwrite_c=1)[0])
    raise np.linalg.LinAlgError("the covariance is not positive definite")
