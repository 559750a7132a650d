"""What a run found. Importing this loads scipy.optimize, so it is left until a result is made."""

import html
import math
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.optimize import OptimizeResult

from sagrs.arrays import Array
from sagrs.outputs import VALUE, Outputs
from sagrs.space import Space
from sagrs.study.problem import Problem, trial_numbers
from sagrs.study.record import Record
from sagrs.study.sheets import as_dataframe
from sagrs.study.telling import is_blank, shortcomings
from sagrs.trial import Setting, Trial

if TYPE_CHECKING:
    import pandas as pd

    from sagrs.engine.engine import Engine

NARROW = (
    1e-3  # of a constraint's widest margin; printing moves a setting by up to 1e-5 of its range
)


class Result(OptimizeResult):
    """A scipy OptimizeResult with the history. Presets may add keys of their own."""

    x: Setting  # None if no trial qualifies
    fun: Any  # a float, or for several objectives an array
    fun_is: str  # "measured", or "predicted" by the surrogate when noise is declared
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
        lines = self._best_facts(self.best) if self.best else self._nearest_facts()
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
        if before := [t.number for t in self.history if t.number <= self.edited_after]:
            lines.append(("edited", f"the objective's code changed after {trial_numbers(before)}"))
        return [*lines, ("status", self.message)] if self.message else lines

    def _best_facts(self, best: Trial) -> list[tuple[str, str]]:
        names = list(self.outputs.objectives)

        def worded(values: Any) -> str:
            if len(names) == 1 and (names == [VALUE] or self.outputs.residuals):
                return f"{np.ravel(values)[0]:.6g}"
            return _listing(dict(zip(names, np.ravel(values).tolist(), strict=False)))

        value = f"{worded(best.values)} (trial {best.number})"
        if self.fun_is == "predicted":
            value = (
                f"{worded(self.fun)} predicted; trial {best.number} measured {worded(best.values)}"
            )
        lines = [
            ("best value" if len(names) == 1 else "balanced", value),
            ("at", self.space.format(best.setting, exact=self.near_a_limit([best])[0])),
        ]
        rest = [name for name in [*self.outputs.limited, *best.outputs] if name not in names]
        others = {n: v for n in rest if not is_blank(v := best.outputs.get(n, math.nan))}
        if others := {n: v for n, v in others.items() if not isinstance(v, np.ndarray)}:
            lines.append(("outputs", _listing(others)))
        if len(names) > 1:
            ends = zip(names, np.transpose([trial.values for trial in self.front]), strict=True)
            spans = ", ".join(f"{name} {v.min():.4g} to {v.max():.4g}" for name, v in ends)
            single = "1 trial, the best in every objective"
            lines.append(
                ("front", f"{len(self.front)} trials: {spans}" if self.front[1:] else single)
            )
        if noise := self.noise:
            found = "about {deviation:.2g} a reading, so the true value there may be {estimate:.4g}"
            lines.append(("noise", f"{found.format(**noise)}; declare it: --noisy, or noisy=True"))
        return lines

    def _nearest_facts(self) -> list[tuple[str, str]]:
        """With nothing feasible, the trial that misses the fewest constraints by the least."""

        def misses(trial: Trial) -> tuple[int, float]:
            gaps = [c for c in trial.constraints if not c <= 0]
            return len(gaps), sum(np.nan_to_num(gaps, nan=math.inf))

        infeasible = [t for t in self.history if t.state == "complete" and not t.feasible]
        if not infeasible:
            return []
        trial = min(infeasible, key=misses)
        return [
            ("nearest", f"trial {trial.number}: {'; '.join(shortcomings(self.outputs, trial))}")
        ]

    def __repr__(self) -> str:
        return "\n".join(f"{label:>11}: {text}" for label, text in self.facts())

    def _repr_html_(self) -> str:
        row = '<tr><th>{}</th><td style="text-align: left">{}</td></tr>'
        rows = "".join(row.format(label, html.escape(text)) for label, text in self.facts())
        return f"<table>{rows}</table>"


def summarise(
    record: Record, problem: Problem, engine: "Engine", state: dict[str, Any], message: str | None
) -> Result:
    history, observations = record.in_order(), record.matrix.observations(record.waiting())
    roles, best, predicted, noise = record.outputs, record.matrix.best, {}, None
    if best and record.space.dim:
        if choice := engine.recommend(observations, state):
            best, predicted = record.matrix.trials[choice[0]], roles.signed(choice[1])
        elif hasattr(engine, "undeclared_noise") and (
            found := engine.undeclared_noise(observations, state)
        ):
            noise = {"estimate": float(roles.signs[0] * found[0]), "deviation": float(found[1])}
    if len(predicted) < len(roles.signs):
        predicted = {}
    values = [*predicted.values()] or (best.values if best else [math.nan] * len(roles.signs))
    reasons = [message, None if best else _why_no_best(record, history)]
    result = Result()
    result.update(
        x=best.x if best else None,
        fun=values[0] if len(values) == 1 else np.array(values),
        fun_is="predicted" if predicted else "measured",
        best=best,
        front=record.matrix.front if len(values) > 1 else [best] if best else [],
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
    return result


def _listing(outputs: dict[str, Any], most: int = 8) -> str:
    texts = [f"{n}={v:.6g}" if isinstance(v, float) else f"{n}={v}" for n, v in outputs.items()]
    return ", ".join(texts if len(texts) <= most else [*texts[:most], "..."])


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
