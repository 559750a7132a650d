"""The words before a program's value, where the user has not named it.

A program that prints only `drag = 0.31` needs no --value. But a lone `warnings: 0` is no value, so
the label must stay the same, and its number counts for good only once it has varied.
"""

import logging

from sagrs.evaluation.reading import Reading
from sagrs.loop.optimizer import Optimizer
from sagrs.outcome import Outcome
from sagrs.trial import Trial

logger = logging.getLogger(__name__)


class ValueLabel:
    """The label that a run takes its values from, and the trials that rest on it."""

    def __init__(self, optimizer: Optimizer) -> None:
        self._optimizer = optimizer
        self._label: str | None = None  # empty for a bare number
        self._trials: list[Trial] = []

    def mismatch(self, reading: Reading) -> str | None:
        """Why a reading's value cannot count, if it has another label than earlier ones."""
        if self._label in reading.value and reading.label == "" and self.withdraw():
            self._label = None  # it was printed beside the real value
        if self._label is None and (label := reading.label) is not None:
            self._label = label
            if label:
                logger.warning("The value is taken to be the number after %r.", label)
        if reading.label in (None, self._label):
            return None
        now, before = (repr(each) if each else "no name" for each in (reading.label, self._label))
        return f"it printed its only number with {now}, where earlier trials had {before}"

    def add(self, success: Trial) -> None:
        if self._label:
            self._trials.append(success)

    def withdraw(self) -> bool:
        """Queue the label's trials again if their number never varied. Returns True if so."""
        if len({trial.value for trial in self._trials}) != 1:
            return False
        logger.warning(
            "The number after %r may not be the value, so it does not count.", self._label
        )
        failure = Outcome(error=f"its only number came after {self._label!r}")
        self._optimizer.retry([self._optimizer.amend(trial, failure) for trial in self._trials])
        self._trials = []
        return True
