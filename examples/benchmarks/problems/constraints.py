"""Measured constraints: nine problems of the G suite and a pressure vessel, as pymoo has them."""

from functools import partial

import numpy as np
from pymoo.problems import get_problem

import sagrs
from sagrs.experiments import Problem

TOLERANCE = 1e-6  # a point is feasible up to this
OPTIMA = {
    "g1": -15.0,
    "g4": -30665.53908,
    "g6": -6961.813876,
    "g7": 24.30620907,
    "g8": -0.09582504142,
    "g9": 680.6300574,
    "g10": 7049.248022,
    "g18": -0.8660254957,
    "g24": -5.508013321,
    "pressure_vessel": 5885.3,
}


def evaluate(model, x):
    point = model.xl + x * (model.xu - model.xl)
    (value,), constraints = model.evaluate(point, return_values_of=["F", "G"])
    return sagrs.Outcome(value, constraints - TOLERANCE)


def constraints():
    """Any feasible point reaches a tenth of the targets. The rest are relative errors."""
    errors = np.r_[[np.inf] * 10, np.geomspace(1, 1e-5, 91)]
    for name, optimum in OPTIMA.items():
        model = get_problem(name)
        yield Problem(
            partial(evaluate, model),
            bounds=[(0, 1)] * model.n_var,
            budget=20 * (model.n_var + 1),
            name=name,
            targets=optimum + errors * max(abs(optimum), 0.1),
        )
