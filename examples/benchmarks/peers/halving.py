"""Optuna's TPE, with successive halving to stop poor trials early."""

from optuna.pruners import SuccessiveHalvingPruner

from sagrs.experiments.peers import with_optuna


def solve(task):
    with_optuna(task, "TPESampler", SuccessiveHalvingPruner())
