"""Evaluations that end with no outcome, because a process was stopped or crashed.

Such a trial is run again, and fails only once the fault is shown to be its own.
"""

import logging
import time
from concurrent.futures import Future

from sagrs.errors import EvaluationError, InputError
from sagrs.evaluation.cluster import killed_its_worker
from sagrs.evaluation.job import Interrupted, WorkerLost
from sagrs.loop.optimizer import Optimizer
from sagrs.plugins.discovery import explain
from sagrs.results.outcome import InvalidResult, Outcome
from sagrs.results.trial import Trial

logger = logging.getLogger(__name__)

PAUSE_SECONDS = 1  # after an interruption, in which a shutdown may reach this process too
MAX_CRASHES = 3  # of runs during one trial; fewer may be no more than kills from outside


class LostEvaluations:
    """Decides whether a trial that lost its process runs again or fails."""

    def __init__(self, optimizer: Optimizer, workers: int, can_crash: bool) -> None:
        self._optimizer, self._workers = optimizer, workers
        claimed = [trial for trial in optimizer.pending if trial.claim and can_crash]
        self._crashes = {trial.number: optimizer.attempts(trial) for trial in claimed}
        self._to_run_alone = {n for n, count in self._crashes.items() if count >= MAX_CRASHES - 1}
        self._interrupted: set[int] = set()
        self._resume_at = 0.0

    def pause(self) -> None:
        """Sleep for a moment if an evaluation has just been interrupted."""
        if (seconds := self._resume_at - time.monotonic()) > 0:
            time.sleep(seconds)

    @property
    def isolating(self) -> bool:
        """Whether trials must run one at a time, to find the one that kills its process."""
        if self._to_run_alone:
            self._to_run_alone &= {trial.number for trial in self._optimizer.pending}
        return bool(self._to_run_alone)

    def fatal(self, trial: Trial) -> Outcome | None:
        """A failed outcome if earlier runs crashed during this trial too often; otherwise None."""
        crashes = self._crashes.pop(trial.number, 0)
        advice = (
            "With --timeout (in Python, trial_timeout and no executor), a crash fails only its "
            "own trial."
        )
        if crashes >= MAX_CRASHES:
            return Outcome(
                error=f"the process died each of the {crashes} times that it ran. {advice}"
            )
        if crashes:
            logger.warning(
                "The last run died during trial %d, which fails if that happens %d times. %s",
                *(trial.number, MAX_CRASHES, advice),
            )
        return None

    def outcome(
        self, trial: Trial, future: Future[Outcome], last_attempt: bool
    ) -> Outcome | InvalidResult | None:
        """What a finished call gave, or None if its trial is back in the queue."""
        try:
            return future.result()  # the objective's own exceptions are outcomes already
        except InvalidResult as error:
            return error
        except InputError:
            raise
        except Interrupted as error:
            if last_attempt or trial.number in self._interrupted:
                return Outcome(error=str(error))
            logger.warning("Trial %d was stopped from outside, and is offered again.", trial.number)
            self._interrupted.add(trial.number)
            self._resume_at = time.monotonic() + PAUSE_SECONDS
        except WorkerLost as error:
            return Outcome(error=str(error))
        except Exception as error:
            if not killed_its_worker(error):
                problem = f"trial {trial.number} could not be run: {explain(error)}"
                raise EvaluationError(problem) from error
            if trial.number in self._to_run_alone or self._workers == 1:
                return Outcome(error="its worker process died, each time that Dask ran it")
            self._to_run_alone.add(trial.number)
        self._optimizer.release([trial])
        return None
