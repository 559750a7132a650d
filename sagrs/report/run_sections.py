"""The sections of a report that show what was measured. Each is empty if it does not apply."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from sagrs.report import tables
from sagrs.report.causes import failure_columns
from sagrs.report.front_plots import plot_along_front, plot_front, plot_hypervolume
from sagrs.report.page import Block, Heading
from sagrs.report.picture import Picture
from sagrs.report.readings import OUTSIDE, Readings
from sagrs.report.run_plots import plot_curves, plot_failures, plot_progress, plot_residuals

BEST_TRIALS = 10
MAX_SHORT_FRONT = 12  # trials; a longer front is listed at the end of the page
MAX_PANELS = 12
MAX_FAILURE_PANELS = 3


def front(readings: Readings) -> Iterator[Block]:
    """The front's pictures, and its trials; of a long front, only the marked ones."""
    count, rows = len(readings.roles.objectives), readings.front
    if count == 1 or not len(rows):
        return
    yield Heading("The front")
    if len(np.unique(readings.objectives[rows], axis=0)) == 1:
        yield "One result is best in every objective, so these trials show no trade-off."
    else:
        yield (
            f"No feasible trial beats any of these {len(rows)} in one objective without losing in "
            "another. The balanced choice lies nearest to the best of each."
        )
    if readings.noisy:
        yield "A model of all the results judged that. The numbers here are single readings."
    if (penalised := len(readings.result.front) - len(rows)) > 0:
        yield f"Left out, as they have a penalty in place of an objective: {penalised} more."
    draw = [partial(plot_front, readings)]
    if count == 3:
        yield Picture("The front in space", draw, height=4.2, projection="3d")
    if count == 2:
        yield Picture("The front", draw, height=3.8)
    else:
        yield Picture("The front as parallel coordinates", draw, height=0.7 + 0.7 * count)
    marks = _front_marks(readings)
    if len(rows) <= MAX_SHORT_FRONT:
        yield tables.trials(readings, rows, marks)
    else:
        yield tables.trials(readings, marks, marks)
        yield f"All {len(rows)} trials of the front are listed at the end of this page."


def whole_front(readings: Readings) -> Iterator[Block]:
    """Every trial of a front that is too long to list beside its pictures."""
    if len(readings.front) > MAX_SHORT_FRONT:
        yield Heading("The whole front")
        yield tables.trials(readings, readings.front, _front_marks(readings))


def _front_marks(readings: Readings) -> dict[int, str]:
    """By row: which is the balanced choice, and which is the best in each objective."""
    marks = {int(readings.ranking[0]): ["balanced"]}
    for name, row in readings.best_in_each.items():
        marks.setdefault(row, []).append(f"best in {name}")
    return {row: ", ".join(texts) for row, texts in marks.items()}


def settings_along_front(readings: Readings) -> Iterator[Block]:
    """How each variable changes along the front."""
    space = readings.space
    varied = [column for column, (name, _) in space.columns.items() if space.variables[name].dim]
    if len(readings.front) < 2 or not varied or not readings.has_variables:
        return
    yield Heading("Settings along the front")
    limit = f" The first {MAX_PANELS} are shown." if len(varied) > MAX_PANELS else ""
    yield (
        "A variable that changes along the front makes the trade-off. One that stays has a "
        f"value that suits every objective.{limit}"
    )
    panels = [partial(plot_along_front, readings, column) for column in varied[:MAX_PANELS]]
    yield Picture("Each variable along the front", panels, height=2.2)


def progress(readings: Readings) -> Iterator[Block]:
    """The values trial by trial, and any curves step by step."""
    yield Heading("Progress")
    panels = [partial(plot_progress, readings, output=name) for name in readings.roles.objectives]
    if len(readings.front) > 1:
        yield (
            "The hypervolume measures the region that the trials so far dominate, out to a tenth "
            "beyond the front's worst values. While it still climbs, more trials should pay."
        )
        panels.insert(0, partial(plot_hypervolume, readings))
    height = 3.4 if len(panels) == 1 else 2.7
    yield Picture("Each trial's value, and the best so far", panels, height=height)
    if any(trial.curve for trial in readings.in_state("complete", "stopped")):
        if stopped := len(readings.in_state("stopped")):
            yield (
                f"{stopped} stopped early, as not worth continuing. Such a trial has a curve but "
                "no final value, and is no failure."
            )
        draw = [partial(plot_curves, readings)]
        yield Picture("The objective after each step", draw, height=3.4)


def best_trials(readings: Readings) -> Iterator[Block]:
    """The answer and the next best; with no answer, the trials that come nearest to one."""
    result = readings.result
    if not len(readings.ranking) or (result.best and readings.several_objectives):
        return
    rows, marks = readings.ranking[:BEST_TRIALS], {}
    if result.best:
        yield Heading("The best trials")
        rows = rows[np.isin(rows, [rows[0], *readings.feasible])]
    elif (readings.status != OUTSIDE).any():
        yield Heading("The nearest to feasible")
    else:
        yield Heading("The best trials, all outside the bounds or rules")
    losses = readings.roles.signs[0] * readings.objectives[rows, 0]
    if result.best and readings.noisy:
        marks = {rows[0]: "the answer"}
        yield (
            "A model of all the results chose the answer. The others have the best single "
            "readings, which are partly luck."
        )
    elif result.best and losses[0] > losses.min():
        marks = {rows[0]: "the answer"}
        yield "The objective changes, so the better readings before the answer no longer hold."
    yield tables.trials(readings, rows, marks)


def pending(readings: Readings) -> Iterator[Block]:
    """The trials that wait for a result."""
    if trials := readings.in_state("pending"):
        yield Heading("Pending trials")
        yield tables.pending(readings, trials)


def outputs(readings: Readings) -> Iterator[Block]:
    """Each output's role and range, and how often each constraint was met."""
    if len(readings.output_names) == 1 and not readings.constraints.size:
        return
    yield Heading("Outputs")
    yield tables.outputs(readings)
    if readings.constraints.size:
        broken = np.count_nonzero((readings.constraints > 0).any(axis=1))
        yield f"{broken} of {len(readings.trials)} results break a constraint."
        yield tables.constraints(readings)


def residuals(readings: Readings) -> Iterator[Block]:
    """A calibration's residuals and standard errors."""
    result = readings.result
    if not readings.roles.residuals or not result.best:
        return
    yield Heading("Residuals")
    yield (
        "The cost is half the sum of their squares. At a good fit they scatter evenly about 0; a "
        "pattern is something that the fitted model misses."
    )
    yield Picture("The residuals of the best trial", [partial(plot_residuals, result)])
    if result.get("stderr") is not None:
        yield "The standard errors are estimates, from the slopes of the residuals' surrogate."
        yield tables.standard_errors(readings, result.best)
    if note := result.get("stderr_note"):
        yield f"Standard errors: {note}."


def failures(readings: Readings, details: bool) -> Iterator[Block]:
    """Where trials failed, and with which errors."""
    failed = readings.in_state("failed")
    yield Heading("Failures")
    if not failed:
        yield "No trial failed."
        return
    if columns := failure_columns(readings)[:MAX_FAILURE_PANELS]:
        yield "Where trials failed, along the variables that tell them from the rest."
        panels = [partial(plot_failures, readings, column) for column in columns]
        yield Picture("Failed and other trials along each variable", panels)
    elif readings.has_variables and len(failed) < len(readings.finished):
        yield "No one variable tells the failed trials from the rest, beyond what chance would."
    yield tables.errors(failed, details)
    if not details:
        yield "An error's own text may be private, so it is shown only with --details."
