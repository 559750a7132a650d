"""Two or three objectives: four pairs of BBOB functions, and eight of pymoo's problems."""

from functools import partial

import numpy as np
from pymoo.problems import get_problem

from sagrs.experiments import Problem
from sagrs_plugins.objectives.suites import BBOB

REFERENCE_POINT = 1.1  # of the hypervolumes below, where the ideal point is 0 and the nadir 1

# The ideal point, nadir and hypervolume of the front from 40,000 evaluations of NSGA-II.
FRONTS = {
    "f1-f8": ([394.48, 98.62], [462.5346, 263100.3], 1.131753),
    "f2-f13": ([-92.09, -279.95], [10818409, 250.6611], 1.022629),
    "f6-f14": ([31.37, 77.31], [3680.603, 90.43423], 1.199114),
    "f14-f21": ([-179.54, -370.84], [-165.16886, -319.09167], 1.101310),
    "zdt1": ([0, 0], [0.9991136, 0.9779793], 0.8687465),
    "zdt3": ([0, -0.7733688], [0.8503639, 0.9804512], 0.7211835),
    "kursawe": ([-19.99939, -11.62717], [-14.45206, 0.001597], 0.6142189),
    "dtlz2": ([0, 0, 0], [1.000739, 1.004952, 1.000019], 0.8023010),
    "dtlz7": ([0, 0, 2.614032], [0.8753491, 0.8788706, 6.000529], 0.6140292),
    "welded_beam": ([2.489199, 0.00043904], [36.65323, 0.009266046], 1.097487),
    "osy": ([-273.8163, 4.004043], [-45.19405, 75.77265], 0.9635365),
    "carside": ([23.65221, 3.585318, 10.61116], [42.75363, 3.999985, 12.51529], 0.8507295),
}
PAIRS = {"f1-f8": (1, 8), "f2-f13": (2, 13), "f6-f14": (6, 14), "f14-f21": (14, 21)}  # of BBOB
SIZES = {
    "zdt1": {"n_var": 6},
    "zdt3": {"n_var": 6},
    "dtlz2": {"n_var": 5, "n_obj": 3},
    "dtlz7": {"n_var": 5, "n_obj": 3},
}


def numbered(letter, values):
    return {f"{letter}{number}": value for number, value in enumerate(values, 1)}


def evaluate_pair(pair, x):
    return numbered("f", [function(10 * x - 5) for function in pair])


def evaluate_model(model, x):
    point = model.xl + x * (model.xu - model.xl)
    values, constraints = model.evaluate(point, return_values_of=["F", "G"])
    return numbered("f", values) | numbered("g", constraints)


def fronts():
    """The targets shrink the missing hypervolume by up to two decades."""
    for name, (ideal, nadir, volume) in FRONTS.items():
        if name in PAIRS:
            first, second = PAIRS[name]
            pair = BBOB(first, instance=2, dim=5), BBOB(second, instance=3, dim=5)
            objective, dim, constraints = partial(evaluate_pair, pair), 5, 0
        else:
            model = get_problem(name, **SIZES.get(name, {}))
            objective, dim = partial(evaluate_model, model), model.n_var
            constraints = model.n_ieq_constr
        share = volume / REFERENCE_POINT ** len(ideal)  # of the box, as sagrs counts it
        yield Problem(
            objective,
            bounds=[(0, 1)] * dim,
            budget=80,
            name=name,
            objectives=numbered("f", ["min"] * len(ideal)),
            constraints=list(numbered("g", range(constraints))),
            targets=share * (1 - np.geomspace(1, 0.01, 101)[1:]),
            front=(ideal, nadir),
        )
