"""The Pareto front: its sections of a report, and their pictures.

Each `plot_` function draws on `ax`, or on a new figure, and returns the axes.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from sagrs.arrays import Indices, Mask
from sagrs.errors import InputError
from sagrs.loop.result import Result
from sagrs.report import tables
from sagrs.report.labels import label, labels, wrapped
from sagrs.report.page import Block, Heading
from sagrs.report.picture import Picture
from sagrs.report.readings import (
    FEASIBLE,
    Readings,
    ValueRange,
    as_readings,
    is_logarithmic,
    positions,
    variable_of,
)
from sagrs.report.style import (
    BLUE,
    GREY,
    INK,
    RED,
    dots,
    legend,
    logarithmic,
    new_axes,
    panel_inches,
    style_axes,
    whole_numbers,
)
from sagrs.results.hypervolume import hypervolumes
from sagrs.space import Real

BALANCED: dict[str, Any] = {"marker": "*", "ms": 14, "alpha": 1, "label": "balanced choice"}
BEST_IN_ONE: dict[str, Any] = {"ms": 10, "mfc": "none", "mew": 1.2, "label": "best in an objective"}
PALE = "#b4bac3"
SURROUNDINGS = 0.15  # of the front's span: other trials are shown this far around it
MAX_LINES = 300
MAX_OPTIONS = 10
MAX_SHORT_FRONT = 12  # trials; a longer front is listed at the end of the page
MAX_PANELS = 12


def section(readings: Readings) -> Iterator[Block]:
    """The front's pictures, its trials (of a long front, the marked ones) and their settings."""
    count, rows = len(readings.roles.objectives), readings.front
    if count == 1 or not len(rows):
        return
    yield Heading("The front")
    if len(np.unique(readings.objectives[rows], axis=0)) == 1:
        yield "One result is best in every objective, so these trials show no trade-off."
    else:
        yield (
            f"No feasible trial beats any of these {len(rows)} in one objective without losing in "
            "another. The balanced choice lies nearest to the best of each."
        )
    if readings.noisy or readings.result.predicted:
        yield "A model of all the results judged that. The numbers here are single readings."
    if (penalised := len(readings.result.front) - len(rows)) > 0:
        yield f"Left out, as they have a penalty in place of an objective: {penalised} more."
    draw = [partial(plot_front, readings)]
    if count == 3:
        yield Picture("The front in space", draw, height=4.2, projection="3d")
    if count == 2:
        yield Picture("The front", draw, height=3.8)
    else:
        yield Picture("The front as parallel coordinates", draw, height=0.7 + 0.7 * count)
    marks = _marks(readings)
    if len(rows) <= MAX_SHORT_FRONT:
        yield tables.trials(readings, rows, marks)
    else:
        yield tables.trials(readings, marks, marks)
        yield f"All {len(rows)} trials of the front are listed at the end of this page."
    yield from _settings(readings)


def appendix(readings: Readings) -> Iterator[Block]:
    """Every trial of a front that is too long to list beside its pictures."""
    if len(readings.front) > MAX_SHORT_FRONT:
        yield Heading("The whole front")
        yield tables.trials(readings, readings.front, _marks(readings))


def _marks(readings: Readings) -> dict[int, str]:
    """By row: which is the balanced choice, and which is the best in each objective."""
    marks = {int(readings.ranking[0]): ["balanced"]}
    for name, row in readings.best_in_each.items():
        marks.setdefault(row, []).append(f"best in {name}")
    return {row: ", ".join(texts) for row, texts in marks.items()}


def _settings(readings: Readings) -> Iterator[Block]:
    """How each variable changes along the front."""
    space = readings.space
    varied = [column for column, (name, _) in space.columns.items() if space.variables[name].dim]
    if len(readings.front) < 2 or not varied or not readings.has_variables:
        return
    yield Heading("Settings along the front")
    limit = f" The first {MAX_PANELS} are shown." if len(varied) > MAX_PANELS else ""
    yield (
        "A variable that changes along the front makes the trade-off. One that stays has a "
        f"value that suits every objective.{limit}"
    )
    panels = [partial(plot_along_front, readings, column) for column in varied[:MAX_PANELS]]
    yield Picture("Each variable along the front", panels, height=2.2)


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
    return legend(ax)


def _in_the_plane(readings: Readings, rows: Indices, ax: Axes) -> None:
    (x, y), feasible = readings.objectives.T, readings.status == FEASIBLE
    across, up = (_near_the_front(readings, name) for name in readings.roles.objectives)
    others = across & up
    others[rows] = False

    def mark(which: Any, colour: str, **look: Any) -> None:
        dots(ax, x[which], y[which], colour, **look)

    mark(others & ~feasible, PALE, marker="x", mew=1, label="not feasible")
    mark(others & feasible, GREY, label="dominated")
    ax.plot(x[rows], y[rows], drawstyle="steps-post", color=BLUE, lw=1, alpha=0.5)
    mark(rows, BLUE, ms=5.5, alpha=1, label="the front")
    mark(list(readings.best_in_each.values()), INK, alpha=1, **BEST_IN_ONE)
    mark(readings.ranking[0], RED, **BALANCED)
    style_axes(ax, *_titles(readings))


