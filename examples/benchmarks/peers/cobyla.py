"""scipy's COBYLA, for measured constraints."""

from contextlib import suppress
from functools import cache

import numpy as np
from scipy.optimize import minimize

SAFETY = 1e-6  # it ends on the limits that it is given, and as likely just outside them


def solve(task):
    """One descent in the unit box, on outputs that are divided by their sizes at the start."""

    @cache  # scipy asks for the value and the constraints apart, but they cost one evaluation
    def at(*point):
        return task.evaluate(task.space.decode(np.clip(point, 0, 1)))

    dim = task.space.dim
    start = task.rng.random(dim) if task.evaluations else task.rng.uniform(0.2, 0.8, dim)
    scale, scales = max(abs(at(*start).loss), 1e-3), abs(at(*start).margins).clip(min=1)
    with suppress(ArithmeticError, ValueError):  # such as numpy's LinAlgError; it starts again
        minimize(
            lambda x: at(*x).loss / scale,
            start,
            method="COBYLA",
            bounds=[(0, 1)] * dim,
            constraints={
                "type": "ineq",
                "fun": lambda x: -(at(*x).margins + SAFETY) / scales - 1e-8,
            },
            options={"rhobeg": 0.2, "tol": 1e-7},
        )
