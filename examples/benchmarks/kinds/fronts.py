"""Two or three objectives. The loss is the share of the best known hypervolume that is missing."""

import moocore
import numpy as np
import optuna
from pymoo.problems import get_problem

import sagrs
from constraints import evaluate_in_unit_box
from kind import Kind, Solver
from sagrs_plugins.objectives.suites import BBOB
from scoring import Problem, log_score

REFERENCE_POINT = 1.1  # where the ideal point is 0 and the nadir 1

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


class Front(Problem):
    def __init__(self, name, seed):
        super().__init__(seed, budget=80)
        self.ideal, self.nadir, self.volume = map(np.array, FRONTS[name])
        self.feasible = np.empty((0, len(self.ideal)))
        if name in PAIRS:
            first, second = PAIRS[name]
            pair = BBOB(first, instance=2, dim=5), BBOB(second, instance=3, dim=5)
            self.dim, self.constrained = 5, False
            self.outputs = lambda x: (np.array([f(10 * x - 5) for f in pair]), np.empty(0))
        else:
            model = get_problem(name, **SIZES.get(name, {}))
            self.dim, self.constrained = model.n_var, model.has_constraints()
            self.outputs = lambda x: evaluate_in_unit_box(model, x)

    def evaluate(self, x):
        values, constraints = self.outputs(np.asarray(x))
        if all(constraints <= 0):
            scaled = (values - self.ideal) / (self.nadir - self.ideal)
            self.feasible = np.vstack([self.feasible, scaled])
        volume = moocore.hypervolume(self.feasible, ref=REFERENCE_POINT)
        return (values.tolist(), constraints.tolist()), 1 - volume / self.volume

    def score(self, loss):
        return log_score(loss, zero_at=1, one_at=0.01)


def with_sagrs(problem):
    sagrs.minimize(
        lambda x: sagrs.Outcome(*problem(x)),
        [(0, 1)] * problem.dim,
        objectives=["min"] * len(problem.ideal),
        budget=problem.budget,
        seed=problem.seed,
    )


def with_gp_sampler(problem):
    constraints = {}  # by the trial's number

    def objective(trial):
        x = [trial.suggest_float(f"x{axis}", 0, 1) for axis in range(problem.dim)]
        values, constraints[trial.number] = problem(x)
        return values

    sampler = optuna.samplers.GPSampler(
        seed=problem.seed,
        deterministic_objective=True,
        constraints_func=(lambda trial: constraints[trial.number]) if problem.constrained else None,
    )
    study = optuna.create_study(sampler=sampler, directions=["minimize"] * len(problem.ideal))
    study.optimize(objective)


KIND = Kind(
    "fronts",
    "Two or three objectives",
    Front,
    names=list(FRONTS),
    seeds=2,
    with_sagrs=with_sagrs,
    peer=Solver("Optuna's GPSampler", "optuna", with_gp_sampler),
)
