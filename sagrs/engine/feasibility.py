"""Where evaluating would be a waste: by rules, measured constraints or cost, or for failing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from sagrs.arrays import Array, Indices, Mask
from sagrs.engine.encoding import Genomes
from sagrs.engine.model import Model
from sagrs.engine.scaling import Scaling
from sagrs.engine.step import Pool, Step
from sagrs.results.observations import Observations

CAUTION = 0.8  # deviations by which a constraint must be predicted to hold
FAILURE, SUCCESS = 1.6, -0.4  # as the model of failures sees them: 0 lies nearer the successes
HEDGE = 2.0  # the weight of the distance from the successes, at the last pick of a batch
MAX_POINTS = 200
RECENT = 6  # results
NEWEST = 100  # results whose failures a batch heeds, even outside the pool


@dataclass(frozen=True)
class Margins:
    """A model of margins, each of which is met at 0 and below."""

    model: Model
    scaling: Scaling

    def predict(self, features: Array) -> tuple[Array, Array]:
        """The margins and their deviations, each over its range in the pool."""
        mean, std = self.model.predict_with_std(self.scaling.points(features))
        return mean + self.scaling.level / self.scaling.height, std


@dataclass(frozen=True)
class Failures:
    """A model of where evaluations fail, with the features of the results that it knows."""

    margins: Margins
    successes: Array
    failures: Array
    systematic: float  # 0 if the failures come at random, and 1 if the setting decides

    def risks(self, features: Array, hedge: float) -> Array:
        """A column that is at most 0 where a trial is safe enough.

        The model may be wrong, so a `hedge` of up to 1 also asks for nearness to the successes.
        """
        risks = self.margins.predict(features)[0]
        if not (hedge and len(self.successes)):
            return risks
        near, far = (cdist(features, each).min(axis=1) for each in (self.successes, self.failures))
        shares = (near / (near + far + 1e-300))[:, None]
        return np.asarray(risks + HEDGE * hedge * self.systematic * shares)


class Feasibility:
    """The rules, one model of the constraints, and one of the pool's failures.

    Failing is thus one more constraint, and the objective's model never sees an invented value.

    Args:
        surrogates: gives the surrogate to fit for "constraints", and the one for "failures".
        with_constraints: False if the acquisition models those itself.

    Attributes:
        columns: the constraints that are modelled: those that the pool breaks; and under noise or
            in a batch, all that vary.
    """

    def __init__(
        self,
        step: Step[Any],
        pool: Pool,
        surrogates: Callable[[str], Any],
        with_constraints: bool = True,
    ) -> None:
        self._step, self._pool, self._pending = step, pool, step.observations.pending
        self._constraints: Margins | None = None
        self._failures: Failures | None = None
        self._setback = 0.0  # from 0 while most recent trials succeed, to 1 when all of them fail
        self._place = 0.0  # from 0 at the first pick of a batch, towards 1 at its last
        observations, rows = step.observations, pool.rows[-MAX_POINTS:]
        constraints, known = observations.constraints[rows], observations.has_constraints(rows)
        newest = observations.since(max(len(observations) - NEWEST, 0))
        witnesses = np.union1d(rows, newest) if step.state.parallel > 1 else rows
        if (failed := _wasted(observations, witnesses)).any():
            self._failures = self._fit_failures(surrogates("failures"), witnesses, failed)
            self._setback = max(2 * failed[-RECENT:].mean() - 1, 0)
        margins = constraints[known]
        wary = step.noisy or step.state.parallel > 1  # or a whole batch could cross an unseen limit
        doubtful = (margins > 0) | (wary & (margins != margins[:1]))
        self.columns = np.flatnonzero(doubtful.any(axis=0) & with_constraints & (len(margins) > 1))
        if len(self.columns):
            surrogate = surrogates("constraints")
            self._constraints = self._fit(
                surrogate, "constraints", rows[known], margins[:, self.columns]
            )

    @property
    def restricts(self) -> bool:
        """Whether any genome can have a violation."""
        return bool(self._constraints or self._failures or self._step.space.rules)

    def set_pending(self, step: Step[Any]) -> None:
        """Ask each further pick of a batch to be safer, so that no batch is staked on one risk."""
        self._pending = step.observations.pending
        self._place = step.observations.trials % step.state.parallel / step.state.parallel

    def constraints(self, genomes: Genomes) -> tuple[Array, Array]:
        """The predicted margins of the constraints in `columns`, and their deviations."""
        if self._constraints is None:
            return np.empty((len(genomes), 0)), np.empty((len(genomes), 0))
        return self._constraints.predict(self._pool.features(self._step, genomes))

    def margins(self, genomes: Genomes) -> Array:
        """(n, m) smooth constraints for a solver, each at most 0 where it holds."""
        return np.hstack([self._predicted(genomes), self._step.space.margins(genomes)])

    def violations(self, genomes: Genomes) -> Array:
        """The sum of each genome's predicted excesses and of its violations of the rules."""
        total = np.zeros(len(genomes))
        if self._constraints or self._failures:
            total += np.fmax(self._predicted(genomes), 0).sum(axis=1)
        if costs := self._step.costs:
            total += costs.log_shares(genomes, self._pending).clip(0)
        return total + self._step.space.violation(genomes) if self._step.space.rules else total

    def _predicted(self, genomes: Genomes) -> Array:
        mean, std = self.constraints(genomes)
        margins = mean + CAUTION * std
        if self._failures is None:
            return margins
        hedge = max(self._setback, self._place)
        risks = self._failures.risks(self._pool.features(self._step, genomes), hedge)
        return np.hstack([risks, margins])

    def _fit_failures(self, surrogate: Any, rows: Indices, failed: Mask) -> Failures | None:
        """Model the risk of failing, less that at a usual success: some failures are by chance."""
        fitted = self._fit(surrogate, "failures", rows, np.where(failed, FAILURE, SUCCESS)[:, None])
        model, scaling = fitted.model, fitted.scaling
        risks = scaling.true_values(model.predict(model.points))
        usual = SUCCESS if failed.all() else float(np.median(risks[~failed]))
        if risks.max() <= usual - SUCCESS:
            return None
        features = self._pool.features(self._step, self._step.observations.genomes[rows])
        margins = Margins(model, replace(scaling, level=scaling.level - (usual - SUCCESS)))
        explained = (risks[failed].mean() - usual) / (FAILURE - SUCCESS)
        return Failures(margins, features[~failed], features[failed], max(explained, 0.4))

    def _fit(self, surrogate: Any, name: str, rows: Indices, margins: Array) -> Margins:
        step, pool = self._step, self._pool
        points = pool.features(step, step.observations.genomes[rows])
        scaling = Scaling.of_outputs(margins).spanning(points)
        model = pool.fit(step, surrogate, name, scaling.points(points), scaling.values(margins))
        return Margins(model, scaling)


def _wasted(observations: Observations, rows: Indices) -> Mask:
    """Which results lack an objective; or a constraint, unless they are older than those."""
    wasted = np.asarray(np.isnan(observations.objectives[rows]).any(axis=1))
    if observations.constraints.size:
        left_open = ~(observations.constraints[rows] < np.inf).all(axis=1)
        after_one_known = np.cumsum(observations.has_constraints(rows)) > 0
        wasted |= left_open & after_one_known & ~observations.stopped[rows]
    return wasted
