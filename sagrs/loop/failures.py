"""Finds an outage that lasts: a cause of failures that does not lie in the settings.

After a long run of failures, a setting that has worked is tried again, as a control. If it works,
the failures are results. If it does not, there is an outage, and they go back in the queue.
"""

import logging
import time

from sagrs.errors import EvaluationError
from sagrs.loop.optimizer import Optimizer
from sagrs.results.trial import EDIT, Trial, trial_numbers

logger = logging.getLogger(__name__)

MAX_WARNINGS = 3  # later ones are logged as information
SHUTDOWN_SECONDS = 2  # by which a SIGTERM may reach an objective before it reaches sagrs


def _evaluated(optimizer: Optimizer) -> list[Trial]:
    """The results that the objective, as it now is, has given."""
    return [trial for trial in optimizer.trials if trial.evaluated and not trial.outdated]


def retry_advice(optimizer: Optimizer) -> str:
    """How to evaluate a resumed study's failed trials again; empty if there is no need."""
    results = _evaluated(optimizer)
    failed = [trial.number for trial in results if trial.state == "failed"]
    if not failed or not any(trial.state == "complete" for trial in results):
        return ""  # if nothing has worked yet, failures are tried again anyway
    how = "pass --retry-failed (retry_failed=True in Python)"
    return f" To evaluate the failed {trial_numbers(failed)} again, {how}."


class Failures:
    """Logs a run's failures, and tests for an outage after `give_up` of them in a row."""

    def __init__(self, optimizer: Optimizer, give_up: int) -> None:
        self._optimizer, self._give_up = optimizer, give_up
        results = _evaluated(optimizer)
        successes = [trial for trial in results if trial.state == "complete"]
        self._success = max(successes, key=lambda trial: trial.time, default=None)
        # Until something works, failures may all have come from a mistake that is now mended.
        self._early_failures = [] if successes else [t for t in results if t.state == "failed"]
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

    def see(self, trial: Trial, why: str | None) -> None:
        """Take note of a result, and log a failure: with `why`, or else its own error."""
        before = self._failed_before.pop(trial.number, 0)
        is_control = self._control is not None and trial.number == self._control.number
        if trial.origin == EDIT:  # what worked before the edit proves nothing
            self._success = None
        if trial.state == "failed":
            self._failed.append(trial)
            self._in_a_row += 1
            level = logging.WARNING if len(self._failed) <= MAX_WARNINGS else logging.INFO
            reason = (why or trial.error or "").partition("\n")[0]
            logger.log(level, "Trial %d failed: %s", trial.number, reason)
        elif is_control or not self._control:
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
        results = [
            trial for trial in self._optimizer.trials if trial.finished and not trial.outdated
        ]
        if self._control and self._success:
            raise self._stop_for_outage(self._control, self._success)
        if results and all(trial.state == "failed" for trial in results):
            raise self._nothing_succeeded(self._failed or results)
        if self.suspects_outage and not self._success:
            raise self._nothing_succeeded(self._failed)

    def _stop_for_outage(self, control: Trial, success: Trial) -> EvaluationError:
        suspects = [t for t in self._failed[self._cleared :] if t.number != control.number]
        self._optimizer.retract(control, f"a repeat of trial {success.number} during an outage")
        self._retry(suspects)
        return EvaluationError(
            f"{len(suspects)} evaluations failed, and then so did a setting that worked in trial "
            f"{success.number}, so the fault is not in the settings. They are back in the queue. "
            "If the objective often fails by chance, raise --give-up (give_up in Python). "
            f"The last error: {self._failed[-1].error}"
        )

    def _nothing_succeeded(self, failures: list[Trial]) -> EvaluationError:
        first, study = failures[0], self._optimizer.path
        advice = f"\nOnce {study.name} is resumed and works, it tries these again." if study else ""
        return EvaluationError(
            f"none of {len(failures)} evaluations succeeded. The first, trial {first.number} "
            f"at {self._optimizer.space.format(first.x)}: {first.error}{advice}"
        )
