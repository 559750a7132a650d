"""Evaluations that ended from outside, which says nothing about their settings."""

import signal

from sagrs.errors import EvaluationError

_REQUESTS_TO_STOP = {s for s in signal.Signals if s.name in ("SIGHUP", "SIGINT", "SIGTERM")}


class Interrupted(EvaluationError):
    """An evaluation was told to stop, as a scheduler or a shutdown tells every process."""


class WorkerLost(EvaluationError):
    """The process that made a call crashed, or was stopped at the time limit."""


def was_told_to_stop(status: object) -> bool:
    """Whether an exit status is that of a request to stop. A shell adds 128 to the signal."""
    return isinstance(status, int) and not _REQUESTS_TO_STOP.isdisjoint([-status, status - 128])
