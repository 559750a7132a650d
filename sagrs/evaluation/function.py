"""A Python function or generator as the objective."""

import inspect
import time
import traceback
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from sagrs.evaluation.interruptions import Interrupted, was_told_to_stop
from sagrs.evaluation.job import Goal, Job
from sagrs.outcome import InvalidResult, Outcome, as_outcome
from sagrs.outputs import number
from sagrs.trial import Setting


@dataclass(frozen=True)
class FunctionRunner:
    """Evaluates trials with a function. It is sent to the workers."""

    function: Callable[[Setting], Any]
    goal: Goal | None

    def __call__(self, job: Job) -> Outcome:
        """The outcome, which for an Exception is a failure. Ctrl-C and the like pass through."""
        start, curve = time.perf_counter(), list[float]()
        try:
            returned = self.function(job.trial.x)
            if inspect.isgenerator(returned):
                with closing(returned):
                    returned = self._follow(returned, job, curve)
        except InvalidResult:
            raise
        except Exception as error:
            if was_told_to_stop(getattr(error, "returncode", None)):  # of the function's own child
                raise Interrupted(describe_error(error)) from error
            returned = Outcome(error=describe_error(error), curve=curve)
        outcome = as_outcome(returned)
        if outcome.seconds is None:
            return replace(outcome, seconds=time.perf_counter() - start)
        return outcome

    def _follow(self, steps: Generator[Any, Any, Any], job: Job, curve: list[float]) -> Outcome:
        """Run a generator, filling `curve`. Its outcome is what it returns, or yields last."""
        result = Outcome(error="it yielded nothing")
        while True:
            try:
                step = as_outcome(next(steps))
            except StopIteration as end:
                if end.value is not None:
                    result = _updated(result, as_outcome(end.value))
                return replace(result, curve=curve)
            result = _updated(result, step)
            if self.goal is None:
                if isinstance(step.value, float):
                    raise InvalidResult(
                        "a generator must yield all its objectives or residuals at each step, not "
                        "one number; to give them once, return a list"
                    )
            elif not isinstance(step.value, dict) or self.goal.name in step.value:
                value = step.value[self.goal.name] if isinstance(step.value, dict) else step.value
                curve.append(number(value))
                if early := self.goal.early_end(curve, job.cutoffs):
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
