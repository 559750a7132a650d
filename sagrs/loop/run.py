"""One run of `minimize`: it keeps every worker busy, and tells each result."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import TYPE_CHECKING

from sagrs.errors import EvaluationError, InputError, StudyError, Terminated
from sagrs.evaluation.cluster import killed_its_worker
from sagrs.evaluation.inputs import SharedOutput
from sagrs.evaluation.interruptions import Interrupted, WorkerLost
from sagrs.evaluation.job import Job
from sagrs.evaluation.pool import Workers
from sagrs.loop.curves import Curves
from sagrs.loop.failures import Failures
from sagrs.loop.misfits import Misfits
from sagrs.loop.optimizer import Optimizer
from sagrs.loop.rechecks import Rechecks
from sagrs.loop.stopping import Limits, Stopping
from sagrs.outcome import InvalidResult, Outcome
from sagrs.plugins.discovery import explain
from sagrs.study.file import StorageError
from sagrs.trial import Trial

if TYPE_CHECKING:
    from sagrs.loop.result import Result

logger = logging.getLogger(__name__)

PAUSE_SECONDS = 1  # after an interruption, in which a shutdown may reach this process too


class Run:
    def __init__(
        self,
        optimizer: Optimizer,
        evaluate: Callable[[Job], Outcome],
        pool: Workers,
        limits: Limits,
    ) -> None:
        self._optimizer, self._evaluate, self._pool = optimizer, evaluate, pool
        self._stopping = Stopping(optimizer, limits)
        self._failures = Failures(optimizer, limits.give_up)
        self._rechecks = Rechecks(optimizer)
        self._misfits = Misfits(optimizer, limits.give_up)
        self._curves = Curves(optimizer)
        self._first: list[Trial] = []  # that began together, before any had ended
        self._second_chances: set[int] = set()
        self._suspects: list[Trial] = []  # that were on a worker which crashed; each runs alone
        self._alone: Trial | None = None
        self._resume_at = 0.0
        self._lost: StorageError | None = None

    def finish(self) -> "Result":
        """Evaluations that are under way at a stop are waited for, even if the study is lost."""
        try:
            for in_memory in (False, True):  # on a full disk, the new file may be lost too
                try:
                    self._cycle()
                    if not self._lost:
                        return self._result()
                    break
                except StorageError as error:
                    self._rescue(error, in_memory)
            raise self._after_loss()
        except BaseException as error:
            with suppress(StudyError):  # which would hide the first error
                self._keep_what_is_found(error)
            raise

    def _cycle(self) -> None:
        while True:
            while self._pool.idle and (trial := self._next()):
                self._first += [trial] if len(self._first) < self._pool.count else []
                self._failures.start(trial)
                self._pool.start(self._evaluate, self._curves.job(trial))
            if not self._pool.running:
                return
            self._pool.wait()
            for job, future in self._pool.finished():
                if outcome := self._outcome(job.trial, future):
                    self._tell(job.trial, outcome)

    def _result(self) -> "Result":
        if self._misfits.mistake:
            raise self._misfits.mistake
        self._failures.conclude()
        return self._optimizer.result(self._rechecks.spent or self._stopping.message())

    def _next(self) -> Trial | None:
        if self._lost or self._misfits.mistake or self._stopping.due(self._rechecks.due):
            return None
        if (pause := self._resume_at - time.monotonic()) > 0:
            time.sleep(pause)
        if (self._alone or self._suspects) and self._pool.running:
            return None
        self._alone = self._suspects.pop(0) if self._suspects else None
        if self._alone:
            return self._alone
        if self._rechecks.spent:
            return None
        if self._failures.suspicious:
            return self._failures.control()
        return self._rechecks.ask() or next(iter(self._optimizer.ask(claim=True)), None)

    def _outcome(self, trial: Trial, future: Future[Outcome]) -> Outcome | InvalidResult | None:
        """The objective's own exceptions are already outcomes. None is for another attempt."""
        try:
            return future.result()
        except InvalidResult as error:
            return error
        except InputError:
            raise
        except Interrupted as error:
            if trial.number in self._second_chances or self._failures.suspicious:
                return Outcome(error=str(error))
            logger.warning("Trial %d was stopped from outside, and is offered again.", trial.number)
            self._second_chances.add(trial.number)
            self._optimizer.release([trial])
            self._resume_at = time.monotonic() + PAUSE_SECONDS
        except WorkerLost as error:
            return Outcome(error=str(error))
        except Exception as error:
            if not killed_its_worker(error):
                problem = f"trial {trial.number} could not be run: {explain(error)}"
                raise EvaluationError(problem) from error
            if trial is self._alone or self._pool.count == 1:
                return Outcome(error="its worker process died, each time that Dask ran it")
            self._suspects.append(trial)
        return None

    def _tell(self, trial: Trial, outcome: Outcome | InvalidResult) -> None:
        if result := self._misfits.tell(trial, outcome):
            told, misfit = result
            if not self._misfits.mistake:
                self._failures.see(told, misfit)
                self._stopping.forget(self._rechecks.see(told))
            self._curves.see(told)
            self._stopping.see(told)

    def _rescue(self, error: StorageError, in_memory: bool) -> None:
        if not self._lost:
            self._lost = error.__cause__ if isinstance(error.__cause__, StorageError) else error
            logger.warning("%s. No more evaluations will be started.", self._lost)
        self._optimizer.rescue(in_memory)

    def _after_loss(self) -> StorageError:
        if not self._optimizer.path:
            self._cycle()
        path = self._optimizer.path or self._optimizer.rescue()
        kept = f"Every result is saved in {path}" if path else "No other file could be written"
        return StorageError(f"{self._lost}. {kept}.")

    def _keep_what_is_found(self, error: BaseException) -> None:
        """Tell the successes that wait. A failure may be the interruption's own doing."""
        for job, future in self._pool.finished():
            if not future.cancelled() and not future.exception() and future.result().error is None:
                self._misfits.tell(job.trial, future.result())
        if isinstance(error, SharedOutput):  # these may have made the file, and so not noticed
            for trial in self._first:
                if self._optimizer.versions(trial.number)[-1].finished:
                    self._optimizer.retract(trial, "it shared a file with other trials")
        if isinstance(error, Terminated):
            self._failures.shut_down(self._pool.count)
        if isinstance(error, KeyboardInterrupt | SystemExit | Exception):
            vars(error).setdefault("result", self._optimizer.result("the run was cut short"))
