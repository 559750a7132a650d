"""A few steps of a gradient solver on an acquisition, which can follow an active constraint."""

import numpy as np
from scipy.optimize import minimize

from sagrs.arrays import Array, Mask
from sagrs.engine.acquisition import Acquisition

ITERATIONS = 6
UNIT = 0.1  # of the box: about the length of the solver's first step
DIFFERENCE = 1e-5
CLEARANCE = 1e-5  # the solver ends on either side of a constraint


def polish(acquisition: Acquisition, start: Array, free: Mask) -> Array:
    """The points that SLSQP tries from `start`, moving its `free` coordinates in the unit box."""
    feasibility = acquisition.feasibility
    shifts = np.vstack([np.zeros(len(start)), DIFFERENCE * np.eye(len(start))[free]])
    tried: dict[bytes, tuple[Array, Array, Array]] = {}

    def at(move: Array) -> tuple[Array, Array, Array]:
        """The point; its score and slacks; their gradients. One call of the models gives all."""
        if (key := move.tobytes()) not in tried:
            point = start.copy()
            point[free] += UNIT * move
            rows = acquisition.scores(point + shifts)[:, None]
            if feasibility.restricts:
                rows = np.c_[rows, -feasibility.margins(point + shifts) - CLEARANCE]
            slopes = np.ascontiguousarray((rows[1:] - rows[0]).T * UNIT / DIFFERENCE)
            tried[key] = point, rows[0], slopes
        return tried[key]

    minimize(
        lambda move: at(move)[1][0],
        np.zeros(free.sum()),
        jac=lambda move: at(move)[2][0],
        method="SLSQP",
        bounds=np.c_[-start[free], 1 - start[free]] / UNIT,
        constraints={"type": "ineq", "fun": lambda m: at(m)[1][1:], "jac": lambda m: at(m)[2][1:]},
        options={"maxiter": ITERATIONS, "ftol": 1e-2},
    )
    points = np.array([point for point, _, _ in tried.values()])
    return points[np.isfinite(points).all(axis=1)].round(10).clip(0, 1) + 0.0  # 0, not 1e-17
