"""Figures 2 to 8 of Gabor and Altmann's paper, with a panel for each objective."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from sagrs.experiments.papers.setups import BOXES, COMPARISONS, POOL, Results, Setup
from sagrs.experiments.runs import Run
from sagrs.experiments.scores import quartiles_and_mean
from sagrs.experiments.tables import rounded
from sagrs.plugins.registry import load_objective
from sagrs.report.page import Block, Table
from sagrs.report.picture import Picture
from sagrs.report.style import BLUE, GREY, RED, box, box_rows, legend, logarithmic, style_axes

MODEL_COLOURS = {"LSM": BLUE, "RBF": RED, None: GREY}
RESET_COLOURS = {"LSM": "#56b4e9", "RBF": "#e69f00", None: GREY}
FLOOR = 1e-12  # for a log scale, since a run may reach 0
GRID_POINTS = 201
ACCEPTED = (
    f"A suggestion is accepted if it beats the worst of the pool, the {POOL} best results so far"
)

TITLES = {
    2: "The objectives",
    3: "Rates and reset",
    4: "Suggestions in a cycle",
    5: "Cycles, and the share of suggestions accepted",
    **{number: f"Comparison on {name.title()}" for number, name in COMPARISONS.items()},
}


def figure(number: int, results: Results) -> list[Block]:
    """A figure's picture, and then the table of its numbers if it has one."""
    title = TITLES[number]
    if number == 2:
        return [Picture(title, [partial(_objective, name) for name in BOXES], height=2.7)]
    if number in COMPARISONS:
        return [Picture(title, [partial(_comparison, results)], height=2.7), _quartiles(results)]
    each = [{s: runs for s, runs in results.items() if s.objective == name} for name in BOXES]
    if number == 5:
        panels = [partial(draw, own) for draw in (_progress, _accepted) for own in each]
        return [Picture(title, panels, height=2.6), _convergence(results)]
    axis = "rate" if number == 3 else "suggestions"
    panels = [partial(_sweep, own, axis) for own in each]
    return [Picture(title, panels, columns=1, height=2.5), _medians(results, axis)]


def _objective(name: str, ax: Axes) -> None:
    ends = BOXES[name]
    objective, ticks = load_objective(name, 2, ends), np.linspace(*ends, GRID_POINTS)
    values = [[objective(np.array([x, y])) for x in ticks] for y in ticks]
    image = ax.imshow(values, extent=(*ends, *ends), origin="lower", aspect="auto", vmin=0)
    ax.figure.colorbar(image, label="value").ax.tick_params(labelsize=9)
    style_axes(ax, "x0", "x1", name.title()).grid(False)


def _series(setup: Setup, axis: str) -> tuple[str, str]:
    """The name and the colour of a setup's series. Along the rates, reset has its own."""
    if axis != "rate":
        return str(setup.model), MODEL_COLOURS[setup.model]
    colours = RESET_COLOURS if setup.reset else MODEL_COLOURS
    return f"{setup.model}, {'reset' if setup.reset else 'no reset'}", colours[setup.model]


def _sweep(results: Results, axis: str, ax: Axes) -> None:
    """Box plots of the best value, side by side at each value of one setting."""
    ticks = sorted({getattr(setup, axis) for setup in results})
    names = list(dict.fromkeys(_series(setup, axis)[0] for setup in results))
    width = 0.72 / len(names)
    for setup, runs in results.items():
        (name, colour), place = _series(setup, axis), ticks.index(getattr(setup, axis))
        offset = (names.index(name) - (len(names) - 1) / 2) * width
        layout = {"positions": [place + offset], "widths": 0.8 * width}
        box(ax, _best(runs), colour, label=None if place else name, **layout)
    logarithmic(ax.yaxis)
    ax.set_xticks(range(len(ticks)), map(str, ticks))
    ax.set_xlim(-0.5, len(ticks) - 0.5)
    style_axes(ax, axis, "best value", setup.objective.title()).grid(False, axis="x")
    legend(ax)


def _medians(results: Results, axis: str) -> Table:
    rows: dict[tuple[str, str], list[float | None]] = {}
    for setup, runs in results.items():
        median = rounded(quartiles_and_mean(runs)["median"], 2)
        rows.setdefault((setup.objective.title(), _series(setup, axis)[0]), []).append(median)
    ticks = map(str, sorted({getattr(setup, axis) for setup in results}))
    cells = [[*names, *medians] for names, medians in rows.items()]
    return Table(["objective", "model", *ticks], cells, f"Median best value, by {axis}")


def _progress(results: Results, ax: Axes) -> None:
    for setup, runs in results.items():
        cycles, colour = np.arange(setup.cycles + 1), MODEL_COLOURS[setup.model]
        curves = [run.curve(POOL + setup.suggestions * cycles) for run in runs]
        low, median, high = np.percentile(np.maximum(curves, FLOOR), [25, 50, 75], axis=0)
        ax.plot(cycles, median, color=colour, lw=1.8, label=setup.model)
        ax.fill_between(cycles, low, high, color=colour, alpha=0.15, lw=0)
    logarithmic(ax.yaxis)
    ax.set_xlim(0, setup.cycles)
    legend(style_axes(ax, "cycle", "best value", setup.objective.title()))


def _accepted(results: Results, ax: Axes) -> None:
    for setup, runs in results.items():
        shares = np.mean([run.accepted_shares for run in runs], axis=0)
        ax.plot(np.arange(setup.cycles) + 1, shares, color=MODEL_COLOURS[setup.model], lw=1.2)
    ax.set(ylim=(-0.03, 1.03), xlim=(0, setup.cycles))
    ax.yaxis.set_major_formatter("{x:.0%}")
    style_axes(ax, "cycle", "accepted: better than\nthe pool's worst", setup.objective.title())


def _convergence(results: Results) -> Table:
    rows = []
    for setup, runs in results.items():
        half, shares = setup.cycles // 2, np.array([run.accepted_shares for run in runs])
        ends = POOL + setup.suggestions * np.array([half, setup.cycles])
        medians = np.median([run.curve(ends) for run in runs], axis=0)
        last = np.median([len(np.trim_zeros(own, "b")) for own in shares])
        figures = [*medians, shares[:, :half].mean(), shares[:, half:].mean()]
        rows.append([setup.objective.title(), setup.name, *(rounded(f, 2) for f in figures), last])
    best = [f"best after {half}", f"after {setup.cycles}"]
    accepted = [f"accepted up to {half}", "later", "last cycle with any"]
    return Table(["objective", "system", *best, *accepted], rows, ACCEPTED)


def _comparison(results: Results, ax: Axes) -> None:
    style_axes(ax, "best value", title=next(iter(results)).objective.title())
    colours = ((MODEL_COLOURS if setup.rate else RESET_COLOURS)[setup.model] for setup in results)
    box_rows(ax, {setup.name: _best(runs) for setup, runs in results.items()}, colours)
    logarithmic(ax.xaxis)


def _quartiles(results: Results) -> Table:
    rows = [
        [
            setup.name,
            round(np.median([run.evaluations for run in runs])),
            *(rounded(quartiles_and_mean(runs)[figure], 2) for figure in ("median", "q1", "q3")),
        ]
        for setup, runs in results.items()
    ]
    return Table(["system", "evaluations", "median", "lower quartile", "upper quartile"], rows)


def _best(runs: Sequence[Run]) -> list[float]:
    return [max(run.loss, FLOOR) for run in runs]
