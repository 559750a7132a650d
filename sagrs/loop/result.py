"""What a run found. Importing this loads scipy.optimize, so it is left until a result is made."""

import html
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.optimize import OptimizeResult

from sagrs.arrays import Array
from sagrs.loop.facts import facts
from sagrs.outputs import Outputs
from sagrs.space import Space
from sagrs.study.problem import Problem
from sagrs.study.record import Record
from sagrs.study.sheets import as_dataframe
from sagrs.trial import Setting, Trial

if TYPE_CHECKING:
    import pandas as pd

    from sagrs.engine.engine import Engine

# A share of a constraint's widest margin. Printing moves a setting by up to 1e-5 of its range.
NARROW = 1e-3


class Result(OptimizeResult):
    """A scipy OptimizeResult with the history. Presets may add keys of their own."""

    x: Setting  # None if no trial qualifies
    fun: Any  # a float, or for several objectives an array
    fun_is: str  # "measured", or "predicted" by the surrogate when noise is declared
    predicted: dict[str, float]  # by objective, if `fun` is; otherwise empty
    best: Trial | None  # the trial at x; its value is always the measured one
    front: list[Trial]  # the feasible trials that nothing dominates; `best` is the most balanced
    success: bool
    message: str
    nfev: int
    history: list[Trial]
    accuracy: dict[str, float] | None  # of the predictions that were made before evaluating
    noise: dict[str, float] | None  # if it was found and not declared: `deviation` and `estimate`
    space: Space
    outputs: Outputs  # their roles
    maximize: bool
    edited_after: int  # trials up to this number came before a change to the objective's code

    def to_dataframe(self) -> "pd.DataFrame":
        """One row for each trial."""
        return as_dataframe(self.space, self.outputs, self.history)

    def near_a_limit(self, trials: Sequence[Trial]) -> list[bool]:
        """Which trials meet a constraint so narrowly that their rounded settings might not."""
        margins = np.abs([t.constraints for t in self.history if t.state == "complete"])
        widest = np.nan_to_num(margins, posinf=0).max(axis=0, initial=0)
        return [
            t.feasible and bool((-np.array(t.constraints) < NARROW * widest).any()) for t in trials
        ]

    def facts(self) -> list[tuple[str, str]]:
        """The result in a few labelled lines."""
        return list(facts(self))

    def __repr__(self) -> str:
        return "\n".join(f"{label:>11}: {text}" for label, text in self.facts())

    def _repr_html_(self) -> str:
        row = '<tr><th>{}</th><td style="text-align: left">{}</td></tr>'
        rows = "".join(row.format(label, html.escape(text)) for label, text in self.facts())
        return f"<table>{rows}</table>"


def summarise(
    record: Record,
    problem: Problem,
    engine: "Engine",
    state: dict[str, Any],
    noisy: bool,
    message: str | None,
) -> Result:
    history, observations = record.in_order(), record.matrix.observations(record.pending_in_order())
    roles, best, predicted, noise = record.outputs, record.front.best, {}, None
    if best and record.space.dim:
        if choice := engine.recommend(observations, state):
            best, predicted = record.matrix.trials[choice[0]], roles.signed(choice[1])
            predicted = predicted if len(predicted) == len(roles.signs) else {}
        elif found := engine.undeclared_noise(observations):
            noise = {"estimate": float(roles.signs[0] * found[0]), "deviation": float(found[1])}
    values = [*predicted.values()] or (best.values if best else [math.nan] * len(roles.signs))
    reasons = [message, None if best else _why_no_best(record, history)]
    result = Result()
    result.update(
        x=best.x if best else None,
        fun=values[0] if len(values) == 1 else np.array(values),
        fun_is="predicted" if predicted else "measured",
        predicted=predicted,
        best=best,
        front=record.front.trials if len(values) > 1 else [best] if best else [],
        success=best is not None,
        message="; ".join(filter(None, reasons)),
        nfev=record.nfev,
        history=history,
        accuracy=_accuracy(history),
        noise=noise,
        space=problem.space,
        outputs=roles,
        maximize=roles.maximize,
        problem=problem.name,
        edited_after=problem.edited_after,
        **engine.summary(observations),
    )
    if best and roles.residuals:
        from sagrs.loop.standard_errors import estimates

        row = [trial.number for trial in record.matrix.trials].index(best.number)
        result.update(cost=best.value, residuals=best.outputs[roles.residuals])
        result.update(estimates(record.space, observations, row, noisy))
    return result


def _why_no_best(record: Record, history: Sequence[Trial]) -> str:
    complete = [trial for trial in history if trial.state == "complete"]
    if not complete:
        ended = {trial.state for trial in history if trial.finished}
        if "stopped" in ended:
            return "no trial ran to its end"
        return "every evaluation failed" if ended else "there are no results yet"
    if not (scored := [trial for trial in complete if not np.isnan(trial.values).any()]):
        return f"no result has {' and '.join(record.outputs.scored)}"
    if any(map(record.contains, scored)):
        return "nothing was feasible"
    return "no result lies within the bounds and rules"


def _accuracy(history: Sequence[Trial]) -> dict[str, float] | None:
    pairs = np.array([(trial.predicted, trial.value) for trial in history], dtype=float)
    pairs = pairs[np.isfinite(pairs).all(axis=1)] if len(pairs) else pairs
    if len(pairs) < 3:
        return None
    predicted, measured = pairs.T
    with np.errstate(all="ignore"):  # constant values have no correlation
        correlation = np.corrcoef(_ranks(predicted), _ranks(measured))[0, 1]
    return {
        "count": len(pairs),
        "rank_correlation": float(correlation),
        "median_error": float(np.median(np.abs(predicted - measured))),
    }


def _ranks(values: Array) -> Array:
    """Ranks that ties share. scipy.stats has them too, but takes half a second to import."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / 2
