"""What a trial would cost, where time or money limits a run."""

from typing import Any

import numpy as np

from sagrs.arrays import Array
from sagrs.engine.encoding import Encoding, Genomes
from sagrs.engine.model import Model, whole_space_model
from sagrs.results.observations import Observations

MAX_POINTS = 150  # the newest results that have a cost
CAUTION = 1.0  # deviations that are added to a forecast
# A gain is divided by this power of the cost at first, and by none once all is spent, so that
# cheap trials map the space and dear ones finish (Lee, Perrone, Archambeau and Seeger, 2020).
FIRST_POWER = 2.0


class _Constant:
    """The surrogate for a single cost, which every trial is then expected to have."""

    def fit(self, points: Array, values: Array) -> None:
        self._value = values[0]

    def predict(self, points: Array, return_std: bool = False) -> Any:
        mean = np.full(len(points), self._value)
        return (mean, np.zeros(len(points))) if return_std else mean


class Costs:
    """A model of the logarithm of each limited cost, over the whole space."""

    def __init__(self, encoding: Encoding, observations: Observations, memory: dict[str, Any]):
        self._encoding, self._models, self._power = encoding, [], FIRST_POWER
        for index, spending in enumerate(observations.spending):
            rows = np.flatnonzero((spending.costs > 0) & ~observations.stopped)[-MAX_POINTS:]
            if not len(rows):
                continue
            points = encoding.features(observations.genomes[rows])
            own = memory.setdefault(str(index), {})
            logs = np.log(spending.costs[rows])
            if len(rows) == 1:
                model = Model(_Constant(), points, logs)
            else:
                model = whole_space_model(encoding, points, logs, own)
            self._models.append((model, spending))
            left = max(spending.left, 0) / spending.total
            self._power = min(self._power, FIRST_POWER * left)

    def __bool__(self) -> bool:
        return bool(self._models)

    def log_shares(self, genomes: Genomes, pending: Genomes, caution: float = CAUTION) -> Array:
        """The log of the largest share of anything that is left, which each genome would take."""
        shares = np.full(len(genomes), -np.inf)
        for model, spending in self._models if len(genomes) else ():
            left = spending.left
            if spending.shared and len(pending):
                left -= np.exp(model.predict(self._encoding.features(pending))).sum()
            mean, std = model.predict_with_std(self._encoding.features(genomes))
            # Below the cheapest result, a trend would make a corner of the space seem free.
            forecast = np.maximum(mean + caution * std, model.values.min())
            shares = np.maximum(shares, forecast - np.log(max(left, 1e-300)) - 1e-9)
        return shares

    def log_divisors(self, genomes: Genomes) -> Array:
        """The log of what each genome's gain is divided by, up to a common factor."""
        return self._power * self.log_shares(genomes, genomes[:0])
