"""Tells a run's outcomes to its study, including those that do not fit the outputs' roles.

Until one fits, such an outcome is taken for the user's mistake, and ends the run. After that, it is
a failed trial.
"""

import difflib
import logging
import math
from dataclasses import replace

from sagrs.evaluation.reading import Reading
from sagrs.loop.optimizer import Optimizer
from sagrs.loop.value_label import ValueLabel
from sagrs.outcome import InvalidResult, Outcome
from sagrs.outputs import RESIDUALS, VALUE
from sagrs.study.mismatches import ending_in
from sagrs.trial import Trial

logger = logging.getLogger(__name__)

LIKENESS = 0.7  # of a name that is taken for a misspelling


class Recorder:
    """Tells each outcome, and keeps whatever outputs it has, so that other roles can use them."""

    def __init__(self, optimizer: Optimizer, give_up: int) -> None:
        self._optimizer = optimizer
        self._trials_to_wait = math.ceil(give_up / 3)  # for an output that no result has had yet
        self._one_has_fit = False  # in this run: what worked before a resume may be broken now
        self._label = ValueLabel(optimizer)
        self.mistake: InvalidResult | None = None  # which ends the run

    def tell(
        self, trial: Trial, outcome: Outcome | InvalidResult
    ) -> tuple[Trial, str | None] | None:
        """The trial as told, and what did not fit. None if the trial stays pending."""
        if isinstance(outcome, InvalidResult):
            self._one_has_fit &= not self._label.withdraw()
            return self._unreadable(trial, outcome)
        if isinstance(outcome, Reading) and (error := self._label.mismatch(outcome)):
            outcome = Outcome(error=error, seconds=outcome.seconds)
        try:
            told = self._optimizer.tell(trial, outcome)
        except InvalidResult as error:
            if hasattr(outcome.value, "keys"):
                return self._incomplete(trial, outcome, error), str(error)
            if not self._one_has_fit:  # unnamed numbers count once the objectives are as many
                self.mistake = self.mistake or error
                return self._optimizer.tell(trial, outcome, missing="fail"), None
            return self._unreadable(trial, error)
        if told.error is None and any(map(math.isnan, told.constraints)):
            logger.info("Trial %d counts as infeasible: a constraint has no value.", told.number)
        if told.error is None:
            self._one_has_fit = True
            self._label.add(told)
        return told, None

    def _unreadable(self, trial: Trial, error: InvalidResult) -> tuple[Trial, None] | None:
        """Fail a trial that gave nothing worth keeping, or leave it pending for a mistake."""
        if self._one_has_fit:
            return self._optimizer.tell(trial, Outcome(error=str(error))), None
        self.mistake = self.mistake or error
        return None

    def _incomplete(self, trial: Trial, outcome: Outcome, error: InvalidResult) -> Trial:
        """Tell named outputs among which one with a role is missing, or is no number."""
        optimizer, roles = self._optimizer, self._optimizer.outputs
        needed = roles.required(optimizer.space.columns)
        lacking = [name for name in needed if name not in outcome.value]
        if self._one_has_fit or any(result.feasible for result in optimizer.trials):
            if not lacking or lacking[0] in roles.scored:
                return optimizer.tell(trial, replace(outcome, error=str(error)))
        else:
            self._trials_to_wait -= 1
            others = [name for name in outcome.value if name not in needed]
            if self._trials_to_wait <= 0 or any(_misnamed(name, others) for name in lacking):
                self.mistake = self.mistake or error
        if roles.scored[0] in lacking:  # its steps may be those of several outputs
            outcome = replace(outcome, curve=())
        told = optimizer.tell(trial, outcome, missing="fail")
        if told.error is None and not self.mistake:
            logger.warning("Trial %d counts as infeasible: %s", told.number, error)
        return told


def _misnamed(name: str, others: list[str]) -> bool:
    """Whether one of the others was plainly meant: "Drag" or "final drag" for "drag"."""
    others = [other.lower() for other in others]
    return bool(
        (name in (VALUE, f"{VALUE} 1", RESIDUALS) and others)
        or ending_in(name.lower(), others)
        or difflib.get_close_matches(name.lower(), others, cutoff=LIKENESS)
    )
