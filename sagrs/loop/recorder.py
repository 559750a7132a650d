"""Tells a run's outcomes to its study, including those that do not fit the outputs' roles.

Before the first outcome that fits, one that does not is taken for the user's mistake, and ends the
run. After that, it is a failed trial.
"""

import difflib
import itertools
import logging
import math
import reprlib
from dataclasses import replace

import numpy as np

from sagrs.evaluation.reading import Reading
from sagrs.loop.optimizer import Optimizer
from sagrs.results.outcome import InvalidResult, Outcome
from sagrs.results.outputs import RESIDUALS, VALUE
from sagrs.results.trial import Trial
from sagrs.study.mismatches import ending_in

logger = logging.getLogger(__name__)

MAX_WARNINGS = 3  # of failures; later ones are logged as information
MIN_SIMILARITY = 0.7  # of a name that is taken for a misspelling


class Recorder:
    """Tells each outcome, and keeps whatever outputs it has, so that other roles can use them."""

    def __init__(self, optimizer: Optimizer, give_up: int) -> None:
        self._optimizer = optimizer
        self._trials_to_wait = math.ceil(give_up / 3)  # for an output that no result has had yet
        self._one_has_fit = False  # in this run: what worked before a resume may be broken now
        self._label = ValueLabel(optimizer)
        self._gaps: set[tuple[int, ...]] = set()  # the places of NaN in results' residuals
        self._failures = itertools.count()
        self.mistake: InvalidResult | None = None  # which ends the run

    def tell(self, trial: Trial, outcome: Outcome | InvalidResult) -> Trial | None:
        """The trial as told, or None if it stays pending."""
        if isinstance(outcome, InvalidResult):  # it gave nothing worth keeping
            self._one_has_fit &= not self._label.withdraw()
            if not self._one_has_fit:
                self.mistake = self.mistake or outcome
                return None
            outcome = Outcome(error=str(outcome))
        if isinstance(outcome, Reading) and (mismatch := self._label.mismatch(outcome)):
            outcome = Outcome(error=mismatch, seconds=outcome.seconds)
        try:
            told = self._optimizer.tell(trial, outcome)
        except InvalidResult as error:
            return self._logged(self._tell_misfit(trial, outcome, error), str(error))
        if told.error is None:
            if any(map(math.isnan, told.constraints)):
                logger.info(
                    "Trial %d counts as infeasible: a constraint has no value.", told.number
                )
            if told.state == "complete" and told.cost is None and self._optimizer.spent == 0:
                self.mistake = self.mistake or InvalidResult(  # the run would never end
                    f"max_cost needs the output {self._optimizer.outputs.cost!r}, as a number "
                    f"above 0, but trial {told.number} {told.status}"
                )
            self._one_has_fit = True
            self._label.add(told)
        elif not self._one_has_fit:
            self._note_gaps(told)
        return self._logged(told, told.error)

    def _logged(self, told: Trial, problem: str | None) -> Trial:
        """Log what was wrong with a result, unless a mistake is about to end the run."""
        if problem is None or self.mistake:
            return told
        if told.state == "failed":
            level = logging.WARNING if next(self._failures) < MAX_WARNINGS else logging.INFO
            logger.log(level, "Trial %d failed: %s", told.number, problem.partition("\n")[0])
        else:
            logger.warning("Trial %d counts as infeasible: %s", told.number, problem)
        return told

    def _tell_misfit(self, trial: Trial, outcome: Outcome, error: InvalidResult) -> Trial:
        """Tell too many or too few numbers, or outputs that lack a number for some role."""
        optimizer, roles = self._optimizer, self._optimizer.outputs
        if not isinstance(outcome.value, dict):
            if self._one_has_fit:
                return optimizer.tell(trial, Outcome(error=str(error)))
            self.mistake = self.mistake or error  # they count once the objectives are as many
            return optimizer.tell(trial, outcome, missing="fail")
        needed = roles.required(optimizer.space.columns)
        lacking = [name for name in needed if name not in outcome.value]
        if self._one_has_fit or any(result.feasible for result in optimizer.trials):
            if not lacking or lacking[0] in roles.scored:
                return optimizer.tell(trial, replace(outcome, error=str(error)))
        else:
            self._trials_to_wait -= 1
            others = [name.lower() for name in outcome.value if name not in needed]
            misnamed = any(_misnamed(name, others) for name in lacking)
            if self._trials_to_wait <= 0 or misnamed or roles.why_never_equal(outcome.value):
                self.mistake = self.mistake or error
        if roles.scored[0] in lacking:  # its steps may be those of several outputs
            outcome = replace(outcome, curve=())
        return optimizer.tell(trial, outcome, missing="fail")

    def _note_gaps(self, failure: Trial) -> None:
        """End the run at the second result with NaN in the same residuals, if none has worked."""
        name = self._optimizer.outputs.residuals
        if name is None or not isinstance(residuals := failure.outputs.get(name), np.ndarray):
            return
        gaps = tuple(np.flatnonzero(np.isnan(residuals)).tolist())
        trials = self._optimizer.trials
        if gaps in self._gaps and not any(t.state == "complete" and not t.outdated for t in trials):
            self.mistake = self.mistake or InvalidResult(
                f"two results have NaN at {name}{reprlib.repr(list(gaps))}. If data are missing "
                "there, leave those out, or mask them with np.ma.masked_invalid. If the model "
                "failed, start from a setting that works (x0)"
            )
        if 0 < len(gaps) < len(residuals):
            self._gaps.add(gaps)


class ValueLabel:
    """The words before a program's unnamed value, and the trials whose values rest on them.

    A program that prints only `drag = 0.31` needs no --value. But a lone `warnings: 0` is no value,
    so the label must stay the same, and its number counts for good only once it has varied.
    """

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


def _misnamed(name: str, others: list[str]) -> bool:
    """Whether another output is plainly meant for this one: "Drag" or "final drag" for "drag"."""
    return bool(
        (name in (VALUE, f"{VALUE} 1", RESIDUALS) and others)
        or ending_in(name.lower(), others)
        or difflib.get_close_matches(name.lower(), others, cutoff=MIN_SIMILARITY)
    )
