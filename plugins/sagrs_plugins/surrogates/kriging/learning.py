"""The most probable hyperparameters, by Fisher scoring on the marginal likelihood and a prior."""

import numpy as np

from sagrs import Array
from sagrs_plugins.surrogates.kriging.kernel import Kernel
from sagrs_plugins.surrogates.kriging.posterior import Posterior
from sagrs_plugins.surrogates.kriging.priors import Priors

FREEDOM = 3  # each length's own deviation is Student's t, so that a few may be far shorter
DAMPING = 0.1
LARGEST_STEP = 1.5
SETTLED = 0.03  # a gain in log density that is not worth another step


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


def improved(fit: Posterior, prior: PriorDensity, steps: int) -> tuple[Posterior, float]:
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
            kernel = Kernel(fit.kernel.columns, learned + share * step)
            trial = Posterior(kernel, fit.inputs, fit.targets)
            density, precision = prior.at(kernel.learned)
            if trial.log_likelihood + density > to_beat:
                fit = trial
                break
        else:
            break
    return fit, determined
