"""The look that all our pictures share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter
from numpy.typing import ArrayLike

# Okabe and Ito's colours, which stay apart under colour blindness, and three of Tol's.
COLOURS = "#0072b2 #d55e00 #009e73 #cc79a7 #e69f00 #56b4e9 #332288 #999933 #882255".split()  # noqa: SIM905
BLUE, RED = COLOURS[:2]
GREY, INK, GRID = "#858c96", "#23272e", "#e7e9ed"
MANY_POINTS = 500  # more dots than this are drawn as an image, which keeps a page small


def label(text: object, longest: int = 40) -> str:
    """A user's text, shortened, and safe from being read as a formula."""
    shown = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return (shown if len(shown) <= longest else shown[: longest - 1] + "…").replace("$", r"\$")


def panels(count: int, columns: int = 3, height: float = 2.9, **shared: Any) -> list[Axes]:
    """Axes in rows, on a new figure as wide as a page. It is unknown to pyplot."""
    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Figure(
        figsize=(10, rows * height), layout=ConstrainedLayoutEngine(hspace=0.07, wspace=0.04)
    )
    grid = figure.subplots(rows, columns, squeeze=False, **shared).ravel().tolist()
    for spare in grid[count:]:
        spare.remove()
    return list(grid[:count])


def dress(ax: Axes, x: str = "", y: str = "", title: str = "") -> Axes:
    ax.set_xlabel(x, color=INK)
    ax.set_ylabel(y, color=INK)
    ax.set_title(title, color=INK, fontsize=10.5, fontweight="bold", loc="left")
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(GREY)
    ax.tick_params(which="both", color=GREY, labelcolor=INK, labelsize=9)
    ax.grid(color=GRID)
    ax.set_axisbelow(True)
    return ax


def logarithmic(axis: Axis) -> None:
    """A log scale with plain labels, which are quicker to draw than formulas."""
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})  # type: ignore[attr-defined]
    axis.set_major_locator(_Decades(numticks=6))
    axis.set_major_formatter(FuncFormatter(lambda value, _: _short(value)))
    axis.set_minor_formatter(NullFormatter())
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
    many = np.size(x) > MANY_POINTS
    usual = {"marker": "o", "ms": 2.2 if many else 4, "mew": 0, "alpha": 0.3 if many else 0.55}
    style = usual | style
    ax.plot(x, y, ls="", color=colour, rasterized=many, **style)


def boxes(ax: Axes, samples: Sequence[ArrayLike], colour: str, **layout: Any) -> Any:
    """Quartiles and the median, with whiskers to the extremes. Returns a legend's handle."""
    line = {"color": colour, "linewidth": 1}
    drawn = ax.boxplot(
        samples,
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
    return drawn["boxes"][0]


def legend_below(ax: Axes, handles: dict[str, Any]) -> None:
    """One legend for the whole figure."""
    ax.figure.legend(
        list(handles.values()),
        [" " + label(name, 60) for name in handles],  # matplotlib hides a leading underscore
        loc="outside lower center",
        ncols=4,
        frameon=False,
        fontsize=9.5,
    )
