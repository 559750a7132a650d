"""Finds an outage that lasts: a cause of failures that does not lie in the settings.

After a long run of failures, a setting that has worked is tried again, as a control. If it works,
the failures are results. If it does not, there is an outage, and they go back in the queue.
"""

import logging
import time

from sagrs.errors import EvaluationError
from sagrs.loop.optimizer import Optimizer
from sagrs.results.trial import EDIT, State, Trial, trial_numbers

logger = logging.getLogger(__name__)

SHUTDOWN_SECONDS = 2  # by which a SIGTERM may reach an objective before it reaches sagrs


def _evaluated(optimizer: Optimizer, state: State) -> list[Trial]:
    """The results in this state that the objective, as it now is, has given."""
    return [t for t in optimizer.trials if t.state == state and t.evaluated and not t.outdated]


def retry_advice(optimizer: Optimizer) -> str:
    """How to evaluate a resumed study's failed trials again; empty if there is no need."""
    failed = [trial.number for trial in _evaluated(optimizer, "failed")]
    if not failed or not _evaluated(optimizer, "complete"):
        return ""  # if nothing has worked yet, failures are tried again anyway
    how = "pass --retry-failed (retry_failed=True in Python)"
    return f" To evaluate the failed {trial_numbers(failed)} again, {how}."


class Failures:
    """Tests for an outage after `give_up` failures in a row."""

    def __init__(self, optimizer: Optimizer, give_up: int) -> None:
        self._optimizer, self._give_up = optimizer, give_up
        self._success = max(_evaluated(optimizer, "complete"), key=lambda t: t.time, default=None)
        # Until something works, failures may all have come from a mistake that is now mended.
        self._early_failures = [] if self._success else _evaluated(optimizer, "failed")
        self._failed: list[Trial] = []
        self._in_a_row = 0
        self._failed_before: dict[int, int] = {}  # by running trial: failures at its start
        self._cleared = 0  # how many failures came before a success, and so were no outage
        self._control: Trial | None = None
        if optimizer.budget is not None and optimizer.nfev >= optimizer.budget:
            self._retry_early_failures()

    @property
    def suspects_outage(self) -> bool:
        """Whether so many have failed in a row that only a control may start."""
        return self._control is not None or self._in_a_row >= self._give_up

    def control(self) -> Trial | None:
        """A repeat of the last success; None if one has started, or nothing has worked."""
        if self._control or not self._success:
            return None
        self._control = self._optimizer.repeat(self._success, claim=True)
        return self._control

    def start(self, trial: Trial) -> None:
        self._failed_before[trial.number] = len(self._failed)

    def see(self, trial: Trial) -> None:
        """Take note of a result."""
        before = self._failed_before.pop(trial.number, 0)
        if trial.origin == EDIT:  # what worked before the edit proves nothing
            self._success = None
        if trial.state == "failed":
            self._failed.append(trial)
            self._in_a_row += 1
        elif not self._control or trial.number == self._control.number:
            self._cleared, self._in_a_row, self._control = max(self._cleared, before), 0, None
            self._success = trial if trial.state == "complete" else self._success
            self._retry_early_failures()

    def _retry_early_failures(self) -> None:
        if self._early_failures:
            logger.warning("Trying again the %d that failed before.", len(self._early_failures))
            self._retry(self._early_failures)
            self._early_failures = []

    def _retry(self, trials: list[Trial]) -> None:
        failed = {trial.number for trial in self._optimizer.trials if trial.state == "failed"}
        self._optimizer.retry([trial for trial in trials if trial.number in failed])

    def shut_down(self, workers: int) -> None:
        """Queue again the failures that a SIGTERM may have caused on its way here."""
        since = time.time() - SHUTDOWN_SECONDS
        self._retry([trial for trial in self._failed[-workers:] if trial.time > since])

    def conclude(self) -> None:
        """At the end of a run, raise an EvaluationError for an outage, or if nothing worked."""
        if (control := self._control) and (success := self._success):
            suspects = [t for t in self._failed[self._cleared :] if t.number != control.number]
            self._optimizer.retract(control, f"a repeat of trial {success.number} during an outage")
            self._retry(suspects)
            raise EvaluationError(
                f"{len(suspects)} evaluations failed, and then so did a setting that worked in "
                f"trial {success.number}, so the fault is not in the settings. They are back in "
                "the queue. If the objective often fails by chance, raise --give-up (give_up in "
                f"Python). The last error: {self._failed[-1].error}"
            )
        results = [t for t in self._optimizer.trials if t.finished and not t.outdated]
        all_failed = {trial.state for trial in results} == {"failed"}
        if all_failed or (self.suspects_outage and not self._success):
            failures, study = self._failed or results, self._optimizer.path
            advice = study and f"\nOnce {study.name} is resumed and works, it tries these again."
            raise EvaluationError(
                f"none of {len(failures)} evaluations succeeded. The first, trial "
                f"{failures[0].number} at {self._optimizer.space.format(failures[0].x)}: "
                f"{failures[0].error}{advice or ''}"
            )
