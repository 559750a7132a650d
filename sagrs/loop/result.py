"""What a run found, as data and as text. This loads scipy.optimize, so it is imported late."""

import html
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from scipy.optimize import OptimizeResult

from sagrs.loop.prediction import plus_or_minus
from sagrs.results.outputs import VALUE, Outputs, is_blank
from sagrs.results.trial import Setting, Trial, trial_numbers
from sagrs.space import Space
from sagrs.space.held import format_given
from sagrs.space.printing import digits_near_limits
from sagrs.study.left_out import LeftOut
from sagrs.study.sheets import as_dataframe

if TYPE_CHECKING:
    import pandas as pd

Facts: TypeAlias = Iterator[tuple[str, str]]  # each is a label and a text

MAX_LISTED = 8  # outputs in one line


class Result(OptimizeResult):
    """A scipy OptimizeResult with the history. Presets may add keys of their own."""

    x: Setting  # None if no trial qualifies
    fun: Any  # a float, or for several objectives an array; for a target, the distance from it
    fun_is: str  # "measured", or "predicted" by a model: under noise, or for `given` conditions
    given: dict[str, Any]  # the held values that the answer is for, uncontrolled ones included
    predicted: dict[str, float]  # by objective, if `fun` is; otherwise empty
    std: dict[str, float]  # the deviations of those predictions
    feasibility: float | None  # under noise, the chance that x meets the measured constraints
    best: Trial | None  # the trial at x, perhaps under other conditions; its value is measured
    front: list[Trial]  # the feasible trials that nothing dominates; `best` is the most balanced
    left_out: LeftOut  # the results outside the space, why, and those that beat the answer
    success: bool
    message: str
    nfev: int
    spent: float | None  # what those evaluations cost, under a `max_cost`
    history: list[Trial]
    accuracy: dict[str, float] | None  # of the predictions that were made before evaluating
    noisy: bool  # whether noise was declared
    noise: dict[str, float] | None  # if it was found and not declared: `deviation` and `estimate`
    space: Space
    outputs: Outputs  # their roles
    maximize: bool
    edited_after: int  # trials up to this number came before a change to the objective's code

    def to_dataframe(self) -> "pd.DataFrame":
        """One row for each trial."""
        return as_dataframe(self.space, self.outputs, self.history)

    def near_a_limit(self, trials: Sequence[Trial]) -> list[dict[str, int]]:
        """For each trial, the further digits that `Space.format` needs to keep it feasible."""
        return digits_near_limits(self.space, self.outputs, self.history, trials)

    def facts(self) -> list[tuple[str, str]]:
        """The result in a few labelled lines."""
        return list(_facts(self))

    def __repr__(self) -> str:
        return "\n".join(f"{label:>11}: {text}" for label, text in self.facts())

    def _repr_html_(self) -> str:
        row = '<tr><th>{}</th><td style="text-align: left">{}</td></tr>'
        rows = "".join(row.format(label, html.escape(text)) for label, text in self.facts())
        return f"<table>{rows}</table>"


def _facts(result: Result) -> Facts:
    if result.given:
        yield "given", format_given(result.given)
    yield from _best(result, result.best) if result.best else _nearest(result)
    yield from result.left_out.facts()
    yield "evaluations", _counts(result)
    if (roles := result.outputs).cost:
        yield "spent", f"{result.spent:.6g} of {roles.max_cost:g} {roles.cost}"
    if accuracy := result.accuracy:
        quality = "rank correlation {rank_correlation:.2f}, median error {median_error:.3g}"
        yield "surrogate", f"{quality}, on {{count}} predictions".format(**accuracy)
    if (share := result.get("accepted_share")) is not None:
        last = f", the last in cycle {result['convergence_cycle']}" if share else ""
        yield "accepted", f"{share:.0%} of suggestions{last}"
    if "offline_error" in result:
        yield "offline", f"error {result['offline_error']:.4g}"
    if outdated := [trial.number for trial in result.history if trial.outdated]:
        yield "edited", f"the objective has changed its values since {trial_numbers(outdated)}"
    if result.message:
        yield "status", result.message


