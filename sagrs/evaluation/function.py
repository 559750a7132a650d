"""A Python function as the objective."""

import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sagrs.trial import Outcome, Setting, Trial, as_outcome


def call(function: Callable[[Setting], Any], trial: Trial) -> Outcome:
    """An exception becomes a failed outcome. Other BaseExceptions, such as Ctrl-C, pass through."""
    start = time.perf_counter()
    try:
        returned = function(trial.x)
    except Exception as error:
        returned = Outcome(error=_describe(error))
    outcome = as_outcome(returned)
    if outcome.seconds is None:
        return replace(outcome, seconds=time.perf_counter() - start)
    return outcome


def _describe(error: Exception) -> str:
    """One line that says what went wrong, then the traceback from the objective down."""
    summary = f"{type(error).__name__}: {error}".strip().splitlines()[0].removesuffix(":")
    below_call = error.__traceback__ and error.__traceback__.tb_next
    return f"{summary}\n{''.join(traceback.format_exception(None, error, below_call))}".rstrip()
