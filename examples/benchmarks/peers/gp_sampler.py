"""Optuna's GPSampler."""

import torch  # noqa: F401 (Optuna would import it during the first run, and it would be timed)

from sagrs.experiments.peers import with_optuna


def solve(task):
    # The problems with several objectives are exact functions; trainings are not so smooth.
    with_optuna(task, "GPSampler", deterministic_objective=task.objectives > 1)
