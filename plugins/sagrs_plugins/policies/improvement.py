"""Expected improvement (Jones, Schonlau and Welch, 1998)."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import erfcx

from sagrs import Array, Context, InputError

HOPELESS = -1e4  # deviations short of the best, past which the formula below loses its digits
CERTAIN = 8.0  # deviations beyond the best, past which the improvement is the gain itself


@dataclass
class ExpectedImprovement:
    """Evaluates the candidates that are expected to beat the best by the most.

    Options:
        boldness: a factor on the predictions' deviations; more of it explores more.
        margin: only a gain beyond this many deviations of the pool's values counts.
    """

    boldness: float = 1.7
    margin: float = 0.0
    logarithmic = True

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
    """log(u·Φ(u) + φ(u)), as log φ(u) + log(1 + u·Φ(u) / φ(u)), in which nothing underflows."""
    capped = np.minimum(u, CERTAIN)
    inside = np.maximum(capped, HOPELESS) * math.sqrt(0.5)
    logs = np.log1p(math.sqrt(math.pi) * inside * erfcx(-inside)) - capped * capped / 2
    return np.asarray(logs + np.log(np.maximum(u, CERTAIN) / (CERTAIN * math.sqrt(2 * math.pi))))
