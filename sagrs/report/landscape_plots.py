"""Pictures of a landscape. Each draws on `ax`, or on a new figure, and returns the axes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from sagrs.arrays import Array
from sagrs.loop.result import Result
from sagrs.report.labels import label
from sagrs.report.landscape import Landscape, Slice
from sagrs.report.readings import INFEASIBLE
from sagrs.report.risks import FAILED, PENALISED, STOPPED
from sagrs.report.style import (
    AMBER,
    BLUE,
    COLOURS,
    GREY,
    INK,
    RED,
    dots,
    legend,
    logarithmic,
    name_options,
    name_rows,
    new_axes,
    set_title,
    style_axes,
    whole_numbers,
)

MAX_BARS = 20
SHADES = {
    INFEASIBLE: (GREY, "predicted infeasible"),
    PENALISED: (AMBER, "penalty expected"),
    FAILED: (RED, "failure expected"),
    STOPPED: (COLOURS[3], "early stop expected"),
}


def plot_importance(source: Result | Landscape, ax: Axes | None = None) -> Axes:
    """Draw each variable's share of the variation that the surrogate sees over the space.

    Args:
        source: a result, or a Landscape that is fitted to one.
        ax: the axes to draw on; by default those of a new figure.
    """
    landscape = _landscape(source)
    shares = dict(list(landscape.importance.items())[:MAX_BARS])
    ax = style_axes(new_axes(ax), "share of the variation")
    if landscape.readings.several_objectives:
        set_title(ax, label(landscape.output), "right")  # the names leave little room at the left
    bars = ax.barh(range(len(shares)), list(shares.values()), height=0.65, color=BLUE)
    ax.bar_label(bars, fmt="{:.0%}", padding=4, color=INK, fontsize=9)
    ax.set_xlim(0, 1.25 * max(shares.values()) or 1)
    ax.set_xticks([])
    name_rows(ax, list(shares))
    return ax


def plot_slice(source: Result | Landscape, variable: str, ax: Axes | None = None) -> Axes:
    """Draw the surrogate along one variable through the best setting, ± two deviations.

    Args:
        source: a result, or a Landscape that is fitted to one.
        variable: its name, or for a part of a mixture "blend.water".
        ax: the axes to draw on; by default those of a new figure.
    """
    landscape = _landscape(source)
    return draw_slice(landscape, landscape.slice(variable), new_axes(ax))


def draw_slice(landscape: Landscape, cut: Slice, ax: Axes) -> Axes:
    """Draw a slice that is worked out already."""
    readings, remarks = landscape.readings, []
    if cut.left_out:
        remarks.append(f"the best {len(cut.mean)} of {len(cut.mean) + cut.left_out}")
    if cut.trial != readings.numbers[readings.ranking[0]]:
        remarks.append(f"in trial {cut.trial}")
    name = label(cut.column) + (f" ({', '.join(remarks)})" if remarks else "")
    style_axes(ax, name, f"predicted\n{label(readings.title(landscape.output))}")
    places = np.array(cut.settings, float) if cut.ordered else np.arange(len(cut.mean), dtype=float)
    if cut.ordered:
        ax.plot(places, cut.mean, "o-" if len(places) < 20 else "-", color=BLUE, lw=1.8, ms=4)
        least = 0 if readings.is_cost(landscape.output) else -np.inf
        band = np.maximum(cut.mean - 2 * cut.std, least), cut.mean + 2 * cut.std
        ax.fill_between(places, *band, color=BLUE, alpha=0.15, lw=0)
        along_bottom = {"transform": ax.get_xaxis_transform(), "marker": "|", "ms": 5, "mew": 0.8}
        dots(ax, cut.tried, np.full(len(cut.tried), 0.02), INK, **along_bottom)
        if cut.log:
            logarithmic(ax.xaxis)
        elif isinstance(cut.best, int):
            whole_numbers(ax.xaxis)
    else:
        ax.errorbar(places, cut.mean, 2 * cut.std, fmt="o", color=BLUE, ms=5)
        name_options(ax, cut.settings)
    if cut.ordered or cut.best in cut.settings:
        place = cut.best if cut.ordered else cut.settings.index(cut.best)
        ax.axvline(place, color=INK, lw=1, ls="--", zorder=1)
        ax.plot(place, cut.measured, "D", color=INK, mfc="none", ms=6, label="measured")
    _shade_risks(ax, cut, places)
    legend(ax)
    return ax


def _shade_risks(ax: Axes, cut: Slice, places: Array) -> None:
    ends = places[[0, -1]] + (0 if cut.ordered else np.array([-0.5, 0.5]))
    edges = np.r_[ends[0], places[1:] / 2 + places[:-1] / 2, ends[1]]
    for reason, avoided in cut.avoided.items():
        colour, name = SHADES[reason]
        look: Any = {"color": colour, "alpha": 0.25, "lw": 0, "zorder": 0.6}
        runs = np.flatnonzero(np.diff(np.r_[False, avoided, False])).reshape(-1, 2)
        for count, (start, end) in enumerate(runs):
            ax.axvspan(edges[start], edges[end], label=None if count else name, **look)


def _landscape(source: Result | Landscape) -> Landscape:
    return source if isinstance(source, Landscape) else Landscape(source)
