"""`minimize`: ask, evaluate and tell, on one worker or many, until a rule says stop."""

import inspect
import logging
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from sagrs.errors import EvaluationError, InputError, StudyError, unknown
from sagrs.evaluation.cluster import killed_its_worker
from sagrs.evaluation.interruptions import WorkerLost
from sagrs.evaluation.pool import Workers
from sagrs.evaluation.program import Program
from sagrs.evaluation.workers import open_workers
from sagrs.loop.objective import evaluator, resolve
from sagrs.loop.optimizer import Optimizer
from sagrs.loop.stopping import GIVE_UP, Limits, Progress, Stopping
from sagrs.plugins.discovery import explain
from sagrs.trial import NotANumber, Outcome, Trial

if TYPE_CHECKING:
    from sagrs.loop.result import Result

logger = logging.getLogger(__name__)

BUDGET_PER_VARIABLE = 100


def minimize(
    fun: Any,
    space: Any = None,
    *,
    bounds: Any = None,
    budget: int | None = None,
    dim: int | None = None,
    target: float | None = None,
    stall: int | None = None,
    max_time: float | None = None,
    trial_timeout: float | None = None,
    give_up: int = GIVE_UP,
    callback: Callable[[Progress], Any] | None = None,
    workers: int | None = None,
    executor: Any = None,
    **options: Any,
) -> "Result":
    """Find a good setting in few evaluations.

    Args:
        fun: a function of one setting, a `Program`, or an objective plugin or its name.
        space: (low, high) pairs, or a dict of named variables. A plugin has its own.
        bounds: scipy's name for `space`.
        budget: the most evaluations, a resumed study's included. By default 100 a variable.
        dim: the number of variables, for a plugin or a single (low, high) pair.
        target: stop at a value that is this good.
        stall: stop after this many evaluations with no improvement.
        max_time: start no evaluation after this many seconds.
        trial_timeout: stop an evaluation after this many seconds, and record a failure.
        give_up: raise an EvaluationError if this many evaluations fail before one succeeds.
        callback: is given a `Progress` after each evaluation, and returns True to stop.
        workers: how many evaluations run at once. By default one, or all an executor has.
        executor: a `concurrent.futures.Executor`, a Dask client or a Dask scheduler's address.
        options: those of `Optimizer`: seed, maximize, x0, rules, study, surrogate, policy, ...

    An exception that ends the run, KeyboardInterrupt included, carries what was found as `.result`.
    """
    if space is not None and bounds is not None:
        raise InputError("give a space or bounds, not both")
    objective, space, options = resolve(fun, bounds if space is None else space, dim, options)
    if budget is None:
        budget = BUDGET_PER_VARIABLE * max(sum(v.dim > 0 for v in space.variables.values()), 1)
    limits = Limits(target, stall, max_time, trial_timeout, give_up, callback)
    kill_after = None if isinstance(objective, Program) else trial_timeout
    with (
        open_workers(workers, executor, kill_after) as pool,
        _optimizer(space, budget=budget, **options) as optimizer,
    ):
        if optimizer.trials:
            done = f"{optimizer.nfev} of {max(budget, optimizer.nfev)} evaluations are done"
            logger.warning("Resuming %s: %s.", options["study"], done)
        stopping = Stopping(optimizer, limits)
        try:
            _run(optimizer, evaluator(objective, optimizer, trial_timeout), pool, stopping)
            result = optimizer.result(stopping.message())
        except BaseException as error:
            _save_finished(optimizer, pool)
            if isinstance(error, KeyboardInterrupt | Exception):
                with suppress(StudyError):  # which would hide the first error
                    vars(error).setdefault("result", optimizer.result("the run was cut short"))
            raise
    if hasattr(objective, "offline_error"):  # a changing benchmark keeps its own score
        result["offline_error"] = objective.offline_error
    return result


def _optimizer(space: Any, **options: Any) -> Optimizer:
    """The engine would offer only its own names for a misspelt option."""
    from sagrs.engine.presets import SETTINGS  # late, so that it loads while the workers start

    known = {*SETTINGS, *inspect.getfullargspec(minimize).kwonlyargs}
    known |= {*inspect.getfullargspec(Optimizer).kwonlyargs}
    if strangers := options.keys() - known:
        raise unknown("option", min(strangers), known)
    return Optimizer(space, **options)


def _run(
    optimizer: Optimizer, evaluate: Callable[[Trial], Outcome], pool: Workers, stopping: Stopping
) -> None:
    """Keep every worker busy. Evaluations that are under way at a stop are waited for."""
    while True:
        while pool.idle and not stopping.due():
            if not (trials := optimizer.ask(claim=True)):
                break
            pool.start(evaluate, trials[0])
        if not pool.running:
            return
        pool.wait()
        for trial, future in pool.finished():
            stopping.see(optimizer.tell(trial, _outcome(trial, future, stopping.succeeded)))


def _outcome(trial: Trial, future: Future[Outcome], any_succeeded: bool) -> Outcome:
    """The objective's own exceptions are already outcomes. These are the other mishaps."""
    try:
        return future.result()
    except NotANumber as error:  # a mistake to put right, unless the objective has worked before
        if not any_succeeded:
            raise
        return Outcome(error=str(error))
    except Exception as error:
        if isinstance(error, WorkerLost) or killed_its_worker(error):
            return Outcome(error=str(error))
        raise EvaluationError(f"trial {trial.number} could not be run: {explain(error)}") from error


def _save_finished(optimizer: Optimizer, pool: Workers) -> None:
    """Keep successes that wait to be told. A failure may be the interruption's own doing."""
    for trial, future in pool.finished():
        if not future.cancelled() and not future.exception() and future.result().error is None:
            optimizer.tell(trial, future.result())
