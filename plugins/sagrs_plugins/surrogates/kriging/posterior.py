"""The process conditioned on data, with its hyperparameters held. It costs O(n³ + n²d)."""

import numpy as np

from sagrs import Array
from sagrs_plugins.surrogates.cholesky import inverse_root
from sagrs_plugins.surrogates.kriging.kernel import TIE, Inputs, Kernel

JITTER = 1e-10


class Posterior:
    """The process given a column of `targets` for each output, at its most likely variance."""

    def __init__(self, kernel: Kernel, inputs: Inputs, targets: Array) -> None:
        self.kernel, self.inputs, self.targets = kernel, inputs, targets
        self._known = kernel.scaled(inputs)
        matrix, self._distances, self._decay = kernel.between(self._known, self._known)
        np.fill_diagonal(matrix, kernel.variances(self._known) * (1 + JITTER) + kernel.noise)
        self._whiten = inverse_root(matrix)
        self._errors: Array = self._whiten @ targets
        self._weights: Array = self._whiten.T @ self._errors
        self.variances: Array = np.maximum((self._errors**2).mean(axis=0), 1e-12)
        self.log_likelihood = float(
            targets.shape[1] * np.log(self._whiten.diagonal()).sum()
            - len(targets) / 2 * np.log(self.variances).sum()
        )

    def predict(self, inputs: Inputs, with_std: bool) -> tuple[Array, Array | None]:
        scaled = self.kernel.scaled(inputs)
        covariance = self.kernel.between(scaled, self._known)[0]
        mean = covariance @ self._weights
        if not with_std:
            return mean, None
        known = covariance @ self._whiten.T
        left = np.maximum(self.kernel.variances(scaled) - np.vecdot(known, known), 1e-14)
        return mean, np.sqrt(left[:, None] * self.variances)

    def gradient_and_information(self) -> tuple[Array, Array]:
        """The log likelihood's gradient by the hyperparameters, and its average information.

        The gradient is Rasmussen and Williams's eq. 5.9. The information is ½·VᵀK⁻¹V, where column
        j of V is ∂K/∂θⱼ times the weights (Gilmour, Thompson and Cullis, 1995).
        """
        kernel, z, basis, r = self.kernel, self._known.positions, self._known.basis, self._distances
        deviations, smooth = np.sqrt(self.variances), kernel.smooth
        weights, errors = self._weights / deviations, self._errors / deviations
        by_matrix = (weights @ weights.T - weights.shape[1] * self._whiten.T @ self._whiten) / 2
        # The Matérn term's derivative by a log length is `slope` times (a - b)² in that variable.
        slope = (1 - 2 * smooth / 3 + smooth / 3 * r) * self._decay
        by_odds = smooth * (1 - smooth) / 3 * r * r * self._decay

        pull = by_matrix * slope
        gradient = self._assembled(
            2 * (pull.sum(axis=1) @ z**2 - np.vecdot(z.T, (pull @ z).T))[None],
            np.vecdot(basis.T, (by_matrix @ basis).T)[None],
            np.vdot(by_matrix, by_odds),
            kernel.noise * by_matrix.trace(),
        )[0]
        information = np.zeros((len(gradient), len(gradient)))
        for own, error in zip(weights.T, errors.T, strict=True):
            pull = slope * own
            root = self._whiten @ self._assembled(
                z**2 * pull.sum(axis=1)[:, None] - 2 * z * (pull @ z) + pull @ z**2,
                basis * (own @ basis),
                by_odds @ own,
                kernel.noise * own,
            )
            root -= error[:, None] * (error @ root / len(error))  # the variance is profiled
            information += root.T @ root / 2
        return gradient, information

    def _assembled(self, by_column: Array, by_basis: Array, *by_scalars: Array) -> Array:
        """Derivatives by each column's length and each basis function's variance, as ones by θ."""
        columns = self.kernel.columns
        member = np.eye(columns.count)
        by_length = by_column @ member[columns.groups]
        by_length -= 2 * TIE * by_basis @ member[columns.basis_groups]
        return np.column_stack([by_length, by_basis.sum(axis=1), *by_scalars])
