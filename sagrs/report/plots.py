"""Pictures of one run. Each draws on `ax`, or on a new pyplot figure, and returns the axes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from sagrs.errors import InputError, unknown
from sagrs.loop.result import Result
from sagrs.report.landscape import Landscape
from sagrs.report.style import BLUE, GREY, INK, RED, dots, dress, label, logarithmic
from sagrs.report.values import View, contenders, measured
from sagrs.space import Real
from sagrs.trial import Trial

MOST_BARS = 20
MOST_OPTIONS = 15


def plot_progress(result: Result, ax: Axes | None = None) -> Axes:
    """Every value, and the best so far."""
    ax = dress(_axes(ax), "trial", "value")
    if len(values := measured(result)):
        _draw_values(ax, result, View.of(values, result.maximize))
    else:
        ax.set_yticks([])
    if failed := [trial.number for trial in result.history if trial.state == "failed"]:
        along_top = {"transform": ax.get_xaxis_transform(), "marker": "|", "ms": 7, "mew": 1}
        dots(ax, failed, np.full(len(failed), 0.98), RED, label="failed", **along_top)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    _legend_above(ax)
    return ax


def _draw_values(ax: Axes, result: Result, view: View) -> None:
    numbers = np.array([trial.number for trial in result.history if trial.state == "complete"])
    values = measured(result)
    good = np.isin(numbers, [trial.number for trial in contenders(result)])
    shown = (view.low <= values) & (values <= view.high)
    if view.log:
        logarithmic(ax.yaxis)
    ax.set_ylim(view.limits)
    if not shown.all():
        ax.set_ylabel(f"value ({np.count_nonzero(~shown)} far worse not shown)")
    if (rows := shown & good).any():
        dots(ax, numbers[rows], values[rows], label="measured")
    if (rows := shown & ~good).any():
        dots(ax, numbers[rows], values[rows], GREY, marker="s", label="infeasible")
    if good.any():
        best = (np.maximum if result.maximize else np.minimum).accumulate(values[good])
        best = np.r_[best, best[-1]].clip(*view.limits)
        steps = np.r_[numbers[good], result.history[-1].number]
        ax.plot(steps, best, drawstyle="steps-post", color=INK, lw=1.6, label="best so far")


def plot_importance(source: Result | Landscape, ax: Axes | None = None) -> Axes:
    """Each variable's share of the variation that the surrogate sees over the whole space."""
    shares = dict(list(_landscape(source).importance.items())[:MOST_BARS])
    ax = dress(_axes(ax), "share of the variation")
    bars = ax.barh(range(len(shares)), list(shares.values()), height=0.65, color=BLUE)
    ax.bar_label(bars, fmt="{:.0%}", padding=4, color=INK, fontsize=9)
    ax.set_yticks(range(len(shares)), map(label, shares))
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.margins(x=0.08)
    ax.invert_yaxis()
    ax.grid(False, axis="y")
    return ax


def plot_slice(source: Result | Landscape, variable: str, ax: Axes | None = None) -> Axes:
    """The surrogate along one variable through the best setting, give or take two deviations."""
    cut = _landscape(source).slice(variable)
    ax = dress(_axes(ax), label(variable), "predicted value")
    if cut.ordered:
        ax.plot(cut.settings, cut.mean, color=BLUE, lw=1.8, marker="o" * (len(cut.mean) < 20), ms=4)
        band = cut.mean - 2 * cut.std, cut.mean + 2 * cut.std
        ax.fill_between(cut.settings, *band, color=BLUE, alpha=0.15, lw=0)
        ax.axvline(cut.best, color=INK, lw=1, ls="--")
        if cut.log:
            logarithmic(ax.xaxis)
        elif isinstance(cut.best, int):
            ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        return ax
    ax.errorbar(range(len(cut.mean)), cut.mean, 2 * cut.std, fmt="o", color=BLUE, ms=5)
    if cut.best in cut.settings:
        ax.axvline(cut.settings.index(cut.best), color=INK, lw=1, ls="--", zorder=1)
    _name_options(ax, cut.settings)
    return ax


