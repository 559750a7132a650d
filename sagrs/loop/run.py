"""One run of `minimize`: it keeps every worker busy, and tells each result."""

import logging
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from typing import TYPE_CHECKING

from sagrs.errors import StudyError, Terminated
from sagrs.evaluation.early_stopping import Curves
from sagrs.evaluation.inputs import SharedOutput
from sagrs.evaluation.job import Job, Runner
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
    """Asks, evaluates and tells until a limit is reached.

    `can_crash` says that a crash of the objective would end the whole run. `show` is called at the
    start, and after each result.
    """

    def __init__(
        self,
        optimizer: Optimizer,
        evaluate: Runner,
        pool: Workers,
        limits: Limits,
        can_crash: bool,
        show: Callable[[], None],
    ) -> None:
        self._optimizer, self._evaluate, self._pool = optimizer, evaluate, pool
        self._stopping, self._show = Stopping(optimizer, limits), show
        self._failures = Failures(optimizer, limits.give_up)
        self._recorder = Recorder(optimizer, limits.give_up)
        self._lost = LostEvaluations(optimizer, pool.count, can_crash)
        self._roles, self._uncontrolled = optimizer.outputs, optimizer.space.uncontrolled_columns
        self._curves = Curves(optimizer.outputs, optimizer.curves())
        self._started: list[Trial] = []
        self._study_is_lost = False

    def finish(self) -> "Result":
        """Run to the end. Evaluations under way then are waited for, even if the study is lost."""
        try:
            try:
                self._show()
                self._cycle()
                return self._result()
            except StorageError as error:
                # That of `tell` adds "Not saved", but the result will be told again.
                loss = error.__cause__ if isinstance(error.__cause__, StorageError) else error
            raise StorageError(f"{loss}. {self._rescue(loss)}.")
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
                if outcome := self._lost.outcome(job.trial, future, last_attempt):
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
        if self._study_is_lost or self._recorder.mistake:
            return []
        if any(job.trial.origin == CHECK for job in self._pool.running.values()):
            return []  # its result decides which others the search may learn from
        check_due = self._optimizer.check_due  # until then, an old result could meet the target
        if not check_due and self._stopping.due():
            return []
        self._lost.pause()
        if (isolating := self._lost.isolating) and self._pool.running:
            return []
        if self._failures.suspects_outage and not check_due:
            return [control] if (control := self._failures.control()) else []
        return self._optimizer.ask(1 if isolating else self._pool.idle, claim=True)

    def _start(self, trials: list[Trial]) -> None:
        self._started += trials
        for index, trial in enumerate(trials):
            self._failures.start(trial)
            if failure := self._lost.fatal(trial):
                self._tell(trial, failure)
                continue
            job = Job.of(trial, self._roles, self._curves.cutoffs_for(trial), self._uncontrolled)
            try:
                self._pool.start(self._evaluate, job)
            except BrokenExecutor:  # before these trials, which are therefore not the cause
                self._optimizer.release(trials[index:])
                raise

    def _tell(self, trial: Trial, outcome: Outcome | InvalidResult) -> None:
        if not (told := self._recorder.tell(trial, outcome)):
            return
        if not self._recorder.mistake:
            self._failures.see(told)
        if told.origin in (CHECK, EDIT):  # it has settled which curves count
            self._curves = Curves(self._optimizer.outputs, self._optimizer.curves())
        else:
            self._curves.add(told)
        self._show()
        self._stopping.see(told)

    def _rescue(self, loss: StorageError) -> str:
        """Save the results, and those under way, outside a lost study. Returns where they are."""
        logger.warning("%s. No more evaluations will be started.", loss)
        self._study_is_lost = True
        self._optimizer.rescue()
        try:
            self._cycle()
        except StorageError:  # on a full disk, the new file may be lost too
            self._optimizer.rescue(in_memory=True)
            self._cycle()
        path = self._optimizer.path or self._optimizer.rescue()
        return f"Every result is saved in {path}" if path else "No other file could be written"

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
