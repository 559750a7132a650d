"""Where evaluating would be a waste: by the rules, by measured constraints, or for failing."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from sagrs.arrays import Array, Indices, Mask
from sagrs.engine.encoding import Genomes
from sagrs.engine.model import Model
from sagrs.engine.scaling import Scaling
from sagrs.engine.step import Pool, Step

CAUTION = 0.8  # deviations by which a constraint must be predicted to hold
FAILURE, SUCCESS = 1.6, -0.4  # as the model of failures sees them: 0 lies nearer the successes
MOST_POINTS = 200


class Feasibility:
    """The rules, one model of the constraints that the pool breaks, and one of its failures.

    Failing is thus one more constraint, and the objective's model never sees an invented value.

    Args:
        surrogates: gives the surrogate to fit for "constraints", and the one for "failures".
    """

    def __init__(self, step: Step[Any], pool: Pool, surrogates: Callable[[str], Any]) -> None:
        self._step, self._pool = step, pool
        self._models: list[tuple[Model, Scaling, float]] = []
        observations, rows = step.observations, pool.rows[-MOST_POINTS:]
        constraints = observations.constraints[rows]
        if not (constraints.size or observations.failed[rows].any()):
            return
        known = observations.has_constraints(rows)
        # An evaluation that leaves a constraint open has failed too, unless it is older than they.
        left_open = ~(constraints < np.inf).all(axis=1) & ~np.isnan(observations.values[rows])
        failed = observations.failed[rows] | (left_open & (np.cumsum(known) > 0))
        if failed.any():
            self._learn_failures(surrogates("failures"), rows, failed)
        if (
            not pool.joint
            and known.sum() > 1
            and (broken := (constraints[known] > 0).any(axis=0)).any()
        ):
            margins = constraints[known][:, broken]
            model, scaling = self._fit(
                surrogates("constraints"), "constraints", rows[known], margins
            )
            self._models.append((model, scaling, CAUTION))

    @property
    def restricts(self) -> bool:
        """Whether any genome can have a violation."""
        return bool(self._models or self._step.space.rules)

    def margins(self, genomes: Genomes) -> Array:
        """(n, m) smooth constraints for a solver, each at most 0 where it holds."""
        return np.hstack([self._predicted(genomes), self._step.space.margins(genomes)])

    def violations(self, genomes: Genomes) -> Array:
        """The sum of each genome's predicted excesses and of its violations of the rules."""
        total = np.zeros(len(genomes))
        if self._models:
            total += np.fmax(self._predicted(genomes), 0).sum(axis=1)
        return total + self._step.space.violation(genomes) if self._step.space.rules else total

    def _predicted(self, genomes: Genomes) -> Array:
        margins, features = [np.empty((len(genomes), 0))], self._pool.features(self._step, genomes)
        for model, scaling, caution in self._models:
            mean, std = model.predict_with_std(scaling.points(features))
            margins.append(mean + caution * std + scaling.level / scaling.height)
        return np.hstack(margins)

    def _learn_failures(self, surrogate: Any, rows: Indices, failed: Mask) -> None:
        """Model the risk of failing, less that at a usual success: some failures are by chance."""
        labels = np.where(failed, FAILURE, SUCCESS)[:, None]
        model, scaling = self._fit(surrogate, "failures", rows, labels)
        risks = scaling.true_values(model.predict(model.points))
        chance = 0.0 if failed.all() else float(np.median(risks[~failed])) - SUCCESS
        if risks.max() > chance:
            self._models.append((model, replace(scaling, level=scaling.level - chance), 0))

    def _fit(
        self, surrogate: Any, name: str, rows: Indices, margins: Array
    ) -> tuple[Model, Scaling]:
        step, pool = self._step, self._pool
        points = pool.features(step, step.observations.genomes[rows])
        scaling = Scaling.of_outputs(margins).spanning(points)
        model = pool.fit(step, surrogate, name, scaling.points(points), scaling.values(margins))
        return model, scaling
