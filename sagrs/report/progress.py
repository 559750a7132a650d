"""How a run went: its values, curves, predictions and residuals, as sections and pictures.

Each `plot_` function draws on `ax`, or on a new figure, and returns the axes.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from sagrs.errors import InputError
from sagrs.loop.result import Result
from sagrs.report.front import plot_hypervolume
from sagrs.report.labels import label
from sagrs.report.page import Block, Digits, Heading, Table
from sagrs.report.picture import Picture
from sagrs.report.readings import (
    FEASIBLE,
    INFEASIBLE,
    OUTSIDE,
    UNCHECKED,
    Readings,
    ValueRange,
    as_readings,
)
from sagrs.report.style import (
    AMBER,
    BLUE,
    GREY,
    INK,
    MANY_POINTS,
    RED,
    dots,
    legend,
    logarithmic,
    style_axes,
    whole_numbers,
)

MARKS: dict[str, dict[str, Any]] = {
    FEASIBLE: {"colour": BLUE, "label": "measured"},
    INFEASIBLE: {"colour": GREY, "marker": "s", "label": INFEASIBLE},
    UNCHECKED: {"colour": GREY, "marker": "x", "mew": 1, "label": UNCHECKED},
    OUTSIDE: {"colour": AMBER, "marker": "^", "label": OUTSIDE},
}
MAX_CURVES = 300


def section(readings: Readings) -> Iterator[Block]:
    """The values trial by trial, and any curves step by step."""
    yield Heading("Progress")
    panels = [partial(plot_progress, readings, output=name) for name in readings.roles.objectives]
    if len(readings.front) > 1:
        yield (
            "The hypervolume measures the region that the trials so far dominate, out to a tenth "
            "beyond the front's worst values. While it still climbs, more trials should pay."
        )
        panels.insert(0, partial(plot_hypervolume, readings))
    height = 3.4 if len(panels) == 1 else 2.7
    yield Picture("Each trial's value, and the best so far", panels, height=height)
    if readings.with_curves:
        if stopped := len(readings.in_state("stopped")):
            yield (
                f"{stopped} stopped early, as not worth continuing. Such a trial has a curve but "
                "no final value, and is no failure."
            )
        draw = [partial(plot_curves, readings)]
        yield Picture("The objective after each step", draw, height=3.4)


def plot_progress(
    result: Result | Readings, ax: Axes | None = None, output: str | None = None
) -> Axes:
    """Draw every value of an output, and for an objective the best so far.

    Args:
        result: of a run or a study.
        ax: the axes to draw on; by default those of a new figure.
        output: its name; by default the first objective.
    """
    readings = as_readings(result)
    output = readings.chosen_output(output)
    ax = style_axes(ax, "trial", label(readings.title(output)))
    if np.isfinite(readings.values(output)).any():
        _draw_values(ax, readings, output)
    else:
        ax.set_yticks([])
    along_top = {"transform": ax.get_xaxis_transform(), "marker": "|", "ms": 7, "mew": 1}
    for name, colour, trials in (
        ("failed", RED, readings.in_state("failed")),
        ("stopped early", GREY, readings.in_state("stopped")),
        ("outdated", AMBER, readings.outdated),
    ):
        dots(ax, [t.number for t in trials], [0.98] * len(trials), colour, label=name, **along_top)
    whole_numbers(ax.xaxis)
    return legend(ax)


def _draw_values(ax: Axes, readings: Readings, output: str) -> None:
    numbers, values = readings.numbers, readings.values(output)
    view = readings.value_range(output)
    shown = view.contains(values)
    if view.log:
        logarithmic(ax.yaxis)
    ax.set_ylim(view.limits)
    if hidden := np.count_nonzero(np.isfinite(values) & ~shown):
        ax.set_ylabel(f"{ax.get_ylabel()}\n({hidden} far worse not shown)")
    for status, mark in MARKS.items():
        own = shown & (readings.status == status)
        dots(ax, numbers[own], values[own], **mark)
    if output in readings.roles.objectives and len(rows := readings.feasible):
        better = np.maximum if readings.roles.higher_is_better(output) else np.minimum
        best = better.accumulate(values[rows])
        best = np.r_[best, best[-1]].clip(*view.limits)
        steps = np.r_[numbers[rows], readings.result.history[-1].number]
        name = "best reading so far" if readings.noisy else "best so far"
        ax.plot(steps, best, drawstyle="steps-post", color=INK, lw=1.6, label=name)


def plot_curves(result: Result | Readings, ax: Axes | None = None) -> Axes:
    """Draw the objective after each step, in the trials that reported their progress."""
    readings = as_readings(result)
    trials, best, roles = readings.with_curves, readings.result.best, readings.roles
    if not trials:
        raise InputError("no trial reported its progress")
    trials = trials[:: math.ceil(len(trials) / MAX_CURVES)]
    ax = style_axes(ax, "step", label(roles.scored[0]))
    groups = {
        "stopped early": (GREY, 0.9, [t for t in trials if t.state == "stopped"]),
        "ran to the end": (BLUE, 0.9, [t for t in trials if t.state == "complete"]),
        "the best": (INK, 2, [best] if best and best.curve else []),
    }
    for name, (colour, width, own) in groups.items():
        if lines := [np.c_[np.arange(len(trial.curve)) + 1, trial.curve] for trial in own]:
            look: Any = {"colors": colour, "lw": width, "alpha": 0.5 if width < 2 else 1}
            many = sum(map(len, lines)) > 10 * MANY_POINTS
            ax.add_collection(LineCollection(lines, label=name, rasterized=many, **look))
            dots(ax, [len(t.curve) for t in own], [t.curve[-1] for t in own], colour, ms=3)
    view = ValueRange.of(np.concatenate([trial.curve for trial in trials]), roles.maximize)
    if view.log:
        logarithmic(ax.yaxis)
    ax.set(xlim=(0.5, max(len(trial.curve) for trial in trials) * 1.02 + 0.5), ylim=view.limits)
    whole_numbers(ax.xaxis)
    return legend(ax)


def predictions(readings: Readings) -> Iterator[Block]:
    """What the search expected of each trial, against what was measured."""
    if not (accuracy := readings.result.accuracy):
        return
    yield Heading("Predicted against measured")
    names = list(readings.roles.objectives)
    of = f" of {names[0]}" if readings.several_objectives else ""
    yield (
        "Each prediction was made during the search, before its trial ran. On the line, it was "
        f"exact. The median error{of} was {accuracy['median_error']:.3g}, in {accuracy['count']} "
        "predictions."
    )
    foreseen = [name for name in names if any(name in t.predictions for t in readings.trials)]
    panels = [partial(plot_predictions, readings, output=name) for name in foreseen]
    yield Picture("Predicted against measured values", panels, height=3.7)


def plot_predictions(
    result: Result | Readings, ax: Axes | None = None, output: str | None = None
) -> Axes:
    """Draw what the surrogate predicted before each evaluation, against what was measured.

    The arguments are those of `plot_progress`.
    """
    readings = as_readings(result)
    output = readings.chosen_output(output)
    predicted = [trial.predictions.get(output, np.nan) for trial in readings.trials]
    pairs = np.c_[readings.values(output), predicted]
    if not len(pairs := pairs[np.isfinite(pairs).all(axis=1)]):
        raise InputError("no result was predicted before it was measured")
    name = "" if len(readings.output_names) == 1 else f" {label(readings.title(output))}"
    ax = style_axes(ax, f"measured{name}", f"predicted{name}")
    view = ValueRange.of(pairs[:, 0], readings.roles.higher_is_better(output))
    if view.log:
        logarithmic(ax.xaxis)
        logarithmic(ax.yaxis)
    ax.plot(view.limits, view.limits, color=GREY, lw=1)
    shown = pairs.clip(*view.limits)
    beyond = (shown != pairs).any(axis=1)
    dots(ax, *shown[~beyond].T)
    dots(ax, shown[beyond, 0], shown[beyond, 1], GREY, marker="D", label="beyond the edge")
    ax.set_box_aspect(1)
    return legend(ax)


def residuals(readings: Readings) -> Iterator[Block]:
    """A calibration's residuals and standard errors."""
    result = readings.result
    if not readings.roles.residuals or not result.best:
        return
    yield Heading("Residuals")
    yield (
        "The cost is half the sum of their squares. At a good fit they scatter evenly about 0; a "
        "pattern is something that the fitted model misses."
    )
    yield Picture("The residuals of the best trial", [partial(plot_residuals, result)])
    if (errors := result.get("stderr")) is not None:
        yield "The standard errors are estimates, from the slopes of the residuals' surrogate."
        if not isinstance(errors, dict):
            errors = dict(zip(readings.space.names, errors, strict=True))
        rows = [
            [name, Digits(text), Digits(f"{error:.2g}" if error < np.inf else "undetermined")]
            for name, text in readings.texts([result.best])[0].items()
            if not np.isnan(error := errors.get(name, np.nan))
        ]
        yield Table(["parameter", "value", "standard error"], rows)
    if note := result.get("stderr_note"):
        yield f"Standard errors: {note}."


def plot_residuals(result: Result, ax: Axes | None = None) -> Axes:
    """Draw the best trial's residuals in their order, and their root mean square."""
    if not result.outputs.residuals or result.best is None:
        raise InputError("there is no best trial with residuals")
    residuals = np.ravel(result.best.outputs[result.outputs.residuals])
    ax = style_axes(ax, "index", "residual")
    spread = np.hypot.reduce(residuals, initial=0) / np.sqrt(len(residuals))
    ax.axhspan(-spread, spread, color=BLUE, alpha=0.1, lw=0, label="± root mean square")
    ax.axhline(0, color=GREY, lw=1)
    dots(ax, np.arange(len(residuals)), residuals, label="at the best setting")
    whole_numbers(ax.xaxis)
    return legend(ax)
