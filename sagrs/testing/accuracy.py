"""How well a surrogate predicts points that it has not seen."""

from typing import Any

import numpy as np

from sagrs.arrays import Array
from sagrs.engine.model import Model, own_copy
from sagrs.plugins.registry import load_objective, load_plugin
from sagrs.testing.tools import unit_points

PROBLEMS = [("rosenbrock", 2), ("ackley", 2), ("schwefel", 2), ("rosenbrock", 5), ("griewank", 10)]
POINTS_PER_DIMENSION = 20
HELD_OUT = 200
DRAWS = 3
WORST_ERROR = 0.7  # that counts as learning, where predicting the mean scores 1


def held_out_errors(surrogate: Any) -> dict[str, float]:
    """A surrogate's error on each of a few objectives: 0 is exact, and their mean scores 1.

    Each is the median over fits to uniform points. `surrogate` is as for `load_plugin`.
    """
    unfitted = load_plugin("surrogate", surrogate)
    return {
        f"{name} {dim}-d": float(np.median([_error(unfitted, name, dim, s) for s in range(DRAWS)]))
        for name, dim in PROBLEMS
    }


def relative_error(predicted: Array, true: Array) -> float:
    """Root-mean-square error over the values' deviation: 0 is exact, and their mean scores 1."""
    return float(np.sqrt(np.mean((predicted - true) ** 2)) / true.std())


def _error(unfitted: Any, name: str, dim: int, seed: int) -> float:
    objective = load_objective(name, dim)
    low, high = np.transpose(objective.space)
    X = unit_points(HELD_OUT + POINTS_PER_DIMENSION * dim, dim, seed)
    y = np.array([objective(x) for x in low + X * (high - low)])
    model = Model(own_copy(unfitted), X[HELD_OUT:], y[HELD_OUT:])
    return relative_error(model.predict(X[:HELD_OUT]), y[:HELD_OUT])
