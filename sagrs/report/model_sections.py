"""The sections of a report that show what a surrogate makes of the results."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from sagrs.errors import InputError
from sagrs.report.failures import telling_columns
from sagrs.report.landscape import Landscape
from sagrs.report.landscape_plots import MOST_BARS, draw_slice, plot_importance
from sagrs.report.page import Block, Heading
from sagrs.report.picture import Picture
from sagrs.report.progress import plot_predictions
from sagrs.report.readings import INFEASIBLE, Readings
from sagrs.report.style import row_inches
from sagrs.space import Mixture, Permutation, Subset

MOST_SLICES, MOST_SLICES_EACH = 12, 3  # for one objective, and for each of several
TRUSTED = 0.5  # the share of the variance below which the surrogate's pictures get a warning


def variables(readings: Readings, surrogate: Any) -> Iterator[Block]:
    if not readings.has_coordinates or not readings.trials:
        return
    yield Heading("Which variables matter")
    names, landscapes = list(readings.roles.objectives), []
    for name in names:
        prefix = f"For {name}: " * (len(names) > 1)
        try:
            landscapes.append(Landscape(readings, surrogate, name))
        except InputError as error:
            yield f"{prefix}{str(error)[0].upper()}{str(error)[1:]}."
        else:
            yield prefix + " ".join([*_fit(landscapes[-1]), *_penalties(landscapes[-1])])
    if landscapes:
        yield from _shares(landscapes)
        yield from _slices(landscapes)


def _fit(landscape: Landscape) -> Iterator[str]:
    count, settings, explained = len(landscape.values), landscape.settings, landscape.explained
    repeats = f", of {settings} settings" * (settings < count)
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
        if columns := telling_columns(readings.space, readings.trials, marked):
            yield f"Where they lie depends on {' and '.join(columns[:3])}."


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
    height += 0.7 + 0.3 * (len(panels) > 1)
    yield Picture("Each variable's share of the variation", panels, height=height)


def _slices(landscapes: list[Landscape]) -> Iterator[Block]:
    first, several = landscapes[0], len(landscapes[0].readings.roles.objectives) > 1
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
    if (infeasible := first.hazards.at(first.sample).get(INFEASIBLE)) is not None:
        text += f" About {infeasible.mean():.0%} of the space is predicted to be infeasible."
    yield text
    for landscape in landscapes:
        columns = [c for c in landscape.importance if landscape.can_slice(c)][:most]
        cuts = list(map(landscape.slice, columns))
        panels = [partial(draw_slice, landscape, cut) for cut in cuts]
        about = f"The surrogate's predictions of {landscape.output} along each variable"
        height = 2.4 if all(cut.ordered for cut in cuts) else 3.0
        yield Picture(about, panels, 2 if len(panels) == 4 else 3, height, sharey=True)


def _has(landscape: Landscape, kind: Any) -> bool:
    return any(isinstance(variable, kind) for variable in landscape.space.variables.values())


def predictions(readings: Readings) -> Iterator[Block]:
    if not (accuracy := readings.result.accuracy):
        return
    yield Heading("Predicted against measured")
    first, *_ = names = readings.roles.objectives
    of = f" of {first}" * (len(names) > 1)
    yield (
        "Each prediction was made during the search, before its trial ran. On the line, it was "
        f"exact. The median error{of} was {accuracy['median_error']:.3g}, in {accuracy['count']} "
        "predictions."
    )
    foreseen = [name for name in names if any(name in t.predictions for t in readings.trials)]
    panels = [partial(plot_predictions, readings, output=name) for name in foreseen]
    yield Picture("Predicted against measured values", panels, height=3.7)
