"""Array types and helpers. Points are (n, d), values are (n,), and lower is better."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Seed: TypeAlias = int | np.random.Generator | None


def clamp(numbers: Array, low: Array | float, high: Array | float) -> Array:
    """`np.clip`, without its overhead on small arrays."""
    return np.asarray(np.minimum(np.maximum(numbers, low), high))


def objects(values: Sequence[Any]) -> NDArray[np.object_]:
    """A flat array of exactly these objects, even if they are sequences themselves."""
    return np.fromiter(values, dtype=object, count=len(values))


def midranks(values: Array, ordered: Array) -> Array:
    """For each value, how many of the sorted `ordered` are below it, counting a tie as half."""
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / 2
