"""What each kind of plugin provides. A plugin need not inherit from any of these."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from sagrs.arrays import Array


class Surrogate(Protocol):
    """A model of the objective. Any scikit-learn regressor is one.

    The engine fits a copy, so your object is never changed.

    Optional:
        predict(X, return_std=True): the mean and its standard deviation.
        memory: a dict of plain data. The engine hands it from one fit to the next and stores it
            with the study; nothing else is sure to outlive a fit.
        noisy: if this attribute is False, the engine sets it when noise is declared.
        multi_output: True if `y` may be (n, k), so that one fit serves k outputs.
        groups, categorical: if these attributes exist, the engine sets them before a fit. For each
            column of X: the number of its variable, and whether it is one option of a choice.
        has_prior: True if it can be fitted to no results, for the preset "catalogue".

    Optional after a fit:
        noise_: the deviation of one reading.
        metric_: a (d, d) matrix M such that the objective changes equally fast in every direction
            of X @ M.T. It shapes the region, and says which results are near.
        far_gain_: the log factor by which the farthest points cut the errors at the nearest.
            The pool grows while it is high.
        separable_: True if the variables clearly act independently. The pool is then kept small.
        expecting(X): the same model as sure as it will be once X is measured too, with `predict`.
            It spreads a batch. Without it, deviations shrink with the distance from X.
        warped_: the same model on an increasing function of the values, with `predict`, and the
            pool's `values` on that scale. Policies see it in place of the surrogate.
    """

    def fit(self, X: Array, y: Array, /) -> object: ...

    def predict(self, X: Array, /) -> Any: ...


class Objective(Protocol):
    """A problem: a space, and a function of one point of it.

    Optional: `maximize`, `noisy` and `changing` (False if absent), and `optimum`, the best value.
    One that returns several values names their directions, as `objectives = ["min", "min"]`.
    """

    @property
    def space(self) -> Any: ...

    def __call__(self, x: Any, /) -> Any: ...


@dataclass(frozen=True)
class Context:
    """What a policy may know. All points are in the coordinates that the surrogate sees."""

    predict: Callable[[Array], Array]
    predict_with_std: Callable[[Array], tuple[Array, Array]]
    points: Array  # the pool
    values: Array
    best: float  # the value to beat, which pending trials lower by their predictions
    pending: Array  # suggested, with no result yet
    step: int  # trials so far
    rng: np.random.Generator
    # With k objectives, predictions and `values` have k columns, and these stand in for `best`:
    front: Array | None = None  # (f, k): what is to be beaten, with predictions for the pending
    reference: Array | None = None  # (k,): only values below it in every objective count


class Policy(Protocol):
    """Decides which candidates earn a true evaluation.

    Optional:
        pick(candidates, count, context): the indices of `count` of the candidates, which come
            best-scored first. Without it, the first ones are taken.
        evaluates(generation): whether that whole generation (1, 2, ...) is truly evaluated.
        several_objectives: True if it can score candidates against `context.front`.
        logarithmic: True if its scores are minus the log of a gain. Under a limit on time or
            cost, the engine then divides that gain by a power of each candidate's cost.
    """

    def score(self, candidates: Array, context: Context, /) -> Array:
        """One number for each candidate; the inner search looks for the lowest."""
        ...


Mate = Callable[[list[float], list[float]], tuple[list[float], ...]]
