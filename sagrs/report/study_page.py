"""The page about one run."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

from sagrs.errors import InputError
from sagrs.loop.optimizer import load_study
from sagrs.loop.result import Result
from sagrs.plugins.registry import load_plugin
from sagrs.report import plots
from sagrs.report.landscape import Landscape
from sagrs.report.page import Block, Digits, Facts, Heading, Picture, Table, write_page
from sagrs.report.style import panels
from sagrs.report.values import View, contenders, measured
from sagrs.trial import Trial

BEST_TRIALS = 10
MOST_SLICES = 12
MOST_ERRORS = 10
LONGEST_ERROR = 300
TRUSTED = 0.5  # the share of the variance below which the surrogate's pictures get a warning


def write_report(
    source: Result | str | PathLike[str], path: str | PathLike[str], surrogate: Any = "gp"
) -> Path:
    """Write one self-contained page about a result, or about the study in a file."""
    surrogate = load_plugin("surrogate", surrogate)
    result = source if isinstance(source, Result) else load_study(source).result()
    if result.study and Path(path).exists() and Path(path).samefile(result.study):
        raise InputError(f"{path} is the study itself; name another file for the page")
    blocks = [*_summary(result)]
    if any(trial.finished for trial in result.history):
        blocks += [*_progress(result), *_best_trials(result), *_variables(result, surrogate)]
        blocks += [*_predictions(result), *_failures(result)]
    return write_page(path, Path(result.study).name if result.study else "Report", blocks)


def _summary(result: Result) -> Iterator[Block]:
    goal = f"{'Maximising' if result.maximize else 'Minimising'} {result.problem or 'the value'}"
    yield f"{goal}; {result.message}." if result.message else f"{goal}."
    states = [trial.state for trial in result.history]
    facts: dict[str, Any] = {}
    if result.best:
        value = f"{result.fun:.{_digits(result)}g}"
        facts = {f"best value, {result.fun_is}": value, "found in trial": result.best.number}
    facts["results"] = states.count("complete")
    facts |= {s: states.count(s) for s in ("failed", "pending", "retracted") if s in states}
    yield Facts(facts)
    if result.best:
        yield f"The best setting is {result.space.format(result.best.setting)}."


def _progress(result: Result) -> Iterator[Block]:
    yield Heading("Progress")
    ax = plots.plot_progress(result, panels(1, height=3.8)[0])
    yield Picture(ax, "Each trial's value, and the best so far")


def _best_trials(result: Result) -> Iterator[Block]:
    ranked = sorted(contenders(result), key=lambda t: t.value or 0, reverse=result.maximize)
    if not ranked:
        return
    yield Heading("The best trials")
    if result.fun_is == "predicted":
        yield "These are readings, so under noise the first are partly the luckiest."
    elif ranked[0].value != result.fun:
        yield "The objective changes, so the earlier of these readings may no longer hold."
    space, digits = result.space, _digits(result)
    rows = [
        [trial.number, Digits(f"{trial.value:.{digits}g}"), *space.flatten(trial.setting).values()]
        for trial in ranked[:BEST_TRIALS]
    ]
    yield Table(["trial", "measured", *space.columns], rows)


def _digits(result: Result) -> int:
    return View.of(measured(result), result.maximize).digits


def _variables(result: Result, surrogate: Any) -> Iterator[Block]:
    yield Heading("Which variables matter")
    try:
        landscape = Landscape(result, surrogate)
    except InputError as error:
        yield f"It is too early to say: {error}."
        return
    caution = "" if landscape.explained >= TRUSTED else " That is little, so take these as hints."
    yield (
        f"A surrogate was fitted to {len(landscape.values)} results, spread over the space. "
        f"On results that it was not shown, it explains {landscape.explained:.0%} of the "
        f"variance.{caution} A variable's share includes what it does together with others."
    )
    height = 0.8 + 0.28 * min(len(landscape.importance), plots.MOST_BARS)
    ax = plots.plot_importance(landscape, panels(1, height=height)[0])
    yield Picture(ax, "Each variable's share of the variation")

    yield Heading("Slices through the best setting")
    columns = [column for name in landscape.importance for column in landscape.columns(name)]
    yield (
        "What the surrogate predicts when one variable moves and the others stay. The dashed line "
        "marks the best setting, and the band is two standard deviations to each side."
    ) + (f" The first {MOST_SLICES} are shown." if len(columns) > MOST_SLICES else "")
    axes = panels(len(columns[:MOST_SLICES]), 2 if len(columns) == 4 else 3, sharey=True)
    for ax, column in zip(axes, columns, strict=False):
        plots.plot_slice(landscape, column, ax)
        ax.yaxis.label.set_visible(ax.get_subplotspec().is_first_col())  # type: ignore[union-attr]
    yield Picture(axes[0], "The surrogate's predictions along each variable")


def _predictions(result: Result) -> Iterator[Block]:
    if result.accuracy:
        yield Heading("Predicted against measured")
        yield (
            "Each prediction was made during the search, before its trial ran. On the line, it "
            f"was exact. Overall: {dict(result.facts())['surrogate']}."
        )
        ax = plots.plot_predictions(result, panels(1, height=4.6)[0])
        ax.set_box_aspect(1)
        yield Picture(ax, "Predicted against measured values")


def _failures(result: Result) -> Iterator[Block]:
    kinds: dict[str, list[Trial]] = {}
    for trial in result.history:
        if trial.state == "failed":
            kinds.setdefault((trial.error or "").partition("\n")[0], []).append(trial)
    yield Heading("Failures")
    if not kinds:
        yield "No trial failed."
        return
    columns = plots.failure_columns(result)[:3]
    yield "Where trials failed, along the variables that best tell them from the rest."
    axes = panels(len(columns))
    for ax, column in zip(axes, columns, strict=True):
        plots.plot_failures(result, column, ax)
    yield Picture(axes[0], "Failed and successful trials along each variable")
    commonest = sorted(kinds.items(), key=lambda kind: -len(kind[1]))[:MOST_ERRORS]
    yield Table(
        ["trials", "the first", "error"],
        [[len(trials), trials[0].number, error[:LONGEST_ERROR]] for error, trials in commonest],
        f"{MOST_ERRORS} of {len(kinds)} different errors" if len(kinds) > MOST_ERRORS else "",
    )