def plot_predictions(result: Result, ax: Axes | None = None) -> Axes:
    """What the surrogate predicted before each evaluation, against what was then measured."""
    pairs = np.array([(trial.value, trial.predicted) for trial in result.history], dtype=float)
    pairs = pairs.reshape(-1, 2)[np.isfinite(pairs).reshape(-1, 2).all(axis=1)]
    if not len(pairs):
        raise InputError("no result was predicted before it was measured")
    ax, view = dress(_axes(ax), "measured", "predicted"), View.of(pairs[:, 0], result.maximize)
    if view.log:
        logarithmic(ax.xaxis)
        logarithmic(ax.yaxis)
    ax.plot(view.limits, view.limits, color=GREY, lw=1)
    shown = pairs.clip(*view.limits)
    beyond = (shown != pairs).any(axis=1)
    dots(ax, *shown[~beyond].T)
    if beyond.any():
        dots(ax, shown[beyond, 0], shown[beyond, 1], GREY, marker="D", label="beyond the edge")
        _legend_above(ax)
    return ax


def plot_failures(result: Result, variable: str | None = None, ax: Axes | None = None) -> Axes:
    """Failed and successful trials along a variable; by default the one that best parts them."""
    space = result.space
    variable = variable or failure_columns(result)[0]
    if variable not in space.columns:
        raise unknown("variable", variable, space.columns)
    finished, failed = _finished(result)
    cells = [space.flatten(trial.setting)[variable] for trial in finished]
    ax = dress(_axes(ax), label(variable), "trials")
    owner = space.variables[space.columns[variable][0]]
    if isinstance(owner, Real) or all(type(cell) is float for cell in cells):
        places, log = np.array(cells, dtype=float), getattr(owner, "log", False)
        edges = np.histogram_bin_edges(np.log(places) if log else places, 20)
        if log:
            edges = np.exp(edges) * np.linspace(1 - 1e-9, 1 + 1e-9, len(edges))
            logarithmic(ax.xaxis)
        elif type(cells[0]) is int and np.ptp(places) < 40:
            edges = np.arange(places.min() - 0.5, places.max() + 1)
            ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    else:
        options, places = np.unique([str(cell) for cell in cells], return_inverse=True)
        edges = np.arange(-0.5, len(options), dtype=np.float64)
        _name_options(ax, options.tolist() if len(options) <= MOST_OPTIONS else [])
    look: Any = {"color": [RED, "#b9d7ea"], "label": ["failed", "succeeded"], "rwidth": 0.9}
    ax.hist([places[failed], places[~failed]], edges.tolist(), stacked=True, **look)
    ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    _legend_above(ax)
    return ax


def failure_columns(result: Result) -> list[str]:
    """The columns, ordered by how well each alone tells failed trials from the others."""
    finished, failed = _finished(result)
    table = [result.space.flatten(trial.setting) for trial in finished]

    def separation(column: str) -> float:
        """The variance in failing that the column's deciles explain, less what chance would."""
        cells: Any = [row[column] for row in table]
        if all(type(cell) in (int, float) for cell in cells):
            cells = np.digitize(cells, np.quantile(cells, np.linspace(0.1, 0.9, 9)))
        groups = np.unique(np.array(cells, dtype=str), return_inverse=True)[1]
        sizes, failures = np.bincount(groups), np.bincount(groups, failed)
        return float((failures**2 / sizes).sum() - len(sizes) * failed.var())

    space = result.space
    varied = [column for column, (name, _) in space.columns.items() if space.variables[name].dim]
    return sorted(varied or space.columns, key=separation, reverse=True)


def _finished(result: Result) -> tuple[list[Trial], Any]:
    finished = [trial for trial in result.history if trial.finished]
    if not finished:
        raise InputError("there are no results yet")
    return finished, np.array([trial.state == "failed" for trial in finished])


def _axes(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot  # picks a backend, so only when a new window is wanted

        ax = pyplot.subplots(layout="constrained")[1]
    return ax


def _landscape(source: Result | Landscape) -> Landscape:
    return source if isinstance(source, Landscape) else Landscape(source)


def _name_options(ax: Axes, options: Sequence[Any]) -> None:
    names = [label(option, 16) for option in options]
    slanted: Any = {"rotation": 35, "ha": "right"} if len("".join(names)) > 24 else {}
    ax.set_xticks(range(len(names)), names, **slanted)
    ax.margins(x=0.15 if len(names) < 5 else 0.05)
    ax.grid(False, axis="x")


def _legend_above(ax: Axes) -> None:
    if ax.get_legend_handles_labels()[0]:
        ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, frameon=False, fontsize=9)
