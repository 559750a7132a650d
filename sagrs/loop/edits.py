"""Whether an edit to the objective has changed its values: the best setting is measured again."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from sagrs.errors import InputError
from sagrs.outcome import Outcome
from sagrs.outputs import is_blank
from sagrs.space import Space
from sagrs.study.record import Record
from sagrs.trial import Trial

if TYPE_CHECKING:
    from sagrs.loop.prediction import Prediction

ROUNDING = 1e-12  # of an output's value
NEGLIGIBLE = 1e-6  # of an output's spread over the results
MAX_DEVIATIONS = 4  # of a noisy reading from its prediction; a false alarm costs the whole study


def trial_to_check(record: Record, best: Trial | None, space: Space) -> Trial | None:
    """The best result that lies in the space, or else any; None if no result could be repeated."""
    complete = [trial for trial in record.current() if trial.state == "complete"]
    candidates = [*filter(None, [best]), *record.front.ranking(), *reversed(complete)]
    return next((trial for trial in candidates if space.holds([trial.setting])[0]), None)


def difference(
    record: Record,
    check: Trial,
    outcome: Outcome,
    predict: Callable[[Any, str], "Prediction"] | None,
) -> str | None:
    """How a check's outcome differs from the earlier result at its setting, or None if it agrees.

    Only outputs with a role count. For a noisy objective, `predict` says what to expect of them.
    """
    complete = [trial for trial in record.current() if trial.state == "complete"]
    key = record.space.key
    earlier = next((t for t in complete[::-1] if key(t.setting) == key(check.setting)), None)
    if earlier is None:
        return None
    if outcome.error is not None:
        return f"The setting of trial {earlier.number} now fails"
    roles, outputs = record.outputs, record.outputs.named(outcome.value, outcome.constraints)
    for name, before in earlier.outputs.items():
        if not record.has_role(name) or is_blank(before):
            continue
        now = outputs.get(name, np.nan)
        if isinstance(before, str) or isinstance(now, str) or np.shape(now) != np.shape(before):
            agrees = np.array_equal(now, before)
        elif _equal(now, before, [trial.outputs.get(name) for trial in complete]):
            agrees = True
        elif predict and name == roles.residuals:
            agrees = _expected(roles.values(outputs)[0], predict, check, *roles.objectives)
        else:
            agrees = predict is not None and _expected(float(now), predict, check, name)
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


def _expected(
    reading: float, predict: Callable[[Any, str], "Prediction"], check: Trial, name: str
) -> bool:
    try:
        expected = predict(check, name)
    except InputError:  # too few results to tell, and so too few to miss
        return False
    return bool(abs(reading - expected.mean) <= MAX_DEVIATIONS * expected.std)
