"""An acquisition on one model of all the outputs: the objective or residuals, and constraints."""

from dataclasses import replace
from typing import Any

import numpy as np

from sagrs.arrays import Array
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.encoding import Genomes
from sagrs.engine.scaling import Scaling
from sagrs.plugins.protocols import Context


class JointAcquisition(Acquisition):
    """An acquisition whose model predicts the objective or the residuals, and then constraints.

    Many residuals are first rotated into the span of the pool's, which keeps their sum of squares.
    """

    models_constraints = True

    def _fit(self, surrogate: Any, name: str) -> Context:
        step, pool, observations = self.step, self.pool, self.step.observations
        rows = observations.succeeded(self.rows)
        self.rows = rows = rows[observations.has_constraints(rows)]
        self.steps: dict[float, Array] = {}  # the best point within each radius, once it is solved
        self._squared = observations.residuals is not None
        scored = observations.objectives[rows]
        if observations.residuals is not None:
            scored = observations.residuals[rows]
            if scored.shape[1] > len(rows):
                scored = np.transpose(np.linalg.qr(scored.T, mode="r"))
        self._width = scored.shape[1]
        values = np.hstack([scored, observations.constraints[rows].clip(-1e100, 1e100)])
        points, centre = pool.features(step, observations.genomes[rows]), rows == pool.centre
        heights = np.abs(values - values[centre]).max(axis=0)
        self.scaling = Scaling(
            points[centre][0],
            float(np.median(np.linalg.norm(points - points[centre], axis=1))) or 1.0,
            values[centre][0],
            np.where(heights > 0, heights, 1.0),
        )
        points = self.scaling.points(points)
        self.model = pool.fit(step, surrogate, name, points, self.scaling.values(values))
        # The model is shifted to pass through the centre, against which every step is judged.
        miss = self.model.predict(points[centre])[0] * self.scaling.height
        self.scaling = replace(self.scaling, level=self.scaling.level - miss)
        self._level = float(observations.values[rows[centre][0]])
        self.height = float(np.ptp(observations.values[rows])) or 1.0
        self._latest = points[:0], values[:0]
        seen = (observations.values[rows] - self._level) / self.height
        return Context(self._mean, self._mean_and_std, points, seen, 0.0, points[:0], 0, step.rng)

    def likely_feasible(self, genomes: Genomes) -> Genomes:
        return genomes[(self._outputs(self.points(genomes))[:, self._width :] <= 0).all(axis=1)]

    def residuals(self, genomes: Genomes) -> Array:
        return self._outputs(self.points(genomes))[:, : self._width]

    def margins(self, genomes: Genomes) -> Array:
        """The measured constraints as predicted, and then those for failures and rules."""
        measured = self._outputs(self.points(genomes))[:, self._width :]
        if not self.feasibility.restricts:
            return measured
        return np.hstack([measured, self.feasibility.margins(genomes)])

    def deviations(self, genome: Genomes) -> Array:
        """The standard deviation of each of `margins` at one point; 0 for failures and rules."""
        std = self.model.predict_with_std(self.points(genome[None]))[1][0] * self.scaling.height
        deviations = np.zeros(self.margins(genome[None]).shape[1])
        deviations[: len(std) - self._width] = std[self._width :]
        return deviations

    def predict(self, genomes: Genomes) -> Array:
        return self._objective(self._outputs(self.points(genomes)))

    def violations(self, genomes: Genomes) -> Array:
        """The predicted violations, with each measured constraint over its range in the pool."""
        heights = np.asarray(self.scaling.height)[self._width :]
        measured = self._outputs(self.points(genomes))[:, self._width :] / heights
        return np.asarray(measured.clip(0).sum(axis=1) + self.feasibility.violations(genomes))

    def _outputs(self, points: Array) -> Array:
        """The predicted outputs in their own units, kept because a solver asks twice."""
        if not np.array_equal(points, self._latest[0]):
            self._latest = points, self.scaling.true_values(self.model.predict(points))
        return self._latest[1]

    def _objective(self, outputs: Array) -> Array:
        scored = outputs[:, : self._width]
        return np.asarray(np.vecdot(scored, scored) / 2) if self._squared else scored[:, 0]

    def _mean(self, points: Array) -> Array:
        return (self._objective(self._outputs(points)) - self._level) / self.height

    def _mean_and_std(self, points: Array) -> tuple[Array, Array]:
        std = (self._believer.predict_with_std(points)[1] * self.scaling.height)[:, : self._width]
        if self._squared:  # to first order
            std = std * self._outputs(points)[:, : self._width]
        return self._mean(points), np.linalg.norm(std, axis=1) / self.height
