"""The page of a benchmark: the answer first, and then each problem."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from sagrs.experiments.cases import PRECISION
from sagrs.experiments.comparison import Comparison
from sagrs.experiments.folder import BENCHMARK, PAGE, Folder, run_files
from sagrs.experiments.peers import PEERS
from sagrs.experiments.runs import STEPS, Run, by_method
from sagrs.experiments.scores import targets_reached
from sagrs.experiments.sources import without_folders
from sagrs.experiments.tables import problem_table, speedup_lines, standings_table
from sagrs.report.labels import label, labels
from sagrs.report.page import Block, Heading, Marked, Table, render
from sagrs.report.picture import Picture
from sagrs.report.style import (
    COLOURS,
    GREY,
    box_rows,
    legend,
    logarithmic,
    row_inches,
    style_axes,
    whole_numbers,
)

LineStyles = Mapping[str, dict[str, Any]]

TONES = {"better": "good", "worse": "bad", "unclear": "faint", "tie": "faint"}
MAX_HEAD_TO_HEAD = 12  # methods in that table
MAX_BANDS = 4  # with more methods than this, the quartiles' bands hide the curves
MAX_LEGEND_LETTERS = 36  # of a name, so that it fits on a phone
CURVE_POINTS = 100


def write_page(comparison: Comparison, folder: str | PathLike[str]) -> Path:
    """Write the page and the tables of runs, and return the page's path."""
    files = run_files(comparison.runs)
    shown = {repr((run.objective, run.dim, run.method, run.seed)) for run in comparison.runs}
    comparison = _without_private_text(comparison)
    style = _line_styles(list(by_method(comparison.ranked)), comparison.baseline)
    style = {name: style[name] for name in comparison.methods}
    sections = (_summary, _head_to_head, _targets, _problems)
    page = render(BENCHMARK, (block for part in sections for block in part(comparison, style)))
    return Folder(folder, BENCHMARK).write(files | {PAGE: page}, shown)


def _without_private_text(comparison: Comparison) -> Comparison:
    """The comparison with only the name of a user's file, and only the class of an error."""
    short, counts = {}, Counter[str]()
    names = (name for run in comparison.runs for name in (run.method, run.problem))
    for name in dict.fromkeys([*names, *comparison.faults]):
        plain = without_folders(name)
        counts[plain] += 1
        short[name] = f"{plain} #{counts[plain]}" if counts[plain] > 1 else plain
    runs = [replace(r, method=short[r.method], problem=short[r.problem]) for r in comparison.runs]
    faults = {short[name]: fault.partition(": ")[0] for name, fault in comparison.faults.items()}
    return Comparison(runs, short[comparison.baseline], faults)


def _summary(comparison: Comparison, style: LineStyles) -> Iterator[Block]:
    yield comparison.verdict
    yield from comparison.notes
    yield Table(*standings_table(comparison))
    yield from speedup_lines(comparison)
    yield (
        f"Each method made {len(comparison.ranked) // len(style)} runs. Its rank, from 1, is its "
        "place among the methods on the same problem and seed. A run is solved at its last target, "
        "and of two solved runs the sooner wins. The typical error is the geometric mean. "
        "CPU time leaves out the objective's."
    )
    if any(run.measure == "hypervolume" for run in comparison.runs):
        yield (
            "With several objectives a run's score is its hypervolume: the share that its front "
            "dominates of one box, which is the same for all of a problem's runs."
        )
    peers = [name for name, runs in comparison.methods.items() if runs[0].is_peer]
    if told := [f"{n} is {PEERS[n].description} ({PEERS[n].version})" for n in peers if n in PEERS]:
        yield f"Peers: {'; '.join(told)}."


def _head_to_head(comparison: Comparison, style: LineStyles) -> Iterator[Block]:
    if len(names := list(style)[:MAX_HEAD_TO_HEAD]) == 1:
        return
    yield Heading("Head to head")
    yield (
        "Each method against each other: runs won, tied and lost. A verdict needs p < 0.05 in "
        "Wilcoxon's signed-rank test, after Holm's correction. The test weighs each win by its "
        "margin, so a few wide wins can outweigh many narrow ones."
    )
    cells = {
        pair: Marked(f"{test.verdict} {test.tally}", TONES[test.verdict])
        for pair, test in comparison.tests.items()
    }
    yield Table(["", *names], [[a, *(cells.get((a, b)) for b in names)] for a in names])


