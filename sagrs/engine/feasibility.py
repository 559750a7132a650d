"""Where evaluating would be a waste: by the rules, by learned constraints, or for failing."""

from typing import Any

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.engine.evidence import Focus, Step
from sagrs.engine.fitting import Model, fit
from sagrs.plugins.registry import load_plugin

CAUTION = 0.8  # deviations by which a constraint must be predicted to hold
FAILURE, SUCCESS = 1.6, -0.4  # so that 0 lies nearer the successes
MOST_POINTS = 200


class Doubt:
    """Call it on points for a violation: 0 where nothing speaks against evaluating them.

    Failing is one more constraint, with a model of its own: the objective's surrogate never sees
    an invented value.
    """

    def __init__(self, step: Step, focus: Focus) -> None:
        self._space = step.space
        self._models: list[tuple[Model, float]] = []
        evidence, rows = step.evidence, focus.pool[-MOST_POINTS:]
        # An evaluation that leaves a constraint open has failed too, unless it is older than they.
        unsettled = ~(evidence.constraints[rows] < np.inf).all(axis=1)
        failed = np.isnan(evidence.values[rows]) | (unsettled & (np.cumsum(~unsettled) > 0))
        if failed.any():
            self._learn(step, rows, np.where(failed, FAILURE, SUCCESS), 0, focus.memory, "failure")
        for index, column in enumerate(evidence.constraints[rows].T):
            known = np.isfinite(column)
            if (column[known] > 0).any():
                margins = column[known] / np.abs(column[known]).max()
                self._learn(step, rows[known], margins, CAUTION, focus.memory, f"limit {index}")

    @property
    def restricts(self) -> bool:
        return bool(self._models or self._space.rules)

    def __call__(self, points: Array) -> Array:
        total = np.zeros(len(points))
        for model, caution in self._models:
            mean, std = model.predict_with_std(points)
            total += np.maximum(mean + caution * std, 0)
        return total + self._space.violation(points) if self._space.rules else total

    def _learn(
        self,
        step: Step,
        rows: Indices,
        margins: Array,
        caution: float,
        memory: dict[str, Any],
        name: str,
    ) -> None:
        surrogate = load_plugin("surrogate", "gp", warp=False)
        model = fit(surrogate, step.evidence.points[rows], margins, memory.setdefault(name, {}))
        self._models.append((model, caution))
