"""What a run found. Importing this loads scipy.optimize, so it is left until a result is made."""

import html
import math
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.optimize import OptimizeResult

from sagrs.arrays import Array
from sagrs.outputs import Outputs
from sagrs.space import Space
from sagrs.study.record import Record
from sagrs.study.sheets import as_dataframe
from sagrs.trial import Setting, Trial

if TYPE_CHECKING:
    import pandas as pd


class Result(OptimizeResult):
    """A scipy OptimizeResult with the history. Presets may add keys of their own."""

    x: Setting  # None if no trial qualifies
    fun: float
    fun_is: str  # "measured", or "predicted" by the surrogate when noise is declared
    best: Trial | None  # the trial at x; its value is always the measured one
    success: bool
    message: str
    nfev: int
    history: list[Trial]
    accuracy: dict[str, float] | None  # of the predictions that were made before evaluating
    space: Space
    maximize: bool
    outputs: Outputs  # their roles
    front: list[Trial]  # the feasible trials that nothing dominates
    edited_after: int  # trials up to this number predate an edit to the objective

    def to_dataframe(self) -> "pd.DataFrame":
        """One row for each trial."""
        return as_dataframe(self.space, self.outputs, self.history)

    def facts(self) -> list[tuple[str, str]]:
        """The result in a few labelled lines."""
        lines = []
        if best := self.best:
            value = f"{self.fun:.6g} (trial {best.number})"
            if self.fun_is == "predicted":
                value = f"{self.fun:.6g} predicted; trial {best.number} measured {best.value:.6g}"
            lines += [("best value", value), ("at", self.space.format(best.setting))]
        counts = Counter(
            "imported" if trial.finished and trial.origin == "imported" else trial.state
            for trial in self.history
        )
        ended = ", ".join(f"{counts[k]} {k}" for k in ("failed", "stopped") if counts[k])
        tally = f"{self.nfev} ({ended})" if ended else f"{self.nfev}"
        others = [f"{counts[k]} {k}" for k in ("imported", "pending", "retracted") if counts[k]]
        lines.append(("evaluations", "; also ".join(filter(None, [tally, ", ".join(others)]))))
        if accuracy := self.accuracy:
            quality = "rank correlation {rank_correlation:.2f}, median error {median_error:.3g}"
            lines.append(("surrogate", f"{quality}, on {{count}} predictions".format(**accuracy)))
        if (share := self.get("accepted_share")) is not None:
            last = f", the last in cycle {self['convergence_cycle']}" if share else ""
            lines.append(("accepted", f"{share:.0%} of suggestions{last}"))
        if "offline_error" in self:
            lines.append(("offline", f"error {self['offline_error']:.4g}"))
        return [*lines, ("status", self.message)] if self.message else lines

    def __repr__(self) -> str:
        return "\n".join(f"{label:>11}: {text}" for label, text in self.facts())

    def _repr_html_(self) -> str:
        row = '<tr><th>{}</th><td style="text-align: left">{}</td></tr>'
        rows = "".join(row.format(label, html.escape(text)) for label, text in self.facts())
        return f"<table>{rows}</table>"


def summarise(
    record: Record,
    best: Trial | None,
    predicted: float | None,
    message: str | None,
    extras: dict[str, Any],
) -> Result:
    history = record.in_order()
    reasons = [message, None if best else _why_no_best(record, history)]
    measured = best.value if best else math.nan
    result = Result()
    result.update(
        x=best.x if best else None,
        fun=measured if predicted is None else predicted,
        fun_is="measured" if predicted is None else "predicted",
        best=best,
        success=best is not None,
        message="; ".join(filter(None, reasons)),
        nfev=record.nfev,
        history=history,
        accuracy=_accuracy(history),
        space=record.space,
        maximize=record.outputs.maximize,
        outputs=record.outputs,
        front=record.front,
        **extras,
    )
    return result


def _why_no_best(record: Record, history: Sequence[Trial]) -> str:
    complete = [trial for trial in history if trial.state == "complete"]
    if not complete:
        failed = any(trial.finished for trial in history)
        return "every evaluation failed" if failed else "there are no results yet"
    if any(map(record.contains, complete)):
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
