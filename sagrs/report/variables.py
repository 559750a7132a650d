"""Which variables matter, and slices along them: the sections of a report, and their pictures.

Each `plot_` function draws on `ax`, or on a new figure, and returns the axes.
"""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from sagrs.arrays import Array
from sagrs.errors import InputError
from sagrs.loop.result import Result
from sagrs.report.causes import find_causes
from sagrs.report.labels import label
from sagrs.report.landscape import Landscape, Slice
from sagrs.report.page import Block, Heading
from sagrs.report.picture import Picture
from sagrs.report.readings import INFEASIBLE, Readings, ValueRange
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
    row_inches,
    set_title,
    style_axes,
    whole_numbers,
)
from sagrs.space import Mixture, Permutation, Subset

MAX_BARS = 20
MAX_SLICES, MAX_SLICES_EACH = 12, 3  # for one objective, and for each of several
MAX_DECADES = 8  # of a slice, since no model resolves more
MAX_NAMED = 3  # columns, or outliers, in one sentence
MIN_TRUSTED = 0.5  # a surrogate that explains less of the variance gets a warning
SHADES = {
    INFEASIBLE: (GREY, "predicted infeasible"),
    PENALISED: (AMBER, "penalty expected"),
    FAILED: (RED, "failure expected"),
    STOPPED: (COLOURS[3], "early stop expected"),
}


def section(readings: Readings, surrogate: Any) -> Iterator[Block]:
    """For each objective: how good its surrogate is, the variables' shares, and slices."""
    if not readings.has_variables or not readings.trials:
        return
    yield Heading("Which variables matter")
    landscapes, remarks = [], {}
    for name in readings.roles.objectives:
        try:
            landscapes.append(landscape := Landscape(readings, surrogate, name))
        except InputError as error:
            remarks[name] = [f"{error}."]
        else:
            remarks[name] = list(_training_remarks(landscape))
    yield " ".join([*_each_once(remarks), *_quality(landscapes), *_penalties(readings)])
    if landscapes:
        yield from _shares(landscapes)
        yield from _slices(landscapes)


def _each_once(remarks: dict[str, list[str]]) -> Iterator[str]:
    """Each remark as a sentence, which names its objectives unless it is about them all."""
    for remark in dict.fromkeys(chain(*remarks.values())):
        names = [name for name, own in remarks.items() if remark in own]
        text = remark if len(names) == len(remarks) else f"for {_listed(names)}, {remark}"
        yield text[0].upper() + text[1:]


def _listed(texts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(texts[:-1]), texts[-1]]))


def _training_remarks(landscape: Landscape) -> Iterator[str]:
    data, count, settings = landscape.data, len(landscape.values), landscape.settings
    model = "a surrogate of the residuals" if landscape.readings.roles.residuals else "a surrogate"
    repeats = f", of {settings} settings" if settings < count else ""
    yield f"{model} learned from {count} results{repeats}."
    if stopped := sum(data.trials[row].state == "stopped" for row in data.used):
        yield f"{stopped} of the results are forecasts of where a stopped trial would have ended."
    if len(rows := data.outliers):
        named = [f"{data.values[r]:g} in trial {data.trials[r].number}" for r in rows[:MAX_NAMED]]
        more = [f"{len(rows) - MAX_NAMED} more"] if len(rows) > MAX_NAMED else []
        yield f"set aside as far worse than all the other results: {_listed(named + more)}."


def _quality(landscapes: list[Landscape]) -> Iterator[str]:
    """Sentences on how well the surrogates predict."""
    if not landscapes:
        return
    readings = landscapes[0].readings
    scope = {e: f" for {e.output}" if readings.several_objectives else "" for e in landscapes}
    explained = _listed([f"{each.explained:.0%}{scope[each]}" for each in landscapes])
    yield f"On settings that it was not shown, the share of the variance explained is {explained}."
    if poor := [each.output for each in landscapes if each.explained < MIN_TRUSTED]:
        which = f" for {_listed(poor)}" if len(poor) < len(landscapes) else ""
        yield f"That is little{which}, so take the pictures as hints."
    if noisy := [e for e in landscapes if readings.noisy or e.settings < len(e.values)]:
        scatter = [ValueRange(0, 0).format(each.noise, 2) + scope[each] for each in noisy]
        yield f"Readings scatter about it by {_listed(scatter)}."


def _penalties(readings: Readings) -> Iterator[str]:
    if (marked := readings.penalised).any():
        size = min((max(values, key=abs) for values in readings.objectives[marked]), key=abs)
        yield (
            f"Set aside as penalties, which measure nothing: {marked.sum()} of {len(marked)} "
            f"results, at {size:g} or beyond."
        )
        if causes := find_causes(readings, readings.trials, marked)[:MAX_NAMED]:
            yield f"Where they lie depends on {_listed([cause.column for cause in causes])}."


