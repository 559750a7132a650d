"""DFO-LS, for least squares."""

from contextlib import suppress

import dfols
import numpy as np


def solve(task):
    """One descent in the unit box: the first from `x0`, and later ones from random points."""

    def residuals(point):
        return task.evaluate(task.space.decode(point.clip(0, 1))).residuals.copy()

    dim = task.space.dim
    is_first = task.x0 is not None and not task.evaluations
    start = task.space.encode(task.x0) if is_first else task.rng.random(dim)
    box = np.zeros(dim), np.ones(dim)
    with suppress(ArithmeticError, ValueError):  # such as numpy's LinAlgError; it starts again
        dfols.solve(residuals, start, bounds=box, rhobeg=0.1, rhoend=1e-10, do_logging=False)
