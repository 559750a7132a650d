"""What the checks of every kind share. A check is a function of a `Make`, named for a property."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from sagrs.arrays import Array

Make: TypeAlias = Callable[[], Any]  # gives a fresh plugin at each call


class CheckFailed(AssertionError):
    """A plugin lacks the property that a check names."""


class NotOffered(Exception):
    """The check is about an optional part that the plugin leaves out."""


def require(condition: Any, complaint: str) -> None:
    if not condition:
        raise CheckFailed(complaint)


def finite_column(returned: Any, count: int, what: str) -> Array:
    """`returned` as `count` finite numbers."""
    column = np.asarray(returned, dtype=float)
    require(
        column.shape in [(count,), (count, 1)],
        f"{what} gave the shape {column.shape} for {count} points",
    )
    require(np.isfinite(column).all(), f"{what} gave NaN or infinity")
    return column.ravel()


def bowl(X: Array) -> Array:
    """A smooth function, tilted and off-centre, that any model should be able to learn."""
    values: Array = np.sum((X - 0.2) ** 2, axis=-1) + np.sin(2 * X[..., 0])
    return values


def unit_points(count: int, dim: int, seed: int = 0) -> Array:
    return np.random.default_rng(seed).random((count, dim))
