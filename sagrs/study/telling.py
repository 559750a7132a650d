"""A trial with a result told, added to or amended. Nothing is saved here."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, TypeAlias

from sagrs.errors import StudyError
from sagrs.outcome import InvalidResult, Outcome
from sagrs.outputs import constraint_number, is_blank
from sagrs.study.mismatches import missing_output, wrong_count, wrong_kind
from sagrs.study.record import Record
from sagrs.trial import Setting, Trial, trial_numbers

Missing: TypeAlias = Literal["refuse", "wait", "fail"]

HOW_TO_AMEND = (
    "to change that, amend it (--amend on the command line), or to keep both readings, add this "
    "one as a replicate (--replicate, or Optimizer.replicate)"
)


def told(
    record: Record,
    before: Trial,
    outcome: Outcome,
    setting: Setting = None,
    note: str = "",
    missing: Missing = "refuse",
) -> Trial:
    """A trial that has a result already may gain outputs, but keeps those that it has."""
    if before.state == "retracted" and before.number in record.superseded:
        raise StudyError(f"trial {before.number} was retracted; to bring it back, amend it")
    after = amended(record, before, outcome, setting, note, missing)
    if before.finished or before.outputs:
        kept = {
            name: output
            for name, output in before.outputs.items()
            if not is_blank(output) and not (isinstance(output, str) and record.counts(name))
        }
        unchanged = replace(before, outputs={**after.outputs, **kept})
        if before.state == "pending":
            unchanged = replace(after, outputs=unchanged.outputs)
        if unchanged != after:
            raise StudyError(f"trial {before.number} {before.status}; {HOW_TO_AMEND}")
    return after


def amended(
    record: Record,
    before: Trial,
    outcome: Outcome,
    setting: Setting = None,
    note: str = "",
    missing: Missing = "refuse",
) -> Trial:
    """The outcome's outputs take the place of those with their names. The others stay."""
    roles = record.outputs
    given = roles.named(outcome.value, outcome.constraints)
    if outcome.error is not None or outcome.stopped:
        void = record.scored if before.finished else []
        kept = {name: output for name, output in before.outputs.items() if name not in void}
        return before.with_result(outcome, kept | given, setting, note)
    outputs = {**before.outputs, **given}
    lacking = record.lacking(outputs)
    if missing == "fail":
        outputs |= dict.fromkeys(lacking, math.nan)
        if not roles.residuals and (wrong := wrong_kind(roles, given, record.residual_count)):
            outcome = replace(outcome, error=wrong)
    elif problem := wrong_count(roles, outcome.value) or wrong_kind(
        roles, given, record.residual_count
    ):
        raise InvalidResult(problem)
    elif lacking and missing == "refuse" and not before.finished:
        raise InvalidResult(missing_output(roles, lacking[0], outputs))
    after = before.with_result(outcome, outputs, setting, note)
    if not outcome.curve:
        after = replace(after, curve=before.curve)
    if before.finished and given.keys().isdisjoint(record.scored):  # only its details change
        return replace(after, state=before.reported_state, failure=before.failure)
    if any(name not in outputs for name in record.scored) and before.reported_state != "complete":
        return replace(after, state="pending", claim=before.claim)
    return after


def corrects(record: Record, trial: Trial) -> bool:
    """Whether this version of a trial changes a result that the search has learned from."""

    def counted(version: Trial) -> Trial:
        outputs = {name: v for name, v in version.outputs.items() if record.counts(name)}
        return replace(version, outputs=outputs)

    before = record.trials.get(trial.number)
    return bool(before and before.finished and counted(before) != counted(trial))


def late_constraint(record: Record, trials: Sequence[Trial]) -> str | None:
    """What these results do to earlier ones, if they have a numbered constraint that those lack."""
    names = {name for t in trials if t.finished for name in t.outputs if name not in record.names}
    if (count := max(map(constraint_number, names), default=0)) <= record.numbered_constraints:
        return None
    changed = {trial.number for trial in trials}
    if not (
        lost := [t.number for t in record.in_order() if t.feasible and t.number not in changed]
    ):
        return None
    return (
        f"With constraint {count} told here, {trial_numbers(lost)} can no longer be the best, "
        f"until it is told for {'them' if lost[1:] else 'that'} too."
    )


def idle_verdict(record: Record, trials: Sequence[Trial]) -> str | None:
    """What to say of the first result that calls itself infeasible, if that has no role."""
    for trial in trials:
        if trial.outputs.get("feasible") is False and not record.counts("feasible"):
            earlier = (each.outputs.get("feasible") for each in record.trials.values())
            if not any(verdict is False for verdict in earlier):
                return (
                    f"The output 'feasible' has no role, so trial {trial.number} can still be the "
                    'best. To make it count, give the constraint "feasible >= 1".'
                )
    return None
