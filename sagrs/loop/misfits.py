"""Results that do not fit the outputs' roles: a mistake at first, and later a failed trial."""

import difflib
import logging
import math
from dataclasses import replace

from sagrs.evaluation.reading import Reading
from sagrs.loop.optimizer import Optimizer
from sagrs.outcome import InvalidResult, Outcome
from sagrs.outputs import RESIDUALS, VALUE
from sagrs.trial import Trial

logger = logging.getLogger(__name__)

LIKENESS = 0.7  # of a name that is taken for a misspelling


class Misfits:
    """Tells each outcome, and keeps whatever outputs it has, so that other roles can use them."""

    def __init__(self, optimizer: Optimizer, give_up: int) -> None:
        self._optimizer = optimizer
        self._patience = math.ceil(give_up / 3)  # for an output that no result has had yet
        self._fitted = False  # in this run: what worked before a resume may be broken now
        self._label: str | None = None
        self._guessed: list[Trial] = []  # whose value was the only number, after that label
        self.mistake: InvalidResult | None = None  # which ends the run

    def tell(
        self, trial: Trial, outcome: Outcome | InvalidResult
    ) -> tuple[Trial, str | None] | None:
        """The trial as told, and what did not fit. None if the trial stays pending."""
        if isinstance(outcome, InvalidResult):
            self._fitted &= not self._take_back_guess()
            return self._unreadable(trial, outcome)
        if isinstance(outcome, Reading) and (error := self._other_label(outcome)):
            outcome = Outcome(error=error, seconds=outcome.seconds)
        try:
            told = self._optimizer.tell(trial, outcome)
        except InvalidResult as error:
            if hasattr(outcome.value, "keys"):
                return self._incomplete(trial, outcome, error), str(error)
            if not self._fitted:  # unnamed numbers count once the objectives are as many
                self.mistake = self.mistake or error
                return self._optimizer.tell(trial, outcome, missing="fail"), None
            return self._unreadable(trial, error)
        if told.error is None and any(map(math.isnan, told.constraints)):
            logger.info("Trial %d counts as infeasible: a constraint has no value.", told.number)
        self._fitted |= told.error is None
        if self._label and told.error is None:
            self._guessed.append(told)
        return told, None

    def _other_label(self, reading: Reading) -> str | None:
        """A value with no given name must be printed alike each time: `warnings: 0` is none."""
        if self._label in reading.value and reading.label == "" and self._take_back_guess():
            self._label = None  # it was printed beside the real value
        if self._label is None and (label := reading.label) is not None:
            self._label = label
            if label:
                logger.warning("The value is taken to be the number after %r.", label)
        if reading.label in (None, self._label):
            return None
        now, before = (repr(each) if each else "no name" for each in (reading.label, self._label))
        return f"it printed its only number with {now}, where earlier trials had {before}"

    def _take_back_guess(self) -> bool:
        """Queue again the trials of a label whose number has not varied, if there are any."""
        if len({trial.value for trial in self._guessed}) != 1:
            return False
        logger.warning(
            "The number after %r may not be the value, so it does not count.", self._label
        )
        doubt = Outcome(error=f"its only number came after {self._label!r}")
        self._optimizer.retry([self._optimizer.amend(trial, doubt) for trial in self._guessed])
        self._guessed = []
        return True

    def _unreadable(self, trial: Trial, error: InvalidResult) -> tuple[Trial, None] | None:
        if self._fitted:
            return self._optimizer.tell(trial, Outcome(error=str(error))), None
        self.mistake = self.mistake or error
        return None

    def _incomplete(self, trial: Trial, outcome: Outcome, error: InvalidResult) -> Trial:
        optimizer, roles = self._optimizer, self._optimizer.outputs
        needed = roles.required(optimizer.space.columns)
        lacking = [name for name in needed if name not in outcome.value]
        if self._fitted or any(result.feasible for result in optimizer.trials):
            if not lacking or lacking[0] in roles.scored:
                return optimizer.tell(trial, replace(outcome, error=str(error)))
        else:
            self._patience -= 1
            others = [name for name in outcome.value if name not in needed]
            if self._patience <= 0 or any(_misnamed(name, others) for name in lacking):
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
        or any(other.endswith((f" {name.lower()}", f".{name.lower()}")) for other in others)
        or difflib.get_close_matches(name.lower(), others, cutoff=LIKENESS)
    )
