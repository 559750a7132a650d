"""The most probable hyperparameters, by Fisher scoring on the marginal likelihood and a prior."""

import numpy as np

from sagrs import Array
from sagrs_plugins.surrogates.kriging.kernel import TIE, Kernel
from sagrs_plugins.surrogates.kriging.priors import Priors
from sagrs_plugins.surrogates.posterior import Posterior

FREEDOM = 3  # each length's own deviation is Student's t, so that a few may be far shorter
DAMPING = 0.1
LARGEST_STEP = 1.5
SETTLED = 0.03  # a gain in log density that is not worth another step


class Fit(Posterior):
    """The posterior of a column of values for each output, at its most likely variance."""

    def __init__(self, kernel: Kernel, values: Array) -> None:
        super().__init__(kernel, values)
        self.variance = np.maximum((self.errors**2).mean(axis=0), 1e-12)
        self.log_likelihood = float(
            values.shape[1] * np.log(self.whiten.diagonal()).sum()
            - len(values) / 2 * np.log(self.variance).sum()
        )

    def gradient_and_information(self) -> tuple[Array, Array]:
        """The log likelihood's gradient by the hyperparameters, and its average information.

        The gradient is Rasmussen and Williams's eq. 5.9. The information is ½·VᵀK⁻¹V, where column
        j of V is ∂K/∂θⱼ times the weights (Gilmour, Thompson and Cullis, 1995).
        """
        kernel, (z, basis), r = self.kernel, self.kernel.known, self.kernel.distances
        deviations, smooth = np.sqrt(self.variance), kernel.smooth
        weights, errors = self.weights / deviations, self.errors / deviations
        by_matrix = (weights @ weights.T - weights.shape[1] * self.whiten.T @ self.whiten) / 2
        # The Matérn term's derivative by a log length is `slope` times (a - b)² in that variable.
        slope = (1 - 2 * smooth / 3 + smooth / 3 * r) * kernel.decay
        by_odds = smooth * (1 - smooth) / 3 * r * r * kernel.decay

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
            root = self.whiten @ self._assembled(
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


class PriorDensity:
    """The priors as a density over `Kernel.learned`."""

    def __init__(self, variables: int, priors: Priors) -> None:
        scalars = np.array([priors.effects, priors.smooth, priors.noise])
        lengths = np.full(variables, priors.length[0] + np.log(variables) / 2)
        self.mean, self._precisions = np.r_[lengths, scalars[:, 0]], scalars[:, 1] ** -2
        self._count, self._own = variables, priors.own_length
        self._shared = 1 / (priors.length[1] ** 2 + self._own**2 / variables)

    def at(self, learned: Array) -> tuple[float, Array]:
        """The log density, and the precision of the normal prior that has the same gradient."""
        offsets, count, shared = learned - self.mean, self._count, self._shared
        common = offsets[:count].mean()
        squares = ((offsets[:count] - common) / self._own) ** 2
        cost = (FREEDOM + 1) * np.log1p(squares / FREEDOM).sum() + shared * common**2
        cost += self._precisions @ offsets[count:] ** 2

        own = (FREEDOM + 1) / (FREEDOM + squares) / self._own**2
        precision = np.diag(np.r_[own, self._precisions])
        precision[:count, :count] += (shared + own.sum()) / count**2 - (own + own[:, None]) / count
        return -float(cost) / 2, precision


def improved(fit: Fit, prior: PriorDensity, steps: int) -> tuple[Fit, float]:
    """The posterior after at most so many steps, and how many hyperparameters the data has set."""
    density, precision = prior.at(fit.kernel.learned)
    for _ in range(steps):
        learned, to_beat = fit.kernel.learned, fit.log_likelihood + density
        gradient, information = fit.gradient_and_information()
        gradient -= precision @ (learned - prior.mean)
        covariance = np.linalg.inv(information + precision + DAMPING * np.eye(len(learned)))
        step, determined = covariance @ gradient, float(np.vdot(covariance, information))
        if step @ gradient < SETTLED:
            break
        step /= max(np.abs(step).max() / LARGEST_STEP, 1)
        for share in 1, 0.3, 0.1:
            kernel = Kernel(fit.kernel.columns, learned + share * step, fit.kernel.inputs)
            trial = Fit(kernel, fit.values)
            density, precision = prior.at(kernel.learned)
            if trial.log_likelihood + density > to_beat:
                fit = trial
                break
        else:
            break
    return fit, determined
