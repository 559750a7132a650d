"""A Python function or generator as the objective."""

import inspect
import time
import traceback
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from typing import Any

from sagrs.evaluation.job import Interrupted, Job, Steps, was_told_to_stop
from sagrs.results.outcome import InvalidResult, Outcome, as_outcome
from sagrs.results.trial import Setting


def evaluate(function: Callable[[Setting], Any], job: Job) -> Outcome:
    """A trial's outcome, which for an Exception is a failure. Ctrl-C and the like pass through."""
    start, steps = time.perf_counter(), Steps(job)
    try:
        returned = function(job.trial.x)
        if inspect.isgenerator(returned):
            with closing(returned):
                returned = _follow(returned, steps, residuals=not job.signs)
    except InvalidResult:
        raise
    except Exception as error:
        if was_told_to_stop(getattr(error, "returncode", None)):  # of the function's own child
            raise Interrupted(describe_error(error)) from error
        returned = Outcome(steps.kept, error=describe_error(error), curve=steps.curve)
    return as_outcome(returned, seconds=time.perf_counter() - start)


def _follow(generator: Generator[Any, Any, Any], steps: Steps, residuals: bool) -> Outcome:
    """Run a generator, filling `steps`. Its outcome is what it returns, or yields last."""
    result = Outcome(error="it yielded nothing")
    while True:
        try:
            step = as_outcome(next(generator))
        except StopIteration as end:
            if end.value is not None:
                result = _updated(result, as_outcome(end.value))
            return replace(result, curve=steps.curve)
        if residuals and isinstance(step.value, float):
            raise InvalidResult(
                "a generator must yield all its residuals at each step, not one number; to "
                "give them once, return a list"
            )
        result = _updated(result, step)
        steps.add(step.value)
        if early := steps.early_end():
            return early


def _updated(earlier: Outcome, step: Outcome) -> Outcome:
    """A step's outcome, with the last value of each output that it leaves out."""
    if isinstance(earlier.value, dict) and isinstance(step.value, dict):
        return replace(step, value=earlier.value | step.value)
    return step


def describe_error(error: Exception) -> str:
    """One line that says what went wrong, then the traceback from the objective down."""
    summary = f"{type(error).__name__}: {error}".strip().splitlines()[0].removesuffix(":")
    frames = error.__traceback__
    while frames and frames.tb_next and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    return f"{summary}\n{''.join(traceback.format_exception(None, error, frames))}".rstrip()
