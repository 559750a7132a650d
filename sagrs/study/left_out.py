"""The results that cannot be a study's answer, because they lie outside its present space."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sagrs.results.outputs import Outputs
from sagrs.results.trial import Trial, trial_numbers
from sagrs.space import Space
from sagrs.study.record import Record


@dataclass(frozen=True, repr=False)
class LeftOut:
    """The complete trials that lie outside the bounds or rules. It is false if there are none."""

    trials: list[Trial]
    reasons: dict[str, list[int]]  # such as "heat is outside 40 to 120", with its trials' numbers
    better: list[Trial]  # the feasible ones that beat the answer, by the first objective
    space: Space
    roles: Outputs

    def __bool__(self) -> bool:
        return bool(self.trials)

    def __repr__(self) -> str:
        return f"<LeftOut: {len(self.trials)} trials, {len(self.better)} of them better>"

    def describe(self) -> dict[str, Any]:
        """The trials' numbers and the reasons, as plain data."""
        return {
            "trials": [trial.number for trial in self.trials],
            "reasons": self.reasons,
            "better": [trial.number for trial in self.better],
        }

    def facts(self) -> list[tuple[str, str]]:
        """Labelled lines, as in `Result.facts`: what is left out, and the best of it if better."""
        if not (count := len(self.trials)):
            return []
        reasons = "; ".join(f"{why} in {trial_numbers(n)}" for why, n in self.reasons.items())
        facts = [("left out", f"{count} result{'s' * (count > 1)} outside the space: {reasons}")]
        if self.better:
            best, *rest = self.better
            values = self.roles.format(best.values, best.outputs)
            others = f"; also {trial_numbers(sorted(t.number for t in rest))}" if rest else ""
            found = f"trial {best.number} has {values}, at {self.space.format(best.setting)}"
            facts.append(("better", f"{found}{others}. To count that, widen the space"))
        return facts


def left_out(record: Record, answer: Sequence[Trial]) -> LeftOut:
    """What a study leaves out, where `answer` is its best trial or its front.

    A trial is better if no trial of the answer is at least as good in every objective.
    """
    complete = [trial for trial in record.in_order() if trial.state == "complete"]
    places = record.space.why_outside([trial.setting for trial in complete])
    reasons = {why: [complete[place].number for place in each] for why, each in places.items()}
    trials = [complete[place] for place in sorted(set().union(*places.values()))]
    signs = record.outputs.signs
    bar = signs * np.reshape([trial.values for trial in answer], (-1, len(signs)))
    feasible = [trial for trial in trials if trial.feasible and not np.isnan(trial.values).any()]
    better = [trial for trial in feasible if not (bar <= signs * trial.values).all(axis=1).any()]
    better.sort(key=lambda trial: tuple(signs * trial.values))
    return LeftOut(trials, reasons, better, record.space, record.outputs)
