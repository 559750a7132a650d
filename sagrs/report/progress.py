"""Pictures of how a run went. Each draws on `ax`, or on a new figure, and returns the axes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from sagrs.errors import InputError
from sagrs.loop.result import Result
from sagrs.report.labels import label
from sagrs.report.readings import FEASIBLE, INFEASIBLE, OUTSIDE, UNCHECKED, Readings, as_readings
from sagrs.report.style import (
    AMBER,
    BLUE,
    GREY,
    INK,
    MANY_POINTS,
    RED,
    dots,
    dress,
    legend,
    logarithmic,
    new_axes,
    whole_numbers,
)
from sagrs.report.values import View

MARKS: dict[str, dict[str, Any]] = {
    FEASIBLE: {"colour": BLUE, "label": "measured"},
    INFEASIBLE: {"colour": GREY, "marker": "s", "label": INFEASIBLE},
    UNCHECKED: {"colour": GREY, "marker": "x", "mew": 1, "label": UNCHECKED},
    OUTSIDE: {"colour": AMBER, "marker": "^", "label": OUTSIDE},
}
MOST_CURVES = 300


def plot_progress(
    result: Result | Readings, ax: Axes | None = None, output: str | None = None
) -> Axes:
    """Every value of an output, and for an objective the best so far."""
    readings = as_readings(result)
    output, history = readings.named(output), readings.result.history
    ax = dress(new_axes(ax), "trial", label(readings.title(output)))
    if np.isfinite(readings.values(output)).any():
        _draw_values(ax, readings, output)
    else:
        ax.set_yticks([])
    along_top = {"transform": ax.get_xaxis_transform(), "marker": "|", "ms": 7, "mew": 1}
    for state, name, colour in ("failed", "failed", RED), ("stopped", "stopped early", GREY):
        if numbers := [trial.number for trial in history if trial.state == state]:
            dots(ax, numbers, np.full(len(numbers), 0.98), colour, label=name, **along_top)
    whole_numbers(ax.xaxis)
    legend(ax)
    return ax


def _draw_values(ax: Axes, readings: Readings, output: str) -> None:
    numbers, values, maximize = (
        readings.numbers,
        readings.values(output),
        readings.maximises(output),
    )
    view = readings.view(output)
    shown = view.holds(values)
    if view.log:
        logarithmic(ax.yaxis)
    ax.set_ylim(view.limits)
    if hidden := np.count_nonzero(np.isfinite(values) & ~shown):
        ax.set_ylabel(f"{ax.get_ylabel()} ({hidden} far worse not shown)")
    for standing, mark in MARKS.items():
        if (rows := shown & (readings.standing == standing)).any():
            dots(ax, numbers[rows], values[rows], **mark)
    if output in readings.roles.objectives and len(rows := readings.contenders):
        best = (np.maximum if maximize else np.minimum).accumulate(values[rows])
        best = np.r_[best, best[-1]].clip(*view.limits)
        steps = np.r_[numbers[rows], readings.result.history[-1].number]
        name = "best reading so far" if readings.noisy else "best so far"
        ax.plot(steps, best, drawstyle="steps-post", color=INK, lw=1.6, label=name)


def plot_curves(result: Result, ax: Axes | None = None) -> Axes:
    """The objective after each step, in the trials that ran to the end and those stopped early."""
    trials = [t for t in result.history if t.curve and t.state in ("complete", "stopped")]
    if not trials:
        raise InputError("no trial reported its progress")
    trials = trials[:: -(-len(trials) // MOST_CURVES)]
    ax = dress(new_axes(ax), "step", label(next(iter(result.outputs.objectives))))
    groups = {
        "stopped early": (GREY, 0.9, [t for t in trials if t.state == "stopped"]),
        "ran to the end": (BLUE, 0.9, [t for t in trials if t.state == "complete"]),
        "the best": (INK, 2, [result.best] if result.best and result.best.curve else []),
    }
    for name, (colour, width, own) in groups.items():
        lines = [np.c_[np.arange(len(trial.curve)) + 1, trial.curve] for trial in own]
        look: Any = {"colors": colour, "lw": width, "alpha": 0.5 if width < 2 else 1}
        if lines:
            many = sum(map(len, lines)) > 10 * MANY_POINTS
            ax.add_collection(LineCollection(lines, label=name, rasterized=many, **look))
            dots(ax, [line[-1, 0] for line in lines], [line[-1, 1] for line in lines], colour, ms=3)
    view = View.of(np.concatenate([trial.curve for trial in trials]), result.maximize)
    if view.log:
        logarithmic(ax.yaxis)
    ax.set(xlim=(0.5, max(len(trial.curve) for trial in trials) * 1.02 + 0.5), ylim=view.limits)
    whole_numbers(ax.xaxis)
    legend(ax)
    return ax


def plot_predictions(
    result: Result | Readings, ax: Axes | None = None, output: str | None = None
) -> Axes:
    """What the surrogate predicted before each evaluation, against what was then measured."""
    readings = as_readings(result)
    output = readings.named(output)
    predicted = [trial.predictions.get(output, np.nan) for trial in readings.trials]
    pairs = np.c_[readings.values(output), predicted]
    if not len(pairs := pairs[np.isfinite(pairs).all(axis=1)]):
        raise InputError("no result was predicted before it was measured")
    name = "" if len(readings.names) == 1 else f" {label(readings.title(output), 24)}"
    ax = dress(new_axes(ax), f"measured{name}", f"predicted{name}")
    view = View.of(pairs[:, 0], readings.maximises(output))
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
    """The residuals of the best trial, in their order, and their root mean square."""
    if not result.outputs.residuals or result.best is None:
        raise InputError("there is no best trial with residuals")
    residuals = np.ravel(result.best.outputs[result.outputs.residuals])
    ax = dress(new_axes(ax), "index", "residual")
    spread = np.hypot.reduce(residuals, initial=0) / np.sqrt(len(residuals))
    ax.axhspan(-spread, spread, color=BLUE, alpha=0.1, lw=0, label="± root mean square")
    ax.axhline(0, color=GREY, lw=1)
    dots(ax, np.arange(len(residuals)), residuals, label="at the best setting")
    whole_numbers(ax.xaxis)
    legend(ax)
    return ax