def _best(result: Result, best: Trial) -> Facts:
    roles = result.outputs
    measured, several = roles.format(best.values, best.outputs), len(best.values) > 1
    value = f"{measured} (trial {best.number})"
    then, now = result.space.by_name(best.setting), result.space.by_name(result.x)
    other = {n: then[n] for n in result.given if n in then and then[n] != now.get(n)}
    elsewhere = f" with {format_given(other)}" if other else ""
    if result.predicted:
        predicted = {n: plus_or_minus(mean, result.std[n]) for n, mean in result.predicted.items()}
        expected = _rounded_listing(predicted).removeprefix("" if several else f"{VALUE}=")
        value = f"{expected} predicted; trial {best.number} measured {measured}{elsewhere}"
    yield "balanced" if several else "best value", value
    yield "at", result.space.format(result.x, exact=result.near_a_limit([best])[0])
    if result.feasibility is not None:
        yield "limits", f"met with a chance of about {result.feasibility:.0%}, on all the readings"
    errors = result.get("stderr")
    if errors is not None and not isinstance(errors, dict):
        errors = dict(zip(result.space.names, errors, strict=True))
    fitted = {name: error for name, error in (errors or {}).items() if not math.isnan(error)}
    listed = f"{_rounded_listing(fitted, '.2g')} (estimates from the slopes)" if fitted else ""
    if parts := [part for part in (listed, result.get("stderr_note")) if part]:
        yield "std. errors", "; ".join(parts)
    others = {name: best.outputs.get(name, math.nan) for name in [*roles.limited, *best.outputs]}
    if others := {
        name: output
        for name, output in others.items()
        if not (
            name in roles.sources.values() or is_blank(output) or isinstance(output, np.ndarray)
        )
    }:
        yield "outputs", _rounded_listing(others) + (elsewhere and f", as measured{elsewhere}")
    if several:
        yield "front", _front_ranges(result)
    if noise := result.noise:
        yield (
            "noise",
            f"readings at nearly the same setting vary by about {noise['deviation']:.2g}, so the "
            f"true value there may be {noise['estimate']:.4g}. To declare noise, pass --noisy "
            "(noisy=True in Python)",
        )


def _front_ranges(result: Result) -> str:
    if len(result.front) == 1:
        return "1 trial, the best in every objective"
    values = np.transpose([trial.values for trial in result.front])
    ends = zip(result.outputs.objectives, values.min(axis=1), values.max(axis=1), strict=True)
    spans = ", ".join(f"{name} {low:.4g} to {high:.4g}" for name, low, high in ends)
    judged = ", chosen by the model, which measured" if result.predicted else ":"
    return f"{len(result.front)} trials{judged} {spans}"


def _nearest(result: Result) -> Facts:
    """With nothing feasible, the trial that misses the fewest constraints, by the least."""

    def misses(trial: Trial) -> tuple[int, float]:
        gaps = [math.inf if math.isnan(c) else c for c in trial.constraints if not c <= 0]
        return len(gaps), sum(gaps)

    # Under noise, a trial may meet the limits by its own reading alone.
    outside = set(result.left_out.trials)
    trials = [t for t in result.history if t.values and not t.outdated]
    if trials := [t for t in trials if not t.feasible or (result.noisy and t not in outside)]:
        trial = min(trials, key=misses)
        reasons = trial.shortcomings(result.outputs) or ["meets the limits only by its own reading"]
        yield "nearest", f"trial {trial.number}: {'; '.join(reasons)}"


def _counts(result: Result) -> str:
    counts = Counter(
        "imported" if trial.finished and trial.origin == "imported" else trial.state
        for trial in result.history
    )
    ended, others = (
        ", ".join(f"{counts[kind]} {kind}" for kind in kinds if counts[kind])
        for kinds in [("failed", "stopped"), ("imported", "pending", "retracted")]
    )
    return f"{result.nfev}{f' ({ended})' * bool(ended)}{f'; also {others}' * bool(others)}"


def _rounded_listing(outputs: Mapping[str, Any], form: str = ".6g") -> str:
    texts = [f"{n}={v:{form if isinstance(v, float) else ''}}" for n, v in outputs.items()]
    return ", ".join(texts if len(texts) <= MAX_LISTED else [*texts[:MAX_LISTED], "..."])
