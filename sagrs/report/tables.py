"""The tables of a report."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sagrs.report.page import Digits, Table
from sagrs.report.readings import Readings
from sagrs.report.redaction import public_error
from sagrs.results.outputs import constraint_number, is_blank
from sagrs.results.trial import Trial

MAX_ROWS = 60  # of outputs, or of constraints
MAX_OUTPUTS = 8  # beside each trial
MAX_ERRORS = 10
MAX_NOTES = 5
MAX_ERROR_LETTERS = 300
NUMBER = re.compile(r"0x[\da-f]+|[-+]?\d*\.?\d+(e[-+]?\d+)?")


def formatted(readings: Readings, name: str, value: float) -> Digits | None:
    """A value of an output, with the digits in which its values differ."""
    return None if np.isnan(value) else Digits(readings.value_range(name).format(value))


def output(readings: Readings, trial: Trial, name: str) -> Any:
    """One output of a trial. Text may be a path or a token, so only its presence is shown."""
    if trial.values and name in readings.roles.objectives:
        return formatted(readings, name, trial.values[readings.output_names.index(name)])
    match value := trial.outputs.get(name):
        case bool() | None:
            return None if value is None else str(value)
        case float() | int():
            return formatted(readings, name, value)
    return "text" if isinstance(value, str) else f"{np.size(value)} numbers"


def trials(readings: Readings, rows: Iterable[int], marks: Mapping[int, str]) -> Table:
    """Complete trials' outputs that have a role, and settings. `marks` are remarks by row."""
    roles, rows = readings.roles, list(rows)
    with_a_role = dict.fromkeys([*roles.objectives, *roles.tie_breakers, *roles.limited])
    names = [name for name in with_a_role if name in readings.output_names]
    names, shown = names[:MAX_OUTPUTS], [readings.trials[row] for row in rows]
    columns, cells = ["trial", *map(readings.title, names), *readings.space.columns, "remark"], []
    for row, trial, texts in zip(rows, shown, readings.texts(shown), strict=True):
        values = (output(readings, trial, name) for name in names)
        cells.append([trial.number, *values, *map(_cell, texts.values()), marks.get(row)])
    marked = {place for place, row in enumerate(rows) if row in marks}
    return replace(_last_column_if_used(columns, cells), highlighted=marked)


def pending(readings: Readings, shown: Sequence[Trial]) -> Table:
    """What each pending trial lacks and has of the outputs with a role, and its setting."""
    required, rows = readings.record.required, []
    for trial in shown:
        lacks = [name for name in required if is_blank(trial.outputs.get(name, np.nan))]
        has = [f"{n} = {output(readings, trial, n)}" for n in required if n not in lacks]
        setting = map(_cell, readings.space.readable(trial.setting).values())
        rows.append([trial.number, ", ".join(lacks), *setting, ", ".join(has)])
    return _last_column_if_used(["trial", "lacks", *readings.space.columns, "has"], rows)


def standard_errors(readings: Readings, best: Trial) -> Table:
    """Each fitted parameter's value and standard error."""
    errors, rows = readings.result["stderr"], []
    if not isinstance(errors, dict):
        errors = dict(zip(readings.space.names, errors, strict=True))
    for name, text in readings.texts([best])[0].items():
        if not np.isnan(error := errors.get(name, np.nan)):
            shown = f"{error:.2g}" if error < np.inf else "undetermined"
            rows.append([name, Digits(text), Digits(shown)])
    return Table(["parameter", "value", "standard error"], rows)


def _cell(text: str) -> str:
    return Digits(text) if not text or NUMBER.fullmatch(text) else text


def outputs(readings: Readings) -> Table:
    """Each output's role, its value in the best trial, and its range."""
    best, rows = readings.result.best, []
    for name in readings.output_names[:MAX_ROWS]:
        values = readings.values(name)
        ends = (reduce(values, initial=np.nan) for reduce in (np.fmin.reduce, np.fmax.reduce))
        row = [readings.title(name), _role(readings, name), best and output(readings, best, name)]
        rows.append([*row, *(formatted(readings, name, end) for end in ends)])
    columns = ["output", "role", "at the best", "lowest", "highest"]
    return Table(columns, rows, _cut_short(MAX_ROWS, len(readings.output_names), "outputs"))


def _role(readings: Readings, name: str) -> str:
    roles, found = readings.roles, []
    if name in roles.objectives:
        found.append(f"{roles.objectives[name]}imised")
    if name in roles.tie_breakers:
        found.append("breaks ties")
    if name == roles.residuals:
        found.append("residuals")
    if name in roles.limited or constraint_number(name):
        found.append("constrained")
    return ", ".join(found) or "recorded"


def constraints(readings: Readings) -> Table:
    """How often each constraint was met and broken, the most often broken first."""
    names, rows = np.array(readings.constraint_names), list[list[Any]]()
    for name in dict.fromkeys(readings.constraint_names):
        margins = readings.constraints[:, names == name].max(axis=1)
        counts = (np.count_nonzero(each) for each in (margins <= 0, margins > 0, np.isnan(margins)))
        rows.append([f"{name} <= 0" if constraint_number(name) else name, *map(int, counts)])
    rows.sort(key=lambda row: -row[2])
    columns = ["constraint", "met", "broken", "not measured"]
    return _last_column_if_used(
        columns, rows[:MAX_ROWS], _cut_short(MAX_ROWS, len(rows), "constraints")
    )


def errors(failed: Sequence[Trial], details: bool) -> Table:
    """Failures by their kind, the commonest first, with the notes that people left on them."""
    kinds: dict[object, list[Trial]] = {}
    for trial in failed:
        kinds.setdefault(_pattern(trial.error or "") if details else _kind(trial), []).append(trial)
    rows: list[list[Any]] = []
    for kind, own in sorted(kinds.items(), key=lambda item: -len(item[1]))[:MAX_ERRORS]:
        text = _first_line(own[0].error or "") if details else kind
        notes = [f"{t.number}: {t.note}" for t in own if t.note]
        if len(notes) > MAX_NOTES:
            notes[MAX_NOTES:] = [f"and {len(notes) - MAX_NOTES} more"]
        rows.append([text, len(own), own[0].number, "; ".join(notes)])
    caption = _cut_short(MAX_ERRORS, len(kinds), "different errors")
    return _last_column_if_used(["error", "trials", "first trial", "notes"], rows, caption)


def _first_line(error: str) -> str:
    line = error.partition("\n")[0]
    return line if len(line) <= MAX_ERROR_LETTERS else f"{line[:MAX_ERROR_LETTERS]}…"


def _kind(trial: Trial) -> str:
    kind = public_error(trial.error or "")
    return "no usable output" if trial.failure is None and kind == "failed" else kind


def _pattern(error: str) -> tuple[str, str]:
    """An error without its numbers, so that those which differ only in them are grouped."""
    return public_error(error), NUMBER.sub("#", error.partition("\n")[0])


def _last_column_if_used(columns: list[str], rows: list[list[Any]], caption: str = "") -> Table:
    end = None if any(row[-1] for row in rows) else -1
    return Table(columns[:end], [row[:end] for row in rows], caption)


def _cut_short(limit: int, count: int, what: str) -> str:
    """The caption of a table that is cut short."""
    return f"{limit} of {count} {what}" if count > limit else ""
