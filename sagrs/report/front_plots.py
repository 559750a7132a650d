"""Pictures of a Pareto front. Each draws on `ax`, or on a new figure, and returns the axes."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from sagrs.arrays import Indices
from sagrs.errors import InputError
from sagrs.hypervolume import hypervolumes
from sagrs.loop.result import Result
from sagrs.report.columns import is_logarithmic, positions
from sagrs.report.labels import label, labels
from sagrs.report.readings import FEASIBLE, Readings, as_readings
from sagrs.report.style import (
    BLUE,
    GREY,
    INK,
    RED,
    dots,
    legend,
    logarithmic,
    name_rows,
    new_axes,
    panel_inches,
    style_axes,
    whole_numbers,
)
from sagrs.report.values import ValueRange
from sagrs.space import Real

BALANCED: dict[str, Any] = {"marker": "*", "ms": 14, "alpha": 1, "label": "balanced choice"}
PALE = "#b4bac3"
MOST_LINES = 300
MOST_OPTIONS = 10


def plot_front(result: Result | Readings, ax: Axes | None = None) -> Axes:
    """Draw the front: in the plane, for three objectives in space, or as parallel coordinates.

    Args:
        result: of a run or a study with several objectives.
        ax: the axes to draw on; by default those of a new figure. Three objectives are drawn in
            space only on axes with `projection="3d"`.
    """
    readings = as_readings(result)
    rows, count = _front(readings), readings.objectives.shape[1]
    ax = new_axes(ax, projection="3d" if count == 3 else None)
    if count == 2:
        _in_the_plane(readings, rows, ax)
    elif count == 3 and ax.name == "3d":
        _in_space(readings, rows, ax)
    else:
        _parallel(readings, rows, ax)
    legend(ax)
    return ax


def _in_the_plane(readings: Readings, rows: Indices, ax: Axes) -> None:
    (x, y), best = readings.objectives.T, readings.best_row()
    across, up = map(readings.value_range, readings.roles.objectives)
    shown = across.contains(x) & up.contains(y)
    shown[rows] = False
    feasible = readings.status == FEASIBLE
    if (others := shown & ~feasible).any():
        dots(ax, x[others], y[others], PALE, marker="x", mew=1, label="not feasible")
    if (others := shown & feasible).any():
        dots(ax, x[others], y[others], GREY, label="dominated")
    ax.plot(x[rows], y[rows], drawstyle="steps-post", color=BLUE, lw=1, alpha=0.5)
    dots(ax, x[rows], y[rows], ms=5.5, alpha=1, label="the front")
    dots(ax, x[best], y[best], RED, **BALANCED)
    style_axes(ax, *_titles(readings))


def _in_space(readings: Readings, rows: Indices, ax: Any) -> None:
    x, y, z = readings.objectives[rows].T
    if len(rows) <= MOST_LINES:  # stems tell the eye where a point stands
        floor = np.full_like(z, z.min() - np.ptp(z) / 20)
        stems = (np.c_[a, b, np.nan * a].ravel() for a, b in ((x, x), (y, y), (floor, z)))
        ax.plot(*stems, color=PALE, lw=0.6)
    ax.plot(x, y, z, "o", color=BLUE, ms=4.5, mew=0, label="the front")
    ax.plot(*readings.objectives[readings.best_row()], ls="", color=RED, **BALANCED)
    for axis, title in zip((ax.xaxis, ax.yaxis, ax.zaxis), _titles(readings), strict=True):
        axis.set_label_text(title, color=INK, fontsize=9)
        axis.set_pane_color("white")
        axis.get_major_locator().set_params(nbins=4)
    ax.tick_params(labelsize=8, labelcolor=INK, pad=1)
    ax.view_init(22, 40)
    ax.set_box_aspect(None, zoom=0.9 if panel_inches(ax) > 5 else 0.74)


def _parallel(readings: Readings, rows: Indices, ax: Axes) -> None:
    """A row for each objective, from its best on the front at the left to its worst."""
    losses, signs = readings.observations.objectives, readings.roles.signs
    best, worst = losses[rows].min(axis=0), losses[rows].max(axis=0)
    shares = (losses - best) / np.where(worst > best, worst - best, np.inf)
    levels = np.arange(len(signs))
    lines = [np.c_[shares[row], levels] for row in rows[:: math.ceil(len(rows) / MOST_LINES)]]
    faint = np.clip(12 / len(lines), 0.12, 0.6)
    ax.add_collection(LineCollection(lines, colors=BLUE, lw=1, alpha=faint, label="the front"))
    ax.plot(shares[readings.best_row()], levels, "o-", color=RED, lw=2, label=BALANCED["label"])
    for level, ends in enumerate((signs * [best, worst]).T):
        for place, end, side, gap in zip((0, 1), ends, ("right", "left"), (-6, 6), strict=True):
            look: Any = {"ha": side, "va": "center", "fontsize": 8.5, "color": INK}
            text = f"{end:.{ValueRange(*sorted(ends)).digits - 3}g}"
            ax.annotate(text, (place, level), (gap, 0), textcoords="offset points", **look)
    margin = 0.9 / (panel_inches(ax) - 1.2)
    ax.set_xticks([0, 1], ["best", "worst"])
    ax.set_xlim(-margin, 1 + margin)
    name_rows(style_axes(ax), list(readings.roles.objectives))
    ax.spines["left"].set_visible(False)
    ax.tick_params(axis="y", length=0, pad=8)  # a tick beside a number would read as a minus


def plot_hypervolume(result: Result | Readings, ax: Axes | None = None) -> Axes:
    """Draw the hypervolume after each trial, as a share of its final value."""
    readings = as_readings(result)
    front, rows = _front(readings), readings.feasible
    losses = readings.observations.objectives
    steps, volumes = hypervolumes(losses[rows], losses[front].min(0), losses[front].max(0))
    numbers = np.r_[readings.numbers[rows[steps]], readings.result.history[-1].number]
    ax = style_axes(new_axes(ax), "trial", "share of final hypervolume")
    shares = np.r_[volumes, volumes[-1]] / volumes[-1]
    ax.plot(numbers, shares, drawstyle="steps-post", color=INK, lw=1.6)
    ax.set(ylim=(0, 1.04), xlim=(0, None))
    ax.yaxis.set_major_formatter("{x:.0%}")
    whole_numbers(ax.xaxis)
    return ax


def plot_along_front(result: Result | Readings, variable: str, ax: Axes | None = None) -> Axes:
    """Draw the named variable in each trial of the front, against the first objective."""
    readings, space = as_readings(result), result.space
    rows = _front(readings)
    along, options = positions(readings, variable, [readings.trials[row] for row in rows])
    ax = style_axes(new_axes(ax), _titles(readings)[0], title=label(variable))
    if options is None:
        if log := is_logarithmic(space, variable, along):
            logarithmic(ax.yaxis)
        elif not (along % 1).any():
            whole_numbers(ax.yaxis)
        # Its whole range, so that a steady value looks steady.
        if isinstance(owner := space.variables[space.columns[variable][0]], Real):
            ax.set_ylim(ValueRange(owner.low, owner.high, log).limits)
    elif len(options) <= MOST_OPTIONS:
        ax.set_yticks(range(len(options)), labels(options, 32, 16))
        ax.margins(y=0.15)
    else:
        ax.set(yticks=[], ylabel=f"{len(options)} different values")
    first, chosen = readings.objectives[rows, 0], rows == readings.best_row()
    dots(ax, first, along, alpha=0.8)
    dots(ax, first[chosen], along[chosen], RED, **BALANCED)
    return ax


def _front(readings: Readings) -> Indices:
    if not readings.several_objectives:
        raise InputError("a front needs two or more objectives")
    if not len(readings.front):
        raise InputError("there is no front, since no trial is feasible")
    return readings.front


def _titles(readings: Readings) -> list[str]:
    names = labels(readings.roles.objectives, 28)
    aims = readings.roles.objectives.values()
    return [f"{name} ({aim})" for name, aim in zip(names, aims, strict=True)]
