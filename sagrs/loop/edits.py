"""Whether an edit to the objective has changed its values: the best setting is measured again.

That trial is a check. Its origin is `CHECK`, and becomes `EDIT` if its result differs. The record
derives from that origin which results are outdated, so retracting the check brings them back.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from sagrs.errors import InputError
from sagrs.results.outputs import is_blank
from sagrs.results.trial import CHECK, EDIT, Trial, trial_numbers
from sagrs.space import Space
from sagrs.study.record import Record
from sagrs.study.store import RELEASED, Store

if TYPE_CHECKING:
    from sagrs.loop.prediction import Prediction

logger = logging.getLogger(__name__)

Predict: TypeAlias = Callable[[Trial, str], "Prediction"]  # of an output, at a trial's setting

ROUNDING = 1e-12  # of an output's value
NEGLIGIBLE = 1e-6  # of an output's spread over the results
MAX_DEVIATIONS = 4  # of a noisy reading from its prediction; a false alarm costs the whole study

UNCHECKED = (
    "these results are from before a change to the objective's code, data or Python version. To "
    "check them, resume with a budget that leaves one more evaluation"
)


def queue_check(store: Store, best: Trial | None, space: Space) -> None:
    """Queue a repeat of the best result that lies in the space, or else of any complete one."""
    record = store.record
    if any(space.holds([check.setting])[0] for check in pending_checks(store)):
        return
    candidates = [*filter(None, [best]), *record.front.ranking(), *reversed(successes(record))]
    if trial := next((each for each in candidates if space.holds([each.setting])[0]), None):
        store.save([_check(trial, record.last + 1)])
        logger.warning(
            "The objective's code or data has changed, so the next evaluation repeats trial %d.",
            trial.number,
        )


def _check(trial: Trial, number: int) -> Trial:
    return Trial(number, trial.setting, origin=CHECK, claim=RELEASED)


def successes(record: Record) -> list[Trial]:
    """The complete trials that no edit has outdated, in the order of telling."""
    return [trial for trial in record.current() if trial.state == "complete"]


def pending_checks(store: Store) -> list[Trial]:
    return [trial for trial in store.record.pending.values() if trial.origin == CHECK]


def judged(
    store: Store, trials: Sequence[Trial], predict: Predict | None
) -> tuple[list[Trial], str | None]:
    """The trials to save, where one is a check's result; and a notice if that outdates others.

    A first failure settles nothing, so it adds a second check.
    """
    record, saved, notice = store.record, list(trials), None
    checks = {check.number: check for check in pending_checks(store)}
    since_edit = (t for t in record.current() if t.number > store.problem.edited_after)
    has_failed = any(trial.origin == CHECK and trial.state == "failed" for trial in since_edit)
    for place, result in enumerate(trials):
        if not (result.finished and (check := checks.get(result.number))):
            continue
        if _fails(record, result) and not has_failed:  # perhaps by chance
            if len(checks) == 1:
                saved.append(_check(check, max(record.last, *(t.number for t in trials)) + 1))
        elif change := _difference(record, check, result, predict):
            saved[place] = replace(result, origin=EDIT)
            earlier = sorted(t.number for t in record.current() if t.number < check.number)
            notice = (
                f"{change}. So {trial_numbers(earlier)} cannot be the answer, but will stay on "
                "record and count toward the budget. If the objective is only noisy, retract "
                f"trial {check.number} to bring them back."
            )
    return saved, notice


def _fails(record: Record, result: Trial) -> bool:
    return bool(result.failure or record.outputs.why_unusable(result.outputs, None))


def _difference(record: Record, check: Trial, result: Trial, predict: Predict | None) -> str | None:
    """How a check's result differs from the earlier one at its setting, or None if it agrees.

    Only outputs with a role count. Under noise or uncontrolled conditions, `predict` says what to
    expect of them.
    """
    complete, key = successes(record), record.space.key
    earlier = next((t for t in complete[::-1] if key(t.setting) == key(check.setting)), None)
    if earlier is None:
        return None
    if _fails(record, result):
        return f"The setting of trial {earlier.number} has now failed twice"
    roles, outputs = record.outputs, result.outputs
    for name, before in earlier.outputs.items():
        if not record.has_role(name) or is_blank(before):
            continue
        now = outputs.get(name, np.nan)
        if isinstance(before, str) or isinstance(now, str) or np.shape(now) != np.shape(before):
            agrees = np.array_equal(now, before)
        elif _equal(now, before, [trial.outputs.get(name) for trial in complete]):
            agrees = True
        elif predict and name == roles.residuals:
            agrees = _expected(roles.values(outputs)[0], predict, result, *roles.objectives)
        else:
            agrees = predict is not None and _expected(float(now), predict, result, name)
        if not agrees:
            change = f"other {name}" if np.ndim(before) else f"{name}={now}, not {before}"
            return f"The setting of trial {earlier.number} now gives {change}"
    return None


def _equal(now: Any, before: Any, others: list[Any]) -> bool:
    """Whether two readings differ by no more than rounding, on the scale of the other results."""
    alike = [other for other in others if type(other) is type(before)]
    readings = np.array([other for other in alike if np.shape(other) == np.shape(before)], float)
    with np.errstate(invalid="ignore"):  # an output may be infinite
        distances = np.abs(readings - np.asarray(before, float))
    distances = distances[np.isfinite(distances)]
    spread = np.quantile(distances, 0.5, method="lower") if distances.size else 0
    return bool(np.allclose(now, before, rtol=ROUNDING, atol=NEGLIGIBLE * spread))


def _expected(reading: float, predict: Predict, result: Trial, name: str) -> bool:
    try:
        expected = predict(result, name)
    except InputError:  # too few results to tell, and so too few to miss
        return False
    return bool(abs(reading - expected.mean) <= MAX_DEVIATIONS * expected.std)
