"""What the checks of every kind share.

In a kind's module, each public function of just a `Make` is a check, named for its property.
"""

import warnings
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from sagrs.arrays import Array
from sagrs.engine.model import Model
from sagrs.loop.minimize import minimize

Make: TypeAlias = Callable[[], Any]  # gives a fresh plugin at each call


class CheckFailed(AssertionError):
    """A plugin lacks the property that a check names."""


class CheckSkipped(Exception):
    """The check is about an optional part that the plugin leaves out."""


class CheckWarned(Exception):
    """The plugin works under the defaults, but has a weakness that its author should know of."""


def require(condition: Any, complaint: str) -> None:
    """Fail the check with this complaint, unless the condition holds."""
    if not condition:
        raise CheckFailed(complaint)


def require_a_guided_search(function: Any = None, **options: Any) -> None:
    """Require that a short run makes predictions; after a failed fit the engine only warns."""
    with warnings.catch_warnings(record=True, action="always") as warned:
        result = minimize(
            function or bowl, [(0, 1)] * 2, budget=15, seed=0, progress=False, **options
        )
    reason = warned[-1].message if warned else "its predictions were not finite"
    guided = any(trial.predicted is not None for trial in result.history)
    require(guided, f"none of 15 trials came from it: {reason}")


def bowl(X: Array) -> Array:
    """A smooth function, tilted and off-centre, that any model should be able to learn."""
    values: Array = np.sum((X - 0.2) ** 2, axis=-1) + np.sin(2 * X[..., 0])
    return values


def unit_points(count: int, dim: int, seed: int = 0) -> Array:
    return np.random.default_rng(seed).random((count, dim))


POINTS, UNSEEN = unit_points(40, 2), unit_points(50, 2, seed=1)
VALUES = bowl(POINTS)


def fitted(make: Make, X: Array = POINTS, y: Array = VALUES) -> Model:
    """A fresh surrogate, fitted as the engine would."""
    return Model(make(), X, y)


def column(returned: Any, count: int, what: str) -> Array:
    """`returned` as `count` finite numbers."""
    numbers = np.asarray(returned, dtype=float)
    require(
        numbers.shape in [(count,), (count, 1)],
        f"{what} gave the shape {numbers.shape} for {count} points",
    )
    require(np.isfinite(numbers).all(), f"{what} gave NaN or infinity")
    return numbers.ravel()


def agree(first: Array, second: Array) -> bool:
    """Whether two sets of predictions of the bowl are equal but for rounding."""
    return np.allclose(first, second, rtol=0, atol=1e-6 * np.ptp(VALUES))
