"""Tuning neural networks and boosted trees, and stopping poor trainings early."""

from functools import partial

import optuna

import sagrs
from kind import Kind, Solver
from yahpo import NETS, TREES, Epochs, Nets, Trees


def sagrs_space(problem):
    space = {}
    for name, variable in problem.variables.items():
        when = f"booster in {problem.boosters[name]}" if name in problem.boosters else None
        if variable["type"] == "categorical":
            space[name] = sagrs.Choice(variable["choices"])
        else:
            number = sagrs.Integer if variable["type"] == "uniform_int" else sagrs.Real
            space[name] = number(
                variable["lower"], variable["upper"], log=variable["log"], when=when
            )
    return space


def with_sagrs(problem):
    objective = problem.train if isinstance(problem, Epochs) else problem
    sagrs.minimize(objective, sagrs_space(problem), budget=problem.budget, seed=problem.seed)


def suggest(trial, problem):
    """The hyperparameters of one of Optuna's trials."""
    for name, variable in problem.variables.items():
        if name in problem.boosters and trial.params["booster"] not in problem.boosters[name]:
            continue
        if variable["type"] == "categorical":
            trial.suggest_categorical(name, variable["choices"])
        else:
            number = trial.suggest_int if variable["type"] == "uniform_int" else trial.suggest_float
            number(name, variable["lower"], variable["upper"], log=variable["log"])
    return trial.params


def with_gp_sampler(problem):
    study = optuna.create_study(sampler=optuna.samplers.GPSampler(seed=problem.seed))
    study.optimize(lambda trial: problem(suggest(trial, problem)))


def with_tpe_and_halving(problem):
    def objective(trial):
        for epoch, loss in enumerate(problem.train(suggest(trial, problem)), start=1):
            trial.report(loss, step=epoch)
            if trial.should_prune():
                raise optuna.TrialPruned
        return loss

    sampler = optuna.samplers.TPESampler(seed=problem.seed)
    pruner = optuna.pruners.SuccessiveHalvingPruner()
    optuna.create_study(sampler=sampler, pruner=pruner).optimize(objective)


GP_SAMPLER = Solver("Optuna's GPSampler", "optuna", with_gp_sampler)
TPE = Solver("Optuna's TPE with a pruner", "optuna", with_tpe_and_halving)

tuning = partial(Kind, with_sagrs=with_sagrs, repositories=["slds-lmu/yahpo_data"])
KINDS = [
    tuning("nets", "Tuning neural networks", Nets, list(NETS), seeds=3, peer=GP_SAMPLER),
    tuning("trees", "Tuning boosted trees", Trees, list(TREES), seeds=2, peer=GP_SAMPLER),
    tuning("epochs", "Tuning with early stopping", Epochs, list(NETS), seeds=3, peer=TPE),
]