def _shares(landscapes: list[Landscape]) -> Iterator[Block]:
    first = landscapes[0]
    text = "A share is of the variation over the whole space, and includes joint effects."
    if _has(first, Mixture):
        text += " As one part of a mixture grows, the others shrink in proportion."
    if len(first.importance) > MAX_BARS:
        text += f" The largest {MAX_BARS} of {len(first.importance)} are shown."
    yield text
    height = max(row_inches(list(each.importance)[:MAX_BARS]) for each in landscapes)
    panels = [partial(plot_importance, each) for each in landscapes]
    height += 1.0 if first.readings.several_objectives else 0.7  # for the axis and any title
    yield Picture("Each variable's share of the variation", panels, columns=2, height=height)


def _slices(landscapes: list[Landscape]) -> Iterator[Block]:
    first, several = landscapes[0], landscapes[0].readings.several_objectives
    centre = "the balanced choice" if several else "the best setting"
    centre = centre if first.readings.result.best else "the nearest to feasible"
    limit = MAX_SLICES_EACH if several else MAX_SLICES
    yield Heading(f"Slices through {centre}")
    text = (
        "What the surrogate predicts when one variable moves and the others stay. The dashed line "
        f"marks {centre}, and the band is two standard deviations of a new reading. Ticks show "
        "where results lie; away from them, the curve is a guess."
    )
    if _has(first, Mixture):
        text += " In a mixture, the other parts keep their proportions."
    if _has(first, Permutation | Subset):
        text += " A list shows its best small changes: + adds an item, − drops one, ↔ swaps two."
    if first.space.conditions:
        text += " A variable that does not apply there is shown in the best trial where it does."
    if len(first.importance) > limit:
        text += f" The {limit} that matter most are shown."
    if (infeasible := first.risks.infeasible_share(first.sample)) is not None:
        text += f" About {infeasible:.0%} of the space is predicted to be infeasible."
    yield text
    for landscape in landscapes:
        landscape.risks = first.risks  # the same for every objective, and slow to fit
        columns = [c for c in landscape.importance if landscape.centre(c) is not None][:limit]
        cuts = list(map(landscape.slice, columns))
        panels = [partial(_draw_slice, landscape, cut) for cut in cuts]
        about = f"The surrogate's predictions of {landscape.output} along each variable"
        height = 2.4 if all(cut.ordered for cut in cuts) else 3.0
        yield Picture(about, panels, height=height, sharey=True)


def _has(landscape: Landscape, kind: Any) -> bool:
    return any(isinstance(variable, kind) for variable in landscape.space.variables.values())


def plot_importance(source: Result | Landscape, ax: Axes | None = None) -> Axes:
    """Draw each variable's share of the variation that the surrogate sees over the space.

    Args:
        source: a result, or a Landscape that is fitted to one.
        ax: the axes to draw on; by default those of a new figure.
    """
    landscape = _landscape(source)
    shares = dict(list(landscape.importance.items())[:MAX_BARS])
    ax = style_axes(ax, "share of the variation")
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
    return _draw_slice(landscape, landscape.slice(variable), ax)


def _draw_slice(landscape: Landscape, cut: Slice, ax: Axes | None) -> Axes:
    """Draw a slice that is worked out already."""
    readings, remarks = landscape.readings, []
    if cut.left_out:
        remarks.append(f"the best {len(cut.mean)} of {len(cut.mean) + cut.left_out}")
    if cut.trial != readings.numbers[readings.ranking[0]]:
        remarks.append(f"in trial {cut.trial}")
    name = label(cut.column) + (f" ({', '.join(remarks)})" if remarks else "")
    ax = style_axes(ax, name, f"predicted\n{label(readings.title(landscape.output))}")
    places = np.array(cut.settings, float) if cut.ordered else np.arange(len(cut.mean), dtype=float)
    least = 0 if readings.is_cost(landscape.output) else -np.inf
    if (view := readings.value_range(landscape.output)).log:
        logarithmic(ax.yaxis)
        least = max(view.limits[0], view.high / 10**MAX_DECADES)  # a prediction may be 0 or less
    low, mean, high = (np.maximum(cut.mean + side * cut.std, least) for side in (-2, 0, 2))
    if (target := readings.roles.targets.get(landscape.output)) is not None:
        ax.axhline(target, color=AMBER, lw=1.2, label="target")
    if cut.ordered:
        ax.plot(places, mean, "o-" if len(places) < 20 else "-", color=BLUE, lw=1.8, ms=4)
        ax.fill_between(places, low, high, color=BLUE, alpha=0.15, lw=0)
        along_bottom = {"transform": ax.get_xaxis_transform(), "marker": "|", "ms": 5, "mew": 0.8}
        dots(ax, cut.tried, [0.02] * len(cut.tried), INK, **along_bottom)
        if cut.log:
            logarithmic(ax.xaxis)
        elif isinstance(cut.best, int):
            whole_numbers(ax.xaxis)
    else:
        ax.errorbar(places, mean, [mean - low, high - mean], fmt="o", color=BLUE, ms=5)
        name_options(ax, cut.settings)
    if cut.ordered or cut.best in cut.settings:
        place = cut.best if cut.ordered else cut.settings.index(cut.best)
        ax.axvline(place, color=INK, lw=1, ls="--", zorder=1)
        mark, name = ("v", "measured, lower still") if cut.measured < least else ("D", "measured")
        ax.plot(place, max(cut.measured, least), mark, color=INK, mfc="none", ms=6, label=name)
    _shade_risks(ax, cut, places)
    return legend(ax)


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
