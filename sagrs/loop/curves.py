"""The curves of a run's trials, from which each new trial gets its rule for stopping early."""

import numpy as np

from sagrs.arrays import Array
from sagrs.evaluation.early_stopping import cutoffs
from sagrs.evaluation.job import Job
from sagrs.loop.optimizer import Optimizer
from sagrs.trial import Trial


class Curves:
    def __init__(self, optimizer: Optimizer) -> None:
        self._sign = float(optimizer.outputs.signs[0])
        self._finished: list[Array] = []
        self._stopped: list[Array] = []
        for trial in optimizer.trials:
            self.see(trial)

    def see(self, trial: Trial) -> None:
        """An infeasible trial sets no standard, since it may be better than any that counts."""
        if trial.curve and (trial.feasible or trial.state == "stopped"):
            curves = self._finished if trial.feasible else self._stopped
            curves.append(self._sign * np.array(trial.curve))

    def job(self, trial: Trial) -> Job:
        return Job(trial, cutoffs(self._finished, self._stopped, trial.number))