def _near_the_front(readings: Readings, name: str) -> Mask:
    """The rows that a chart can show without flattening the front in this objective."""
    values = readings.values(name)
    low, high = values[readings.front].min(), values[readings.front].max()
    if low == high:
        return readings.value_range(name).contains(values)
    margin = SURROUNDINGS * high - SURROUNDINGS * low
    return ValueRange(low - margin, high + margin).contains(values)


def _in_space(readings: Readings, rows: Indices, ax: Any) -> None:
    x, y, z = readings.objectives[rows].T
    if len(rows) <= MAX_LINES:  # stems tell the eye where a point stands
        floor = np.full_like(z, z.min() - np.ptp(z) / 20)
        stems = (np.c_[a, b, np.nan * a].ravel() for a, b in ((x, x), (y, y), (floor, z)))
        ax.plot(*stems, color=PALE, lw=0.6)
    ax.plot(x, y, z, "o", color=BLUE, ms=4.5, mew=0, label="the front")
    ends = readings.objectives[list(readings.best_in_each.values())]
    ax.plot(*ends.T, "o", color=INK, **BEST_IN_ONE)
    ax.plot(*readings.objectives[readings.ranking[0]], ls="", color=RED, **BALANCED)
    titles = [wrapped(title, 22) for title in _titles(readings)]
    breaks = max(title.count("\n") for title in titles)
    for axis, title in zip((ax.xaxis, ax.yaxis, ax.zaxis), titles, strict=True):
        axis.set_label_text(title, color=INK, fontsize=9)
        axis.labelpad = 6 + 6 * breaks
        axis.set_major_formatter("{x:g}")  # a common factor would be drawn over the label
        axis.set_pane_color("white")
        axis.get_major_locator().set_params(nbins=4)
    ax.tick_params(labelsize=8, labelcolor=INK, pad=1)
    ax.view_init(22, 40)
    # Matplotlib's layout leaves no room for these labels.
    ax.set_box_aspect(None, zoom=(0.88 if panel_inches(ax) > 5 else 0.72) - 0.08 * breaks)


def _parallel(readings: Readings, rows: Indices, ax: Axes) -> None:
    """A row for each objective, from its best on the front at the left to its worst."""
    signs = readings.roles.signs
    losses = signs * readings.objectives
    best, worst = losses[rows].min(axis=0), losses[rows].max(axis=0)
    shares = (losses - best) / np.where(worst > best, worst - best, np.inf)
    levels = np.arange(len(signs))
    lines = [np.c_[shares[row], levels] for row in rows[:: math.ceil(len(rows) / MAX_LINES)]]
    faint = np.clip(12 / len(lines), 0.12, 0.6)
    ax.add_collection(LineCollection(lines, colors=BLUE, lw=1, alpha=faint, label="the front"))
    ax.plot(shares[readings.ranking[0]], levels, "o-", color=RED, lw=2, label=BALANCED["label"])
    ends = (signs * [best, worst]).T
    texts = [[ValueRange(*sorted(pair)).format(end, 3) for end in pair] for pair in ends]
    names = labels(readings.roles.objectives, width=16 if panel_inches(ax) < 6 else 0)
    style_axes(ax).set(xlim=(-0.03, 1.03), ylim=(len(levels) - 0.7, -0.3))
    ax.set_xticks([0, 1], ["best", "worst"])
    ax.set_yticks(levels, [f"{name}\n{text}" for name, (text, _) in zip(names, texts, strict=True)])
    right = ax.secondary_yaxis("right")
    right.set_ticks(levels, [text for _, text in texts])
    for side in ax, right:
        side.spines[["left", "right"]].set_visible(False)
        side.tick_params(axis="y", length=0, labelsize=9, labelcolor=INK)  # a tick reads as a minus


def plot_hypervolume(result: Result | Readings, ax: Axes | None = None) -> Axes:
    """Draw the hypervolume after each trial, as a share of its final value."""
    readings = as_readings(result)
    front, losses = _front(readings), readings.roles.signs * readings.objectives
    rows = np.union1d(readings.feasible, front)  # under noise, a model has judged the front
    steps, volumes = hypervolumes(losses[rows], losses[front].min(0), losses[front].max(0))
    numbers = np.r_[readings.numbers[rows[steps]], readings.result.history[-1].number]
    ax = style_axes(ax, "trial", "share of final hypervolume")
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
    cells = readings.cells(variable, [readings.trials[row] for row in rows])
    along, options = positions(space, variable, cells)
    ax = style_axes(ax, _titles(readings)[0], title=label(variable))
    if options is None:
        if log := is_logarithmic(space, variable, along):
            logarithmic(ax.yaxis)
        elif not any(isinstance(cell, float) for cell in cells):
            whole_numbers(ax.yaxis)
        # Its whole range, so that a steady value looks steady.
        if isinstance(owner := variable_of(space, variable), Real):
            ax.set_ylim(ValueRange(owner.low, owner.high, log).limits)
    elif len(options) <= MAX_OPTIONS:
        ax.set_yticks(range(len(options)), labels(options, 32, 16))
        ax.margins(y=0.15)
    else:
        ax.set(yticks=[], ylabel=f"{len(options)} different values")
    first, chosen = readings.objectives[rows, 0], rows == readings.ranking[0]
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
    names = labels(readings.roles.objectives)
    aims = readings.roles.objectives.values()
    return [f"{name} ({aim})" for name, aim in zip(names, aims, strict=True)]
