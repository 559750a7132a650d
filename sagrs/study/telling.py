"""A trial's new version once a result is told, and what that does to the others. None is saved."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from sagrs.errors import InputError, StudyError, unknown
from sagrs.results.outcome import InvalidResult, Outcome
from sagrs.results.outputs import Measured, constraint_number, is_blank
from sagrs.results.trial import CHECK, Setting, Trial, trial_numbers
from sagrs.space import Space
from sagrs.space.parsing import cell_reader, nested
from sagrs.space.variables.base import naming
from sagrs.study.mismatches import missing_output, wrong_count, wrong_kind
from sagrs.study.record import Record

Missing: TypeAlias = Literal["refuse", "wait", "fail"]

HOW_TO_AMEND = (
    "to change that, amend it (--amend on the command line), or to keep both readings, add this "
    "one as a replicate (--replicate, or Optimizer.replicate)"
)


def with_conditions(
    space: Space, before: Trial, outcome: Outcome, setting: Setting, missing: Missing
) -> tuple[Outcome, Setting]:
    """The outcome and the setting used, once outputs that name uncontrolled variables move over.

    A value that `setting` corrects already is kept, since a job may only echo its input.
    """
    outputs = dict(outcome.value) if isinstance(outcome.value, Mapping) else {}
    if not (named := {c: outputs.pop(c) for c in space.uncontrolled_columns if c in outputs}):
        return outcome, setting
    outcome = replace(outcome, value=outputs)
    used = before.setting if setting is None else setting
    if setting is not None:
        asked = space.flatten(before.setting if before.asked is None else before.asked)
        named = {c: v for c, v in named.items() if space.flatten(used)[c] == asked[c]}
    try:
        cells = {c: _as_listed(space, c, v) for c, v in named.items() if not is_blank(v)}
        setting = space.revise(used, nested(space, cells)) if cells else setting
    except InputError as error:
        if outcome.error is None and missing != "fail":
            raise InvalidResult(str(error)) from None
        outcome = replace(outcome, error=outcome.error or str(error))
    return outcome, setting


def _as_listed(space: Space, column: str, output: Any) -> Any:
    """The option that an output stands for: outputs hold every number as a float."""
    if isinstance(output, np.ndarray) or not (read := cell_reader(space, column)):
        return output
    with naming(column):
        return read(str(output))


def told(
    record: Record, before: Trial, outcome: Outcome, setting: Setting, note: str, missing: Missing
) -> Trial:
    """The trial with an outcome, or `before` itself if that says nothing new.

    A trial that has a result may gain outputs, but not change any.
    """
    if before.state == "retracted" and before.number in record.superseded:
        raise StudyError(f"trial {before.number} was retracted; to bring it back, amend it")
    after = amended(record, before, outcome, setting, note, missing)
    if before.finished or before.outputs:
        kept = {n: v for n, v in before.outputs.items() if record.outputs.is_measured(n, v)}
        unchanged = replace(before, outputs={**after.outputs, **kept})
        if before.state == "pending":
            unchanged = replace(after, outputs=unchanged.outputs)
        if unchanged != after:
            raise StudyError(f"trial {before.number} {before.status}; {HOW_TO_AMEND}")
    return before if after == before and after.note == before.note else after


def amended(
    record: Record, before: Trial, outcome: Outcome, setting: Setting, note: str, missing: Missing
) -> Trial:
    """The trial with an outcome, whose outputs replace those of their names. The others stay."""
    if missing not in get_args(Missing):
        raise unknown("value of `missing`", str(missing), get_args(Missing))
    roles = record.outputs
    given = roles.named(outcome.value, outcome.constraints)
    if outcome.error is not None or outcome.stopped:
        withdrawn = record.scored if before.finished else []
        kept = {name: output for name, output in before.outputs.items() if name not in withdrawn}
        return before.with_result(outcome, kept | given, setting, note)
    outputs = {**before.outputs, **given}
    lacking = [name for name in record.required if name not in outputs]
    numbers = {name: output for name, output in given.items() if name not in roles.words}
    # After an edit, there may be more data to fit.
    residual_count = None if before.origin == CHECK else record.residual_count
    if missing == "fail":
        outputs |= dict.fromkeys(lacking, math.nan)
        if not roles.residuals and (wrong := wrong_kind(roles, numbers, residual_count)):
            outcome = replace(outcome, error=wrong)
    elif problem := (
        wrong_count(roles, outcome.value)
        or wrong_kind(roles, numbers, residual_count)
        or _never_equal(record, given)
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


def _never_equal(record: Record, given: Measured) -> str | None:
    """Why an exact equation is a mistake. It is none once some trial has met it."""
    problem = record.outputs.why_never_equal(given)
    return None if problem and any(t.feasible for t in record.trials.values()) else problem


def corrects(record: Record, trial: Trial) -> bool:
    """Whether this version of a trial changes a result that the search has learned from."""

    def counted(version: Trial) -> Trial:
        outputs = {name: v for name, v in version.outputs.items() if record.has_role(name)}
        return replace(version, outputs=outputs)

    before = record.trials.get(trial.number)
    return bool(before and before.finished and counted(before) != counted(trial))


def _lacks_cost(record: Record, trial: Trial) -> bool:
    """Whether this version of a trial is a success without a cost, as the last one was not."""
    before = record.trials.get(trial.number)
    is_new = before is None or not before.finished or before.cost is not None
    if not (is_new and trial.evaluated and trial.state == "complete"):
        return False
    has_failed = not math.isfinite(sum(record.outputs.values(record.operands(trial))))
    return not has_failed and record.cost(trial) is None


def notice(record: Record, trials: Sequence[Trial]) -> str | None:
    """What a user should know before these results are saved, if anything."""
    names = {name for t in trials if t.finished for name in t.outputs if name not in record.names}
    if (count := max(map(constraint_number, names), default=0)) > record.numbered_constraints:
        changed = {trial.number for trial in trials}
        if lost := [t.number for t in record.in_order() if t.feasible and t.number not in changed]:
            return (
                f"With constraint {count} told here, {trial_numbers(lost)} can no longer be the "
                f"best, until it is told for {'them' if lost[1:] else 'that trial'} too."
            )

    if record.outputs.cost and (lacking := [t.number for t in trials if _lacks_cost(record, t)]):
        return (
            f"The cost {record.outputs.cost!r} is missing or not above 0 in "
            f"{trial_numbers(sorted(lacking))}, so it counts as the mean of the other costs."
        )

    def says_infeasible(trial: Trial) -> bool:
        return trial.outputs.get("feasible") is False

    first = None if record.has_role("feasible") else next(filter(says_infeasible, trials), None)
    if first and not any(map(says_infeasible, record.trials.values())):
        return (
            f"The output 'feasible' has no role, so trial {first.number} can still be the best. "
            'To make it count, give the constraint "feasible == true".'
        )
    return None
