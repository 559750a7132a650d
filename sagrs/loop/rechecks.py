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
_OF_THE_WORLD = re.compile(r"(?i)connect|network|unreachable|unavailable|licen[cs]e|no space left")
_NO_NUMBER = re.compile(r"[^:]* was (None|nan|-?inf)")  # the objective ran, and answered so


class Rechecks:
    """All that it knows follows from the study, so a resumed run rechecks as an unbroken one."""

    def __init__(self, optimizer: Optimizer) -> None:
        self._optimizer = optimizer
        self._recent: list[Trial] = []  # failures since the last success began
        self._doubted: list[Trial] = []
        self._met_again = Counter[str]()  # by a repeat
        self._taken_back = 0  # in this run, whose budget has paid for them
        results = [t for t in optimizer.trials if t.evaluated]
        for trial in sorted(results, key=lambda trial: trial.time):
            self._doubted = self._doubted if self._is_recheck(trial) else []
            self._note(trial)

    @property
    def due(self) -> bool:
        return bool(self._doubted)

    @property
    def spent(self) -> str | None:
        """Why the run must end, if with the failures taken back it has made all its calls."""
        optimizer = self._optimizer
        if not self._taken_back or optimizer.budget is None:
            return None
        under_way = sum(bool(trial.claim) for trial in optimizer.pending)
        if optimizer.nfev + under_way + self._taken_back < optimizer.budget:
            return None
        lost = f"{self._taken_back} were lost to an outage, and resuming makes up for them"
        return f"the budget of {optimizer.budget} is spent; {lost}"

    def ask(self) -> Trial | None:
        """The repeat that settles a doubt, unless it is under way or the budget is spent."""
        if not self._doubted or any(map(self._is_recheck, self._optimizer.pending)):
            return None
        return self._optimizer.repeat(self._doubted[0], claim=True)

    def see(self, trial: Trial) -> list[Trial]:
        """The failures that this result takes back."""
        doubted = self._doubted if self._is_recheck(trial) else []
        self._note(trial)
        if not doubted or trial.state == "failed":
            return []
        failed = {each.number for each in self._optimizer.trials if each.state == "failed"}
        if doubted[0].number in failed:
            self._optimizer.retract(doubted[0], f"an outage; trial {trial.number} repeats it")
        self._optimizer.retry([each for each in doubted[1:] if each.number in failed])
        self._taken_back += sum(each.number in failed for each in doubted)
        logger.warning(
            "A setting that failed works now, so an outage is taken to have caused the failure "
            "of %s. These are no results, and each setting goes back in the queue.",
            trial_numbers(sorted(each.number for each in doubted)),
        )
        return doubted

    def _is_recheck(self, trial: Trial) -> bool:
        key = self._optimizer.space.key
        return bool(self._doubted) and key(trial.setting) == key(self._doubted[0].setting)

    def _note(self, trial: Trial) -> None:
        settled = self._doubted if self._is_recheck(trial) else []
        self._doubted = [] if settled else self._doubted
        if trial.state == "failed":
            self._recent += [*settled, trial]
            self._met_again.update(map(_kind, settled[:1]))
        elif not self._doubted:
            began = trial.time - (trial.seconds or 0)
            kinds: dict[str, list[Trial]] = {}
            for failure in self._recent:
                if failure.time <= began and failure.seconds is not None:  # no person told it
                    kinds.setdefault(_kind(failure), []).append(failure)
            doubts = [each for kind, each in kinds.items() if self._doubts(kind, len(each))]
            self._recent = [failure for failure in self._recent if failure.time > began]
            self._recent += itertools.chain(*doubts[1:])
            self._doubted = doubts[0] if doubts else []

    def _doubts(self, kind: str, failures: int) -> bool:
        if _OF_THE_WORLD.search(kind):
            return self._met_again[kind] < MOST_RECHECKS
        raised = not _NO_NUMBER.fullmatch(kind)
        return raised and failures >= IN_A_ROW and not self._met_again[kind]


def _kind(failure: Trial) -> str:
    """Its error's first line, whatever the numbers in it."""
    return re.sub(r"[-+]?\d[\w.+-]*", "0", (failure.error or "").partition("\n")[0])
