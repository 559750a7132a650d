"""Pictures of runs. Each takes the runs of one problem, or of one dimension, and draws on `ax`."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from sagrs.arrays import Array
from sagrs.experiments.cases import PRECISION
from sagrs.experiments.runs import Run, by_method
from sagrs.experiments.scores import STEPS, targets_reached
from sagrs.report.labels import labels
from sagrs.report.style import COLOURS, GREY, boxes, legend, logarithmic, name_rows, style_axes

LineStyles = Mapping[str, dict[str, Any]]

CURVE_POINTS = 100
MOST_BANDS = 4  # with more methods than this, the quartiles' bands hide the curves


def line_styles(methods: Sequence[str], baseline: str) -> LineStyles:
    """A colour and a line for each method, the same in every picture."""
    styles = cycle({"color": c, "ls": line} for line in ("-", "-.", ":") for c in COLOURS)
    return {n: {"color": GREY, "ls": "--"} if n == baseline else next(styles) for n in methods}


def plot_convergence(runs: Sequence[Run], style: LineStyles, ax: Axes) -> None:
    """The median score so far, in a band from the lower quartile to the upper."""
    evaluations = np.unique(np.linspace(1, max(run.budget for run in runs), CURVE_POINTS).round())
    groups = by_method(runs)
    for name, own in groups.items():
        curves = _drawable([run.curve(evaluations) for run in own], runs[0])
        with np.errstate(invalid="ignore"):  # scores are infinite before the first success
            low, median, high = np.percentile(curves, [25, 50, 75], axis=0)
        ax.plot(evaluations, median, lw=1.8, **style[name])
        if len(groups) <= MOST_BANDS:
            ax.fill_between(evaluations, low, high, color=style[name]["color"], alpha=0.13, lw=0)
    if runs[0].is_error:
        logarithmic(ax.yaxis)
    ax.margins(x=0)
    style_axes(ax, "evaluations", f"{runs[0].measure} so far")


def plot_final_scores(runs: Sequence[Run], style: LineStyles, ax: Axes) -> None:
    samples = {
        name: _drawable([run.score for run in own if run.score is not None], runs[0])
        for name, own in by_method(runs).items()
    }
    _boxes_by_method(samples, style, ax, f"final {runs[0].measure}")
    if runs[0].is_error:
        logarithmic(ax.xaxis)


def plot_evaluations(runs: Sequence[Run], style: LineStyles, ax: Axes) -> None:
    """Box plots of the evaluations that the solved runs needed."""
    samples = {
        n: [run.solved_at for run in own if run.solved_at] for n, own in by_method(runs).items()
    }
    _boxes_by_method(samples, style, ax, "evaluations, if solved")
    if (place := ax.get_subplotspec()) and not place.is_first_col():
        ax.tick_params(labelleft=False)  # the panel beside it has the names


def _boxes_by_method(samples: Mapping[str, Any], style: LineStyles, ax: Axes, measure: str) -> None:
    for place, (name, look) in enumerate(style.items()):
        layout = {"positions": [place], "widths": 0.6, "orientation": "horizontal"}
        boxes(ax, [samples[name]], look["color"], **layout)
    name_rows(style_axes(ax, measure), list(style))


def plot_targets(runs: Sequence[Run], style: LineStyles, ax: Axes) -> None:
    """The share of the targets that each method has reached so far."""
    evaluations = np.arange(1, STEPS + 1) * np.mean([run.budget for run in runs]) / STEPS
    groups = by_method(runs)
    for name, shown in zip(style, labels(style, 44), strict=True):
        named = f" {shown}"  # matplotlib hides a label that begins with an underscore
        ax.plot(evaluations, targets_reached(groups[name]), lw=1.8, label=named, **style[name])
    legend(ax)
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.set_xlim(0, evaluations[-1])
    style_axes(ax, "evaluations", "targets reached", f"{runs[0].dim} dimensions")


def _drawable(scores: Any, like: Run) -> Array:
    """The scores, with any error past the last target raised to it."""
    return np.asarray(np.maximum(scores, PRECISION if like.is_error else -np.inf))
