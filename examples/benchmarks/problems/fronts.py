"""Two or three objectives: four pairs of BBOB functions, and eight of pymoo's problems."""

from functools import partial

import numpy as np
from pymoo.problems import get_problem

from sagrs.experiments import Problem
from sagrs_plugins.objectives.suites import BBOB

REFERENCE_POINT = 1.1  # of the hypervolumes below, where the ideal point is 0 and the nadir 1

# The ideal point, nadir and hypervolume of the front from 40,000 evaluations of NSGA-II.
FRONTS = {
    "f5-f9": ([31.74, -50.02], [85.36325, 375845.2], 1.120026),
    "f7-f10": ([396.04, 54.32], [517.9866, 4607118], 1.193089),
    "f11-f17": ([-118.46, 49.71], [36300280, 52.5634], 1.031562),
    "f12-f22": ([37.35, 100.03], [16500790, 138.2478], 1.167701),
    "zdt2": ([0, 0], [0.9999016, 1], 0.5431531),
    "zdt6": ([0.2807753, 0.001601116], [0.9998695, 0.9231933], 0.6154266),
    "wfg4": ([0.01458256, 0.02815488], [1.999954, 3.9999], 0.4275651),
    "dtlz4": ([0, 0, 0], [1.000005, 1.000903, 1.000027], 0.7998193),
    "dtlz5": ([0, 0, 0], [0.7071084, 0.707107, 1], 0.2696978),
    "bnh": ([0, 4], [129.7875, 48.22687], 1.008694),
    "tnk": ([0.04621348, 0.04355488], [1.039356, 1.036217], 0.5181218),
    "srn": ([10.10405, -217.5641], [220.8331, 1.298106], 0.7435327),
}
PAIRS = {"f5-f9": (5, 9), "f7-f10": (7, 10), "f11-f17": (11, 17), "f12-f22": (12, 22)}  # of BBOB
SIZES = {
    "zdt2": {"n_var": 6},
    "zdt6": {"n_var": 6},
    "wfg4": {"n_var": 6, "n_obj": 2},
    "dtlz4": {"n_var": 5, "n_obj": 3},
    "dtlz5": {"n_var": 5, "n_obj": 3},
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
            pair = BBOB(first, instance=11, dim=5), BBOB(second, instance=12, dim=5)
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
