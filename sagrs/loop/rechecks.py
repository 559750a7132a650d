"""Finds an outage that ended by itself, before it could stop the run.

Once something works again, one of the settings that failed is repeated. If it works too, the
failures were no results. If it does not, that error is taken to be a setting's own.
"""

import itertools
import logging
import re
from collections import Counter

from sagrs.loop.optimizer import Optimizer
from sagrs.trial import Trial, trial_numbers

logger = logging.getLogger(__name__)

IN_A_ROW = 3  # failures with one error, which may be an outage whatever they say
MOST_RECHECKS = 3  # that fail, of an error that names an outage, since it may come and go
_OUTAGE_WORDS = re.compile(r"(?i)connect|network|unreachable|unavailable|licen[cs]e|no space left")
_NO_NUMBER = re.compile(r"[^:]* was (None|nan|-?inf)")  # the objective ran, and answered so


class Rechecks:
    """Follows one run's failures. It starts from the study's, so a resumed run acts the same."""

    def __init__(self, optimizer: Optimizer) -> None:
        self._optimizer = optimizer
        self._recent: list[Trial] = []  # failures since the last success began
        self._suspects: list[Trial] = []  # failures of one kind; the first is to be repeated
        self._failed_rechecks = Counter[str]()  # by kind of error
        self.withdrawn = 0  # in this run, whose budget has paid for them
        results = [t for t in optimizer.trials if t.evaluated]
        for trial in sorted(results, key=lambda trial: trial.time):
            self._suspects = self._suspects if self._is_recheck(trial) else []
            self._note(trial)

    @property
    def due(self) -> bool:
        """Whether any failures wait for a recheck."""
        return bool(self._suspects)

    @property
    def spent(self) -> str | None:
        """Why the run must end, if its calls, the withdrawn included, have reached the budget."""
        optimizer = self._optimizer
        if not self.withdrawn or optimizer.budget is None:
            return None
        under_way = sum(bool(trial.claim) for trial in optimizer.pending)
        if optimizer.nfev + under_way + self.withdrawn < optimizer.budget:
            return None
        lost = f"{self.withdrawn} were lost to an outage, and resuming makes up for them"
        return f"the budget of {optimizer.budget} is spent; {lost}"

    def ask(self) -> Trial | None:
        """The repeat that is due, unless it is under way or the budget is spent."""
        if not self._suspects or any(map(self._is_recheck, self._optimizer.pending)):
            return None
        return self._optimizer.repeat(self._suspects[0], claim=True)

    def see(self, trial: Trial) -> list[Trial]:
        """Take note of a result, and return the failures that it shows to be an outage's."""
        suspects = self._suspects if self._is_recheck(trial) else []
        self._note(trial)
        if not suspects or trial.state == "failed":
            return []
        failed = {each.number for each in self._optimizer.trials if each.state == "failed"}
        if suspects[0].number in failed:
            self._optimizer.retract(suspects[0], f"an outage; trial {trial.number} repeats it")
        self._optimizer.retry([each for each in suspects[1:] if each.number in failed])
        self.withdrawn += sum(each.number in failed for each in suspects)
        logger.warning(
            "A setting that failed works now, so an outage is taken to have caused the failure "
            "of %s. These are no results, and each setting goes back in the queue.",
            trial_numbers(sorted(each.number for each in suspects)),
        )
        return suspects

    def _is_recheck(self, trial: Trial) -> bool:
        key = self._optimizer.space.key
        return bool(self._suspects) and key(trial.setting) == key(self._suspects[0].setting)

    def _note(self, trial: Trial) -> None:
        """Collect failures, and at a success choose the next group of them to recheck."""
        settled = self._suspects if self._is_recheck(trial) else []
        self._suspects = [] if settled else self._suspects
        if trial.state == "failed":
            self._recent += [*settled, trial]
            self._failed_rechecks.update(map(_kind, settled[:1]))
        elif not self._suspects:
            began = trial.time - (trial.seconds or 0)
            kinds: dict[str, list[Trial]] = {}
            for failure in self._recent:
                if failure.time <= began and failure.seconds is not None:  # no person told it
                    kinds.setdefault(_kind(failure), []).append(failure)
            groups = [each for kind, each in kinds.items() if self._may_be_outage(kind, len(each))]
            self._recent = [failure for failure in self._recent if failure.time > began]
            self._recent += itertools.chain(*groups[1:])
            self._suspects = groups[0] if groups else []

    def _may_be_outage(self, kind: str, failures: int) -> bool:
        if _OUTAGE_WORDS.search(kind):
            return self._failed_rechecks[kind] < MOST_RECHECKS
        raised = not _NO_NUMBER.fullmatch(kind)
        return raised and failures >= IN_A_ROW and not self._failed_rechecks[kind]


def names_outage(failure: Trial) -> bool:
    """Whether its error speaks of a connection, a licence or a full disk."""
    return bool(_OUTAGE_WORDS.search(_kind(failure)))


def _kind(failure: Trial) -> str:
    """Its error's first line, whatever the numbers in it."""
    return re.sub(r"[-+]?\d[\w.+-]*", "0", (failure.error or "").partition("\n")[0])
