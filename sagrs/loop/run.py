"""One run of `minimize`: it keeps every worker busy, and tells each result."""

import logging
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from typing import TYPE_CHECKING

from sagrs.errors import StudyError, Terminated
from sagrs.evaluation.early_stopping import Curves
from sagrs.evaluation.function import FunctionRunner
from sagrs.evaluation.inputs import SharedOutput
from sagrs.evaluation.job import Job
from sagrs.evaluation.pool import Workers
from sagrs.loop.failures import Failures
from sagrs.loop.lost_evaluations import LostEvaluations
from sagrs.loop.optimizer import Optimizer
from sagrs.loop.recorder import Recorder
from sagrs.loop.stopping import Limits, Stopping
from sagrs.results.outcome import InvalidResult, Outcome
from sagrs.results.trial import CHECK, EDIT, Trial
from sagrs.study.file import StorageError

if TYPE_CHECKING:
    from sagrs.loop.result import Result

logger = logging.getLogger(__name__)


class Run:
    """Asks, evaluates and tells until a limit is reached."""

    def __init__(
        self,
        optimizer: Optimizer,
        evaluate: Callable[[Job], Outcome],
        pool: Workers,
        limits: Limits,
    ) -> None:
        self._optimizer, self._evaluate, self._pool = optimizer, evaluate, pool
        can_crash = isinstance(evaluate, FunctionRunner) and not pool.survives_crashes
        self._stopping = Stopping(optimizer, limits)
        self._failures = Failures(optimizer, limits.give_up)
        self._recorder = Recorder(optimizer, limits.give_up)
        self._lost_evaluations = LostEvaluations(optimizer, pool.count, can_crash)
        self._curves = Curves(optimizer.outputs.signs, optimizer.curves())
        self._started: list[Trial] = []
        self._storage_error: StorageError | None = None

    def finish(self) -> "Result":
        """Run to the end. Evaluations under way then are waited for, even if the study is lost."""
        try:
            for in_memory in (False, True):  # on a full disk, the new file may be lost too
                try:
                    self._cycle()
                    if not self._storage_error:
                        return self._result()
                    break
                except StorageError as error:
                    self._rescue(error, in_memory)
            raise self._after_loss()
        except BaseException as error:
            with suppress(StudyError):  # which would hide the first error
                self._save_on_error(error)
            raise

    def _cycle(self) -> None:
        while True:
            while self._pool.idle and (trials := self._next()):
                self._start(trials)
            if not self._pool.running:
                return
            self._pool.wait()
            for job, future in self._pool.finished():
                last_attempt = self._failures.suspects_outage
                if outcome := self._lost_evaluations.outcome(job.trial, future, last_attempt):
                    self._tell(job.trial, outcome)

    def _result(self) -> "Result":
        if self._recorder.mistake:
            raise self._recorder.mistake
        self._failures.conclude()
        result = self._optimizer.result(self._stopping.message())
        if result.best and not result.success:
            logger.warning("The answer may be out of date: %s.", result.message)
        return result

    def _next(self) -> list[Trial]:
        """The trials to start now. The idle workers get one batch, which is chosen as a whole."""
        if self._storage_error or self._recorder.mistake:
            return []
        if any(job.trial.origin == CHECK for job in self._pool.running.values()):
            return []  # its result decides which others the search may learn from
        check_due = self._optimizer.check_due  # until then, an old result could meet the target
        if not check_due and self._stopping.due():
            return []
        self._lost_evaluations.pause()
        if (isolating := self._lost_evaluations.isolating) and self._pool.running:
            return []
        if trial := self._lost_evaluations.next_alone():
            return [trial]
        if self._failures.suspects_outage and not check_due:
            return [control] if (control := self._failures.control()) else []
        return self._optimizer.ask(1 if isolating else self._pool.idle, claim=True)

    def _start(self, trials: list[Trial]) -> None:
        self._started += trials
        for index, trial in enumerate(trials):
            self._failures.start(trial)
            if failure := self._lost_evaluations.fatal(trial):
                self._tell(trial, failure)
                continue
            try:
                self._pool.start(self._evaluate, Job(trial, self._curves.cutoffs_for(trial)))
            except BrokenExecutor:  # before these trials, which are therefore not the cause
                self._optimizer.release(trials[index:])
                raise

    def _tell(self, trial: Trial, outcome: Outcome | InvalidResult) -> None:
        if result := self._recorder.tell(trial, outcome):
            told, mismatch = result
            if not self._recorder.mistake:
                self._failures.see(told, mismatch)
            if told.origin in (CHECK, EDIT):  # it has settled which curves count
                self._curves = Curves(self._optimizer.outputs.signs, self._optimizer.curves())
            else:
                self._curves.add(told)
            self._stopping.see(told)

    def _rescue(self, error: StorageError, in_memory: bool) -> None:
        if not self._storage_error:
            cause = error.__cause__  # without the "Not saved" of `tell`, which will be tried again
            self._storage_error = cause if isinstance(cause, StorageError) else error
            logger.warning("%s. No more evaluations will be started.", self._storage_error)
        self._optimizer.rescue(in_memory)

    def _after_loss(self) -> StorageError:
        """The error for a lost study, once every result is saved as well as it can be."""
        if not self._optimizer.path:
            self._cycle()
        path = self._optimizer.path or self._optimizer.rescue()
        kept = f"Every result is saved in {path}" if path else "No other file could be written"
        return StorageError(f"{self._storage_error}. {kept}.")

    def _save_on_error(self, error: BaseException) -> None:
        """Tell the successes that wait, and attach the result. Failures may be this error's."""
        for job, future in self._pool.finished():
            if not future.cancelled() and not future.exception() and future.result().error is None:
                self._recorder.tell(job.trial, future.result())
        if isinstance(error, SharedOutput):  # the first may have made the file, and not noticed
            for trial in self._started[: self._pool.count]:
                if self._optimizer.versions(trial.number)[-1].finished:
                    self._optimizer.retract(trial, "it shared a file with other trials")
        if isinstance(error, Terminated):
            self._failures.shut_down(self._pool.count)
        if isinstance(error, KeyboardInterrupt | SystemExit | Exception):
            vars(error).setdefault("result", self._optimizer.result("the run was cut short"))
        if not isinstance(error.__cause__ or error, BrokenExecutor):
            # A claim that is left behind counts as a crash during its trial.
            claims = {trial.claim for trial in self._started}
            self._optimizer.release(t for t in self._optimizer.pending if t.claim in claims)
