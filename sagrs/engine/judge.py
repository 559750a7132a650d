"""A fitted surrogate and a policy, as one score over the points of the space."""

from dataclasses import replace
from typing import Any

import numpy as np

from sagrs.arrays import Array
from sagrs.engine.evidence import Focus, Step
from sagrs.engine.feasibility import Doubt
from sagrs.engine.fitting import Model, fit
from sagrs.engine.frame import Frame
from sagrs.errors import PluginError
from sagrs.plugins.protocols import Context

FORBIDDEN = 1e200  # scores from here up belong to points that should not be evaluated


class Judge:
    """Call it on points of the space for their scores; lower is better."""

    def __init__(
        self,
        step: Step,
        focus: Focus,
        surrogate: Any,
        island: int,
        policy: Any,
        doubt: Doubt,
    ) -> None:
        evidence, self._policy, self.doubt = step.evidence, policy, doubt
        self.pool = evidence.succeeded(focus.pool)
        points, values = evidence.points[self.pool], evidence.values[self.pool]
        self.frame = Frame()
        if focus.centre is not None:
            centre, level = evidence.points[focus.centre], evidence.values[focus.centre]
            self.frame = Frame.around(centre, level, points, values)
        points, values = self.frame.points(points), self.frame.values(values)
        memory = focus.memory.setdefault(f"surrogate {island}", {})
        for _ in range(focus.fits if hasattr(surrogate, "memory") else 1):
            self.model = fit(surrogate, points, values, memory)
        seen = self.model
        if warped := getattr(surrogate, "warped_", None):
            seen = Model(warped, points, warped.values)
        best = seen.values.min(initial=np.inf)
        if focus.centre is not None:  # the model's value, which under noise is not the reading
            best = seen.predict(self.frame.points(evidence.points[[focus.centre]]))[0]
        self._context = Context(
            predict=seen.predict,
            predict_with_std=seen.predict_with_std,
            points=_read_only(points),
            values=_read_only(seen.values),
            best=float(best),
            pending=points[:0],
            step=0,
            rng=step.rng,
        )
        self.mind_pending(step)

    def mind_pending(self, step: Step) -> None:
        pending = _read_only(self.frame.points(step.evidence.pending))
        self._context = replace(self._context, pending=pending, step=step.evidence.trials)

    def predict(self, points: Array) -> Array:
        """In the objective's units."""
        return self.frame.true_values(self.model.predict(self.frame.points(points)))

    def height(self, points: Array) -> Array:
        """The prediction as the policy sees it, with none of the objective's offset or scale."""
        return self._context.predict(self.frame.points(points))

    def best_row(self, step: Step) -> int:
        """The result in the pool that the surrogate thinks best, whatever its reading."""
        evidence = step.evidence
        means = self.height(evidence.points[self.pool])
        outside = ~step.space.contains(evidence.points[self.pool])
        return int(self.pool[np.lexsort((means, evidence.violations(self.pool), outside))[0]])

    def merit(self, points: Array) -> Array:
        """The policy's score alone, which is defined outside the space too."""
        scores = self._policy.score(self.frame.points(points), self._context)
        if np.shape(scores) != (len(points),):
            name = type(self._policy).__name__
            raise PluginError(f"{name}.score returned {np.shape(scores)} for {len(points)} points")
        return np.asarray(scores, dtype=float)

    def __call__(self, points: Array) -> Array:
        return forbid(self.merit(points), self.doubt(points))

    def pick(self, ranked: Array, count: int) -> Array:
        if not hasattr(self._policy, "pick"):
            return ranked[:count]
        count = min(count, len(ranked))
        picks = self._policy.pick(self.frame.points(ranked), count, self._context)
        return ranked[list(dict.fromkeys(np.asarray(picks, dtype=int).tolist()))[:count]]


def forbid(scores: Array, violations: Array) -> Array:
    """Put the points with a violation last, the smaller violations first among them."""
    if not violations.any():
        return scores
    return np.where(violations > 0, FORBIDDEN * (1 + np.log1p(np.fmax(violations, 0))), scores)


def _read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view
