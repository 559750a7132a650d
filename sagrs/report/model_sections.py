"""The sections of a report that show what a surrogate makes of the results."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from sagrs.errors import InputError
from sagrs.report.causes import explaining_columns
from sagrs.report.landscape import Landscape
from sagrs.report.landscape_plots import MOST_BARS, draw_slice, plot_importance
from sagrs.report.page import Block, Heading
from sagrs.report.picture import Picture
from sagrs.report.readings import Readings
from sagrs.report.run_plots import plot_predictions
from sagrs.report.style import row_inches
from sagrs.space import Mixture, Permutation, Subset

MOST_SLICES, MOST_SLICES_EACH = 12, 3  # for one objective, and for each of several
MOST_NAMED = 3  # columns, or outliers, in one sentence
TRUSTED = 0.5  # the share of the variance below which the surrogate's pictures get a warning


def variables(readings: Readings, surrogate: Any) -> Iterator[Block]:
    """For each objective: how good its surrogate is, the variables' shares, and slices."""
    if not readings.has_variables or not readings.trials:
        return
    yield Heading("Which variables matter")
    landscapes = []
    for name in readings.roles.objectives:
        prefix = f"For {name}: " if readings.several_objectives else ""
        try:
            landscape = Landscape(readings, surrogate, name)
        except InputError as error:
            yield f"{prefix}{str(error)[0].upper()}{str(error)[1:]}."
        else:
            sentences = [*_fit(landscape), *_penalties(landscape), *_outliers(landscape)]
            yield prefix + " ".join(sentences)
            landscapes.append(landscape)
    if landscapes:
        yield from _shares(landscapes)
        yield from _slices(landscapes)


def _fit(landscape: Landscape) -> Iterator[str]:
    count, settings, explained = len(landscape.values), landscape.settings, landscape.explained
    repeats = f", of {settings} settings" if settings < count else ""
    yield f"A surrogate learned from {count} results{repeats}."
    yield f"On settings that it was not shown, it explains {explained:.0%} of the variance."
    if explained < TRUSTED:
        yield "That is little, so take its pictures as hints."
    if repeats or landscape.readings.noisy:
        yield f"Readings scatter about it by {landscape.noise:.2g}."


def _penalties(landscape: Landscape) -> Iterator[str]:
    readings, marked = landscape.readings, landscape.penalised
    if marked.any():
        size = min(readings.values(landscape.output)[marked], key=abs)
        yield (
            f"Set aside as penalties, which measure nothing: {marked.sum()} of {len(marked)} "
            f"results, at {size:g} or beyond."
        )
        if columns := explaining_columns(readings, readings.trials, marked):
            yield f"Where they lie depends on {' and '.join(columns[:MOST_NAMED])}."


def _outliers(landscape: Landscape) -> Iterator[str]:
    readings, rows = landscape.readings, landscape.outliers
    if len(rows):
        values = readings.values(landscape.output)
        named = [f"{values[row]:g} in trial {readings.numbers[row]}" for row in rows[:MOST_NAMED]]
        more = f" and {len(rows) - MOST_NAMED} more" if len(rows) > MOST_NAMED else ""
        yield f"Set aside as far worse than all the other results: {', '.join(named)}{more}."


def _shares(landscapes: list[Landscape]) -> Iterator[Block]:
    first = landscapes[0]
    text = "A share is of the variation over the whole space, and includes joint effects."
    if _has(first, Mixture):
        text += " As one part of a mixture grows, the others shrink in proportion."
    if len(first.importance) > MOST_BARS:
        text += f" The largest {MOST_BARS} of {len(first.importance)} are shown."
    yield text
    height = max(row_inches(list(each.importance)[:MOST_BARS]) for each in landscapes)
    panels = [partial(plot_importance, each) for each in landscapes]
    height += 1.0 if first.readings.several_objectives else 0.7  # for the axis and any title
    yield Picture("Each variable's share of the variation", panels, height=height)


def _slices(landscapes: list[Landscape]) -> Iterator[Block]:
    first, several = landscapes[0], landscapes[0].readings.several_objectives
    centre = "the balanced choice" if several else "the best setting"
    centre = centre if first.readings.result.best else "the nearest to feasible"
    most = MOST_SLICES_EACH if several else MOST_SLICES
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
    if len(first.importance) > most:
        text += f" The {most} that matter most are shown."
    if (infeasible := first.risks.infeasible_share(first.sample)) is not None:
        text += f" About {infeasible:.0%} of the space is predicted to be infeasible."
    yield text
    for landscape in landscapes:
        landscape.risks = first.risks  # the same for every objective, and slow to fit
        columns = [c for c in landscape.importance if landscape.can_slice(c)][:most]
        cuts = list(map(landscape.slice, columns))
        panels = [partial(draw_slice, landscape, cut) for cut in cuts]
        about = f"The surrogate's predictions of {landscape.output} along each variable"
        height = 2.4 if all(cut.ordered for cut in cuts) else 3.0
        yield Picture(about, panels, height=height, sharey=True)


def _has(landscape: Landscape, kind: Any) -> bool:
    return any(isinstance(variable, kind) for variable in landscape.space.variables.values())


def predictions(readings: Readings) -> Iterator[Block]:
    if not (accuracy := readings.result.accuracy):
        return
    yield Heading("Predicted against measured")
    names = list(readings.roles.objectives)
    of = f" of {names[0]}" if readings.several_objectives else ""
    yield (
        "Each prediction was made during the search, before its trial ran. On the line, it was "
        f"exact. The median error{of} was {accuracy['median_error']:.3g}, in {accuracy['count']} "
        "predictions."
    )
    foreseen = [name for name in names if any(name in t.predictions for t in readings.trials)]
    panels = [partial(plot_predictions, readings, output=name) for name in foreseen]
    yield Picture("Predicted against measured values", panels, height=3.7)
