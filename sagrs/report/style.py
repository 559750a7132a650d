"""The look that all our pictures share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import AutoLocator, LogLocator, MaxNLocator
from numpy.typing import ArrayLike

from sagrs.report.labels import labels, wrapped

# Okabe and Ito's colours, which stay apart under colour blindness, and three of Tol's.
COLOURS = "#0072b2 #d55e00 #009e73 #cc79a7 #e69f00 #56b4e9 #332288 #999933 #882255".split()  # noqa: SIM905
BLUE, RED, AMBER = *COLOURS[:2], COLOURS[4]
GREY, INK, GRID = "#858c96", "#23272e", "#e7e9ed"
LETTER_INCHES = 0.085  # the width of a letter in a label
MANY_POINTS = 500  # more dots than this are drawn as an image, which keeps a page small


def new_axes(ax: Axes | None, **options: Any) -> Axes:
    """`ax`, or else those of a new pyplot figure."""
    if ax is None:
        from matplotlib import pyplot  # picks a backend, so only when a new window is wanted

        ax = pyplot.figure(layout="constrained").add_subplot(**options)
    return ax


def panel_inches(ax: Axes) -> float:
    """The width of the panel that these axes fill."""
    return _panel_size(ax)[0]


def _panel_size(ax: Axes) -> tuple[float, float]:
    figure, place = ax.get_figure(root=False), ax.get_subplotspec()
    assert figure
    rows, columns = place.get_gridspec().get_geometry() if place else (1, 1)
    return figure.bbox.width / figure.dpi / columns, figure.bbox.height / figure.dpi / rows


def style_axes(ax: Axes | None, x: str = "", y: str = "", title: str = "") -> Axes:
    """Label the axes, or new ones, in lines that fit their panel, and give them our look."""
    ax = new_axes(ax)
    across, up = map(_letters_in, _panel_size(ax))
    ax.set_xlabel(wrapped(x, across), color=INK)
    ax.set_ylabel(wrapped(y, up), color=INK)
    set_title(ax, title)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(GREY)
    ax.tick_params(which="both", color=GREY, labelcolor=INK, labelsize=9)
    if isinstance(locator := ax.yaxis.get_major_locator(), AutoLocator):
        locator.set_params(nbins=6)  # or the layout would change the labels that it made room for
    ax.grid(color=GRID)
    ax.set_axisbelow(True)
    return ax


def set_title(ax: Axes, title: str, side: Literal["left", "right"] = "left") -> None:
    """Give the axes a title, in lines that fit their panel."""
    lines = wrapped(title, _letters_in(panel_inches(ax)) * 7 // 8)  # bold letters are wider
    ax.set_title(lines, color=INK, fontsize=10.5, fontweight="bold", loc=side)


def _letters_in(inches: float) -> int:
    """How many letters of a label fit along a panel's side, beside the other axis's labels."""
    return max(int((inches - 0.8) / LETTER_INCHES), 12)


def whole_numbers(axis: Axis) -> None:
    """Put an axis's ticks only at whole numbers."""
    axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))


def logarithmic(axis: Axis) -> None:
    """Give an axis a log scale with plain labels, which are quicker to draw than formulas."""
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})  # type: ignore[attr-defined]
    axis.set_major_locator(_Decades(numticks=6))
    axis.set_major_formatter(lambda value, _: _short(value))
    axis.set_ticks([], minor=True)


def _short(value: float) -> str:
    if 1e-3 <= value < 1e5:
        return f"{value:g}"
    return np.format_float_scientific(value, 4, trim="-", exp_digits=1).replace("+", "")


class _Decades(LogLocator):
    """Powers of ten, and numbers between them where the view holds too few."""

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        if vmax > 100 * vmin:
            return super().tick_values(vmin, vmax)
        finer = LogLocator(subs=(1, 2, 5)) if vmax > 6 * vmin else MaxNLocator(5)
        return [tick for tick in finer.tick_values(vmin, vmax) if tick > 0]


def dots(ax: Axes, x: ArrayLike, y: ArrayLike, colour: str = BLUE, **style: Any) -> None:
    """Draw a scatter plot, with smaller and fainter dots if they are many. It may be empty."""
    if np.size(x):
        many = np.size(x) > MANY_POINTS
        usual = {"marker": "o", "ms": 2.2 if many else 4, "mew": 0, "alpha": 0.3 if many else 0.55}
        style = usual | style
        ax.plot(x, y, ls="", color=colour, rasterized=many, **style)


def box(ax: Axes, sample: ArrayLike, colour: str, **layout: Any) -> None:
    """Draw a box plot of the quartiles and the median, with whiskers to the extremes."""
    line = {"color": colour, "linewidth": 1}
    ax.boxplot(
        [sample],
        whis=(0, 100),
        patch_artist=True,
        manage_ticks=False,
        showcaps=False,
        showfliers=False,
        boxprops={"facecolor": (colour, 0.3), "edgecolor": colour, "linewidth": 1},
        whiskerprops=line,
        medianprops=line | {"linewidth": 2, "solid_capstyle": "butt"},
        **layout,
    )


def box_rows(ax: Axes, samples: Mapping[str, ArrayLike], colours: Iterable[str]) -> None:
    """Draw a named row for each sample, with its box plot."""
    for place, (sample, colour) in enumerate(zip(samples.values(), colours, strict=True)):
        box(ax, sample, colour, positions=[place], widths=0.6, orientation="horizontal")
    name_rows(ax, list(samples))


def name_rows(ax: Axes, names: Sequence[object]) -> None:
    """Label the rows of a chart of bars or boxes, from the top."""
    ax.set_yticks(range(len(names)), labels(names, 44, 22 if panel_inches(ax) < 6 else 0))
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.grid(False, axis="y")


def row_inches(names: Iterable[object]) -> float:
    """The height that `name_rows` needs on a phone."""
    lines = [name.count("\n") + 1 for name in labels(names, 44, 22)]
    return len(lines) * (0.12 + 0.15 * max(lines))


def name_options(ax: Axes, options: Sequence[object]) -> None:
    """Label the places 0, 1, ... along the bottom."""
    names = labels(options, 22)
    crowded = len(names) * (1 + max(map(len, names), default=0)) > 10 * panel_inches(ax)
    slanted: Any = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    ax.set_xticks(range(len(names)), names, **slanted)
    ax.margins(x=0.15 if len(names) < 5 else 0.05)
    ax.grid(False, axis="x")


def legend(ax: Axes) -> Axes:
    """Put a legend above the axes, and return them. On a page, the panels' legends become one."""
    if names := ax.get_legend_handles_labels()[1]:
        across = legend_columns(names, panel_inches(ax) - 0.5)
        ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=across, frameon=False, fontsize=9)
    return ax


def legend_columns(names: Iterable[str], width: float) -> int:
    """How many of a legend's entries fit side by side in so many inches."""
    return max(int(width / (0.55 + 0.075 * max(map(len, names)))), 1)
