"""Pictures of how a run went. Each draws on `ax`, or on a new figure, and returns the axes."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from sagrs.errors import InputError
from sagrs.loop.result import Result
from sagrs.report.causes import failure_columns
from sagrs.report.labels import label
from sagrs.report.readings import (
    FEASIBLE,
    INFEASIBLE,
    OUTSIDE,
    UNCHECKED,
    Readings,
    ValueRange,
    as_readings,
    is_logarithmic,
    positions,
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
    name_options,
    new_axes,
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
MAX_OPTIONS = 15
BINS = 20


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
    ax = style_axes(new_axes(ax), "trial", label(readings.title(output)))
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
        if numbers := [trial.number for trial in trials]:
            dots(ax, numbers, np.full(len(numbers), 0.98), colour, label=name, **along_top)
    whole_numbers(ax.xaxis)
    legend(ax)
    return ax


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
        if (rows := shown & (readings.status == status)).any():
            dots(ax, numbers[rows], values[rows], **mark)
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
    trials = [trial for trial in readings.in_state("complete", "stopped") if trial.curve]
    best, roles = readings.result.best, readings.roles
    if not trials:
        raise InputError("no trial reported its progress")
    trials = trials[:: math.ceil(len(trials) / MAX_CURVES)]
    ax = style_axes(new_axes(ax), "step", label(next(iter(roles.objectives))))
    groups = {
        "stopped early": (GREY, 0.9, [t for t in trials if t.state == "stopped"]),
        "ran to the end": (BLUE, 0.9, [t for t in trials if t.state == "complete"]),
        "the best": (INK, 2, [best] if best and best.curve else []),
    }
    for name, (colour, width, own) in groups.items():
        lines = [np.c_[np.arange(len(trial.curve)) + 1, trial.curve] for trial in own]
        look: Any = {"colors": colour, "lw": width, "alpha": 0.5 if width < 2 else 1}
        if lines:
            many = sum(map(len, lines)) > 10 * MANY_POINTS
            ax.add_collection(LineCollection(lines, label=name, rasterized=many, **look))
            dots(ax, [line[-1, 0] for line in lines], [line[-1, 1] for line in lines], colour, ms=3)
    view = ValueRange.of(np.concatenate([trial.curve for trial in trials]), roles.maximize)
    if view.log:
        logarithmic(ax.yaxis)
    ax.set(xlim=(0.5, max(len(trial.curve) for trial in trials) * 1.02 + 0.5), ylim=view.limits)
    whole_numbers(ax.xaxis)
    legend(ax)
    return ax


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
    ax = style_axes(new_axes(ax), f"measured{name}", f"predicted{name}")
    view = ValueRange.of(pairs[:, 0], readings.roles.higher_is_better(output))
    if view.log:
        logarithmic(ax.xaxis)
        logarithmic(ax.yaxis)
    ax.plot(view.limits, view.limits, color=GREY, lw=1)
    shown = pairs.clip(*view.limits)
    beyond = (shown != pairs).any(axis=1)
    dots(ax, *shown[~beyond].T)
    if beyond.any():
        dots(ax, shown[beyond, 0], shown[beyond, 1], GREY, marker="D", label="beyond the edge")
        legend(ax)
    ax.set_box_aspect(1)
    return ax


def plot_residuals(result: Result, ax: Axes | None = None) -> Axes:
    """Draw the best trial's residuals in their order, and their root mean square."""
    if not result.outputs.residuals or result.best is None:
        raise InputError("there is no best trial with residuals")
    residuals = np.ravel(result.best.outputs[result.outputs.residuals])
    ax = style_axes(new_axes(ax), "index", "residual")
    spread = np.hypot.reduce(residuals, initial=0) / np.sqrt(len(residuals))
    ax.axhspan(-spread, spread, color=BLUE, alpha=0.1, lw=0, label="± root mean square")
    ax.axhline(0, color=GREY, lw=1)
    dots(ax, np.arange(len(residuals)), residuals, label="at the best setting")
    whole_numbers(ax.xaxis)
    legend(ax)
    return ax


def plot_failures(
    result: Result | Readings, variable: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw a histogram of the failed and the other trials.

    Args:
        result: of a run or a study.
        variable: the one along the axis; by default that which best explains the failures.
        ax: the axes to draw on; by default those of a new figure.
    """
    readings = as_readings(result)
    if not readings.finished:
        raise InputError("there are no results yet")
    variable = variable or next(iter(failure_columns(readings) or readings.space.columns))
    cells = readings.cells(variable, readings.finished)
    along, options = positions(readings.space, variable, cells)
    failed = np.array([trial.state == "failed" for trial in readings.finished])
    ax = style_axes(new_axes(ax), label(variable), "trials")
    if options is None:
        failed, along = failed[np.isfinite(along)], along[np.isfinite(along)]
        edges = np.histogram_bin_edges(along, BINS)
        if is_logarithmic(readings.space, variable, along):
            edges = np.geomspace(along.min() * (1 - 1e-9), along.max() * (1 + 1e-9), BINS + 1)
            logarithmic(ax.xaxis)
        elif not (along % 1).any() and np.ptp(along) < 2 * BINS:
            edges = np.arange(along.min() - 0.5, along.max() + 1)
            whole_numbers(ax.xaxis)
    else:
        order = np.argsort(-np.bincount(along.astype(int), failed), kind="stable")  # most first
        along = order.argsort()[along.astype(int)].astype(float)
        edges = np.arange(min(len(order), MAX_OPTIONS) + 1) - 0.5
        name_options(ax, [options[index] for index in order[:MAX_OPTIONS]])
    look: Any = {"color": [RED, "#b9d7ea"], "label": ["failed", "did not fail"], "rwidth": 0.9}
    ax.hist([along[failed], along[~failed]], edges.tolist(), stacked=True, **look)
    whole_numbers(ax.yaxis)
    legend(ax)
    return ax
