"""Expected improvement (Jones, Schonlau and Welch, 1998)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import erfcx, ndtr

from sagrs import Array, Context, InputError

HOPELESS = -1e4  # deviations short of the best, past which the formula below loses its digits


@dataclass
class ExpectedImprovement:
    """Evaluates the candidates that are expected to beat the best by the most.

    Options:
        boldness: a factor on the predictions' deviations; more of it explores more.
        margin: only a gain beyond this many deviations of the pool's values counts.
    """

    boldness: float = 1.7
    margin: float = 0.0

    def __post_init__(self) -> None:
        if not self.boldness > 0:
            raise InputError(f"boldness must be positive, not {self.boldness}")
        if not 0 <= self.margin < np.inf:
            raise InputError(f"margin must be 0 or more, not {self.margin}")

    def score(self, candidates: Array, context: Context) -> Array:
        """Minus its logarithm, which still has a slope where the improvement itself underflows."""
        mean, std = context.predict_with_std(candidates)
        gain = context.best - mean
        if self.margin and len(context.values):
            gain -= self.margin * context.values.std()
        std = np.maximum(self.boldness * std, 1e-12 * np.abs(gain) + 1e-300)
        logs: Array = np.log(std) + _log_unit_improvement(gain / std)
        return -logs


def _log_unit_improvement(u: Array) -> Array:
    """log(u·Φ(u) + φ(u)). Below 0, φ is taken out of the logarithm through Mills's ratio."""
    ahead, behind = np.maximum(u, 0), np.clip(u, HOPELESS, 0)
    log_density = -u * u / 2 - np.log(2 * np.pi) / 2
    mills = np.sqrt(np.pi / 2) * erfcx(-behind / np.sqrt(2))
    direct = np.log(ahead * ndtr(ahead) + np.exp(np.where(u > 0, log_density, 0)))
    logs: Array = np.where(u > 0, direct, log_density + np.log1p(behind * mills))
    return logs
