"""Finds an outage that ended by itself, before it could stop the run.

Once something works again, one of the settings that failed is repeated. If it works too, the
failures were no results. If it does not, that error is a setting's own, and is not doubted again.
"""

import logging
import re

from sagrs.loop.optimizer import Optimizer
from sagrs.study.problem import trial_numbers
from sagrs.trial import Trial

logger = logging.getLogger(__name__)

IN_A_ROW = 3  # failures with one error, which may be an outage whatever they say
_OF_THE_WORLD = re.compile(r"(?i)connect|network|unreachable|unavailable|licen[cs]e|no space left")


class Rechecks:
    """All that it knows follows from the study, so a resumed run rechecks as an unbroken one."""

    def __init__(self, optimizer: Optimizer) -> None:
        self._optimizer = optimizer
        self._recent: list[Trial] = []  # failures since the last success began
        self._doubted: list[Trial] = []
        self._lasting: set[str] = set()  # errors that a repeat has met too
        results = [t for t in optimizer.trials if t.finished and t.origin != "imported"]
        for trial in sorted(results, key=lambda trial: trial.time):
            self._doubted = []
            self._note(trial)

    @property
    def due(self) -> bool:
        return bool(self._doubted)

    def ask(self) -> Trial | None:
        """The repeat that settles a doubt, unless it is under way or the budget is spent."""
        if not self._doubted or any(map(self._is_recheck, self._optimizer.pending)):
            return None
        return self._optimizer.repeat(self._doubted[0], claim=True)

    def see(self, trial: Trial) -> list[Trial]:
        """The failures that this result takes back."""
        doubted = self._doubted if self._is_recheck(trial) else []
        self._doubted = [] if doubted else self._doubted
        self._note(trial)
        if not doubted or trial.state == "failed":
            return []
        failed = {each.number for each in self._optimizer.trials if each.state == "failed"}
        if doubted[0].number in failed:
            self._optimizer.retract(doubted[0], f"an outage; trial {trial.number} repeats it")
        self._optimizer.retry([each for each in doubted[1:] if each.number in failed])
        logger.warning(
            "A setting that failed works now, so an outage is taken to have caused the failure "
            "of %s. None of that counts, and each setting is tried again.",
            trial_numbers(sorted(each.number for each in doubted)),
        )
        return doubted

    def _is_recheck(self, trial: Trial) -> bool:
        key = self._optimizer.space.key
        return bool(self._doubted) and key(trial.setting) == key(self._doubted[0].setting)

    def _note(self, trial: Trial) -> None:
        if trial.state == "failed" and trial.origin == "replicate":
            self._lasting.add(_kind(trial))
        elif trial.state == "failed":
            self._recent.append(trial)
        elif not self._doubted:
            began = trial.time - (trial.seconds or 0)
            kinds: dict[str, list[Trial]] = {}
            for failure in self._recent:
                if failure.time <= began and failure.seconds is not None:  # no person told it
                    kinds.setdefault(_kind(failure), []).append(failure)
            self._recent = [failure for failure in self._recent if failure.time > began]
            for kind, failures in kinds.items():
                if kind not in self._lasting and (
                    len(failures) >= IN_A_ROW or _OF_THE_WORLD.search(kind)
                ):
                    self._doubted += failures


def _kind(failure: Trial) -> str:
    """Its error's first line, whatever the numbers in it."""
    return re.sub(r"[-+]?\d[\w.+-]*", "0", (failure.error or "").partition("\n")[0])
