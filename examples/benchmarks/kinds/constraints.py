"""Measured constraints: nine problems of the G suite and a pressure vessel, as pymoo has them."""

from functools import cache, partial

import numpy as np
from pymoo.problems import get_problem
from scipy.optimize import minimize

import sagrs
from kind import Kind, Solver
from restarts import restart
from scoring import Problem, log_score

VIOLATION = 1e-6  # a point is feasible up to this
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


def evaluate_in_unit_box(model, x):
    """The objectives and the constraints of one of pymoo's problems."""
    point = model.xl + np.clip(x, 0, 1) * (model.xu - model.xl)
    return model.evaluate(point, return_values_of=["F", "G"])


class Constrained(Problem):
    def __init__(self, name, seed):
        self.model, self.optimum = get_problem(name), OPTIMA[name]
        self.dim = self.model.n_var
        super().__init__(seed, budget=20 * (self.dim + 1))

    def evaluate(self, x):
        (value,), constraints = evaluate_in_unit_box(self.model, x)
        return (value, constraints), value if all(constraints <= VIOLATION) else np.inf

    def score(self, loss):
        if loss == np.inf:
            return 0
        relative_error = (loss - self.optimum) / max(abs(self.optimum), 0.1)
        return 0.1 + 0.9 * log_score(relative_error, zero_at=1, one_at=1e-5)


def with_sagrs(problem):
    box = [(0, 1)] * problem.dim
    sagrs.minimize(
        lambda x: sagrs.Outcome(*problem(x)), box, budget=problem.budget, seed=problem.seed
    )


def with_cobyla(problem):
    rng = np.random.default_rng(problem.seed)
    restart(partial(descend, problem), rng.uniform(0.2, 0.8, problem.dim), rng)


def descend(problem, start):
    """One run of COBYLA, on outputs divided by their sizes at the start."""

    @cache  # scipy asks for the value and the constraints apart, but they cost one evaluation
    def outputs(*x):
        return problem(np.array(x))

    value, constraints = outputs(*start)
    scale, scales = max(abs(value), 1e-3), abs(constraints).clip(min=1)
    minimize(
        lambda x: outputs(*x)[0] / scale,
        start,
        method="COBYLA",
        bounds=[(0, 1)] * problem.dim,
        constraints={"type": "ineq", "fun": lambda x: -outputs(*x)[1] / scales - 1e-8},
        options={"rhobeg": 0.2, "tol": 1e-7},
    )


KIND = Kind(
    "constraints",
    "Measured constraints",
    Constrained,
    names=list(OPTIMA),
    seeds=3,
    with_sagrs=with_sagrs,
    peer=Solver("COBYLA", "scipy", with_cobyla),
)
