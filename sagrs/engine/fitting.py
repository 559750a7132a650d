"""A fitted surrogate, with an uncertainty whether or not it has one of its own."""

import copy
import functools
import inspect
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from sagrs.arrays import Array
from sagrs.errors import PluginError


class Model:
    """A surrogate and the pool that it was fitted to."""

    def __init__(self, surrogate: Any, points: Array, values: Array) -> None:
        self.surrogate, self.points, self.values = surrogate, points, values
        self._kind: Any = type(surrogate)

    def predict(self, points: Array) -> Array:
        return self._column(self.surrogate.predict(points), len(points))

    def predict_with_std(self, points: Array) -> tuple[Array, Array]:
        if gives_std(self._kind):
            mean, std = self.surrogate.predict(points, return_std=True)
            return self._column(mean, len(points)), self._column(std, len(points))
        return self.predict(points), self._slope * cdist(points, self.points).min(axis=1)

    @functools.cached_property
    def _slope(self) -> float:
        """How fast the values change between nearest neighbours."""
        distances = cdist(self.points, self.points)
        distances[distances == 0] = np.inf
        rises = np.abs(self.values - self.values[distances.argmin(axis=1)])
        return float(np.median(rises / distances.min(axis=1))) or 1.0

    def _column(self, returned: Any, count: int) -> Array:
        column = np.asarray(returned, dtype=float).ravel()
        if len(column) != count:
            name = self._kind.__name__
            raise PluginError(f"{name}.predict returned {len(column)} numbers for {count} points")
        return column


@functools.cache
def gives_std(kind: Any) -> bool:
    return "return_std" in inspect.signature(kind.predict).parameters


def fit(
    surrogate: Any, points: Array, values: Array, memory: dict[str, Any] | None = None
) -> Model:
    """Fit on copies of the pool. A surrogate with a `memory` is lent this one, and updates it."""
    remembers = memory is not None and hasattr(surrogate, "memory")
    if remembers:
        surrogate.memory = dict(memory or {})
    surrogate.fit(points.copy(), values.copy())
    if remembers and memory is not None:
        memory.update(surrogate.memory)
    return Model(surrogate, points, values)


def repeatable(surrogate: Any) -> Any:
    """A scikit-learn estimator with no seed would draw from NumPy's global state: seed a copy."""
    parameters = surrogate.get_params() if hasattr(surrogate, "get_params") else {}
    unseeded = [k for k, v in parameters.items() if k.endswith("random_state") and v is None]
    if not unseeded:
        return surrogate
    return copy.deepcopy(surrogate).set_params(**dict.fromkeys(unseeded, 0))
