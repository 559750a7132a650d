"""Evaluations that end with no outcome, because a process was stopped or crashed.

Such a trial is run again, and fails only once the fault is shown to be its own.
"""

import logging
import time
from concurrent.futures import Future

from sagrs.errors import EvaluationError, InputError
from sagrs.evaluation.cluster import killed_its_worker
from sagrs.evaluation.interruptions import Interrupted, WorkerLost
from sagrs.loop.optimizer import Optimizer
from sagrs.outcome import InvalidResult, Outcome
from sagrs.plugins.discovery import explain
from sagrs.trial import Trial

logger = logging.getLogger(__name__)

PAUSE_SECONDS = 1  # after an interruption, in which a shutdown may reach this process too
MOST_DEATHS = 3  # of runs during one trial; fewer may be no more than kills from outside


class LostEvaluations:
    """Follows one run. `in_process` says that a crash of the objective would end this process."""

    def __init__(self, optimizer: Optimizer, workers: int, in_process: bool) -> None:
        self._optimizer, self._workers = optimizer, workers
        self._inherited = {trial.number for trial in optimizer.pending} if in_process else set()
        self._interrupted: set[int] = set()
        self._resume_at = 0.0
        self._to_run_alone: list[Trial] = []  # each was on a Dask worker that crashed
        self._alone: Trial | None = None

    def pause(self) -> None:
        """Sleep for a moment if an evaluation has just been interrupted."""
        if (seconds := self._resume_at - time.monotonic()) > 0:
            time.sleep(seconds)

    @property
    def isolating(self) -> bool:
        """Whether trials must run one at a time, to find the one that kills its worker."""
        return bool(self._alone or self._to_run_alone)

    def next_alone(self) -> Trial | None:
        self._alone = self._to_run_alone.pop(0) if self._to_run_alone else None
        return self._alone

    def fatal(self, trial: Trial) -> Outcome | None:
        """A failure for a trial that earlier runs kept dying in, as they would of a segfault."""
        if trial.number not in self._inherited:
            return None
        deaths = self._optimizer.attempts(trial) - 1
        advice = "With --timeout (trial_timeout in Python), a crash fails only its own trial."
        if deaths >= MOST_DEATHS:
            return Outcome(
                error=f"the process died each of the {deaths} times that it ran. {advice}"
            )
        if deaths:
            logger.warning(
                "The last run died during trial %d, which fails if that happens %d times. %s",
                *(trial.number, MOST_DEATHS, advice),
            )
        return None

    def outcome(
        self, trial: Trial, future: Future[Outcome], last_attempt: bool
    ) -> Outcome | InvalidResult | None:
        """What a finished call gave, or None if its trial is to run again."""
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
            self._optimizer.release([trial])
            self._resume_at = time.monotonic() + PAUSE_SECONDS
        except WorkerLost as error:
            return Outcome(error=str(error))
        except Exception as error:
            if not killed_its_worker(error):
                problem = f"trial {trial.number} could not be run: {explain(error)}"
                raise EvaluationError(problem) from error
            if trial is self._alone or self._workers == 1:
                return Outcome(error="its worker process died, each time that Dask ran it")
            self._to_run_alone.append(trial)
        return None
