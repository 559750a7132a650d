"""Measured constraints: five of pymoo's problems, and four textbook designs.

Each design returns its cost, and then its constraints, which are met at 0 or below.
"""

from functools import partial

import numpy as np
from pymoo.problems import get_problem

import sagrs
from sagrs.experiments import Problem

TOLERANCE = 1e-6  # a point is feasible up to this
FROM_PYMOO = ["g2", "g12", "g16", "g19", "cantilevered_beam"]


def spring(wire, coil, turns):
    """The weight of a coil spring, under limits on deflection, shear, surge and width."""
    shear = (4 * coil**2 - wire * coil) / (12566 * wire**3 * (coil - wire))
    return (
        (turns + 2) * coil * wire**2,
        1 - coil**3 * turns / (71785 * wire**4),
        shear + 1 / (5108 * wire**2) - 1,
        1 - 140.45 * wire / (coil**2 * turns),
        (wire + coil) / 1.5 - 1,
    )


def truss(outer, middle):
    """The volume of three bars, under a limit on the stress in each."""
    stiffness = np.sqrt(2) * outer**2 + 2 * outer * middle
    return (
        100 * (2 * np.sqrt(2) * outer + middle),
        (np.sqrt(2) * outer + middle) / stiffness - 1,
        middle / stiffness - 1,
        1 / (outer + np.sqrt(2) * middle) - 1,
    )


def cantilever(*widths):
    """The weight of five hollow blocks in a row, under a limit on the tip's deflection."""
    return 0.0624 * sum(widths), np.dot([61, 37, 19, 7, 1], np.power(widths, -3)) - 1


def column(diameter, wall):
    """The cost of a tube, which must neither yield nor buckle."""
    return (
        9.82 * diameter * wall + 2 * diameter,
        1.593 / (diameter * wall) - 1,
        47.3 / (diameter * wall * (diameter**2 + wall**2)) - 1,
    )


# The lower bounds, the upper bounds, and the least cost that SLSQP finds from 200 starts.
DESIGNS = {
    spring: ([0.05, 0.25, 2], [2, 1.3, 15], 0.01266523279),
    truss: ([0.001, 0.001], [1, 1], 263.8958431),
    cantilever: ([1] * 5, [100] * 5, 1.339956360),
    column: ([2, 0.2], [14, 0.8], 26.52566639),
}


def pymoo_design(model, *point):
    return np.concatenate(model.evaluate(np.array(point), return_values_of=["F", "G"]))


def evaluate(design, low, high, x):
    cost, *constraints = design(*(low + x * np.subtract(high, low)))
    return sagrs.Outcome(cost, np.subtract(constraints, TOLERANCE))


def problem(name, design, low, high, optimum):
    """Any feasible point reaches a tenth of the targets. The rest are relative errors."""
    errors = np.r_[[np.inf] * 10, np.geomspace(1, 1e-5, 91)]
    return Problem(
        partial(evaluate, design, low, high),
        bounds=[(0, 1)] * len(low),
        budget=20 * (len(low) + 1),
        name=name,
        targets=optimum + errors * abs(optimum),
    )


def constraints():
    for name in FROM_PYMOO:
        model = get_problem(name)
        optimum = model.pareto_front().item()
        yield problem(name, partial(pymoo_design, model), model.xl, model.xu, optimum)
    for design, terms in DESIGNS.items():
        yield problem(design.__name__, design, *terms)
