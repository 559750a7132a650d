"""The tables of a report."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from sagrs.evaluation.redaction import public_error
from sagrs.outputs import constraint_number
from sagrs.report.page import Digits, Table
from sagrs.report.readings import Readings
from sagrs.trial import Trial

MOST_ROWS = 60  # of outputs, or of constraints
MOST_OUTPUTS = 8  # beside each trial
MOST_ERRORS = 10
MOST_NOTES = 5
LONGEST_TEXT = 300
NUMBER = re.compile(r"0x[\da-f]+|[-+]?\d*\.?\d+(e[-+]?\d+)?")


def figure(readings: Readings, name: str, value: float) -> Digits | None:
    """A value of an output, with the digits in which its values differ."""
    return None if np.isnan(value) else Digits(f"{value:.{readings.view(name).digits}g}")


def output(readings: Readings, trial: Trial, name: str) -> Any:
    """One output of a trial. Text may be a path or a token, so only its presence is shown."""
    if name in readings.roles.objectives:
        return figure(readings, name, trial.values[readings.names.index(name)])
    match value := trial.outputs.get(name):
        case bool() | None:
            return None if value is None else str(value)
        case float() | int():
            return figure(readings, name, value)
    return "text" if isinstance(value, str) else f"{np.size(value)} numbers"


def trials(readings: Readings, shown: Sequence[Trial], caption: str = "") -> Table:
    """Each trial's objectives, the outputs that constraints limit, and its setting."""
    space, roles = readings.space, readings.roles
    names = [n for n in readings.names if n in roles.objectives or n in roles.limited]
    names = names[:MOST_OUTPUTS]
    rows = [
        [trial.number, *(output(readings, trial, n) for n in names), *_cells(readings, trial)]
        for trial in shown
    ]
    return Table(["trial", *map(readings.title, names), *space.columns], rows, caption)


def setting(readings: Readings, trial: Trial, caption: str) -> Table:
    cells = readings.setting(trial)
    return Table(["variable", "value"], [pair for pair in cells.items() if pair[1]], caption)


def standard_errors(readings: Readings, best: Trial) -> Table:
    errors, rows = readings.result["stderr"], []
    by_name = (
        errors if isinstance(errors, dict) else dict(zip(readings.space.names, errors, strict=True))
    )
    for name, text in readings.setting(best).items():
        if not np.isnan(error := by_name.get(name, np.nan)):
            rows.append(
                [name, Digits(text), Digits(f"{error:.2g}" if error < np.inf else "left open")]
            )
    return Table(["parameter", "value", "standard error"], rows)


def _cells(readings: Readings, trial: Trial) -> list[str]:
    whole = readings.setting(trial).values()
    texts = (text if len(text) <= LONGEST_TEXT else f"{text[:LONGEST_TEXT]}…" for text in whole)
    return [Digits(text) if not text or NUMBER.fullmatch(text) else text for text in texts]


def outputs(readings: Readings) -> Table:
    best, rows = readings.result.best, []
    for name in readings.names[:MOST_ROWS]:
        values = readings.values(name)
        ends = (reduce(values, initial=np.nan) for reduce in (np.fmin.reduce, np.fmax.reduce))
        figures = [
            best and output(readings, best, name),
            *(figure(readings, name, e) for e in ends),
        ]
        rows.append([readings.title(name), _role(readings, name), *figures])
    columns = ["output", "role", "at the best", "lowest", "highest"]
    return Table(columns, rows, _of(MOST_ROWS, len(readings.names), "outputs"))


def _role(readings: Readings, name: str) -> str:
    roles, found = readings.roles, []
    if name in roles.objectives:
        found.append(f"{roles.objectives[name]}imised")
    if name == roles.residuals:
        found.append("residuals")
    if name in roles.limited or constraint_number(name):
        found.append("constrained")
    return ", ".join(found) or "recorded"


def constraints(readings: Readings) -> Table:
    """The most often broken first."""
    names, rows = np.array(readings.constraint_names), list[list[Any]]()
    for name in dict.fromkeys(readings.constraint_names):
        margins = readings.constraints[:, names == name].max(axis=1)
        counts = (np.count_nonzero(each) for each in (margins <= 0, margins > 0, np.isnan(margins)))
        rows.append([f"{name} <= 0" if constraint_number(name) else name, *map(int, counts)])
    rows.sort(key=lambda row: -row[2])
    columns = ["constraint", "met", "broken", "not measured"][: 3 + any(row[3] for row in rows)]
    shown = [row[: len(columns)] for row in rows[:MOST_ROWS]]
    return Table(columns, shown, _of(MOST_ROWS, len(rows), "constraints"))


def errors(failed: Sequence[Trial], details: bool) -> Table:
    """Failures by their kind, the commonest first, with the notes that people left on them."""
    kinds: dict[object, list[Trial]] = {}
    for trial in failed:
        kinds.setdefault(_pattern(trial.error or "") if details else _kind(trial), []).append(trial)
    rows: list[list[Any]] = []
    for kind, own in sorted(kinds.items(), key=lambda item: -len(item[1]))[:MOST_ERRORS]:
        text = (own[0].error or "").partition("\n")[0][:LONGEST_TEXT] if details else kind
        notes = [f"{t.number}: {t.note[:LONGEST_TEXT]}" for t in own if t.note]
        more = [f"and {len(notes) - MOST_NOTES} more"] * (len(notes) > MOST_NOTES)
        rows.append([text, len(own), own[0].number, "; ".join(notes[:MOST_NOTES] + more)])
    columns = ["error", "trials", "the first", "notes"][: 3 + any(row[3] for row in rows)]
    caption = _of(MOST_ERRORS, len(kinds), "different errors")
    return Table(columns, [row[: len(columns)] for row in rows], caption)


def _kind(trial: Trial) -> str:
    kind = public_error(trial.error or "")
    return "no usable output" if trial.failure is None and kind == "failed" else kind


def _pattern(error: str) -> tuple[str, str]:
    """What errors share that differ only in their numbers."""
    return public_error(error), NUMBER.sub("#", error.partition("\n")[0])


def _of(most: int, count: int, what: str) -> str:
    return f"{most} of {count} {what}" if count > most else ""
