"""Ranking bred candidates on a surrogate, and measuring how well that surrogate predicts."""

import numpy as np

from sagrs.arrays import Array, midranks
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.encoding import Genomes
from sagrs.engine.model import Model, own_copy
from sagrs.evolution.population import Scores


class Candidates:
    """A score for `evolve` that keeps every candidate, and scores only the new ones."""

    def __init__(self, acquisition: Acquisition, known: Genomes) -> None:
        self._acquisition, self._known, self._start = acquisition, known, len(known)
        self._scores = np.empty((0, 2))

    def __call__(self, genomes: Genomes) -> Scores:
        scores = np.full((len(genomes), 2), np.inf)
        if len(new := self._acquisition.step.encoding.new(genomes, self._known)):
            scores[new] = np.column_stack(self._acquisition(genomes[new]))
            self._known = np.vstack([self._known, genomes[new]])
            self._scores = np.vstack([self._scores, scores[new]])
        return Scores(*scores.T)

    def ranked(self, by_score: bool, lenience: float) -> Genomes:
        """The candidates by violation, and then by score, or else as they were bred.

        `lenience` is the share of the predicted violations, the least, that are overlooked: a
        discrete optimum often lies exactly on a constraint, where caution would never try it.
        """
        scores, violations = self._scores.T
        if lenience and violations.any():
            violations = np.maximum(violations, np.quantile(violations[violations > 0], lenience))
        order = np.lexsort((scores if by_score else np.zeros(len(scores)), violations))
        return self._known[self._start :][order]


def skill(acquisition: Acquisition) -> float:
    """Spearman's correlation between a third of the pool and a fit to the rest; 0 for chance."""
    model = acquisition.model
    held = acquisition.step.rng.permutation(len(model.values)) % 3 == 0
    trial = Model(own_copy(model.surrogate), model.points[~held], model.values[~held])
    forecasts, readings = _ranks(trial.predict(model.points[held])), _ranks(model.values[held])
    spread = np.linalg.norm(forecasts) * np.linalg.norm(readings)
    return float(forecasts @ readings / spread) if spread else 0.0


def _ranks(values: Array) -> Array:
    return midranks(values, np.sort(values)) - len(values) / 2
