"""Mixed spaces: how many evaluations does sagrs need to reach Optuna TPE's median result?

    pip install optuna coco-experiment torch
    python examples/benchmarks/mixed.py peers.json

Each peer's curves are kept in the named file, so that only sagrs runs the next time. The problems
are COCO's bbob-mixint and the tuning of scikit-learn models on their bundled data.
"""

import argparse
import json
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import cocoex
import numpy as np
from sklearn import datasets
from sklearn.linear_model import ElasticNet
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_limits

import sagrs

FORMAT = 1
MIXINT = [1, 3, 6, 8, 10, 13, 15, 17, 20, 21]  # two from each of BBOB's five groups
GP_SUBSET = ["mixint-f1-d5", "mixint-f8-d5", "mixint-f15-d5", "mixint-f21-d5", "svr", "tree"]


@dataclass(frozen=True)
class Problem:
    """A variable is a list of choices, or (low, high, log); whole bounds make it an integer."""

    name: str
    variables: dict
    function: Callable[[dict], float]
    budget: int


def mixint(function, dim):
    suite = cocoex.Suite("bbob-mixint", "instances: 1", f"dimensions: {dim}")
    coco = suite.get_problem_by_function_dimension_instance(function, dim, 1)
    variables = {}
    for i, (low, high) in enumerate(zip(coco.lower_bounds, coco.upper_bounds, strict=True)):
        kind = int if i < coco.number_of_integer_variables else float
        variables[f"x{i}"] = (kind(low), kind(high), False)

    def evaluate(x, _kept_alive=suite):
        return float(coco([x[name] for name in variables]))

    return Problem(f"mixint-f{function}-d{dim}", variables, evaluate, 20 * dim)


@cache
def bundled(name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    return scale(X), y


def tuning(name, model, data, scoring, **variables):
    def loss(x):
        folds = KFold(3, shuffle=True, random_state=0)
        return -cross_val_score(model(**x), *bundled(data), cv=folds, scoring=scoring).mean()

    return Problem(name, variables, loss, 60)


def problems(functions, dim):
    yield from (mixint(function, dim) for function in functions)
    yield tuning(
        "svr",
        partial(SVR, max_iter=20_000),
        "diabetes",
        "r2",
        C=(1e-2, 1e4, True),
        gamma=(1e-4, 1.0, True),
        epsilon=(0.1, 100.0, True),
        kernel=["rbf", "sigmoid", "poly"],
    )
    yield tuning(
        "svc",
        partial(SVC, max_iter=20_000),
        "breast_cancer",
        "roc_auc",
        C=(1e-3, 1e3, True),
        gamma=(1e-5, 1.0, True),
        kernel=["rbf", "sigmoid", "poly"],
        class_weight=[None, "balanced"],
    )
    yield tuning(
        "tree",
        partial(DecisionTreeRegressor, random_state=0),
        "diabetes",
        "r2",
        max_depth=(1, 12, False),
        min_samples_leaf=(1, 100, True),
        max_features=(0.1, 1.0, False),
        ccp_alpha=(0.1, 1e3, True),
        splitter=["best", "random"],
    )
    yield tuning(
        "neighbours",
        KNeighborsClassifier,
        "wine",
        "neg_log_loss",
        n_neighbors=(1, 100, True),
        p=(1.0, 4.0, False),
        weights=["uniform", "distance"],
    )
    yield tuning(
        "elastic-net",
        ElasticNet,
        "diabetes",
        "r2",
        alpha=(1e-4, 1e2, True),
        l1_ratio=(0.01, 1.0, False),
        max_iter=(1, 1000, True),
        positive=[False, True],
    )


def run_sagrs(problem, seed):
    def variable(spec):
        if isinstance(spec, list):
            return sagrs.Choice(spec)
        low, high, log = spec
        return (sagrs.Integer if isinstance(low, int) else sagrs.Real)(low, high, log=log)

    space = {name: variable(spec) for name, spec in problem.variables.items()}
    result = sagrs.minimize(problem.function, space, budget=problem.budget, seed=seed)
    return [trial.value for trial in result.history]


def run_optuna(sampler, problem, seed):
    import optuna

    def suggest(trial, name, spec):
        if isinstance(spec, list):
            return trial.suggest_categorical(name, spec)
        low, high, log = spec
        method = trial.suggest_int if isinstance(low, int) else trial.suggest_float
        return method(name, low, high, log=log)

    def objective(trial):
        return problem.function({n: suggest(trial, n, s) for n, s in problem.variables.items()})

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=getattr(optuna.samplers, sampler)(seed=seed))
    study.optimize(objective, n_trials=problem.budget)
    return [trial.value for trial in study.trials]


def peer_runs(path, sampler, problem, seeds):
    kept = json.loads(path.read_text()) if path.exists() else {"format": FORMAT}
    runs = kept.setdefault(f"{sampler} {problem.name}", [])
    for seed in range(len(runs), seeds):
        runs.append(run_optuna(sampler, problem, seed))
        path.write_text(json.dumps(kept))
    return runs[:seeds]


def median_curve(runs):
    """The median over seeds of the best value so far."""
    return np.median(np.fmin.accumulate(np.array(runs, float), axis=1), axis=0)


def evaluations_to(level, runs):
    reached = np.flatnonzero(median_curve(runs) <= level + 1e-12 * abs(level))
    return reached[0] + 1 if len(reached) else np.inf


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("peers", type=Path, help="the file that keeps the peers' results")
    parser.add_argument("--seeds", type=int, default=3, help="for sagrs and GPSampler")
    parser.add_argument("--tpe-seeds", type=int, default=11)
    parser.add_argument("--functions", type=int, nargs="*", default=MIXINT, help="1 to 24")
    parser.add_argument("--dim", type=int, default=5, choices=[5, 10, 20])
    parser.add_argument("--only", default="", help="problems whose name contains this")
    parser.add_argument("--peers-only", action="store_true")
    parser.add_argument("--no-gp", action="store_true", help="skip GPSampler, which needs torch")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")

    print("Evaluations to reach TPE's median final result (inf: not within the budget)")
    print(f"{'problem':16}{'budget':>7}{'TPE result':>14}{'TPE':>6}{'GPSampler':>11}{'sagrs':>7}")
    shares, cpu = [], 0.0
    for problem in problems(arguments.functions, arguments.dim):
        if arguments.only not in problem.name:
            continue
        tpe = peer_runs(arguments.peers, "TPESampler", problem, arguments.tpe_seeds)
        level = median_curve(tpe)[-1]
        gp = ours = ""
        if problem.name in GP_SUBSET and not arguments.no_gp:
            runs = peer_runs(arguments.peers, "GPSampler", problem, arguments.seeds)
            gp = evaluations_to(level, runs)
        if not arguments.peers_only:
            start = time.process_time()
            ours = evaluations_to(level, [run_sagrs(problem, s) for s in range(arguments.seeds)])
            cpu += time.process_time() - start
            shares.append(ours / problem.budget)
        print(
            f"{problem.name:16}{problem.budget:7}{level:14.6g}"
            f"{evaluations_to(level, tpe):6}{gp:>11}{ours:>7}",
            flush=True,
        )
    if shares:
        print(f"Median share of TPE's budget that sagrs needs: {np.median(shares):.2f}")
        print(f"Within half: {sum(s <= 0.5 for s in shares)} of {len(shares)}; CPU {cpu:.0f} s")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