def _targets(comparison: Comparison, style: LineStyles) -> Iterator[Block]:
    groups = ([run for run in runs if len(run.targets)] for runs in comparison.groups.values())
    panels = [partial(_plot_targets, runs, style) for runs in groups if runs]
    if not panels:
        return
    yield Heading("Targets reached")
    yield (
        "A problem's targets are its own; or with a known optimum, COCO's 51 errors from 100 down "
        "to 1e-8; or else quantiles of what its runs reached. The speed-up is the hardest peer's "
        "evaluations over the method's, to reach 98% of the lower of their final shares."
    )
    about = "The share of targets that each method reaches, against evaluations"
    yield Picture(about, panels, height=3.4, sharey=True)


def _problems(comparison: Comparison, style: LineStyles) -> Iterator[Block]:
    for problem, runs in comparison.problems.items():
        yield Heading(problem)
        kinds = [_plot_convergence, _plot_final_scores]
        if any(run.solved_at for run in runs):
            kinds.append(_plot_evaluations)
        panels = [partial(plot, runs, style) for plot in kinds]
        about = f"Convergence curves and box plots of the final scores on {problem}"
        yield Picture(about, panels, height=max(2.5, 0.6 + row_inches(style)))
        columns, rows = problem_table(comparison, problem)
        for row in rows:
            if row[-1] in TONES:
                row[-1] = Marked(row[-1], TONES[row[-1]])
        yield Table(columns, rows)


def _line_styles(methods: Sequence[str], baseline: str) -> LineStyles:
    """A colour and a line for each method, the same in every picture."""
    styles = cycle({"color": c, "ls": line} for line in ("-", "-.", ":") for c in COLOURS)
    return {n: {"color": GREY, "ls": "--"} if n == baseline else next(styles) for n in methods}


def _plot_convergence(runs: Sequence[Run], style: LineStyles, ax: Axes) -> None:
    """The median score so far, in a band from the lower quartile to the upper."""
    evaluations = np.unique(np.linspace(1, max(run.budget for run in runs), CURVE_POINTS).round())
    groups = by_method(runs)
    for name, own in groups.items():
        curves = np.maximum([run.curve(evaluations) for run in own], _floor(runs[0]))
        with np.errstate(invalid="ignore"):  # scores are infinite before the first success
            low, median, high = np.percentile(curves, [25, 50, 75], axis=0)
        ax.plot(evaluations, median, lw=1.8, **style[name])
        if len(groups) <= MAX_BANDS:
            ax.fill_between(evaluations, low, high, color=style[name]["color"], alpha=0.13, lw=0)
    if runs[0].is_error:
        logarithmic(ax.yaxis)
    ax.margins(x=0)
    style_axes(ax, "evaluations", f"{runs[0].measure} so far")


def _plot_final_scores(runs: Sequence[Run], style: LineStyles, ax: Axes) -> None:
    """Box plots of the runs' last scores."""
    _box_plots(runs, style, style_axes(ax, f"final {runs[0].measure}"), "score")
    if runs[0].is_error:
        logarithmic(ax.xaxis)


def _plot_evaluations(runs: Sequence[Run], style: LineStyles, ax: Axes) -> None:
    """Box plots of the evaluations that the solved runs needed."""
    _box_plots(runs, style, style_axes(ax, "evaluations, if solved"), "solved_at")
    whole_numbers(ax.xaxis)
    if (place := ax.get_subplotspec()) and not place.is_first_col():
        ax.tick_params(labelleft=False)  # the panel beside it has the names


def _box_plots(runs: Sequence[Run], style: LineStyles, ax: Axes, field: str) -> None:
    """A box for each method, of one field of its runs, where they have it."""
    samples: dict[str, list[float]] = {name: [] for name in style}
    for run in runs:
        if (value := getattr(run, field)) is not None:
            samples[run.method].append(max(value, _floor(run)))
    box_rows(ax, samples, (look["color"] for look in style.values()))


def _plot_targets(runs: Sequence[Run], style: LineStyles, ax: Axes) -> None:
    """The share of the targets that each method has reached so far."""
    budgets = {run.budget for run in runs}
    end, unit = (max(budgets), "evaluations") if len(budgets) == 1 else (100, "% of the budget")
    evaluations = np.arange(1, STEPS + 1) * end / STEPS
    groups = by_method(runs)
    for name, shown in zip(style, labels(style, MAX_LEGEND_LETTERS), strict=True):
        named = f" {shown}"  # matplotlib hides a label that begins with an underscore
        ax.plot(evaluations, targets_reached(groups[name]), lw=1.8, label=named, **style[name])
    legend(ax)
    ax.yaxis.set_major_formatter("{x:.0%}")
    ax.set_xlim(0, evaluations[-1])
    style_axes(ax, unit, "targets reached", label(runs[0].group_name, 30))


def _floor(run: Run) -> float:
    """The lowest score that is drawn: for an error, the last target."""
    return PRECISION if run.is_error else -np.inf
