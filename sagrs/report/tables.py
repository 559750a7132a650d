"""The sections of a report that are tables: the best trials, the outputs, the pending trials."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from sagrs.report.page import Block, Digits, Heading, Table
from sagrs.report.readings import OUTSIDE, Readings
from sagrs.results.outputs import constraint_number, is_blank
from sagrs.results.trial import Trial

BEST_TRIALS = 10
MAX_ROWS = 60  # of outputs, or of constraints
MAX_OUTPUTS = 8  # beside each trial
NUMBER = re.compile(r"0x[\da-f]+|[-+]?\d*\.?\d+(e[-+]?\d+)?")


def _formatted(readings: Readings, name: str, value: float) -> Digits | None:
    """A value of an output, with the digits in which its values differ."""
    return None if np.isnan(value) else Digits(readings.value_range(name).format(value))


def output(readings: Readings, trial: Trial, name: str) -> Any:
    """One output of a trial. Text may be a path or a token, so only its presence is shown."""
    if trial.values and name in readings.roles.objectives:
        return _formatted(readings, name, trial.values[readings.output_names.index(name)])
    match value := trial.outputs.get(name):
        case bool() | None:
            return None if value is None else str(value)
        case float() | int():
            return _formatted(readings, name, value)
    return "text" if isinstance(value, str) else f"{np.size(value)} numbers"


def trials(readings: Readings, rows: Iterable[int], marks: Mapping[int, str]) -> Table:
    """Complete trials' outputs that have a role, and settings. `marks` are remarks by row."""
    roles, rows = readings.roles, list(rows)
    with_a_role = dict.fromkeys(
        [*roles.objectives, *roles.targets, *roles.tie_breakers, *roles.limited, roles.cost or ""]
    )
    names = [name for name in with_a_role if name in readings.output_names][:MAX_OUTPUTS]
    shown = [readings.trials[row] for row in rows]
    columns, cells = ["trial", *map(readings.title, names), *readings.space.columns, "remark"], []
    for row, trial, texts in zip(rows, shown, readings.texts(shown), strict=True):
        values = (output(readings, trial, name) for name in names)
        cells.append([trial.number, *values, *map(_cell, texts.values()), marks.get(row)])
    return _table(columns, cells, highlighted={n for n, row in enumerate(rows) if row in marks})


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
    if result.best and (result.predicted or readings.noisy or losses[0] > losses.min()):
        marks = {rows[0]: "the answer"}
        yield (
            "A model of all the results chose the answer. The others have the best single "
            "readings, which are partly luck."
            if result.predicted or readings.noisy
            else "The objective changes, so the better readings before the answer no longer hold."
        )
    yield trials(readings, rows, marks)


def pending(readings: Readings) -> Iterator[Block]:
    """What each pending trial lacks and has of the outputs with a role, and its setting."""
    required, rows = readings.record.required, []
    for trial in readings.in_state("pending"):
        lacks = [name for name in required if is_blank(trial.outputs.get(name, np.nan))]
        has = [f"{n} = {output(readings, trial, n)}" for n in required if n not in lacks]
        setting = map(_cell, readings.space.readable(trial.setting).values())
        rows.append([trial.number, ", ".join(lacks), *setting, ", ".join(has)])
    if rows:
        yield Heading("Pending trials")
        yield _table(["trial", "lacks", *readings.space.columns, "has"], rows)


def _cell(text: str) -> str:
    return Digits(text) if not text or NUMBER.fullmatch(text) else text


def outputs(readings: Readings) -> Iterator[Block]:
    """Each output's role, its value in the best trial and its range; and the constraints."""
    if len(readings.output_names) == 1 and not readings.constraints.size:
        return
    yield Heading("Outputs")
    best, roles, rows = readings.result.best, readings.roles, []
    for name in readings.output_names[:MAX_ROWS]:
        has = {
            "minimised": roles.objectives.get(name) == "min",
            "maximised": roles.objectives.get(name) == "max",
            "has a target": name in roles.targets,
            "cost": name == roles.cost,
            "breaks ties": name in roles.tie_breakers,
            "residuals": name == roles.residuals,
            "constrained": name in roles.limited or constraint_number(name),
        }
        role = ", ".join(filter(has.get, has)) or "recorded"
        ends = (f.reduce(readings.values(name), initial=np.nan) for f in (np.fmin, np.fmax))
        row = [readings.title(name), role, best and output(readings, best, name)]
        rows.append([*row, *(_formatted(readings, name, end) for end in ends)])
    columns = ["output", "role", "at the best", "lowest", "highest"]
    yield Table(columns, rows, _caption(MAX_ROWS, len(readings.output_names), "outputs"))
    if readings.constraints.size:
        broken = np.count_nonzero((readings.constraints > 0).any(axis=1))
        yield f"{broken} of {len(readings.trials)} results break a constraint."
        yield _constraints(readings)


def _constraints(readings: Readings) -> Table:
    """How often each constraint was met and broken, the most often broken first."""
    names = list(readings.roles.margin_rules)  # a rule with two sides has two columns
    names += [f"constraint {n + 1}" for n in range(readings.constraints.shape[1] - len(names))]
    rows: list[list[Any]] = []
    for name in dict.fromkeys(names):
        margins = readings.constraints[:, np.equal(names, name)].max(axis=1)
        counts = np.sum([margins <= 0, margins > 0, np.isnan(margins)], axis=1).tolist()
        rows.append([f"{name} <= 0" if constraint_number(name) else name, *counts])
    rows.sort(key=lambda row: -row[2])
    columns = ["constraint", "met", "broken", "not measured"]
    return first_rows(columns, rows, MAX_ROWS, "constraints")


def first_rows(columns: list[str], rows: list[list[Any]], limit: int, what: str) -> Table:
    """A table of at most `limit` rows, whose caption says if there are more."""
    return _table(columns, rows[:limit], caption=_caption(limit, len(rows), what))


def _caption(limit: int, count: int, what: str) -> str:
    return f"{limit} of {count} {what}" if count > limit else ""


def _table(columns: list[str], rows: list[list[Any]], **options: Any) -> Table:
    """A table without its last column if no row uses it."""
    end = None if any(row[-1] for row in rows) else -1
    return Table(columns[:end], [row[:end] for row in rows], **options)
