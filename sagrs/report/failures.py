"""The failed trials of a run: where they lie, and their errors."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from sagrs.errors import InputError
from sagrs.loop.result import Result
from sagrs.report.causes import failure_columns
from sagrs.report.labels import label
from sagrs.report.page import Block, Heading, Table
from sagrs.report.picture import Picture
from sagrs.report.readings import Readings, as_readings, is_logarithmic, positions
from sagrs.report.redaction import public_error
from sagrs.report.style import RED, legend, logarithmic, name_options, style_axes, whole_numbers
from sagrs.report.tables import NUMBER, first_rows
from sagrs.results.trial import Trial

BINS, MAX_OPTIONS = 20, 15  # of a histogram
MAX_PANELS = 3
MAX_ERRORS, MAX_NOTES, MAX_ERROR_LETTERS = 10, 5, 300


def plot_failures(
    result: Result | Readings, variable: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw a histogram of the failed and the other trials.

    Args:
        result: of a run or a study.
        variable: the one along the axis; by default that which best explains the failures.
        ax: the axes to draw on; by default those of a new figure.
    """
    readings = as_readings(result)
    if not readings.finished:
        raise InputError("there are no results yet")
    variable = variable or next(iter(failure_columns(readings) or readings.space.columns))
    cells = readings.cells(variable, readings.finished)
    along, options = positions(readings.space, variable, cells)
    ax, failed = style_axes(ax, label(variable), "trials"), readings.failed
    if options is None:
        failed, along = failed[np.isfinite(along)], along[np.isfinite(along)]
        edges = np.histogram_bin_edges(along, BINS)
        if is_logarithmic(readings.space, variable, along):
            edges = np.geomspace(along.min() * (1 - 1e-9), along.max() * (1 + 1e-9), BINS + 1)
            logarithmic(ax.xaxis)
        elif not (along % 1).any() and np.ptp(along) < 2 * BINS:
            edges = np.arange(along.min() - 0.5, along.max() + 1)
            whole_numbers(ax.xaxis)
    else:
        order = np.argsort(-np.bincount(along.astype(int), failed), kind="stable")  # most first
        along = order.argsort()[along.astype(int)].astype(float)
        edges = np.arange(min(len(order), MAX_OPTIONS) + 1) - 0.5
        name_options(ax, [options[index] for index in order[:MAX_OPTIONS]])
    look: Any = {"color": [RED, "#b9d7ea"], "label": ["failed", "did not fail"], "rwidth": 0.9}
    ax.hist([along[failed], along[~failed]], edges.tolist(), stacked=True, **look)
    whole_numbers(ax.yaxis)
    return legend(ax)


def section(readings: Readings, details: bool) -> Iterator[Block]:
    """The part of a report on where trials failed, and with which errors."""
    yield Heading("Failures")
    if not readings.failed.any():
        yield "No trial failed."
        return
    if columns := failure_columns(readings)[:MAX_PANELS]:
        yield "Where trials failed, along the variables that tell them from the rest."
        panels = [partial(plot_failures, readings, column) for column in columns]
        yield Picture("Failed and other trials along each variable", panels)
    elif readings.has_variables and not readings.failed.all():
        yield "No one variable tells the failed trials from the rest, beyond what chance would."
    yield _errors(readings.in_state("failed"), details)
    if not details:
        yield "An error's own text may be private, so it is shown only with --details."


def _errors(failed: list[Trial], details: bool) -> Table:
    """Failures by their kind, the commonest first, with the notes that people left on them."""
    groups: dict[tuple[str, str], tuple[str, list[Trial]]] = {}
    for trial in failed:
        text = kind = public_error(trial.error or "")
        if details:
            text = (trial.error or "").partition("\n")[0]
        elif trial.failure is None and kind == "failed":
            text = kind = "no usable output"
        # Errors that differ only in their numbers are one.
        groups.setdefault((kind, NUMBER.sub("#", text)), (text, []))[1].append(trial)
    rows = []
    for text, own in sorted(groups.values(), key=lambda group: -len(group[1])):
        notes = [f"{trial.number}: {trial.note}" for trial in own if trial.note]
        if len(notes) > MAX_NOTES:
            notes[MAX_NOTES:] = [f"and {len(notes) - MAX_NOTES} more"]
        shown = text if len(text) <= MAX_ERROR_LETTERS else f"{text[:MAX_ERROR_LETTERS]}…"
        rows.append([shown, len(own), own[0].number, "; ".join(notes)])
    columns = ["error", "trials", "first trial", "notes"]
    return first_rows(columns, rows, MAX_ERRORS, "different errors")
