"""`minimize`: ask, evaluate and tell, on one worker or many, until a rule says stop."""

import logging
import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from sagrs.errors import InputError
from sagrs.evaluation.program import Program
from sagrs.evaluation.workers import open_workers
from sagrs.loop.engine_options import option_names, require_known
from sagrs.loop.failures import retry_advice
from sagrs.loop.objective import FunctionObjective, existing_study
from sagrs.loop.optimizer import Optimizer
from sagrs.loop.programs import ProgramObjective
from sagrs.loop.run import Run
from sagrs.loop.stopping import GIVE_UP, Limits, Progress
from sagrs.progress import Update, is_watched, progress_bar
from sagrs.results.outputs import Outputs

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
    retry_failed: bool = False,
    progress: bool | None = None,
    callback: Callable[[Progress], Any] | None = None,
    prepare: Callable[[Optimizer], object] | None = None,
    workers: int | None = None,
    executor: Any = None,
    **options: Any,
) -> "Result":
    """Find a good setting in few evaluations.

    Args:
        fun: a function of one setting, a `Program`, or an objective plugin or its name. It
            returns a number, several, or a dict of outputs. A generator may be stopped early.
        space: (low, high) pairs, or a dict of named variables. A plugin has its own.
        bounds: scipy's name for `space`.
        budget: the most evaluations, a resumed study's included. By default 100 a variable, or
            no limit under `max_cost`.
        dim: the number of variables, for a plugin or a single (low, high) pair.
        target: stop at a value that is this good.
        stall: stop after this many evaluations with no improvement.
        max_time: the seconds that this call may take. Quick settings are preferred.
        trial_timeout: stop an evaluation after this many seconds, and record a failure.
        give_up: raise an EvaluationError after this many failures in a row, unless a setting that
            has worked still does.
        retry_failed: first evaluate the study's failed trials again.
        progress: show a bar with the best so far. By default, only in a terminal or a notebook.
        callback: is given a `Progress` after each evaluation, and returns True to stop.
        prepare: is given the `Optimizer` before the first evaluation, to add earlier results, say.
        workers: how many evaluations run at once. By default one, or all an executor has.
        executor: a `concurrent.futures.Executor`, a Dask client or a Dask scheduler's address.
        options: those of `Optimizer`: seed, maximize, objectives, constraints, x0, study, ...

    An exception that ends the run, KeyboardInterrupt included, carries what was found as `.result`.
    """
    if space is not None and bounds is not None:
        raise InputError("give a space or bounds, not both")
    kind = ProgramObjective if isinstance(fun, Program) else FunctionObjective
    objective = kind(fun, bounds if space is None else space, dim, options)
    space, options = objective.space, objective.options
    if budget is None and not _limits_cost(options):
        budget = BUDGET_PER_VARIABLE * max(sum(v.dim > 0 for v in space.variables.values()), 1)
    limits = Limits(target, stall, trial_timeout, give_up, callback)
    limits.require_fit(Outputs(options.get("objectives")))  # before a study is made
    kill_after = None if isinstance(fun, Program) else trial_timeout  # a program minds its own
    with open_workers(workers, executor, kill_after) as pool:
        require_known(options, option_names(minimize, Optimizer))  # loads the engine meanwhile
        with Optimizer(space, budget=budget, max_time=max_time, **options) as optimizer:
            if retry_failed:
                optimizer.retry()
            if optimizer.trials:
                of = f" of {max(budget, optimizer.nfev)}" if budget else ""
                done = f"{optimizer.nfev}{of} evaluations are done"
                advice = retry_advice(optimizer)
                logger.warning("Resuming %s: %s.%s", options["study"], done, advice)
            if prepare:
                prepare(optimizer)
            can_crash = not (isinstance(fun, Program) or pool.survives_crashes)
            shown = is_watched() if progress is None else progress
            with (
                objective.runner(optimizer, trial_timeout, pool.count) as evaluate,
                progress_bar("Evaluating", budget, shown) as update,
            ):
                show = partial(_show, update, optimizer) if shown else lambda: None
                result = Run(optimizer, evaluate, pool, limits, can_crash, show).finish()
    # A changing benchmark keeps its own score.
    if isinstance(objective, FunctionObjective) and hasattr(objective.function, "offline_error"):
        result["offline_error"] = objective.function.offline_error
    return result


def _show(update: Update, optimizer: Optimizer) -> None:
    """Move the bar, and put beside it the best reading or the front's size, and what is spent."""
    roles, status = optimizer.outputs, []
    if len(roles.objectives) > 1:
        status.append(f"{len(optimizer.front)} on the front")
    elif best := optimizer.best:
        status.append(f"best {roles.format(best.values, best.outputs)}")
    if roles.cost:
        status.append(f"{optimizer.spent:.4g} of {roles.max_cost:g} {roles.cost}")
    update(optimizer.nfev, "; ".join(status))


def _limits_cost(options: dict[str, Any]) -> bool:
    """Whether a run has a `max_cost`: its own, or else that of the study which it resumes."""
    if (given := options.get("max_cost")) is not None:
        return bool(given != math.inf)
    stored = existing_study(options.get("study"))
    return bool(stored and stored.outputs.max_cost)
